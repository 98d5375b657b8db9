"""Axis identity: which axis of which array each axis of a result is, whatever the sizes are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from shapelint.dims.dim import SymbolicInt, compute_product
from shapelint.dims.poly import IntExpr, get_single_symbol
from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, RESHAPES, Graph
from shapelint.values.arrays import Array, Dims
from shapelint.values.containers import SliceValue
from shapelint.values.heap import Value

_SHARES_ALLOCATION_ID = ("join", "resize")  # with one of its own inputs


@dataclass(eq=False, slots=True)
class Axis:
    """One axis, shared by all arrays that carry it. Two axes of equal size are still two objects."""

    dim: SymbolicInt
    creator: Array  # the first array that had it
    parts: tuple[Axis, ...] = ()  # the axes that a reshape merged into it, outermost first
    whole: Axis | None = None  # the axis that a reshape split it from

    @property
    def leaves(self) -> tuple[Axis, ...]:
        return self.parts or (self,)


type Axes = tuple[Axis, ...]
type _Labelled = list[tuple[SymbolicInt, Axis]]
type _Fraction = tuple[IntExpr, IntExpr]


class AxisTracker:
    """Computes the axes of an array on demand, from those of its inputs."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._axes: dict[int | Array, Axes] = {}

    def get_axes(self, array: Array) -> Axes:
        """Return one Axis for each dimension of `array`, or none if its rank is unknown."""
        pending = [(array, False)]
        while pending:
            current, has_inputs_ready = pending.pop()
            key = _get_key(current)
            if has_inputs_ready:
                self._axes[key] = self._compute_axes(current)
            elif key not in self._axes:
                self._axes[key] = ()
                if self._graph.get_dims(current):
                    pending += [(current, True), *((source, False) for source in current.inputs)]
        return self._axes[_get_key(array)]

    def get_reduced_axes(self, reduction: Array) -> Axes:
        """Return the axes of its operand that `reduction` removed."""
        axes = self.get_axes(reduction.inputs[0]) if reduction.inputs else ()
        return tuple(axis for index, axis in enumerate(axes) if index in reduction.axes)

    def get_contracted_axes(self, matmul: Array) -> tuple[Axis, Axis] | None:
        """Return the axes of the left and right operands that `matmul` sums over."""
        left, right = self.get_axes(matmul.inputs[0]), self.get_axes(matmul.inputs[-1])
        return (left[-1], right[max(len(right) - 2, 0)]) if left and right else None

    def _get_labelled_dims(self, array: Array) -> _Labelled:
        dims, axes = self._graph.get_dims(array) or (), self._axes.get(_get_key(array), ())
        return list(zip(dims, axes, strict=True)) if len(dims) == len(axes) else []

    def _compute_axes(self, array: Array) -> Axes:
        dims = self._graph.get_dims(array) or ()
        sources = [self._get_labelled_dims(source) for source in array.inputs]
        if array.op in ELEMENTWISE or array.op == "join":
            return self._broadcast_axes(array, dims, sources)
        first = sources[0] if sources else []
        if array.op == "transpose" and len(array.axes) == len(first) == len(dims):
            return tuple(first[index][1] for index in array.axes)
        if array.op == "getitem":
            return _match_in_order(array, dims, _drop_indexed(array, sources))
        if array.op in RESHAPES and first:
            return self._regroup_axes(array, dims, first)
        if array.op == "matmul" and len(sources) == 2 and all(sources):
            right = sources[1]
            return _match_in_order(array, dims, first[:-1] + right[:-2] + right[1:][-1:])
        if array.axes:
            return _match_in_order(array, dims, [x for i, x in enumerate(first) if i not in array.axes])
        return _match_unambiguous(array, dims, [pair for source in sources for pair in source])

    def _broadcast_axes(self, array: Array, dims: Dims, sources: list[_Labelled]) -> Axes:
        """Align `sources` from the right. An operand that came from a product decides between two axes."""
        order = sorted(range(len(sources)), key=lambda index: not array.inputs[index].depends_on_matmul)
        axes = []
        for position, dim in enumerate(dims, -len(dims)):
            aligned = (sources[index][position] for index in order if len(sources[index]) >= -position)
            matching = (axis for own, axis in aligned if self._graph.are_equal(own, dim))
            axes.append(next(matching, None) or Axis(dim, array))
        return tuple(axes)

    def _regroup_axes(self, array: Array, dims: Dims, source: _Labelled) -> Axes:
        """Cut both shapes of a reshape where equally many elements precede, and pair up the groups."""
        graph = self._graph
        leaves = [leaf for dim, axis in source if not graph.is_one(dim) for leaf in axis.leaves]
        targets = graph.drop_unit_dims(dims)
        old_ends, new_ends = (
            self._accumulate_sizes(leaf.dim for leaf in leaves),
            self._accumulate_sizes(targets),
        )
        cuts = [(0, 0)]
        for new, (new_top, new_bottom) in enumerate(new_ends[:-1], 1):
            for old, (old_top, old_bottom) in enumerate(old_ends[:-1], 1):
                if old > cuts[-1][0] and old_top * new_bottom == new_top * old_bottom:
                    cuts.append((old, new))
                    break
        cuts.append((len(leaves), len(targets)))
        originals = {axis.parts: axis for _, axis in source if axis.parts}
        found: list[Axis] = []
        for (old_start, new_start), (old_end, new_end) in pairwise(cuts):
            group, sizes = tuple(leaves[old_start:old_end]), targets[new_start:new_end]
            parts = group if len(group) <= LIMITS.max_axis_sources else ()
            whole = (
                group[0]
                if len(group) == 1
                else originals.get(group) or Axis(compute_product(sizes), array, parts)
            )
            found += [whole] if len(sizes) == 1 else [Axis(dim, array, whole=whole) for dim in sizes]
        wide_axes = iter(found)
        return tuple(Axis(dim, array) if graph.is_one(dim) else next(wide_axes) for dim in dims)

    def _accumulate_sizes(self, dims: Iterable[SymbolicInt]) -> list[_Fraction]:
        """Return the running products of `dims`. A reshape succeeds only if each `//` in them is exact."""
        fractions = (split_quotient(self._graph.constraints.nominal_value(dim.size)) for dim in dims)
        return list(accumulate(fractions, lambda a, b: (a[0] * b[0], a[1] * b[1])))


