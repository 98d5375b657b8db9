"""Calls the functions of a component with the arguments of a witness."""

from shapelint.dims.dim import SymbolicInt, create_inferred_dim
from shapelint.entry_points.components.callbacks import CallbackModels
from shapelint.entry_points.components.input_shapes import InputShapeSlots
from shapelint.entry_points.components.interface import (
    Component,
    Kind,
    find_upstream_parameter,
    get_parameters,
    get_required_parameters,
)
from shapelint.entry_points.components.witness import (
    Argument,
    ArrayArgument,
    Placeholder,
    Sizes,
    Upstream,
    Witness,
)
from shapelint.entry_points.conventions import OUTPUT_SHAPE_ATTRIBUTES, split_words
from shapelint.entry_points.planning import get_returned_names
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.protocols import Keywords, call_value, set_attribute
from shapelint.ir import nodes
from shapelint.ops.coerce import PARAMETER
from shapelint.ops.registry import record_result
from shapelint.values.arrays import Array, Dims, Unknown
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Function, Instance, OptionalValue


def get_array(value: Value) -> Array | None:
    if isinstance(value, OptionalValue):
        value = value.value
    return value if isinstance(value, Array) else value.as_array if isinstance(value, Unknown) else None


def get_sizes(vm: Interpreter, value: Value) -> Sizes | None:
    """Return the shape of `value` if it is an array whose sizes are all known."""
    array = get_array(value)
    shape = None if array is None else vm.shape(array)
    if not isinstance(shape, tuple):
        return None
    sizes = tuple(size for dim in shape if (size := vm.value(dim)) is not None)
    return sizes if len(sizes) == len(shape) else None


