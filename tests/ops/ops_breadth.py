"""The calls for NumPy beyond its core. See ops_draws.py for the names in the arguments."""

from ops_draws import Case

from shapelint.ops.numpy import conversions, ufunc_methods

RANDOM, LINALG, FFT, STRIDES = "numpy.random", "numpy.linalg", "numpy.fft", "numpy.lib.stride_tricks"
CLOSED = "numbers symbols"
REDUCING = f"{ufunc_methods.NUMERIC} {ufunc_methods.LOGICAL}"


def _get_method_names(ufuncs, method):
    return " ".join(f"{name}.{method}" for name in ufuncs.split())


PRODUCTS = [
    Case("einsum", "*contraction"),
    Case("einsum", "a, [..., 0], b, [..., 0], *pick((), ([...],), ([0, ...],), ([1],))"),
    Case("einsum", "'bij,bjk->bik', of(2, 3, 4), like(2, 4, 5), optimize=True"),
    Case("tensordot", "a, like(*a.shape[a.ndim - (k := between(0, 2)) :], n), k"),
    Case("tensordot linalg.tensordot", "a, twin, axes=pick((k := axis, k), ([k, 0], [k, 0]), ([0], [0, 1]))"),
    Case("inner", "a, like(*sizes(0, 2), *a.shape[-1:])"),
    Case("vdot", "a, twin.T"),
    Case("kron", "pick(a, a, m), rank(0, 2)"),
    Case("cross linalg.cross", "like(2, 3), like(*pick((3,), (2, 3), (1, 3), (4, 3)))"),
    Case("vecdot linalg.vecdot", "a, b"),
    Case("matvec", "a, like(*a.shape[:-2], *a.shape[-1:])"),
    Case("vecmat", "a, factor"),
    Case("linalg.outer", "like(n), like(n)"),
    Case("linalg.multi_dot", "[like(*pick((2, 3), (3,))), like(3, 4), like(4, 2), like(2)][: between(2, 4)]"),
    Case("diag diagflat", "pick(rank(1, 2), a, m), pick(0, 0, between(-5, 5))"),
    Case("diagonal .diagonal trace .trace", "a, pick(0, between(-5, 5)), *pick((), (axis, axis))"),
    Case("linalg.diagonal linalg.trace", "a, offset=between(-2, 2)"),
    Case("fill_diagonal", "pick(a, square), 0"),
    Case("triu tril", "pick(a, m), between(-1, 1)"),
    Case("tri", "size, pick(None, n)", 0.7),
    Case("triu_indices tril_indices", "n, 1", 0),
    Case("triu_indices_from tril_indices_from", "like(n, n)", 0),
    Case("diag_indices", "n, between(1, 3)"),
    Case("diag_indices_from", "square"),
    Case("vander", "like(n), pick(None, size)"),
]
RESIZING = [
    Case("pad", "a, pick(size, (n, size), (n,), ((n, 0),), (1, 2, 3)), 'constant', constant_values=0"),
    Case("pad", "pick(a, m), [(0, 0), (n, n), [size, 1], (n, 0)][: pick(a.ndim, 2)], mode='edge'"),
    Case("pad lib.pad", "of(2, 3), pick([[1], [2]], np.array([1, 2]), np.array([[1, 2], [0, 0]]))", 0.2),
    Case("tile", "pick(a, a, m), shape", 0.7),
    Case("repeat .repeat", "a, size, pick(None, axis)"),
    Case("repeat", "pick(of(3, 2), m), pick([1, 2, 0], [2], [1, 2], [[1]], 2), pick(0, 1)"),
    Case("resize", "a, shape"),
    Case("broadcast_to", "b, near(a.shape)"),
    Case("broadcast_arrays", "b, b, b"),
    Case("broadcast_shapes", "near(b.shape), near(b.shape)"),
    Case(
        "delete", "pick(a, a, m), pick(between(-3, 3), [0, 0, 1], [0, -1], span), pick(None, axis, axis)", 0.6
    ),
    Case(
        "insert",
        "pick(a, a, m), pick(between(-3, 3), [0], [0, 1]), pick(1, 1, b), pick(None, axis, axis)",
        0.5,
    ),
    Case("insert", "of(3, 2), 0, like(3), axis=1", 0.7),
    Case("split array_split", "pick(a, a, m), pick(size, 1, 2), axis"),
    Case("split array_split", "a, sorted(sizes()), axis", modes="numbers unranked"),
    Case("hsplit vsplit dsplit", "rank(1, 4), pick(1, 2, [1])"),
    Case("unstack", "a, axis=axis"),
]
AXES = [
    Case("atleast_1d atleast_2d atleast_3d", "*pick((a,), (a,), (a, b), (2,), (m,))", 0.7),
    Case("moveaxis", "a, *pick((axis, axis), (axis, axis), (order, order), ([axis], [axis, axis]))"),
    Case("rollaxis", "a, axis, axis_of(a.ndim + 1)"),
    Case("matrix_transpose linalg.matrix_transpose .mT", "a"),
    Case("flip", "pick(a, m), axes"),
    Case("flipud fliplr", "pick(a, m)"),
    Case("roll", "pick(a, m), n, axes"),
    Case("rot90", "pick(a, m), between(-3, 3), *pick((), (), ((axis, axis),), ((0,),))"),
    Case("linspace", "pick(0, b), pick(1, b), size, axis=pick(0, -1, 2)"),
    Case("linspace", "0, 1, retstep=flag", 0.3),
    Case("logspace geomspace", "1, pick(2, b), size"),
    Case("meshgrid", "*[rank(0, 2), of(n), of(n)][: between(0, 3)], indexing=pick('xy', 'ij'), sparse=flag"),
    Case("indices", "sizes(), sparse=flag"),
    Case("ix_", "ints(like(n)), pick([0, 1], range(n), mask(of(3)))", 0.5),
    Case("mgrid.__getitem__ ogrid.__getitem__", "pick(s_[:n], s_[0:1:5j, :n], s_[:n, 1:7:2, 0:1:0.25])"),
    Case("s_.__getitem__", "n"),
    Case("hamming hanning bartlett blackman", "size"),
    Case("kaiser", "size, 1.0"),
    Case(
        "r_.__getitem__", "pick(tuple(parts(0)), (1, of(n), s_[:n], [1, 2]), s_[0:1:4j], (m, like(*m.shape)))"
    ),
    Case("c_.__getitem__", "pick(tuple(parts(-1)), (like(3), of(3, n)), s_[:n], a, (m, like(m.shape[0])))"),
    Case("block", "pick([[like(2, 3), like(2, 1)], [like(4)]], list(parts(-1)), [[a], [twin]], [1, 2])"),
]
ORDERING = [
    Case("sort argsort .argsort", "pick(rank(1, 4), m), *pick((), (axis_of(2),), (None,))"),
    Case("top_k", "rank(1, 3), size, axis=pick(-1, None, axis_of(2))"),
    Case("minmax", "a, axes, keepdims=flag"),
    Case("cumulative_sum cumulative_prod", "a, axis=pick(None, axis, axis)"),
    Case(".sort", "a, axis"),
    Case("partition argpartition .argpartition .partition", "rank(1, 3), between(-3, 3), axis_of(2)"),
    Case("searchsorted .searchsorted", "like(n), pick(a, 0.5, m)"),
    Case("digitize", "a, [0.1, 0.5]"),
    Case("argwhere flatnonzero unique_values unique_counts", "pick(a, m)", 0),
    Case("unique", "pick(a, of(n)), flag, flag, flag, pick(None, None, axis)", 0),
    Case("union1d intersect1d setdiff1d setxor1d", "a, b", 0),
    Case("isin", "pick(a, m), [1, 2]"),
    Case("take .take", "a, pick(ints(rank(), 1), between(-3, 3), [0, 2]), pick(None, axis, axis)"),
    Case("take_along_axis", "a, ints(pick(twin, b), 1), pick(axis, axis, None)"),
    Case("put_along_axis", "a, ints(twin, 1), pick(1, b), axis"),
    Case("put .put", "a, [0], 1"),
    Case("putmask place", "a, mask(twin), 1"),
    Case("copyto", "a, pick(b, b[None])"),
    Case(".fill", "a, 0"),
    Case("compress", "pick([True], [[True]]), pick(a, m), pick(None, axis)", 0),
    Case(".compress", "a, [True], axis", 0),
    Case("extract", "mask(a), a", 0),
    Case("choose .choose", "ints(b, 2), pick([b, b], (b, 1), np.array([a, a]))"),
    Case("select", "[mask(b), mask(b)], pick([b, b], [b, 1], [b])"),
    Case("unravel_index", "pick(0, ints(a, 1)), sizes(1)"),
    Case("ravel_multi_index", "(ints(b, 1), ints(b, 1)), near((2, 3))"),
]
STATISTICS = [
    Case(
        "cumsum cumprod .cumsum .cumprod nancumsum nancumprod", "pick(a, mask(a), m), pick(None, axis)", 0.7
    ),
    Case("diff", "pick(a, m), pick(1, 1, 0, 2, 5, -1), axis"),
    Case("ediff1d", "a"),
    Case("gradient", "a, axis=axes"),
    Case("trapezoid trapz", "a, axis=axis"),
    Case("count_nonzero median nanmedian", "a, axis=axes, keepdims=flag"),
    Case("percentile quantile nanpercentile nanquantile", "a, pick(0.5, [0.1, 0.9]), axes, keepdims=flag"),
    Case("average", "a, pick(None, axis), pick(None, twin, like(*a.shape[:1])), keepdims=flag", 0.7),
    Case("bincount", "ints(like(3)), pick(None, like(3)), size", 0.2),
    Case("histogram", "a, *pick((), (n,), ([0, 0.5, 1],), ('auto',))", 0.6),
    Case("cov corrcoef", "(x := rank(1, 3)), pick(None, like(*x.shape)), flag", 0.7, "numbers"),
    Case("cov corrcoef", "*pick((of(n, 5),), (of(5, n), None, False))"),
    Case("interp", "a, like(3), like(3)"),
    Case("polyfit", "like(4), like(4, *sizes(0, 1)), between(-1, 2)"),
    Case("polyval", "of(n), a"),
    Case(_get_method_names(REDUCING, "reduce"), "pick(a, a, mask(a) + 1), *pick((), (axis,)), keepdims=flag"),
    Case("add.reduce logical_or.reduce", "mask(a), axes"),
    Case(_get_method_names(REDUCING, "accumulate"), "pick(a, m), axis"),
    Case(_get_method_names(REDUCING, "reduceat"), "a, ints(like(n), 1), axis"),
    Case(_get_method_names(f"{REDUCING} {ufunc_methods.COMPARISONS}", "outer"), "a, rank(0, 2)"),
    Case(
        _get_method_names(ufunc_methods.NUMERIC, "at"),
        "a, (k := ints(rank(1, 2), 1)), fitting(k.shape + a.shape[1:])",
    ),
    # NumPy itself can crash on values with more axes than the indexed selection has.
    Case("add.at", "of(2, 3, 4), (s_[:], ints(of(5, 1), 1), ints(of(6), 1)), of(pick(2, n), 5, pick(6, n))"),
]
WINDOWS = [
    Case(
        "sliding_window_view",
        "a, *pick((near(a.shape),), (size, axis), ((n, n), (axis, axis)))",
        prefix=STRIDES,
    ),
    Case("as_strided", "a, (k := sizes()), (0,) * len(near(k))", prefix=STRIDES),
    Case(".strides", "a", 0),
    Case("convolve correlate", "like(n), like(n), *pick((), ('full',), ('same',), ('valid',))"),
]
LINEAR_ALGEBRA = [
    Case("norm", "pick(a, m), pick(None, None, 1, 2, 'fro'), axes, flag", prefix=LINALG),
    Case("vector_norm", "a, axis=axes, keepdims=flag", prefix=LINALG),
    Case("matrix_norm", "pick(a, m), keepdims=flag", prefix=LINALG),
    Case("inv det slogdet eig eigh eigvals eigvalsh", "pick(square, square, m)", prefix=LINALG),
    Case("cholesky", "pick(np.eye(n), of(2, 3), of(3))", prefix=LINALG),
    Case("matrix_power", "pick(square, m), 2", prefix=LINALG),
    Case("pinv cond matrix_rank svdvals", "pick(a, m)", prefix=LINALG),
    Case("svd", "pick(a, m), flag, flag", prefix=LINALG),
    Case("qr", "pick(a, m), pick('reduced', 'complete', 'r')", prefix=LINALG),
    Case(
        "solve",
        "(x := square), like(*pick(x.shape[-1:], (x.shape[-1], n), (*x.shape[:-1], n)))",
        0.5,
        prefix=LINALG,
    ),
    Case("lstsq", "like(4, n), like(4, *sizes(0, 1)), rcond=None", 0, prefix=LINALG),
    Case("fft ifft rfft irfft hfft ihfft", "a, pick(None, n), axis", 0.7, prefix=FFT),
    Case("fft2 ifft2 rfft2 irfft2", "a, pick(None, (n, n))", 0.7, prefix=FFT),
    Case("fftn ifftn rfftn irfftn", "a, *pick((), ((n,), (axis,)), (None, (axis,)))", 0.6, prefix=FFT),
    Case("fftshift ifftshift", "pick(a, m), axes", prefix=FFT),
    Case("fftfreq rfftfreq", "n", prefix=FFT),
]
CONVERSIONS = [
    Case(" ".join(conversions.SCALAR_TYPES), "pick(a, m, 2.5, [1, 2], [[n, 2]])", modes=CLOSED),
    Case("int32 int64 float32", "n"),
    Case(
        "ascontiguousarray asfortranarray .view .tolist nan_to_num modf frexp",
        "pick(a, m, np.asarray(a.sum()))",
    ),
    Case(".view", "rank(1), dtype=np.uint8", 0),
    Case(".__array_namespace__", "a"),
    Case(".to_device", "a, 'cpu'"),
    Case(".view", "rank(1).astype(np.float32), pick(np.complex64, 'float64')", 0, "symbols unranked"),
    Case("asfarray", "pick(a, m, [1, 2])"),
    Case("unpackbits", "ints(a).astype(np.uint8), pick(None, axis)"),
    Case("piecewise", "a, [a > 0.5], [0, 1]"),
    Case("sinc i0 angle isreal iscomplex", "a"),
    Case("matrix asmatrix mat", "pick(rank(0, 2), m, [[1, 2]], [n], 3, '1 2; 3 4')", 0.7),
    Case(".A .A1 .I .H .getA .getA1 .getI .getH .getT", "m"),
    Case(".item", "*pick((of(),), (of(1, 1),), (a,), (a, 0))"),
    Case("divmod isclose allclose array_equal array_equiv", "b, b"),
    Case("isclose", "m, fitting(m.shape)"),
    Case(
        "loadtxt genfromtxt",
        "['1 2 3', '4 5 6'], usecols=pick(None, 1, (0,), [0, 2]), unpack=flag, ndmin=pick(0, 2)",
        0,
    ),
    Case("frombuffer", "bytes(32), pick(np.uint8, float, '>i4'), pick(-1, n, n)", 0.4),
    Case("fromfile", "np.__file__, np.uint8, count=n", 0),
    Case("fromstring", "'1 2 3', sep=' '", 0),
    Case("fromiter", "pick(range(5), [1, 2, 3, 4]), float, pick(-1, n)"),
]
SIZE = "pick(None, near(a.shape))"
DISTRIBUTIONS = [
    Case(
        "exponential rayleigh chisquare standard_t standard_gamma pareto power weibull",
        f"b, {SIZE}",
        prefix=RANDOM,
    ),
    Case("poisson geometric logseries", f"b, {SIZE}", prefix=RANDOM),
    Case("zipf", f"b + 2, {SIZE}", prefix=RANDOM),
    Case("exponential", "scale=b, size=near(a.shape)", prefix=RANDOM),
    Case("beta gamma lognormal wald vonmises f noncentral_chisquare", f"b, b, {SIZE}", prefix=RANDOM),
    Case("gamma", "shape=b, scale=b", prefix=RANDOM),
    Case("negative_binomial", f"2, b, {SIZE}", prefix=RANDOM),
    Case("triangular noncentral_f", f"b, b + 1, 3, {SIZE}", prefix=RANDOM),
    Case("hypergeometric", f"ints(b) + 2, 3, 2, {SIZE}", prefix=RANDOM),
    Case("dirichlet", "like(n), pick(None, shape)", prefix=RANDOM),
    Case("multinomial", "3, of(n) / 4, pick(None, shape)", prefix=RANDOM),
    Case("multivariate_normal", "like(3), like(3, 3), pick(None, sizes())", prefix=RANDOM),
    Case("permuted", "a, axis=pick(None, axis)", prefix=RANDOM),
]

BREADTH = (
    PRODUCTS
    + RESIZING
    + AXES
    + ORDERING
    + STATISTICS
    + WINDOWS
    + LINEAR_ALGEBRA
    + CONVERSIONS
    + DISTRIBUTIONS
)
