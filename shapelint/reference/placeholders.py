"""Calls one NumPy function on placeholder arrays, within a bound on memory and time."""

import re
import warnings
from math import prod
from typing import Any, NamedTuple

import numpy as np

from shapelint.findings.trace import ArrayArgument
from shapelint.reference.allowlist import Cost, Function
from shapelint.reference.arguments import iter_leaf_arguments, iter_sizes, map_arguments

_SCALE_DOWN_THRESHOLD = 4_096  # elements
_MAX_ELEMENTS = 4_000_000
_MAX_ZERO_BYTE_ELEMENTS = 10**10  # elements that take no bytes
_MAX_SPLIT_COUNT = 10_000
_DTYPES = {"f": np.float64, "i": np.intp, "b": np.bool_}
_COPYING_FUNCTION = re.compile(r"\.(ravel|flatten|concat|concatenate|append|\w*stack)$")
# A string is a mode, a dtype or subscripts. A dtype such as "V999999999" would bypass the memory bound.
_SAFE_STRING = re.compile(r"[a-zA-Z_,.\->\s]*|(float|u?int|complex)\d{1,3}|[<>=]?[fiuc]\d")


class FillValues(NamedTuple):
    """The element values of the placeholders."""

    kind: str = "f"  # of an array whose element type is not known
    integer: int = 0


class NotReplayableError(Exception):
    """The operation cannot be replayed. The message gives the reason."""


class Call(NamedTuple):
    name: str
    function: Function
    cost: Cost
    args: Any  # with a number for every size
    kwargs: Any
    expected: int | None  # the element count of the inferred result, if it is known


def call_on_placeholders(call: Call, fill_values: FillValues) -> object:
    """Return the result, with an ArrayArgument per array. Raises NumPy's errors or NotReplayableError."""
    if any(isinstance(p, str | bytes) and not _SAFE_STRING.fullmatch(str(p)) for p in _list_arguments(call)):
        raise NotReplayableError("it has a string argument that is not replayed")
    if call.name.endswith("__") and any(isinstance(part, str) for part in _list_arguments(call)):
        raise NotReplayableError(
            "it has a string argument that is not replayed"
        )  # `r_["a"]` looks up variables
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        call = _refine_cost(call, fill_values)
        original_sizes: dict[int, int] = {}
        if call.cost in (Cost.RELATIVE, Cost.CREATION) and _estimate_work(call) > _SCALE_DOWN_THRESHOLD:
            call, original_sizes = _scale_down(call)
        work = _estimate_work(call)
        use_zero_byte_dtype = _MAX_ELEMENTS < work <= _MAX_ZERO_BYTE_ELEMENTS and bool(
            _COPYING_FUNCTION.search(call.name)
        )
        if work > _MAX_ELEMENTS and not use_zero_byte_dtype:
            raise NotReplayableError("its arrays are too large")
        try:
            return _describe_result(_invoke_function(call, fill_values, use_zero_byte_dtype), original_sizes)
        except MemoryError, OverflowError:
            raise NotReplayableError("its arrays are too large") from None
        except (ValueError, IndexError) as error:
            if re.search("too big|too large|Maximum allowed|maximum supported", str(error)):
                raise NotReplayableError("its arrays are too large") from None
            if original_sizes:
                error.add_note("with its sizes scaled down")
            raise


def _list_arguments(call: Call) -> list[object]:
    return list(iter_leaf_arguments((call.args, call.kwargs)))


def _count_elements(part: object) -> int:
    """Return the element count of `part`. An empty axis counts as 1, since a reduction may remove it."""
    if isinstance(part, ArrayArgument):
        return prod(size or 1 for size in part.shape if isinstance(size, int))
    return max(abs(part), 1) if type(part) is int else 1


def _refine_cost(call: Call, fill_values: FillValues) -> Call:
    """Return `call` with the cost class that its arguments imply."""
    function_name = call.name.rpartition(".")[2]
    if function_name == "where" and len(call.args) == 3:
        return call._replace(cost=Cost.RELATIVE)
    if function_name.endswith("_like") and ("shape" in call.kwargs or len(call.args) > 4):
        return call._replace(cost=Cost.CREATION)
    if (
        function_name.endswith("split")
        and len(call.args) > 1
        and prod(map(_count_elements, call.args[1:2])) < _MAX_SPLIT_COUNT
    ):
        return call._replace(cost=Cost.VIEW)
    if function_name not in ("getitem", "setitem"):
        return call
    # An index array of unknown type contains integers.
    key = map_arguments(
        call.args[1], lambda p: p._replace(kind=p.kind or "i") if type(p) is ArrayArgument else p
    )
    call = call._replace(args=(call.args[0], key, *call.args[2:]))
    items = key if type(key) is tuple else (key,)
    if any(isinstance(item, ArrayArgument | list | tuple | bool) for item in items):
        has_integer_index = any(type(part) is int for part in iter_leaf_arguments(key))
        return call if has_integer_index else call._replace(cost=Cost.RELATIVE)
    if function_name == "getitem":
        return call._replace(cost=Cost.VIEW)
    target = _describe_result(_create_placeholder(call.args[0], fill_values)[key], {})
    if isinstance(target, ArrayArgument) and target.shape:
        return call._replace(cost=Cost.RELATIVE, args=(target, ..., call.args[2]))
    return call._replace(cost=Cost.VIEW)


