"""Sorting, searching and sets."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.common import (
    LAST,
    check_axis,
    check_index,
    reject_matrices,
    replace_dim,
    require_nonnegative,
    require_rank,
    resolve_axis,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, UnrankedShape
from shapelint.values.heap import Value


def _sort_along_axis(cx: ShapeContext, a: Array, axis: Value, kind: str) -> Array:
    if axis is None:
        return Array(resolve_axis(cx, a, None)[0], kind)
    if not isinstance(axis, SymbolicInt):
        raise UndecidedError  # it may be None
    check_axis(cx, a, axis)
    return Array(a.shape, kind, a.is_matrix)


@shape_function("sort")
def sort(cx: ShapeContext, a: Array, axis: Value = LAST) -> Array:
    return _sort_along_axis(cx, a, axis, a.kind)


@shape_function("argsort .argsort")
def argsort(cx: ShapeContext, a: Array, axis: Value = LAST) -> Array:
    return _sort_along_axis(cx, a, axis, "i")


def _partition_along_axis(cx: ShapeContext, a: Array, kth: Value, axis: Value, kind: str) -> Array:
    result = _sort_along_axis(cx, a, axis, kind)
    if isinstance(kth, SymbolicInt) and isinstance(cx.shape(result), tuple):
        dims, index = resolve_axis(cx, a, axis)
        check_index(cx, a, kth, dims[index])
    return result


@shape_function("partition")
def partition(cx: ShapeContext, a: Array, kth: Value, axis: Value = LAST) -> Array:
    return _partition_along_axis(cx, a, kth, axis, a.kind)


@shape_function("argpartition .argpartition")
def argpartition(cx: ShapeContext, a: Array, kth: Value, axis: Value = LAST) -> Array:
    return _partition_along_axis(cx, a, kth, axis, "i")


@shape_function("top_k")
def top_k(cx: ShapeContext, a: Array, k: SymbolicInt, *, axis: Value = LAST, sorted: Value = None) -> Value:
    reject_matrices(a)
    dims, index = resolve_axis(cx, a, axis)
    if cx.constraints.less(dims[index].size, require_nonnegative(cx, k, "top_k: k").size):
        message = "top_k: k is {a} but the axis of {x} {shape} has size {b}"
        raise MismatchError("bad-size", message, (a,), (k, dims[index]))
    return Array(replace_dim(dims, index, k), a.kind), Array(replace_dim(dims, index, k), "i")


@shape_function(".sort")
def sort_in_place(cx: ShapeContext, a: Array, axis: Value = LAST) -> Value:
    a.invalidate_elements()
    check_axis(cx, a, axis)
    return None


@shape_function(".partition")
def partition_in_place(cx: ShapeContext, a: Array, kth: Value, axis: Value = LAST) -> Value:
    a.invalidate_elements()
    partition(cx, a, kth, axis)
    return None


@shape_function("searchsorted .searchsorted")
def searchsorted(cx: ShapeContext, a: Array, v: Array, side: Value = None, sorter: Value = None) -> Array:
    require_rank(cx, a, 1, 1)
    return Array(v.shape, "i")


@shape_function("digitize")
def digitize(cx: ShapeContext, x: Array, bins: Array, right: Value = None) -> Array:
    return searchsorted(cx, bins, x)


@shape_function("argwhere")
def argwhere(cx: ShapeContext, a: Array) -> Array:
    shape = cx.shape(a)
    return Array(
        (
            cx.create_unknown_dim(),
            cx.create_unknown_dim() if isinstance(shape, UnrankedShape) else SymbolicInt(len(shape), cx.site),
        ),
        "i",
    )


@shape_function("flatnonzero")
def flatnonzero(cx: ShapeContext, a: Array) -> Array:
    return Array((cx.create_unknown_dim(),), "i")


@shape_function("unique")
def unique(
    cx: ShapeContext,
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Value = None,
    *,
    equal_nan: Value = None,
) -> Value:
    reject_matrices(ar)
    dims, index = resolve_axis(cx, ar, axis)
    count = (ar.classes if axis is None else None) or cx.create_unknown_dim()
    results = [Array(replace_dim(dims, index, count), ar.kind)]
    if return_index:
        results.append(Array((count,), "i"))
    if return_inverse:
        shape = cx.shape(ar)
        # NumPy versions differ on the inverse of an array that is not flat.
        is_flat = isinstance(shape, tuple) and len(shape) == 1
        results.append(Array(shape if is_flat else UnrankedShape(cx.site), "i"))
        results[-1].classes = count
    if return_counts:
        results.append(Array((count,), "i"))
    return tuple(results) if results[1:] else results[0]


@shape_function("unique_values")
def unique_values(cx: ShapeContext, x: Array) -> Value:
    return unique(cx, x)


@shape_function("unique_counts")
def unique_counts(cx: ShapeContext, x: Array) -> Value:
    return unique(cx, x, return_counts=True)


@shape_function("union1d intersect1d setdiff1d setxor1d")
def union1d(cx: ShapeContext, ar1: Array, ar2: Array, assume_unique: Value = None) -> Value:
    reject_matrices(ar1, ar2)
    return Array((cx.create_unknown_dim(),), ar1.kind if ar1.kind == ar2.kind else "")


@shape_function("isin")
def isin(
    cx: ShapeContext, element: Array, test_elements: Value, assume_unique: Value = None, invert: Value = None
) -> Array:
    return Array(element.shape, "b")
