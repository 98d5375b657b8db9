"""Arguments whose type NumPy rejects: a float as a size, an int as a dtype, an array as an axis.

The checks are chosen from a shape function's signature, so a new function gets them without further code.
"""

from annotationlib import get_annotations
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.evidence import Evidence
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import Array, Ratio, Shape
from shapelint.values.containers import List
from shapelint.values.heap import Value

type Validator = Callable[[ShapeContext, Sequence[Value], Mapping[str, Value]], None]
# Raises MismatchError for an invalid value. The string names the parameter, as "zeros: shape" does.
type _Check = Callable[[ShapeContext, Value, str], None]

# Functions that are often given their sequence argument as separate arguments.
MAX_POSITIONAL_COUNTS = frozendict(
    (f"numpy.{name}", count)
    for count, names in (
        (1, "vstack hstack dstack column_stack"),
        (2, "transpose tile expand_dims resize"),
        (3, "random.normal random.uniform random.laplace random.logistic random.gumbel random.binomial"),
    )
    for name in names.split()
)
_LENIENT_FUNCTIONS = ("numpy.genfromtxt", "numpy.diff")  # they may ignore an invalid argument


def _get_rank(cx: ShapeContext, value: Value) -> int:
    """Return the rank of `value` if it is an array whose rank was not guessed, else 0."""
    if not isinstance(value, Array) or cx.get_rank_evidence(value) is Evidence.ASSUMED:
        return 0
    shape = cx.shape(value)
    return len(shape) if isinstance(shape, tuple) else 0


def is_known_array(cx: ShapeContext, receiver: Value) -> bool:
    """An unranked receiver may be a tensor with other signatures, or a module, as in `xp.mean(x)`."""
    return _get_rank(cx, receiver) > 0


def _is_float(value: Value) -> bool:
    """Other scalars of kind "f" do not count: that kind is also the default for an unknown number."""
    if isinstance(value, Array):
        return value.kind == "f" and isinstance(value.known_elements, Ratio)
    return isinstance(value, float)


def _is_float_array(cx: ShapeContext, value: Value) -> bool:
    if not (isinstance(value, Array) and value.kind == "f" and _get_rank(cx, value)):
        return False
    return all(cx.value(dim) != 0 for dim in cx.dims(value))


def _get_members(value: Value) -> tuple[Value, ...] | None:
    """Return the items that a tuple or list is sure to have, or None for any other value."""
    if isinstance(value, List):
        return value.content.head
    return value if type(value) is tuple else None


def _create_error(rule: str, requirement: str, value: Value) -> MismatchError:
    if isinstance(value, Array) and value.shape != ():
        kind = "float " * (value.kind == "f")
        return MismatchError(rule, f"{requirement}, not the {kind}array {{x}} {{shape}}", (value,))
    if isinstance(value, SymbolicInt):
        return MismatchError(rule, f"{requirement}, not the integer {{a}}", sizes=(value,))
    if isinstance(value, (bool, float)):
        return MismatchError(rule, f"{requirement}, not the {type(value).__name__} {value}")
    return MismatchError(rule, f"{requirement}, not a {'float' if _is_float(value) else 'sequence'}")


def _check_number(cx: ShapeContext, value: Value, parameter: str) -> None:
    if _get_members(value) is not None or _get_rank(cx, value):
        raise _create_error("bad-size", f"{parameter} must be a number", value)


def check_size(cx: ShapeContext, value: Value, parameter: str) -> None:
    if _is_float(value) or _get_members(value) is not None or _get_rank(cx, value):
        raise _create_error("bad-size", f"{parameter} must be an integer", value)


def check_shape(cx: ShapeContext, value: Value, parameter: str) -> None:
    if _is_float(value) or _is_float_array(cx, value) or _get_rank(cx, value) > 1:
        raise _create_error("bad-size", f"{parameter} must be an integer or a sequence of integers", value)
    for member in _get_members(value) or ():
        check_size(cx, member, f"{parameter}: each item")


def _check_dtype(cx: ShapeContext, value: Value, parameter: str) -> None:
    first = (_get_members(value) or (value,))[0]  # a record type is a sequence too, but not of numbers
    if isinstance(first, (SymbolicInt, float, bool)) or _get_rank(cx, first):
        raise _create_error("bad-size", f"{parameter} must be a data type", value)


def _check_order(cx: ShapeContext, value: Value, parameter: str) -> None:
    if isinstance(value, (SymbolicInt, float)):
        raise _create_error("bad-size", f"{parameter} must be a string", value)


def _check_axis(cx: ShapeContext, value: Value, parameter: str, max_rank: int = 1) -> None:
    if _is_float(value) or _is_float_array(cx, value) or _get_rank(cx, value) > max_rank:
        raise _create_error("bad-axis", f"{parameter} must be an integer", value)


_CHECKS_BY_PARAMETER: Mapping[str, _Check] = {
    "dtype": _check_dtype,
    "order": _check_order,
    "axis": _check_axis,
}
_CHECKS_BY_FUNCTION: Mapping[str, Mapping[str, _Check]] = {
    "numpy.eye": {"N": check_size, "M": check_size},
    "numpy.identity": {"n": check_size},
    "numpy.arange": dict.fromkeys(("start", "stop", "step"), _check_number),
    **{f"numpy.{name}": {"num": check_size} for name in ("linspace", "logspace", "geomspace")},
    **{f"numpy.{name}": {"axis": partial(_check_axis, max_rank=0)} for name in ("concatenate", "stack")},
}


def get_checks(name: str, function: Callable[..., Value]) -> dict[str, _Check]:
    """Return the check for each parameter of the shape function that is registered as `name`."""
    if not name.startswith(("numpy.", "jax.random.")) or name in _LENIENT_FUNCTIONS:
        return {}
    checks = {
        parameter: check
        for parameter, annotation in get_annotations(function).items()
        if (
            check := check_shape
            if annotation in (Shape, Shape | None)
            else _CHECKS_BY_PARAMETER.get(parameter)
        )
    }
    return checks | dict(_CHECKS_BY_FUNCTION.get(name, {}))


def create_validator(
    name: str, function: Callable[..., Value], positional: Sequence[str]
) -> Validator | None:
    """Return a function that raises MismatchError for invalid arguments, or None if nothing is checked."""
    short_name, max_count = name.rpartition(".")[2], MAX_POSITIONAL_COUNTS.get(name)
    checks, is_method = get_checks(name, function), name.startswith("numpy.ndarray.")

    def validate(cx: ShapeContext, args: Sequence[Value], kwargs: Mapping[str, Value]) -> None:
        if is_method and not (args and is_known_array(cx, args[0])):
            return
        if max_count is not None and len(args) > max_count and not cx.uses_jax:
            limit = "1 positional argument" if max_count == 1 else f"{max_count} positional arguments"
            message = f"{short_name} takes at most {limit} but {len(args)} were given"
            raise MismatchError("bad-size", f"{message}; pass the items as one tuple")
        for parameter in checks.keys() & kwargs.keys() & set(positional[: len(args)]) if kwargs else ():
            message = f"{short_name} got multiple values for the argument `{parameter}`"
            raise MismatchError("bad-size", f"{message}; a sequence must be passed as one tuple")
        for parameter, value in (*zip(positional, args, strict=False), *kwargs.items()):
            if parameter in checks:
                checks[parameter](cx, value, f"{short_name}: {parameter}")

    return validate if checks or max_count else None
