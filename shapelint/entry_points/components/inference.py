"""Turns what a run learned about unknown arguments into concrete ones."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr, Symbol, get_single_symbol, get_symbols, get_terms, substitute
from shapelint.entry_points.components.calls import ComponentCaller, get_array
from shapelint.entry_points.components.witness import Argument, ArrayArgument, Placeholder, Sizes
from shapelint.entry_points.synthetic_calls import find_size_list_parameters
from shapelint.ir.nodes import Assign, AugAssign, Name, Parameter
from shapelint.limits import LIMITS
from shapelint.values.arrays import Unknown
from shapelint.values.heap import Value

DIVISOR = 2  # for a stride, a pool size or a number of heads
PADDING = 1
SIZE_LIST_LENGTH = 4


class SizeTable(NamedTuple):
    """The values for sizes that nothing constrains. Tables differ in parity, order and divisibility."""

    parameters: Sizes
    axis_step: int  # a free axis is a multiple of this, plus `axis_offset`
    axis_offset: int = 0

    def iterate_axes(self) -> Iterator[int]:
        return (self.axis_step * factor + self.axis_offset for factor in count(3))

    def iterate_parameters(self) -> Iterator[int]:
        yield from self.parameters
        yield from count(max(self.parameters) + 2, 2)


_ODD, _EVEN = (3, 5, 7, 11, 13, 17), (4, 8, 12, 16, 20, 28)
DEFAULT_TABLE = SizeTable(_ODD, 6)
EVEN_TABLE = SizeTable(_EVEN, 6)
# Code may presume that a stride divides an image or that a kernel is odd. One of these satisfies it.
OTHER_TABLES = (
    SizeTable(_ODD, 6, 1),
    SizeTable(_ODD, 30),
    SizeTable(_EVEN, 48),
    SizeTable(_EVEN, 12, 1),
    SizeTable(_ODD, 12, 2),
    SizeTable(_ODD, 12, 3),
    SizeTable(_ODD[::-1], 28),
)


def infer_parameters(caller: ComponentCaller, table: SizeTable) -> dict[Parameter, Argument]:
    """Return values for the unknown arguments that the run used as sizes, or as tuples of sizes."""
    vm = caller.vm
    roles = _find_roles(caller)
    values = (value for value in table.iterate_parameters() if value not in caller.witness.parameter_sizes)
    chosen: dict[IntExpr, int] = {}

    def choose_value(value: Value) -> int:
        dim = value.as_size if isinstance(value, Unknown) else None
        if dim is None:
            return next(values)
        symbol = get_single_symbol(dim.size)
        if dim.size not in chosen:
            chosen[dim.size] = roles[symbol] if symbol in roles else next(values)
        return chosen[dim.size]

    size_lists = find_size_list_parameters(vm)
    inferred: dict[Parameter, Argument] = {}
    for parameter, value in caller.values.items():
        if not isinstance(value, Unknown) or value.site is not parameter:
            continue
        if items := _get_size_items(caller, value, parameter):
            inferred[parameter] = tuple(map(choose_value, items))
        elif value.as_size is not None or _is_annotated_int(parameter):
            inferred[parameter] = choose_value(value)
        elif size_lists.get(parameter) == "":
            inferred[parameter] = tuple(next(values) for _ in range(SIZE_LIST_LENGTH))
    return inferred


def _is_annotated_int(parameter: Parameter) -> bool:
    return isinstance(parameter.annotation, Name) and parameter.annotation.id == "int"


def _get_size_items(caller: ComponentCaller, value: Unknown, parameter: Parameter) -> list[Value]:
    """Return the items of `value` if the run indexed or unpacked it as a tuple of sizes."""
    items = {
        key[1]: item
        for key, item in (value.parts or {}).items()
        if isinstance(key, tuple) and isinstance(key[1], int)
    }
    unknowns = [item for item in items.values() if isinstance(item, Unknown)]
    is_setting = parameter not in caller.component.forward.node.parameters and len(items) > 1
    is_setting = is_setting and not any(item.as_array or item.parts for item in unknowns)
    if not (is_setting or any(item.as_size is not None for item in unknowns)):
        return []
    length = max(index + 1 if index >= 0 else -index for index in items)
    shape = None if value.as_array is None else caller.vm.shape(value.as_array)
    if shape is not None and not isinstance(shape, tuple) and 0 in shape.axes:
        length = max(length, caller.vm.value(shape.axes[0]) or 0)  # a test of its `len`
    return (
        [items.get(i, items.get(i - length)) for i in range(length)]
        if length <= LIMITS.max_inference_tuple_length
        else []
    )


def _find_roles(caller: ComponentCaller) -> dict[Symbol, int]:
    """Return small values for the symbols that divide a size, or that are added to both ends of an axis."""
    roles: dict[Symbol, int] = {}
    pending = list({dim.size for a in caller.vm.arrays if isinstance(a.shape, tuple) for dim in a.shape})
    for size in pending:
        terms = get_terms(size)
        for monomial, coefficient in terms.items():
            if len(monomial) == 1 and coefficient == 2 and len(terms) > 1:
                roles.setdefault(monomial[0], PADDING)
            for operator, left, right in filter(None, (symbol.definition for symbol in monomial)):
                pending += [left, right]
                if operator == "//" and (divisor := get_single_symbol(right)):
                    roles[divisor] = DIVISOR
    return roles


def infer_arrays(caller: ComponentCaller, table: SizeTable, data: Parameter) -> dict[Parameter, Argument]:
    """Return shapes for the unknown arguments that gained a rank. Each free axis gets a size of its own.

    Those of `data` are large, so that a kernel fits into an image.
    """
    vm = caller.vm
    known = {dim.size for array in vm.arrays if isinstance(array.shape, tuple) for dim in array.shape}
    known.update(caller.witness.parameter_sizes)
    data_sizes = (value for value in table.iterate_axes() if value not in known)
    weight_sizes = (value for value in table.iterate_parameters() if value not in known)
    chosen: dict[Symbol, IntExpr | None] = {}

    def evaluate(dim: SymbolicInt, values: Iterator[int]) -> int:
        size, symbol = vm.constraints.resolve(dim.size), get_single_symbol(dim.size)
        if symbol and isinstance(vm.constraints.binding_sites.get(symbol), (Assign, AugAssign)):
            size = dim.size  # a store into a buffer does not show that the interface fixes this size
        for free in get_symbols(size):
            chosen[free] = chosen.get(free) or next(values)
        result = substitute(size, chosen.get)
        return result if isinstance(result, int) and result > 0 else next(values)

    inferred: dict[Parameter, Argument] = {}
    for parameter in sorted(caller.values, key=lambda parameter: parameter is not data):
        array, values = get_array(caller.values[parameter]), data_sizes if parameter is data else weight_sizes
        is_open = isinstance(caller.witness.arguments.get(parameter, Placeholder()), Placeholder)
        if array is None or array.site is not parameter or not is_open:
            continue
        shape = vm.shape(array)
        if isinstance(shape, tuple) and shape:
            sizes = [evaluate(dim, values) for dim in shape]
            for index, size in enumerate(sizes):
                # Unification may have equated two axes, which the interface need not require.
                if size in sizes[:index] and size in chosen.values() and array.declaration is None:
                    sizes[index] = next(values)
            inferred[parameter] = ArrayArgument(tuple(sizes), array.declaration is not None)
    return inferred
