"""Matplotlib's `plot` and `scatter`, whose x and y must have matching sizes."""

from shapelint.dims.dim import compute_product
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ATTRIBUTE, GET_ITEM, ITERATE, Keywords
from shapelint.interp.stdlib.register import variadic
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import IterableValue
from shapelint.values.heap import AbstractValue, Value
from shapelint.values.objects import External, create_constant_function

PREFIX = "matplotlib.pyplot"


class Subplots(AbstractValue):
    """An Axes, or an array of them."""

    __slots__ = ()


@variadic("subplots", PREFIX)
def _create_subplots(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return Unknown(vm.site, library="matplotlib.figure"), Subplots()


@GET_ATTRIBUTE.register(Subplots)
def _get_axes_attribute(vm: Interpreter, axes: Subplots, name: str) -> Value:
    if name in ("flatten", "ravel"):
        return create_constant_function(axes)
    if name in ("plot", "scatter"):
        return External(f"{PREFIX}.{name}")
    return axes if name in ("flat", "T") else Unknown(vm.site, library="matplotlib.axes")


@GET_ITEM.register(Subplots)
def _get_axes(vm: Interpreter, axes: Subplots, key: Value) -> Value:
    return axes


@ITERATE.register(Subplots)
def _iterate_axes(vm: Interpreter, axes: Subplots) -> IterableValue:
    return IterableValue(vm.create_unknown_dim(), lambda _: axes)


def _register_plot(name: str, quantity: str, axis_count: int | None) -> None:
    """The product of the first `axis_count` dimensions must be equal in x and y."""

    @variadic(name, PREFIX)
    def draw(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        arrays = tuple(arg for arg in args[:2] if isinstance(arg, Array))
        shapes = [shape for shape in map(vm.shape, arrays) if isinstance(shape, tuple) and shape]
        sizes = tuple(compute_product(shape[:axis_count]) for shape in shapes)
        # Two vectors are not compared: they often come from lists, whose lengths are only approximated.
        is_checked = len(shapes) == 2 and max(map(len, shapes)) > 1
        if is_checked and vm.constraints.equal(sizes[0].size, sizes[1].size) is False:
            message = f"{name}: {{x}} {{shape}} and {{y}} {{other}} must have the same {quantity}"
            vm.report(MismatchError("broadcast-mismatch", message, arrays, sizes), args)
        return Unknown(vm.site, library="matplotlib.artist")


_register_plot("plot", "first dimension", 1)
_register_plot("scatter", "number of elements", None)
