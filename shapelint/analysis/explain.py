"""Writes the finding for a diagnostic: the mismatch, and where each shape came from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product

from shapelint.dims.poly import get_symbols
from shapelint.findings.model import Finding, Label, get_location
from shapelint.findings.shape_text import format_tuple
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE
from shapelint.rules.catalogue import get_rule_text
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Array
lazy from shapelint.fixes.callers import iterate_calls, list_source_calls
lazy from shapelint.fixes.candidates import Candidate, EditKind
lazy from shapelint.fixes.clues import Cause
lazy from shapelint.fixes.operands import find_operand_node
lazy from shapelint.fixes.size_edits import ALLOCATIONS
lazy from shapelint.fixes.suspects import SuspectSizes

MAX_NAME_LENGTH = 28

_SINGULARS = {"entries": "entry"} | {
    f"{noun}s": noun for noun in ("choice", "column", "element", "example", "point", "row", "sample")
}


def explain_diagnostic(
    run: Run,
    diagnostic: RawDiagnostic,
    fixes: Sequence[Candidate] = (),
    secondary: Sequence[RawDiagnostic] = (),
    clues: Iterable[Cause] = (),
) -> Finding:
    """Return the finding for `diagnostic`. It cites the valid `fixes`, `clues` and `secondary` ones."""
    spans = [find_operand_node(diagnostic, array) for array in diagnostic.arrays]
    names = list(map(_format_name, diagnostic.arrays, spans, range(len(spans))))
    operands = [
        Label(get_location(span), text)
        for index, span in enumerate(spans)
        if span is not None and (text := _format_operand_shape(run, diagnostic, index))
    ]
    return Finding(
        diagnostic.rule,
        get_rule_text(diagnostic.rule).severity,
        _format_message(run, diagnostic, names),
        get_location(diagnostic.site),
        tuple(operands),
        _select_related(run, diagnostic, _iterate_causes(run, diagnostic, names, fixes, secondary, clues)),
        _format_context(run, diagnostic),
        diagnostic.help,
    )


def _format_message(run: Run, diagnostic: RawDiagnostic, names: Sequence[str]) -> str:
    sizes = diagnostic.error_event.sizes if diagnostic.error_event else ()
    fields: dict[str, object] = {"x": "the array", "y": "the other array"}
    fields.update(zip("xy", names, strict=False))
    fields.update(zip(("shape", "other"), _format_shapes(run, diagnostic), strict=False))
    fields.update(zip("ab", map(run.names.size, sizes), strict=False))
    template = diagnostic.message
    for key, (plural, singular) in product("ab", _SINGULARS.items()):
        if fields.get(key) == 1:
            template = template.replace(f"{{{key}}} {plural}", f"1 {singular}")
    return template.format_map(fields)


def _format_shapes(run: Run, diagnostic: RawDiagnostic) -> Iterator[str]:
    """Yield the shape of each operand, as it was known on the path that failed."""
    for index, array in enumerate(diagnostic.arrays):
        sizes = diagnostic.error_event.shapes[index] if diagnostic.error_event else None
        yield run.names.of(array) if sizes is None else format_tuple(map(run.names.size, sizes))


def _format_name(array: Array, span: nodes.Node | None, index: int) -> str:
    text = " ".join(span.text.split()) if span else ""
    if isinstance(span, (nodes.Name, nodes.Attribute)) and len(text) <= MAX_NAME_LENGTH:
        return text
    text = array.name or text or (" ".join(array.site.text.split()) if array.site else "")
    if 0 < len(text) <= MAX_NAME_LENGTH:
        return text
    return "the second operand" if index else "the first operand"


def _format_operand_shape(run: Run, diagnostic: RawDiagnostic, index: int) -> str:
    dims = run.graph.get_dims(diagnostic.arrays[index])
    sizes = diagnostic.error_event.shapes[index] if diagnostic.error_event else None
    if dims is None or (sizes is not None and len(sizes) != len(dims)):
        return ""
    return run.names.format_shape(dims, sizes)


def _select_related(run: Run, diagnostic: RawDiagnostic, causes: Iterator[Cause]) -> tuple[Label, ...]:
    """Return the first cause on each line other than the diagnostic's, and the citations of data files."""
    seen_lines = {get_location(diagnostic.site)[:3]}
    citations = {
        (label := Label(get_location(node), text)).location[:3]: label
        for node, text in _cite_files(run, diagnostic)
    }
    related: list[Label] = []
    for node, text in causes:
        if len(related) + len(citations) >= LIMITS.max_related_locations:
            break
        if (line := (location := get_location(node))[:3]) not in seen_lines:
            seen_lines.add(line)
            related.append(citations.pop(line, Label(location, text)))
    return (*related[:2], *citations.values(), *related[2:])


