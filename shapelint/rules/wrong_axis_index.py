from collections.abc import Iterator

from shapelint.dims.dim import SymbolicInt
from shapelint.network.axes import locate_index_items
from shapelint.network.axis_roles import AxisRole
from shapelint.network.graph import COPIES, RESHAPES, TRANSPOSES
from shapelint.ops.data_flow import CONSTANT_ALLOCATIONS
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array, Dims, Unknown
from shapelint.values.containers import SliceValue

TEXT = RuleText(
    "wrong-axis-index",
    "warning",
    "an index array that is applied to the wrong axis",
    """
    The indices that `argmax`, `argsort`, `nonzero` or `permutation` give belong to one axis, and select
    unrelated entries on another. And `q[:, actions]`, with one action for each example, selects every
    example's action from every row.
    """,
    *create_examples(
        """
    X, W, b = np.ones((12, 5)), np.random.randn(5, 3), np.zeros(3)
    q = X @ W + b
    actions = np.random.randint(0, 3, size=12)
    taken = q[???, actions]
    """,
        ":",
        "np.arange(12)",
    ),
)
_KEEPS_VALUES = COPIES | RESHAPES | TRANSPOSES | {"flip", "sort", "unique"}
_DIAGONALS = ("diag", "diagonal", "trace", "einsum", "getitem")


def check(run: Run) -> Iterator[RawDiagnostic]:
    for result in run.graph.get_results(("getitem", "setitem")):
        yield from _check_paired_indices(run, result)
        if len(result.inputs) != 2 or len(result.arguments) != 2:
            continue
        array, index = result.inputs
        dims = run.graph.get_dims(array) or ()
        items = locate_index_items(result.arguments[1], len(dims)) or []
        axis = next((axis for axis, item in items if item is index), None)
        if axis is None or not 0 <= axis < len(dims) or run.graph.is_one(dims[axis]):
            continue
        if (own_axis := _find_own_axis(run, array, dims, axis, index)) is not None:
            message = f"{{y}} holds indices of axis {own_axis} of {{x}} {{shape}} but indexes axis {axis}"
            yield create_diagnostic(
                result, TEXT.name, message, (array, index), f"index axis {own_axis} with it"
            )
        elif all(item is index or isinstance(item, SliceValue) for _, item in items) and _pairs_all_examples(
            run, result, dims, axis
        ):
            message = "{y} {other} has an index for each example, but each is applied to all of {x} {shape}"
            help = "index the example axis with `np.arange`, or use `np.take_along_axis`"
            yield create_diagnostic(result, TEXT.name, message, (array, index), help)


def _check_paired_indices(run: Run, result: Array) -> Iterator[RawDiagnostic]:
    """Report `a[np.arange(n), labels]` where `n` is the size of the axis that `labels` indexes."""
    key = result.arguments[1] if len(result.arguments) == 2 else None
    if type(key) is not tuple or len(key) != 2 or not result.inputs:
        return
    graph, array = run.graph, result.inputs[0]
    dims = graph.get_dims(array) or ()
    for axis, (index, labels) in enumerate((key, key[::-1])) if len(dims) == 2 else ():
        if not isinstance(index, Array) or index.op != "arange" or not isinstance(labels, (Array, Unknown)):
            continue
        if len(index.arguments) != 1 or not graph.are_shapes_equal(graph.get_dims(index), (dims[1 - axis],)):
            continue
        # An argument may be square, whereas an allocation states that its sizes are separate.
        is_allocated = array.op in CONSTANT_ALLOCATIONS and not graph.are_equal(*dims)
        if not (is_allocated or graph.are_different(*dims)) or any(map(graph.is_one, dims)):
            continue
        if isinstance(labels, Array) and any(a.op == "arange" for a in graph.iterate_ancestors([labels])):
            continue  # a diagonal or a band
        message = f"{{y}} enumerates axis {1 - axis} of {{x}} {{shape}} but indexes axis {axis}"
        yield create_diagnostic(result, TEXT.name, message, (array, index), "swap the two indices")


def _find_own_axis(run: Run, array: Array, dims: Dims, axis: int, index: Array) -> int | None:
    """Return the axis of `array` that `index` holds indices of, if that is not `axis`."""
    bound = _find_index_bound(run, index)
    if bound is None or run.graph.is_one(bound) or not run.graph.are_different(bound, dims[axis]):
        return None
    return next((other for other, dim in enumerate(dims) if dim is bound), None)


def _find_index_bound(run: Run, index: Array) -> SymbolicInt | None:
    """Return the size of the axis that the values of `index` were computed as indices of."""
    while index.op in _KEEPS_VALUES and index.inputs:
        index = index.inputs[0]
    if index.op in ("permutation", "choice"):
        population = index.arguments[0] if index.arguments else None
        return population if isinstance(population, SymbolicInt) else None
    dims = run.graph.get_dims(index.inputs[0]) or () if len(index.inputs) == 1 else ()
    if index.op in ("argmax", "argmin") and len(index.axes) == 1 and dims:
        return dims[index.axes[0]]
    is_search = index.op in ("where", "nonzero", "flatnonzero", "argsort", "argpartition")
    return dims[0] if is_search and len(dims) == 1 else None


def _pairs_all_examples(run: Run, result: Array, dims: Dims, axis: int) -> bool:
    """Return whether the subscript `result` slices the example axis and has an index for each example."""
    graph, (array, index) = run.graph, result.inputs
    counts = graph.drop_unit_dims(graph.get_dims(index) or ())
    if len(dims) != 2 or len(counts) != 1:
        return False
    count, sliced = counts[0], dims[1 - axis]
    if not graph.are_equal(count, sliced) or not graph.are_different(sliced, dims[axis]):
        return False
    if any(user.op in _DIAGONALS for user in graph.get_users(result)):
        return False
    if count is sliced:
        return result.op == "setitem" or run.layers.parameters.is_activation(array)
    # An index that is longer than its axis cannot be a selection of features.
    is_per_example = not isinstance(count.size, int) or graph.constraints.less(dims[axis].size, count.size)
    return (
        bool(is_per_example)
        and run.layers.get_upstream(array) is not None
        and _is_example_axis(run, array, 1 - axis)
    )


def _is_example_axis(run: Run, array: Array, position: int) -> bool:
    return run.axis_roles.get(run.axes.get_axes(array)[position]) is AxisRole.EXAMPLES
