"""The table of shape functions, and the one binder that calls them.

A rule takes a Context and then NumPy's own parameters. Their annotations ask for coercion: `Array`,
`Dim`, `int`, `bool` and `Shape`, each optionally `| None`; a `Value` arrives as it is. The binder handles
`out=`, and drops keywords that cannot change a shape unless the rule names them. A rule that needs the
rank of an open array raises UndecidedError through `cx.dims`, and is run again once that rank is known.
"""

from annotationlib import get_annotations
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from inspect import CO_VARARGS
from typing import Any, NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.limits import LIMITS
from shapelint.ops.arguments import Validator, create_validator
from shapelint.ops.coerce import to_array, to_dim, to_flag, to_int, to_shape
from shapelint.ops.context import ShapeContext
from shapelint.ops.data_flow import RANDOM_ALLOCATIONS, propagate_dependencies
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.values.arrays import MAX_RANK, OBJECTS, Array, Dims, Shape, Unknown, UnrankedShape
from shapelint.values.heap import Value
from shapelint.values.objects import OptionalValue

Coercion = Callable[[ShapeContext, Value], Value]


def _make_optional(coerce: Coercion) -> Coercion:
    def coerce_optional(cx: ShapeContext, value: Value) -> Value:
        if isinstance(value, OptionalValue):
            raise UndecidedError
        return None if value is None else coerce(cx, value)

    return coerce_optional


COERCIONS: dict[Any, Coercion] = {
    Array: to_array,
    SymbolicInt: to_dim,
    int: to_int,
    bool: to_flag,
    Shape: to_shape,
}
COERCIONS |= {annotation | None: _make_optional(coerce) for annotation, coerce in COERCIONS.items()}
HARMLESS = {"dtype", "order", "casting", "subok", "like", "device", "copy", "optimize", "where", "initial"}
HARMLESS |= {"ddof", "kind", "stable", "mode", "out", "correction", "descending"}
HARMLESS |= {"precision", "preferred_element_type", "out_sharding"}  # JAX
NOT_DECIDED = "its shape depends on a value that is not known"


class _Signature(NamedTuple):
    positional: tuple[str, ...]
    named: tuple[str, ...]
    required: int
    coercions: dict[str, Coercion]
    in_order: list[Coercion | None]  # for the positional parameters
    for_rest: list[Coercion | None]  # for `*args`; empty without them


class ShapeFunction:
    def __init__(self, function: Callable[..., Value], name: str) -> None:
        self.function = function
        self.name = name  # the dotted name that it was registered under
        self.op = name.rpartition(".")[2]

    @cached_property
    def gives_array(self) -> bool:
        return get_annotations(self.function)["return"] is Array

    @cached_property
    def validate(self) -> Validator | None:
        return create_validator(self.name, self.function, self._signature.positional)

    @cached_property
    def _signature(self) -> _Signature:
        code = self.function.__code__
        names = code.co_varnames
        end = code.co_argcount + code.co_kwonlyargcount
        coercions = {}
        for name, annotation in get_annotations(self.function).items():
            if annotation in COERCIONS:
                coercions[name] = COERCIONS[annotation]
        positional = names[1 : code.co_argcount]
        return _Signature(
            positional,
            names[1:end],
            len(positional) - len(self.function.__defaults__ or ()),
            coercions,
            [coercions.get(name) for name in positional],
            [coercions.get(names[end])] if code.co_flags & CO_VARARGS else [],
        )

    def bind(
        self, cx: ShapeContext, args: Sequence[Value], kwargs: dict[str, Value]
    ) -> tuple[list[Value], dict[str, Value]]:
        positional, named, required, coercions, in_order, for_rest = self._signature
        count = len(args)
        if count > len(positional):
            if not for_rest:
                raise UndecidedError
            in_order = in_order + for_rest * (count - len(positional))
        elif count < required and not kwargs.keys() >= set(positional[count:required]):
            raise UndecidedError
        bound = list(args)
        for index in range(count):
            coerce = in_order[index]
            if coerce is not None and not (coerce is to_array and type(args[index]) is Array):
                bound[index] = coerce(cx, args[index])
        keywords = {}
        for name in kwargs:
            if name in named and name not in positional[:count]:
                keywords[name] = coercions[name](cx, kwargs[name]) if name in coercions else kwargs[name]
            elif name not in HARMLESS:
                raise UndecidedError
        return bound, keywords


SHAPE_FUNCTIONS: dict[str, ShapeFunction] = {}
ATTRIBUTES: dict[str, ShapeFunction] = {}  # of an array, such as "numpy.ndarray.T"


