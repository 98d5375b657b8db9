"""Concatenating and stacking."""

from collections.abc import Callable

from shapelint.dims.dim import ONE, ZERO, SymbolicInt
from shapelint.dims.poly import IntExpr, Kind, get_symbols
from shapelint.ops.coerce import to_array, to_axis, to_int, to_sequence
from shapelint.ops.common import pad_to_rank, to_column_dims
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, create_rank_error, format_rank
from shapelint.ops.kinds import get_common_kind
from shapelint.ops.numpy.reshape import ravel
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, Unknown, UnrankedShape
from shapelint.values.containers import List
from shapelint.values.heap import Value

RULE = "concat-mismatch"
_CANNOT_JOIN = "{x} {shape} and {y} {other} cannot be joined: "
Parts = list[tuple[Array, IntExpr]]  # each array, with its repeat count


def get_parts(cx: ShapeContext, arrays: Value) -> Parts:
    if isinstance(arrays, List) and not arrays.content.is_exact:
        head, each, tail, length = arrays.content
        middle = to_array(cx, each.create_sibling() if isinstance(each, Unknown) else each)
        ends = [[(to_array(cx, item), 1) for item in end] for end in (head, tail)]
        return [*ends[0], (middle, length.size - len(head) - len(tail)), *ends[1]]
    if isinstance(arrays, Array):
        dims = cx.dims(arrays)
        if not dims:
            raise UndecidedError
        return [(Array(dims[1:], arrays.kind), dims[0].size)]
    parts: Parts = [(to_array(cx, item), 1) for item in to_sequence(cx, arrays)]
    if not parts:
        raise UndecidedError
    return parts


def join_parts(
    cx: ShapeContext, parts: Parts, axis: Callable[[int], Value], pad_dims: Callable[[Dims], Dims]
) -> Array:
    """Concatenate along `axis(rank)`, after `pad_dims` has padded the shape of each part."""
    shapes = [cx.shape(array) for array, _ in parts]
    known = [(part[0], pad_dims(s)) for part, s in zip(parts, shapes, strict=True) if isinstance(s, tuple)]
    if not known:
        raise UndecidedError
    first, dims = known[0]
    if not dims:
        raise MismatchError(RULE, "{x} is a scalar, which cannot be concatenated", (first,))
    along = to_axis(cx, axis(len(dims)), first, len(dims))
    result = list(dims)
    for array, other in known[1:]:
        if len(other) != len(dims):
            raise create_rank_error(RULE, (first, array), (len(dims), len(other)))
        for i, dim in enumerate(other):
            if i != along:
                message = _CANNOT_JOIN + f"axis {i} has sizes {{a}} and {{b}}"
                if _is_forced_empty(cx, result[i], dim):
                    raise MismatchError(RULE, message, (first, array), (result[i], dim), coincidence=True)
                result[i] = cx.unify_dims(result[i], dim, RULE, message, first, array)
    if len(known) < len(parts):
        _require_ranks(cx, parts, known[0], pad_dims)
        result[along] = cx.create_unknown_dim()
    else:
        result[along] = _sum_dims(
            cx, [(d[along], count) for (_, d), (_, count) in zip(known, parts, strict=True)]
        )
    array = Array(tuple(result), get_common_kind(*(part for part, _ in parts)))
    array.is_matrix = len(result) == 2 and any(part.is_matrix for part, _ in parts)
    array.inputs, array.axes = tuple(part for part, _ in parts), (along,)
    return array


def _is_forced_empty(cx: ShapeContext, a: SymbolicInt, b: SymbolicInt) -> bool:
    """Return whether one size is 0 and the other depends on data, which is not meant to be empty."""
    sizes = cx.constraints.resolve(a.size), cx.constraints.resolve(b.size)
    other = sizes[sizes[0] == 0]
    if 0 not in sizes or isinstance(other, int):
        return False
    has_minimum = other.terms.get((), 0) > 0  # as a list that starts with one token has
    return has_minimum or any(symbol.kind is Kind.INFERRED for symbol in get_symbols(other))


def _require_ranks(
    cx: ShapeContext, parts: Parts, known: tuple[Array, Dims], pad_dims: Callable[[Dims], Dims]
) -> None:
    for array, _ in parts:
        shape = cx.shape(array)
        if isinstance(shape, UnrankedShape) and len(pad_dims((ONE,) * shape.min_rank)) > len(known[1]):
            message = (
                f"{{x}} has at least {format_rank(shape.min_rank)} but {{y}} {{other}} has {len(known[1])}"
            )
            raise MismatchError(RULE, message, (array, known[0]))


def _sum_dims(cx: ShapeContext, sizes: list[tuple[SymbolicInt, IntExpr]]) -> SymbolicInt:
    if len(sizes) == 1 and sizes[0][1] == 1:
        return sizes[0][0]
    for dim, count in sizes:
        if count != 1 and any(s.kind is Kind.VARYING for s in get_symbols(cx.constraints.resolve(dim.size))):
            return cx.create_unknown_dim()
    return SymbolicInt(sum(dim.size * count for dim, count in sizes), cx.site)


def create_rank_padder(rank: int) -> Callable[[Dims], Dims]:
    """Return the function that pads a shape as `atleast_1d`, `atleast_2d` or `atleast_3d` does."""

    def pad_dims(dims: Dims) -> Dims:
        dims = pad_to_rank(dims, min(rank, 2))
        return dims + (ONE,) * (rank - len(dims))

    return pad_dims


@shape_function("concatenate concat")
def concatenate(cx: ShapeContext, arrays: Value, axis: Value = ZERO, out: Value = None) -> Array:
    parts = get_parts(cx, arrays)
    if axis is None:
        parts, axis = [(ravel(cx, array), count) for array, count in parts], ZERO
    return join_parts(cx, parts, lambda _: axis, lambda dims: dims)


@shape_function("append")
def append(cx: ShapeContext, arr: Array, values: Array, axis: Value = None) -> Array:
    return concatenate(cx, (arr, values), axis)


@shape_function("vstack row_stack")
def vstack(cx: ShapeContext, tup: Value) -> Array:
    return join_parts(cx, get_parts(cx, tup), lambda _: ZERO, create_rank_padder(2))


@shape_function("hstack")
def hstack(cx: ShapeContext, tup: Value) -> Array:
    return join_parts(cx, get_parts(cx, tup), lambda rank: SymbolicInt(int(rank > 1)), create_rank_padder(1))


@shape_function("dstack")
def dstack(cx: ShapeContext, tup: Value) -> Array:
    return join_parts(cx, get_parts(cx, tup), lambda _: SymbolicInt(2), create_rank_padder(3))


@shape_function("column_stack")
def column_stack(cx: ShapeContext, tup: Value) -> Array:
    return join_parts(cx, get_parts(cx, tup), lambda _: ONE, to_column_dims)


@shape_function("stack")
def stack(cx: ShapeContext, arrays: Value, axis: Value = ZERO, out: Value = None) -> Array:
    index = to_int(cx, axis)

    def pad_dims(dims: Dims) -> Dims:
        position = index if index >= 0 else len(dims) + 1 + index
        return (*dims[:position], ONE, *dims[position:])

    parts = get_parts(cx, arrays)
    if any(array.is_matrix for array, _ in parts):
        raise UndecidedError
    result = join_parts(cx, parts, lambda _: axis, pad_dims)
    dims = list(cx.dims(result))
    dims[index] = SymbolicInt(sum(count for _, count in parts), cx.site)
    result.shape = tuple(dims)
    return result
