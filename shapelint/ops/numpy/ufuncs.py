"""Elementwise functions and operators."""

from copy import copy
from math import isqrt

from shapelint.dims.poly import allocate_id
from shapelint.ops.arguments import is_known_array
from shapelint.ops.broadcast import broadcast_operands, require_fit
from shapelint.ops.coerce import to_array, to_kind
from shapelint.ops.common import invalidate_contents
from shapelint.ops.context import ShapeContext
from shapelint.ops.dtypes import set_dtype
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.kinds import is_8_bit_dtype
from shapelint.ops.registry import ATTRIBUTES, create_view, shape_function
from shapelint.values.arrays import Array, Ratio, UnrankedShape
from shapelint.values.heap import Value

# Keyed by the result's dtype kind, or by None if that is the operands' kind.
UNARY: dict[str | None, str] = {
    None: "abs absolute negative positive sign square conj conjugate invert bitwise_not bitwise_invert "
    "floor ceil trunc fix",
    "f": "exp exp2 expm1 log log2 log10 log1p sqrt cbrt reciprocal fabs rint sin cos tan sinh cosh tanh "
    "arcsin arccos arctan arcsinh arccosh arctanh asin acos atan asinh acosh atanh "
    "deg2rad rad2deg degrees radians spacing",
    "b": "isnan isinf isfinite logical_not signbit isposinf isneginf",
    "i": "bitwise_count",
}
BINARY: dict[str | None, str] = {
    None: "add subtract multiply power floor_divide mod remainder fmod maximum minimum fmax fmin "
    "bitwise_and bitwise_or bitwise_xor left_shift right_shift gcd lcm pow "
    "bitwise_left_shift bitwise_right_shift",
    "f": "divide true_divide float_power arctan2 atan2 hypot logaddexp logaddexp2 copysign heaviside "
    "nextafter ldexp",
    "b": "equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor",
}
# These return booleans for boolean operands; the others return ints.
KEEP_BOOLEANS = frozenset(
    ["abs", "absolute", "invert", "bitwise_not", "bitwise_invert", "add", "multiply"]
) | {*("maximum", "minimum", "fmax", "fmin", "bitwise_and", "bitwise_or", "bitwise_xor")}
OPERATORS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "//": "floor_divide",
    "%": "mod",
    "**": "power",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "^": "bitwise_xor",
    "<<": "left_shift",
    ">>": "right_shift",
    "==": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "@": "matmul",
}
EXACT_OPERATORS = {OPERATORS[op]: op for op in ("+", "-", "*", "//", "%")}  # ints give ints


def store_in_out(cx: ShapeContext, result: Array, out: Value) -> Array:
    """Return `result`, broadcast to the shape of `out` unless that is None."""
    if out is None:
        return result
    target = to_array(cx, out[0] if type(out) is tuple and out else out)
    require_fit(cx, target, result, "the result {other} cannot be stored in {x} {shape}")
    invalidate_contents(target)
    stored = create_view(target, target.shape)
    stored.has_product_shape = result.has_product_shape
    return stored


def _apply_ufunc(
    cx: ShapeContext,
    name: str,
    kind: str | None,
    operands: tuple[Array, ...],
    out: Value,
    where: Array | None,
) -> Array:
    result = broadcast_operands(cx, operands, kind, name)
    if kind is None and result.kind == "b" and name not in KEEP_BOOLEANS:
        result.kind = ""
    if where is not None and out is None:
        result = broadcast_operands(cx, (result, where), result.kind)
    return store_in_out(cx, result, out)


def register_unary(name: str, kind: str | None, prefix: str = "numpy") -> None:
    @shape_function(name, prefix)
    def unary(cx: ShapeContext, x: Array, out: Value = None, *, where: Array | None = None) -> Array:
        result = _apply_ufunc(cx, name, kind, (x,), out, where)
        if name == "sqrt" and x.shape == result.shape == ():
            result.known_elements = _get_integer_root(cx, x)
        return result


