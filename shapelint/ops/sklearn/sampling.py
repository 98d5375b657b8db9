"""scikit-learn's splitting and shuffling of examples."""

from collections.abc import Callable, Sequence
from math import ceil, floor

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.ops.coerce import to_array
from shapelint.ops.common import reject_matrices, resize_axis
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShape
from shapelint.values.containers import List, create_exact_items, create_repeated_items
from shapelint.values.heap import Value

SAMPLES_PER_CLASS = 8  # a random part with this many examples for each class is assumed to have them all


def _get_length(cx: ShapeContext, value: Value) -> SymbolicInt | None:
    if isinstance(value, PandasValue):
        return value.dims[0]
    if isinstance(value, List):
        return value.content.length
    if isinstance(value, Unknown) and _is_opaque(value):
        return None
    shape = cx.shape(to_array(cx, value))
    if not shape:
        raise UndecidedError
    return shape.axis(0) if isinstance(shape, UnrankedShape) else shape[0]


def _is_opaque(value: Unknown) -> bool:
    return value.is_foreign or value.library.startswith("pandas")


def _unify_example_counts(cx: ShapeContext, values: Sequence[Value]) -> SymbolicInt:
    count, first = None, None
    for value in values:
        length = _get_length(cx, value)
        if count is None:
            count, first = length, value
        elif length is not None:
            operands = to_array(cx, first), to_array(cx, value)
            count = cx.unify_dims(
                count, length, "bad-size", "{x} {shape} has {a} examples but {y} {other} has {b}", *operands
            )
    return count or cx.create_unknown_dim()


def _select_rows(cx: ShapeContext, op: str, value: Value, count: SymbolicInt, all_classes: bool) -> Value:
    """Return `count` rows of `value`, in the same type of container."""
    if isinstance(value, PandasValue):
        return value.with_row_count(count)
    if isinstance(value, List) and value.content.members:
        return List(create_repeated_items(cx.joiner.join_all(value.content.members), count))
    if isinstance(value, Unknown) and _is_opaque(value):
        return value.create_sibling()
    if not isinstance(value, (Array, Unknown)):
        return Unknown(cx.site, "the examples are not in an array")
    source = to_array(cx, value)
    reject_matrices(source)
    result = resize_axis(cx, op, source, ZERO, lambda _: count)
    if isinstance(result.shape, UnrankedShape):
        result.shape.axes[0] = count
        if isinstance(value, Unknown):
            part = value.create_sibling()  # it may yet be a list or a frame
            part.as_array = result
            return part
    if (
        all_classes
        and source.classes
        and not cx.constraints.less(count.size, SAMPLES_PER_CLASS * source.classes.size)
    ):
        result.classes = source.classes
    return result


def _get_split_size(
    cx: ShapeContext, total: SymbolicInt, size: Value, rounded: Callable[[float], int]
) -> SymbolicInt | None:
    if size is None or isinstance(size, SymbolicInt):
        return size
    count = cx.value(total)
    if isinstance(size, float) and count is not None and 0 < size < 1:
        return SymbolicInt(rounded(size * count), cx.site)
    return cx.create_unknown_dim()


@shape_function("model_selection.train_test_split cross_validation.train_test_split", "sklearn")
def train_test_split(
    cx: ShapeContext,
    *arrays: Value,
    test_size: Value = None,
    train_size: Value = None,
    random_state: Value = None,
    shuffle: Value = True,
    stratify: Value = None,
) -> Value:
    total = _unify_example_counts(cx, arrays)
    test = _get_split_size(cx, total, 0.25 if test_size is None and train_size is None else test_size, ceil)
    train = _get_split_size(cx, total, train_size, floor)

    def rest(taken: SymbolicInt | None, given: Value) -> SymbolicInt:
        # A fraction of an unknown total gets a symbol of its own, so that each can be bound separately.
        exact = taken is not None and (isinstance(given, SymbolicInt) or cx.value(taken) is not None)
        return SymbolicInt(total.size - taken.size, cx.site) if taken and exact else cx.create_unknown_dim()

    train, test = train or rest(test, test_size), test or rest(train, train_size)
    if cx.constraints.less(total.size, train.size + test.size) or any(
        cx.constraints.less(n.size, 1) for n in (train, test)
    ):
        raise UndecidedError
    parts = [
        _select_rows(cx, "train_test_split", a, n, shuffle is True) for a in arrays for n in (train, test)
    ]
    return List(create_exact_items(parts))


@shape_function("shuffle", "sklearn.utils")
def shuffle(
    cx: ShapeContext,
    first: Value,
    *others: Value,
    random_state: Value = None,
    n_samples: SymbolicInt | None = None,
) -> Value:
    total = _unify_example_counts(cx, (first, *others))
    if n_samples is not None and (
        cx.constraints.less(total.size, n_samples.size) or cx.constraints.less(n_samples.size, 1)
    ):
        raise UndecidedError
    parts = [_select_rows(cx, "shuffle", value, n_samples or total, True) for value in (first, *others)]
    return List(create_exact_items(parts)) if others else parts[0]
