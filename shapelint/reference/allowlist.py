"""The only functions that a replay calls, grouped by how their cost is bounded.

None of them reads or writes a file, or calls back into code.
"""

import operator
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import numpy as np


class Cost(Enum):
    VIEW = auto()  # copies no data, so its cost is independent of the sizes
    RELATIVE = auto()  # depends only on which sizes are equal, larger or 1, so they can be scaled down
    CREATION = auto()  # the same, and its integer arguments are such sizes too
    COPY = auto()  # its result is about as large as its operands
    GROWTH = auto()  # its result may be as large as the product of its arguments


_NUMPY = {
    Cost.VIEW: "reshape transpose permute_dims matrix_transpose swapaxes moveaxis rollaxis squeeze "
    "expand_dims atleast_1d atleast_2d atleast_3d broadcast_to broadcast_arrays flip fliplr flipud rot90 "
    "diagonal real imag shape ndim size T mT getT unstack broadcast_shapes linalg.diagonal "
    "linalg.matrix_transpose lib.stride_tricks.sliding_window_view lib.stride_tricks.as_strided",
    Cost.RELATIVE: "dot inner tensordot einsum sum prod mean std var max min amax amin ptp all any argmax "
    "argmin median average percentile quantile count_nonzero nansum nanprod nanmean nanstd nanvar nanmax "
    "nanmin nanargmax nanargmin nanmedian trace clip round around fix copy astype conj conjugate nan_to_num "
    "isclose allclose array_equal isposinf isneginf sinc angle zeros_like ones_like empty_like full_like "
    "array asarray asanyarray ascontiguousarray asfortranarray asarray_chkfinite matrix asmatrix tril triu "
    "roll take_along_axis put_along_axis fill fill_diagonal copyto isin digitize searchsorted interp "
    "float16 float32 float64 int8 int16 int32 int64 uint8 A getA linalg.norm linalg.matmul linalg.multi_dot "
    "linalg.inv linalg.pinv linalg.det linalg.slogdet linalg.solve linalg.eig linalg.eigh linalg.eigvals "
    "linalg.eigvalsh linalg.svd linalg.qr linalg.cholesky linalg.matrix_rank linalg.cond linalg.svdvals "
    "linalg.matrix_norm linalg.vector_norm linalg.outer linalg.tensordot linalg.trace linalg.vecdot H I getH "
    "getI array_equiv choose select i0 iscomplex isreal nanpercentile nanquantile polyval putmask place "
    "trapezoid trapz bool_ complex64 complex128 double single half int_ intc intp uint16 uint32 uint64",
    Cost.CREATION: "zeros ones empty full eye identity tri",
    Cost.COPY: "ravel flatten A1 concatenate concat stack vstack hstack dstack row_stack column_stack append "
    "block delete sort argsort partition argpartition cumsum cumprod diff gradient unique nonzero argwhere "
    "flatnonzero compress cross vdot item fft.fftshift fft.ifftshift getA1 put extract "
    "nancumsum nancumprod ediff1d intersect1d union1d setdiff1d setxor1d linalg.cross linalg.lstsq",
    Cost.GROWTH: "arange linspace logspace geomspace tile repeat pad resize insert take outer kron diag "
    "diagflat meshgrid indices ix_ split array_split hsplit vsplit dsplit convolve correlate cov corrcoef "
    "bincount histogram unravel_index triu_indices tril_indices diag_indices where bartlett blackman "
    "hamming hanning kaiser vander polyfit ravel_multi_index fft.fft fft.fft2 fft.fftn fft.ifft fft.ifft2 "
    "fft.ifftn fft.rfft fft.rfft2 fft.rfftn fft.irfft fft.irfft2 fft.irfftn fft.fftfreq fft.rfftfreq "
    "c_.__getitem__ r_.__getitem__ mgrid.__getitem__ ogrid.__getitem__",
}
_RANDOM = (
    "rand randn random random_sample ranf sample standard_normal standard_exponential standard_cauchy normal "
    "laplace logistic gumbel lognormal exponential uniform binomial poisson beta gamma randint integers "
    "random_integers permutation permuted choice shuffle multinomial multivariate_normal dirichlet "
    "chisquare geometric pareto power rayleigh standard_gamma standard_t triangular vonmises wald weibull"
)
_OPERATORS = (
    "add sub mul truediv floordiv mod pow matmul and_ or_ xor lshift rshift neg pos abs invert "
    "eq ne lt le gt ge iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor ilshift irshift"
)
_COSTS = {name: cost for cost, names in _NUMPY.items() for name in names.split()}
_UFUNC_METHODS = {
    "reduce": Cost.RELATIVE,
    "accumulate": Cost.RELATIVE,
    "outer": Cost.RELATIVE,
    "at": Cost.COPY,
}

Function = Callable[..., Any]


def find_allowed_function(qualified_name: str) -> tuple[Function, Cost] | None:
    """Return the function and its cost class, or None if it is not allowed or NumPy lacks it."""
    library, _, name = qualified_name.partition(".")
    if library == "operator":
        if name in ("getitem", "setitem"):
            return getattr(operator, name), Cost.GROWTH
        return (getattr(operator, name), Cost.RELATIVE) if name in _OPERATORS.split() else None
    if library != "numpy":
        return None
    owner, _, member_name = name.rpartition(".")
    if owner in ("ndarray", "matrix"):
        is_allowed = member_name in _COSTS and hasattr(np.matrix, member_name)
        return (_create_member_accessor(member_name), _COSTS[member_name]) if is_allowed else None
    if owner in ("random", "random.Generator", "random.RandomState"):
        return (
            (_create_sampler(owner, member_name), Cost.CREATION) if member_name in _RANDOM.split() else None
        )
    if isinstance(ufunc := vars(np).get(owner or member_name), np.ufunc):
        if not owner:
            return ufunc, Cost.RELATIVE
        return (
            (getattr(ufunc, member_name), _UFUNC_METHODS[member_name])
            if member_name in _UFUNC_METHODS
            else None
        )
    try:
        return (operator.attrgetter(name)(np), _COSTS[name]) if name in _COSTS else None
    except AttributeError:
        return None


def _create_member_accessor(name: str) -> Function:
    def access_member(array: object, *args: object, **kwargs: object) -> object:
        member = getattr(array, name)
        return member(*args, **kwargs) if callable(member) else member

    return access_member


def _create_sampler(owner: str, name: str) -> Function:
    """Return the sampling function `name`. Each call seeds a new generator, so results are reproducible."""

    def sample(*args: object, **kwargs: object) -> object:
        modern = np.random.default_rng(0)
        legacy = np.random.RandomState(modern.bit_generator)
        # The analysis does not always know which kind a generator is, and the modern one accepts more.
        source = modern if owner != "random.RandomState" and hasattr(modern, name) else legacy
        return getattr(source, "random" if name in ("ranf", "sample") else name)(*args, **kwargs)

    return sample
