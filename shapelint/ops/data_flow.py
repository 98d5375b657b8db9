"""Propagates what each array depends on: an input, a random sample or a matrix product."""

from shapelint.ops.context import ShapeContext
from shapelint.values.arrays import Array
from shapelint.values.containers import SliceValue
from shapelint.values.heap import Value

CONSTANT_ALLOCATIONS = frozenset(
    ["zeros", "ones", "empty", "ndarray", "full", "eye", "identity"]
    + [f"{fill}_like" for fill in ("zeros", "ones", "empty", "full")]
)
_DISTRIBUTIONS = (
    "rand randn random random_sample ranf sample standard_normal standard_exponential standard_cauchy "
    "normal laplace logistic gumbel uniform truncated_normal rvs"
)
RANDOM_ALLOCATIONS = frozenset(_DISTRIBUTIONS.split())
_TAKES_SCALARS = RANDOM_ALLOCATIONS | {"multiply", "divide", "power", "inplace"}


def propagate_dependencies(cx: ShapeContext, array: Array) -> None:
    """Set the `depends_on_*` fields of `array` from its `op` and `inputs`."""
    depends_on_matmul, has_allocated_input = array.has_product_shape, False
    for source in array.inputs:
        depends_on_matmul |= source.depends_on_matmul
        has_allocated_input |= not source.depends_on_input
    is_sample = array.op in RANDOM_ALLOCATIONS
    array.depends_on_matmul = depends_on_matmul
    if array.op in CONSTANT_ALLOCATIONS:
        array.depends_on_input = False
    elif has_allocated_input or is_sample:
        sources = [source for source in array.inputs if not _is_scalar_operand(cx, source, array)]
        array.depends_on_input = any(source.depends_on_input for source in sources)
        array.depends_on_random = is_sample or any(source.depends_on_random for source in sources)


def record_store(target: Array, value: Array, key: Value) -> None:
    """Update the dependencies of `target` after `target[key] = value`.

    A constant that is stored at an index encodes that index, as in a one-hot vector, so it is an input.
    """
    items = key if type(key) is tuple else (key,)
    has_index = any(item is not Ellipsis and not isinstance(item, SliceValue) for item in items)
    is_data = value.depends_on_input and value.shape != ()
    target.depends_on_input |= is_data or (has_index and not value.depends_on_random)
    target.depends_on_random |= value.depends_on_random


def _is_scalar_operand(cx: ShapeContext, operand: Array, result: Array) -> bool:
    """Return whether `operand` is a scalar, or an unranked factor that `result` treated as one."""
    shape = cx.shape(operand)
    if isinstance(shape, tuple):
        return not shape
    return result.op in _TAKES_SCALARS and isinstance(result.shape, tuple)
