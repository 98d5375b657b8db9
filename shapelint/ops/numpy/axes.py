"""Moving, adding, flipping and rolling axes."""

from shapelint.dims.dim import ONE, ZERO, SymbolicInt, create_varying_dim
from shapelint.ops.coerce import to_axes, to_axis
from shapelint.ops.common import LAST, check_axis, check_distinct_axes, require_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, create_axis_error, format_axis_count
from shapelint.ops.numpy.joins import create_rank_padder
from shapelint.ops.numpy.reshape import permute_axes
from shapelint.ops.numpy.ufuncs import create_same_shape
from shapelint.ops.registry import ATTRIBUTES, ShapeFunction, create_view, run_shape_function, shape_function
from shapelint.values.arrays import Array
from shapelint.values.heap import Value


def _register_at_least(rank: int) -> None:
    def pad_array(cx: ShapeContext, a: Array) -> Array:
        if a.is_matrix and rank == 3:
            raise UndecidedError
        return create_view(a, create_rank_padder(rank)(cx.dims(a)))

    single = ShapeFunction(pad_array, f"numpy.atleast_{rank}d")

    @shape_function(f"atleast_{rank}d")
    def pad_arrays(cx: ShapeContext, first: Array, *others: Array) -> Value:
        results = tuple(run_shape_function(cx, single, (a,), {}) for a in (first, *others))
        return results if others else results[0]


for _rank in (1, 2, 3):
    _register_at_least(_rank)


@shape_function("moveaxis")
def moveaxis(cx: ShapeContext, a: Array, source: Value, destination: Value) -> Array:
    sources, destinations = to_axes(cx, source, a), to_axes(cx, destination, a)
    if len(sources) != len(destinations):
        message = (
            f"moveaxis: source has {format_axis_count(len(sources))} but destination has {len(destinations)}"
        )
        raise MismatchError("bad-axis", message + " for {x} {shape}", (a,))
    order = [axis for axis in range(len(cx.dims(a))) if axis not in sources]
    for destination, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(destination, axis)
    return permute_axes(cx, a, tuple(order))


@shape_function("rollaxis")
def rollaxis(cx: ShapeContext, a: Array, axis: Value, start: int = 0) -> Array:
    rank, moved = len(cx.dims(a)), to_axis(cx, axis, a)
    if not -rank <= start <= rank:
        raise create_axis_error(a, start)
    start += rank * (start < 0)
    return moveaxis(cx, a, SymbolicInt(moved), SymbolicInt(start - (moved < start)))


@shape_function("matrix_transpose linalg.matrix_transpose")
def matrix_transpose(cx: ShapeContext, x: Array) -> Array:
    require_rank(cx, x, 2)
    return moveaxis(cx, x, LAST, SymbolicInt(-2))


shape_function(".mT", table=ATTRIBUTES)(matrix_transpose)


@shape_function("flip")
def flip(cx: ShapeContext, m: Array, axis: Value = None) -> Array:
    check_distinct_axes(cx, m, axis)
    return create_same_shape(m)


@shape_function("flipud")
def flipud(cx: ShapeContext, m: Array) -> Array:
    return create_view(m, require_rank(cx, m, 1))


@shape_function("fliplr")
def fliplr(cx: ShapeContext, m: Array) -> Array:
    return create_view(m, require_rank(cx, m, 2))


@shape_function("roll")
def roll(cx: ShapeContext, a: Array, shift: Value, axis: Value = None) -> Array:
    check_axis(cx, a, axis)
    return create_same_shape(a)


@shape_function("rot90")
def rot90(cx: ShapeContext, m: Array, k: SymbolicInt = ONE, axes: Value = (ZERO, ONE)) -> Array:
    dims = list(require_rank(cx, m, 2))
    plane = to_axes(cx, axes, m)
    if len(plane) != 2:
        raise MismatchError("bad-axis", f"rot90 of {{x}} {{shape}} needs 2 axes, not {len(plane)}", (m,))
    i, j = plane
    turns = cx.value(k)
    if turns is None and not cx.constraints.equal(dims[i].size, dims[j].size):
        dims[i], dims[j] = create_varying_dim(cx.site), create_varying_dim(cx.site)
    elif turns is not None and turns % 2:
        dims[i], dims[j] = dims[j], dims[i]
    return create_view(m, tuple(dims))
