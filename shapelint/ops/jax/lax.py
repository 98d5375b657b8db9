"""jax.lax, without its control flow, and the updates of `x.at[index]`."""

from contextlib import suppress

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.dims.poly import floordiv
from shapelint.ops.broadcast import broadcast_operands, require_fit
from shapelint.ops.coerce import to_axis, to_sequence
from shapelint.ops.common import replace_dim, require_rank, to_sizes
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import STORE_MISMATCH, MismatchError, UndecidedError, create_rank_error
from shapelint.ops.numpy.index import getitem
from shapelint.ops.numpy.ordering import top_k
from shapelint.ops.numpy.ufuncs import register_binary, register_unary
from shapelint.ops.registry import create_view, record_result, shape_function
from shapelint.values.arrays import Array, Dims, UnrankedShape
from shapelint.values.heap import Value

PREFIX = "jax.lax"
UNARY = "rsqrt sqrt exp log log1p tanh sin cos logistic erf square abs"
BINARY = "pow integer_pow complex"
UPDATES = "set add subtract multiply mul divide power min max"

for _name in UNARY.split():
    register_unary(_name, "f" if _name not in ("square", "abs") else None, PREFIX)
for _name in BINARY.split():
    register_binary(_name, "f" if _name == "complex" else None, PREFIX)
shape_function("top_k", PREFIX)(top_k)


@shape_function("select", PREFIX)
def select(cx: ShapeContext, pred: Array, on_true: Array, on_false: Array) -> Array:
    return broadcast_operands(cx, (pred, on_true, on_false), on_true.kind)


@shape_function(UPDATES, "jax.Array.at")
def update_at(
    cx: ShapeContext,
    a: Array,
    key: Value,
    values: Array,
    *,
    indices_are_sorted: Value = None,
    unique_indices: Value = None,
) -> Array:
    """The result has the shape of `a`, even if `key` or `values` cannot be checked."""
    try:
        part = record_result(cx, getitem(cx, a, key), "getitem", (a,), (a, key))
        require_fit(cx, part, values, STORE_MISMATCH)
    except UndecidedError:
        cx.record_unproved()
    result = Array(a.shape, a.kind)
    result.op = "scatter"  # the names of the methods are those of elementwise functions and reductions
    return result


def _check_window(cx: ShapeContext, operand: Array, window: Array, dims: Dims, window_dims: Dims) -> None:
    if len(dims) != len(window_dims):
        raise create_rank_error("bad-rank", (operand, window), (len(dims), len(window_dims)))
    for axis, (dim, size) in enumerate(zip(dims, window_dims, strict=True)):
        if cx.constraints.less(dim.size, size.size):
            message = "the slice {other} is larger than {x} {shape}" + f" along axis {axis}"
            raise MismatchError("store-mismatch", message, (operand, window), (dim, size))


def _check_start_indices(cx: ShapeContext, operand: Array, start_indices: Value) -> None:
    with suppress(UndecidedError):
        if (count := len(to_sequence(cx, start_indices))) != len(cx.dims(operand)):
            message = f"start_indices has length {count}, unlike the shape of {{x}} {{shape}}"
            raise MismatchError("bad-index", message, (operand,))


@shape_function("dynamic_slice", PREFIX)
def dynamic_slice(cx: ShapeContext, operand: Array, start_indices: Value, slice_sizes: Value) -> Array:
    result = create_view(operand, sizes := to_sizes(cx, slice_sizes))
    _check_window(cx, operand, result, cx.bind_rank(operand, len(sizes)), sizes)
    _check_start_indices(cx, operand, start_indices)
    return result


@shape_function("dynamic_slice_in_dim", PREFIX)
def dynamic_slice_in_dim(
    cx: ShapeContext, operand: Array, start_index: Value, slice_size: SymbolicInt, axis: Value = ZERO
) -> Array:
    sizes = replace_dim(cx.dims(operand), to_axis(cx, axis, operand), slice_size)
    return dynamic_slice(cx, operand, None, sizes)


