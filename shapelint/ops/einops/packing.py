"""`pack` and `unpack`, whose patterns have one "*" for any number of axes."""

from shapelint.dims.dim import SymbolicInt, compute_product
from shapelint.ops.coerce import to_array, to_dim, to_sequence
from shapelint.ops.common import create_recorded_array, replace_dim, require_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.einops.patterns import PREFIX
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.joins import concatenate
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array
from shapelint.values.containers import List, create_exact_items
from shapelint.values.heap import Value


def _parse_pattern(pattern: Value) -> tuple[int, int]:
    """Return the number of axes before and after the "*"."""
    words = pattern.split() if isinstance(pattern, str) else []
    if words.count("*") != 1:
        raise UndecidedError
    return words.index("*"), len(words) - words.index("*") - 1


@shape_function("pack", PREFIX)
def pack(cx: ShapeContext, tensors: Value, pattern: Value) -> Value:
    before, after = _parse_pattern(pattern)
    parts, shapes = [], []
    for tensor in (to_array(cx, item) for item in to_sequence(cx, tensors)):
        dims = require_rank(cx, tensor, before + after)
        end = len(dims) - after
        shapes.append(dims[before:end])
        flat_dims = (*dims[:before], compute_product(shapes[-1], cx.site), *dims[end:])
        parts.append(create_recorded_array(cx, "reshape", flat_dims, tensor.kind, tensor))
        parts[-1].name = tensor.name
    return concatenate(cx, tuple(parts), SymbolicInt(before)), List(create_exact_items(shapes))


@shape_function("unpack", PREFIX)
def unpack(cx: ShapeContext, tensor: Array, packed_shapes: Value, pattern: Value) -> Value:
    before, after = _parse_pattern(pattern)
    dims = require_rank(cx, tensor, before + after + 1, before + after + 1)
    items = to_sequence(cx, packed_shapes)
    shapes = [tuple(to_dim(cx, size) for size in to_sequence(cx, item)) for item in items]
    if any(cx.constraints.less(dim.size, 0) for shape in shapes for dim in shape):
        raise UndecidedError  # a size of -1 takes what the others leave
    total = SymbolicInt(sum(compute_product(shape).size for shape in shapes), cx.site)
    message = "the packed axis of {x} {shape} has size {a}, but packed_shapes add up to {b}"
    cx.unify_dims(dims[before], total, "reshape-mismatch", message, tensor)
    parts = (
        create_recorded_array(cx, "unpack", replace_dim(dims, before, *shape), tensor.kind, tensor)
        for shape in shapes
    )
    return List(create_exact_items(parts))
