"""Which exception classes cover the errors that wrong shapes raise."""

import builtins

from shapelint.values.heap import Value
from shapelint.values.objects import Class, External

_NUMPY_EXCEPTIONS = frozenset(
    ["numpy.AxisError", "numpy.exceptions.AxisError", "numpy.linalg.LinAlgError", "scipy.linalg.LinAlgError"]
)
_SHAPE_EXCEPTIONS = (ValueError, IndexError, TypeError, AssertionError)


def get_builtin_exception(value: Value) -> type[BaseException] | None:
    """Return the built-in exception class that `value` is, or that it derives from if it is NumPy's."""
    if type(value) is not External:
        return None
    if value.name in _NUMPY_EXCEPTIONS:
        return ValueError
    module, _, name = value.name.partition(".")
    found = getattr(builtins, name, None) if module == "builtins" else None
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


def may_catch_shape_error(exception: Value) -> bool:
    """Return whether `except exception` may catch what NumPy or an assert raises over shapes."""
    if type(exception) is tuple:
        return any(may_catch_shape_error(item) for item in exception if type(item) is not tuple)
    if builtin := get_builtin_exception(exception):
        return any(issubclass(error, builtin) for error in _SHAPE_EXCEPTIONS)
    return not isinstance(exception, (Class, External))
