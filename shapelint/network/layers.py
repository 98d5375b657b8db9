"""Finds the affine layers by their structure: a weight matrix times an input, with an optional bias."""

from dataclasses import dataclass
from functools import cached_property

from shapelint.dims.dim import SymbolicInt
from shapelint.ir.nodes import Node
from shapelint.network.graph import SUMS, Graph
from shapelint.network.parameters import Parameters
from shapelint.network.products import MIN_CERTAIN_MARGIN, WeightChoice, WeightFinder, is_named_as_gradient
from shapelint.values.arrays import Array, strip_transposes


@dataclass(eq=False)
class Layer:
    """One use of a weight matrix in a forward pass."""

    site: Node
    weight: Array  # as it is stored, behind any transpose
    source: Array
    layout: str
    fan_in: SymbolicInt
    fan_out: SymbolicInt
    examples: SymbolicInt | None  # None for a 1-D input
    product: Array | None  # None if the product fails
    previous: Layer | None
    is_first_use: bool
    margin: int  # by how much the evidence for `weight` exceeds that for `source` as the weights
    bias: Array | None = None
    sums: Array | None = None  # Z
    contracts_first_axis: bool = False  # the product contracts the stored matrix's first axis
    below: Layer | None = None  # `previous`, if it alone feeds this layer
    number: int = 1
    is_last: bool = True

    @property
    def is_certain(self) -> bool:
        """False if the other operand could be the weights as well."""
        return self.margin >= MIN_CERTAIN_MARGIN

    @property
    def example_axis(self) -> int:
        return 1 if self.layout.startswith("columns") else 0


