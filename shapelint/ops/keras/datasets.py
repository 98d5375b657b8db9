"""Keras's image data sets, its image layout setting, and `to_categorical`."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.common import create_recorded_array, get_ndarray_dims
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.registry import shape_function
from shapelint.ops.sklearn.datasets import create_labels
from shapelint.values.arrays import Array
from shapelint.values.heap import Value

# The training example count, an image's shape with channels last, a label's shape, and the class count.
IMAGE_DATASETS = {
    "mnist": (60000, (28, 28), (), 10),
    "fashion_mnist": (60000, (28, 28), (), 10),
    "cifar10": (50000, (32, 32, 3), (1,), 10),
    "cifar100": (50000, (32, 32, 3), (1,), 100),
}
TEST_EXAMPLE_COUNT = 10000
DATA_FORMATS = ("channels_last", "channels_first")
_DATA_FORMAT_KEY = "keras.image_data_format"  # in `cx.bindings`


@shape_function("backend.set_image_data_format config.set_image_data_format", "keras")
def set_image_data_format(cx: ShapeContext, data_format: Value) -> Value:
    cx.heap.write(cx.bindings, _DATA_FORMAT_KEY, data_format)
    return None


@shape_function("backend.image_data_format config.image_data_format", "keras")
def image_data_format(cx: ShapeContext) -> Value:
    """Unless the program sets it, `~/.keras/keras.json` does, so a finding must hold for both formats."""
    if not isinstance(cx.bindings.get(_DATA_FORMAT_KEY), str):
        set_image_data_format(cx, DATA_FORMATS[cx.choose_assumption(None, len(DATA_FORMATS))])
    return cx.bindings[_DATA_FORMAT_KEY]


def _register_dataset(name: str) -> None:
    @shape_function("load_data", f"keras.datasets.{name}")
    def load_data(cx: ShapeContext, *, path: Value = None) -> Value:
        training_count, image_shape, label_shape, class_count = IMAGE_DATASETS[name]
        image, label = (
            [SymbolicInt(size, cx.site) for size in sizes] for sizes in (image_shape, label_shape)
        )
        if len(image) == 3 and image_data_format(cx) == "channels_first":
            image.insert(0, image.pop())
        classes = SymbolicInt(class_count, cx.site)
        return tuple(
            (
                create_recorded_array(cx, "dataset", (count, *image), "i"),
                create_labels(cx, (count, *label), classes),
            )
            for count in (SymbolicInt(training_count, cx.site), SymbolicInt(TEST_EXAMPLE_COUNT, cx.site))
        )


for _name in IMAGE_DATASETS:
    _register_dataset(_name)


@shape_function("to_categorical np_utils.to_categorical", "keras.utils")
def to_categorical(cx: ShapeContext, x: Array, num_classes: SymbolicInt | None = None) -> Array:
    dims = get_ndarray_dims(cx, x)
    if len(dims) > 1 and cx.constraints.equal(dims[-1].size, 1) is None:
        raise UndecidedError  # a last axis of size 1 is dropped
    kept = dims[:-1] if len(dims) > 1 and cx.is_one(dims[-1]) else dims
    given = None if num_classes is None or num_classes.size == 0 else num_classes
    return create_array(cx, (*kept, given or x.classes or cx.create_unknown_dim()), "f")
