"""Compares a shape function with the real function, on constant, symbolic and unranked shapes."""

import builtins
import pkgutil
import random
import warnings
from copy import deepcopy
from operator import getitem, iadd, setitem

import numpy as np
from ops_draws import Draw, SizeArgument

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import Kind, Symbol, get_bounds, substitute
from shapelint.ops.catalogue import ATTRIBUTES, SHAPE_FUNCTIONS, register_library
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError
from shapelint.ops.registry import run_shape_function
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShape
from shapelint.values.containers import Dict, List, Range, SliceValue, create_exact_items
from shapelint.values.objects import External

RULE_NAMES = (
    {"array-to-scalar"}
    | {f"{name}-mismatch" for name in ("matmul", "broadcast", "store", "reshape", "concat")}
    | {f"bad-{name}" for name in ("axis", "index", "size", "rank")}
)
KINDS = {"b": "b", "i": "i", "u": "i", "f": "f", "c": "f"}
OPERATORS = {"operator.getitem": getitem, "operator.setitem": setitem, "shapelint.inplace": iadd}


def assert_well_formed_error(error):
    """The message has a value for each placeholder, and gives the shape of each operand that it names."""
    assert error.rule in RULE_NAMES
    values = {}
    for keys, items in (("xy", error.operands), (("shape", "other"), error.operands), ("ab", error.sizes)):
        values.update(zip(keys, items, strict=False))
    assert error.message.format_map(values)
    for name, shape, operand in zip(("{x}", "{y}"), ("{shape}", "{other}"), error.operands, strict=False):
        if name in error.message and isinstance(operand.shape, tuple):
            assert shape in error.message or "scalar" in error.message


def get_real_function(name):
    """Return the function called `name`, or None if the installed version lacks it."""
    owner, _, last = name.rpartition(".")
    if name in OPERATORS:
        return OPERATORS[name]
    if owner == "numpy.ndarray":
        if not hasattr(np.matrix, last):
            return None
        if name in ATTRIBUTES:
            return lambda a: getattr(a, last)
        return lambda a, *args, **kwargs: getattr(a, last)(*args, **kwargs)
    if owner == "numpy.random" and not hasattr(np.random, last):
        return getattr(np.random.default_rng(0), last)
    try:
        return pkgutil.resolve_name(name)
    except AttributeError:
        return None


class ShapeFunctionCall:
    """One call of a shape function. `mode` selects its shapes: "numbers", "symbols" or "unranked"."""

    def __init__(self, mode="numbers", seed=0):
        self.cx, self.mode, self.random = ShapeContext(), mode, random.Random(seed)
        self.numbers = {}  # what each symbol stands for
        self.hidden_shapes = {}

    def dim(self, number):
        if self.mode != "symbols" or number < 1 or self.random.random() < 0.3:
            return SymbolicInt(int(number))
        symbol = next((s for s, value in self.numbers.items() if value == number), None)
        if symbol is None or self.random.random() < 0.3:
            # Broadcasting takes a size that the programmer chose not to be 1.
            symbol = Symbol(
                self.random.choice([Kind.INFERRED, Kind.VARYING, Kind.CHOSEN][: 2 + (number > 1)])
            )
            self.numbers[symbol] = int(number)
        return SymbolicInt(symbol.size)

    def abstract(self, value):
        if isinstance(value, np.ndarray | np.generic):
            is_matrix = isinstance(value, np.matrix)
            array = Array(tuple(map(self.dim, value.shape)), KINDS.get(value.dtype.kind, ""), is_matrix)
            if (
                self.mode == "unranked"
                and not self.hidden_shapes
                and not is_matrix
                and self.random.random() < 0.7
            ):
                self.hidden_shapes[array], array.shape = array.shape, UnrankedShape(None)
            return array
        if isinstance(value, int) and not isinstance(value, bool):
            return self.dim(value) if isinstance(value, SizeArgument) else SymbolicInt(value)
        if isinstance(value, tuple | list):
            items = tuple(map(self.abstract, value))
            return items if isinstance(value, tuple) else List(create_exact_items(items))
        if isinstance(value, slice | range):
            parts = map(self.abstract, (value.start, value.stop, value.step))
            return SliceValue(*parts) if isinstance(value, slice) else Range(*parts)
        if isinstance(value, type):
            return External(
                f"{'builtins' if hasattr(builtins, value.__name__) else 'numpy'}.{value.__name__}"
            )
        if hasattr(value, "iloc"):
            return PandasValue(tuple(map(self.dim, value.shape)))
        return value

    def call(self, name, *args, **kwargs):
        """Return the shape function's result, or its MismatchError."""
        register_library(name)
        args, kwargs = [*map(self.abstract, args)], {k: self.abstract(v) for k, v in kwargs.items()}
        try:
            return run_shape_function(self.cx, SHAPE_FUNCTIONS.get(name) or ATTRIBUTES[name], args, kwargs)
        except MismatchError as error:
            assert_well_formed_error(error)
            return error

    def reveal_ranks(self):
        """Bind the true ranks. Return False if the shape function has already assumed one."""
        for array, dims in self.hidden_shapes.items():
            if array.shape in self.cx.bindings or self.cx.assumption_points:
                return False
            assert array.shape.min_rank <= len(dims)
            for dim, true in zip(self.cx.bind_rank(array, len(dims)), dims, strict=True):
                self.cx.constraints.assume_equal(dim.size, true.size, None)
        return True

    def check_size(self, dim, number):
        size = substitute(self.cx.constraints.resolve(dim.size), self.numbers.get)
        low, high = get_bounds(size)
        assert low <= number <= high, f"a size of {low}..{high} should be {number}"
        return isinstance(size, int)

    def check(self, result, real):
        """Assert that `result` is consistent with `real`, and return whether it is exact."""
        if isinstance(result, Unknown):
            return False
        if isinstance(result, SymbolicInt):
            return self.check_size(result, real)
        if isinstance(result, Dict):
            return all([self.check(value, real[key]) for key, value in result.entries()])  # noqa: C419
        if isinstance(result, List) and not result.content.is_exact:
            return all(
                [self.check_size(result.content.length, len(real))]
                + [self.check(result.content.each, item) for item in real]
            )
        if isinstance(result, List) or type(result) is tuple:
            assert isinstance(real, list | tuple)
            items = result.content.head if isinstance(result, List) else result
            return all([self.check(*pair) for pair in zip(items, real, strict=True)])  # noqa: C419
        if isinstance(result, PandasValue):
            assert hasattr(real, "iloc")
            return self.check_dims(result.dims, real.shape)
        if isinstance(result, Array):
            return self._check_array(result, real)
        assert (result is None) == (real is None)
        return True

    def check_dims(self, dims, shape):
        assert len(dims) == len(shape), f"rank {len(dims)} should be that of {shape}"
        return all([self.check_size(*pair) for pair in zip(dims, shape, strict=True)])  # noqa: C419

    def _check_array(self, result, real):
        assert (
            not isinstance(real, tuple | list) and not hasattr(real, "iloc") and not hasattr(real, "toarray")
        )
        dims = self.cx.shape(result)
        if isinstance(dims, UnrankedShape):
            for axis, dim in dims.axes.items():
                self.check_size(dim, real.shape[axis])
            return False
        kind = KINDS.get(np.asarray(real).dtype.kind)
        assert not result.kind or (result.kind == "b") == (kind == "b"), f"its kind should be {kind}"
        assert result.is_matrix == isinstance(real, np.matrix) or self.mode == "unranked"
        if result.as_size is not None and dims == ():
            self.check_size(result.as_size, real)
        if result.classes is not None:
            self.check_size(result.classes, len(np.unique(real)))
        return self.check_dims(dims, np.shape(real))


