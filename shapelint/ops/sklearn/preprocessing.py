"""Scalers and encoders. An estimator is modelled without state, so what `fit` learns is unknown."""

from shapelint.dims.dim import ONE, SymbolicInt
from shapelint.ops.coerce import to_array
from shapelint.ops.common import create_recorded_array, reject_matrices, require_rank, to_ndarray
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.heap import Value
from shapelint.values.objects import External, Partial

PREFIX = "sklearn.preprocessing"
SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "Normalizer")
DENSE_ENCODER = "OneHotEncoder.dense"


def _to_dense_array(cx: ShapeContext, value: Value) -> Array:
    if isinstance(value, Unknown) and value.is_foreign:
        raise UndecidedError
    return to_ndarray(to_array(cx, value))


def _register_fit(name: str) -> None:
    @shape_function(f"{name}.fit", PREFIX)
    def fit(cx: ShapeContext, X: Value, y: Value = None) -> Value:
        return External(f"{PREFIX}.{name}")


def _register_scaler(name: str) -> None:
    @shape_function(name, PREFIX)
    def scaler(
        cx: ShapeContext,
        feature_range: Value = None,
        *,
        with_mean: Value = None,
        with_std: Value = None,
        norm: Value = None,
        clip: Value = None,
    ) -> Value:
        return External(f"{PREFIX}.{name}")

    shape_function(f"{name}.fit_transform {name}.transform", PREFIX)(normalize)
    _register_fit(name)


def _scale_features(cx: ShapeContext, X: Value, rank: int | None) -> Value:
    if isinstance(X, Unknown) and X.is_foreign:
        return X.create_sibling()  # sparse data stays sparse
    data = to_array(cx, X)
    reject_matrices(data)
    result = Array(data.shape if rank is None else require_rank(cx, data, rank, rank), "f")
    result.inputs = (data,)
    return result


@shape_function("normalize", PREFIX)
def normalize(
    cx: ShapeContext, X: Value, y: Value = None, *, norm: Value = None, axis: Value = None
) -> Value:
    return _scale_features(cx, X, 2)


@shape_function("scale minmax_scale", PREFIX)
def scale(cx: ShapeContext, X: Value, feature_range: Value = None, *, axis: Value = None) -> Value:
    if isinstance(X, Array) and isinstance(cx.shape(X), tuple):
        require_rank(cx, X, 1, 2)
    return _scale_features(cx, X, None)


for _name in SCALERS:
    _register_scaler(_name)
for _name in ("OneHotEncoder", DENSE_ENCODER, "LabelEncoder", "LabelBinarizer"):
    _register_fit(_name)


@shape_function("OneHotEncoder", PREFIX)
def create_one_hot_encoder(
    cx: ShapeContext,
    *,
    categories: Value = "auto",
    sparse: bool = True,
    sparse_output: bool = True,
    handle_unknown: Value = None,
) -> Value:
    if categories != "auto":
        return Unknown(
            cx.site, "its categories are not modelled", "scipy.sparse" * (sparse and sparse_output)
        )
    return External(f"{PREFIX}.{'OneHotEncoder' if sparse and sparse_output else DENSE_ENCODER}")


def _encode_one_hot(cx: ShapeContext, X: Value, is_fitting: bool) -> Array:
    data = _to_dense_array(cx, X)
    rows, columns = require_rank(cx, data, 2, 2)
    classes = data.classes if is_fitting and cx.is_one(columns) else None
    return create_recorded_array(cx, "one_hot", (rows, classes or cx.create_unknown_dim()), "f", data)


def _wrap_as_sparse(cx: ShapeContext, dense: Array) -> Unknown:
    result = Unknown(cx.site, "it is a sparse matrix", "scipy.sparse")
    result.parts = {
        "shape": dense.shape,
        "toarray": Partial(External("numpy.asarray"), (dense,)),
        "todense": Partial(External("numpy.asmatrix"), (dense,)),
    }
    return result


@shape_function(f"{DENSE_ENCODER}.fit_transform", PREFIX)
def fit_one_hot(cx: ShapeContext, X: Value, y: Value = None) -> Array:
    return _encode_one_hot(cx, X, is_fitting=True)


@shape_function(f"{DENSE_ENCODER}.transform", PREFIX)
def transform_one_hot(cx: ShapeContext, X: Value) -> Array:
    return _encode_one_hot(cx, X, is_fitting=False)


@shape_function("OneHotEncoder.fit_transform", PREFIX)
def fit_sparse_one_hot(cx: ShapeContext, X: Value, y: Value = None) -> Value:
    return _wrap_as_sparse(cx, fit_one_hot(cx, X))


@shape_function("OneHotEncoder.transform", PREFIX)
def transform_sparse_one_hot(cx: ShapeContext, X: Value) -> Value:
    return _wrap_as_sparse(cx, transform_one_hot(cx, X))


@shape_function("LabelEncoder", PREFIX)
def create_label_encoder(cx: ShapeContext) -> Value:
    return External(f"{PREFIX}.LabelEncoder")


@shape_function("LabelBinarizer", PREFIX)
def create_label_binarizer(cx: ShapeContext, *, neg_label: Value = None, pos_label: Value = None) -> Value:
    return External(f"{PREFIX}.LabelBinarizer")


def _get_label_count(cx: ShapeContext, y: Array) -> SymbolicInt:
    shape = cx.shape(y)
    return shape.axis(0) if isinstance(shape, UnrankedShape) else require_rank(cx, y, 1, 2)[0]


@shape_function("LabelEncoder.transform", PREFIX)
def encode_labels(cx: ShapeContext, y: Array) -> Array:
    shape = cx.shape(y)
    if isinstance(shape, tuple) and len(require_rank(cx, y, 1, 2)) == 2:
        cx.unify_dims(shape[1], ONE, "bad-size", "the labels {x} {shape} must have one column", y)
    return Array((_get_label_count(cx, y),), "i")


@shape_function("LabelEncoder.fit_transform", PREFIX)
def fit_encode_labels(cx: ShapeContext, y: Array) -> Array:
    result = encode_labels(cx, y)
    result.classes = y.classes or cx.create_unknown_dim()
    return result


@shape_function("LabelBinarizer.transform", PREFIX)
def binarize_labels(cx: ShapeContext, y: Array) -> Array:
    return Array((_get_label_count(cx, y), cx.create_unknown_dim()), "i")


@shape_function("LabelBinarizer.fit_transform", PREFIX)
def fit_binarize_labels(cx: ShapeContext, y: Array) -> Array:
    count = None if y.classes is None else cx.value(y.classes)
    if y.classes is None or count is None or len(cx.dims(y)) != 1:
        return binarize_labels(cx, y)
    return Array((_get_label_count(cx, y), y.classes if count > 2 else ONE), "i")
