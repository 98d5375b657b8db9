"""The rows of `show`: each assignment of an array, with every shape that it had."""

from collections.abc import Iterable, Iterator, Sequence

from shapelint.dims.evidence import Evidence
from shapelint.findings.model import get_location
from shapelint.findings.results import ShapeRow, ShownShape
from shapelint.findings.shape_text import UNKNOWN_SIZE, ShapeDescription, format_shapes, format_tuple
from shapelint.interp.events import AssignmentEvent
from shapelint.ir.nodes import Name, Node, Parameter
from shapelint.limits import LIMITS
from shapelint.rules.diagnostic import Run
from shapelint.values.arrays import ERROR_VALUE, Array, Call, Dims, Unknown, UnrankedShape

_READING_OPERATIONS = ("load", "loadtxt", "genfromtxt")  # their argument is an Unknown that has the reason


def build_shape_rows(run: Run) -> Iterator[tuple[ShapeRow, Call | None]]:
    groups: dict[Node, list[AssignmentEvent]] = {}
    for store in run.result.assignments:
        groups.setdefault(store.target, []).append(store)
    for target, stores in groups.items():
        if row := create_shape_row(run, target, [store.value for store in stores]):
            yield row._replace(line=get_location(stores[0].statement).line), stores[0].call


def create_shape_row(run: Run, node: Node, values: Sequence[Array | Unknown]) -> ShapeRow | None:
    """Describe the `values` that `node` had in `run`. Return None if none of them is an array."""
    arrays = [_get_array(value) for value in values]
    if any(_is_displayed_array(run, array) for array in arrays if array is not None):
        return _build_row(run, node, values, arrays)
    return None


def _is_displayed_array(run: Run, array: Array) -> bool:
    """Return False for a scalar, and for an unknown list or string that only had its length taken."""
    dims = run.graph.get_dims(array)
    if dims is not None:
        return bool(dims)
    users = run.graph.get_users(array)
    return array.op != "load" or any(user.op != "getitem" or run.graph.get_users(user) for user in users)


def _get_array(value: Array | Unknown) -> Array | None:
    return value if isinstance(value, Array) else value.as_array


def _build_row(
    run: Run, target: Node, values: Sequence[Array | Unknown], arrays: list[Array | None]
) -> ShapeRow:
    names = run.names
    shapes: dict[ShownShape, None] = {}
    descriptions: list[ShapeDescription] = []
    unranked: Array | Unknown | None = None
    forms: set[object] = set()
    for value, array in zip(values, arrays, strict=True):
        form = _get_shape_key(run, array)
        if form in forms:
            continue
        forms.add(form)
        dims = None if array is None else run.graph.get_dims(array)
        if dims is None:
            unranked = unranked or array or value
            shapes.setdefault(_get_partial_shape(run, array) if array else None)
        else:
            # A minibatch is full, or else it is the last and short.
            nominal = [run.result.constraints.nominal_value(dim.size) for dim in dims]
            if nominal != [run.result.constraints.resolve(dim.size) for dim in dims]:
                shapes.setdefault(tuple(map(names.size, nominal)))
            shapes.setdefault(tuple(map(names.value, dims)))
            assert array is not None
            descriptions.append(_describe_shape(run, array, dims))
    name = target.id if isinstance(target, Name) else " ".join(target.text.split())
    reason, unlock = _explain_unknown_shape(run, unranked) if unranked else ("", None)
    if isinstance(unranked, Array) and unlock is not None and not isinstance(unlock, Parameter):
        unlock = _find_first_store(run, unranked) or unlock
    listed = (
        tuple(shapes)
        if len(shapes) <= LIMITS.max_shapes_per_assignment
        else (*list(shapes)[: LIMITS.max_shapes_per_assignment], None)
    )
    location = get_location(target)
    text = format_shapes(descriptions) or _format_partial_shapes(listed)
    return ShapeRow(
        location,
        location.line,
        name,
        listed,
        text,
        reason,
        get_location(unlock) if unlock else None,
        tuple(descriptions),
    )


def _describe_shape(run: Run, array: Array, dims: Dims) -> ShapeDescription:
    """A minibatch is shown at its full size. Primes, which only tell symbols apart, are dropped."""
    constraints = run.result.constraints
    nominal = [constraints.nominal_value(dim.size) for dim in dims]
    sizes = [
        size if isinstance(size, int) else run.names.value(dim)
        for size, dim in zip(nominal, dims, strict=True)
    ]
    names = [
        run.names.law(dim) if dim.name or run.names.has_role(dim) else size
        for size, dim in zip(sizes, dims, strict=True)
    ]
    is_assumed = run.result.get_rank_evidence(array) is Evidence.ASSUMED
    return ShapeDescription(_strip_primes(names), _strip_primes(sizes), is_assumed)


def _strip_primes(sizes: Iterable[int | str]) -> tuple[str, ...]:
    return tuple(str(size).replace("'", "") for size in sizes)


def _get_shape_key(run: Run, array: Array | None) -> object:
    """Return a key that is equal for shapes that differ only in anonymous symbols, as iterations do."""
    shape = None if array is None else run.result.shape(array)
    if isinstance(shape, UnrankedShape):
        return frozenset((index, run.names.form(dim.size)) for index, dim in shape.axes.items())
    return shape and tuple(
        run.names.form(size)
        for dim in shape
        for size in (dim.size, run.result.constraints.nominal_value(dim.size))
    )


def _get_partial_shape(run: Run, array: Array) -> ShownShape:
    shape = run.result.shape(array)
    assert isinstance(shape, UnrankedShape)
    leading = range(max((index + 1 for index in shape.axes), default=0))
    axes = [run.names.size(shape.axes[i].size) if i in shape.axes else None for i in leading]
    return (*axes, "...") if axes else None


def _format_partial_shapes(shapes: Iterable[ShownShape]) -> str:
    """Return the first of `shapes` of which some axes are known, or an empty string."""
    axes = next(filter(None, shapes), None)
    return (
        format_tuple(_strip_primes(UNKNOWN_SIZE if axis is None else axis for axis in axes)) if axes else ""
    )


def _find_first_store(run: Run, array: Array) -> Node | None:
    """Return the first assignment of `array` or of an unranked source, where a `# shape:` comment binds."""
    sources = [
        source for source in run.graph.iterate_ancestors([array]) if run.graph.get_dims(source) is None
    ]
    by_age = sorted(sources, key=lambda source: source.allocation_id)
    return next((store.statement for source in by_age for store in run.get_assignments(source)), None)


def _explain_unknown_shape(run: Run, value: Array | Unknown) -> tuple[str, Node | None]:
    """Return the reason, and the assignment or parameter at which a shape annotation would help."""
    if isinstance(value, Array):
        for array in run.graph.iterate_ancestors([value]):
            if run.graph.get_dims(array) is None and not any(
                run.graph.get_dims(s) is None for s in array.inputs
            ):
                source = array.arguments[0] if array.op in _READING_OPERATIONS and array.arguments else None
                if not isinstance(source, Unknown):
                    return (
                        f"the result shape of `{array.op}` depends on unknown values",
                        array.site,
                    )
                value = source
                break
    if isinstance(value, Unknown):
        return (
            value.reason or "it comes from code that was not analyzed",
            None if value.library == ERROR_VALUE else value.site,
        )
    return "it comes from data of unknown shape", value.site
