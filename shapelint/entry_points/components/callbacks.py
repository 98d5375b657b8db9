"""Models of the callables that a layer is given: an activation function and a weight initializer."""

from functools import cached_property

from shapelint.entry_points.components.interface import Component
from shapelint.entry_points.components.usage import find_usage
from shapelint.entry_points.conventions import is_activation, is_initializer
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords, call_value, set_attribute
from shapelint.ir import nodes
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import record_result
from shapelint.values.arrays import Array, Unknown
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import External, Instance, NativeFunction


def depends_on(array: Array, sources: set[Array | None]) -> bool:
    """Return whether `array` is one of `sources`, or was computed from one."""
    pending, seen = [array], {array}
    for current in pending:
        if current in sources:
            return True
        pending += [source for source in current.inputs if source not in seen]
        seen.update(current.inputs)
    return False


class CallbackModels:
    """Replaces the unknown callables of one trial. A call that a model does not cover stays unknown."""

    def __init__(self, component: Component) -> None:
        self._component = component
        self._is_backward_pass = False
        self._upstream: Array | None = None

    def start_backward_pass(self, upstream: Array | None) -> None:
        self._is_backward_pass, self._upstream = True, upstream

    def create_argument(self, parameter: nodes.Parameter) -> Value:
        """Return the model for `parameter` if it is an initializer that is called, and otherwise ABSENT."""
        if not is_initializer(parameter.name):
            return ABSENT
        return self._create_model(parameter.name, NativeFunction(_call_initializer))

    def replace_activations(self, vm: Interpreter, instance: Instance) -> None:
        for name, value in list(instance.items()):
            if isinstance(value, Unknown) and isinstance(name, str) and is_activation(name):
                model = self._create_model(name, NativeFunction(self._call_activation))
                if model is not ABSENT:
                    set_attribute(vm, instance, name, model)

    def _create_model(self, name: str, function: NativeFunction) -> Value:
        """Return `function` if `name` is called, or an object with `function` as each method that is."""
        usage = find_usage(name, self._component.bodies)
        if not usage.members:
            return function if usage.is_called else ABSENT
        model = Unknown(None, "the caller supplies it", name=name)
        model.parts = dict.fromkeys(usage.members & self._method_names, function)
        model.alternatives = (function,)
        return model

    def _call_activation(self, vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        values = (*args, *kwargs.values())
        arrays = [value for value in values if isinstance(value, Array) and value.shape != ()]
        shapes = [vm.shape(array) for array in arrays]
        sizes = {tuple(map(vm.value, shape)) if isinstance(shape, tuple) else None for shape in shapes}
        if len(sizes) != 1 or None in sizes or not isinstance(values[0], Array):
            raise UndecidedError
        # A derivative may be a Jacobian, unless it is a factor or is given the upstream gradient.
        if self._is_backward_pass and not (
            vm.site in self._factors or any(depends_on(array, {self._upstream}) for array in arrays)
        ):
            raise UndecidedError
        return record_result(vm, Array(shapes[0], "f"), "activation", arrays, tuple(args))

    @cached_property
    def _nodes(self) -> list[nodes.Node]:
        return [node for body in self._component.bodies for node in body.walk()]

    @cached_property
    def _method_names(self) -> set[str]:
        callees = (node.func for node in self._nodes if isinstance(node, nodes.Call))
        return {callee.name for callee in callees if isinstance(callee, nodes.Attribute)}

    @cached_property
    def _factors(self) -> set[nodes.Node]:
        """The operands of elementwise products, and the expressions assigned to variables among them."""
        factors: set[nodes.Node] = set()
        for node in self._nodes:
            # An indexed operand may have gained an axis in order to broadcast against a Jacobian.
            if isinstance(node, (nodes.BinOp, nodes.AugAssign)) and node.op == "*":
                operands = list(node.children())
                if not any(isinstance(operand, nodes.Subscript) for operand in operands):
                    factors.update(operands)
        names = {factor.id for factor in factors if isinstance(factor, nodes.Name)}
        for node in self._nodes:
            match node:
                case nodes.Assign(targets=[nodes.Name(id=name)], value=nodes.Call() as call) if name in names:
                    factors.add(call)
        return factors


def _call_initializer(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    """Return an array with the shape that is the first argument. Separate sizes may be in either order."""
    shape = next(iter((*args, *kwargs.values())), None)
    if type(shape) is not tuple:
        raise UndecidedError
    return call_value(vm, External("numpy.empty"), [shape], {})
