"""Records a run's array operations as plain data, for `verify` to replay."""

from collections.abc import Sequence
from math import inf

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr, Symbol
from shapelint.findings import trace
from shapelint.findings.model import Finding, get_location
from shapelint.interp.interpreter import Interpreter, OperationObserver
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.ops.errors import MismatchError
from shapelint.rules.diagnostic import Run
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import List, Range, SliceValue, exceeds_element_limit
from shapelint.values.heap import Value
from shapelint.values.objects import External

_OPERATOR_NAMES = frozendict(
    {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "**": "pow", "//": "floordiv", "%": "mod"}
    | {"&": "and_", "|": "or_", "^": "xor", "<<": "lshift", ">>": "rshift"}
)


class TraceRecorder:
    """A RunObserver that collects each distinct operation in `trace`."""

    def __init__(self) -> None:
        self.trace = trace.Trace([], {}, [])
        self._symbol_names: dict[Symbol, str] = {}
        self._kept_keys: set[str] = set()
        self._pending: dict[str, trace.Operation] = {}  # by `repr`, of a run that may still be discarded

    def keep(self, run: Run, counterexample: Finding | None = None) -> None:
        if counterexample:
            self.trace.counterexamples.append(
                trace.Counterexample(counterexample, list(self._pending.values()))
            )
        else:
            self.trace.operations.extend(
                value for key, value in self._pending.items() if key not in self._kept_keys
            )
            self._kept_keys.update(self._pending)
        self.discard()

    def discard(self) -> None:
        self._pending.clear()

    def watch(self, vm: Interpreter) -> OperationObserver:
        def record_operation(
            function: str, args: Sequence[Value], kwargs: dict[str, Value], result: Value | MismatchError
        ) -> None:
            if vm.site is None or len(self.trace.operations) >= LIMITS.max_traced_operations:
                return
            if function == "shapelint.inplace" and isinstance(vm.site, nodes.AugAssign):
                # A JAX array is immutable, so its `+=` may broadcast the target.
                name = _OPERATOR_NAMES[vm.site.op]
                function = f"operator.{name}" if vm.uses_jax else f"operator.i{name.rstrip('_')}"
            raises = ""
            if isinstance(result, MismatchError):
                raises = "coincidental-sizes" if result.coincidence else result.rule
            operation = trace.Operation(
                get_location(vm.site),
                function,
                tuple(self._convert_value(vm, arg) for arg in args),
                {name: self._convert_value(vm, value) for name, value in kwargs.items()},
                None if isinstance(result, MismatchError) else self._convert_value(vm, result),
                raises,
                vm.uses_jax,
            )
            self._pending[repr(operation)] = operation

        return record_operation

    def _convert_value(self, vm: Interpreter, value: Value, depth: int = 0) -> object:
        if isinstance(value, Unknown):
            value = value.as_size or value.as_array or value
        if isinstance(value, Array) and value.shape == () and value.kind == "i" and depth:
            value = value.as_size or value
        if isinstance(value, SymbolicInt):
            size = self._convert_size(vm.constraints.resolve(value.size))
            return size if isinstance(size, int) else trace.SizeArgument(size)
        if isinstance(value, Array) and isinstance(shape := vm.shape(value), tuple):
            sizes = tuple(self._convert_size(vm.constraints.resolve(dim.size)) for dim in shape)
            return trace.ArrayArgument(sizes, value.kind, value.is_matrix)
        if not depth and (type(value) is tuple or isinstance(value, List)) and exceeds_element_limit(value):
            return trace.Unreplayable()
        if depth < LIMITS.max_argument_depth and (
            type(value) is tuple or isinstance(value, (SliceValue, Range))
        ):
            parts = tuple(self._convert_value(vm, item, depth + 1) for item in value)
            if isinstance(value, Range):
                numbers = [part for part in parts if isinstance(part, int)]
                return range(*numbers) if len(numbers) == len(parts) else trace.Unreplayable()
            return slice(*parts) if isinstance(value, SliceValue) else parts
        if depth < LIMITS.max_argument_depth and isinstance(value, List) and value.content.is_exact:
            return [self._convert_value(vm, item, depth + 1) for item in value.content.head]
        if isinstance(value, External) and value.name.startswith(("numpy.", "builtins.")):
            name = value.name.partition(".")[2]
            return (
                name
                if name.startswith(("int", "uint", "float", "bool")) and name[-1] not in "gr"
                else trace.Unreplayable()
            )
        is_constant = value is None or value is Ellipsis or isinstance(value, (bool, float, str))
        return value if is_constant else trace.Unreplayable()

    def _convert_size(self, size: IntExpr) -> trace.Size:
        if isinstance(size, int):
            return size
        total: trace.Size = 0
        for monomial, coefficient in size.terms.items():
            term: trace.Size = coefficient
            for symbol in monomial:
                term = (
                    self._convert_symbol(symbol) if term == 1 else ("*", term, self._convert_symbol(symbol))
                )
            total = term if total == 0 else ("+", total, term)
        return total

    def _convert_symbol(self, symbol: Symbol) -> trace.Size:
        if symbol.definition is not None:
            op, left, right = symbol.definition
            return op, self._convert_size(left), self._convert_size(right)
        if symbol not in self._symbol_names:
            name = symbol.name
            if not name or name in self.trace.bounds:
                name = f"{name or 'd'}#{len(self._symbol_names) + 1}"
            self._symbol_names[symbol] = name
            low, high = (None if abs(bound) == inf else int(bound) for bound in (symbol.low, symbol.high))
            self.trace.bounds[name] = (low, high)
        return self._symbol_names[symbol]
