"""The minimizers of `scipy.optimize`, which call the objective and its gradient with a flat vector."""

from collections.abc import Callable

from shapelint.interp.callbacks import call_back_repeatedly
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords
from shapelint.interp.stdlib.register import variadic
from shapelint.ops.coerce import to_array
from shapelint.ops.common import create_recorded_array, get_element_count
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array, Unknown, create_scalar
from shapelint.values.containers import LENGTH, UNLISTED_VALUES, Dict
from shapelint.values.heap import Value

type _ResultFactory = Callable[[Interpreter, Array, Keywords], Value]

_GRADIENT_PARAMETERS = ("jac", "fprime", "grad")


def _create_optimize_result(vm: Interpreter, solution: Array, arguments: Keywords) -> Value:
    result = Dict()
    result["x"] = solution
    result[UNLISTED_VALUES], result[LENGTH] = (
        vm.unknown("this field of the result is not modelled"),
        vm.create_unknown_dim(),
    )
    return result


def _create_solution(vm: Interpreter, solution: Array, arguments: Keywords) -> Value:
    is_alone = all(arguments.get(name, False) is False for name in ("full_output", "retall"))
    return solution if is_alone else vm.unknown("the extra results of the minimizer are not modelled")


def _create_triple(vm: Interpreter, solution: Array, arguments: Keywords) -> Value:
    return solution, create_scalar(), vm.unknown()


def _register_minimizer(names: str, parameters: str, create_result: _ResultFactory) -> None:
    """`parameters` names the leading positional parameters, of which the first is the objective."""
    positional = parameters.split()

    @variadic(names, "scipy.optimize")
    def minimize(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        arguments = dict(zip(positional, args, strict=False)) | kwargs
        extra = arguments.get("args", ())
        if len(args) > len(positional) or "x0" not in arguments or isinstance(extra, Unknown):
            raise UndecidedError
        _evaluate_callbacks(vm, arguments, positional[0], extra if type(extra) is tuple else (extra,))
        if arguments.get("callback") is not None:
            call_back_repeatedly(vm, arguments["callback"], [vm.unknown()])
        return create_result(vm, _flatten_start(vm, arguments), arguments)


def _flatten_start(vm: Interpreter, arguments: Keywords) -> Array:
    start = to_array(vm, arguments.get("x0", vm.unknown()))
    return create_recorded_array(vm, "ravel", (get_element_count(vm, start),), "f", start)


def _evaluate_callbacks(
    vm: Interpreter, arguments: Keywords, objective: str, extra: tuple[Value, ...]
) -> None:
    point = _flatten_start(vm, arguments)
    for name in (objective, *_GRADIENT_PARAMETERS):
        callee = arguments.get(name)
        if not (callee is None or isinstance(callee, (bool, str))):
            call_back_repeatedly(vm, callee, [point, *extra])


_register_minimizer("minimize root", "fun x0 args method jac", _create_optimize_result)
_register_minimizer("least_squares", "fun x0 jac", _create_optimize_result)
_register_minimizer("fmin", "func x0 args", _create_solution)
_register_minimizer("fsolve", "func x0 args fprime", _create_solution)
_register_minimizer("fmin_cg fmin_bfgs", "f x0 fprime args", _create_solution)
_register_minimizer("fmin_ncg", "f x0 fprime fhess_p fhess args", _create_solution)
_register_minimizer("fmin_l_bfgs_b fmin_tnc", "func x0 fprime args", _create_triple)


@variadic("check_grad", "scipy.optimize")
def _check_grad(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if len(args) < 3:
        raise UndecidedError
    _evaluate_callbacks(vm, dict(zip(("func", "grad", "x0"), args, strict=False)), "func", tuple(args[3:]))
    return create_scalar()
