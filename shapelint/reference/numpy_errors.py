"""Classifies an exception by its message: caused by shapes, or by values and types."""

import re

_SHAPE_MESSAGE = re.compile(
    r"shape|broadcast|dimension|\baxis\b|\baxes\b|aligned|too many indices|out of bounds|zero-size"
    r"|same size|equal division|subscript|must be square|boolean array indexing|\b\d-?[dD]\b|size 1"
    r"|need at least one array|empty sequence"
)
_SHAPE_EXCEPTIONS = ("ValueError", "IndexError", "AxisError", "LinAlgError", "EinopsError")
# These messages have other causes too.
_AMBIGUOUS_MESSAGE = re.compile(
    r"element with a sequence|interpreted as an integer|as a data type|output array is not acceptable"
)
# Conversions of an array to a Python number, in the words of current and older versions of NumPy and JAX.
_REFUSED_CONVERSION = re.compile(
    r"arrays can be converted to (?:Python scalars|a scalar index)|truth value of an (?:empty )?array"
    r"|ndarray\.__format__|(?:number|number is required), not (?:numpy\.)?ndarray"
    r"|ndarray doesn't define __round__"
)
# JAX raises these as TypeError.
_JAX_SHAPE_MESSAGE = re.compile(
    r"incompatible shapes|contracting dimensions|cannot reshape array|Cannot concatenate arrays"
)


def is_shape_error(exception_type: str, message: str, is_expected: bool = False) -> bool:
    """Whether NumPy raised because of shapes. `is_expected` decides for an ambiguous `message`."""
    if _AMBIGUOUS_MESSAGE.search(message) and "shape" not in message:
        return is_expected
    return exception_type in _SHAPE_EXCEPTIONS and bool(_SHAPE_MESSAGE.search(message))


def is_shape_crash(exception_type: str, message: str, cause_message: str) -> bool:
    """Whether a real run raised because of shapes, which includes a refused conversion to a scalar."""
    if _REFUSED_CONVERSION.search(message) or _REFUSED_CONVERSION.search(cause_message):
        return True
    if exception_type == "TypeError":
        return bool(_JAX_SHAPE_MESSAGE.search(message))
    return is_shape_error(exception_type, message)
