"""Calls of the program's own functions, generator functions and coroutine functions."""

from shapelint.interp import contracts
from shapelint.interp.call_context import Frame
from shapelint.interp.containers.iterators import buffer_items
from shapelint.interp.control_flow.branches import run_with_jump_target
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.interp.objects.coroutines import await_value, create_coroutine
from shapelint.interp.objects.cross_module import run_or_skip_call
from shapelint.interp.objects.unknown_calls import call_unknown
from shapelint.interp.protocols import CALL, Keywords
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.values.arrays import Unknown
from shapelint.values.containers import UNLISTED_VALUES, Consumer, Dict, IteratorValue
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Function, Scope

SPREAD = "*"  # the keyword that holds a `*` or `**` argument whose contents are not known


@CALL.register(Function)
def call_user_function(vm: Interpreter, callee: Function, args: list[Value], kwargs: Keywords) -> Value:
    result = run_or_skip_call(vm, callee, args, kwargs, lambda: _call_function(vm, callee, args, kwargs))
    if result is ABSENT:
        return _skip_call(vm, callee, "which is not analyzed to its end", args, kwargs)
    return result


def _skip_call(vm: Interpreter, function: Function, cause: str, args: list[Value], kwargs: Keywords) -> Value:
    invalidate_reachable(vm, [function])
    return call_unknown(vm, f"`{function.node.name}`, {cause},", "", args, kwargs)


def _exceeds_call_depth(vm: Interpreter, function: Function) -> bool:
    active = [frame for frame in vm.context.stack if frame.function and frame.function.node is function.node]
    # Recursion under an undecided condition would never reach its base case.
    is_unbounded = len(active) > 1 and vm.context.unknown_branch_depth > active[-1].unknown_branch_depth
    return (
        is_unbounded or len(active) >= LIMITS.max_recursion or len(vm.context.stack) >= LIMITS.max_call_depth
    )


def _call_function(vm: Interpreter, function: Function, args: list[Value], kwargs: Keywords) -> Value:
    node = function.node
    if _exceeds_call_depth(vm, function):
        return _skip_call(vm, function, "which exceeds the call depth limit", args, kwargs)
    scope = Scope(function.scope, function.scope.module)
    if not _bind_arguments(vm, function, scope, args, kwargs):
        return call_unknown(vm, f"`{node.name}`, whose arguments do not match,", "", args, kwargs)
    receiver = args[0] if args else None
    if not (node.is_generator or node.is_async):
        return _run_body(vm, function, scope, receiver, None)
    is_entry_point = vm.context.in_synthetic_entry and not vm.context.stack  # so nothing else will run it
    inputs = (function, *scope.values())
    if not node.is_generator:
        coroutine = create_coroutine(lambda: _run_body(vm, function, scope, receiver, None), inputs)
        return await_value(vm, coroutine) if is_entry_point else coroutine

    def produce(consumer: Consumer) -> None:
        if _exceeds_call_depth(vm, function):
            invalidate_reachable(vm, inputs)
            raise PathEndedError
        _run_body(vm, function, scope, receiver, consumer)

    generator = IteratorValue(produce=produce, inputs=inputs)
    if is_entry_point:
        buffer_items(vm, generator)
    return generator


def _run_body(
    vm: Interpreter, function: Function, scope: Scope, receiver: Value, consumer: Consumer | None
) -> Value:
    """Run `function` in `scope`, which binds its parameters, and return its result."""
    node = function.node
    vm.events.called.add(node)
    frame = Frame(scope, function, vm.context.unknown_branch_depth)
    frame.receiver, frame.consumer = receiver, consumer
    with vm.enter_function(frame, node):
        vm.budget.spend(2)
        contracts.check_arguments(vm, node)
        result = run_with_jump_target(vm, "return", lambda: vm.run(node.body))
    if result is ABSENT:
        raise PathEndedError
    return result


def get_spread_argument(site: Node | None, kwargs: Keywords, name: str) -> Unknown:
    """Return the argument `name` of a call that unpacks an unknown value, such as a missing config file."""
    spread = kwargs[SPREAD]
    if type(spread) is not Unknown or not spread.is_config:
        return Unknown(site, "it is unpacked from an unknown value", name=name)
    argument = spread.part(name, name)
    return argument if isinstance(argument, Unknown) else Unknown(site, spread.reason, name=name)


def _bind_arguments(
    vm: Interpreter, function: Function, scope: Scope, args: list[Value], kwargs: Keywords
) -> bool:
    """Bind the parameters of `function` in `scope`. Return False if the arguments do not match them."""
    has_spread = SPREAD in kwargs
    unbound = {name: value for name, value in kwargs.items() if name != SPREAD} if kwargs else kwargs
    bound_count = 0
    for parameter in function.node.parameters:
        name, kind = parameter.name, parameter.kind
        if kind == "*":
            value: Value = vm.unknown() if has_spread else tuple(args[bound_count:])
            bound_count = len(args)
        elif kind == "**":
            value = extra_keywords = Dict()
            extra_keywords.update(unbound.items())
            if has_spread:
                extra_keywords[UNLISTED_VALUES] = vm.unknown()
            unbound = {}
        elif kind != "keyword" and bound_count < len(args):
            value = args[bound_count]
            bound_count += 1
        elif name in unbound:
            value = unbound.pop(name)
        elif has_spread:
            value = get_spread_argument(parameter, kwargs, name)
        elif name in function.defaults:
            value = function.defaults[name]
        else:
            return False
        scope[name] = assign_display_name(value, name)
    return bound_count == len(args) and not unbound
