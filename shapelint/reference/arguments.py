"""Traverses and formats the nested arguments of a recorded operation."""

from collections.abc import Callable, Iterator, Mapping

from shapelint.findings.trace import ArrayArgument, Operation, Size, SizeArgument, Unreplayable
from shapelint.reference.results import format_shape
from shapelint.reference.sizes import evaluate_size, format_size

_MAX_CALL_TEXT_LENGTH = 160
_MAX_EXPANDED_RANGE = 64  # a longer range cannot be a list of axes, so it is replaced by an array


def iter_leaf_arguments(argument: object) -> Iterator[object]:
    """Yield each value nested in `argument` that is not a tuple, list, dict or slice."""
    if isinstance(argument, slice):
        argument = (argument.start, argument.stop, argument.step)
    if isinstance(argument, dict):
        argument = list(argument.values())
    if type(argument) is tuple or type(argument) is list:
        for item in argument:
            yield from iter_leaf_arguments(item)
    else:
        yield argument


def map_arguments(argument: object, transform: Callable[[object], object]) -> object:
    """Return a copy of `argument` with `transform` applied to each nested leaf value."""
    if isinstance(argument, slice):
        return slice(
            *(map_arguments(part, transform) for part in (argument.start, argument.stop, argument.step))
        )
    if isinstance(argument, dict):
        return {name: map_arguments(item, transform) for name, item in argument.items()}
    if type(argument) is tuple or type(argument) is list:
        return type(argument)(map_arguments(item, transform) for item in argument)
    return transform(argument)


def iter_sizes(argument: object) -> Iterator[Size]:
    for part in iter_leaf_arguments(argument):
        if isinstance(part, ArrayArgument):
            yield from part.shape
        elif isinstance(part, SizeArgument):
            yield part.size
        elif type(part) is int:
            yield part


def substitute_values(argument: object, values: Mapping[str, int]) -> object:
    """Replace the symbols in `argument` by `values`. Raises ArithmeticError if a size is invalid."""

    def substitute(part: object) -> object:
        if isinstance(part, SizeArgument):
            return evaluate_size(part.size, values)
        if isinstance(part, range):
            if len(part) <= _MAX_EXPANDED_RANGE:
                return list(part)
            return ArrayArgument((len(part),), "i")
        if not isinstance(part, ArrayArgument):
            return part
        shape = tuple(evaluate_size(size, values) for size in part.shape)
        if any(size < 0 for size in shape):
            raise ArithmeticError("a size is negative")
        return part._replace(shape=shape)

    return map_arguments(argument, substitute)


def format_argument(argument: object) -> str:
    if isinstance(argument, ArrayArgument):
        return ("matrix" if argument.is_matrix else "array") + format_shape(map(format_size, argument.shape))
    if isinstance(argument, SizeArgument):
        return format_size(argument.size)
    if isinstance(argument, Unreplayable):
        return "?"
    if isinstance(argument, slice):
        ends = (argument.start, argument.stop, argument.step)
        return ":".join(
            "" if end is None else format_argument(end) for end in ends[: 2 + (ends[2] is not None)]
        )
    if isinstance(argument, tuple):
        return format_shape(map(format_argument, argument))
    if isinstance(argument, list):
        return f"[{', '.join(map(format_argument, argument))}]"
    return "..." if argument is Ellipsis else repr(argument)


def format_call(operation: Operation) -> str:
    texts = [format_argument(argument) for argument in operation.args]
    texts += (f"{name}={format_argument(value)}" for name, value in operation.kwargs.items())
    argument_list = ", ".join(texts)
    argument_list = (
        argument_list
        if len(argument_list) <= _MAX_CALL_TEXT_LENGTH
        else argument_list[:_MAX_CALL_TEXT_LENGTH] + "…"
    )
    return f"{operation.function.removeprefix('numpy.').removeprefix('operator.')}({argument_list})"
