"""`jit`, `grad`, `value_and_grad` and `vmap`. Each returns a Partial of the model that runs the function."""

from collections.abc import Callable
from dataclasses import dataclass

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.interp.arrays import call_numpy
from shapelint.interp.callbacks import call_back
from shapelint.interp.dialects.jax.pytrees import create_unknown_tree, get_children, get_node, map_leaves
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords
from shapelint.interp.stdlib.register import variadic
from shapelint.ops.coerce import to_array, to_dim, to_flag, to_int, to_sequence
from shapelint.ops.common import PORTABLE_RANK
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.containers import List
from shapelint.values.heap import Value
from shapelint.values.objects import External, Partial


@dataclass(slots=True)
class MappedAxis:
    """The axis that `vmap` or `scan` removes from its arguments and adds to its results."""

    vm: Interpreter
    size: SymbolicInt | None = None
    source: Array | None = None  # the leaf that `size` was read from

    def remove_from(self, tree: Value, axes: Value = ZERO) -> Value:
        return self._map_prefix(self._remove_from_leaf, tree, axes)

    def add_to(self, tree: Value, axes: Value = ZERO) -> Value:
        size = self.size = self.size or self.vm.create_unknown_dim()
        return self._map_prefix(
            lambda leaf, axis: call_numpy(self.vm, "jax.leaves.stack", leaf, axis, size), tree, axes
        )

    def _remove_from_leaf(self, leaf: Value, axis: SymbolicInt) -> Value:
        array, index = to_array(self.vm, leaf), self.vm.value(axis)
        shape = self.vm.shape(array)
        if self.size is None and index is not None and abs(index) < PORTABLE_RANK:
            if isinstance(shape, UnrankedShape):
                self.size, self.source = shape.axis(index), array
            elif -len(shape) <= index < len(shape):
                self.size, self.source = shape[index], array
        size = self.size or self.vm.create_unknown_dim()
        return call_numpy(self.vm, "jax.leaves.unstack", array, axis, size, self.source or array)

    def _map_prefix(self, function: Callable[[Value, SymbolicInt], Value], tree: Value, axes: Value) -> Value:
        """`axes` is a prefix of `tree`: an int or None applies to the whole subtree at its position."""
        self.vm.budget.spend(1)
        if axes is None:
            return tree
        if isinstance(axes, SymbolicInt):
            return map_leaves(self.vm, lambda leaf: function(leaf, axes), (tree,))
        node = get_node(self.vm, tree)
        if node is None or not node.is_exact:
            return create_unknown_tree(self.vm, tree)
        pairs = zip(node.children, get_children(self.vm, axes, len(node.children)), strict=True)
        return node.rebuild([self._map_prefix(function, *pair) for pair in pairs])


def bind_arguments(parameters: str, args: list[Value], kwargs: Keywords) -> Keywords:
    """Return the arguments by name. `parameters` names the positional ones; the first is required."""
    names = parameters.split()
    arguments = dict(zip(names, args, strict=False)) | kwargs
    if names[0] not in arguments:
        raise UndecidedError
    return arguments


@variadic("jit checkpoint remat named_call custom_vjp custom_jvp", "jax")
@variadic("device_put device_get block_until_ready lax.stop_gradient", "jax")
@variadic("register_pytree_node_class register_dataclass", "jax.tree_util")
def _return_first_argument(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    """Without a positional argument, as in `@jax.jit(static_argnums=0)`, the result is the decorator."""
    return args[0] if args else kwargs.get("fun", External("jax.jit"))


@variadic("vmap", "jax")
def _create_vmap(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    arguments = bind_arguments("fun in_axes out_axes axis_name axis_size", args, kwargs)
    options = (arguments.get(name, ZERO) for name in ("fun", "in_axes", "out_axes"))
    return Partial(External("jax.vmap.__call__"), (*options, arguments.get("axis_size")), binds_receiver=True)


@variadic("vmap.__call__", "jax")
def _call_vmap(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    function, in_axes, out_axes, axis_size, *operands = args
    if isinstance(in_axes, List) and in_axes.content.is_exact:
        in_axes = in_axes.content.head
    if type(in_axes) is tuple and len(in_axes) != len(operands):
        message = (
            f"vmap: in_axes has length {len(in_axes)} but the call has {len(operands)} positional arguments"
        )
        return vm.report(MismatchError("bad-axis", message))
    axis = MappedAxis(vm, None if axis_size is None else to_dim(vm, axis_size))
    slices = get_children(vm, axis.remove_from(tuple(operands), in_axes), len(operands))
    keywords = {name: axis.remove_from(value) for name, value in kwargs.items()}
    return axis.add_to(call_back(vm, function, list(slices), keywords), out_axes)


def _register_gradient(name: str, returns_value: bool) -> None:
    @variadic(name, "jax")
    def create_gradient_function(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        arguments = bind_arguments("fun argnums has_aux", args, kwargs)
        options = arguments["fun"], arguments.get("argnums", ZERO), to_flag(vm, arguments.get("has_aux"))
        return Partial(External("jax.grad.__call__"), (*options, returns_value), binds_receiver=True)


_register_gradient("grad", returns_value=False)
_register_gradient("value_and_grad", returns_value=True)


@variadic("grad.__call__", "jax")
def _call_gradient_function(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    function, argnums, has_aux, returns_value, *operands = args
    is_single = isinstance(argnums, SymbolicInt)
    indices = [to_int(vm, index) for index in ((argnums,) if is_single else to_sequence(vm, argnums))]
    if not all(-len(operands) <= index < len(operands) for index in indices):
        raise UndecidedError
    gradients = tuple(_create_gradient_tree(vm, operands[index]) for index in indices)
    output = call_back(vm, function, operands, kwargs)
    loss, aux = get_children(vm, output, 2) if has_aux else (output, None)
    if isinstance(loss, Array):
        call_numpy(vm, "jax.leaves.require_scalar", loss)
    gradient = gradients[0] if is_single else gradients
    return (output, gradient) if returns_value else (gradient, aux) if has_aux else gradient


def _create_gradient_tree(vm: Interpreter, tree: Value) -> Value:
    def copy_opaque(vm: Interpreter, value: Value) -> Value:
        return value.create_copy() if isinstance(value, Unknown) else create_unknown_tree(vm)

    return map_leaves(vm, lambda leaf: call_numpy(vm, "jax.leaves.grad", leaf), (tree,), copy_opaque)


@variadic("apply_updates", "optax")
def _apply_updates(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    """An optimizer's updates have the shapes of the parameters, so the result has them too."""
    return map_leaves(
        vm, lambda leaf: leaf, (bind_arguments("params", args, kwargs)["params"],), lambda _, tree: tree
    )
