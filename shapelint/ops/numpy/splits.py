"""Splitting an array into a list of parts."""

from itertools import pairwise

from shapelint.dims.dim import ZERO, SymbolicInt, create_varying_dim
from shapelint.dims.poly import IntExpr, divide_exactly, floordiv
from shapelint.limits import LIMITS
from shapelint.ops.coerce import is_single, to_axis, to_dim, to_sequence
from shapelint.ops.common import (
    create_recorded_array,
    get_ndarray_dims,
    replace_dim,
    require_rank,
    resize_axis,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.numpy.index import get_slice_length
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array
from shapelint.values.containers import List, SliceValue, create_exact_items, create_repeated_items
from shapelint.values.heap import Value


def _split_into_sections(
    cx: ShapeContext, a: Array, count: SymbolicInt, axis: SymbolicInt, even: bool
) -> Value:
    if cx.constraints.less(count.size, 1):
        raise MismatchError("bad-size", "{x} {shape} cannot be split into {a} parts", (a,), (count,))
    parts = cx.value(count)
    shared: dict[IntExpr, SymbolicInt] = {}  # equal parts have one size

    def part(position: int | None) -> Array:
        def compute_size(length: SymbolicInt) -> SymbolicInt:
            total, divisor = cx.constraints.resolve(length.size), cx.constraints.resolve(count.size)
            size = divide_exactly(total, divisor)
            if size is None and even:
                if isinstance(total, int) and isinstance(divisor, int):
                    message = "{x} {shape} cannot be split evenly: {a} is not a multiple of {b}"
                    raise MismatchError("reshape-mismatch", message, (a,), (length, count))
                size = floordiv(total, divisor)
            if size is None:
                if position is None:
                    return create_varying_dim(cx.site)
                size = floordiv(total + divisor - 1 - position, divisor)
            return length if size == total else shared.setdefault(size, SymbolicInt(size, cx.site))

        return resize_axis(cx, "split", a, axis, compute_size)

    if parts is None or parts > LIMITS.max_split_parts:
        return List(create_repeated_items(part(None), count))
    return List(create_exact_items(map(part, range(parts))))


def _split_axis(cx: ShapeContext, a: Array, where: Value, axis: SymbolicInt, even: bool) -> Value:
    if cx.shape(a) == ():
        raise UndecidedError
    if is_single(cx, where):
        return _split_into_sections(cx, a, to_dim(cx, where), axis, even)
    try:
        cuts = [None, *(to_dim(cx, cut) for cut in to_sequence(cx, where)), None]
    except UndecidedError:
        return List(
            create_repeated_items(
                resize_axis(cx, "split", a, axis, lambda _: create_varying_dim(cx.site)),
                cx.create_unknown_dim(),
            )
        )

    def part(start: SymbolicInt | None, stop: SymbolicInt | None) -> Array:
        return resize_axis(
            cx, "split", a, axis, lambda length: get_slice_length(cx, length, SliceValue(start, stop, None))
        )

    return List(create_exact_items(part(*ends) for ends in pairwise(cuts)))


@shape_function("split")
def split(cx: ShapeContext, ary: Array, indices_or_sections: Value, axis: SymbolicInt = ZERO) -> Value:
    return _split_axis(cx, ary, indices_or_sections, axis, even=True)


@shape_function("array_split")
def array_split(cx: ShapeContext, ary: Array, indices_or_sections: Value, axis: SymbolicInt = ZERO) -> Value:
    return _split_axis(cx, ary, indices_or_sections, axis, even=False)


@shape_function("hsplit")
def hsplit(cx: ShapeContext, ary: Array, indices_or_sections: Value) -> Value:
    return split(cx, ary, indices_or_sections, SymbolicInt(int(len(require_rank(cx, ary, 1)) > 1)))


@shape_function("vsplit")
def vsplit(cx: ShapeContext, ary: Array, indices_or_sections: Value) -> Value:
    require_rank(cx, ary, 2)
    return split(cx, ary, indices_or_sections)


@shape_function("dsplit")
def dsplit(cx: ShapeContext, ary: Array, indices_or_sections: Value) -> Value:
    require_rank(cx, ary, 3)
    return split(cx, ary, indices_or_sections, SymbolicInt(2))


@shape_function("unstack")
def unstack(cx: ShapeContext, x: Array, *, axis: SymbolicInt = ZERO) -> Value:
    dims = get_ndarray_dims(cx, x)
    index = to_axis(cx, axis, x)
    count = cx.value(dims[index])
    if count is None or count > LIMITS.max_split_parts:
        return List(
            create_repeated_items(
                create_recorded_array(cx, "unstack", replace_dim(dims, index), x.kind, x), dims[index]
            ),
            "tuple",
        )
    return tuple(Array(replace_dim(dims, index), x.kind) for _ in range(count))
