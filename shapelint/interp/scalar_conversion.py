"""Conversions of an array to a Python number, which NumPy allows only for rank 0."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from string import Formatter

from shapelint.dims.evidence import Evidence
from shapelint.interp.interpreter import Interpreter
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import Array, Unknown
from shapelint.values.heap import Value

_PERCENT_FIELD = re.compile(r"%[-+ #0]*+\d*+(?:\.\d*+)?(.)", re.DOTALL)


def check_scalar_conversion(vm: Interpreter, value: Value, conversion: str) -> None:
    """Report `array-to-scalar` if `value` is an array of rank 1 or more. `conversion` starts the message."""
    array = value.as_array if isinstance(value, Unknown) and not value.is_foreign else value
    if not isinstance(array, Array) or vm.get_rank_evidence(array) is Evidence.ASSUMED:
        return
    shape = vm.shape(array)
    if isinstance(shape, tuple) and shape:
        message = f"{conversion} needs a scalar, but {{x}} has shape {{shape}}"
        vm.report(MismatchError("array-to-scalar", message, (array,)), (value,))


def check_percent_format(vm: Interpreter, template: str, operand: Value) -> None:
    """Check the numeric fields of `template % operand`."""
    conversions = [found[1] for found in _PERCENT_FIELD.finditer(template) if found[1] != "%"]
    values = operand if type(operand) is tuple else (operand,)
    for conversion, value in zip(conversions, values, strict=True) if len(conversions) == len(values) else ():
        if conversion in "dieEfFgG":
            check_scalar_conversion(vm, value, f"the format %{conversion}")


def check_str_format(
    vm: Interpreter, template: str, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> None:
    """Check the fields of `template.format(*args, **kwargs)` that have a format specification."""
    values = {str(index): value for index, value in enumerate(args)} | dict(kwargs)
    with suppress(ValueError):
        fields = [field for field in Formatter().parse(template) if field[1] is not None]
        for index, (_, name, specification, conversion) in enumerate(fields):
            if specification and not conversion and "{" not in specification:
                check_scalar_conversion(vm, values.get(name or str(index)), "a format specification")
