"""The control flow of `jax.lax`. JAX traces each body once, and requires that it keeps the carry's shapes."""

from collections.abc import Sequence

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.arrays import call_numpy
from shapelint.interp.callbacks import call_back
from shapelint.interp.dialects.jax.pytrees import get_children, map_leaves
from shapelint.interp.dialects.jax.transforms import MappedAxis
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.stdlib.register import model
from shapelint.ops.coerce import to_array, to_sequence
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array, create_scalar
from shapelint.values.heap import Value


def _trace(vm: Interpreter, tree: Value) -> Value:
    """Return `tree` without the values of its numbers, which differ from one iteration to the next."""

    def trace_leaf(leaf: Value) -> Value:
        array = to_array(vm, leaf)
        if array.shape == ():
            return create_scalar(array.kind)
        return call_numpy(vm, "numpy.ndarray.copy", array) if array.has_known_elements else array

    return map_leaves(vm, trace_leaf, (tree,), lambda _, opaque: opaque)


def _unify_trees(vm: Interpreter, expected: Value, actual: Value) -> Value:
    """Report leaves of `actual` whose shapes differ from those in `expected`, and return the common tree."""

    def unify_leaves(expected_leaf: Value, leaf: Value) -> Value:
        result = call_numpy(vm, "jax.leaves.copy", leaf, expected_leaf)
        return result if isinstance(result, Array) else expected_leaf

    return map_leaves(vm, unify_leaves, (expected, actual))


@model("scan", "jax.lax")
def _scan(
    vm: Interpreter,
    f: Value,
    init: Value,
    xs: Value = None,
    length: SymbolicInt | None = None,
    reverse: Value = None,
    unroll: Value = None,
) -> Value:
    axis, carry = MappedAxis(vm, length), _trace(vm, init)
    new_carry, outputs = get_children(vm, call_back(vm, f, [carry, axis.remove_from(xs)]), 2)
    return _unify_trees(vm, carry, new_carry), axis.add_to(outputs)


@model("map", "jax.lax")
def _map(vm: Interpreter, f: Value, xs: Value, *, batch_size: Value = None) -> Value:
    axis = MappedAxis(vm)
    return axis.add_to(call_back(vm, f, [axis.remove_from(xs)]))


@model("fori_loop", "jax.lax")
def _fori_loop(
    vm: Interpreter, lower: Value, upper: Value, body_fun: Value, init_val: Value, *, unroll: Value = None
) -> Value:
    carry = _trace(vm, init_val)
    return _unify_trees(vm, carry, call_back(vm, body_fun, [create_scalar("i"), carry]))


@model("while_loop", "jax.lax")
def _while_loop(vm: Interpreter, cond_fun: Value, body_fun: Value, init_val: Value) -> Value:
    carry = _trace(vm, init_val)
    call_back(vm, cond_fun, [carry])
    return _unify_trees(vm, carry, call_back(vm, body_fun, [carry]))


def _call_branches(vm: Interpreter, branches: Sequence[Value], operands: tuple[Value, ...]) -> Value:
    if not branches:
        raise UndecidedError
    result, *others = [_trace(vm, call_back(vm, branch, list(operands))) for branch in branches]
    for other in others:
        result = _unify_trees(vm, result, other)
    return result


@model("cond", "jax.lax")
def _cond(vm: Interpreter, pred: Value, true_fun: Value, false_fun: Value, *operands: Value) -> Value:
    return _call_branches(vm, (true_fun, false_fun), operands)


@model("switch", "jax.lax")
def _switch(vm: Interpreter, index: Value, branches: Value, *operands: Value) -> Value:
    return _call_branches(vm, to_sequence(vm, branches), operands)
