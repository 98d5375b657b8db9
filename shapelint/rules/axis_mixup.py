from collections.abc import Iterator

from shapelint.dims.poly import Symbol, get_single_symbol
from shapelint.network.axes import Axis
from shapelint.network.axis_labels import find_label_swaps
from shapelint.network.graph import COPIES, ELEMENTWISE, PRODUCTS, RESHAPES, SUMS, TRANSPOSES
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array

TEXT = RuleText(
    "axis-mixup",
    "warning",
    "an operation that pairs two axes with different meanings",
    """
    Each axis is tracked through transposes, reshapes and reductions. A product or an elementwise operation
    that pairs the example axis with a feature axis runs only while the batch is as large as that layer. A
    table of sines and cosines that varies along the attention heads, and not along the sequence, encodes no
    position. An einops pattern is checked against the names that earlier patterns gave the same axes.
    """,
    *create_examples(
        """
    X, Y = np.ones((4, 2)), np.ones((4, 4))
    W, b = np.random.randn(2, 4), np.zeros(4)
    dZ = X @ W + b - Y
    dW = X.T @ ???
    """,
        "dZ.T",
        "dZ",
    ),
)
_HELP = "a transpose is missing or superfluous, or two operands are swapped"
_TABLE_STEPS = (
    ELEMENTWISE | RESHAPES | TRANSPOSES | {"concatenate", "repeat", "tile", "stack", "broadcast_to"}
)


def check(run: Run) -> Iterator[RawDiagnostic]:
    if _can_confuse_axes(run):
        yield from _check_products(run)
        yield from _check_elementwise(run)
    if run.graph.constraints.divisors:
        yield from _check_inputs_forced_square(run)
    yield from check_independent_of_sizes(run)


def check_independent_of_sizes(run: Run) -> Iterator[RawDiagnostic]:
    """Report the mix-ups that need no two sizes to coincide."""
    if "cos" in run.graph.by_op or "sin" in run.graph.by_op:
        yield from _check_position_tables(run)
    for result, operand, (name, other) in find_label_swaps(run.graph, run.axes):
        message = f"the pattern exchanges the axes of {{x}} {{shape}} that were named '{other}' and '{name}'"
        help = "list the axes in the order that the earlier pattern gave them"
        yield create_diagnostic(result, TEXT.name, message, (operand,), help)


def _check_products(run: Run) -> Iterator[RawDiagnostic]:
    for result in run.graph.get_results(("matmul",)):
        pair = run.axes.get_contracted_axes(result)
        if pair is not None and (roles := _get_conflict(run, *pair)):
            message = f"the {roles[0]} of {{x}} {{shape}} multiply the {roles[1]} of {{y}} {{other}}"
            yield create_diagnostic(result, TEXT.name, message, result.inputs, _HELP)


def _check_elementwise(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(SUMS | PRODUCTS):
        if len(result.inputs) != 2:
            continue
        left, right = result.inputs
        pairs = zip(reversed(run.axes.get_axes(left)), reversed(run.axes.get_axes(right)), strict=False)
        roles = next(filter(None, (_get_conflict(run, *pair) for pair in pairs)), None)
        # `S + S.T` symmetrizes on purpose.
        if roles and not graph.have_common_ancestor(left, right, COPIES | TRANSPOSES):
            message = f"the {roles[0]} of {{x}} {{shape}} are aligned with the {roles[1]} of {{y}} {{other}}"
            yield create_diagnostic(result, TEXT.name, message, result.inputs, _HELP)


def _can_confuse_axes(run: Run) -> bool:
    """Return whether some batch is as large as some layer. Otherwise a mix-up is a shape error."""
    graph, layers = run.graph, run.layers.all
    evaluate = graph.constraints.nominal_value
    widths = {evaluate(dim.size) for layer in layers for dim in (layer.fan_in, layer.fan_out)} - {1}
    return any(layer.examples and evaluate(layer.examples.size) in widths for layer in layers)


def _get_conflict(run: Run, left: Axis, right: Axis) -> tuple[str, str] | None:
    """Return the names of the roles of two paired axes if they differ, although the sizes do not."""
    left_role, right_role = run.axis_roles.get(left), run.axis_roles.get(right)
    if left_role is None or right_role is None or left_role is right_role:
        return None
    # One size object for both axes states that they are equally long.
    if left.dim is right.dim or run.graph.is_one(left.dim) or not run.graph.are_equal(left.dim, right.dim):
        return None
    return left_role.value, right_role.value


def _check_inputs_forced_square(run: Run) -> Iterator[RawDiagnostic]:
    """Report each product that forces an unknown input to have as many examples as features."""
    graph, constraints = run.graph, run.graph.constraints
    products = graph.get_results(("matmul",))
    for affine in (one for one in products if any(user.op == "add" for user in graph.get_users(one))):
        for left, right in _find_input_axes(run, affine):
            if constraints.equal(left.size, right.size):
                sites = {constraints.binding_sites.get(left), constraints.binding_sites.get(right)} - {
                    affine.site
                }
                for result in (one for one in products if one.site in sites):
                    message = "{x} {shape} times {y} {other} pairs the examples with another axis"
                    yield create_diagnostic(result, TEXT.name, message, result.inputs, _HELP)


def _find_input_axes(run: Run, affine: Array) -> Iterator[tuple[Symbol, Symbol]]:
    """Yield the two unknown sizes of the operand of `affine` by whose free axis the program divides."""
    for side, operand in enumerate(affine.inputs):
        symbols = [get_single_symbol(dim.size) for dim in run.graph.get_dims(operand) or ()]
        if operand.op == "load" and len(symbols) == 2 and symbols[side] in run.graph.constraints.divisors:
            first, second = symbols
            if first and second and first is not second:
                yield first, second


def _check_position_tables(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(("multiply", "add")):
        if len(result.inputs) != 2 or len(graph.get_dims(result) or ()) < 3:
            continue
        for values, table in (result.inputs, result.inputs[::-1]):
            if not values.depends_on_matmul or not _varies_along_heads(run, table, values):
                continue
            if any(step.op in ("sin", "cos") for step in graph.iterate_ancestors([table], _TABLE_STEPS)):
                message = "the position table {y} {other} runs along the head axis of {x} {shape}"
                help = "build the table for the sequence axis, and give it size 1 on the head axis"
                yield create_diagnostic(result, TEXT.name, message, (values, table), help)


def _varies_along_heads(run: Run, table: Array, values: Array) -> bool:
    """Return whether the first of the two non-unit axes of `table` meets the head axis of `values`."""
    graph, dims = run.graph, run.graph.get_dims(table) or ()
    positions = [index for index, dim in enumerate(dims, -len(dims)) if not graph.is_one(dim)]
    axes = run.axes.get_axes(values) if len(positions) == 2 else ()
    if not axes or len(axes) < -positions[0] or not _is_head_axis(run, axes[positions[0]]):
        return False
    return not _is_head_axis(run, run.axes.get_axes(table)[positions[0]])  # else it is a rotated value


def _is_head_axis(run: Run, axis: Axis) -> bool:
    """Return whether `axis` is the outer part of the features of a projected sequence."""
    if axis.whole is None or not axis.creator.inputs[0].depends_on_matmul:
        return False
    before, after = run.axes.get_axes(axis.creator.inputs[0]), run.axes.get_axes(axis.creator)
    is_outer = axis is next(part for part in after if part.whole is axis.whole)
    return is_outer and len(before) >= 3 and axis.whole is before[-1]