def shape_function[F: Callable[..., Value]](
    names: str, prefix: str = "numpy", table: dict[str, ShapeFunction] = SHAPE_FUNCTIONS
) -> Callable[[F], F]:
    """Register under each of the space-separated names. ".sum" is the method of an array.

    An undecided rule gives an array of unknown shape if it is annotated `-> Array`, else Unknown.
    """

    def register(function: F) -> F:
        for name in names.split():
            dotted = f"numpy.ndarray{name}" if name.startswith(".") else f"{prefix}.{name}"
            table[dotted] = ShapeFunction(function, dotted)
        return function

    return register


def run_shape_function(
    cx: ShapeContext, found: ShapeFunction, args: Sequence[Value], kwargs: dict[str, Value]
) -> Value:
    """Run a rule, and record on its result where that came from. Raises MismatchError."""
    if found.validate:
        found.validate(cx, args, kwargs)
    try:
        bound, keywords = found.bind(cx, args, kwargs)
    except UndecidedError:
        return _create_undecided_result(cx, found, [arg for arg in args if isinstance(arg, Array)])
    inputs = _collect_arrays([*bound, *keywords.values()] if keywords else bound)
    for array in inputs:
        if array.kind == "O":
            return _create_object_array(cx)
    try:
        result = found.function(cx, *bound, **keywords)
    except UndecidedError as error:
        result = _create_undecided_result(cx, found, inputs)
        if isinstance(result, Array) and isinstance(result.shape, UnrankedShape):
            result.shape.axes.update(error.axes)
            result.axes = error.dropped_axes
            _defer_shape(cx, result, inputs, partial(found.function, cx, *bound, **keywords))
    for array in (result,) if type(result) is Array else _collect_arrays([result]):
        if array.kind == "O":
            return _create_object_array(cx)
        if type(array.shape) is tuple and len(array.shape) > MAX_RANK:
            return Unknown(cx.site, "it has more axes than NumPy allows")
        if array.site is None:
            record_result(cx, array, found.op, inputs, tuple(args))
    return result


def _create_object_array(cx: ShapeContext) -> Unknown:
    return Unknown(cx.site, "its elements may be arrays of different shapes", OBJECTS)


def record_result(
    cx: ShapeContext, array: Array, op: str, inputs: Sequence[Array], arguments: tuple[Value, ...]
) -> Array:
    array.site, array.call, array.arguments = cx.site, cx.call, arguments
    array.op = array.op or op
    array.inputs = array.inputs or tuple(inputs)
    propagate_dependencies(cx, array)
    if array.op in RANDOM_ALLOCATIONS:
        cx.roles.record_sample(array)
    evidence = min(array.evidence, cx.operation_evidence)
    for source in array.inputs:
        if source.evidence < evidence or type(source.shape) is not tuple:
            evidence = min(evidence, cx.get_rank_evidence(source))
    array.evidence = evidence
    cx.arrays.append(array)
    return array


def _collect_arrays(values: Sequence[Value]) -> list[Array]:
    found = []
    for value in values:
        if isinstance(value, Array):
            found.append(value)
        elif type(value) is tuple:
            found += [item for item in value if isinstance(item, Array)]
    return found


def _create_undecided_result(cx: ShapeContext, found: ShapeFunction, inputs: Sequence[Array]) -> Value:
    if not found.gives_array:
        return Unknown(cx.site, NOT_DECIDED, found.name)
    return record_result(cx, Array(UnrankedShape(cx.site)), found.op, inputs, ())


def _defer_shape(
    cx: ShapeContext, result: Array, inputs: Sequence[Array], run_again: Callable[[], Any]
) -> None:
    shape, root, depth = result.shape, None, 0
    for source in map(cx.shape, inputs):
        if isinstance(source, UnrankedShape):
            if root is not None and source.root is not root:
                return
            root, depth = source.root, max(depth, source.depth + 1)
    if root is None or not isinstance(shape, UnrankedShape) or depth > LIMITS.max_deferred_depth:
        return

    def compute() -> Dims | None:
        site, cx.site = cx.site, result.site
        try:
            done = run_again()
            result.axes, result.kind = done.axes, result.kind or done.kind
            return cx.dims(done)
        except UndecidedError, MismatchError:
            return None
        finally:
            cx.site = site

    shape.root, shape.compute, shape.depth = root, compute, depth


def create_view(source: Array, dims: Dims | UnrankedShape, kind: str | None = None) -> Array:
    """A rearrangement or a part of `source`: the same elements in another shape."""
    result = Array(dims, source.kind if kind is None else kind)
    result.is_matrix = source.is_matrix and isinstance(dims, tuple) and len(dims) == 2
    result.classes = source.classes
    return result