def _estimate_work(call: Call) -> int:
    """Return an approximate upper bound on the number of elements that `call` accesses."""
    arguments = _list_arguments(call)
    arrays = [part for part in arguments if isinstance(part, ArrayArgument)]
    total = sum(map(_count_elements, arrays))
    if call.cost is Cost.VIEW:
        return 0
    if call.cost is Cost.COPY:
        return total
    if call.cost is Cost.RELATIVE:
        # Each axis that the operands do not share may multiply the size of the result.
        shapes = {array.shape: _count_elements(array) for array in arrays}
        return max(total, min(prod(shapes.values()), _estimate_broadcast_size(arrays)))
    if call.cost is Cost.CREATION:
        return prod(map(_count_elements, arguments)) ** (
            2 if re.search(r"\.(eye|identity|tri)$", call.name) else 1
        )
    if call.name.endswith(("convolve", "correlate")):
        return prod(map(_count_elements, arrays))
    if call.expected is not None:
        return call.expected + (
            sum(map(_count_elements, arrays[1:])) if call.name.startswith("operator.") else total
        )
    floats = [abs(part) for part in arguments if isinstance(part, float) and 1e-300 < abs(part) < 1e300]
    squared = call.name.endswith(("_indices", "diag", "diagflat", "cov", "corrcoef", "pad"))
    steps = int(min(max([1.0, *floats]) / min([1.0, *floats]), 1e18))
    return (prod(map(_count_elements, arguments)) * steps) ** (2 if squared else 1)


def _estimate_broadcast_size(arrays: list[ArrayArgument]) -> int:
    """Return the product of the distinct sizes, each as often as one operand has it, times the largest."""
    sizes = {size for array in arrays for size in array.shape if isinstance(size, int) and size > 1}
    return prod(size ** max(array.shape.count(size) for array in arrays) for size in sizes) * max([1, *sizes])


def _scale_down(call: Call) -> tuple[Call, dict[int, int]]:
    """Replace large sizes by small ones in the same order. Return that call and the inverse mapping."""
    creation = call.cost is Cost.CREATION
    sized = [part for part in _list_arguments(call) if creation or isinstance(part, ArrayArgument)]
    # A list cannot be scaled down, so neither may an axis that could equal its length.
    max_unscaled_size = max(2, *map(_get_max_sequence_length, (*call.args, *call.kwargs.values())))
    large_sizes = sorted(
        {size for size in iter_sizes(sized) if isinstance(size, int) and size > max_unscaled_size}
    )
    scaled_sizes: dict[object, int] = {
        size: rank for rank, size in enumerate(large_sizes, max_unscaled_size + 1)
    }

    def scale_argument(part: object) -> object:
        if isinstance(part, ArrayArgument):
            return part._replace(shape=tuple(scaled_sizes.get(size, size) for size in part.shape))
        return scaled_sizes.get(part, part) if creation and type(part) is int else part

    scaled_call = call._replace(
        args=map_arguments(call.args, scale_argument), kwargs=map_arguments(call.kwargs, scale_argument)
    )
    return scaled_call, dict(enumerate(large_sizes, max_unscaled_size + 1))


def _get_max_sequence_length(argument: object) -> int:
    if type(argument) is tuple or type(argument) is list:
        return max([len(argument), *map(_get_max_sequence_length, argument)])
    return 0


def _invoke_function(call: Call, fill_values: FillValues, use_zero_byte_dtype: bool) -> object:
    def create_argument(part: Any) -> object:
        if not isinstance(part, ArrayArgument):
            return part
        shape: Any = part.shape
        if use_zero_byte_dtype and not part.is_matrix:
            return np.empty(shape, np.dtype([]))
        if use_zero_byte_dtype:
            raise NotReplayableError("its arrays are too large")
        if ".linalg." in call.name and len(shape) > 1:
            # Of full rank, and positive definite.
            array = np.zeros(shape) + np.eye(*shape[-2:])
            return array.view(np.matrix) if part.is_matrix else array
        if part is call.kwargs.get("p") and shape:
            return np.full(shape, 1 / max(shape[-1], 1))
        array = _create_placeholder(part, fill_values)
        return array.copy() if call.name.endswith(".dot") else array  # its `out` must be contiguous

    args: Any = map_arguments(call.args, create_argument)
    kwargs: Any = map_arguments(call.kwargs, create_argument)
    return call.function(*args, **kwargs)


def _create_placeholder(argument: Any, fill_values: FillValues) -> Any:
    """Return an array of the shape of `argument`, with zero strides over a single element."""
    kind = argument.kind or fill_values.kind
    element: Any = np.full(1, fill_values.integer if kind == "i" else 1, _DTYPES[kind])
    try:
        array = np.ndarray(argument.shape, element.dtype, element, strides=(0,) * len(argument.shape))
    except ValueError, OverflowError:
        raise NotReplayableError("its arrays are too large") from None
    return array.view(np.matrix) if argument.is_matrix else array


def _describe_result(result: object, original_sizes: dict[int, int]) -> object:
    if isinstance(result, tuple | list):
        return tuple(_describe_result(item, original_sizes) for item in result)
    if isinstance(result, np.ndarray | np.generic):
        shape = tuple(original_sizes.get(size, size) for size in result.shape)
        kind = {"b": "b", "i": "i", "u": "i"}.get(result.dtype.kind, "f")
        return ArrayArgument(shape, kind, isinstance(result, np.matrix))
    return result
