"""The calls for SciPy, scikit-learn, pandas and Keras. See ops_draws.py for the names in the arguments."""

from ops_draws import Case

from shapelint.ops.scipy import special
from shapelint.ops.sklearn import preprocessing

SPECIAL, SIGNAL, DATASETS, PREPROCESSING = (
    "scipy.special",
    "scipy.signal",
    "sklearn.datasets",
    preprocessing.PREFIX,
)
MODE = "*pick((), ('full',), ('same',), ('valid',))"
SCALINGS = " ".join(
    f"{name}.{method}" for name in preprocessing.SCALERS for method in ("fit_transform", "transform")
)
SHARE = "pick(None, None, 0.2, 0.33, 0.5, 2)"

NEIGHBOURS = [
    Case(special.UNARY, "pick(a, m)", prefix=SPECIAL),
    Case(special.BINARY, "b, b", prefix=SPECIAL),
    Case("softmax log_softmax logsumexp", "a, axes", prefix=SPECIAL),
    Case("logsumexp", "a, axis=axes, keepdims=flag", prefix=SPECIAL),
    Case(
        "convolve2d correlate2d", f"like(n, n), like(n, n), {MODE}", modes="numbers unranked", prefix=SIGNAL
    ),
    Case(
        "convolve correlate fftconvolve",
        f"a, like(*sizes(a.ndim, a.ndim)), {MODE}",
        0.7,
        "numbers unranked",
        SIGNAL,
    ),
    Case("convolve2d correlate2d convolve correlate", f"of(4, 5), of(n, n), {MODE}", prefix=SIGNAL),
    Case("inv expm sqrtm logm det eig eigh", "square", 0, prefix="scipy.linalg"),
    Case(
        "inv expm sqrtm logm cholesky det eig eigh",
        "np.eye(3, pick(3, 3, 4))",
        modes="numbers",
        prefix="scipy.linalg",
    ),
    Case("pinv svd", "of(n + 1, n + 1)", modes="numbers", prefix="scipy.linalg"),
    Case("svd", "of(n + 1, n + 1), flag, flag", modes="numbers", prefix="scipy.linalg"),
    Case("solve solve_triangular", "np.eye(3), of(pick(3, 3, 2), *sizes(0, 1))", 0.5, prefix="scipy.linalg"),
    Case("norm.rvs uniform.rvs", "0, 1, size=pick(None, n, shape)", prefix="scipy.stats"),
    Case("truncnorm.rvs", "-2, 2, scale=0.1, size=pick(None, n, shape)", prefix="scipy.stats"),
    Case("norm.pdf norm.cdf norm.logpdf norm.ppf", "a, *pick((), (b,))", prefix="scipy.stats"),
    Case(
        "load_iris load_wine load_breast_cancer load_diabetes",
        "return_X_y=flag, as_frame=flag",
        prefix=DATASETS,
    ),
    Case("load_digits", "n_class=pick(10, 2, 7), return_X_y=flag", prefix=DATASETS),
    Case(
        "make_moons make_circles", "*pick((), (50,), ((20, 30),)), noise=0.1, random_state=0", prefix=DATASETS
    ),
    Case("make_blobs", "60, n, centers=pick(None, n, like(n, n)), random_state=0", prefix=DATASETS),
    Case("make_blobs", "[20, 30], random_state=0", prefix=DATASETS),
    Case(
        "make_classification",
        "*pick((), (80, 9)), n_informative=4, n_classes=n, random_state=0",
        prefix=DATASETS,
    ),
    Case("make_gaussian_quantiles", "n_features=n, n_classes=n, random_state=0", prefix=DATASETS),
    Case(
        "make_regression",
        "pick(1, 5, 6, 7), pick(1, 3, 4, 5, 6), n_targets=n, coef=flag",
        0.5,
        prefix=DATASETS,
    ),
    Case("make_multilabel_classification", "n, n, n_classes=n", prefix=DATASETS),
    Case("make_friedman1 make_friedman2 make_friedman3", "n", prefix=DATASETS),
    Case("make_swiss_roll make_s_curve", "pick(1, 5, 6, 7)", 0.5, prefix=DATASETS),
    Case(
        "model_selection.train_test_split",
        f"of(k := between(5, 30), n), pick(like(k), [1] * k), test_size={SHARE}, train_size={SHARE}",
        prefix="sklearn",
    ),
    Case("utils.shuffle", "of(5, n), *pick((), (like(5),)), n_samples=pick(None, n)", prefix="sklearn"),
    Case(f"{SCALINGS} normalize scale", "like(n, n)", prefix=PREPROCESSING),
    Case("minmax_scale", "rank(1, 2)", prefix=PREPROCESSING),
    Case(
        "OneHotEncoder.dense.fit_transform OneHotEncoder.dense.transform",
        "like(n, n)",
        0,
        prefix=PREPROCESSING,
    ),
    Case(
        "LabelEncoder.fit_transform LabelEncoder.transform",
        "ints(like(n, *pick((), (1,))))",
        prefix=PREPROCESSING,
    ),
    Case("LabelBinarizer.fit_transform LabelBinarizer.transform", "ints(of(n))", 0, prefix=PREPROCESSING),
    Case("to_categorical", "ints(a), pick(None, 3, 5, 5)", 0.5, prefix="keras.utils"),
    Case(
        "DataFrame",
        "*pick((), (rank(1, 2),), (m,), ([1, 2],), (range(n),), (of(n, 2), None, ['x', 'y']))",
        prefix="pandas",
    ),
    Case("Series", "pick(of(n), [1, 2], range(n))", prefix="pandas"),
    Case("get_dummies", "ints(of(n))", 0, prefix="pandas"),
]
