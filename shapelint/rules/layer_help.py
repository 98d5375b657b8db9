"""The help text for a matrix product that fails in a recognized layer."""

from shapelint.ir.nodes import Node
from shapelint.network.layers import Layer, Layers

_LAYOUT_HELP = frozendict(
    {
        "columns": "with examples in columns, the weights are (n[l], n[l-1]) and the input is (n[l-1], m)",
        "rows": "with examples in rows, the input is (m, n[l-1]) and the weights are (n[l-1], n[l])",
        "columns-transposed": "in `W.T @ A`, the weights are (n[l-1], n[l]) and the input is (n[l-1], m)",
        "rows-transposed": "in `A @ W.T`, the input is (m, n[l-1]) and the weights are (n[l], n[l-1])",
    }
)
_RECURRENT_HELP = "a recurrent matrix maps the state to itself, so it is square: (n[l], n[l])"


def get_layer_help(layers: Layers, site: Node) -> str | None:
    """Return the shapes that the layer at `site` needs, or None if no certain layer fails there."""
    layer = next((one for one in layers.all if one.product is None and one.site is site), None)
    if layer is None or not layer.is_certain:
        return None
    return _RECURRENT_HELP if _is_recurrent(layers, layer) else _LAYOUT_HELP[layer.layout]


def _is_recurrent(layers: Layers, layer: Layer) -> bool:
    """Return whether the input of `layer` was computed from an earlier product with the same weights."""
    if layer.is_first_use:
        return False
    origin = layers.get_origin(layer.weight)
    products = (one for one in layers.graph.iterate_ancestors([layer.source]) if one.site is layer.site)
    weights = (layers.get_layer_of_weight(operand) for product in products for operand in product.inputs)
    return any(earlier and layers.get_origin(earlier.weight) is origin for earlier in weights)
