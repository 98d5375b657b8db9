"""Models of the numeric functions of `builtins`, `math`, `random` and `operator`."""

import math
from collections.abc import Callable

from shapelint.dims.dim import ZERO, SymbolicInt, create_varying_dim
from shapelint.dims.poly import floordiv, maximum, minimum
from shapelint.interp.arrays import call_numpy
from shapelint.interp.constants import from_native, to_native
from shapelint.interp.containers.iterables import get_items, get_stored_items
from shapelint.interp.containers.sequences import join_members, materialize_element
from shapelint.interp.control_flow.conditions import get_truth_value
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.calls import VARIADIC_MODELS
from shapelint.interp.operators import apply_binary_operator
from shapelint.interp.protocols import Keywords, call_special_method
from shapelint.interp.scalar_conversion import check_scalar_conversion
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ops.coerce import to_dim
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.random import sample_size
from shapelint.values.arrays import Array, PandasValue, Ratio, Unknown, create_bool, create_scalar
from shapelint.values.containers import get_loop_uses
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Instance


def _evaluate_constant(vm: Interpreter, function: Callable[..., complex], *args: Value) -> Value:
    """Return `function(*args)` if all of `args` are constants, else ABSENT."""
    natives = to_native(vm, args)
    if not isinstance(natives, tuple):
        return ABSENT
    try:
        return from_native(vm, function(*natives))
    except ArithmeticError, TypeError, ValueError:
        vm.events.record_may_raise()
        return ABSENT


@model("int")
@model("trunc", "math")
@model("index", "operator")
def _int(vm: Interpreter, value: Value = ZERO) -> Value:
    check_scalar_conversion(vm, value, "conversion to int")
    if isinstance(value, str):
        known = _evaluate_constant(vm, int, value[:40])
        return (
            SymbolicInt(known.size, vm.site, "", get_loop_uses(value))
            if isinstance(known, SymbolicInt)
            else vm.create_unknown_dim()
        )
    if isinstance(value, (SymbolicInt, float, bool, Array, Unknown)):
        return to_dim(vm, value)
    return vm.create_unknown_dim()


@model("floor", "math")
def _floor(vm: Interpreter, value: Value) -> Value:
    known = _evaluate_constant(vm, math.floor, value) if isinstance(value, float) else ABSENT
    return _int(vm, value) if known is ABSENT else known


@model("ceil", "math")
def _ceil(vm: Interpreter, value: Value) -> Value:
    check_scalar_conversion(vm, value, "conversion to int")
    if isinstance(value, Array) and isinstance(value.known_elements, Ratio):
        top, bottom = value.known_elements.top, value.known_elements.bottom
        return SymbolicInt(floordiv(top + bottom - 1, bottom), vm.site)
    known = value if isinstance(value, SymbolicInt) else _evaluate_constant(vm, math.ceil, value)
    return vm.create_unknown_dim() if known is ABSENT else known


def _register_rounding(name: str, rounded: Callable[[Interpreter, Value], Value]) -> None:
    @model(name, "numpy")
    def rounding(vm: Interpreter, x: Value) -> Value:
        """Round a float or a ratio of sizes exactly, as in `np.ceil(m / batch_size)`."""
        if isinstance(x, (Instance, PandasValue)):
            raise UndecidedError
        if isinstance(x, float) or (isinstance(x, Array) and isinstance(x.known_elements, Ratio)):
            return _float(vm, rounded(vm, x))
        return call_numpy(vm, f"numpy.{name}", x)


_register_rounding("ceil", _ceil)
_register_rounding("floor", _floor)
_register_rounding("trunc", _int)


@model("round")
def _round(vm: Interpreter, value: Value, ndigits: Value = None) -> Value:
    check_scalar_conversion(vm, value, "round()")
    if ndigits is not None:
        return create_scalar()
    known = value if isinstance(value, SymbolicInt) else _evaluate_constant(vm, round, value)
    return vm.create_unknown_dim() if known is ABSENT else known


@model("float")
def _float(vm: Interpreter, value: Value = 0.0) -> Value:
    check_scalar_conversion(vm, value, "conversion to float")
    known = _evaluate_constant(vm, float, value)
    if known is not ABSENT and not isinstance(value, SymbolicInt):
        return known
    if isinstance(value, SymbolicInt) and known is ABSENT:
        return apply_binary_operator(vm, "/", value, SymbolicInt(1))
    return (
        value
        if isinstance(value, Array) and value.shape == ()
        else create_scalar()
        if known is ABSENT
        else known
    )


@model("complex")
def _complex(vm: Interpreter, real: Value = 0.0, imag: Value = 0.0) -> Value:
    for part in (real, imag):
        check_scalar_conversion(vm, part, "conversion to complex")
    return create_scalar()


@model("bool")
def _bool(vm: Interpreter, value: Value = False) -> Value:
    return create_bool(get_truth_value(vm, value))


@model("abs")
def _abs(vm: Interpreter, value: Value) -> Value:
    if isinstance(value, Array):
        return call_numpy(vm, "numpy.abs", value)
    if isinstance(value, SymbolicInt):
        return SymbolicInt(maximum(value.size, -value.size), vm.site)
    known = (
        call_special_method(vm, value, "__abs__")
        if isinstance(value, Instance)
        else _evaluate_constant(vm, abs, value)
    )
    return apply_binary_operator(vm, "*", value, SymbolicInt(1)) if known is ABSENT else known


