"""The data sets that scikit-learn bundles or downloads."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.common import create_recorded_array
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, PandasValue, Unknown
from shapelint.values.containers import LENGTH, UNLISTED_VALUES, Dict
from shapelint.values.heap import Value

PREFIX = "sklearn.datasets"

# Examples, features, and classes or None for a regression.
BUNDLED = {
    "load_iris": (150, 4, 3),
    "load_wine": (178, 13, 3),
    "load_breast_cancer": (569, 30, 2),
    "load_diabetes": (442, 10, None),
    "load_boston": (506, 13, None),
    "fetch_california_housing": (20640, 8, None),
}
OPENML = {"mnist_784": (70000, 784, 10), "Fashion-MNIST": (70000, 784, 10)}


def create_labels(cx: ShapeContext, dims: Dims, classes: SymbolicInt | None, kind: str = "i") -> Array:
    result = create_recorded_array(cx, "dataset", dims, kind)
    result.classes = classes
    return result


def _create_bunch(
    cx: ShapeContext, sizes: tuple[int, int, int | None], pair: bool, as_frame: bool, kind: str = "i"
) -> Value:
    examples, features = SymbolicInt(sizes[0], cx.site), SymbolicInt(sizes[1], cx.site)
    classes = None if sizes[2] is None else SymbolicInt(sizes[2], cx.site)
    data = (
        PandasValue((examples, features))
        if as_frame
        else create_recorded_array(cx, "dataset", (examples, features), "f")
    )
    target = (
        PandasValue((examples,))
        if as_frame
        else create_labels(cx, (examples,), classes, kind if classes else "f")
    )
    if pair:
        return data, target
    bunch = Dict()
    bunch.update({"data": data, "target": target})
    bunch[UNLISTED_VALUES], bunch[LENGTH] = (
        Unknown(cx.site, "this part of the data set is not modelled"),
        cx.create_unknown_dim(),
    )
    return bunch


def _register_bundled(name: str) -> None:
    @shape_function(name, PREFIX)
    def bundled(
        cx: ShapeContext, return_X_y: bool = False, *, as_frame: bool = False, scaled: Value = None
    ) -> Value:
        return _create_bunch(cx, BUNDLED[name], return_X_y, as_frame)


for _name in BUNDLED:
    _register_bundled(_name)


@shape_function("load_digits", PREFIX)
def load_digits(
    cx: ShapeContext, n_class: int = 10, return_X_y: bool = False, as_frame: bool = False
) -> Value:
    if not 1 <= n_class <= 10:
        raise UndecidedError
    examples = sum((178, 182, 177, 183, 181, 182, 181, 179, 174, 180)[:n_class])
    result = _create_bunch(cx, (examples, 64, n_class), return_X_y, as_frame)
    if isinstance(result, Dict):
        result["images"] = create_recorded_array(
            cx, "dataset", tuple(SymbolicInt(size, cx.site) for size in (examples, 8, 8)), "f"
        )
    return result


@shape_function("fetch_openml", PREFIX)
def fetch_openml(
    cx: ShapeContext,
    name: Value,
    version: Value = None,
    *,
    return_X_y: bool = False,
    as_frame: Value = "auto",
    data_home: Value = None,
    cache: Value = None,
    parser: Value = None,
) -> Value:
    if not isinstance(name, str) or name not in OPENML or not isinstance(as_frame, (bool, str)):
        raise UndecidedError
    return _create_bunch(
        cx, OPENML[name], return_X_y, as_frame is not False, kind=""
    )  # the labels are strings
