"""`rearrange`, `reduce`, `repeat` and `einsum`.

The first three are recorded as the reshapes, reduction and transpose that einops itself performs, so the
rules about axes see the same operations as in plain NumPy. `axes_lengths` has (name, size) pairs.
"""

from collections.abc import Sequence
from itertools import count

from shapelint.dims.dim import SymbolicInt, compute_product, create_inferred_dim
from shapelint.ops.coerce import to_array, to_dim
from shapelint.ops.common import to_ndarray
from shapelint.ops.context import ShapeContext
from shapelint.ops.einops.patterns import (
    PREFIX,
    Group,
    expand_ellipsis,
    get_anonymous_size,
    get_names,
    parse_groups,
    parse_pattern,
)
from shapelint.ops.errors import MismatchError, UndecidedError, escape_template, format_rank
from shapelint.ops.numpy.einsum import contract_operands
from shapelint.ops.numpy.reduce import reduce_axes
from shapelint.ops.numpy.reshape import get_reshaped_dims, permute_axes
from shapelint.ops.numpy.subscripts import ELLIPSIS, Subscripts
from shapelint.ops.registry import create_view, record_result, shape_function
from shapelint.values.arrays import Array, Dims, UnrankedShape
from shapelint.values.containers import Dict
from shapelint.values.heap import Value

type Sizes = dict[str, SymbolicInt]  # by axis name

_REDUCTION_KINDS = frozendict(sum="", prod="", max="", min="", mean="f", any="b", all="b")


def _bind_pattern_rank(cx: ShapeContext, tensor: Array, groups: list[Group]) -> Dims:
    """Return the dimensions of `tensor`. An unranked one takes its rank and axis names from `groups`."""
    rank, has_ellipsis = len(groups) - (ELLIPSIS in groups), ELLIPSIS in groups
    shape = cx.shape(tensor)
    if isinstance(shape, UnrankedShape) and not has_ellipsis and shape.min_rank <= rank:
        for axis, group in enumerate(groups):
            if len(group) == 1 and shape.root is shape and not shape.axes.keys() & {axis, axis - rank}:
                shape.axes[axis] = create_inferred_dim(cx.site, group[0].partition("#")[0])
    dims = cx.dims(tensor) if has_ellipsis else cx.bind_rank(tensor, rank)
    if len(dims) < rank or (len(dims) > rank and not has_ellipsis):
        expected = f"at least {rank}" if has_ellipsis else rank
        message = f"{{x}} {{shape}} has {format_rank(len(dims))} but the pattern has {expected}"
        raise MismatchError("bad-rank", message, (tensor,))
    return dims


def _split_dim(cx: ShapeContext, tensor: Array, dim: SymbolicInt, names: Sequence[str], sizes: Sizes) -> None:
    """Unify `dim` with the product of the axes in `names`, and add the size that is missing to `sizes`."""
    for factor in dim.factors:
        # An axis that an earlier pattern merged keeps its identity, so a change of order can be reported.
        given = sizes.get(factor.name) if factor.name in names else None
        if given is not None and cx.constraints.equal(given.size, factor.size):
            sizes[factor.name] = factor
    missing = [name for name in names if name not in sizes]
    label = escape_template(" ".join(name.partition("#")[0] for name in names))
    if len(missing) > 1:
        message = (
            f"the pattern splits an axis of {{x}} {{shape}} into ({label}), with {len(missing)} unknown sizes"
        )
        raise MismatchError("bad-size", message, (tensor,))
    known = compute_product((sizes[name] for name in names if name in sizes), cx.site)
    prefix = f"axis ({label}) of {{x}} {{shape}} has size {{a}}, "
    if not missing:
        cx.unify_dims(dim, known, "reshape-mismatch", prefix + "not {b}", tensor)
    elif known.size == 1:
        sizes[missing[0]] = dim
    else:
        try:
            _, rest = cx.dims(Array(get_reshaped_dims(cx, Array((dim,)), (known, SymbolicInt(-1)))))
        except MismatchError as error:
            error.message, error.operands = prefix + "which is not a multiple of {b}", (tensor,)
            raise
        cx.constraints.assume_equal(dim.size, known.size * rest.size, cx.site)
        sizes[missing[0]] = rest


def _check_names(left: list[str], right: list[str], may_remove: bool, may_add: bool) -> None:
    for names in (left, right):
        for name in (name for name in names if names.count(name) > 1):
            raise MismatchError("bad-axis", f"axis '{name}' is repeated in the pattern")
    for names, others, is_allowed, side in (
        (left, right, may_remove, "left"),
        (right, left, may_add, "right"),
    ):
        for name in (name for name in names if name not in others and not is_allowed):
            message = f"axis '{name.partition('#')[0]}' is only on the {side} side of the pattern"
            raise MismatchError("bad-axis", message)


def _get_given_sizes(cx: ShapeContext, names: list[str], axes_lengths: Value) -> Sizes:
    sizes = {name: SymbolicInt(size, cx.site) for name in names if (size := get_anonymous_size(name))}
    for pair in axes_lengths if type(axes_lengths) is tuple else ():
        if not (type(pair) is tuple and len(pair) == 2 and isinstance(pair[0], str)):
            raise UndecidedError
        if pair[0] not in names:
            raise MismatchError("bad-axis", f"axis '{escape_template(pair[0])}' is not in the pattern")
        sizes[pair[0]] = to_dim(cx, pair[1])
    return sizes


