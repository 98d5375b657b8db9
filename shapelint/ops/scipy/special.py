"""scipy.special."""

from shapelint.ops.common import check_distinct_axes
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.reduce import reduce_axes
from shapelint.ops.numpy.ufuncs import register_binary, register_unary
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array
from shapelint.values.heap import Value

PREFIX = "scipy.special"
UNARY = (
    "expit logit log_expit erf erfc erfinv erfcinv gamma gammaln loggamma digamma psi ndtr ndtri log_ndtr "
)
UNARY += "entr expm1 log1p exprel i0 i1 cbrt"
BINARY = "xlogy xlog1py rel_entr kl_div huber pseudo_huber beta betaln binom"

for _name in UNARY.split():
    register_unary(_name, "f", PREFIX)
for _name in BINARY.split():
    register_binary(_name, "f", PREFIX)


@shape_function("softmax log_softmax", PREFIX)
def softmax(cx: ShapeContext, x: Array, axis: Value = None) -> Array:
    check_distinct_axes(cx, x, axis)
    result = Array(x.shape, "f")
    result.has_product_shape = x.has_product_shape
    return result


@shape_function("logsumexp", PREFIX)
def logsumexp(cx: ShapeContext, a: Array, axis: Value = None, *, keepdims: bool = False) -> Array:
    if a.is_matrix or cx.shape(a) == ():
        raise UndecidedError
    return reduce_axes(cx, a, axis, keepdims, "f")