@shape_function("dynamic_update_slice", PREFIX)
def dynamic_update_slice(cx: ShapeContext, operand: Array, update: Array, start_indices: Value) -> Array:
    dims, update_dims = cx.shape(operand), cx.shape(update)
    if not (isinstance(dims, UnrankedShape) or isinstance(update_dims, UnrankedShape)):
        _check_window(cx, operand, update, dims, update_dims)
    _check_start_indices(cx, operand, start_indices)
    return Array(operand.shape, operand.kind)


@shape_function("dynamic_update_slice_in_dim", PREFIX)
def dynamic_update_slice_in_dim(
    cx: ShapeContext, operand: Array, update: Array, start_index: Value, axis: Value
) -> Array:
    return dynamic_update_slice(cx, operand, update, None)


def _count_windows(cx: ShapeContext, dims: Dims, window: Dims, window_strides: Value, padding: Value) -> Dims:
    """Return the number of window positions along each of `dims`. `padding` is a mode or a pair an axis."""
    strides = to_sizes(cx, window_strides)
    if padding in ("SAME", "VALID"):
        extras = [size.size - 1 if padding == "SAME" else 0 for size in window]
    else:
        extras = [sum(dim.size for dim in to_sizes(cx, pair)) for pair in to_sequence(cx, padding)]
    if not len(dims) == len(window) == len(strides) == len(extras):
        raise UndecidedError
    counts = []
    for dim, size, stride, extra in zip(dims, window, strides, extras, strict=True):
        span = dim.size + extra - size.size
        if cx.constraints.less(span, 0) or cx.constraints.less(stride.size, 1):
            raise UndecidedError
        count = floordiv(span, stride.size) + 1
        counts.append(dim if count == dim.size else SymbolicInt(count, cx.site))
    return tuple(counts)


@shape_function("reduce_window", PREFIX)
def reduce_window(
    cx: ShapeContext,
    operand: Array,
    init_value: Value,
    computation: Value,
    window_dimensions: Value,
    window_strides: Value,
    padding: Value,
) -> Array:
    window = to_sizes(cx, window_dimensions)
    dims = require_rank(cx, operand, len(window), len(window))
    return Array(_count_windows(cx, dims, window, window_strides, padding), operand.kind)


def _get_layouts(rank: int, dimension_numbers: Value) -> tuple[str, str, str]:
    """Return the axis letters of the input, the kernel and the output, such as "NHWC"."""
    match dimension_numbers:
        case None:
            spatial = "0123456789"[: rank - 2]
            return f"NC{spatial}", f"OI{spatial}", f"NC{spatial}"
        case (str(inputs), str(kernel), str(outputs)) if (
            {"N", "C"} <= set(inputs) == set(outputs)
            and set(kernel) == set(inputs) - {"N", "C"} | {"O", "I"}
            and len(inputs) == len(kernel) == len(outputs) == len(set(kernel))
        ):
            return inputs, kernel, outputs
    raise UndecidedError


@shape_function("conv conv_general_dilated", PREFIX)
def convolve(
    cx: ShapeContext,
    lhs: Array,
    rhs: Array,
    window_strides: Value,
    padding: Value,
    *,
    dimension_numbers: Value = None,
) -> Array:
    layouts = _get_layouts(len(require_rank(cx, rhs, 2)), dimension_numbers)
    rank = len(layouts[0])
    inputs, kernel = (
        dict(zip(layout, require_rank(cx, operand, rank, rank), strict=False))
        for layout, operand in zip(layouts, (lhs, rhs), strict=False)
    )
    message = "{x} {shape} has {a} channels but the kernel {y} {other} takes {b}"
    cx.unify_dims(inputs["C"], kernel["I"], "matmul-mismatch", message, lhs, rhs)
    letters = [letter for letter in layouts[1] if letter not in "OI"]
    image, window = (tuple(dims[letter] for letter in letters) for dims in (inputs, kernel))
    counts = _count_windows(cx, image, window, window_strides, padding)
    outputs = {"N": inputs["N"], "C": kernel["O"]} | dict(zip(letters, counts, strict=True))
    result = Array(tuple(outputs[letter] for letter in layouts[2]), "f")
    result.has_product_shape = True
    return result
