"""The test calls for each shape function of NumPy. See ops_draws.py for the names in the arguments."""

from ops_breadth import BREADTH
from ops_draws import Case

from shapelint.ops.numpy.ufuncs import BINARY, UNARY

RANDOM = "numpy.random"
CLOSED = "numbers symbols"  # for functions that assume an unranked operand to be a scalar
WHOLE = "invert bitwise_not bitwise_invert bitwise_count bitwise_and bitwise_or bitwise_xor left_shift "
WHOLE += "right_shift bitwise_left_shift bitwise_right_shift gcd lcm ldexp"


def _select_ufuncs(table, whole):
    return " ".join(name for name in " ".join(table.values()).split() if (name in WHOLE.split()) == whole)


CORE = [
    Case(_select_ufuncs(UNARY, False), "a"),
    Case(_select_ufuncs(UNARY, True), "ints(a)"),
    Case(_select_ufuncs(BINARY, False), "*pick((a, b), (b, a), (b, b), (a, 2), (0.5, a))"),
    Case(_select_ufuncs(BINARY, True), "ints(b), ints(b)"),
    Case("add multiply maximum bitwise_and", "mask(a), pick(mask(b), ints(b), True)"),
    Case("power floor_divide mod left_shift", "mask(a), mask(b)"),
    Case("square conj abs invert", "mask(a)"),
    Case("add", "b, b, out=pick(twin, (twin,))"),
    Case("add", "b, b, where=mask(b)"),
    Case("exp", "b, twin"),
    Case("multiply", "m, fitting(m.shape)"),
    Case("inplace", "a, pick(b, twin)", prefix="shapelint"),
    Case("clip .clip", "b, pick(b, 0, None), pick(b, 1.0)", modes=CLOSED),
    Case("where", "mask(b), b, pick(b, 0)"),
    Case("where", "mask(m), m, 0"),
    Case("where nonzero .nonzero", "a", 0),
    Case("copy .copy .conj .conjugate real imag .real .imag round around .round .T", "pick(a, m)"),
    Case("astype .astype", "a, pick(int, bool, float, np.float32, 'uint8', np.bool_)"),
    Case("zeros ones empty ndarray", "shape, dtype=pick(None, bool, int)"),
    Case("full", "shape, pick(1, True, 0.5)"),
    Case("zeros_like ones_like empty_like", "pick(a, a, a, m), shape=pick(None, sizes())"),
    Case("full_like", "a, 2"),
    Case("eye", "size, pick(None, size)"),
    Case("identity", "size"),
    Case(
        "array asarray asanyarray asarray_chkfinite",
        "pick(a, m, [a, a], (a, twin), [[1, 2]], [], range(n), 3)",
    ),
    Case("array", "a, ndmin=between(0, 3)"),
    Case(
        "arange", "*pick((size,), (size, size), (size, size, pick(2, -1, -2)), (0, 1, 0.3))", modes="numbers"
    ),
    Case("arange", "*pick((n,), (1, n), (0, n, 2), (n, 0, -1))"),
    Case("matmul linalg.matmul dot .dot", "a, factor"),
    Case("matmul dot .dot", "*pick((m, like(m.shape[1])), (like(m.shape[0]), m), (m, m.T))"),
    Case("matmul dot", "of(2, 3), of(3, 4), out=like(2, 4)", 0.7, CLOSED),
    Case("outer", "a, rank()"),
    Case("sum .sum nansum prod .prod nanprod product mean .mean nanmean", "a, axes, keepdims=flag"),
    Case("std var .std .var nanstd nanvar all any .all .any", "a, axis=axes, keepdims=flag"),
    Case("max amax .max nanmax min amin .min nanmin ptp", "a, axes, keepdims=flag"),
    Case("argmax argmin .argmax .argmin nanargmax nanargmin", "a, pick(None, axis), keepdims=flag"),
    Case("sum .sum .mean max .argmax .std any", "m, pick(None, 0, 1)"),
    Case("sum prod", "sizes(1)"),
    Case("reshape .reshape", "a, reshaping"),
    Case(".reshape", "a, *reshaping"),
    Case("reshape .reshape", "m, pick((-1, 1), -1, (1, -1))", 0.4),
    Case("ravel .ravel .flatten", "pick(a, m)"),
    Case("transpose permute_dims .transpose", "a, pick(None, order)"),
    Case(".transpose", "a, *order"),
    Case("swapaxes .swapaxes", "a, axis, axis"),
    Case("expand_dims", "pick(a, a, m), pick(axis_of(a.ndim + 1), (axis, axis_of(a.ndim + 2)))", 0.5),
    Case("squeeze .squeeze", "a, axes"),
    Case("concatenate concat", "parts(k := axis), pick(k, k, k, None)"),
    Case("concatenate vstack hstack stack", "a", 0.7),
    Case("append", "a, twin, pick(None, axis)"),
    Case("vstack row_stack", "parts(0)"),
    Case("hstack column_stack", "parts(1)"),
    Case("dstack", "parts(2)"),
    Case("vstack hstack column_stack concatenate", "(m, like(*m.shape))"),
    Case("stack", "[a, twin, a][: between(1, 3)], axis_of(a.ndim + 1)"),
    Case("getitem", "a, key(a.shape)", 0.6, "numbers", "operator"),
    Case("getitem", "a, key(a.shape, True)", 0.6, prefix="operator"),
    Case("getitem", "m, key(m.shape)", 0.4, "numbers", "operator"),
    Case("setitem", "a, *store", prefix="operator"),
    Case("default_rng RandomState", "0", prefix=RANDOM),
    Case("Generator", "np.random.PCG64(0)", prefix=RANDOM),
    Case("rand randn", "*sizes(), *pick((), (size,))", prefix=RANDOM),
    Case("random random_sample ranf sample standard_normal", "pick(None, shape)", prefix=RANDOM),
    Case("standard_exponential standard_cauchy", "size=shape", prefix=RANDOM),
    Case("normal laplace logistic gumbel uniform", "b, b, pick(None, near(a.shape))", prefix=RANDOM),
    Case("binomial", "1, b, pick(None, near(a.shape))", prefix=RANDOM),
    Case("randint integers random_integers", "1, pick(None, 5), pick(None, shape)", prefix=RANDOM),
    Case("permutation", "pick(n, rank(1))", prefix=RANDOM),
    Case("choice", "pick(n, of(n)), pick(None, sizes())", prefix=RANDOM),
    Case("choice", "3, p=(p := of(pick(3, n))) / p.sum()", prefix=RANDOM),
    Case("shuffle", "rank(1)", prefix=RANDOM),
]

CASES = CORE + BREADTH
