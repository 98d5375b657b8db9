"""The part of `reshape-reorders` that checks pooling by a reshape and a reduction."""

from shapelint.dims.dim import SymbolicInt, compute_product
from shapelint.ir.nodes import BinOp
from shapelint.network.axes import Axis, split_quotient
from shapelint.network.graph import COPIES, REDUCTIONS, TRANSPOSES, Graph
from shapelint.rules.diagnostic import Run
from shapelint.values.arrays import Array


def pools_across_windows(run: Run, reshape: Array) -> bool:
    """Return whether `reshape` splits two axes for pooling, and a reduced part is not the inner one."""
    graph = run.graph
    users = graph.iterate_descendants(reshape, REDUCTIONS | TRANSPOSES | COPIES)
    reduced = {axis for user in users if user.op in REDUCTIONS for axis in run.axes.get_reduced_axes(user)}
    parts = (
        [axis for axis in run.axes.get_axes(reshape) if axis.whole and axis.creator is reshape]
        if reduced
        else []
    )
    windows, counts = [a for a in parts if a in reduced], [a for a in parts if a not in reduced]
    if len(windows) != 2 or len(counts) != 2:
        return False
    wholes = dict.fromkeys(leaf for part in parts if part.whole for leaf in part.whole.leaves)
    if len(wholes) != 2 or not all(map(lambda *axes: _is_pooled(graph, *axes), wholes, counts, windows)):
        return False
    return parts != [counts[0], windows[0], counts[1], windows[1]]


def _is_pooled(graph: Graph, whole: Axis, count: Axis, window: Axis) -> bool:
    """Return whether `count` counts the windows of `whole`. A mean of tiles keeps the window instead."""
    if _is_quotient(window.dim):
        return False
    if _is_quotient(count.dim):
        return True
    is_smaller = graph.constraints.less(window.dim.size, count.dim.size)
    return bool(is_smaller) and graph.are_equal(compute_product((count.dim, window.dim)), whole.dim)


def _is_quotient(dim: SymbolicInt) -> bool:
    return split_quotient(dim.size)[1] != 1 or (isinstance(dim.site, BinOp) and dim.site.op == "//")