def split_quotient(size: IntExpr) -> _Fraction:
    """Return `(a, b)` if `size` is the symbolic `a // b`, and else `(size, 1)`."""
    symbol = get_single_symbol(size)
    definition = symbol.definition if symbol else None
    return definition[1:] if definition and definition[0] == "//" else (size, 1)


def locate_index_items(key: Value, rank: int) -> list[tuple[int, Value]] | None:
    """Return each item of `key` with the axis that it indexes, or None if `key` holds a mask."""
    if type(key) is not tuple or any(isinstance(item, Array) and item.kind == "b" for item in key):
        return None
    items = [item for item in key if item is not None]
    split = next((index for index, item in enumerate(items) if item is Ellipsis), len(items))
    trailing = items[split + 1 :]
    return [*enumerate(items[:split]), *enumerate(trailing, rank - len(trailing))]


def _get_key(array: Array) -> int | Array:
    return array if array.op in _SHARES_ALLOCATION_ID else array.allocation_id


def _drop_indexed(array: Array, sources: list[_Labelled]) -> _Labelled:
    """Return the axes that can appear in the result of the subscript `array`."""
    items = locate_index_items(array.arguments[1], len(sources[0])) if len(array.arguments) == 2 else None
    if items is None:
        return []
    indexed = {axis for axis, item in items if not isinstance(item, SliceValue)}
    kept = [pair for axis, pair in enumerate(sources[0]) if axis not in indexed]
    return kept + [pair for source in sources[1:] for pair in source]


def _match_in_order(array: Array, dims: Dims, candidates: _Labelled) -> Axes:
    """Give each of `dims` the first unused candidate that has the same size object."""
    axes = []
    for dim in dims:
        index = next((index for index, (own, _) in enumerate(candidates) if own is dim), None)
        axes.append(Axis(dim, array) if index is None else candidates.pop(index)[1])
    return tuple(axes)


def _match_unambiguous(array: Array, dims: Dims, candidates: Sequence[tuple[SymbolicInt, Axis]]) -> Axes:
    """For any other operation, keep an axis if it alone has that size object."""
    axes = []
    for dim in dims:
        matches = {axis for own, axis in candidates if own is dim}
        axes.append(matches.pop() if len(matches) == 1 and dims.count(dim) == 1 else Axis(dim, array))
    return tuple(axes)