def _record_reshape(cx: ShapeContext, source: Array, dims: Dims) -> Array:
    return record_result(cx, create_view(source, dims), "reshape", (source,), (source, dims))


def _transform(cx: ShapeContext, tensor: Array, pattern: Value, axes_lengths: Value, mode: str) -> Array:
    """`mode` is "rearrange", "repeat" or the name of a reduction."""
    left, right = parse_pattern(pattern)
    left_names, right_names = get_names(left), get_names(right)
    _check_names(left_names, right_names, mode in _REDUCTION_KINDS, mode == "repeat")
    if (ELLIPSIS in left_names or ELLIPSIS in right_names) and ELLIPSIS not in left:
        raise UndecidedError
    sizes = _get_given_sizes(cx, left_names + right_names, axes_lengths)
    dims = _bind_pattern_rank(cx, tensor, left)
    inputs, outputs = (expand_ellipsis(groups, len(dims) - len(left) + 1) for groups in (left, right))
    for dim, group in zip(dims, inputs, strict=True):
        _split_dim(cx, tensor, dim, group, sizes)
    names, result_names = get_names([*inputs]), get_names([*outputs])
    for name in result_names:
        if name not in sizes:
            raise MismatchError("bad-size", f"the size of the new axis '{name}' is not given")
    for name, dim in sizes.items():
        if name.isidentifier() and dim.site is not None:
            dim.name = dim.name or name

    result = to_ndarray(tensor)
    if any(len(group) != 1 for group in inputs):
        result = _record_reshape(cx, result, tuple(sizes[name] for name in names))
    if removed := tuple(SymbolicInt(axis) for axis, name in enumerate(names) if name not in result_names):
        kind = _REDUCTION_KINDS[mode] or ("f" if result.kind == "f" else "")
        result = record_result(
            cx, reduce_axes(cx, result, removed, False, kind), mode, (result,), (result, removed)
        )
    kept = [name for name in names if name in result_names]
    order = tuple(kept.index(name) for name in result_names if name in kept)
    if order != tuple(sorted(order)):
        result = record_result(cx, permute_axes(cx, result, order), "transpose", (result,), (result,))
    if len(kept) < len(result_names):
        repeated = Array(tuple(sizes[name] for name in result_names), result.kind)
        result = record_result(cx, repeated, "repeat", (result,), (result,))
    merged = tuple(compute_product((sizes[name] for name in group), cx.site) for group in outputs)
    return _record_reshape(cx, result, merged) if result is tensor or merged != result.shape else result


@shape_function("rearrange", PREFIX)
def rearrange(cx: ShapeContext, tensor: Array, pattern: Value, axes_lengths: Value = ()) -> Array:
    return _transform(cx, tensor, pattern, axes_lengths, "rearrange")


@shape_function("repeat", PREFIX)
def repeat(cx: ShapeContext, tensor: Array, pattern: Value, axes_lengths: Value = ()) -> Array:
    return _transform(cx, tensor, pattern, axes_lengths, "repeat")


@shape_function("reduce", PREFIX)
def reduce(
    cx: ShapeContext, tensor: Array, pattern: Value, reduction: Value, axes_lengths: Value = ()
) -> Array:
    if not isinstance(reduction, str) or reduction not in _REDUCTION_KINDS:
        raise UndecidedError
    return _transform(cx, tensor, pattern, axes_lengths, reduction)


@shape_function("einsum", PREFIX)
def einsum(cx: ShapeContext, first: Value, *rest: Value) -> Array:
    *tensors, pattern = first, *rest
    if not isinstance(pattern, str) or pattern.count("->") != 1 or "(" in pattern:
        raise UndecidedError
    left, right = pattern.split("->")
    terms = [tuple(term.split()) for term in (*left.split(","), right)]
    is_valid = all(name.isidentifier() or name == ELLIPSIS for term in terms for name in term)
    if not is_valid or any(term.count(ELLIPSIS) > 1 for term in terms):
        raise UndecidedError
    subscripts = Subscripts(tuple(terms[:-1]), terms[-1])
    return contract_operands(cx, subscripts, [to_array(cx, tensor) for tensor in tensors], cx.uses_jax)


@shape_function("parse_shape", PREFIX)
def parse_shape(cx: ShapeContext, x: Array, pattern: Value) -> Value:
    groups: list[Group] = parse_groups(pattern, count()) if isinstance(pattern, str) else [()]
    if not all(group == ELLIPSIS or (len(group) == 1 and group[0].isidentifier()) for group in groups):
        raise UndecidedError
    dims = _bind_pattern_rank(cx, x, groups)
    names = get_names([*expand_ellipsis(groups, len(dims) - len(groups) + 1)])
    result = Dict()
    result.update((name, dim) for name, dim in zip(names, dims, strict=False) if name[0] not in "._")
    return result
