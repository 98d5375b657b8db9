import re
from collections.abc import Iterator

from shapelint.dims.dim import ONE, compute_product
from shapelint.interp.events import AssignmentEvent
from shapelint.ir.nodes import Assign, Name, Subscript
from shapelint.network.graph import ELEMENTWISE, RESHAPES, SUMS, TOTALS, Graph
from shapelint.network.layers import Layer
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.reduced_gradients import find_reduced_gradients, sums_over_units
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array, Dims

TEXT = RuleText(
    "gradient-shape",
    "warning",
    "a gradient whose shape differs from its value's",
    """
    `dW`, `db`, `dZ` and `dA` have the shapes of `W`, `b`, `Z` and `A`. Any other shape broadcasts in the
    update, and the network learns the wrong thing. A gradient counts as one if the backward pass of a
    recognized layer computes it, and it is named as one or updates that layer. Leading axes of size 1 are
    allowed, as is a gradient that is reshaped or summed before it is used. An input gradient that is summed
    over the examples, and a loss gradient that is reduced to a scalar, are reported too.
    """,
    *create_examples(
        """
    X, Y = np.ones((2, 7)), np.ones((3, 7))
    W, b = np.random.randn(3, 2), np.zeros((3, 1))
    dZ = W @ X + b - Y
    dW = dZ @ X.T
    db = np.sum(dZ, ???keepdims=True)
    """,
        "",
        "axis=1, ",
    ),
)
# Data flow shows that an array is a gradient. Its name tells whether it is meant as the final one.
_ROLE = r"(?P<role>[WwZzb]|A(?=_?prev)|[Ww]eights?|bias(?:es)?)(?![a-z]{3})"
_PREFIXED_NAME = re.compile(rf"(?:d|d_|dL_?d_?|grad\w*?_wrt_|grads?_?|gradient_|nabla_)(?!wrt|w_r_t){_ROLE}")
_SUFFIXED_NAME = re.compile(rf"{_ROLE}\w{{0,3}}_grad")
_ROLES_BY_INITIAL = {"w": "W", "b": "b", "z": "Z", "a": "A"}
_HELP = {
    "W": "dW has the shape of W: `dZ @ A_prev.T` with examples in columns, `A_prev.T @ dZ` with them in rows",
    "b": "db has the shape of b: sum dZ over the example axis alone, with `keepdims=True` if b has two axes",
    "Z": "dZ has the shape of Z",
    "A": "dA has the shape of A",
}


def check(run: Run) -> Iterator[RawDiagnostic]:
    if run.layers.all:
        yield from _check_assignments(run)
        yield from _check_updates(run)
        yield from _check_bias_steps(run)
    for total, role, message in find_reduced_gradients(run):
        yield create_diagnostic(total, TEXT.name, message, (total.inputs[0], total), _HELP[role])


def _check_assignments(run: Run) -> Iterator[RawDiagnostic]:
    for store in run.result.assignments:
        match = _PREFIXED_NAME.match(store.name) or _SUFFIXED_NAME.match(store.name)
        if match and isinstance(store.value, Array) and not _is_lookup_by_variable(store):
            yield from _check_gradient(run, store, store.value, _ROLES_BY_INITIAL[match["role"][0].lower()])


