"""Reports the lookup of a key or column that a data file does not have."""

from collections.abc import Collection
from itertools import islice

from shapelint.interp.interpreter import Interpreter
from shapelint.limits import LIMITS
from shapelint.ops.errors import MismatchError, escape_template
from shapelint.values.heap import Value


def report_missing_key(vm: Interpreter, key: object, keys: Collection[object], data_path: str) -> Value:
    """Report that `key` is not among the `keys` read from `data_path`, and return the lookup's result.

    A lookup that may not run, or whose KeyError may be handled, is not reported.
    """
    vm.events.record_may_raise()
    context = vm.context
    if context.unknown_branch_depth or context.exception_handler_depth or context.in_synthetic_entry:
        return vm.unknown(f"{key!r} is not in {data_path}")
    listed = ", ".join(map(repr, islice(keys, LIMITS.max_listed_keys))) + ", …" * (
        len(keys) > LIMITS.max_listed_keys
    )
    message = f"key {key!r} is not in the data from {data_path}; the keys are {listed or 'none'}"
    return vm.report(MismatchError("missing-key", escape_template(message)))