def call_or_catch(function, args, kwargs):
    args, kwargs = deepcopy((args, kwargs))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*args, **kwargs)
        except (ValueError, IndexError, TypeError, ZeroDivisionError, AssertionError, RuntimeError) as error:
            return error


def compare_call(name, args, kwargs, real, mode="numbers", seed=0):
    """Assert that the shape function is consistent with `real`, and return whether it is exact."""
    run = ShapeFunctionCall(mode, seed)
    result = run.call(name, *args, **kwargs)
    if isinstance(result, MismatchError):
        excused = (mode == "symbols" and result.coincidence) or run.cx.assumption_points
        assert isinstance(real, Exception) or excused, f"a false alarm: {result.message}"
        return True
    if isinstance(real, Exception):
        undecided = isinstance(result, Unknown) or isinstance(getattr(result, "shape", ()), UnrankedShape)
        assert undecided or mode != "numbers", f"it misses {real!r}"
        return False
    for symbol, number in run.numbers.items():
        run.check_size(SymbolicInt(symbol.size), number)  # every binding must be true
    return run.reveal_ranks() and run.check(result, real)


def describe_value(value):
    if isinstance(value, np.ndarray):
        return f"{type(value).__name__}<{value.dtype.kind}>{value.shape}"
    if isinstance(value, dict):
        return {key: describe_value(item) for key, item in value.items()}
    return type(value)(map(describe_value, value)) if isinstance(value, tuple | list) else value


def describe_call(name, args, kwargs, result):
    return f"{name}{describe_value(args)} {describe_value(kwargs)} gives {describe_value(result)!r}"


def assert_case_matches(name, function, case, trials):
    """Compare `trials` random calls of `case` with the real `function`."""
    exact = valid = 0
    for seed in range(trials):
        args, kwargs = Draw(f"{name} {case.arguments} {seed}").arguments(case.arguments)
        real = call_or_catch(function, args, kwargs)
        valid += not isinstance(real, Exception)
        for mode in case.modes.split():
            try:
                answer = compare_call(name, args, kwargs, real, mode, seed)
            except Exception as error:
                error.add_note(f"{mode}: {describe_call(name, args, kwargs, real)}")
                raise
            exact += answer and mode == "numbers"
    assert valid >= trials / 8, "too few calls are valid to show anything"
    assert exact >= case.exact * trials, f"only {exact} of {trials} answers are exact"