def _check_updates(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for _, role, before, step, after in run.gradients.updates:
        expected, actual = graph.get_dims(before), graph.get_dims(step)
        if not expected or actual is None or not graph.are_shapes_equal(expected, graph.get_dims(after)):
            continue
        if _shapes_differ(graph, expected, actual):
            message = "{x} is {shape} but its gradient is {other}, so the same step is taken for many entries"
            yield create_diagnostic(after, TEXT.name, message, (before, step), _HELP[role])


def _check_bias_steps(run: Run) -> Iterator[RawDiagnostic]:
    """An update of a bias, even one that fails, shows that its step is a gradient, whatever that is named."""
    operands = [event.error.operands for event in run.result.shape_errors if len(event.error.operands) == 2]
    for parameter, step in [*operands, *((update.before, update.step) for update in run.gradients.updates)]:
        gradient = run.graph.strip_scaling(step)
        layer = _find_layer(run, gradient, "b")
        is_bias = (
            layer and layer.bias and run.layers.get_origin(layer.bias) is run.layers.get_origin(parameter)
        )
        if layer and is_bias and sums_over_units(run, gradient, layer):
            for store in run.get_assignments(gradient)[:1]:
                yield from _check_gradient(run, store, gradient, "b")


def _is_lookup_by_variable(store: AssignmentEvent) -> bool:
    """Return whether `store` is like `dw = grads[name]`, where one variable serves weights and biases."""
    value = store.statement.value if isinstance(store.statement, Assign) else None
    return isinstance(value, Subscript) and isinstance(value.index, Name)


def _check_gradient(run: Run, store: AssignmentEvent, gradient: Array, role: str) -> Iterator[RawDiagnostic]:
    """Compare `gradient`, which `store` names as that of the value with `role`, with that value."""
    graph, layer = run.graph, _find_layer(run, gradient, role)
    if layer is None or not layer.is_certain:
        return
    if layer.bias and layer.bias.name[:1] in ("w", "W") and store.name.endswith(layer.bias.name):
        role = "b"  # the bias is named like `w0`
    diagnostic = RawDiagnostic(TEXT.name, store.statement, store.call, "", (), _HELP[role], gradient)
    if role == "b" and sums_over_units(run, graph.strip_scaling(gradient), layer):
        message = "{x} is {shape}: it is summed over the units instead of the examples"
        yield diagnostic._replace(message=message, arrays=(gradient,))
    value = {"W": layer.weight, "b": layer.bias, "Z": layer.sums, "A": layer.source}[role]
    expected, actual = value and graph.get_dims(value), graph.get_dims(gradient)
    if not value or not expected or actual is None or not _shapes_differ(graph, expected, actual):
        return
    if not _is_corrected_later(graph, gradient, expected):
        message = "{x} is {shape} but is the gradient of {y}, which is {other}"
        yield diagnostic._replace(message=message, arrays=(gradient, value))


def _find_layer(run: Run, gradient: Array, role: str) -> Layer | None:
    """Return the layer whose backward pass computes `gradient`."""
    graph = run.graph
    if role == "Z":
        # Only the derivative of an activation ties a dZ of the wrong shape to its layer.
        factors = graph.get_operands(gradient) if gradient.op == "multiply" else []
        layers = [
            layer
            for factor in factors
            if factor.op != "matmul"
            and (layer := run.layers.get_upstream(factor))
            and layer.sums
            and graph.are_shapes_equal(graph.get_dims(factor), graph.get_dims(layer.sums))
        ]
        return layers[0] if len(layers) == 1 and graph.get_dims(gradient) else None
    core = graph.strip_scaling(gradient)
    if core.op in SUMS and core.inputs:
        core = graph.strip_scaling(core.inputs[0])  # the second term is a weight penalty
    owner, computed_role = run.gradients.roles.get(core.allocation_id, (None, ""))
    return owner if computed_role in (("dA_prev",) if role == "A" else ("dW", "db")) else None


def _shapes_differ(graph: Graph, expected: Dims, actual: Dims) -> bool:
    """Return whether two shapes differ other than by leading axes of size 1."""
    if expected == actual:
        return False
    rank = max(len(expected), len(actual))
    return any(map(graph.are_different, *((ONE,) * (rank - len(dims)) + dims for dims in (expected, actual))))


def _is_corrected_later(graph: Graph, gradient: Array, expected: Dims) -> bool:
    """Return whether `gradient` is reduced, indexed or rearranged before it is used."""
    has_same_size = not graph.are_different(
        compute_product(expected), compute_product(graph.get_dims(gradient) or ())
    )
    for user in graph.iterate_descendants(gradient, ELEMENTWISE):
        dims = graph.get_dims(user)
        if user.op in TOTALS | {"getitem"} and dims and not _shapes_differ(graph, expected, dims):
            return True
        if has_same_size and user.op in RESHAPES | {"transpose", "concatenate", "hstack", "vstack"}:
            return True
    return False
