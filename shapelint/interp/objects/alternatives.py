"""Calls of one of several values, such as an activation that is selected by an unknown name."""

from collections.abc import Callable, Sequence
from functools import partial

from shapelint.interp.control_flow.branches import fork_paths
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.objects import attributes
from shapelint.values.arrays import Unknown
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Function, Instance, find_class_member


def get_possible_callees(vm: Interpreter, callee: Unknown) -> Sequence[Value]:
    """Return each value that `callee` may be, or an empty sequence if those are not known."""
    name = callee.key
    if callee.parent is None or not isinstance(name, str):
        return callee.alternatives
    methods = []
    for owner in callee.parent.alternatives:
        if not (isinstance(owner, Instance) and isinstance(find_class_member(owner.cls.mro, name), Function)):
            return ()
        methods.append(attributes.look_up_instance_attribute(vm, owner, name))
    return methods


def call_alternatives(vm: Interpreter, options: Sequence[Value], call: Callable[[Value], Value]) -> Value:
    """Return the join of `call(option)` over `options`, or ABSENT if none returns.

    Which option receives these arguments is not known, so nothing in the calls is reported or shown.
    Each is still checked as uncalled code.
    """
    site, array_count, assignment_count, error_count = (
        vm.site,
        len(vm.arrays),
        len(vm.events.assignments),
        len(vm.events.shape_errors),
    )

    def call_option(option: Value) -> Value:
        vm.site = site
        return call(option)

    try:
        with vm.context.suppress_errors(), vm.events.isolate_calls(keep=False):
            return fork_paths(vm, (partial(call_option, option) for option in options))
    except PathEndedError:
        return ABSENT
    finally:
        vm.site = site
        del (
            vm.arrays[array_count:],
            vm.events.assignments[assignment_count:],
            vm.events.shape_errors[error_count:],
        )
