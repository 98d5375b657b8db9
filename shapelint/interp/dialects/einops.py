"""Calls to einops. It serves every array library, so its shape functions apply only to NumPy's and JAX's."""

from collections.abc import Iterable

from shapelint.interp.arrays import call_numpy
from shapelint.interp.dialects.array_api import may_be_foreign
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords
from shapelint.interp.stdlib.register import variadic
from shapelint.values.arrays import Unknown
from shapelint.values.heap import Value

# The positional parameters of the functions that take axis lengths as keywords.
_PARAMETERS = frozendict(
    rearrange=("tensor", "pattern"),
    repeat=("tensor", "pattern"),
    reduce=("tensor", "pattern", "reduction"),
)


def _register_function(name: str) -> None:
    @variadic(name, "einops")
    def call_einops(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        keywords = dict(kwargs)
        if name in _PARAMETERS:
            args = [*args, *(keywords.pop(key, None) for key in _PARAMETERS[name][len(args) :])]
            args.append(tuple(keywords.items()))
        tensors: Iterable[Value] = args if name == "einsum" else args[:1]
        if any(may_be_foreign(vm, tensor) for tensor in tensors):
            return Unknown(vm.site, "its operand may be a tensor of another library", "torch")
        return call_numpy(vm, f"einops.shapes.{name}", *args)


for _name in (*_PARAMETERS, "einsum", "pack", "unpack", "parse_shape"):
    _register_function(_name)
