"""The less common random distributions. Those of one arity share a function with all their keywords."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.common import check_axis, require_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.numpy.random import PREFIX, create_sample_array
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Shape, UnrankedShape
from shapelint.values.heap import Value


def _register_one_parameter(names: str, kind: str) -> None:
    @shape_function(names, PREFIX)
    def sample_one_parameter(
        cx: ShapeContext,
        a: Array | None = None,
        size: Shape | None = None,
        *,
        scale: Array | None = None,
        df: Array | None = None,
        shape: Array | None = None,
        lam: Array | None = None,
        p: Array | None = None,
    ) -> Array:
        return create_sample_array(cx, size, kind, a, scale, df, shape, lam, p)


_register_one_parameter("exponential rayleigh chisquare standard_t standard_gamma pareto power weibull", "f")
_register_one_parameter("poisson geometric logseries zipf", "i")


@shape_function("beta gamma lognormal wald vonmises f noncentral_chisquare", PREFIX)
def sample_two_parameters(
    cx: ShapeContext,
    a: Array | None = None,
    b: Array | None = None,
    size: Shape | None = None,
    *,
    shape: Array | None = None,
    scale: Array | None = None,
    mean: Array | None = None,
    sigma: Array | None = None,
    mu: Array | None = None,
    kappa: Array | None = None,
) -> Array:
    return create_sample_array(cx, size, "f", a, b, shape, scale, mean, sigma, mu, kappa)


@shape_function("negative_binomial", PREFIX)
def negative_binomial(cx: ShapeContext, n: Array, p: Array, size: Shape | None = None) -> Array:
    return create_sample_array(cx, size, "i", n, p)


@shape_function("triangular noncentral_f", PREFIX)
def triangular(cx: ShapeContext, left: Array, mode: Array, right: Array, size: Shape | None = None) -> Array:
    return create_sample_array(cx, size, "f", left, mode, right)


@shape_function("hypergeometric", PREFIX)
def hypergeometric(
    cx: ShapeContext, ngood: Array, nbad: Array, nsample: Array, size: Shape | None = None
) -> Array:
    return create_sample_array(cx, size, "i", ngood, nbad, nsample)


def _sample_vectors(cx: ShapeContext, size: Shape | None, length: SymbolicInt, kind: str) -> Array:
    if isinstance(size, UnrankedShape):
        raise UndecidedError
    return create_array(cx, (*(size or ()), length), kind)


@shape_function("dirichlet", PREFIX)
def dirichlet(cx: ShapeContext, alpha: Array, size: Shape | None = None) -> Array:
    return _sample_vectors(cx, size, require_rank(cx, alpha, 1, 1)[0], "f")


@shape_function("multinomial", PREFIX)
def multinomial(cx: ShapeContext, n: Array, pvals: Array, size: Shape | None = None) -> Array:
    dims = require_rank(cx, pvals, 1)
    if len(dims) > 1 or cx.dims(n):
        raise UndecidedError  # a Generator broadcasts these, and the legacy function rejects them
    return _sample_vectors(cx, size, dims[0], "i")


@shape_function("multivariate_normal", PREFIX)
def multivariate_normal(
    cx: ShapeContext,
    mean: Array,
    cov: Array,
    size: Shape | None = None,
    check_valid: Value = None,
    tol: Value = None,
) -> Array:
    (length,) = require_rank(cx, mean, 1, 1)
    for side in require_rank(cx, cov, 2, 2):
        message = (
            "the mean {x} {shape} has {a} entries but the covariance {y} {other} has an axis of size {b}"
        )
        length = cx.unify_dims(length, side, "matmul-mismatch", message, mean, cov)
    return _sample_vectors(cx, size, length, "f")


@shape_function("permuted", PREFIX)
def permuted(cx: ShapeContext, x: Array, *, axis: Value = None) -> Array:
    check_axis(cx, x, () if axis is None else axis)
    return Array(x.shape, x.kind)
