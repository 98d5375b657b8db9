"""The same elements in another shape: reshapes, transposes, and adding or dropping axes."""

from shapelint.dims.constraints import Verdict
from shapelint.dims.dim import ONE, SymbolicInt, compute_product
from shapelint.dims.poly import Kind, Symbol, divide_exactly, floordiv, get_symbols
from shapelint.ops.arguments import check_shape, is_known_array
from shapelint.ops.coerce import is_single, to_axes, to_axis, to_dim, to_sequence, to_shape
from shapelint.ops.common import get_element_count
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, format_rank
from shapelint.ops.registry import ATTRIBUTES, create_view, shape_function
from shapelint.values.arrays import Array, Dims, Shape, UnrankedShape
from shapelint.values.heap import Value

RULE = "reshape-mismatch"
_CANNOT_RESHAPE = "{x} {shape} cannot be reshaped to {other}: "


def get_reshaped_dims(cx: ShapeContext, a: Array, target: Shape) -> Shape:
    if isinstance(target, UnrankedShape):
        return target
    free = [i for i, dim in enumerate(target) if cx.constraints.less(dim.size, 0)]
    operands = a, Array(target)
    operands[1].call = cx.call
    if len(free) > 1:
        raise MismatchError(RULE, _CANNOT_RESHAPE + "only one dimension can be -1", operands)
    given = compute_product((dim for i, dim in enumerate(target) if i not in free), cx.site)
    shape = cx.shape(a)
    if _is_axis_permutation(target) and (
        isinstance(shape, UnrankedShape) or (len(shape) == len(target) and 0 not in map(cx.value, shape))
    ):
        message = _CANNOT_RESHAPE + "that shape has no elements; `transpose` is what permutes axes"
        raise MismatchError(RULE, message, operands)
    if isinstance(shape, UnrankedShape):
        return tuple(cx.create_unknown_dim() if i in free else dim for i, dim in enumerate(target))
    total = compute_product(shape, cx.site)
    if not free:
        _require_same_count(cx, operands, total, given)
        return target
    if cx.value(total) == cx.value(given) == 0:
        return UnrankedShape(cx.site)  # NumPy raises, but the cause is an empty input and not the shapes
    rest = _infer_free_dim(cx, operands, shape, total, given)
    return tuple(rest if i in free else dim for i, dim in enumerate(target))


def _is_axis_permutation(dims: Dims) -> bool:
    return len(dims) > 1 and {dim.size for dim in dims} == set(range(len(dims)))


def _require_same_count(
    cx: ShapeContext, operands: tuple[Array, Array], total: SymbolicInt, given: SymbolicInt
) -> None:
    source_count, target_count = cx.constraints.resolve(total.size), cx.constraints.resolve(given.size)
    # Shared factors cancel: a batch is not empty.
    for factor in given.factors or (given,):
        size = cx.constraints.resolve(factor.size)
        if not isinstance(size, int):
            left, right = divide_exactly(source_count, size), divide_exactly(target_count, size)
            if left is not None and right is not None:
                source_count, target_count = left, right
    if not cx.constraints.equal(source_count, target_count):
        cx.record_unproved()
    verdict = cx.constraints.unify_dims(source_count, target_count, cx.site)
    # Flattening a batch of one is common, so a symbolic count conflicts with 1 only if it must exceed 1.
    if verdict is not Verdict.FITS:
        message = _CANNOT_RESHAPE + "it has {a} elements, not {b}"
        raise MismatchError(RULE, message, operands, (total, given), verdict is Verdict.COINCIDES)


def _infer_free_dim(
    cx: ShapeContext, operands: tuple[Array, Array], dims: Dims, total: SymbolicInt, given: SymbolicInt
) -> SymbolicInt:
    constraints = cx.constraints
    source_count, step = constraints.resolve(total.size), constraints.resolve(given.size)
    size = divide_exactly(source_count, step) if step != 0 else None
    if size is None and isinstance(step, int) and (isinstance(source_count, int) or step == 0):
        message = _CANNOT_RESHAPE + "it has {a} elements, not a multiple of {b}"
        raise MismatchError(RULE, message, operands, (total, given))
    if size is None:
        nominal = constraints.nominal_value(source_count), constraints.nominal_value(step)
        if any(symbol.kind is Kind.VARYING for symbol in get_symbols(source_count) + get_symbols(step)):
            return SymbolicInt(
                Symbol(Kind.VARYING, "", cx.site, nominal_value=divide_exactly(*nominal)).size, cx.site
            )
        learnable = any(symbol.kind is Kind.INFERRED for symbol in get_symbols(source_count))
        return cx.create_unknown_dim() if learnable else SymbolicInt(floordiv(source_count, step), cx.site)
    # Keep the identity of the sizes that the -1 stands for.
    taken = given.factors or (given,)
    others = compute_product(
        (f for f in total.factors or (total,) if not any(f is t for t in taken)), cx.site
    )
    if constraints.equal(others.size, size):
        return others
    return next((dim for dim in dims if constraints.equal(dim.size, size)), SymbolicInt(size, cx.site))


