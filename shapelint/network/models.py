"""Groups the operations of a forward pass into layers of every kind, and the layers into models."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import merge

from shapelint.findings.model_summary import LayerKind
from shapelint.interp.events import ArrayStoreEvent
from shapelint.ir.nodes import Node
from shapelint.network.graph import ELEMENTWISE, SUMS
from shapelint.network.layer_patterns import CONTRACTIONS, REARRANGEMENTS, LayerPatterns
from shapelint.network.layers import Layer, Layers
from shapelint.network.parameters import MIN_WEIGHT_SCORE
from shapelint.values.arrays import Array


@dataclass(eq=False)
class ModelLayer:
    kind: LayerKind
    source: Array
    output: Array
    parameters: list[Array]  # as they are stored
    previous: frozenset[ModelLayer]  # the layers that `source` was computed from directly
    owner: ModelLayer | None = None  # the attention or recurrent layer that it is a projection of
    is_summarized: bool = False  # its weights stand for those of several layers
    has_output_projection: bool = False  # of an attention layer, as is the next
    sources: frozenset[ModelLayer] = frozenset()  # the layers that its projections read
    projections: list[ModelLayer] = field(default_factory=list)
    result: Array = field(init=False)  # the operation that it was recognized by

    def __post_init__(self) -> None:
        self.result = self.output

    @property
    def sites(self) -> list[Node]:
        """Where it and its projections are computed."""
        return [layer.result.site for layer in (self, *self.projections) if layer.result.site]

    def absorb(self, projection: ModelLayer) -> None:
        if projection.owner is None and projection is not self:
            projection.owner = self
            self.projections.append(projection)
            self.parameters += projection.parameters
            self.is_summarized |= projection.is_summarized


def find_models(layers: Layers) -> list[list[ModelLayer]]:
    """Return the layers of each model in the order of its forward pass."""
    found = _LayerScanner(layers).scan()
    groups = {layer: [layer] for layer in found}
    for layer in found:
        for other in (*layer.previous, layer.owner or layer):
            if groups[other] is not groups[layer]:
                group = groups[other] + groups[layer]
                groups.update(dict.fromkeys(group, group))
    feeding = {other for layer in found if layer.parameters for other in _get_upstream_closure(layer)}
    # A reduction without a later layer is a loss or a metric.
    shown = [
        layer
        for layer in found
        if layer.owner is None and (layer.parameters or layer.kind == "dense" or layer in feeding)
    ]
    models: dict[int, list[ModelLayer]] = {}
    for layer in shown:
        models.setdefault(id(groups[layer]), []).append(layer)
    return list(models.values())


def _get_upstream_closure(layer: ModelLayer) -> list[ModelLayer]:
    """Return the layers that `layer` was computed from through layers without parameters alone."""
    found = list(layer.previous)
    for other in found:
        found += [] if other.parameters else other.previous
    return found


class _LayerScanner:
    """Visits the operations in order, and tracks which layers each array was computed from."""

    def __init__(self, layers: Layers) -> None:
        self._layers, self._graph, self._patterns = layers, layers.graph, LayerPatterns(layers)
        self._dense = {layer.product.allocation_id: layer for layer in layers.all if layer.product}
        self._backward = {product.allocation_id for product, _ in layers.backward}
        self._upstream: dict[int, frozenset[ModelLayer]] = {}  # by allocation ID, as the next two are
        self._by_weights: dict[int, ModelLayer] = {}
        self._consumed: set[int] = set()  # the statistics and scores that have made a layer
        self._found: list[ModelLayer] = []

    def scan(self) -> list[ModelLayer]:
        for event in self._get_events():
            if isinstance(event, ArrayStoreEvent):
                self._visit_store(event.target, event.value)
            elif event.allocation_id not in self._backward and not self._layers.parameters.is_registered(
                event
            ):
                previous = self._get_upstream(*event.inputs)
                self._upstream[event.allocation_id] = self._visit_operation(event, previous)
                if event.op.endswith("=") and event.inputs[0].op == "getitem":
                    self._visit_store(event.inputs[0], event)
        return self._found

    def _get_events(self) -> Iterator[Array | ArrayStoreEvent]:
        result = self._graph.result
        return merge(result.arrays, result.array_stores, key=lambda event: event.allocation_id)

    def _get_upstream(self, *arrays: Array) -> frozenset[ModelLayer]:
        return frozenset().union(*(self._upstream.get(array.allocation_id, ()) for array in arrays))

    def _visit_store(self, target: Array, value: Array) -> None:
        """A layer that is computed piece by piece has the buffer that it fills as its output."""
        while target.op == "getitem" and target.inputs:
            target = target.inputs[0]
        stored = self._get_upstream(value)
        self._upstream[target.allocation_id] = self._get_upstream(target) | stored
        for layer in stored:
            is_piece = layer.kind in ("convolution", "pooling") and self._patterns.get_rank(layer.output) < 4
            if (
                is_piece
                and self._patterns.get_rank(target) >= 3
                and target.allocation_id < layer.output.allocation_id
            ):
                layer.output = target

    def _visit_operation(self, result: Array, previous: frozenset[ModelLayer]) -> frozenset[ModelLayer]:
        """Return the layers that `result` is an output of."""
        patterns = self._patterns
        if dense := self._dense.get(result.allocation_id):
            return self._visit_weights(result, dense.weight, dense.source, previous, dense)
        if (scores := patterns.find_attention_scores(result)) and self._is_new_scores(scores):
            return self._add_attention(result, scores, previous)
        if (weights := patterns.find_filter_weights(result)) and not self._is_data(weights):
            source = next((one for one in result.inputs if patterns.get_storage(one) is not weights), weights)
            return self._visit_weights(result, weights, source, previous, None)
        if (table := patterns.find_embedding_table(result)) and self._is_embedding(table, previous):
            self._consume_array(patterns.get_storage(table))
            return self._add_layer(
                ModelLayer("embedding", result.inputs[1], result, [patterns.get_storage(table)], previous)
            )
        if (deviation := patterns.find_deviation(result)) and self._consume_array(deviation):
            parameters = patterns.find_affine_parameters(result, ("multiply", "add"))
            if all(map(self._consume_array, parameters)) and (parameters or previous):
                return self._add_layer(ModelLayer("normalization", result, result, parameters, previous))
        if previous and patterns.is_pooling(result):
            repeated = (
                layer for layer in self._found[-1:] if layer.kind == "pooling" and layer.previous == previous
            )
            return frozenset(repeated) or self._add_layer(
                ModelLayer("pooling", result.inputs[0], result, [], previous)
            )
        return previous

    def _is_new_scores(self, product: Array) -> bool:
        """Return False for the logits of a dense layer, and for scores that the backward pass reuses."""
        return product.allocation_id not in self._dense and self._consume_array(product)

    def _is_data(self, array: Array) -> bool:
        """Return whether `array` is the input of a layer, a buffer that holds an output, or an update."""
        is_input = any(self._patterns.get_storage(layer.source) is array for layer in self._found)
        return is_input or array.op in SUMS or bool(self._get_upstream(array))

    def _consume_array(self, array: Array) -> bool:
        """Return whether `array` has not been part of a layer yet, and record that it now is."""
        is_new = array.allocation_id not in self._consumed
        self._consumed.add(array.allocation_id)
        return is_new

    def _is_embedding(self, table: Array, previous: frozenset[ModelLayer]) -> bool:
        """Return False for a minibatch, which is looked up in the same way, but in data."""
        storage = self._patterns.get_storage(table)
        is_weights = self._layers.parameters.rate_operand(table) >= MIN_WEIGHT_SCORE
        has_batch_of_indices = any(self._patterns.get_rank(user) > 2 for user in self._graph.get_users(table))
        return (
            not previous
            and storage.allocation_id not in self._consumed
            and (is_weights or has_batch_of_indices)
        )

    def _add_layer(self, layer: ModelLayer) -> frozenset[ModelLayer]:
        self._found.append(layer)
        return frozenset([layer])

    def _visit_weights(
        self,
        result: Array,
        weights: Array,
        source: Array,
        previous: frozenset[ModelLayer],
        dense: Layer | None,
    ) -> frozenset[ModelLayer]:
        patterns = self._patterns
        storage = patterns.get_storage(weights)
        is_filter = patterns.get_rank(storage) >= 4 or result.op not in CONTRACTIONS
        # A slice of a stack of matrices is a layer's weights, but a slice of filters is not.
        if not is_filter and dense is not None:
            storage = self._layers.parameters.get_initializer(weights)
        if earlier := self._by_weights.get(storage.allocation_id):
            return self._visit_reuse(earlier, source, previous)
        is_tied = not self._consume_array(storage)
        output = dense.sums if dense and dense.sums else result
        biases = [patterns.get_storage(dense.bias)] if dense and dense.bias else []
        if is_filter:
            output, biases = self._follow_convolution(result)
        elif dense is None:
            biases = patterns.find_affine_parameters(result, ("add",))
        parameters = [storage] * (not is_tied) + [bias for bias in biases if self._consume_array(bias)]
        layer = ModelLayer("convolution" if is_filter else "dense", source, output, parameters, previous)
        layer.result, layer.is_summarized = result, storage.identity is None
        self._by_weights[storage.allocation_id] = layer
        attention = next(iter(previous), None)
        if (
            len(previous) == 1
            and attention
            and attention.kind == "attention"
            and not attention.has_output_projection
        ):
            attention.absorb(layer)
            attention.output, attention.has_output_projection = output, True
        return self._add_layer(layer)

    def _visit_reuse(
        self, layer: ModelLayer, source: Array, previous: frozenset[ModelLayer]
    ) -> frozenset[ModelLayer]:
        """Weights that meet their own earlier output are recurrent, as are those that are summed with it."""
        if layer.kind == "dense" and layer in previous and layer.owner is None and source.kind != "i":
            cell = sorted((other for other in previous if other.kind == "dense"), key=self._found.index)
            cell[0].kind = "recurrent"
            cell[0].output = source if len(cell) > 1 else self._find_state(source, layer)
            for other in cell[1:]:
                cell[0].absorb(other)
        is_in_use = layer.kind in ("convolution", "recurrent") or (
            layer.owner and layer.owner.kind == "recurrent"
        )
        return frozenset([layer]) if is_in_use or layer in self._found[-2:] else frozenset()

    def _find_state(self, source: Array, layer: ModelLayer) -> Array:
        """Return the hidden state in `source`, which may join it with the input."""
        joined = source.inputs if source.op in ("concatenate", "hstack", "vstack", "column_stack") else ()
        return next((part for part in joined if layer in self._get_upstream(part)), source)

    def _follow_convolution(self, result: Array) -> tuple[Array, list[Array]]:
        """Return the feature maps that `result` is rearranged into, and the bias that is added on the way."""
        output, biases = result, list[Array]()
        while True:
            biases = biases or self._patterns.find_affine_parameters(output, ("add",))
            users = self._graph.get_users(output)
            step = users[0] if users else None
            is_rearranged = step is not None and step.op in REARRANGEMENTS - {"getitem"}
            if step is None or not (
                is_rearranged or step.op in SUMS or (step.op == "sum" and result.op in ELEMENTWISE)
            ):
                return output, biases
            if (
                self._patterns.get_rank(output) == 4 != self._patterns.get_rank(step)
                and result.op not in ELEMENTWISE
            ):
                return output, biases
            output = step

    def _add_attention(
        self, result: Array, scores: Array, previous: frozenset[ModelLayer]
    ) -> frozenset[ModelLayer]:
        """The projections of queries, keys and values become part of the layer, as do further heads."""
        projections = sorted((layer for layer in previous if layer.kind == "dense"), key=self._found.index)
        heads = {layer.owner for layer in projections if layer.owner and layer.owner.kind == "attention"}
        sources = frozenset().union(*(layer.previous for layer in projections))
        last = self._found[-1 - len(projections) :][0] if self._found else None
        if last and last.kind == "attention" and not last.has_output_projection and last.sources == sources:
            heads.add(last)
        attention = min(heads, key=self._found.index, default=None)
        if attention is None:
            attention = ModelLayer(
                "attention", projections[0].source if projections else scores, result, [], previous
            )
            attention.sources = sources
            self._add_layer(attention)
        for projection in projections:
            attention.absorb(projection)
        return frozenset([attention])
