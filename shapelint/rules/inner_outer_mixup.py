from collections.abc import Iterator

from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, SUMS, TOTALS, Graph
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array, strip_transposes

TEXT = RuleText(
    "inner-outer-mixup",
    "warning",
    "an inner product where an outer one was meant, or the reverse",
    """
    `.T` does nothing to a 1-D array, so `u @ v.T` is a scalar, which is then broadcast over the whole
    matrix that it updates. Conversely, `(m, 1) @ (1, m)` pairs every example with every other, and
    its sum only looks like a loss. And `np.dot` of a layer's weights with one element of the data is neither.
    """,
    *create_examples(
        """
    P, x = np.eye(3), np.ones(3)
    P = P - 0.1 * ???
    """,
        "np.dot(x, x.T)",
        "np.outer(x, x)",
    ),
)


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(("dot",)):
        for weights, scalar in (result.inputs, result.inputs[::-1]) if len(result.inputs) == 2 else ():
            is_element = scalar.shape == () and graph.strip_scaling(scalar).op == "getitem"
            if (
                is_element
                and run.layers.parameters.is_allocated(weights)
                and len(graph.drop_unit_dims(graph.get_dims(weights) or ())) == 2
            ):
                message = "{y} is a scalar, so this only scales {x} {shape} and is not a matrix product"
                yield create_diagnostic(result, TEXT.name, message, (weights, scalar), "pass a whole example")
    for result in graph.get_results(("matmul", "multiply")):
        if len(result.inputs) != 2:
            continue
        a, b = result.inputs
        left, right = graph.get_dims(a), graph.get_dims(b)
        if not left or not right:
            continue
        if len(left) == len(right) == 1 and b.op == "transpose" and _updates_square_matrix(graph, result, a):
            message = "{y} {other} is 1-D, so `.T` does nothing and this is not an outer product"
            yield create_diagnostic(result, TEXT.name, message, (a, b), "use `np.outer`")
        elif result.op == "matmul" and len(left) == len(right) == 2 and graph.is_one(left[1]):
            is_square = graph.are_equal(left[0], right[1]) and graph.is_many(left[0])
            if (
                is_square
                and strip_transposes(a)[0] is not strip_transposes(b)[0]
                and _is_only_reduced(graph, result)
            ):
                message = "{x} is {shape} and {y} is {other}, so this sums over every pair of entries"
                yield create_diagnostic(
                    result, TEXT.name, message, (a, b), "transpose the other operand instead"
                )


def _updates_square_matrix(graph: Graph, result: Array, vector: Array) -> bool:
    """Return whether a multiple of `result` is added to a square matrix with the length of `vector`."""
    square = (graph.get_dims(vector) or ()) * 2
    rank = len(graph.get_dims(result) or ())
    terms = [result]
    for term in terms:
        for user in graph.get_users(term)[: LIMITS.max_update_term_users]:
            dims = graph.get_dims(user)
            if user.op in SUMS and graph.are_shapes_equal(dims, square):
                return graph.is_many(square[0])
            if (
                user.op in ELEMENTWISE - SUMS
                and dims is not None
                and len(dims) == rank
                and len(terms) < LIMITS.max_update_terms
            ):
                terms.append(user)
    return False


def _is_only_reduced(graph: Graph, result: Array) -> bool:
    """Return whether `result` is only scaled, added to, and then reduced to a scalar."""
    linear = frozenset(["add", "subtract", "negative", "multiply", "divide"])
    final_users = [user for user in graph.iterate_descendants(result, linear) if user.op not in linear]
    is_only_scaled = all(
        len(graph.get_operands(u)) == 1 or u.op in SUMS
        for u in graph.iterate_descendants(result, linear)
        if u.op in linear
    )
    return (
        is_only_scaled
        and bool(final_users)
        and all(end.op in TOTALS and end.shape == () for end in final_users)
    )