def _cite_files(run: Run, diagnostic: RawDiagnostic) -> Iterator[Cause]:
    """Yield the earliest array behind each operand that has a mismatched size from a data or config file."""
    graph, suspects = run.graph, SuspectSizes(run, diagnostic)
    for operand in diagnostic.arrays[:2]:
        dims = [factor for dim in graph.get_dims(operand) or () for factor in (dim, *dim.factors)]
        dim = next((dim for dim in dims if dim.data_path and suspects.is_suspect(dim.size)), None)
        if dim is None:
            continue
        holders = (
            array for array in graph.iterate_ancestors([operand]) if dim in (graph.get_dims(array) or ())
        )
        array = min(holders, key=lambda holder: holder.allocation_id, default=operand)
        store = next(iter(run.get_assignments(array)), None)
        if (site := store.statement if store else array.site) is None:
            continue
        path = dim.data_path
        is_loaded = array.op not in ALLOCATIONS
        origin = f"from {path}" if is_loaded else f"with {run.names.size(dim.size)} from {path}"
        yield site, f"{array.name or 'this'} is {run.names.of(array)}, {origin}"


def _iterate_causes(
    run: Run,
    diagnostic: RawDiagnostic,
    names: Sequence[str],
    fixes: Sequence[Candidate],
    secondary: Sequence[RawDiagnostic],
    clues: Iterable[Cause],
) -> Iterator[Cause]:
    """Yield the spans that may hold the cause of `diagnostic`, the most likely first."""
    error = diagnostic.error_event
    if error and error.declaration:
        yield error.declaration, "the shape is declared here"
    for fix in fixes:
        yield fix.node, f"to fix it, {fix.message}"
    yield from clues
    for other in secondary:
        if other.error_event is None:
            yield other.site, f"it is already wrong here ({other.rule})" if error else "it also occurs here"
    histories = [_trace_shape(run, array, name) for array, name in zip(diagnostic.arrays, names, strict=True)]
    for dim in error.error.sizes if error else ():
        sites = [run.result.constraints.binding_sites.get(symbol) for symbol in get_symbols(dim.size)]
        histories.append(iter([(site, "one of the sizes is bound here") for site in sites if site]))
    is_located = any(fix.kind is not EditKind.SET_LITERAL for fix in fixes)
    size_reads = [] if is_located else SuspectSizes(run, diagnostic).find_size_reads()[:1]
    histories.append(
        chain(
            _find_renamings(run, diagnostic),
            ((node, "one of the sizes is read here") for node in size_reads),
            (
                (c.site, f"{c.function.name} is called here")
                for c in list_source_calls(run, diagnostic)
                if c.site
            ),
        )
    )
    while histories:
        steps = [(history, next(history, None)) for history in histories]
        histories = [history for history, step in steps if step]
        yield from (step for _, step in steps if step)


def _find_renamings(run: Run, diagnostic: RawDiagnostic) -> Iterator[Cause]:
    """Yield the first store of each operand under a name other than its own."""
    for array in map(run.graph.strip_scaling, diagnostic.arrays):
        for store in run.get_assignments(array):
            if not array.name.lower().startswith(store.name.lower()):
                yield store.statement, f"{array.name} is stored as {store.name} here"
                break


def _trace_shape(run: Run, array: Array, name: str) -> Iterator[Cause]:
    """Yield the operations that determined the shape of `array`, the nearest first."""
    graph = run.graph
    first_message = f"{name} gets its shape here"
    for source in graph.iterate_ancestors([array]):
        dims = graph.get_dims(source)
        keeps_shape = source.op in ELEMENTWISE and any(
            graph.are_shapes_equal(dims, graph.get_dims(operand)) for operand in source.inputs
        )
        site = source.declaration or source.site
        if site is not None and not keeps_shape and (source.shape or source is array or source.inputs):
            yield site, first_message or f"{source.name or 'this'} is {run.names.of(source)}"
            first_message = ""


def _format_context(run: Run, diagnostic: RawDiagnostic) -> str:
    functions = [call.function.name for call in iterate_calls(diagnostic.call)][::-1]
    if len(functions) > LIMITS.max_context_calls:
        functions[2:-2] = ["…"]
    call_path, layers = " → ".join(functions), run.layers
    layer = next((one for one in layers.all if one.site is diagnostic.site and one.product is None), None)
    for array in diagnostic.arrays:
        layer = (
            layer
            or layers.get_layer_of_weight(array)
            or (layers.get_upstream(array) if array.op == "matmul" else None)
        )
    if layer is None:
        return call_path and f"in {call_path}"
    return f"in layer {layer.number}" + (call_path and f" ({call_path})")
