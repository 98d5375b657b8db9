from collections.abc import Iterator

from shapelint.dims.dim import SymbolicInt, compute_product
from shapelint.dims.poly import divide_exactly, get_symbols
from shapelint.ir.nodes import Call, Const
from shapelint.network.graph import COPIES, TRANSPOSES, Graph
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.pooling_windows import pools_across_windows
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array, Dims, UnrankedShape
from shapelint.values.containers import List

TEXT = RuleText(
    "reshape-reorders",
    "warning",
    "a reshape where a transpose was meant",
    """
    A reshape keeps the elements in their order. If it is given the size of one of the array's own axes, but
    at another position, the result has the expected shape and scrambled contents: examples mix with each
    other, or attention heads with time steps. The same holds for a reshape back to the original shape after
    a transpose that was never undone, and for a pooling reshape that splits an axis as (window, count).
    """,
    *create_examples(
        """
    images = np.random.rand(10, 8, 8)
    X = images.reshape(???
    """,
        "-1, images.shape[0])",
        "images.shape[0], -1).T",
    ),
)
_UNORDERED = frozenset(["zeros", "ones", "empty", "full", "arange", "tile", "repeat"])


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(("reshape",)):
        after = graph.get_dims(result)
        if not after or not result.inputs or result.inputs[0].op in _UNORDERED or _has_other_order(result):
            continue
        source = result.inputs[0]
        if _moves_axis(run, result, after) and not _is_gram_of_single_image(graph, source, result):
            message = "the reshape moves an axis of {x} from {shape} to {other}, which scrambles its contents"
            help = "reshape with the axes in their order, and then transpose"
            yield create_diagnostic(result, TEXT.name, message, (source, result), help)
        elif len(after) >= 4 and pools_across_windows(run, result):
            message = "{x} {shape} is split into {other}, so the pooled entries are not neighbors"
            help = "split each axis as (size // window, window), and reduce over the window axes"
            yield create_diagnostic(result, TEXT.name, message, (source, result), help)


def _has_other_order(reshape: Array) -> bool:
    """Return whether the call of `reshape` may ask for another element order than C's."""
    keywords = reshape.site.keywords if isinstance(reshape.site, Call) else []
    orders = [keyword.value for keyword in keywords if keyword.name in ("order", None)]
    return "F" in reshape.arguments or any(not isinstance(o, Const) or o.value != "C" for o in orders)


def _get_size_arguments(reshape: Array) -> list[SymbolicInt]:
    groups = [
        a.content.head if isinstance(a, List) else a if type(a) is tuple else (a,)
        for a in reshape.arguments[1:]
    ]
    return [item for group in groups for item in group if isinstance(item, SymbolicInt)]


def _is_gram_of_single_image(graph: Graph, source: Array, result: Array) -> bool:
    """Return whether `result` is the `F` of `F @ F.T`, which style transfer writes for a batch of one."""
    shape = graph.get_dims(source)
    if not shape or len(shape) != 4 or graph.constraints.less(1, shape[0].size):
        return False
    steps = COPIES | TRANSPOSES
    return any(
        user.op in ("matmul", "dot") and graph.have_common_ancestor(user.inputs[0], user.inputs[-1], steps)
        for user in graph.iterate_descendants(result, steps)
    )


def _moves_axis(run: Run, reshape: Array, after: Dims) -> bool:
    """Return whether `reshape` is given the size of an axis of its operand at another offset."""
    graph, source = run.graph, reshape.inputs[0]
    sizes = [size for size in _get_size_arguments(reshape) if not graph.is_one(size)]
    shape = graph.result.shape(source)
    if isinstance(shape, UnrankedShape):
        return any(_moves_unranked_axis(graph, size, shape, after) for size in sizes)
    if any(_has_moved(graph, size, shape, after) for size in sizes):
        return True
    # The axes that an earlier reshape merged have to come apart in the order that they had then.
    if len(graph.drop_unit_dims(after)) <= len(graph.drop_unit_dims(shape)):
        return False
    leaves = tuple(leaf.dim for axis in run.axes.get_axes(source) for leaf in axis.leaves)
    return len(leaves) > len(shape) and any(_has_moved(graph, size, leaves, after) for size in sizes)


def _get_offsets(graph: Graph, size: SymbolicInt, dims: Dims) -> list[SymbolicInt]:
    """Return the product of the preceding dimensions for each of `dims` that equals `size`."""
    return [compute_product(dims[:index]) for index, dim in enumerate(dims) if graph.are_equal(dim, size)]


def _moves_unranked_axis(graph: Graph, size: SymbolicInt, shape: UnrankedShape, after: Dims) -> bool:
    indices = [next((index for index, own in shape.axes.items() if own is dim), -1) for dim in after]
    if sorted(indices) == list(range(len(after))):
        return indices != sorted(indices)
    # The operand may be 1-D, and then a -1 before its length is 1.
    offsets = [offset.size for offset in _get_offsets(graph, size, after)]
    is_displaced = all(graph.constraints.is_many(n) or graph.constraints.is_example(n) for n in offsets)
    return shape.axes.get(0) is size and bool(offsets) and is_displaced


def _has_moved(graph: Graph, size: SymbolicInt, before: Dims, after: Dims) -> bool:
    """Return whether `size` is one of `before`, and no axis of that size keeps its offset in `after`."""
    if size not in before or any(size in dim.factors for dim in before):
        return False
    if graph.are_equal(graph.drop_unit_dims(before)[-1], size) and graph.are_equal(
        graph.drop_unit_dims(after)[-1], size
    ):
        return False
    old, new = _get_offsets(graph, size, before), _get_offsets(graph, size, after)
    return bool(new) and all(_are_unequal(graph, a, b) for a in old for b in new)


def _are_unequal(graph: Graph, a: SymbolicInt, b: SymbolicInt) -> bool:
    x, y = graph.constraints.nominal_value(a.size), graph.constraints.nominal_value(b.size)
    if x == y:
        return False
    if graph.constraints.equal(x, y) is False:
        return True
    # A size that has a name is presumed to exceed 1.
    ratio = divide_exactly(x, y) or divide_exactly(y, x)
    return ratio is not None and all(symbol.name for symbol in get_symbols(ratio))
