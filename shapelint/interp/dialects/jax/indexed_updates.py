"""The attributes that a JAX array has beyond NumPy's: `x.at[index].set(value)` and its relatives."""

from dataclasses import dataclass

from shapelint.interp.arrays import index_array
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ATTRIBUTE, GET_ITEM
from shapelint.interp.stdlib.register import model
from shapelint.ops.jax.lax import UPDATES
from shapelint.ops.numpy.index import normalize_key
from shapelint.values.arrays import Array
from shapelint.values.heap import AbstractValue, Value
from shapelint.values.objects import External, Partial, create_constant_function


@dataclass(slots=True, eq=False)
class IndexUpdateHelper(AbstractValue):
    array: Array


@dataclass(slots=True, eq=False)
class IndexUpdateRef(AbstractValue):
    array: Array
    key: Value


@model("at", "jax.Array")
def _get_update_helper(vm: Interpreter, array: Array) -> Value:
    return IndexUpdateHelper(array)


@model("block_until_ready", "jax.Array")
def _get_blocking_method(vm: Interpreter, array: Array) -> Value:
    return create_constant_function(array)


@GET_ITEM.register(IndexUpdateHelper)
def _get_update_ref(vm: Interpreter, helper: IndexUpdateHelper, key: Value) -> Value:
    return IndexUpdateRef(helper.array, key)


@GET_ATTRIBUTE.register(IndexUpdateRef)
def _get_update_method(vm: Interpreter, ref: IndexUpdateRef, name: str) -> Value:
    if name in UPDATES.split():
        return Partial(External(f"jax.Array.at.{name}"), (ref.array, normalize_key(vm, ref.key)))
    if name == "get":
        return Partial(External("jax.Array.at.get"), (ref.array, ref.key))
    return vm.unknown(f"`at[...].{name}` is not modelled")


@model("at.get", "jax.Array")
def _get_at(vm: Interpreter, array: Array, key: Value, *, fill_value: Value = None) -> Value:
    return index_array(vm, array, key)
