"""scikit-learn's `make_*` functions. Older releases take every argument by position, so these do too."""

from shapelint.dims.dim import ONE, SymbolicInt
from shapelint.ops.coerce import is_single, to_array, to_dim, to_sequence
from shapelint.ops.common import require_rank, to_sizes
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.registry import shape_function
from shapelint.ops.sklearn.datasets import PREFIX, create_labels
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.heap import Value

TWO, THREE, TEN, TWENTY, HUNDRED = map(SymbolicInt, (2, 3, 10, 20, 100))


def _copy_default_dim(cx: ShapeContext, size: SymbolicInt) -> SymbolicInt:
    """Return a copy of `size` if it is a shared default, so that the program's name for it stays local."""
    return size if size.site else SymbolicInt(size.size, cx.site, size.name)


def _create_dataset(
    cx: ShapeContext, examples: SymbolicInt, features: SymbolicInt, classes: SymbolicInt | None
) -> tuple[Array, Array]:
    examples = _copy_default_dim(cx, examples)
    data = create_array(cx, (examples, _copy_default_dim(cx, features)), "f")
    if classes is None:
        return data, Array((examples,), "f")
    # With few examples a class may be missing.
    complete = not cx.constraints.less(examples.size, 4 * classes.size)
    return data, create_labels(cx, (examples,), _copy_default_dim(cx, classes) if complete else None)


def _get_sample_count(cx: ShapeContext, n_samples: Value) -> SymbolicInt:
    if isinstance(n_samples, Unknown) or is_single(cx, n_samples):
        return to_dim(cx, n_samples)
    return SymbolicInt(sum(count.size for count in to_sizes(cx, n_samples)), cx.site)


@shape_function("make_moons make_circles", PREFIX)
def make_moons(
    cx: ShapeContext,
    n_samples: Value = HUNDRED,
    shuffle: Value = None,
    noise: Value = None,
    random_state: Value = None,
    factor: Value = None,
) -> Value:
    return _create_dataset(cx, _get_sample_count(cx, n_samples), TWO, TWO)


@shape_function("make_blobs", PREFIX)
def make_blobs(
    cx: ShapeContext,
    n_samples: Value = HUNDRED,
    n_features: SymbolicInt = TWO,
    centers: Value = None,
    cluster_std: Value = None,
    center_box: Value = None,
    shuffle: Value = None,
    random_state: Value = None,
) -> Value:
    if centers is None:
        listed = not (isinstance(n_samples, Unknown) or is_single(cx, n_samples))
        classes = SymbolicInt(len(to_sequence(cx, n_samples))) if listed else THREE
    elif is_single(cx, centers):
        classes = to_dim(cx, centers)
    elif isinstance(centers, Unknown):
        classes, n_features = (
            cx.create_unknown_dim(),
            cx.create_unknown_dim(),
        )  # a count, or the centres themselves
    else:
        classes, n_features = require_rank(cx, to_array(cx, centers), 2, 2)
    return _create_dataset(cx, _get_sample_count(cx, n_samples), n_features, classes)


@shape_function("make_classification", PREFIX)
def make_classification(
    cx: ShapeContext,
    n_samples: SymbolicInt = HUNDRED,
    n_features: SymbolicInt = TWENTY,
    n_informative: Value = None,
    n_redundant: Value = None,
    n_repeated: Value = None,
    n_classes: SymbolicInt = TWO,
    n_clusters_per_class: Value = None,
    weights: Value = None,
    flip_y: Value = None,
    class_sep: Value = None,
    hypercube: Value = None,
    shift: Value = None,
    scale: Value = None,
    shuffle: Value = None,
    random_state: Value = None,
) -> Value:
    return _create_dataset(cx, n_samples, n_features, n_classes)


@shape_function("make_gaussian_quantiles", PREFIX)
def make_gaussian_quantiles(
    cx: ShapeContext,
    mean: Array | None = None,
    cov: Value = None,
    n_samples: SymbolicInt = HUNDRED,
    n_features: SymbolicInt = TWO,
    n_classes: SymbolicInt = THREE,
    shuffle: Value = None,
    random_state: Value = None,
) -> Value:
    return _create_dataset(cx, n_samples, n_features, n_classes)


@shape_function("make_regression", PREFIX)
def make_regression(
    cx: ShapeContext,
    n_samples: SymbolicInt = HUNDRED,
    n_features: SymbolicInt = HUNDRED,
    n_informative: Value = None,
    n_targets: SymbolicInt = ONE,
    bias: Value = None,
    effective_rank: Value = None,
    tail_strength: Value = None,
    noise: Value = None,
    shuffle: Value = None,
    coef: bool = False,
    random_state: Value = None,
) -> Value:
    data, _ = _create_dataset(cx, n_samples, n_features, None)

    def create_targets(length: SymbolicInt) -> Array:
        if cx.value(n_targets) is None or cx.is_one(length):
            return Array(UnrankedShape(cx.site), "f")
        return Array((length,) if cx.is_one(n_targets) else (length, n_targets), "f")

    return (data, *map(create_targets, cx.dims(data)[: 1 + coef]))


@shape_function("make_multilabel_classification", PREFIX)
def make_multilabel_classification(
    cx: ShapeContext,
    n_samples: SymbolicInt = HUNDRED,
    n_features: SymbolicInt = TWENTY,
    n_classes: SymbolicInt = SymbolicInt(5),  # noqa: B008
    n_labels: Value = None,
    length: Value = None,
    allow_unlabeled: Value = None,
    *,
    random_state: Value = None,
) -> Value:
    data, _ = _create_dataset(cx, n_samples, n_features, None)
    return data, Array((cx.dims(data)[0], _copy_default_dim(cx, n_classes)), "i")


@shape_function("make_friedman1", PREFIX)
def make_friedman1(
    cx: ShapeContext,
    n_samples: SymbolicInt = HUNDRED,
    n_features: SymbolicInt = TEN,
    noise: Value = None,
    random_state: Value = None,
) -> Value:
    return _create_dataset(cx, n_samples, n_features, None)


@shape_function("make_friedman2 make_friedman3", PREFIX)
def make_friedman(
    cx: ShapeContext, n_samples: SymbolicInt = HUNDRED, noise: Value = None, random_state: Value = None
) -> Value:
    return _create_dataset(cx, n_samples, SymbolicInt(4), None)


@shape_function("make_swiss_roll make_s_curve", PREFIX)
def make_manifold(
    cx: ShapeContext, n_samples: SymbolicInt = HUNDRED, noise: Value = None, random_state: Value = None
) -> Value:
    if cx.is_one(n_samples):
        raise UndecidedError  # the positions are squeezed
    return _create_dataset(cx, n_samples, THREE, None)
