"""Helpers that the shape functions of all libraries share."""

from collections.abc import Callable
from dataclasses import dataclass

from shapelint.dims.dim import ONE, SymbolicInt, compute_product
from shapelint.ops.coerce import is_single, to_axes, to_axis, to_dim, to_sequence
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, format_rank
from shapelint.ops.registry import ShapeFunction, record_result, run_shape_function
from shapelint.values.arrays import Array, Dims, Shape, UnrankedShape
from shapelint.values.heap import AbstractValue, Value

PORTABLE_RANK = 32  # the largest rank that every NumPy version allows
INDEX_OUT_OF_BOUNDS = "index {a} is out of bounds for an axis of size {b} in {x} {shape}"
LAST = SymbolicInt(-1)
LAST_TWO = (SymbolicInt(-2), LAST)


def to_ndarray(a: Array) -> Array:
    """Return `a` as a base ndarray, for a function that converts an `np.matrix` to one."""
    return Array(a.shape, a.kind) if a.is_matrix else a


def reject_matrices(*arrays: Array) -> None:
    """Raise UndecidedError if one of `arrays` is an `np.matrix`."""
    if any(a.is_matrix for a in arrays):
        raise UndecidedError


def get_ndarray_dims(cx: ShapeContext, a: Array) -> Dims:
    reject_matrices(a)
    return cx.dims(a)


def replace_dim(dims: Dims, axis: int, *new: SymbolicInt) -> Dims:
    return (*dims[:axis], *new, *dims[axis + 1 :])


def pad_to_rank(dims: Dims, rank: int) -> Dims:
    """Return `dims` with 1s prepended until it has `rank` dimensions."""
    return (ONE,) * (rank - len(dims)) + dims


def to_column_dims(dims: Dims) -> Dims:
    return dims + (ONE,) * (2 - len(dims))


def multiply_dims(cx: ShapeContext, a: Dims, b: Dims) -> Dims:
    """Return the products of corresponding dimensions of `a` and `b`, aligned at the last axis."""
    pairs = zip(pad_to_rank(a, len(b)), pad_to_rank(b, len(a)), strict=True)
    return tuple(compute_product(pair, cx.site) for pair in pairs)


def require_rank(cx: ShapeContext, a: Array, min_rank: int, max_rank: int | None = None) -> Dims:
    """Return the dimensions of `a`, or report a rank outside the limits. Equal limits bind the rank."""
    dims = cx.bind_rank(a, min_rank) if min_rank == max_rank else cx.dims(a)
    if len(dims) < min_rank or (max_rank is not None and len(dims) > max_rank):
        expected = (
            f"at least {min_rank}"
            if max_rank is None
            else min_rank
            if min_rank == max_rank
            else f"{min_rank} to {max_rank}"
        )
        message = f"{{x}} {{shape}} has {format_rank(len(dims))} but must have {expected}"
        raise MismatchError("bad-rank", message, (a,))
    return dims


def get_element_count(cx: ShapeContext, a: Array) -> SymbolicInt:
    shape = cx.shape(a)
    return cx.create_unknown_dim() if isinstance(shape, UnrankedShape) else compute_product(shape, cx.site)


def resolve_axis(cx: ShapeContext, a: Array, axis: Value) -> tuple[Dims, int]:
    """Return the dimensions of `a` and the index of `axis`. An `axis` of None flattens `a`."""
    if axis is None and not a.is_matrix:
        return (get_element_count(cx, a),), 0
    if axis is None or not cx.dims(a):
        raise UndecidedError  # some functions allow axis 0 of a scalar, and some do not
    return cx.dims(a), to_axis(cx, axis, a)


def check_axis(cx: ShapeContext, a: Array, axis: Value) -> None:
    """Check that each constant in `axis`, an int or a tuple, is in bounds for `a`."""
    if axis is not None and cx.shape(a) == ():
        raise UndecidedError
    if isinstance(cx.shape(a), tuple):
        for item in axis if type(axis) is tuple else (axis,):
            if isinstance(item, SymbolicInt) and cx.value(item) is not None:
                to_axis(cx, item, a)


def check_distinct_axes(cx: ShapeContext, a: Array, axis: Value) -> None:
    """Check that the axes in `axis` are in bounds for `a` and are not repeated."""
    if type(axis) is tuple and isinstance(cx.shape(a), tuple):
        to_axes(cx, axis, a)
    check_axis(cx, a, axis)


def check_index(cx: ShapeContext, a: Array, position: SymbolicInt, length: SymbolicInt) -> None:
    index, size = cx.value(position), cx.value(length)
    if index is not None and size and not -size <= index < size and not cx.uses_jax:
        raise MismatchError("bad-index", INDEX_OUT_OF_BOUNDS, (a,), (position, length))


def require_nonnegative(cx: ShapeContext, dim: SymbolicInt, parameter: str) -> SymbolicInt:
    if cx.constraints.less(dim.size, 0):
        raise MismatchError("bad-size", f"{parameter} must not be negative, but is {{a}}", sizes=(dim,))
    return dim


def to_sizes(cx: ShapeContext, value: Value) -> Dims:
    """Convert `value`, an int or a sequence of ints, to a tuple of sizes."""
    items = (value,) if is_single(cx, value) else to_sequence(cx, value)
    return tuple(to_dim(cx, item) for item in items)


def invalidate_contents(a: Array) -> None:
    """Discard what is known of the elements of `a`, after an in-place change."""
    a.invalidate_elements()
    a.classes = a.as_size = None


def create_recorded_array(cx: ShapeContext, op: str, dims: Shape, kind: str, *inputs: Array) -> Array:
    """Create and record a result that is returned inside a list or dict, where `apply` does not record it."""
    return record_result(cx, Array(dims, kind), op, inputs, inputs)


@dataclass(slots=True, eq=False)
class _SizeFunction(AbstractValue):
    """A function from the old size of an axis to its new size, as an argument of a shape function."""

    compute_size: Callable[[SymbolicInt], SymbolicInt]


def _replace_axis_size(cx: ShapeContext, a: Array, axis: Value, function: _SizeFunction) -> Array:
    dims, index = resolve_axis(cx, a, axis)
    return Array(replace_dim(dims, index, function.compute_size(dims[index])), a.kind, a.is_matrix)


_RESIZE = ShapeFunction(_replace_axis_size, "shapelint.resize")


def resize_axis(
    cx: ShapeContext, op: str, a: Array, axis: SymbolicInt, compute_size: Callable[[SymbolicInt], SymbolicInt]
) -> Array:
    """Return `a` with `compute_size` applied to the dimension at `axis`, deferred while `a` is unranked."""
    result = run_shape_function(cx, _RESIZE, (a, axis, _SizeFunction(compute_size)), {})
    assert isinstance(result, Array)
    result.op, result.arguments = op, (a,)
    return result
