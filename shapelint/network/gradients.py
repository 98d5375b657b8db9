"""Finds each layer's gradients and updates, from the products and sums that the backward pass is made of."""

from typing import NamedTuple

from shapelint.network.graph import ELEMENTWISE, SUMS, TOTALS
from shapelint.network.layers import Layer, Layers
from shapelint.values.arrays import Array, strip_transposes


class Update(NamedTuple):
    """`after = before - step`, for a parameter of `layer`."""

    layer: Layer
    role: str  # "W" or "b"
    before: Array
    step: Array
    after: Array


class Gradients:
    def __init__(self, layers: Layers) -> None:
        self.layers, self.graph = layers, layers.graph
        self.roles: dict[int, tuple[Layer, str]] = {}  # by allocation ID: "dZ", "dW", "db" or "dA_prev"
        self._by_role: dict[tuple[Layer, str], Array] = {}
        self.updates: list[Update] = []
        if layers.all:
            self._find_input_gradients()
            self._find_weight_gradients()
            self._find_bias_gradients()
            self._find_updates()

    def get_gradient(self, layer: Layer, role: str) -> Array | None:
        """Return the first gradient with `role` that was computed for `layer`."""
        return self._by_role.get((layer, role))

    def is_in_network(self, layer: Layer) -> bool:
        """Return whether `layer` is more than a single product: it has a bias, a neighbor or a gradient."""
        return bool(layer.bias or layer.below or not layer.is_last or self.get_gradient(layer, "dW"))

    def _record_role(self, array: Array, layer: Layer, role: str) -> None:
        self.roles.setdefault(array.allocation_id, (layer, role))
        self._by_role.setdefault((layer, role), array)

    def _find_input_gradients(self) -> None:
        for product, layer in self.layers.backward:
            delta = next(
                (one for one in product.inputs if self.layers.get_layer_of_weight(one) is None), None
            )
            if delta is not None and self._has_output_shape(delta, layer):
                self._record_role(strip_transposes(delta)[0], layer, "dZ")
                self._record_role(product, layer, "dA_prev")

    def _find_weight_gradients(self) -> None:
        """Find the products of a layer's input with a later array that has the shape of its output."""
        forward_ids = {layer.product.allocation_id for layer in self.layers.all if layer.product}
        by_source: dict[int, list[Layer]] = {}
        for layer in self.layers.all:
            by_source.setdefault(strip_transposes(layer.source)[0].allocation_id, []).append(layer)
        for product in self.graph.get_results(("matmul", "outer")):
            is_known = product.allocation_id in forward_ids or product.allocation_id in self.roles
            if is_known or len(product.inputs) != 2:
                continue
            left, right = map(self._strip_operand, product.inputs)
            for source, delta in ((left, right), (right, left)):
                if not delta.depends_on_matmul or delta.allocation_id <= source.allocation_id:
                    continue
                if owner := self._choose_layer(by_source.get(source.allocation_id, []), delta):
                    self._record_role(delta, owner, "dZ")
                    self._record_role(product, owner, "dW")

    def _choose_layer(self, candidates: list[Layer], delta: Array) -> Layer | None:
        """Return the one of `candidates`, which share an input, whose dZ is `delta`."""
        matching = [layer for layer in candidates if self._has_output_shape(delta, layer)]
        known = self.roles.get(delta.allocation_id)
        owner = known[0] if known else self.layers.get_upstream(delta)
        return owner if owner in matching else matching[0] if len(matching) == 1 else None

    def _find_bias_gradients(self) -> None:
        for total in self.graph.get_results(TOTALS):
            delta = strip_transposes(total.inputs[0])[0] if total.inputs else total
            layer, role = self.roles.get(delta.allocation_id, (None, ""))
            if layer is not None and role == "dZ":
                self._record_role(total, layer, "db")

    def _strip_operand(self, operand: Array) -> Array:
        """Return the array behind the transposes of `operand`, and behind the rate of `rate * X.T @ dZ`."""
        scaled = self.graph.strip_scaling(operand) if operand.op in ("multiply", "divide") else operand
        return strip_transposes(scaled if scaled.op == "transpose" else operand)[0]

    def _has_output_shape(self, delta: Array, layer: Layer) -> bool:
        dims = self.graph.get_dims(strip_transposes(delta)[0])
        return layer.sums is not None and self.graph.are_shapes_equal(dims, self.graph.get_dims(layer.sums))

    def _find_updates(self) -> None:
        layers = self.layers
        biases = {
            layers.get_origin(layer.bias).allocation_id: layer for layer in reversed(layers.all) if layer.bias
        }
        forward = {layer.sums.allocation_id for layer in layers.all if layer.sums}
        for after in self.graph.get_results(SUMS):
            if len(after.inputs) != 2 or after.allocation_id in forward:
                continue
            before, step = after.inputs
            if step.allocation_id < before.allocation_id or not layers.parameters.is_activation(step):
                continue
            weight_layer = layers.get_layer_of_weight(before) if before.op != "transpose" else None
            layer = weight_layer or biases.get(layers.get_origin(before).allocation_id)
            if layer is not None and (
                self.graph.strip_scaling(step).allocation_id in self.roles or self._depends_on_gradient(step)
            ):
                self.updates.append(Update(layer, "W" if weight_layer else "b", before, step, after))

    def _depends_on_gradient(self, step: Array) -> bool:
        through = ELEMENTWISE | TOTALS | {"transpose", "reshape"}
        return any(
            array.allocation_id in self.roles for array in self.graph.iterate_ancestors([step], through)
        )
