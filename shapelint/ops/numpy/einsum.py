"""Einstein summation."""

from shapelint.ops.broadcast import broadcast_dims
from shapelint.ops.coerce import to_array, to_int, to_sequence
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, format_rank
from shapelint.ops.kinds import get_common_kind
from shapelint.ops.numpy.subscripts import ELLIPSIS, Subscripts, parse_subscripts
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims
from shapelint.values.heap import Value

RULE = "matmul-mismatch"
Sizes = dict[str, tuple[Dims, Array]]  # for each label, its sizes and the operand that gave them


def _parse_sublist(cx: ShapeContext, labels: Value) -> tuple[str, ...]:
    numbers = [None if item is Ellipsis else to_int(cx, item) for item in to_sequence(cx, labels)]
    if numbers.count(None) > 1 or not all(n is None or 0 <= n < 52 for n in numbers):
        raise UndecidedError
    return tuple(ELLIPSIS if n is None else f"{n:02}" for n in numbers)


def _parse_arguments(cx: ShapeContext, given: tuple[Value, ...]) -> tuple[Subscripts, tuple[Value, ...]]:
    if isinstance(given[0], str):
        subscripts = parse_subscripts(given[0])
        if subscripts is None:
            raise UndecidedError
        return subscripts, given[1:]
    if not isinstance(given[0], Array) or len(given) < 2:
        raise UndecidedError
    inputs = tuple(_parse_sublist(cx, labels) for labels in given[1::2])
    output = _parse_sublist(cx, given[-1]) if len(given) % 2 else None
    return Subscripts(inputs, output), given[0 : 2 * len(inputs) : 2]


def _get_label_dims(cx: ShapeContext, a: Array, labels: tuple[str, ...]) -> dict[str, Dims]:
    named = len(labels) - (ELLIPSIS in labels)
    dims = cx.dims(a) if ELLIPSIS in labels else cx.bind_rank(a, named)
    if len(dims) < named or (len(dims) > named and ELLIPSIS not in labels):
        message = f"{{x}} {{shape}} has {format_rank(len(dims))} but its subscripts name {named}"
        raise MismatchError("bad-rank", f"einsum: {message}", (a,))
    sizes: dict[str, Dims] = {}
    unnamed = len(dims) - named
    for label in labels:
        width = unnamed if label == ELLIPSIS else 1
        own, dims = dims[:width], dims[width:]
        if label in sizes:
            message = f"einsum: subscript '{label}' has sizes {{a}} and {{b}} in {{x}} {{shape}}"
            own = (cx.unify_dims(sizes[label][0], own[0], RULE, message, a),)
        sizes[label] = own
    return sizes


def _broadcast_label(cx: ShapeContext, sizes: Sizes, label: str, dims: Dims, operand: Array) -> None:
    before, source = sizes.get(label, ((), operand))
    try:
        # Between operands, a size of 1 broadcasts under any label.
        grown = broadcast_dims(cx, before, dims, source, operand)
    except MismatchError as error:
        error.rule = error.rule if label == ELLIPSIS else RULE
        error.message = (
            f"einsum: subscript '{label}' is {{a}} in {{x}} {{shape}} but {{b}} in {{y}} {{other}}"
        )
        raise
    sizes[label] = grown, source if grown == before else operand


def _get_output_labels(subscripts: Subscripts) -> tuple[str, ...]:
    used = [label for labels in subscripts.inputs for label in labels]
    if subscripts.output is None:
        return (ELLIPSIS, *sorted(label for label in used if used.count(label) == 1 and label != ELLIPSIS))
    for label in subscripts.output:
        if subscripts.output.count(label) > 1:
            raise MismatchError("bad-axis", f"einsum: output subscript '{label}' is repeated")
        if label not in used and label != ELLIPSIS:
            raise MismatchError("bad-axis", f"einsum: output subscript '{label}' is in no operand")
    return subscripts.output


@shape_function("einsum")
def einsum(cx: ShapeContext, first: Value, *rest: Value, optimize: Value = False) -> Array:
    subscripts, given = _parse_arguments(cx, (first, *rest))
    operands = [to_array(cx, operand) for operand in given]
    return contract_operands(cx, subscripts, operands, optimize is not False or cx.uses_jax)


def contract_operands(
    cx: ShapeContext, subscripts: Subscripts, operands: list[Array], is_optimized: bool
) -> Array:
    if len(operands) != len(subscripts.inputs):
        message = f"einsum: the subscripts are for {len(subscripts.inputs)} operands, not {len(operands)}"
        raise MismatchError("bad-rank", message)
    output = _get_output_labels(subscripts)
    sizes: Sizes = {}
    for operand, labels in zip(operands, subscripts.inputs, strict=True):
        for label, dims in _get_label_dims(cx, operand, labels).items():
            _broadcast_label(cx, sizes, label, dims, operand)
    unnamed, ellipsis_operand = sizes.setdefault(ELLIPSIS, ((), operands[0]))
    if unnamed and ELLIPSIS not in output:
        if is_optimized:
            raise UndecidedError  # an optimized call sums over them
        raise MismatchError(
            "bad-rank",
            "einsum: the output has no '...' for the extra axes of {x} {shape}",
            (ellipsis_operand,),
        )
    if any(operand.is_matrix for operand in operands) and is_optimized:
        raise UndecidedError
    result = Array(tuple(dim for label in output for dim in sizes[label][0]), get_common_kind(*operands))
    result.inputs = tuple(operands)
    result.has_product_shape = len(operands) > 1 and bool(sizes.keys() - {ELLIPSIS, *output})
    return result
