"""The safety policy: whether the program determines what an edit has to mean.

That no other candidate validates is not enough. Each safe kind of edit also needs positive evidence.
"""

from shapelint.fixes.axis_edits import (
    find_broadcast_reduction,
    get_axis_node,
    get_int_literal,
    is_reduction_of,
)
from shapelint.fixes.candidates import PRODUCT_EDITS, EditKind, contains
from shapelint.fixes.edited_run import EditedRun, Justification, has_known_shape
from shapelint.fixes.product_safety import justify_product
from shapelint.fixes.size_edits import ALLOCATIONS
from shapelint.ir import nodes
from shapelint.network.graph import ELEMENTWISE, QUOTIENTS, REDUCTIONS, TOTALS, TRANSPOSES
from shapelint.network.layers import Layer
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Array, strip_transposes

_BRANCHES = (nodes.If, nodes.IfExp, nodes.BoolOp, nodes.Match, nodes.Try)


def may_be_fixed_safely(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether `diagnostic` is a crash of a real call, with no assumed rank behind it."""
    error = diagnostic.error_event
    if error is None or error.error.coincidence or run.result.is_synthetic:
        return False
    if error.is_conditional and not _contradicts_other_function(run, diagnostic):
        return False  # the branch may be meant for data in another layout
    return all(has_known_shape(run, array) for array in diagnostic.arrays)


def _contradicts_other_function(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether a function always fails on weights that another function applies successfully."""
    if diagnostic.call is None:
        return False
    function = diagnostic.call.function
    if any(isinstance(node, _BRANCHES) and contains(node, diagnostic.site) for node in function.walk()):
        return False
    weights = {run.layers.get_origin(strip_transposes(array)[0]) for array in diagnostic.arrays}
    return any(
        layer.product
        and not contains(function, layer.site)
        and run.layers.get_origin(layer.weight) in weights
        for layer in run.layers.all
    )


def justify_edit(edit: EditedRun) -> Justification | None:
    """Return the justification of `edit`, or None if it is only a suggestion."""
    kind, array = edit.candidate.kind, edit.candidate.array
    if kind in PRODUCT_EDITS:
        return justify_product(edit)
    if array is None:
        return None
    if kind in (EditKind.SWAP_DIMENSIONS, EditKind.MAKE_COLUMN, EditKind.MAKE_ROW):
        return (_justify_parameter_shape if array.op in ALLOCATIONS else _justify_orientation)(edit, array)
    if kind is EditKind.KEEP_DIMS and find_broadcast_reduction(edit.run.graph, edit.diagnostic) is array:
        return _justify_keepdims(edit, array)
    if kind in (EditKind.KEEP_DIMS, EditKind.SET_AXIS):
        return _justify_bias_gradient(edit, array)
    return None


def _justify_parameter_shape(edit: EditedRun, allocation: Array) -> Justification | None:
    """The elements of a new parameter are interchangeable, so its layer determines its shape."""
    created, get_origin = set(edit.get_results(allocation.site)), edit.trial.layers.get_origin
    for layer in edit.trial.layers.all:
        if layer.bias is not None and get_origin(layer.bias) in created:
            return _justify_bias_shape(edit, allocation, layer)
        # Sample data is allocated as weights are, but the layout of data is the author's choice.
        if layer.is_certain and get_origin(layer.weight) in created:
            return _justify_weight_shape(edit, allocation, layer)
    return None


def _justify_bias_shape(edit: EditedRun, allocation: Array, layer: Layer) -> Justification | None:
    misfit = EditKind.MAKE_ROW if layer.example_axis else EditKind.MAKE_COLUMN
    if edit.candidate.kind is misfit or not _has_fitting_bias(edit.trial, layer):
        return None
    graph, layers = edit.run.graph, edit.run.layers
    for used in layers.all:
        is_edited = used.bias is not None and layers.get_origin(used.bias).site is allocation.site
        is_square = used.examples is not None and graph.are_equal(used.examples, used.fan_out)
        if is_edited and not (is_square or graph.is_one(used.fan_out)) and _has_fitting_bias(edit.run, used):
            return None  # some input suits the bias as it is
    return Justification(None, _dismiss_by_layout(edit, layer) | {EditKind.EXPAND_OPERAND, misfit})


def _dismiss_by_layout(edit: EditedRun, layer: Layer) -> frozenset[EditKind]:
    """Dismiss a transpose at the use if there are three or more layers, all in the layout of `layer`."""
    layers = [other for other in edit.trial.layers.all if other.is_first_use]
    is_uniform = len(layers) > 2 and all(other.layout == layer.layout for other in layers)
    return frozenset([EditKind.TRANSPOSE_OPERAND] if is_uniform else [])


def _has_fitting_bias(run: Run, layer: Layer) -> bool:
    """Return whether adding the bias of `layer` keeps the shape of its product."""
    graph, product, sums = run.graph, layer.product, layer.sums
    return (
        product is not None
        and sums is not None
        and graph.are_shapes_equal(graph.get_dims(product), graph.get_dims(sums))
    )


def _justify_weight_shape(edit: EditedRun, allocation: Array, layer: Layer) -> Justification | None:
    operands = [edit.run.graph.strip_scaling(strip_transposes(array)[0]) for array in edit.diagnostic.arrays]
    if edit.candidate.kind is not EditKind.SWAP_DIMENSIONS or allocation not in operands:
        return None
    # Without a bias, nothing shows which size of an imported constructor is meant to be the output's.
    caller = allocation.call.outermost.site if allocation.call else None
    is_imported = caller is not None and caller.source is not edit.candidate.node.source
    return (
        None if is_imported and layer.bias is None else Justification(None, _dismiss_by_layout(edit, layer))
    )


def _justify_orientation(edit: EditedRun, reshaped: Array) -> Justification | None:
    """A row and a column hold the same elements in the same order, so their use determines which it is."""
    graph = edit.run.graph
    dims = graph.get_dims(reshaped) or ()
    is_vector = len(dims) == 2 and len(graph.drop_unit_dims(dims)) == 1
    neutral = ELEMENTWISE | TRANSPOSES
    is_used = any(user.op not in neutral for user in graph.iterate_descendants(reshaped, neutral))
    is_swap = edit.candidate.kind is EditKind.SWAP_DIMENSIONS
    return Justification() if is_swap and is_vector and not is_used else None


def _justify_keepdims(edit: EditedRun, reduction: Array) -> Justification | None:
    """A reduction can be broadcast against its own operand in one way only, if its axis is intended."""
    graph = edit.trial.graph
    results = [result for node in edit.replaced for result in edit.get_results(node)]
    if not results or edit.may_change_other_call() or any(_has_other_use(edit, r) for r in results):
        return None
    first = results[0]
    others = (
        other for other in graph.get_results(REDUCTIONS) if other.call is first.call and graph.get_dims(other)
    )
    if any(other.axes != first.axes and is_reduction_of(graph, other, first.inputs[0]) for other in others):
        return None  # either of the two axes may be the mistake
    is_repeated = len({result.site for result in results}) > 1
    is_intended = is_repeated or _is_axis_intended(edit, reduction, first)
    return Justification(None, frozenset(EditKind) - (set() if is_intended else {EditKind.SET_AXIS}))


def _has_other_use(edit: EditedRun, reduction: Array) -> bool:
    """Return whether an operation on `reduction` may depend on the rank that it had before the edit."""
    graph = edit.trial.graph
    allowed_ranks = {0, len(graph.get_dims(reduction) or ())}
    return any(
        user.op not in ELEMENTWISE
        or not {len(graph.get_dims(array) or ()) for array in user.inputs} <= allowed_ranks
        for scaled in graph.find_rescalings(reduction)
        for user in graph.get_users(scaled)
    )


def _is_axis_intended(edit: EditedRun, reduction: Array, result: Array) -> bool:
    """Return False where the other axis is as plausible, as when data is centered on its mean."""
    site = reduction.site
    assert isinstance(site, nodes.Call)
    if (get_int_literal(get_axis_node(site, reduction.op, len(reduction.arguments))) or 0) < 0:
        return True
    layer = edit.trial.layers.get_upstream(result)
    if layer is not None and result.axes == (layer.example_axis,):
        return False
    operations = {user.op for user in edit.trial.graph.iterate_descendants(result, ELEMENTWISE)}
    return "exp" in operations or (result.op == "sum" and not operations.isdisjoint(QUOTIENTS))


def _justify_bias_gradient(edit: EditedRun, reduction: Array) -> Justification | None:
    """The gradient of a bias is summed over the examples, and has the shape of the bias."""
    results = edit.get_results(reduction.site)
    if reduction.op not in TOTALS or not any(edit.has_distinct_axes(r.inputs[0]) for r in results):
        return None
    for result in results:
        layer, role = edit.trial.gradients.roles.get(result.allocation_id, (None, ""))
        if role == "db" and layer and layer.bias and result.axes == (layer.example_axis,):
            return Justification(None, frozenset([EditKind.EXPAND_OPERAND]))
    return None
