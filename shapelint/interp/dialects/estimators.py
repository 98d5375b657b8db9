"""scikit-learn's estimators. `fit` stores the sizes that determine the shapes of later results."""

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.containers.iterables import get_length
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import define_library_class, get_argument, method
from shapelint.interp.protocols import Keywords
from shapelint.ops.coerce import to_array
from shapelint.ops.registry import record_result
from shapelint.values.arrays import Array, Dims, Unknown, create_scalar
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, LibraryClass
from shapelint.values.type_guards import is_tuple_of


def _define_estimators(role: str, names_by_module: dict[str, str]) -> LibraryClass:
    names = [
        f"sklearn.{module}.{name}" for module, names in names_by_module.items() for name in names.split()
    ]
    cls = define_library_class(f"sklearn.{role}", *names)
    cls.has_outside_base, cls.outside_library = True, "sklearn"
    return cls


_CLASSIFIER = _define_estimators(
    "classifier",
    {
        "ensemble": "AdaBoostClassifier GradientBoostingClassifier RandomForestClassifier",
        "linear_model": "LogisticRegression LogisticRegressionCV Perceptron SGDClassifier",
        "naive_bayes": "BernoulliNB GaussianNB MultinomialNB",
        "neighbors": "KNeighborsClassifier",
        "neural_network": "MLPClassifier",
        "svm": "LinearSVC SVC",
        "tree": "DecisionTreeClassifier",
    },
)
_REGRESSOR = _define_estimators(
    "regressor",
    {
        "ensemble": "GradientBoostingRegressor RandomForestRegressor",
        "linear_model": "ElasticNet Lasso Ridge SGDRegressor",
        "neighbors": "KNeighborsRegressor",
        "neural_network": "MLPRegressor",
        "svm": "SVR",
        "tree": "DecisionTreeRegressor",
    },
)
_LINEAR_REGRESSION = _define_estimators("linear_regression", {"linear_model": "LinearRegression"})
_PROJECTION = _define_estimators("projection", {"decomposition": "PCA", "manifold": "TSNE"})
_CLUSTERER = _define_estimators("clusterer", {"cluster": "KMeans MiniBatchKMeans"})
_TARGET_SHAPE = "<target shape>"  # the shape of the targets without their first axis


def _create_result(vm: Interpreter, shape: Dims, data: Value, kind: str = "f") -> Array:
    return record_result(vm, Array(shape, kind), "estimator", [data] if isinstance(data, Array) else [], ())


def _get_known_shape(vm: Interpreter, value: Value) -> Dims | None:
    shape = None if isinstance(value, Unknown) and value.is_foreign else vm.shape(to_array(vm, value))
    return shape if isinstance(shape, tuple) and shape else None


def _get_size(vm: Interpreter, estimator: Instance, name: str) -> SymbolicInt:
    """Return the int attribute `name`. If it has another value, such as None, the data decides the size."""
    size = estimator.get(name)
    return size if isinstance(size, SymbolicInt) else vm.create_unknown_dim()


def _derives_from(estimator: Instance, cls: LibraryClass) -> bool:
    return any(base is cls for base in estimator.cls.mro)


def _set_parameters(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    size_name = "n_clusters" if _derives_from(estimator, _CLUSTERER) else "n_components"
    for name, value in (kwargs | ({size_name: args[0]} if args else {})).items():
        vm.change(estimator, name, value)
    return estimator


def _fit(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    data, targets = get_argument(args, kwargs, 0, "X"), get_argument(args, kwargs, 1, "y")
    data_shape = _get_known_shape(vm, data)
    target_shape = None if targets is None else _get_known_shape(vm, targets)
    feature_count = data_shape[1] if data_shape and len(data_shape) == 2 else vm.create_unknown_dim()
    attributes: Keywords = {"n_features_in_": feature_count, _TARGET_SHAPE: target_shape and target_shape[1:]}
    if _derives_from(estimator, _CLASSIFIER):
        attributes["n_classes_"] = (
            targets.classes if isinstance(targets, Array) else None
        ) or vm.create_unknown_dim()
    elif _derives_from(estimator, _PROJECTION):
        attributes["n_components_"] = size = _get_size(vm, estimator, "n_components")
        attributes["components_"] = _create_result(vm, (size, feature_count), data)
    elif _derives_from(estimator, _CLUSTERER):
        attributes["n_components_"] = size = _get_size(vm, estimator, "n_clusters")
        attributes["cluster_centers_"] = _create_result(vm, (size, feature_count), data)
        attributes["labels_"] = _create_result(vm, (get_length(vm, data),), data, "i")
        attributes[_TARGET_SHAPE] = ()
    elif _derives_from(estimator, _LINEAR_REGRESSION):
        attributes["coef_"] = (
            _create_result(vm, (*target_shape[1:], feature_count), data) if target_shape else vm.unknown()
        )
    for name, value in attributes.items():
        vm.change(estimator, name, value)
    return estimator


def _predict(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    data, tail = get_argument(args, kwargs, 0, "X"), estimator.get(_TARGET_SHAPE)
    if not is_tuple_of(tail, SymbolicInt):
        return Unknown(vm.site, "the shape of the estimator's targets is not known", "sklearn")
    if tail and not _derives_from(estimator, _LINEAR_REGRESSION):
        if _derives_from(estimator, _CLASSIFIER) and vm.is_one(tail[0]):
            tail = ()
        elif vm.constraints.equal(tail[0].size, 1) is not False:
            return Unknown(vm.site, "estimators differ on whether they flatten a column", "sklearn")
    kind = (
        "i" if _derives_from(estimator, _CLUSTERER) else "" if _derives_from(estimator, _CLASSIFIER) else "f"
    )
    return _create_result(vm, (get_length(vm, data), *tail), data, kind)


@method(_CLASSIFIER, "predict_proba predict_log_proba")
def _predict_proba(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    if estimator.get(_TARGET_SHAPE) != ():
        return Unknown(vm.site, "the estimator may have several targets", "sklearn")
    data = get_argument(args, kwargs, 0, "X")
    return _create_result(vm, (get_length(vm, data), _get_size(vm, estimator, "n_classes_")), data)


@method(_CLUSTERER, "transform")
@method(_PROJECTION, "transform")
def _transform(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    data = get_argument(args, kwargs, 0, "X")
    return _create_result(vm, (get_length(vm, data), _get_size(vm, estimator, "n_components_")), data)


@method(_CLUSTERER, "fit_transform")
@method(_PROJECTION, "fit_transform")
def _fit_transform(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    _fit(vm, estimator, args, kwargs)
    return _transform(vm, estimator, args, kwargs)


@method(_CLUSTERER, "fit_predict")
def _fit_predict(vm: Interpreter, estimator: Instance, args: list[Value], kwargs: Keywords) -> Value:
    _fit(vm, estimator, args, kwargs)
    return _predict(vm, estimator, args, kwargs)


for _cls in (_CLASSIFIER, _REGRESSOR, _LINEAR_REGRESSION, _PROJECTION, _CLUSTERER):
    method(_cls, "__init__ set_params")(_set_parameters)
    method(_cls, "fit partial_fit")(_fit)
    method(_cls, "score")(lambda *_: create_scalar())
    if _cls is not _PROJECTION:
        method(_cls, "predict")(_predict)
