"""The evidence that makes an edit of a failing product safe."""

from shapelint.fixes.axis_edits import get_keyword
from shapelint.fixes.callers import count_helper_calls, find_faulty_calls
from shapelint.fixes.candidates import EditKind, contains, create_candidate
from shapelint.fixes.edited_run import EditedRun, Justification
from shapelint.ir import nodes
from shapelint.network.graph import TRANSPOSES
from shapelint.values.arrays import Array, strip_transposes

_TRANSPOSE_EDITS = frozenset([EditKind.TRANSPOSE_OPERAND, EditKind.DROP_TRANSPOSE])
_REORDERINGS = _TRANSPOSE_EDITS | {EditKind.SWAP_OPERANDS}


def justify_product(edit: EditedRun) -> Justification | None:
    """Two operands and a result that each have distinct axis sizes admit exactly one product.

    The counterfactual shows that the program checks the shape of that result.
    """
    diagnostic, candidate, site = edit.diagnostic, edit.candidate, edit.diagnostic.site
    if not contains(site, candidate.node) or candidate.array not in (None, *diagnostic.arrays):
        return None
    if not _have_common_size(edit) or edit.may_change_other_call():
        return None
    operation = "multiply" if candidate.kind is EditKind.USE_ELEMENTWISE_PRODUCT else "matmul"
    results = edit.get_results(site)
    if any(result.op != operation for result in results):
        return None
    result = next((r for r in results if all(map(edit.has_distinct_axes, (r, *r.inputs)))), None)
    if result is None or (operation == "multiply" and _stretches_matrix(edit, result)):
        return None
    dismissed = _get_dismissed_rivals(edit, result)
    dims = edit.trial.graph.get_dims(result) or ()
    if not edit.trial.graph.drop_unit_dims(dims) or (
        isinstance(site, nodes.Call) and get_keyword(site, "out")
    ):
        return Justification(None, dismissed)
    text = f"({candidate.rewrite(site)})" + (".swapaxes(-1, -2)" if len(dims) > 1 else "[1:]")
    return Justification(create_candidate(candidate.kind, site, text, ""), dismissed)


def _have_common_size(edit: EditedRun) -> bool:
    """Return whether the operands were known to share a size, so that the edit binds no unknown one."""
    shapes = edit.diagnostic.error_event.shapes if edit.diagnostic.error_event else ()
    return len(shapes) == 2 and not set(shapes[0] or ()).isdisjoint(shapes[1] or ())


def _stretches_matrix(edit: EditedRun, result: Array) -> bool:
    """Return whether an operand of rank 2 or more fits only by broadcasting, which many wrong ones would."""
    graph = edit.trial.graph
    shapes = [graph.get_dims(operand) or () for operand in result.inputs]
    return any(len(dims) > 1 and not graph.are_shapes_equal(dims, graph.get_dims(result)) for dims in shapes)


def _get_dismissed_rivals(edit: EditedRun, result: Array) -> frozenset[EditKind]:
    dismissed: set[EditKind] = set()
    kind = edit.candidate.kind
    if _is_layer_gradient(edit, result):
        # The forward pass dictates the operands of the gradient, and its shape.
        dismissed |= set(EditKind) - _REORDERINGS if result.op == "matmul" else _REORDERINGS
        if count_helper_calls(edit.run, edit.diagnostic):
            dismissed -= {EditKind.TRANSPOSE_SOURCE, EditKind.SWAP_ARGUMENTS}
    if kind is EditKind.DROP_TRANSPOSE and not find_faulty_calls(edit.run, edit.diagnostic):
        dismissed.add(EditKind.TRANSPOSE_SOURCE)  # a second transpose would only cancel this one
    if kind in _REORDERINGS and _follows_vector_convention(edit, result):
        dismissed |= {EditKind.SWAP_OPERANDS} if kind in _TRANSPOSE_EDITS else _TRANSPOSE_EDITS
    return frozenset(dismissed)


def _is_layer_gradient(edit: EditedRun, result: Array) -> bool:
    """Return whether `result` is a layer's dW, or the dZ or dA_prev of a layer whose dW is computed too.

    Without dW, a product with transposed weights may as well be the decoder of an autoencoder.
    """
    graph, roles = edit.trial.graph, edit.trial.gradients.roles

    def get_role(array: Array) -> str:
        return roles.get(array.allocation_id, (None, ""))[1]

    def feeds_weight_gradient(array: Array) -> bool:
        return get_role(array) == "dZ" and "dW" in map(get_role, graph.iterate_descendants(array, TRANSPOSES))

    layer, role = roles.get(result.allocation_id, (None, ""))
    if layer is None or not graph.drop_unit_dims(graph.get_dims(result) or ()):
        return False
    if role == "dA_prev":
        return any(feeds_weight_gradient(strip_transposes(operand)[0]) for operand in result.inputs)
    if role == "dW":
        return graph.are_shapes_equal(graph.get_dims(result), graph.get_dims(layer.weight))
    return result.op == "multiply" and feeds_weight_gradient(result)


def _follows_vector_convention(edit: EditedRun, product: Array) -> bool:
    """Return whether two or more other products have their vector on the same side, and none on the other.

    For a vector `x`, `x @ W` equals `W.T @ x`. This selects the spelling that the program uses elsewhere.
    """
    graph = edit.trial.graph

    def get_vector_side(array: Array) -> int | None:
        ranks = [len(graph.get_dims(operand) or ()) for operand in array.inputs]
        return ranks.index(1) if sorted(ranks) == [1, 2] else None

    sides = {other.site: get_vector_side(other) for other in graph.get_results(["matmul"])}
    known = [side for side in sides.values() if side is not None]
    return len(known) > 2 and set(known) == {get_vector_side(product)}
