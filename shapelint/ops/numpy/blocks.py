"""Concatenation with `r_`, `c_` and `block`."""

from collections.abc import Callable

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.dims.poly import IntExpr
from shapelint.ops.coerce import to_array, to_sequence
from shapelint.ops.common import LAST, get_ndarray_dims, pad_to_rank, to_column_dims
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.grids import convert_slice_to_range
from shapelint.ops.numpy.joins import create_rank_padder, join_parts
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, Unknown
from shapelint.values.containers import List, SliceValue, UnknownStr, exceeds_element_limit
from shapelint.values.heap import Value


def _get_key_parts(cx: ShapeContext, key: Value) -> list[tuple[Array, IntExpr]]:
    items = key if type(key) is tuple else (key,)
    # A leading string changes how the rest are joined, and an unknown key may be a whole tuple.
    if not items or isinstance(key, Unknown) or any(isinstance(item, (str, UnknownStr)) for item in items):
        raise UndecidedError
    return [
        (convert_slice_to_range(cx, item) if isinstance(item, SliceValue) else to_array(cx, item), 1)
        for item in items
    ]


def _concatenate_key(
    cx: ShapeContext, key: Value, axis: SymbolicInt, pad_dims: Callable[[Dims], Dims]
) -> Array:
    parts = _get_key_parts(cx, key)
    result = join_parts(cx, parts, lambda _: axis, pad_dims)
    result.op = "concatenate"
    return result


@shape_function("r_.__getitem__")
def concatenate_rows(cx: ShapeContext, key: Value) -> Array:
    return _concatenate_key(cx, key, ZERO, create_rank_padder(1))


@shape_function("c_.__getitem__")
def concatenate_columns(cx: ShapeContext, key: Value) -> Array:
    return _concatenate_key(cx, key, LAST, to_column_dims)


def _collect_leaves(cx: ShapeContext, value: Value, depth: int = 0) -> list[tuple[Array, int]]:
    if not isinstance(value, List):
        if type(value) is tuple or isinstance(value, Unknown):
            raise UndecidedError
        return [(to_array(cx, value), depth)]
    items = to_sequence(cx, value)
    if not items or depth > 3:
        raise UndecidedError
    return [leaf for item in items for leaf in _collect_leaves(cx, item, depth + 1)]


@shape_function("block")
def block(cx: ShapeContext, arrays: Value) -> Array:
    if isinstance(arrays, List) and exceeds_element_limit(arrays):
        raise UndecidedError
    leaves = _collect_leaves(cx, arrays)
    depth = leaves[0][1]
    if any(own != depth for _, own in leaves):
        raise UndecidedError
    rank = max(depth, *(len(get_ndarray_dims(cx, leaf)) for leaf, _ in leaves))

    def assemble(value: Value, levels: int) -> Array:
        if not levels:
            return to_array(cx, value)
        parts: list[tuple[Array, IntExpr]] = [
            (assemble(item, levels - 1), 1) for item in to_sequence(cx, value)
        ]
        return join_parts(cx, parts, lambda _: SymbolicInt(-levels), lambda dims: pad_to_rank(dims, rank))

    whole = assemble(arrays, depth)
    result = Array(whole.shape, whole.kind)
    result.inputs = tuple(leaf for leaf, _ in leaves)
    return result
