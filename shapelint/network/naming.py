"""Names sizes by their roles and by the variables that hold them: `(n[1], n[0]) = (3, 2)`."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.display import format_size
from shapelint.dims.poly import IntExpr, Symbol, get_single_symbol
from shapelint.findings.shape_text import UNKNOWN_SIZE, format_tuple
from shapelint.limits import LIMITS
from shapelint.network.layers import Layers
from shapelint.values.arrays import Array, Dims

_ITEM = re.compile(r"(\w+)\[(\d+)\]")


class SizeNamer:
    def __init__(self, layers: Layers) -> None:
        self.graph, self.constraints = layers.graph, layers.graph.constraints
        self._dims: dict[SymbolicInt, str] = {}
        self._symbols: dict[Symbol, str] = {}
        self._borrowed: dict[Symbol, str] = {}  # for symbols without a name of their own
        self._name_counts: Counter[str] = Counter()
        for layer in layers.all:
            self._name_list_entries(layer.fan_in, layer.fan_out)
        for stack in layers.stacks:
            if len(self.graph.get_dims(stack[0].source) or ()) > 2:
                continue  # the projections of a sequence model are no stack of layers
            sizes = [stack[0].fan_in, *(layer.fan_out for layer in stack)]
            # Gates and branches share their sizes, and each size can have only one index.
            if all(self._dims.get(dim, f"n[{i}]") == f"n[{i}]" for i, dim in enumerate(sizes)):
                for index, layer in enumerate(stack):
                    self._assign_role(layer.fan_in, f"n[{index}]")
                    self._assign_role(layer.fan_out, f"n[{index + 1}]")
        for layer in layers.all:
            data, bias = (array and self.graph.get_dims(array) for array in (layer.source, layer.bias))
            if layer.examples is not None and data and layer.number < LIMITS.max_named_layers:
                self._assign_role(
                    data[1 - layer.example_axis],
                    self._dims.get(layer.fan_in, "") if layer.product else f"n[{layer.number - 1}]",
                )
                self._assign_role(
                    layer.examples, "" if self.constraints.resolve(layer.examples.size) == 1 else "m"
                )
            for dim in bias or ():
                if self.graph.are_equal(dim, layer.fan_out) and not self.graph.is_one(dim):
                    self._assign_role(dim, self._dims.get(layer.fan_out, ""))

    def _name_list_entries(self, *dims: SymbolicInt) -> None:
        """Name two entries of one list of sizes by their indices, even if the weights have them swapped."""
        first, second = (_ITEM.fullmatch(dim.name) for dim in dims)
        if first and second and first[1] == second[1] and "hid" not in first[1]:
            self._assign_role(dims[0], f"n[{first[2]}]")
            self._assign_role(dims[1], f"n[{second[2]}]")

    def _assign_role(self, dim: SymbolicInt, name: str) -> None:
        if not name:
            return
        name = self._dims.setdefault(dim, name)
        symbol = get_single_symbol(self.constraints.resolve(dim.size))
        # The programmer's own name for a size says more than its role does.
        if symbol and symbol.definition is None and (not symbol.name or ".shape[" in symbol.name):
            self._symbols.setdefault(symbol, name)

    def symbol(self, symbol: Symbol) -> str:
        """Return the name of `symbol`. Primes tell apart different symbols that borrow one name."""
        name = self._symbols.get(symbol) or symbol.name
        if name:
            return name
        if symbol.candidates:
            return "|".join(map(str, sorted(symbol.candidates)))
        if symbol not in self._borrowed:
            name = self._program_names.get(symbol, UNKNOWN_SIZE)
            self._borrowed[symbol] = name + "'" * self._name_counts[name]
            self._name_counts[name] += 1
        return self._borrowed[symbol]

    @cached_property
    def _program_names(self) -> dict[Symbol, str]:
        """The variable that holds each symbol, else the axis of the first named array that has it."""
        variables: dict[Symbol, str] = {}
        axes: dict[Symbol, str] = {}
        for array in self.graph.result.arrays:
            for operand in (*array.inputs, array):
                for axis, dim in enumerate(self.graph.get_dims(operand) or ()):
                    if symbol := get_single_symbol(self.constraints.resolve(dim.size)):
                        if dim.name:
                            variables.setdefault(symbol, dim.name)
                        elif operand.name:
                            axes.setdefault(symbol, f"{operand.name}.shape[{axis}]")
        return axes | variables

    def form(self, size: IntExpr) -> str:
        """Return a text that is equal for sizes that differ only in their anonymous symbols."""
        return format_size(self.constraints.resolve(size), lambda s: self._symbols.get(s) or s.name or "?")

    def size(self, size: IntExpr) -> int | str:
        size = self.constraints.resolve(size)
        return size if isinstance(size, int) else format_size(size, self.symbol)

    def value(self, dim: SymbolicInt) -> int | str:
        """Return the value of `dim`, with a product of sums left unexpanded."""
        texts = [str(self.size(factor.size)) for factor in dim.factors]
        if any(" + " in text or " - " in text for text in texts):
            return "*".join(f"({text})" if " " in text else text for text in texts)
        return self.size(dim.size)

    def has_role(self, dim: SymbolicInt) -> bool:
        return dim in self._dims

    def law(self, dim: SymbolicInt) -> str:
        """Return the role or name of `dim`, else its value."""
        value = self.value(dim)
        own = dim.name if ".shape[" not in dim.name else ""
        return self._dims.get(dim) or own or str(value)

    def format_shape(self, dims: Dims, sizes: Sequence[IntExpr] | None = None) -> str:
        law = format_tuple(map(self.law, dims))
        values = format_tuple(map(self.size, [dim.size for dim in dims] if sizes is None else sizes))
        return law if law == values else f"{law} = {values}"

    def of(self, array: Array) -> str:
        """Return the sizes of `array` without their names, for use in a sentence."""
        dims = self.graph.get_dims(array)
        return "(...)" if dims is None else format_tuple(self.size(dim.size) for dim in dims)
