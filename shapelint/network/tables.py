"""The layer table of each stack of dense layers."""

from shapelint.dims.dim import compute_product
from shapelint.findings.model import get_location
from shapelint.findings.results import LayerRow, LayerValue, NetworkTable
from shapelint.network.gradients import Gradients
from shapelint.network.graph import ELEMENTWISE, QUOTIENTS, RESHAPES, SUMS, TOTALS, Graph
from shapelint.network.layers import Layer
from shapelint.network.naming import SizeNamer
from shapelint.values.arrays import Array, Call


def build_network_tables(gradients: Gradients, names: SizeNamer) -> list[tuple[NetworkTable, Call | None]]:
    """Return each table with the call in which its first layer ran."""
    found: dict[object, tuple[NetworkTable, Call | None]] = {}
    for stack in gradients.layers.stacks:
        first = stack[0]
        # A single product is no network, unless it has a bias or a gradient.
        if len(stack) > 1 or first.bias is not None or gradients.get_gradient(first, "dW"):
            table = _build_table(stack, gradients, names)
            found.setdefault(
                (table.location, table.sizes), (table, first.product.call if first.product else None)
            )
    return list(found.values())


def _build_table(chain: list[Layer], gradients: Gradients, names: SizeNamer) -> NetworkTable:
    first = chain[0]
    sizes = (names.size(first.fan_in.size), *(names.size(layer.fan_out.size) for layer in chain))
    rows = [
        _build_row(number, layer, after, gradients, names)
        for number, (layer, after) in enumerate(zip(chain, [*chain[1:], None], strict=True), 1)
    ]
    return NetworkTable(
        get_location(first.site),
        sizes,
        names.size(first.examples.size) if first.examples else None,
        tuple(rows),
    )


def _build_row(
    number: int, layer: Layer, after: Layer | None, gradients: Gradients, names: SizeNamer
) -> LayerRow:
    graph = gradients.graph
    activation, output = _find_activation(graph, layer, after)
    arrays = {"X": layer.source if number == 1 else None, "W": layer.weight, "b": layer.bias}
    arrays |= {
        "Z": layer.sums,
        "A": output,
        "dA": gradients.get_gradient(after, "dA_prev") if after else None,
    }
    arrays["dZ"] = gradients.get_gradient(layer, "dZ")
    if after is None and (delta := arrays["dZ"]):
        factors = graph.iterate_ancestors([delta], frozenset(["multiply"]))
        arrays["dA"] = next(
            (array for array in factors if array is not delta and array.name.startswith("d")), None
        )
    for role, parameter in (("dW", layer.weight), ("db", layer.bias)):
        # With one example there is nothing to sum over, and dZ is db.
        is_single = role == "db" and (layer.examples is None or graph.is_one(layer.examples))
        gradient = gradients.get_gradient(layer, role) or (arrays["dZ"] if is_single else None)
        arrays[role] = _find_parameter_shaped_form(graph, gradient, parameter)
    values = [
        LayerValue(
            role,
            tuple(names.size(dim.size) for dim in dims),
            names.format_shape(dims),
            get_location(array.site),
        )
        for role, array in arrays.items()
        if array is not None and array.site is not None and (dims := graph.get_dims(array)) is not None
    ]
    count = sum(
        compute_product(graph.get_dims(array) or ()).size for array in (layer.weight, layer.bias) if array
    )
    origin = gradients.layers.get_origin(layer.weight)
    updates = [u.after.site for u in gradients.updates if gradients.layers.get_origin(u.before) is origin]
    update = get_location(updates[0]) if updates and updates[0] else None
    return LayerRow(number, layer.layout, activation, tuple(values), names.size(count), update)


def _find_parameter_shaped_form(
    graph: Graph, gradient: Array | None, parameter: Array | None
) -> Array | None:
    """Return the reshape or transpose of `gradient` that has the shape of `parameter`, else `gradient`."""
    if gradient is None or parameter is None:
        return None
    forms = (gradient, *graph.iterate_descendants(gradient, ELEMENTWISE - SUMS | RESHAPES | {"transpose"}))
    rearranged = (form for form in forms if form is gradient or form.op in RESHAPES | {"transpose"})
    return next(
        (f for f in rearranged if graph.are_shapes_equal(graph.get_dims(f), graph.get_dims(parameter))),
        gradient,
    )


def _find_activation(graph: Graph, layer: Layer, after: Layer | None) -> tuple[str, Array | None]:
    sums = layer.sums
    assert sums is not None
    if after is not None:
        steps = [
            a
            for a in graph.iterate_ancestors([after.source], ELEMENTWISE | TOTALS)
            if a.allocation_id > sums.allocation_id
        ][::-1]
    else:
        steps = sorted(graph.iterate_descendants(sums, ELEMENTWISE), key=lambda array: array.allocation_id)[
            :8
        ]
    exponent = None
    for step in steps:
        if step.op in ("tanh", "maximum", "expit", "softmax"):
            return {"maximum": "relu", "expit": "sigmoid"}.get(
                step.op, step.op
            ), after.source if after else step
        if step.op == "exp":
            exponent = step
        if step.op in QUOTIENTS and exponent is not None:
            name = "softmax" if graph.strip_scaling(step.inputs[1]).op in TOTALS else "sigmoid"
            return name, after.source if after else step
    return ("other", after.source) if after and steps else ("", None)
