"""Functions that have no effect on shapes, and functions that end the program."""

from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.protocols import Keywords
from shapelint.interp.stdlib.register import variadic
from shapelint.values.heap import Value


@variadic("print object.__init__")
@variadic("seed", "numpy.random")
def _return_none(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return None


@variadic("exit quit")
@variadic("exit", "sys")
@variadic("_exit", "os")
@variadic("skip fail xfail", "pytest")
def _exit(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    raise PathEndedError
