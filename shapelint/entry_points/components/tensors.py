"""Calls one operation of a hand-written autograd engine, and then the backward pass of its result."""

from shapelint.entry_points.components.calls import ComponentCaller, get_array, get_sizes
from shapelint.entry_points.components.contract import Violation, drop_unit_axes
from shapelint.entry_points.components.interface import (
    get_operands,
    get_parameters,
)
from shapelint.entry_points.components.witness import ArrayArgument, Upstream
from shapelint.entry_points.conventions import is_derivative_name
from shapelint.interp.interpreter import PathEndedError
from shapelint.interp.protocols import call_value
from shapelint.ir import nodes
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Instance


class OperationCaller(ComponentCaller):
    def run_setup(self) -> None:
        self._operands: dict[nodes.Parameter, Instance] = {}
        self._data: dict[nodes.Parameter, Value] = {}
        for parameter in get_operands(self.component.forward):
            argument = self.witness.arguments[parameter]
            assert isinstance(argument, ArrayArgument)
            self._data[parameter] = self.create_value(parameter, argument)
            self._operands[parameter] = self._create_tensor(self._data[parameter])

    def run_forward(self) -> None:
        receiver = next(iter(self._operands.values()))
        result = self.call(self.component.forward, receiver, dict(self._operands))
        if not (isinstance(result, Instance) and result.cls is self.component.cls):
            raise PathEndedError
        self.instance, self.output = result, result.get(self._data_attribute)
        if get_sizes(self.vm, self.output) is None:
            raise PathEndedError

    def run_backward(self) -> Value:
        backward, result = self.component.backward, self.instance
        assert backward is not None
        assert result is not None
        given: dict[nodes.Parameter, Value] = {}
        for parameter in get_parameters(backward)[: self.witness.upstream is not Upstream.OMITTED]:
            upstream = self.create_upstream(parameter)
            is_wrapped = self.witness.upstream is Upstream.TENSOR
            given[parameter] = self._create_tensor(upstream) if is_wrapped else upstream
        self.call(backward, result, given)
        return None

    def has_valid_seed(self) -> bool:
        """Return whether the backward pass started from a gradient with the shape of the output."""
        assert self.instance is not None
        seed = self._get_gradient(self.instance)
        return self.upstream is not None or get_sizes(self.vm, seed) == get_sizes(self.vm, self.output)

    def has_known_gradients(self) -> bool:
        return all(get_sizes(self.vm, self._get_gradient(tensor)) for tensor in self._operands.values())

    def find_violation(self) -> Violation | None:
        for parameter, tensor in self._operands.items():
            gradient, data = get_array(self._get_gradient(tensor)), get_array(self._data[parameter])
            actual, expected = get_sizes(self.vm, gradient), get_sizes(self.vm, data)
            if (
                gradient
                and data
                and actual
                and expected
                and drop_unit_axes(actual) != drop_unit_axes(expected)
            ):
                return Violation(self.component.forward.node.body[-1], gradient, data)
        return None

    def _create_tensor(self, data: Value) -> Instance:
        """Wrap `data`, with the constructor's flags for gradients, such as `requires_grad`, set."""
        constructor = self.component.constructor
        assert constructor is not None
        first, *others = get_parameters(constructor)
        flags = {
            p: True
            for p in others
            if constructor.defaults.get(p.name) is False and is_derivative_name(p.name)
        }
        args, kwargs = self.bind(constructor, {first: data, **flags})
        tensor = call_value(self.vm, self.component.cls, args, kwargs)
        if not isinstance(tensor, Instance):
            raise PathEndedError
        shape = get_sizes(self.vm, data)
        names = [
            n for n, v in tensor.items() if get_sizes(self.vm, v) == shape and not is_derivative_name(str(n))
        ]
        if not names:
            raise PathEndedError
        self._data_attribute = names[0]
        return tensor

    def _get_gradient(self, tensor: Instance) -> Value:
        for name, value in tensor.items():
            gradient = value.get(self._data_attribute) if isinstance(value, Instance) else value
            if is_derivative_name(str(name)) and get_array(gradient) is not None:
                return gradient
        return ABSENT