def _get_integer_root(cx: ShapeContext, x: Array) -> Ratio | None:
    """Return the square root of `x` if it is a perfect square, as in `int(np.sqrt(784))`."""
    size = cx.value(x.as_size) if x.kind == "i" and x.as_size else None
    return Ratio(isqrt(size), 1) if size is not None and isqrt(abs(size)) ** 2 == size else None


def register_binary(name: str, kind: str | None, prefix: str = "numpy") -> None:
    @shape_function(name, prefix)
    def binary(
        cx: ShapeContext, x1: Array, x2: Array, out: Value = None, *, where: Array | None = None
    ) -> Array:
        return _apply_ufunc(cx, name, kind, (x1, x2), out, where)


for _kind, _names in UNARY.items():
    for _name in _names.split():
        register_unary(_name, _kind)
for _kind, _names in BINARY.items():
    for _name in _names.split():
        register_binary(_name, _kind)


@shape_function("inplace", "shapelint")
def inplace(cx: ShapeContext, target: Array, value: Array) -> Array:
    """Model an augmented assignment. The result has the identity of `target` and a new history entry."""
    try:
        require_fit(cx, target, value, "{y} {other} cannot be broadcast in place to {x} {shape}")
    except MismatchError:
        if not cx.uses_jax:
            raise
        return broadcast_operands(cx, (target, value))  # a JAX array is immutable, so `+=` rebinds the name
    result = copy(target)
    result.allocation_id, result.site, result.op, result.inputs, result.axes = allocate_id(), None, "", (), ()
    target.invalidate_elements()
    result.known_elements = result.possible_views = result.as_size = result.classes = None
    result.has_product_shape = target.has_product_shape or value.has_product_shape
    return result


@shape_function("clip .clip")
def clip(
    cx: ShapeContext,
    a: Array,
    a_min: Array | None = None,
    a_max: Array | None = None,
    out: Value = None,
    *,
    min: Array | None = None,
    max: Array | None = None,
) -> Array:
    if out is not None and not is_known_array(cx, a):
        raise UndecidedError  # `xp.clip(x, low, high)` for a module `xp` that is not known
    # A bound that is not known is assumed to be a scalar.
    limits = [
        x for x in (a_min, a_max, min, max) if x is not None and not isinstance(cx.shape(x), UnrankedShape)
    ]
    return store_in_out(cx, broadcast_operands(cx, (a, *limits)), out)


@shape_function("where")
def where(cx: ShapeContext, condition: Array, x: Array | None = None, y: Array | None = None) -> Value:
    if x is not None and y is not None:
        try:
            result = broadcast_operands(cx, (condition, x, y), x.kind if x.kind == y.kind else "")
        except UndecidedError:
            return Array(UnrankedShape(cx.site))
        result.is_matrix = False
        return result
    return nonzero(cx, condition)


@shape_function("nonzero .nonzero")
def nonzero(cx: ShapeContext, a: Array) -> Value:
    count = cx.create_unknown_dim()
    if not cx.dims(a):
        raise UndecidedError
    return tuple(Array((count,), "i") for _ in cx.dims(a))


def create_same_shape(source: Array, kind: str | None = None) -> Array:
    result = create_view(source, source.shape, kind)
    result.has_product_shape = source.has_product_shape
    return result


@shape_function("copy")
def copy_function(cx: ShapeContext, a: Array, order: Value = None, subok: bool = False) -> Array:
    result = create_same_shape(a)
    result.is_matrix = a.is_matrix and subok
    return result


@shape_function(".copy .conj .conjugate real imag")
def copy_method(cx: ShapeContext, a: Array, order: Value = None) -> Array:
    return create_same_shape(a)


shape_function(".real .imag", table=ATTRIBUTES)(copy_method)


@shape_function("round around .round")
def round_(cx: ShapeContext, a: Array, decimals: Value = None) -> Array:
    return create_same_shape(a)


@shape_function("astype .astype")
def astype(cx: ShapeContext, a: Array, dtype: Value) -> Array:
    result = create_same_shape(a, to_kind(dtype, a.kind))
    if not is_8_bit_dtype(dtype):
        result.as_size = a.as_size if a.shape == () else None
        result.known_elements = a.known_elements if result.kind == "i" else None
    return set_dtype(result, dtype)
