"""Compares two values, and derives the refinements that hold on each branch."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import Kind, get_single_symbol
from shapelint.interp.arrays import DTYPES, call_numpy
from shapelint.interp.containers import mappings
from shapelint.interp.containers.iterables import copy_to_list, get_stored_items
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.protocols import call_special_method
from shapelint.ops.coerce import PARAMETER, to_dim
from shapelint.ops.common import PORTABLE_RANK
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.ufuncs import OPERATORS
from shapelint.ops.pandas.tables import apply_table_arithmetic
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShapeValue
from shapelint.values.containers import Dict, IteratorValue, List, UnknownStr, exceeds_element_limit
from shapelint.values.heap import ABSENT, HeapObject, Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Instance,
    OptionalValue,
    Partial,
    has_identity_semantics,
)

Refinement = Callable[[], None]


class Condition(NamedTuple):
    truth_value: bool | None
    if_true: tuple[Refinement, ...] = ()
    if_false: tuple[Refinement, ...] = ()
    compared: tuple[tuple[SymbolicInt, SymbolicInt], ...] = ()  # the sizes that are equal if it is true

    def negate(self) -> Condition:
        return Condition(
            None if self.truth_value is None else not self.truth_value, self.if_false, self.if_true
        )


UNDECIDED, ALWAYS_TRUE = Condition(None), Condition(True)


PLAIN_TYPES = {
    "numpy.ndarray",
    *(f"builtins.{t.__name__}" for t in (int, float, bool, str, list, tuple, dict, set)),
}


SCALAR_TYPE = External("numpy.generic.__subclass__")  # the type of a number, where it is not known which
_NON_SCALAR_TYPES = [External(name) for name in ("numpy.ndarray", "builtins.list", "builtins.tuple")]
# The special method of the left operand, and that of the right.
COMPARISON_METHODS = {
    "==": ("__eq__", "__eq__"),
    "!=": ("__ne__", "__ne__"),
    "<": ("__lt__", "__gt__"),
    "<=": ("__le__", "__ge__"),
    ">": ("__gt__", "__lt__"),
    ">=": ("__ge__", "__le__"),
}
_OTHER_DTYPES = ("builtins.object", "numpy.object_", "builtins.str", "numpy.str_")
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def apply_refinements(refinements: tuple[Refinement, ...]) -> None:
    for refinement in refinements:
        refinement()


def conjoin_conditions(a: Condition, b: Condition) -> Condition:
    if a.truth_value is False or b.truth_value is True:
        return a
    if a.truth_value is True or b.truth_value is False:
        return b
    return Condition(None, a.if_true + b.if_true, (), a.compared + b.compared)


def compare_values(vm: Interpreter, op: str, a: Value, b: Value) -> Condition | Value:
    """Return `a op b` as a Condition, or as a value if the comparison is elementwise or overloaded."""
    if (type(a) is Instance or type(b) is Instance) and (
        result := _compare_instances(vm, op, a, b)
    ) is not ABSENT:
        return result
    if op in ("is", "is not", "in", "not in"):
        if (
            op.startswith("is")
            and isinstance(a, Array)
            and isinstance(b, Array)
            and _have_different_shapes(vm, a, b)
        ):
            return Condition(op != "is")
        test = Condition(_compare_identity(a, b) if op.startswith("is") else _test_membership(vm, b, a))
        return test.negate() if "not" in op else test
    if isinstance(a, PandasValue) or isinstance(b, PandasValue):
        return apply_table_arithmetic(vm, a, b)
    if _is_elementwise(a, b) or _is_elementwise(b, a):
        return call_numpy(vm, f"numpy.{OPERATORS[op]}", a, b)
    for labels, text in ((a, b), (b, a)):
        if type(labels) is Array and isinstance(text, (str, UnknownStr)) and vm.shape(labels) != ():
            return call_numpy(vm, f"numpy.{OPERATORS[op]}", labels, text)
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        vm.events.record_unknown_comparison(vm.site)
    if op in ("==", "!="):
        test = compare_equal(vm, a, b)
        return test if op == "==" else test.negate()
    a, b = _get_size_or_value(a), _get_size_or_value(b)
    if isinstance(a, SymbolicInt) and isinstance(b, SymbolicInt):
        less = (
            vm.constraints.less(a.size, b.size) if op in ("<", ">=") else vm.constraints.less(b.size, a.size)
        )
        return Condition(less) if op in ("<", ">") else Condition(less).negate()
    x, y = (vm.value(side) if isinstance(side, SymbolicInt) else side for side in (a, b))
    if isinstance(x, (int, float)) and isinstance(y, (int, float)):
        return Condition(_ORDERINGS[op](x, y))
    return UNDECIDED


def _compare_instances(vm: Interpreter, op: str, a: Value, b: Value) -> Condition | Value:
    """Return the result of the special method for `a op b`, or ABSENT if neither operand has one."""
    result: Condition | Value = ABSENT
    if op in ("in", "not in") and isinstance(b, Instance):
        result = call_special_method(vm, b, "__contains__", a)
        result = result if result is ABSENT or isinstance(result, bool) else UNDECIDED
    elif op in COMPARISON_METHODS and b is not None:
        name, reflected_name = COMPARISON_METHODS[op]
        if isinstance(a, Instance):
            result = call_special_method(vm, a, name, b)
        elif isinstance(b, Instance):
            result = call_special_method(vm, b, reflected_name, a)
    return Condition(result != (op == "not in")) if isinstance(result, bool) else result


def _have_different_shapes(vm: Interpreter, a: Array, b: Array) -> bool:
    left, right = vm.shape(a), vm.shape(b)
    return (
        isinstance(left, tuple)
        and isinstance(right, tuple)
        and compare_equal(vm, left, right).truth_value is False
    )


def _is_elementwise(a: Value, b: Value) -> bool:
    if b is None or isinstance(b, (str, UnknownStr, Instance)) or (isinstance(b, Unknown) and b.is_foreign):
        return False
    if isinstance(a, Unknown):
        return (
            a.as_array is not None
            and a.as_array.shape != ()
            and isinstance(b, (SymbolicInt, float))
            and not a.is_foreign
        )
    return isinstance(a, Array) and (a.shape != () or (isinstance(b, Unknown) and b.as_array is not None))


def _get_size_or_value(value: Value) -> Value:
    if isinstance(value, Unknown) or (isinstance(value, Array) and value.kind == "i" and value.shape == ()):
        return value.as_size or value
    return value


def _compare_identity(a: Value, b: Value) -> bool | None:
    if a is SCALAR_TYPE or b is SCALAR_TYPE:
        return False if (b if a is SCALAR_TYPE else a) in _NON_SCALAR_TYPES else None
    if _is_type(a) and _is_type(b):
        return a is b or (isinstance(a, External) and a == b)
    for one, other in ((a, b), (b, a)):
        if isinstance(one, External) and other is None and one.name.startswith(("numpy", "builtins")):
            return False
        if isinstance(one, External) and isinstance(other, (Function, Class)):
            return False
        if isinstance(one, (Unknown, OptionalValue, External)):
            is_used_as_number = isinstance(one, Unknown) and (one.as_array or one.as_size or one.formula)
            return True if a is b or a == b else False if is_used_as_number and other is None else None
        if isinstance(one, Array) and one.shape == () and isinstance(other, (bool, SymbolicInt)):
            return None
    if isinstance(a, Array) and isinstance(b, Array):
        known = a.identity is not None and b.identity is not None
        return a.identity == b.identity if known else None
    if isinstance(a, (SymbolicInt, str, UnknownStr, float, tuple)) and isinstance(
        b, (SymbolicInt, str, UnknownStr, float, tuple)
    ):
        if isinstance(a, str) and isinstance(b, str):
            return a == b
        return True if a is b else None
    if (
        isinstance(a, HeapObject)
        and isinstance(b, HeapObject)
        and a is not b
        and (a.may_alias or b.may_alias)
    ):
        return None
    return a is b


def compare_equal(vm: Interpreter, a: Value, b: Value) -> Condition:
    a, b = _get_size_or_value(a), _get_size_or_value(b)
    if isinstance(a, SymbolicInt) and isinstance(b, SymbolicInt):
        same = vm.constraints.equal(a.size, b.size)
        return Condition(same, (lambda: _assume_equal(vm, a, b),), (), ((a, b),))
    if (
        _is_parameter(a)
        and _is_parameter(b)
        and not any(isinstance(side, SymbolicInt) and isinstance(side.size, int) for side in (a, b))
    ):
        return Condition(None, (lambda: _assume_equal(vm, to_dim(vm, a), to_dim(vm, b)),))
    if isinstance(a, UnrankedShapeValue) or isinstance(b, UnrankedShapeValue):
        return _compare_shapes(vm, a, b)
    if (type(a) is tuple and type(b) is tuple) or (isinstance(a, List) and isinstance(b, List)):
        left, right = get_stored_items(vm, a), get_stored_items(vm, b)
        if (
            not (left and right and left.is_exact and right.is_exact)
            or a is b
            or exceeds_element_limit(left.head)
        ):
            return Condition(True if a is b else None)
        test = Condition(len(left.head) == len(right.head))
        for x, y in zip(left.head, right.head, strict=False):
            test = conjoin_conditions(test, UNDECIDED if isinstance(x, List) else compare_equal(vm, x, y))
        return test
    x, y = (
        vm.value(side) if isinstance(side, SymbolicInt) and vm.value(side) is not None else side
        for side in (a, b)
    )
    constant_types = (type(None), bool, int, float, str, bytes)
    if isinstance(x, constant_types) and isinstance(y, constant_types):
        return Condition(x == y)
    if all(isinstance(side, (Function, Class)) or has_identity_semantics(side) for side in (a, b)):
        return Condition(a is b)
    for one, other in ((a, b), (b, a)):
        has_known_type = isinstance(other, (SymbolicInt, List, Dict, Function, Class, Partial, tuple))
        if (one is None and (has_known_type or isinstance(other, (Array, Instance, UnknownStr)))) or (
            isinstance(one, str) and has_known_type
        ):
            return Condition(False)
    if _are_other_dtypes(a, b) or _are_other_dtypes(b, a):
        return Condition(False)
    return Condition(_compare_identity(a, b)) if _is_type(a) and _is_type(b) else UNDECIDED


def _are_other_dtypes(a: Value, b: Value) -> bool:
    """Return whether `a` is a numeric dtype and `b` is the object or string dtype."""
    if not (isinstance(a, External) and isinstance(b, External)):
        return False
    return a.name in DTYPES.values() and b.name in _OTHER_DTYPES


def _is_parameter(value: Value) -> bool:
    """Return whether `value` is a size, or an argument that has not been used as an array."""
    return isinstance(value, SymbolicInt) or (
        isinstance(value, Unknown) and value.reason == PARAMETER and not value.as_array
    )


def _is_type(value: Value) -> bool:
    if isinstance(value, External):
        return value is SCALAR_TYPE or value.name in PLAIN_TYPES
    return isinstance(value, Class)


def _compare_shapes(vm: Interpreter, a: Value, b: Value) -> Condition:
    def dims(side: Value) -> Value:
        shape = vm.shape(side.array) if isinstance(side, UnrankedShapeValue) else side
        return shape if type(shape) is tuple else side

    left, right = dims(a), dims(b)
    if type(left) is tuple and type(right) is tuple:
        return compare_equal(vm, left, right)
    pending, known = (left, right) if isinstance(left, UnrankedShapeValue) else (right, left)
    if not (isinstance(pending, UnrankedShapeValue) and type(known) is tuple):
        return UNDECIDED

    def refine_shape() -> None:
        if _try_bind_rank(vm, pending.array, len(known)):
            test = compare_equal(vm, vm.dims(pending.array), known)
            if test.truth_value is False:
                raise PathEndedError
            apply_refinements(test.if_true)

    return Condition(None, (refine_shape,))


def _try_bind_rank(vm: Interpreter, array: Array, rank: int) -> bool:
    try:
        return rank <= PORTABLE_RANK and len(vm.bind_rank(array, rank)) == rank
    except UndecidedError:
        return False


def _assume_equal(vm: Interpreter, a: SymbolicInt, b: SymbolicInt) -> None:
    constraints = vm.constraints
    x, y = constraints.resolve(a.size), constraints.resolve(b.size)
    for one, other in ((x, y), (y, x)):
        symbol = get_single_symbol(one)
        if symbol is not None and symbol in vm.state.rank_symbols and isinstance(other, int):
            _try_bind_rank(vm, vm.state.rank_symbols[symbol], other)
    constraints.assume_equal(x, y, vm.site)
    for one, other in ((x, y), (y, x)):
        symbol = get_single_symbol(one)
        if (
            vm.context.unknown_branch_depth
            and symbol is not None
            and symbol.kind is Kind.VARYING
            and not constraints.equal(x, y)
        ):
            constraints.bind_symbol(symbol, constraints.resolve(other))


def _test_membership(vm: Interpreter, container: Value, value: Value) -> bool | None:
    if isinstance(container, Dict):
        found, certain = mappings.look_up_key(vm, container, value)
        return found is not ABSENT if certain else None
    if isinstance(container, str):
        return value in container if isinstance(value, str) else None
    if isinstance(container, IteratorValue):
        container = copy_to_list(vm, container)
    items = get_stored_items(vm, container)
    if items is None or not items.is_exact:
        return None
    vm.budget.charge(len(items.head) // 8)
    results = [member is value or compare_equal(vm, member, value).truth_value for member in items.head]
    if isinstance(value, str) and value.startswith("__"):
        results.append(None)  # `dir` leaves out the names that every object has
    return True if True in results else None if None in results else False
