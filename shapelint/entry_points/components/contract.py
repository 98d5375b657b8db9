"""The gradient contract: what a backward pass returns or stores has the shape of what it differentiates."""

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.dims.evidence import Evidence
from shapelint.entry_points.components.callbacks import depends_on
from shapelint.entry_points.components.calls import ComponentCaller, get_array, get_sizes
from shapelint.entry_points.components.interface import Kind, get_required_parameters
from shapelint.entry_points.components.witness import Sizes
from shapelint.entry_points.conventions import get_differentiated_words, split_words
from shapelint.ir import nodes
from shapelint.values.arrays import Array
from shapelint.values.containers import Dict
from shapelint.values.heap import HeapObject, Value


class Violation(NamedTuple):
    site: nodes.Node
    gradient: Array
    value: Array


def drop_unit_axes(shape: Sizes) -> Sizes:
    return tuple(size for size in shape if size != 1)


def find_return_site(function: nodes.FunctionDef, result: Array) -> nodes.Node:
    """Return the statement of `function` that returns `result`."""
    returns = sorted(
        (node for node in function.walk() if isinstance(node, nodes.Return) and node.value is not None),
        key=lambda node: node.start,
    )
    site = result.site
    is_local = (
        site is not None and site.source is function.source and function.start <= site.start < function.end
    )
    following = [node for node in returns if site is not None and is_local and node.end >= site.end]
    return following[0] if following else returns[-1] if returns else function


class GradientContract:
    """Create it after the forward pass, whose arguments and attributes are the differentiated values."""

    def __init__(self, caller: ComponentCaller) -> None:
        self._caller, self._vm = caller, caller.vm
        parameters = get_required_parameters(caller.component.forward)
        self._inputs = [caller.values[parameter] for parameter in parameters]
        self._attributes = dict(_iterate_attributes(caller.instance))
        self._assignment_count = len(self._vm.events.assignments)

    def find_violation(self, result: Value) -> Violation | None:
        """Return the first misshapen gradient of the backward pass that returned `result`."""
        kind = self._caller.component.kind
        if kind is Kind.LOSS:
            return self._check_loss_gradient(result)
        if kind is Kind.LAYER and self._caller.upstream is not None:
            return self._check_stored_gradients() or self._check_returned_gradients(result)
        return None

    def _get_shape(self, value: Value) -> Sizes | None:
        """Return the sizes above 1 of `value`, unless they are unknown or rest on a guess."""
        array, shape = get_array(value), get_sizes(self._vm, value)
        if array is None or shape is None or self._vm.get_evidence(array) is Evidence.ASSUMED:
            return None
        return drop_unit_axes(shape)

    def _create_violation(self, gradient: Value, value: Value) -> Violation | None:
        backward, actual, expected = self._caller.component.backward, get_array(gradient), get_array(value)
        assert backward is not None
        if actual is None or expected is None or actual.site is None:
            return None
        return Violation(find_return_site(backward.node, actual), actual, expected)

    def _check_loss_gradient(self, result: Value) -> Violation | None:
        shapes = list(map(self._get_shape, self._inputs))
        actual = get_sizes(self._vm, result)
        is_loss = self._get_shape(self._caller.output) == () and not any(
            a.op == "matmul" for a in self._vm.arrays
        )
        if not is_loss or actual is None or self._get_shape(result) in (None, *shapes) or not all(shapes):
            return None
        if 1 in actual and any(len(actual) == len(shape or ()) for shape in shapes):
            return None  # averaged over the batch with `keepdims`, for a network that takes one example
        return self._create_violation(result, self._inputs[0])

    def _check_returned_gradients(self, result: Value) -> Violation | None:
        inputs = list(map(self._get_shape, self._inputs))
        if not inputs[0]:
            return None
        # Some frameworks return the gradient of the weights, or of the layer's own weighted sums.
        parameters = [value for value in self._attributes.values() if not self._depends_on_inputs(value)]
        accepted = [*inputs, *map(self._get_shape, [*parameters, self._caller.output])]
        if type(result) is not tuple:
            actual = self._get_shape(result)
            is_transposed = self._get_shape(self._caller.upstream) != self._get_shape(self._caller.output)
            if not actual or actual in accepted or (is_transposed and actual[::-1] == inputs[0]):
                return None
            return self._create_violation(result, self._inputs[0]) if all(inputs) else None
        for gradient in result:
            actual = self._get_shape(gradient)
            for value in [*self._inputs, *parameters] if actual and actual not in accepted else ():
                expected = self._get_shape(value)
                if actual and expected and len(actual) > 1 and _is_near_miss(actual, expected):
                    return self._create_violation(gradient, value)
        return None

    def _depends_on_inputs(self, value: Value) -> bool:
        array = get_array(value)
        return array is not None and depends_on(array, set(map(get_array, self._inputs)))

    def _check_stored_gradients(self) -> Violation | None:
        instance = self._caller.instance
        final = dict(_iterate_attributes(instance))
        values = {split_words(name): value for (_, name), value in self._attributes.items()}
        batch_sizes = set(self._get_shape(self._inputs[0]) or ())
        for store in reversed(self._vm.events.assignments[self._assignment_count :]):
            if final.get((store.owner.allocation_id, store.name)) is not store.value:
                continue
            words = get_differentiated_words(store.name)
            value = values.get(words) if words else None
            actual, expected = self._get_shape(store.value), self._get_shape(value)
            gradient, array = get_array(store.value), get_array(value)
            if actual is None or not expected or gradient is None or array is None or gradient.site is None:
                continue
            if self._depends_on_inputs(value):
                # `dx` may be the gradient of the output as well as of the stored input.
                is_input = array in map(get_array, self._inputs)
                if is_input and actual and actual not in (expected, self._get_shape(self._caller.output)):
                    return Violation(store.statement, gradient, array)
                continue
            # A gradient for each example is summed when it is applied.
            if tuple(n for n in actual if n in expected or n not in batch_sizes) != expected and actual:
                return Violation(store.statement, gradient, array)
        return None


def _is_near_miss(actual: Sizes, expected: Sizes) -> bool:
    """Return whether `actual` is `expected` with its axes permuted, or with its trailing sizes changed."""
    if len(actual) != len(expected):
        return False
    return sorted(actual) == sorted(expected) or (len(actual) > 2 and actual[0] == expected[0])


def _iterate_attributes(owner: HeapObject | None, depth: int = 1) -> Iterator[tuple[tuple[int, str], Value]]:
    """Yield the attributes of `owner` and the entries of its dicts, keyed by their owner's id and name."""
    for name, value in owner.items() if owner is not None else ():
        if isinstance(value, Dict) and depth:
            yield from _iterate_attributes(value, depth - 1)
        elif isinstance(name, str) and owner is not None:
            yield (owner.allocation_id, name), value
