"""Compares the shape functions of SciPy, scikit-learn, pandas and Keras with the real libraries."""

import io
import os

import numpy as np
import pytest
from ops_harness import ShapeFunctionCall, assert_case_matches
from ops_neighbours import NEIGHBOURS

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.catalogue import SHAPE_FUNCTIONS, register_library
from shapelint.ops.coerce import to_array, to_dim
from shapelint.ops.registry import run_shape_function
from shapelint.values.arrays import PandasValue, Unknown

TRIALS = int(os.environ.get("SHAPELINT_TRIALS", "60")) // 3
ROWS = [(name, case) for case in NEIGHBOURS for name in case.dotted_names]


def apply_by_name(run, name, *args, **kwargs):
    """Apply the shape function `name` to arguments that are already abstract values."""
    register_library(name)
    return run_shape_function(run.cx, SHAPE_FUNCTIONS[name], args, kwargs)


def get_library_function(name):
    library, _, rest = name.partition(".")
    if library == "pandas":
        return getattr(pytest.importorskip(library), rest)
    package, *path = rest.split(".")
    found = getattr(pytest.importorskip(f"{library}.{package}"), path[0])
    if len(path) == 1:
        return found
    if package == "stats":
        return getattr(found, path[1])
    options = {"sparse_output": False} if "dense" in path else {}
    return lambda data: getattr(found(**options).fit(data), path[-1])(data)


@pytest.mark.parametrize(("name", "case"), ROWS, ids=[name for name, _ in ROWS])
def test_shape_function_matches_library(name, case):
    assert_case_matches(name, get_library_function(name), case, 6 if ".load_" in name else TRIALS)


@pytest.mark.parametrize("size", [None, 3, (3, 4)])
@pytest.mark.parametrize("name", ["norm", "uniform", "truncnorm"])
def test_frozen_distribution_samples_requested_size(name, size):
    real = get_library_function(f"scipy.stats.{name}")(-2, 2).rvs(size)
    run = ShapeFunctionCall()
    frozen = run.call(f"scipy.stats.{name}", -2, 2)
    assert run.check(run.call(f"{frozen.name}.rvs", size), real)


def test_class_count_propagates_through_split_and_encoder():
    sklearn = pytest.importorskip("sklearn.preprocessing")
    real = get_library_function("sklearn.datasets.load_iris")(return_X_y=True)
    real = get_library_function("sklearn.model_selection.train_test_split")(
        *real, test_size=0.2, random_state=0
    )
    run = ShapeFunctionCall()
    data = apply_by_name(run, "sklearn.datasets.load_iris", return_X_y=True)
    parts = apply_by_name(run, "sklearn.model_selection.train_test_split", *data, test_size=0.2)
    assert run.check(parts, real)
    x_train, x_test, y_train, y_test = parts.content.head
    assert x_train.shape[0] is y_train.shape[0] and x_test.shape[0] is y_test.shape[0]
    assert x_train.shape[1] is x_test.shape[1]
    assert run.check(apply_by_name(run, "numpy.unique", y_train), np.unique(real[2]))
    assert run.check(apply_by_name(run, "numpy.bincount", y_train), np.bincount(real[2]))
    binary = apply_by_name(run, "sklearn.preprocessing.LabelBinarizer.fit_transform", y_train)
    assert run.check(binary, sklearn.LabelBinarizer().fit_transform(real[2]))

    encoder = apply_by_name(run, "sklearn.preprocessing.OneHotEncoder")
    column = apply_by_name(run, "numpy.reshape", y_train, (SymbolicInt(-1), SymbolicInt(1)))
    sparse = apply_by_name(run, f"{encoder.name}.fit_transform", column)
    assert sparse.is_foreign
    real_sparse = sklearn.OneHotEncoder().fit_transform(real[2].reshape(-1, 1))
    for method in ("toarray", "todense"):
        bound = sparse.part(method)
        assert run.check(apply_by_name(run, bound.function.name, *bound.args), getattr(real_sparse, method)())


def test_binding_rank_of_one_split_binds_the_other():
    run, data = ShapeFunctionCall(), Unknown()
    train, test = apply_by_name(run, "sklearn.model_selection.train_test_split", data).content.head
    assert isinstance(train, Unknown)
    rows, columns = run.cx.bind_rank(to_array(run.cx, train), 2)
    other_rows, other_columns = run.cx.dims(to_array(run.cx, test))
    assert columns is other_columns and run.cx.constraints.equal(rows.size, other_rows.size) is None


@pytest.mark.parametrize(
    "name", ["model_selection.train_test_split", "preprocessing.StandardScaler.transform"]
)
def test_sparse_data_stays_sparse(name):
    result = apply_by_name(ShapeFunctionCall(), f"sklearn.{name}", Unknown(library="scipy.sparse.csr_matrix"))
    assert all(part.is_foreign for part in ([result] if isinstance(result, Unknown) else result.content.head))


@pytest.mark.parametrize("name", ["mnist", "fashion_mnist", "cifar10", "cifar100"])
def test_image_loader_matches_keras_docstring(name):
    documented = pytest.importorskip(f"keras.datasets.{name}").load_data.__doc__
    (x_train, y_train), (x_test, y_test) = apply_by_name(
        ShapeFunctionCall(), f"keras.datasets.{name}.load_data"
    )
    for label, array in {"x_train": x_train, "y_train": y_train, "x_test": x_test, "y_test": y_test}.items():
        assert f"assert {label}.shape == {tuple(dim.size for dim in array.shape)}" in documented


def test_fetch_openml_returns_frame_by_default():
    run = ShapeFunctionCall()
    assert isinstance(apply_by_name(run, "sklearn.datasets.fetch_openml", "mnist_784")["data"], PandasValue)
    _, labels = apply_by_name(
        run, "sklearn.datasets.fetch_openml", "mnist_784", as_frame=False, return_X_y=True
    )
    assert to_dim(run.cx, apply_by_name(run, "numpy.max", labels)).size == 9
    assert isinstance(apply_by_name(run, "sklearn.datasets.fetch_openml", "titanic"), Unknown)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"names": ["a", "b", "c"]},
        {"names": ["a", "b"]},
        {"usecols": [0, 2]},
        {"usecols": [0, 2], "index_col": 0},
    ],
)
def test_read_csv(options):
    real = pytest.importorskip("pandas").read_csv(io.StringIO("1,2,3\n4,5,6\n"), **options)
    run = ShapeFunctionCall()
    table = run.call("pandas.read_csv", "data.csv", **options)
    run.check(table, real)
    assert (table.dims[1].size == real.shape[1]) == (len(options) == 1)
