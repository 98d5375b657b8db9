"""Conversions between arrays, matrices, scalar types, and Python's numbers and lists."""

from shapelint.dims.dim import ONE, SymbolicInt, compute_product, create_varying_dim
from shapelint.dims.poly import floordiv
from shapelint.limits import LIMITS
from shapelint.ops.coerce import to_array, to_kind
from shapelint.ops.common import get_ndarray_dims, replace_dim, resolve_axis
from shapelint.ops.context import ShapeContext
from shapelint.ops.dtypes import get_element_type, infer_element_type, set_dtype
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.kinds import is_8_bit_dtype
from shapelint.ops.numpy.creation import asarray
from shapelint.ops.numpy.joins import create_rank_padder
from shapelint.ops.numpy.reshape import transpose
from shapelint.ops.numpy.ufuncs import create_same_shape
from shapelint.ops.registry import ATTRIBUTES, shape_function
from shapelint.values.arrays import Array, Dims, UnrankedShape, create_scalar
from shapelint.values.containers import List, UnknownStr, create_exact_items, create_repeated_items
from shapelint.values.heap import Value
from shapelint.values.objects import External

SCALAR_TYPES = {
    "float16 float32 float64 half single double float_ longdouble complex64 complex128": "f",
    "int8 uint8 int16 int32 int64 uint16 uint32 uint64 int_ intc intp uint": "i",
    "bool_ bool": "b",
}


def _register_type(name: str, kind: str) -> None:
    is_8_bit = is_8_bit_dtype(name)

    @shape_function(name)
    def convert(cx: ShapeContext, value: Array) -> Array:
        result = create_same_shape(value, kind)
        if kind == "b":
            result.classes = None
        elif not is_8_bit:
            result.known_elements = value.known_elements
            result.as_size = value.as_size if value.shape == () else None
        return set_dtype(result, name)


for _names, _kind in SCALAR_TYPES.items():
    for _name in _names.split():
        _register_type(_name, _kind)


@shape_function("ascontiguousarray asfortranarray")
def ascontiguousarray(cx: ShapeContext, a: Array, dtype: Value = None) -> Array:
    result = asarray(cx, a, dtype)
    result.shape = cx.dims(a) or (ONE,)
    return result


@shape_function("asfarray")
def asfarray(cx: ShapeContext, a: Array, dtype: Value = None) -> Array:
    return asarray(cx, a, "float")


@shape_function("unpackbits")
def unpackbits(cx: ShapeContext, a: Array, axis: Value = None, *, bitorder: Value = None) -> Array:
    get_ndarray_dims(cx, a)
    dims, index = resolve_axis(cx, a, axis)
    return Array(replace_dim(dims, index, SymbolicInt(8 * dims[index].size, cx.site)), "i")


@shape_function(".view")
def view(cx: ShapeContext, a: Array, dtype: Value = None) -> Value:
    if dtype is None:
        return create_same_shape(a)
    source, target = infer_element_type(cx, a), get_element_type(dtype)
    if target is None or not get_ndarray_dims(cx, a):
        raise UndecidedError
    *leading, last = cx.dims(a)
    if source is None:
        last = cx.create_unknown_dim()
    elif source.item_size != target.item_size:
        byte_count = cx.constraints.resolve(last.size) * source.item_size
        if isinstance(byte_count, int) and byte_count % target.item_size:
            message = f"view: the last axis of {{x}} {{shape}} has {byte_count} bytes, "
            raise MismatchError("reshape-mismatch", f"{message}not a multiple of {target.item_size}", (a,))
        last = SymbolicInt(floordiv(byte_count, target.item_size), cx.site)
    return set_dtype(Array((*leading, last), to_kind(dtype, "") or "f"), dtype)


@shape_function(".__array_namespace__")
def get_namespace(cx: ShapeContext, a: Array, *, api_version: Value = None) -> Value:
    return External("numpy")


@shape_function(".to_device")
def to_device(cx: ShapeContext, a: Array, device: Value) -> Array:
    return create_same_shape(a)


@shape_function("matrix asmatrix mat")
def matrix(cx: ShapeContext, data: Value, dtype: Value = None) -> Array:
    source = to_array(cx, data)
    shape = cx.shape(source)
    if isinstance(data, (str, UnknownStr)) or isinstance(shape, UnrankedShape):
        return Array((cx.create_unknown_dim(), cx.create_unknown_dim()), to_kind(dtype, ""), is_matrix=True)
    if len(shape) > 2:
        raise UndecidedError  # `np.matrix` drops axes by rules of its own
    result = Array(create_rank_padder(2)(shape), to_kind(dtype, source.kind), is_matrix=True)
    result.inputs = (source,)
    return result


def _get_matrix_dims(cx: ShapeContext, a: Array) -> Dims:
    if not a.is_matrix:
        raise UndecidedError
    return cx.dims(a)


@shape_function(".A", table=ATTRIBUTES)
@shape_function(".getA")
def get_array(cx: ShapeContext, a: Array) -> Value:
    _get_matrix_dims(cx, a)
    return asarray(cx, a)


@shape_function(".A1", table=ATTRIBUTES)
@shape_function(".getA1")
def get_flat_array(cx: ShapeContext, a: Array) -> Value:
    return Array((compute_product(_get_matrix_dims(cx, a), cx.site),), a.kind)


@shape_function(".I", table=ATTRIBUTES)
@shape_function(".getI")
def invert_matrix(cx: ShapeContext, a: Array) -> Value:
    return Array(_get_matrix_dims(cx, a)[::-1], "f", is_matrix=True)


@shape_function(".H", table=ATTRIBUTES)
@shape_function(".getH .getT")
def conjugate_transpose(cx: ShapeContext, a: Array) -> Value:
    _get_matrix_dims(cx, a)
    return transpose(cx, a)


@shape_function(".item")
def item(cx: ShapeContext, a: Array, *position: Value) -> Value:
    shape = cx.shape(a)
    if isinstance(shape, UnrankedShape) and not a.kind:
        raise UndecidedError  # it may hold any object
    for dim in shape if isinstance(shape, tuple) and not position else ():
        cx.unify_dims(dim, ONE, "bad-size", "item: {x} {shape} must have exactly one element", a)
    result = create_scalar(a.kind)
    result.as_size = a.as_size if shape == () else None
    return result


def _create_nested_list(cx: ShapeContext, dims: Dims, kind: str) -> Value:
    if not dims:
        element = create_scalar(kind)
        element.as_size = create_varying_dim(cx.site, float("-inf"))  # it summarizes several elements
        return element
    length = cx.value(dims[0])
    if len(dims) == 1 and length is not None and length <= LIMITS.max_tolist_items:
        return List(create_exact_items(create_scalar(kind) for _ in range(length)))
    return List(create_repeated_items(_create_nested_list(cx, dims[1:], kind), dims[0]))


@shape_function(".tolist")
def tolist(cx: ShapeContext, a: Array) -> Value:
    dims = cx.dims(a)
    if type(a.known_elements) is tuple and len(dims) == 1 and a.kind == "i":
        return List(create_exact_items(a.known_elements))
    if not dims and not a.kind:
        raise UndecidedError  # a record of a structured array becomes a tuple
    return _create_nested_list(cx, dims, a.kind) if dims else item(cx, a)