@shape_function("reshape")
def reshape(
    cx: ShapeContext,
    a: Array,
    shape: Shape | None = None,
    order: Value = None,
    *,
    newshape: Shape | None = None,
) -> Array:
    target = newshape if shape is None else shape
    if target is None:
        raise UndecidedError
    if a.is_matrix and (isinstance(target, UnrankedShape) or len(target) != 2):
        raise UndecidedError
    return create_view(a, get_reshaped_dims(cx, a, target))


@shape_function(".reshape")
def reshape_method(cx: ShapeContext, a: Array, *shape: Value) -> Array:
    if is_known_array(cx, a):
        check_shape(cx, shape[0] if len(shape) == 1 else shape, "reshape: shape")
    if len(shape) == 1:
        return reshape(cx, a, to_shape(cx, shape[0]))
    return reshape(cx, a, tuple(to_dim(cx, size) for size in shape) if shape else None)


@shape_function("ravel")
def ravel(cx: ShapeContext, a: Array, order: Value = None) -> Array:
    return create_view(a, (get_element_count(cx, a),))


@shape_function(".ravel .flatten")
def flatten(cx: ShapeContext, a: Array, order: Value = None) -> Array:
    flat = ravel(cx, a)
    return create_view(a, (ONE, *cx.dims(flat))) if a.is_matrix else flat


def permute_axes(cx: ShapeContext, a: Array, order: tuple[int, ...]) -> Array:
    dims = cx.dims(a)
    result = create_view(a, tuple(dims[axis] for axis in order))
    result.op, result.axes, result.has_product_shape = "transpose", order, a.has_product_shape
    return result


@shape_function("transpose permute_dims")
def transpose(cx: ShapeContext, a: Array, axes: Value = None) -> Array:
    if axes is None:
        return permute_axes(cx, a, tuple(reversed(range(len(cx.dims(a))))))
    given = (axes,) if is_single(cx, axes) else to_sequence(cx, axes)
    if a.op == "load" and len(given) <= 2 and isinstance(cx.shape(a), UnrankedShape):
        raise UndecidedError  # it may be a tensor, which swaps two axes of any number, or no array at all
    if len(given) != len(cx.bind_rank(a, len(given))):
        message = f"transpose: {{x}} {{shape}} has {format_rank(len(cx.dims(a)))} but axes has {len(given)}"
        raise MismatchError("bad-axis", message, (a,))
    return permute_axes(cx, a, to_axes(cx, given, a))


@shape_function(".transpose")
def transpose_method(cx: ShapeContext, a: Array, *axes: Value) -> Array:
    return transpose(cx, a, axes[0] if len(axes) == 1 else axes or None)


@shape_function(".T", table=ATTRIBUTES)
def get_transpose(cx: ShapeContext, a: Array) -> Array:
    return transpose(cx, a)


@shape_function("swapaxes .swapaxes")
def swapaxes(cx: ShapeContext, a: Array, axis1: Value, axis2: Value) -> Array:
    order = list(range(len(cx.dims(a))))
    i, j = to_axis(cx, axis1, a), to_axis(cx, axis2, a)
    order[i], order[j] = j, i
    return permute_axes(cx, a, tuple(order))


@shape_function("expand_dims")
def expand_dims(cx: ShapeContext, a: Array, axis: Value) -> Array:
    dims = cx.dims(a)
    rank = len(dims) + (1 if isinstance(axis, SymbolicInt) else len(to_sequence(cx, axis)))
    added = to_axes(cx, axis, a, rank)
    rest = iter(dims)
    return create_view(a, tuple(ONE if i in added else next(rest) for i in range(rank)))


@shape_function("squeeze .squeeze")
def squeeze(cx: ShapeContext, a: Array, axis: Value = None) -> Array:
    dims = cx.dims(a)
    if a.is_matrix or (not dims and axis is not None):
        raise UndecidedError
    if axis is None:
        if any(cx.constraints.equal(d.size, 1) is None and not cx.constraints.is_many(d.size) for d in dims):
            raise UndecidedError
        return create_view(a, tuple(dim for dim in dims if not cx.is_one(dim)))
    axes = to_axes(cx, axis, a)
    for i in axes:
        if cx.constraints.equal(dims[i].size, 1) is None and not cx.constraints.is_example(dims[i].size):
            cx.constraints.assume_equal(dims[i].size, 1, cx.site)  # an explicit axis asserts a size of 1
            continue
        cx.unify_dims(
            dims[i], ONE, "bad-axis", f"squeeze: axis {i} of {{x}} {{shape}} has size {{a}}, not 1", a
        )
    return create_view(a, tuple(dim for i, dim in enumerate(dims) if i not in axes))
