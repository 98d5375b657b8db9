"""Reports `x.shape(1)`, a call of the tuple that `x.shape[1]` would index."""

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import CALL, Keywords
from shapelint.ir import nodes
from shapelint.ops.errors import MismatchError
from shapelint.values.heap import Value


@CALL.register(tuple)
def _call_tuple(vm: Interpreter, callee: Value, args: list[Value], kwargs: Keywords) -> Value:
    site, array = vm.events.last_shape_read or (None, None)
    if array is None or not isinstance(vm.site, nodes.Call) or site is not vm.site.func:
        return CALL[object](vm, callee, args, kwargs)
    message = "the shape {shape} of {x} is a tuple, which cannot be called; index it with square brackets"
    return vm.report(MismatchError("bad-index", message, (array,)), (array,))
