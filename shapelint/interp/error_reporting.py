"""Decides whether a shape mismatch is an error of the program, and records it if it is."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager

from shapelint.interp.call_context import CallContext
from shapelint.interp.event_log import EventLog
from shapelint.interp.events import ShapeErrorEvent
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.ops.broadcast import is_certain
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import ERROR_VALUE, Array, Unknown, UnrankedShape
from shapelint.values.heap import Value

AFTER_FINDING = "it follows from a reported mistake"


class PathEndedError(Exception):
    """The program raises, exits or never terminates on this path."""


class RefutedError(Exception):
    """A trial run has met a mismatch that it was meant to be free of."""


class ErrorReporter:
    def __init__(self, cx: ShapeContext, context: CallContext, events: EventLog) -> None:
        self._cx, self._context, self._events = cx, context, events
        self._refutes: Callable[[Node], bool] | None = None

    @contextmanager
    def abort_on_error(self, refutes: Callable[[Node], bool] | None) -> Generator[None]:
        """Raise RefutedError at a shape error whose site satisfies `refutes`."""
        self._refutes = refutes
        try:
            yield
        finally:
            self._refutes = None

    def report(
        self, error: MismatchError, arguments: Sequence[Value] = (), declaration: Node | None = None
    ) -> Unknown:
        """Record `error` at the current site, and return a placeholder for the operation's result.

        `declaration` is the shape annotation that `error` contradicts, if any.
        """
        site, context, events = self._cx.site, self._context, self._events
        assert site is not None
        placeholder = Unknown(site, AFTER_FINDING, ERROR_VALUE)
        if declaration is None and self._may_be_other_objects(error.operands):
            events.record_unchecked(site, "it fails if its operands are arrays, which is not known")
            return Unknown(site)
        if declaration is None and context.error_suppression_depth:
            events.record_unchecked(site, "it fails, but on a path where the error may be expected")
            if error.coincidence:
                events.record_may_raise()
                return placeholder
            raise PathEndedError
        # A rejected conversion to a scalar is often a second, independent fault, so a trial continues.
        is_decisive = declaration is None and error.rule != "array-to-scalar"
        if self._refutes is not None and is_decisive and self._refutes(site):
            raise RefutedError
        resolve = self._cx.constraints.resolve
        shapes = tuple(
            tuple(resolve(dim.size) for dim in shape) if isinstance(shape, tuple) else None
            for shape in map(self._cx.shape, error.operands)
        )
        sizes = tuple(resolve(dim.size) for dim in error.sizes)
        conditions = context.unknown_branch_depth > 0, len(context.compared_settings) > 1
        events.shape_errors.append(
            ShapeErrorEvent(
                site, self._cx.call, error, tuple(arguments), shapes, sizes, *conditions, declaration
            )
        )
        return placeholder

    def _may_be_other_objects(self, operands: Sequence[Array]) -> bool:
        """Return whether `operands` were only assumed to be arrays or numbers."""
        if any(map(self._is_assumed_scalar, operands)):
            return True
        # Other objects have a `transpose` or a `reshape` too.
        return bool(operands) and all(
            isinstance(self._cx.shape(array), UnrankedShape) and not is_certain(array) for array in operands
        )

    def _is_assumed_scalar(self, array: Array) -> bool:
        """Return whether `array` is a scalar, such as `model.mean()`, that comes from no known array."""
        pending = [array]
        for source in pending:
            shape = self._cx.shape(source)
            if (isinstance(shape, tuple) and shape) or len(pending) > LIMITS.max_scalar_ancestors:
                return False
            pending += source.inputs
        return self._cx.shape(array) == () and (
            self._context.in_synthetic_entry or any(source.op == "load" for source in pending)
        )