@model("pow")
def _pow(vm: Interpreter, base: Value, exponent: Value) -> Value:
    return apply_binary_operator(vm, "**", base, exponent)


@model("divmod")
def _divmod(vm: Interpreter, a: Value, b: Value) -> Value:
    return apply_binary_operator(vm, "//", a, b), apply_binary_operator(vm, "%", a, b)


@model("sum")
def _sum(vm: Interpreter, iterable: Value, start: Value = ZERO) -> Value:
    if isinstance(iterable, Array) and get_stored_items(vm, iterable) is None:
        return call_numpy(vm, "numpy.sum", iterable, ZERO)
    items = get_items(vm, iterable)
    total = start
    for member in items.members:
        total = apply_binary_operator(
            vm, "+", total, member if items.is_exact else materialize_element(vm, member)
        )
    if items.is_exact or isinstance(total, Array):
        return total
    return (
        vm.create_unknown_dim()
        if isinstance(total, SymbolicInt)
        else create_scalar()
        if isinstance(total, float)
        else vm.unknown()
    )


@model("prod", "math")
def _prod(vm: Interpreter, iterable: Value) -> Value:
    items = get_items(vm, iterable)
    total: Value = SymbolicInt(1)
    for member in items.head:
        total = apply_binary_operator(vm, "*", total, member)
    return total if items.is_exact else vm.unknown()


def _register_min_or_max(name: str) -> None:
    @variadic(name)
    def extreme(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        if not args:
            raise UndecidedError
        if len(args) == 1 and isinstance(args[0], Array) and not kwargs:
            is_flat = isinstance(shape := vm.shape(args[0]), tuple) and len(shape) == 1
            return call_numpy(vm, f"numpy.{name}", args[0]) if is_flat else vm.unknown()
        items = get_items(vm, args[0] if len(args) == 1 else tuple(args))
        members = items.members
        if items.is_exact and members and not kwargs:
            sizes = [m for m in members if isinstance(m, SymbolicInt)]
            if len(sizes) == len(members):
                best = sizes[0].size
                for dim in sizes[1:]:
                    best = (minimum if name == "min" else maximum)(
                        vm.constraints.resolve(best), vm.constraints.resolve(dim.size)
                    )
                same = next(
                    (
                        dim
                        for dim in sizes
                        if vm.constraints.resolve(dim.size) == best and not get_loop_uses(members)
                    ),
                    None,
                )
                return same or SymbolicInt(best, vm.site, "", get_loop_uses(members))
            if (known := _evaluate_constant(vm, min if name == "min" else max, members)) is not ABSENT:
                return known
        chosen = materialize_element(vm, join_members(vm, members))
        return (
            vm.create_unknown_dim()
            if isinstance(chosen, SymbolicInt) and not isinstance(chosen.size, int)
            else chosen
        )


_register_min_or_max("min")
_register_min_or_max("max")


def _register_quantifier(name: str, decisive: bool) -> None:
    @model(name)
    def quantifier(vm: Interpreter, iterable: Value) -> Value:
        items = get_stored_items(vm, iterable)
        truth_values = (
            [get_truth_value(vm, item) for item in items.head] if items and items.is_exact else [None]
        )
        return (
            decisive
            if decisive in truth_values
            else create_scalar("b")
            if None in truth_values
            else not decisive
        )


_register_quantifier("any", True)
_register_quantifier("all", False)


def _register_real_function(name: str) -> None:
    def function(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        for argument in args:
            check_scalar_conversion(vm, argument, f"math.{name}()")
        known = _evaluate_constant(vm, getattr(math, name), *args)
        return create_scalar("i" if name == "isqrt" else "f") if known is ABSENT else known

    VARIADIC_MODELS[f"math.{name}"] = function


for _name in ("sqrt", "exp", "log", "log2", "log10", "pow", "sin", "cos", "tanh", "fabs", "isqrt", "erf"):
    _register_real_function(_name)


@variadic("random uniform gauss normalvariate", "random")
@variadic("time perf_counter", "time")
def _create_unknown_float(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return create_scalar()


@model("randint", "random")
def _randint(vm: Interpreter, a: SymbolicInt, b: SymbolicInt) -> Value:
    return sample_size(vm, a.size, b.size + 1)


@model("randrange", "random")
def _randrange(vm: Interpreter, start: SymbolicInt, stop: SymbolicInt | None = None, step: int = 1) -> Value:
    low, high = (0, start.size) if stop is None else (start.size, stop.size)
    return sample_size(vm, low, high) if step == 1 else create_varying_dim(vm.site, -math.inf)


@model("ord hash")
def _create_unknown_int(vm: Interpreter, value: Value) -> Value:
    return create_varying_dim(vm.site)


def _register_operator(name: str, op: str) -> None:
    @model(name, "operator")
    def apply(vm: Interpreter, a: Value, b: Value) -> Value:
        return apply_binary_operator(vm, op, a, b)


for _name, _op in {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "matmul": "@"}.items():
    _register_operator(_name, _op)