class ComponentCaller:
    """Runs one component once. Its methods raise PathEndedError where the program raises."""

    def __init__(
        self, vm: Interpreter, component: Component, witness: Witness, input_shape_slots: InputShapeSlots
    ) -> None:
        self.vm, self.component, self.witness = vm, component, witness
        self._input_shape_slots = input_shape_slots
        self._callbacks = CallbackModels(component)
        self.values: dict[nodes.Parameter, Value] = {}  # what each parameter was given
        self.instance: Instance | None = None
        self.results: tuple[Value, ...] = ()  # of the forward pass
        self.output: Value = None
        self.upstream: Array | None = None

    def run_setup(self) -> None:
        component = self.component
        if component.cls is None:
            return
        constructor = component.constructor
        args, kwargs = self.bind(constructor, {}) if constructor else ([], {})
        self.vm.site = component.cls.node
        instance = call_value(self.vm, component.cls, args, kwargs)
        if not isinstance(instance, Instance):
            raise PathEndedError
        self.instance = instance
        if self.witness.input_shape_start is not None:
            for name in self._input_shape_slots.attributes:
                if instance.get(name) is None:
                    set_attribute(self.vm, instance, name, self._get_input_shape())
        for method in component.setup:
            if method.node not in self.vm.events.called:
                self.call(method, self.instance, {})
        self._callbacks.replace_activations(self.vm, instance)

    def run_forward(self) -> None:
        result = self.call(self.component.forward, self.instance, {})
        self.results = result if type(result) is tuple and result else (result,)
        self.output = self.results[min(self.witness.output_index, len(self.results) - 1)]
        if self.instance is not None and (result is None or result is self.instance):
            outputs = [v for name, v in self.instance.items() if split_words(str(name)) in _OUTPUT_NAMES]
            self.output = outputs[0] if outputs else None
        if isinstance(self.output, Unknown) and self.output.as_array is None:
            self.output = self._get_activation_input(self.output)

    def run_backward(self) -> Value:
        forward, backward = self.component.forward, self.component.backward
        assert backward is not None
        available = {
            parameter.name: self.values.get(parameter, ABSENT) for parameter in get_parameters(forward)
        }
        names = get_returned_names(forward.node)
        if len(names) == len(self.results):
            available = dict(zip(names, self.results, strict=True)) | available
        given = {p: available.get(p.name, ABSENT) for p in get_parameters(backward)}
        inputs, required = get_required_parameters(forward), get_required_parameters(backward)
        if self.component.kind is Kind.ESTIMATOR:
            given = dict(zip(required[:1], map(self.values.get, inputs), strict=False))
        elif self.component.kind is Kind.LOSS:
            if len(required) == len(inputs) and given[required[0]] is ABSENT:
                given |= {
                    p: self.values[q] for p, q in zip(required, inputs, strict=True) if given[p] is ABSENT
                }
        elif (parameter := find_upstream_parameter(forward, backward)) is not None:
            given[parameter] = self.create_upstream(parameter)
        elif (
            self.instance is not None
            and len(required) == 1
            and get_sizes(self.vm, self.output) != get_sizes(self.vm, given[required[0]])
        ):
            given[required[0]] = ABSENT  # `backward(self, x)` may take the gradient under the input's name
        unbound = [parameter for parameter in required if given.get(parameter, ABSENT) is ABSENT]
        if len(unbound) == 1 and len(self.results) == 2 and get_array(self.results[1]) is None:
            given[unbound[0]] = self.results[1]  # the cache
        self._callbacks.start_backward_pass(self.upstream)
        return self.call(backward, self.instance, given)

    def create_upstream(self, parameter: nodes.Node) -> Value:
        """Return a gradient with the shape of the output, or ABSENT if that shape is not known."""
        is_input_shaped = self.witness.upstream is Upstream.INPUT_SHAPED
        output = get_array(self.values[self.component.inputs[0]] if is_input_shaped else self.output)
        shape = None if output is None else self.vm.shape(output)
        if not isinstance(shape, tuple):
            return ABSENT
        is_transposed = self.witness.upstream is Upstream.TRANSPOSED
        self.upstream = self._create_array(parameter, shape[::-1] if is_transposed else shape, "f")
        self.upstream.depends_on_matmul = True
        return self.upstream

    def call(
        self, function: Function, receiver: Instance | None, given: dict[nodes.Parameter, Value]
    ) -> Value:
        args, kwargs = self.bind(function, given)
        if receiver is not None and function.owner is not None and function.style != "staticmethod":
            args.insert(0, receiver.cls if function.style else receiver)
        self.vm.site = function.node
        return call_value(self.vm, function, args, kwargs)

    def bind(self, function: Function, given: dict[nodes.Parameter, Value]) -> tuple[list[Value], Keywords]:
        """Return the arguments: from `given`, else from the witness, else the default, else unknown."""
        args: list[Value] = []
        kwargs: Keywords = {}
        data = self.component.inputs[0] if self.witness.input_shape_start is not None else None
        for parameter in get_parameters(function):
            value = given.get(parameter, self.values.get(parameter, ABSENT) if parameter is data else ABSENT)
            if value is ABSENT and self.witness.input_shape_start is not None:
                value = self._create_input_shape_argument(parameter)
            if value is ABSENT and parameter in self.witness.arguments:
                value = self.create_value(parameter, self.witness.arguments[parameter])
            if value is ABSENT:
                value = function.defaults.get(parameter.name, ABSENT)
            if value is ABSENT:
                value = self._callbacks.create_argument(parameter)
            if value is ABSENT:
                value = self.create_value(parameter, Placeholder())
            self.values[parameter] = value
            if parameter.kind == "keyword":
                kwargs[parameter.name] = value
            else:
                args.append(value)
        return args, kwargs

    def create_value(self, parameter: nodes.Parameter, argument: Argument) -> Value:
        if isinstance(argument, ArrayArgument):
            return self._create_array(parameter, tuple(SymbolicInt(n, parameter) for n in argument.shape))
        if isinstance(argument, Placeholder):
            if argument.rank is None:
                return Unknown(parameter, PARAMETER, name=parameter.name)
            dims = tuple(create_inferred_dim(parameter) for _ in range(argument.rank))
            return self._create_array(parameter, dims)
        if isinstance(argument, tuple):
            return tuple(SymbolicInt(size, parameter) for size in argument)
        return argument if isinstance(argument, (bool, float, str)) else SymbolicInt(argument, parameter)

    def _get_input_shape(self) -> Value:
        """Create the input if it does not exist yet, and return the axes that the layer is told of."""
        data = self.component.inputs[0]
        if data not in self.values:
            self.values[data] = self.create_value(data, self.witness.arguments[data])
        array = get_array(self.values[data])
        shape = array.shape if array else None
        return shape[self.witness.input_shape_start :] if isinstance(shape, tuple) else ABSENT

    def _create_input_shape_argument(self, parameter: nodes.Parameter) -> Value:
        if parameter in self._input_shape_slots.parameters:
            return self._get_input_shape()
        if parameter not in self._input_shape_slots.previous_layers:
            return ABSENT
        layer = Unknown(parameter, "it is the previous layer", name=parameter.name)
        layer.parts = dict.fromkeys(OUTPUT_SHAPE_ATTRIBUTES, self._get_input_shape())
        return layer

    def _create_array(self, site: nodes.Node, dims: Dims, dtype_kind: str = "") -> Array:
        self.vm.site = site
        return record_result(self.vm, Array(dims, dtype_kind), "argument", (), ())

    def _get_activation_input(self, output: Unknown) -> Value:
        """Return `z` if `output` is the result of `activation(z)`: a caller may pass an elementwise one."""
        call = output.site
        if not (
            isinstance(call, nodes.Call) and len(call.args) == 1 and not call.keywords and self.vm.arrays
        ):
            return output
        last, argument = self.vm.arrays[-1], call.args[0]
        stores = self.vm.events.assignments
        is_argument = last.site is argument or any(
            store.value is last and store.target.text == argument.text for store in stores
        )
        return last if is_argument and last.op == "add" and last.depends_on_matmul else output


_OUTPUT_NAMES = (("out",), ("output",), ("outputs",))