class Layers:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.all: list[Layer] = []
        self.backward: list[tuple[Array, Layer]] = []  # products that send a gradient back through a layer
        self._latest: dict[int, Layer] = {}  # by the origin of its weight
        self._upstream: dict[int, Layer] = {}
        self._merged: set[int] = set()  # computed from several layers at once, as by gates
        self.parameters = Parameters(graph.result.shape)
        self._finder = WeightFinder(graph, self.parameters)
        if "matmul" in graph.by_op or graph.result.shape_errors:
            self._find_layers()

    @cached_property
    def stacks(self) -> list[list[Layer]]:
        """The chains of layers that feed each other, the longest first."""
        layers = [layer for layer in self.all if layer.is_first_use and layer.product is not None]
        following: dict[Layer, Layer] = {}
        for layer in layers:
            if layer.below is not None and self.graph.are_equal(layer.below.fan_out, layer.fan_in):
                following.setdefault(layer.below, layer)
        continued = set(following.values())
        chains = [[layer] for layer in layers if layer not in continued]
        for stack in chains:
            while stack[-1] in following:
                stack.append(following[stack[-1]])
        return sorted(chains, key=len, reverse=True)

    def get_upstream(self, array: Array) -> Layer | None:
        """Return the layer whose output `array` was computed from, with no other layer in between."""
        return self._upstream.get(array.allocation_id)

    def get_layer_of_weight(self, array: Array) -> Layer | None:
        """Return the latest layer whose weights `array` is a version or a transpose of."""
        return self._latest.get(self.get_origin(strip_transposes(array)[0]).allocation_id)

    def get_origin(self, parameter: Array) -> Array:
        """Return `parameter` as it was before any scaling or update."""
        return self.parameters.get_origin(parameter)

    def _find_layers(self) -> None:
        result = self.graph.result
        for array in result.arrays:
            if array.op == "matmul" and array.site and len(array.inputs) == 2:
                self._visit_product(array.site, (array.inputs[0], array.inputs[1]), array)
            elif array.depends_on_matmul:
                self._propagate_upstream(array)
        for event in result.shape_errors:
            operands = event.error.operands
            if event.error.rule == "matmul-mismatch" and len(operands) == 2:
                self._visit_product(event.site, (operands[0], operands[1]), None)

    def _propagate_upstream(self, array: Array) -> None:
        layers = [layer for source in array.inputs if (layer := self._upstream.get(source.allocation_id))]
        if not layers or (array.op in SUMS and self.parameters.is_registered(array)):
            return  # an updated parameter is no output of a layer
        if len(set(layers)) > 1 or any(source.allocation_id in self._merged for source in array.inputs):
            self._merged.add(array.allocation_id)
        layer = max(layers, key=lambda one: one.product.allocation_id if one.product else 0)
        self._upstream[array.allocation_id] = layer
        if layer.bias is None and array.op in ("add", "add="):
            self._record_bias(layer, array)

    def _record_bias(self, layer: Layer, total: Array) -> None:
        """Set `layer.bias` if `total` adds a vector to `layer.sums`."""
        sums_id = layer.sums and layer.sums.allocation_id
        terms = [source for source in total.inputs if source.allocation_id != sums_id]
        if len(terms) != 1:
            return
        term = terms[0]
        if term.op == "matmul":
            layer.sums = total  # a recurrent layer adds two products before its bias
            return
        base = term.inputs[0] if term.op == "getitem" and term.inputs else term
        dims = self.graph.get_dims(term)
        if dims and len(self.graph.drop_unit_dims(dims)) < 2 and not self.parameters.is_activation(base):
            layer.bias, layer.sums = term, total
            self.parameters.register(base)

    def _visit_product(self, site: Node, operands: tuple[Array, Array], product: Array | None) -> None:
        """Record the product of `operands` as a layer, as a backward step through one, or not at all."""
        if not all(map(self.graph.get_dims, operands)):
            return
        choice = self._choose_weights(operands, product)
        if choice is None:
            return
        weight, is_transposed = strip_transposes(operands[choice.side])
        earlier = self.get_layer_of_weight(weight)
        if earlier is None:
            if any(map(is_named_as_gradient, operands)):
                return
        elif earlier.contracts_first_axis != ((choice.side == 0) == is_transposed):
            self.backward += [(product, earlier)] if product else []
            return
        elif product is None and site is not earlier.site:
            return
        self._add_layer(site, operands, product, choice)

    def _choose_weights(self, operands: tuple[Array, Array], product: Array | None) -> WeightChoice | None:
        """Return the operand that is already known as weights, unless stronger evidence contradicts that."""
        known = [
            (side, layer)
            for side, operand in enumerate(operands)
            if (layer := self.get_layer_of_weight(operand)) and len(self.graph.get_dims(operand) or ()) == 2
        ]
        if len(known) != 1:
            return self._choose_new_weights(operands, product)
        side, layer = known[0]
        if not self.parameters.is_activation(operands[1 - side]):
            choice = self._finder.choose_weights(operands, product, False)
            if choice is not None and choice.side != side and choice.margin > layer.margin:
                self._discard_layers_of(layer.weight)
                return choice
        return WeightChoice(side, layer.margin)

    def _find_contracted_activation(self, operands: tuple[Array, Array]) -> tuple[Layer, SymbolicInt] | None:
        """Return the layer that computed one of `operands`, and its size that the product contracts."""
        for side, operand in enumerate(operands):
            layer, dims = self.get_upstream(operand), self.graph.get_dims(operand)
            if layer and dims:
                return layer, dims[-1 if side == 0 else 0]
        return None

    def _choose_new_weights(
        self, operands: tuple[Array, Array], product: Array | None
    ) -> WeightChoice | None:
        layer, dim = self._find_contracted_activation(operands) or (None, None)
        contracts_units = layer is not None and dim is layer.fan_out and not self.graph.is_one(dim)
        choice = self._finder.choose_weights(operands, product, contracts_units)
        # What mixes the examples may be data, such as the adjacency matrix of a graph.
        if choice and product and layer and dim is layer.examples and not contracts_units:
            return choice._replace(margin=0)
        return choice

    def _discard_layers_of(self, weight: Array) -> None:
        origin = self.get_origin(weight)
        del self._latest[origin.allocation_id]
        self.all = [layer for layer in self.all if self.get_origin(layer.weight) is not origin]
        kept = set(self.all)
        self._upstream = {key: layer for key, layer in self._upstream.items() if layer in kept}

    def _add_layer(
        self, site: Node, operands: tuple[Array, Array], product: Array | None, choice: WeightChoice
    ) -> None:
        is_left, source = choice.side == 0, operands[1 - choice.side]
        weight, is_transposed = strip_transposes(operands[choice.side])
        weight_dims, source_dims = (self.graph.get_dims(a) or () for a in (operands[choice.side], source))
        fan_out, fan_in = weight_dims if is_left else weight_dims[::-1]
        previous = self.get_upstream(source)
        layer = Layer(
            site=site,
            weight=weight,
            source=source,
            layout=("columns" if is_left else "rows") + "-transposed" * is_transposed,
            fan_in=fan_in,
            fan_out=fan_out,
            examples=source_dims[is_left] if len(source_dims) == 2 else None,
            product=product,
            previous=previous,
            is_first_use=self.get_layer_of_weight(weight) is None,
            margin=choice.margin,
            sums=product,
            contracts_first_axis=is_left == is_transposed,
        )
        if previous is not None:
            previous.is_last = False
            if previous.is_first_use and source.allocation_id not in self._merged:
                layer.below, layer.number = previous, previous.number + 1
        self.all.append(layer)
        self._finder.record_input(source, choice.margin)
        self.parameters.register(weight)
        self._latest[self.get_origin(weight).allocation_id] = layer
        if product is not None:
            self._upstream[product.allocation_id] = layer
