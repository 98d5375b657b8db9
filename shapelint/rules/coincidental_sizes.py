from collections.abc import Iterator

from shapelint.dims.dim import SymbolicInt
from shapelint.ir.nodes import Node
from shapelint.network.graph import SUMS
from shapelint.ops.errors import escape_template
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Dims, strip_transposes

TEXT = RuleText(
    "coincidental-sizes",
    "warning",
    "code that runs only because two unrelated sizes are equal",
    """
    Two sizes that were chosen apart have to be equal: two parameters, two entries of a list of layer sizes,
    or the number of examples and the width of a layer. A square layer hides a missing transpose in this way.
    If the sizes are meant to be equal, use one name for both, or assert it.
    """,
    *create_examples(
        """
    n_in, n_out = 4, 4
    W = np.random.randn(n_out, n_in)
    dZ = W @ np.ones((n_in, 7)) - 1
    dA = ??? @ dZ
    """,
        "W",
        "W.T",
    ),
)
_HELP = "a transpose is missing, or two operands are swapped"


def check(run: Run) -> Iterator[RawDiagnostic]:
    """Report known sizes that are equal by coincidence. The interpreter reports symbolic ones."""
    graph = run.graph
    applied: set[tuple[int, Node | None]] = set()
    for result in graph.get_results(("matmul",)):
        shapes = [graph.get_dims(source) for source in result.inputs]
        if len(shapes) != 2 or not shapes[0] or not shapes[1]:
            continue
        inner = shapes[0][-1], shapes[1][max(len(shapes[1]) - 2, 0)]
        for side, (weight, dims) in enumerate(zip(result.inputs, shapes, strict=True)):
            base = strip_transposes(weight)[0]
            # A join of several layers' weights keeps the size objects of only one of them.
            if not dims or base.identity is None or not _is_accidental_square(dims):
                continue
            if not run.layers.parameters.is_allocated(base):
                continue
            # A recurrent layer does take its own output, but at the site where it first took its input.
            use = (run.layers.get_origin(base).allocation_id, result.site)
            if inner[1 - side] is dims[side] and use not in applied:
                yield create_diagnostic(result, TEXT.name, _format_message(*inner), result.inputs, _HELP)
            applied.add(use)
    for result in graph.get_results(SUMS):
        shapes = [graph.get_dims(source) for source in result.inputs]
        if len(shapes) == 2 and shapes[0] and shapes[1] and _is_accidental_square(shapes[0]):
            a, b = (strip_transposes(graph.strip_scaling(source))[0] for source in result.inputs)
            if shapes[1] == shapes[0][::-1] and a is not b and run.layers.parameters.is_allocated(a):
                yield create_diagnostic(result, TEXT.name, _format_message(*shapes[0]), result.inputs, _HELP)
    yield from _check_documented_joins(run)


def _check_documented_joins(run: Run) -> Iterator[RawDiagnostic]:
    """Report arrays that are documented as `(a, m)` and `(b, m)`, and are joined along `m`."""
    for result in (
        run.graph.get_results(("concatenate", "hstack", "vstack")) if run.result.is_synthetic else ()
    ):
        documented = [array for array in result.inputs if array.declaration is not None]
        shapes = [run.graph.get_dims(array) or () for array in (*documented[:2], result)]
        if len(documented) < 2 or any(len(shape) != 2 for shape in shapes):
            continue
        first, second, joined = shapes
        for axis, other in ((0, 1), (1, 0)):
            is_joined_axis = first[axis] is second[axis] and not run.graph.are_equal(
                first[axis], joined[axis]
            )
            names = first[other].name, second[other].name
            if (
                is_joined_axis
                and all(names)
                and names[0] != names[1]
                and not isinstance(first[other].size, int)
            ):
                message = (
                    f"axis {axis} is joined, so the documented sizes {' and '.join(names)} must be equal"
                )
                help_text = f"join along axis {other}, on which the documented sizes differ"
                yield create_diagnostic(
                    result,
                    "contradicted-docstring",
                    escape_template(message),
                    tuple(documented[:2]),
                    help_text,
                )


def _is_accidental_square(dims: Dims) -> bool:
    if len(dims) != 2 or not (dims[0].name and dims[1].name) or dims[0].name == dims[1].name:
        return False
    if dims[0].factors or dims[1].factors:
        return False  # `heads * head_size` is made to equal the model's width
    return isinstance(dims[0].size, int) and dims[0].size == dims[1].size and dims[0].size > 1


def _format_message(a: SymbolicInt, b: SymbolicInt) -> str:
    return escape_template(f"this runs only because {a.name} and {b.name} are both {a.size}")
