"""Replays one recorded operation on real NumPy, and compares the result with the inference."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import prod
from typing import NamedTuple

from shapelint.findings.trace import (
    ArrayArgument,
    Operation,
    Size,
    SizeArgument,
    Unreplayable,
)
from shapelint.reference.allowlist import Cost, Function, find_allowed_function
from shapelint.reference.arguments import (
    format_argument,
    format_call,
    iter_leaf_arguments,
    iter_sizes,
    substitute_values,
)
from shapelint.reference.numpy_errors import is_shape_error
from shapelint.reference.placeholders import Call, FillValues, NotReplayableError, call_on_placeholders
from shapelint.reference.results import Check, CheckKind, Verdict
from shapelint.reference.sizes import (
    Bounds,
    Values,
    evaluate_size,
    is_within_bounds,
    iter_independent_values,
    iter_leaves,
    iter_related_values,
    minimize_values,
)

_COINCIDENCE = "coincidental-sizes"
_FILL_VALUES = (FillValues("f", 0), FillValues("i", 1), FillValues("b", 2))
INDEXING_FUNCTIONS = ("operator.getitem", "operator.setitem")
_DEPENDS_ON_ELEMENTS = "it depends on the values in an array"


class _ReplayResult(NamedTuple):
    verdict: Verdict
    detail: str
    sizes: tuple[tuple[str, int], ...] = ()


class _NumPyError(NamedTuple):
    """NumPy raised because of the shapes."""

    message: str


def check_operation(operation: Operation, bounds: Bounds) -> Check:
    """Call NumPy as `operation` does, with values within `bounds` for its symbols."""
    verdict, detail, sizes = _replay_operation(operation, bounds)
    kind: CheckKind = "finding" if operation.raises else "operation"
    return Check(verdict, kind, operation.location, format_call(operation), detail, sizes, operation.raises)


def _replay_operation(operation: Operation, bounds: Bounds) -> _ReplayResult:
    # An element type cannot change a shape.
    kwargs = {k: v for k, v in operation.kwargs.items() if k != "dtype" or not isinstance(v, Unreplayable)}
    operation = operation._replace(kwargs=kwargs)
    try:
        if any(isinstance(part, Unreplayable) for part in iter_leaf_arguments((operation.args, kwargs))):
            raise NotReplayableError("an argument is not known")
        if not operation.raises and isinstance(operation.result, Unreplayable):
            raise NotReplayableError("no shape was inferred")
        if (found := find_allowed_function(operation.function)) is None:
            is_numpy = operation.function.startswith(("numpy.", "operator."))
            raise NotReplayableError(
                "the function is not replayed" if is_numpy else "it belongs to another library"
            )
        operation_replay = _OperationReplay(operation, bounds, *found)
        return operation_replay.check_failure() if operation.raises else operation_replay.check_result()
    except NotReplayableError as reason:
        return _ReplayResult(Verdict.NOT_CHECKED, str(reason))


class _OperationReplay:
    def __init__(self, operation: Operation, bounds: Bounds, function: Function, cost: Cost) -> None:
        self._operation, self._bounds, self._function, self._cost = operation, bounds, function, cost
        self._arguments = (operation.args, operation.kwargs)
        self._sizes = list(dict.fromkeys(iter_sizes(self._arguments)))
        found = list(dict.fromkeys(leaf for size in self._sizes for leaf in iter_leaves(size)))
        self._symbols = [leaf for leaf in found if isinstance(leaf, str)]
        self._constants = {leaf for leaf in found if isinstance(leaf, int)}
        self._tried: list[Values] = []

    def check_failure(self) -> _ReplayResult:
        """Check a predicted failure: an error must occur at all sizes, and a coincidence at some."""
        for values, actual in self._iter_results(self._iter_independent_values(), is_required=True):
            if isinstance(actual, _NumPyError):
                return _ReplayResult(
                    Verdict.BREAKS_LAW, f"NumPy raises {actual.message}", tuple(values.items())
                )
            if self._operation.raises != _COINCIDENCE:
                return self._report_wrong_inference(values, actual, "an error")
        raise NotReplayableError("found no sizes at which it fails")

    def check_result(self) -> _ReplayResult:
        """Check the inferred result at sizes for which NumPy accepts the operation."""
        inferred = format_argument(self._operation.result)
        index_symbols = self._find_index_symbols()
        refutation = None
        for values, actual, is_conclusive in self._iter_attempts(index_symbols):
            if isinstance(actual, _NumPyError):
                if not self._symbols:
                    return self._report_wrong_inference(values, actual, inferred)
            elif self._matches_result(self._operation.result, actual, dict(values)):
                if is_conclusive or not refutation:
                    return _ReplayResult(Verdict.CONFIRMED, inferred, tuple(values.items()))
            elif is_conclusive and not refutation:
                refutation = values, actual
                # The trace does not bound an index by its axis, so this one may be out of range.
                if not index_symbols:
                    break
        if refutation:
            return self._report_wrong_inference(*refutation, inferred)
        raise NotReplayableError("found no sizes that NumPy accepts")

    def _find_index_symbols(self) -> list[str]:
        """Return the symbols that occur in an index and in no shape."""
        if self._operation.function not in INDEXING_FUNCTIONS:
            return []
        arrays = [part for part in iter_leaf_arguments(self._arguments) if isinstance(part, ArrayArgument)]
        axes = {leaf for size in iter_sizes(arrays) for leaf in iter_leaves(size)}
        return [symbol for symbol in self._symbols if symbol not in axes]

    def _iter_independent_values(self) -> Iterator[Values]:
        return iter_independent_values(self._symbols, self._bounds, self._constants)

    def _iter_attempts(self, index_symbols: list[str]) -> Iterator[tuple[Values, object, bool]]:
        """Yield symbol values, NumPy's result, and whether a different result refutes the inference."""
        yield from (
            (*pair, True) for pair in self._iter_results(self._iter_independent_values(), is_required=True)
        )
        if not self._symbols:
            return
        first, bounds = next(self._iter_independent_values()), self._bounds
        related = chain([first], iter_related_values(self._symbols, bounds, self._sizes))
        yield from (
            (*pair, True)
            for pair in self._iter_results(minimize_values(v, index_symbols, bounds, 0) for v in related)
        )
        groups = (*([symbol] for symbol in self._symbols), self._symbols)
        smallest = (minimize_values(first, group, bounds, minimum) for minimum in (1, 0) for group in groups)
        yield from ((*pair, False) for pair in self._iter_results(smallest))

    def _report_wrong_inference(self, values: Values, actual: object, inferred: str) -> _ReplayResult:
        if self._depends_on_elements(values, actual):
            raise NotReplayableError(_DEPENDS_ON_ELEMENTS)
        actual_text = (
            f"raises {actual.message}"
            if isinstance(actual, _NumPyError)
            else f"gives {format_argument(actual)}"
        )
        return _ReplayResult(
            Verdict.INFERRED_WRONGLY, f"inferred {inferred}, but NumPy {actual_text}", (*values.items(),)
        )

    def _depends_on_elements(self, values: Values, actual: object) -> bool:
        """Whether `actual` depends on array elements, which the analysis may know but the trace lacks."""
        arrays = [part for part in iter_leaf_arguments(self._arguments) if isinstance(part, ArrayArgument)]
        if self._operation.function in INDEXING_FUNCTIONS:
            indices = [
                part
                for part in iter_leaf_arguments(self._operation.args[1])
                if isinstance(part, ArrayArgument)
            ]
            may_be_out_of_range = self._operation.raises == "bad-index" and any(
                index.kind != "b" for index in indices
            )
            return may_be_out_of_range or any(index.kind == "b" or not index.shape for index in indices)
        if self._cost is Cost.RELATIVE or all(array.kind in ("f", "b") for array in arrays):
            return False
        try:
            call = self._create_call(values)
            return any(
                _summarize_result(self._call_numpy(call, (FillValues("i", n),))) != _summarize_result(actual)
                for n in (1, 2)
            )
        except NotReplayableError:
            return True

    def _iter_results(
        self, candidates: Iterable[Values], is_required: bool = False
    ) -> Iterator[tuple[Values, object]]:
        """Yield each candidate with NumPy's result. Unless `is_required`, skip those not replayable."""
        for values in candidates:
            if values in self._tried:
                continue
            self._tried.append(values)
            try:
                yield values, self._call_numpy(self._create_call(values), _FILL_VALUES)
            except ArithmeticError:
                continue
            except NotReplayableError:
                if is_required:
                    raise

    def _create_call(self, values: Values) -> Call:
        """Raises ArithmeticError for values that make a size negative, or divide by zero."""
        operation = self._operation
        expected = 0
        for array in (
            part for part in iter_leaf_arguments(operation.result) if isinstance(part, ArrayArgument)
        ):
            known = [
                size for size in array.shape if all(type(x) is int or x in values for x in iter_leaves(size))
            ]
            numbers = [evaluate_size(size, values) for size in known]
            if values and min(numbers, default=0) < 0:
                raise ArithmeticError("the inference assumes larger sizes")
            expected += prod(numbers) if len(known) == len(array.shape) else 0
        args, kwargs = (substitute_values(arguments, values) for arguments in self._arguments)
        return Call(operation.function, self._function, self._cost, args, kwargs, expected or None)

    def _call_numpy(self, call: Call, fill_options: tuple[FillValues, ...]) -> object:
        for fill_values in fill_options:
            try:
                return call_on_placeholders(call, fill_values)
            except NotReplayableError:
                raise
            except Exception as error:
                exception_type, message = type(error).__name__, " ".join(str(error).split())
                # Only older versions of NumPy store an array of one element as a scalar.
                if (
                    "element with a sequence" in message
                    and "shape" not in message
                    and not self._operation.raises
                ):
                    raise NotReplayableError("NumPy versions differ on it") from None
                if (
                    self._operation.may_be_jax
                    and isinstance(error, IndexError)
                    and "out of bounds for axis" in message
                ):
                    raise NotReplayableError("JAX clamps an index that is out of range") from None
                if is_shape_error(exception_type, message, is_expected=bool(self._operation.raises)):
                    notes = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
                    return _NumPyError(f"{exception_type}: {message}{notes}")
        raise NotReplayableError("NumPy rejects the placeholder values")

    def _matches_result(self, inferred: object, actual: object, values: Values) -> bool:
        if isinstance(inferred, ArrayArgument):
            if not isinstance(actual, ArrayArgument):
                return not inferred.shape and not isinstance(actual, tuple)
            return len(inferred.shape) == len(actual.shape) and all(
                self._matches_size(size, evaluate_size(measured, {}), values)
                for size, measured in zip(inferred.shape, actual.shape, strict=True)
            )
        if isinstance(inferred, SizeArgument) or type(inferred) is int:
            if isinstance(actual, ArrayArgument):
                return not actual.shape
            size = inferred.size if isinstance(inferred, SizeArgument) else inferred
            return isinstance(actual, int) and self._matches_size(size, actual, values)
        if type(inferred) is tuple or type(inferred) is list:
            if type(actual) is not tuple or len(inferred) != len(actual):
                return False
            return all(self._matches_result(*pair, values) for pair in zip(inferred, actual, strict=True))
        return True

    def _matches_size(self, size: Size, measured: int, values: Values) -> bool:
        """Whether `size` equals `measured`. A symbol that is not in `values` is bound to `measured`."""
        if isinstance(size, str) and size not in values:
            values[size] = measured
            return is_within_bounds(measured, (None, self._bounds.get(size, (None, None))[1]))
        try:
            return evaluate_size(size, values) == measured
        except KeyError:
            return True


def _summarize_result(actual: object) -> str:
    return "raises" if isinstance(actual, _NumPyError) else format_argument(actual)
