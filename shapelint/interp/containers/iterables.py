"""Converts any iterable to an IterableValue, or to the Items of a list."""

from collections.abc import Callable
from math import inf

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.dims.poly import Kind, Symbol
from shapelint.interp.containers.iterators import buffer_items, consume_items, peek_items
from shapelint.interp.containers.mappings import get_dict_view
from shapelint.interp.containers.sequences import get_item_at, is_mixed
from shapelint.interp.int_vectors import link_possible_views
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.protocols import ITERATE, call_special_method, get_iterable
from shapelint.limits import LIMITS
from shapelint.ops import registry
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.coerce import get_range_length, to_array, to_dim
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShape, UnrankedShapeValue
from shapelint.values.containers import (
    POSITION,
    SOURCE,
    Dict,
    Items,
    IterableValue,
    IteratorValue,
    List,
    Range,
    UnknownStr,
    create_exact_items,
    create_repeated_items,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Instance, OptionalValue


@ITERATE.register(object)
def _iterate_value(vm: Interpreter, value: Value) -> IterableValue:
    if isinstance(value, IterableValue):
        return value
    if isinstance(value, Range):
        return _iterate_range(vm, value)
    if isinstance(value, OptionalValue):
        return get_iterable(vm, value.value)
    items = get_stored_items(vm, value)
    if items is not None:
        has_mixed_items = items.is_exact and is_mixed(vm, items.head)
        return IterableValue(
            items.length, lambda index: _get_iterated_item(vm, items, index), has_mixed_items
        )
    if isinstance(value, Array):
        return _iterate_array(vm, value)
    if isinstance(value, UnknownStr):
        return IterableValue(get_string_length(vm, value), lambda _: UnknownStr(SymbolicInt(1)))
    if isinstance(value, Instance):
        return _iterate_instance(vm, value)
    if isinstance(value, Unknown):
        shape = None if value.as_array is None or value.is_foreign else vm.shape(value.as_array)
        if value.as_array is not None and shape and isinstance(shape, tuple):
            return _iterate_array(vm, value.as_array)
        return IterableValue(get_leading_dim(vm, to_array(vm, value)), lambda _: value.part(None))
    if isinstance(value, UnrankedShapeValue):
        return IterableValue(create_varying_dim(vm.site), lambda _: create_varying_dim(vm.site))
    library = "pandas" if isinstance(value, PandasValue) else ""
    return IterableValue(vm.create_unknown_dim(), lambda _: Unknown(vm.site, library=library))


def _get_iterated_item(vm: Interpreter, items: Items, index: SymbolicInt) -> Value:
    # Iteration is not indexing by the loop counter, so an exact list does not mark the loop as keyed.
    return get_item_at(vm, items, SymbolicInt(index.size) if items.is_exact else index)


def get_stored_items(vm: Interpreter, value: Value) -> Items | None:
    """Return the items of `value` if it is a container or an iterator, and otherwise None."""
    if type(value) is tuple:
        return create_exact_items(value)
    if isinstance(value, List):
        return value.content
    if isinstance(value, Dict):
        return get_dict_view(vm, value, "keys")
    if isinstance(value, str):
        return (
            create_exact_items(value)
            if len(value) <= 4096
            else create_repeated_items(UnknownStr(SymbolicInt(1)), SymbolicInt(len(value)))
        )
    if isinstance(value, UnrankedShapeValue):
        shape = vm.shape(value.array)
        return create_exact_items(shape) if isinstance(shape, tuple) else None
    if isinstance(value, Instance) and value.cls.is_tuple:
        return create_exact_items(value.get(name, ABSENT) for name in value.cls.fields or ())
    if isinstance(value, IteratorValue):
        return _convert_to_items(vm, value, consume_items)
    if isinstance(value, Array) and type(value.known_elements) is tuple:
        return create_exact_items(value.known_elements)
    return None


def _convert_to_items(
    vm: Interpreter, iterator: IteratorValue, read: Callable[[Interpreter, IteratorValue], IterableValue]
) -> Items:
    """Return the remaining items of `iterator`, which `read` consumes or peeks at."""
    if iterator.is_pending:
        buffer_items(vm, iterator)
    source, position = iterator[SOURCE], iterator[POSITION]
    remaining = read(vm, iterator)
    is_at_start = isinstance(position, SymbolicInt) and position.size == 0
    return get_items(vm, source if is_at_start else remaining)


def copy_to_list(vm: Interpreter, iterator: IteratorValue) -> List:
    """Return `iterator` as the list that Python 2's `map` or `zip` gives, for code that uses it as one."""
    return List(_convert_to_items(vm, iterator, peek_items))


def _iterate_range(vm: Interpreter, numbers: Range) -> IterableValue:
    start, _, step = numbers
    length = get_range_length(vm, numbers)
    record_counted_dim(vm, numbers.stop)
    site = vm.site
    outer = tuple(dict.fromkeys(start.loops))
    return IterableValue(
        length, lambda i: SymbolicInt(start.size + i.size * step.size, site, "", i.loops + outer)
    )


def record_counted_dim(vm: Interpreter, dim: SymbolicInt, divides: bool = False) -> None:
    """Record that `dim` is looped over, or with `divides` divided by, and so is meant to exceed 1."""
    if not isinstance(dim.size, int) and len(dim.size.terms) == 1:
        vm.constraints.counted.update(symbol for monomial in dim.size.terms for symbol in monomial)
        if divides and dim.size.single_symbol:
            vm.constraints.divisors.add(dim.size.single_symbol)


def get_leading_dim(vm: Interpreter, array: Array) -> SymbolicInt:
    shape = vm.shape(array)
    if isinstance(shape, UnrankedShape):
        return shape.axis(0)
    return shape[0] if shape else vm.create_unknown_dim()


def get_string_length(vm: Interpreter, text: UnknownStr) -> SymbolicInt:
    if text.length is None:
        text.length = vm.create_unknown_dim()
    return text.length


def _iterate_array(vm: Interpreter, array: Array) -> IterableValue:
    if isinstance(array.known_elements, Range):
        return _iterate_range(vm, array.known_elements)
    site = vm.site

    def get_row(_: SymbolicInt) -> Value:
        vm.site = site
        try:
            item = registry.run_shape_function(
                vm, SHAPE_FUNCTIONS["operator.getitem"], (array, (create_varying_dim(),)), {}
            )
        except MismatchError:
            return vm.unknown()
        if array.has_known_elements:
            link_possible_views(array, item)
        return item

    return IterableValue(get_leading_dim(vm, array), get_row)


def _iterate_instance(vm: Interpreter, instance: Instance) -> IterableValue:
    return get_instance_items(vm, instance, call_special_method(vm, instance, "__iter__"))


def get_instance_items(vm: Interpreter, instance: Instance, iterator: Value) -> IterableValue:
    """Return the items of `instance`, given the result of its `__iter__` (ABSENT if it has none)."""
    if iterator is not ABSENT and not isinstance(iterator, Instance):
        return get_iterable(vm, iterator)

    def get_next_item(index: SymbolicInt) -> Value:
        try:
            if isinstance(iterator, Instance):
                item = call_special_method(vm, iterator, "__next__")
            else:
                item = call_special_method(vm, instance, "__getitem__", index)
        except PathEndedError:
            item = ABSENT
        return vm.unknown() if item is ABSENT else item

    length = call_special_method(vm, instance, "__len__") if iterator is ABSENT else ABSENT
    return IterableValue(
        length if isinstance(length, SymbolicInt) else vm.create_unknown_dim(), get_next_item
    )


def create_symbolic_index(
    length: SymbolicInt, vm: Interpreter, low: int = 0, excluded_count: int = 0
) -> SymbolicInt:
    """Return a symbolic index in `range(low, length - excluded_count)`."""
    count = vm.value(length)
    return SymbolicInt(
        Symbol(Kind.VARYING, "", vm.site, low, inf if count is None else count - 1 - excluded_count).size
    )


def get_items(vm: Interpreter, value: Value) -> Items:
    """Return the contents of `list(value)`."""
    items = get_stored_items(vm, value)
    if items is not None:
        return items
    iterable = get_iterable(vm, value)
    count = vm.value(iterable.length)
    if count is not None and count <= (
        8 * LIMITS.max_expanded_items if iterable.is_mixed else LIMITS.max_expanded_items
    ):
        vm.budget.spend(max(count, 0) // 4)
        return create_exact_items(iterable.at(SymbolicInt(i)) for i in range(count))
    return create_repeated_items(iterable.at(create_symbolic_index(iterable.length, vm)), iterable.length)


def get_length(vm: Interpreter, value: Value) -> SymbolicInt:
    if isinstance(value, Instance) and not value.cls.is_tuple:
        length = call_special_method(vm, value, "__len__")
        return (
            to_dim(vm, length)
            if isinstance(length, (SymbolicInt, Unknown, Array))
            else vm.create_unknown_dim()
        )
    if isinstance(value, IteratorValue):
        return copy_to_list(vm, value).content.length
    if isinstance(value, PandasValue):
        return value.dims[0]
    if isinstance(value, Array):
        return get_leading_dim(vm, value)
    return get_iterable(vm, value).length
