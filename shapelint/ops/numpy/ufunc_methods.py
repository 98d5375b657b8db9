"""The methods of binary ufuncs, such as `np.add.at`."""

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.ops.broadcast import require_fit
from shapelint.ops.common import (
    check_axis,
    get_ndarray_dims,
    invalidate_contents,
    reject_matrices,
    replace_dim,
    require_rank,
    resolve_axis,
    to_ndarray,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import STORE_MISMATCH
from shapelint.ops.kinds import get_float_kind
from shapelint.ops.numpy.index import getitem, normalize_key
from shapelint.ops.numpy.reduce import reduce_axes
from shapelint.ops.registry import record_result, shape_function
from shapelint.values.arrays import Array
from shapelint.values.heap import Value

NUMERIC = "add subtract multiply divide maximum minimum fmax fmin logaddexp"
LOGICAL = "logical_and logical_or logical_xor"
COMPARISONS = "equal not_equal less greater"


def _get_method_names(ufuncs: str, method: str) -> str:
    return " ".join(f"{name}.{method}" for name in ufuncs.split())


def _register_methods(ufuncs: str, kind: str) -> None:
    @shape_function(_get_method_names(ufuncs, "reduce"))
    def reduce(cx: ShapeContext, array: Array, axis: Value = ZERO, *, keepdims: bool = False) -> Array:
        reject_matrices(array)
        return reduce_axes(cx, array, axis, keepdims, kind or get_float_kind(array))

    @shape_function(_get_method_names(ufuncs, "accumulate"))
    def accumulate(cx: ShapeContext, array: Array, axis: SymbolicInt = ZERO) -> Array:
        check_axis(cx, array, axis)
        return Array(array.shape, kind or get_float_kind(array), array.is_matrix)

    @shape_function(_get_method_names(ufuncs, "reduceat"))
    def reduceat(cx: ShapeContext, array: Array, indices: Array, axis: SymbolicInt = ZERO) -> Array:
        dims, index = resolve_axis(cx, array, axis)
        dims = replace_dim(dims, index, *require_rank(cx, indices, 1, 1))
        return Array(dims, kind or get_float_kind(array), array.is_matrix)

    @shape_function(_get_method_names(f"{ufuncs} {COMPARISONS * bool(kind)}", "outer"))
    def outer(cx: ShapeContext, A: Array, B: Array) -> Array:
        return Array(get_ndarray_dims(cx, A) + get_ndarray_dims(cx, B), kind or get_float_kind(A, B))


_register_methods(NUMERIC, "")
_register_methods(LOGICAL, "b")


@shape_function(_get_method_names(NUMERIC, "at"))
def at(cx: ShapeContext, a: Array, indices: Value, b: Array) -> Value:
    invalidate_contents(a)
    selection = record_result(
        cx, getitem(cx, to_ndarray(a), normalize_key(cx, indices)), "getitem", (a,), (a, indices)
    )
    require_fit(cx, selection, b, STORE_MISMATCH)
    return None
