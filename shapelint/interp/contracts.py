"""Checks ranked values against shape annotations, and gives unranked values the annotated shape."""

from collections import Counter
from contextlib import suppress
from operator import attrgetter

from shapelint.dims.constraints import Verdict
from shapelint.dims.dim import create_inferred_dim
from shapelint.dims.evidence import Evidence
from shapelint.dims.poly import get_symbols
from shapelint.interp.annotation_sizes import (
    clear_annotation_sizes,
    get_named_sizes,
    instantiate_index,
    resolve_axis_size,
)
from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.ir.declared import Axis, MalformedShapeError, ShapeAnnotation, SignatureShapes
from shapelint.ops.coerce import to_array
from shapelint.ops.context import AssumptionKey
from shapelint.ops.errors import MismatchError, UndecidedError, escape_template
from shapelint.syntax.declared import (
    parse_annotation_shape,
    parse_comment_shape,
    parse_docstring_shapes,
    parse_signature_comment,
    parse_target_shapes,
)
from shapelint.values.arrays import Array, Dims, Unknown, UnrankedShape
from shapelint.values.heap import Value

# Reported as `broken-contract`, or as `stale-shape` if another execution satisfies the same comment.
LOOSE_CONTRACT = "loose-contract"

IGNORE_ADVISORY_SHAPES: AssumptionKey = (None, None)  # if assumed, advisory annotations give no shapes
_SHAPED = frozenset([Array, Unknown])
_get_annotation = attrgetter("annotation")


def get_signature_shapes(function: nodes.FunctionDef) -> SignatureShapes:
    return function.source.get_or_compute(
        ("signature", function.start), lambda: _parse_signature_shapes(function)
    )


def _parse_signature_shapes(function: nodes.FunctionDef) -> SignatureShapes:
    parameters, returns = parse_signature_comment(function)
    if function.docstring is not None:
        documented = parse_docstring_shapes(function.docstring, [p.name for p in function.parameters])
        parameters, returns = documented.parameters | parameters, returns or documented.returns
    for parameter in function.parameters:
        if parameter.annotation is not None and (declared := _parse_annotation(parameter.annotation)):
            parameters[parameter.name] = declared
    if function.returns is not None:
        parts = _get_tuple_items(function.returns)
        if any(annotated := [_parse_annotation(part) for part in parts]):
            returns = annotated
    return SignatureShapes(parameters, returns)


def _parse_annotation(annotation: nodes.Node) -> ShapeAnnotation | None:
    return parse_annotation_shape(annotation) if "[" in annotation.text else None


def _get_tuple_items(annotation: nodes.Node) -> list[nodes.Node]:
    is_tuple = isinstance(annotation, nodes.Subscript) and annotation.value.text.lower().endswith("tuple")
    index = getattr(annotation, "index", None)
    return index.items if is_tuple and isinstance(index, nodes.Display) else [annotation]


def _parse_assigned_shape(node: nodes.Assign) -> ShapeAnnotation | None:
    declared = None if node.annotation is None else _parse_annotation(node.annotation)
    if declared is None and node.comment is not None:
        with suppress(MalformedShapeError):  # `malformed-shape` reports it
            return parse_comment_shape(node.comment)
    return declared


def check_arguments(vm: Interpreter, function: nodes.FunctionDef) -> None:
    scope = vm.context.frame.scope
    if vm.in_cross_module_call and not any(map(_get_annotation, function.parameters)):
        return
    if _SHAPED.isdisjoint(map(type, scope.values())):
        return
    parameters = get_signature_shapes(function).parameters
    # Ranked arguments come first, so that the others adopt the sizes that those give to shared names.
    for name in sorted(parameters, key=lambda name: not _is_ranked(vm, scope.get(name))):
        value, declared = scope.get(name), parameters[name]
        # A real caller's argument takes precedence over an advisory annotation, even if it is unranked.
        adopts = declared.binding or (vm.context.in_synthetic_entry and not vm.in_cross_module_call)
        _check_annotation(vm, value, declared, function, name, adopts)


def _is_ranked(vm: Interpreter, value: Value) -> bool:
    return isinstance(value, Array) and isinstance(vm.shape(value), tuple)


def check_assignment(vm: Interpreter, node: nodes.Assign, value: Value) -> None:
    target = node.targets[0]
    if isinstance(target, nodes.Display):
        return  # see `check_unpacked_targets`
    declared = node.source.get_or_compute(("assignment", node.start), lambda: _parse_assigned_shape(node))
    # Beside `a[i] = ...`, an advisory shape may be that of the part or of the whole.
    if declared is not None and (declared.binding or not isinstance(target, nodes.Subscript)):
        vm.site = node
        _check_annotation(vm, value, declared, node, target.text, adopts=True)


def check_unpacked_targets(vm: Interpreter, node: nodes.Assign) -> None:
    """After `X, y = load()  # shape: (n, d), (n,)` has run, check each target against its shape."""
    comment = node.comment
    if comment is None or not isinstance(node.targets[0], nodes.Display):
        return
    shapes = node.source.get_or_compute(("targets", node.start), lambda: parse_target_shapes(comment))
    targets = _flatten_targets(node.targets[0]) if shapes else []
    for target, declared in zip(targets, shapes, strict=True) if len(targets) == len(shapes) else ():
        if declared is not None and isinstance(target, (nodes.Name, nodes.Attribute)):
            value = vm.eval(target)
            vm.site = node
            _check_annotation(vm, value, declared, node, target.text, adopts=True)


def _flatten_targets(target: nodes.Node) -> list[nodes.Node]:
    if not isinstance(target, nodes.Display):
        return [target]
    return [leaf for item in target.items for leaf in _flatten_targets(item)]


def check_result(vm: Interpreter, node: nodes.Return, value: Value) -> None:
    function = vm.context.frame.function
    values = value if type(value) is tuple else (value,)
    if function is None or _SHAPED.isdisjoint(map(type, values)):
        return
    if vm.in_cross_module_call and function.node.returns is None:
        return  # that file's own analysis checks its advisory annotations
    returns = get_signature_shapes(function.node).returns
    if len(returns) == len(values):
        parts = node.value.items if isinstance(node.value, nodes.Display) else []
        for index, (item, declared) in enumerate(zip(values, returns, strict=True)):
            if declared is not None:
                vm.site = node
                name = parts[index].text if len(parts) == len(values) else "the result"
                _check_annotation(vm, item, declared, function.node, name, declared.binding, is_result=True)


def _check_annotation(
    vm: Interpreter,
    value: Value,
    declared: ShapeAnnotation,
    owner: nodes.Node,
    name: str,
    adopts: bool,
    is_result: bool = False,
) -> None:
    if not isinstance(value, (Array, Unknown)):
        return
    if isinstance(value, Unknown) and (value.is_foreign or vm.context.frame.scope.module.uses_tensors):
        return
    if isinstance(value, Unknown) and value.as_array is None and not adopts:
        return
    array = to_array(vm, value)
    annotation_span = nodes.Comment(owner.source, declared.start, declared.end)
    if isinstance(owner, nodes.Assign):
        clear_annotation_sizes(vm, annotation_span)
    shape = vm.shape(array)
    if isinstance(shape, UnrankedShape):
        adopts = adopts and (declared.binding or not vm.assumptions.get(IGNORE_ADVISORY_SHAPES))
        if adopts and "..." not in declared.axes and len(declared.axes) >= shape.min_rank:
            _adopt_shape(vm, array, declared, annotation_span)
        return
    if not shape and not declared.binding:
        return  # an advisory annotation beside a scalar describes something else
    if vm.uses_jax and not declared.binding and len(shape) < len(declared.axes):
        return  # it may include the axes that `vmap` or `scan` removed
    problem = _find_disagreement(vm, shape, declared, annotation_span)
    if problem is None and is_result and _is_permuted(vm, shape, declared, annotation_span):
        problem = "coincidence"
    if problem is None:
        vm.events.satisfied_annotations.add((annotation_span.source, annotation_span.start))
        if declared.binding and vm.site:
            vm.events.checked.add(vm.site)
        return
    rule = "broken-contract" if declared.binding else "stale-shape"
    if problem == "sizes" and declared.binding and _is_comment(annotation_span):
        rule = _select_comment_rule(vm, shape, declared, annotation_span)
    if (
        is_result
        and vm.context.in_synthetic_entry
        and not declared.binding
        and len(vm.context.stack) == 1
        and _contradicts_docstring(vm, shape, declared, annotation_span, problem)
    ):
        rule, problem = "contradicted-docstring", "sizes"
    if not vm.context.error_suppression_depth:
        message = (
            escape_template(f"{name} is declared as {_normalize_whitespace(annotation_span)}")
            + " but is {shape}"
        )
        error = MismatchError(rule, message, (array,), coincidence=problem == "coincidence")
        vm.report(error, (array,), annotation_span)


def _select_comment_rule(
    vm: Interpreter, shape: Dims, declared: ShapeAnnotation, annotation_span: nodes.Node
) -> str:
    """Return the rule for a violated `# shape:` comment. One name used for two sizes is only a note."""
    if "..." in declared.axes:
        return "broken-contract"
    expected = [resolve_axis_size(vm, axis, annotation_span, creates=False) for axis in declared.axes]
    pairs = [(axis, w, h) for axis, w, h in zip(declared.axes, expected, shape, strict=True) if w is not None]
    wrong = [
        axis
        for axis, expected_dim, actual_dim in pairs
        if vm.constraints.equal(expected_dim.size, actual_dim.size) is False
    ]
    is_swapped = Counter(expected_dim.size for _, expected_dim, _ in pairs) == Counter(
        actual_dim.size for _, _, actual_dim in pairs
    )
    if is_swapped or any(isinstance(axis, int) for axis in wrong):
        return "broken-contract"
    names = {**vm.context.frame.declared, **get_named_sizes(vm)}
    sources = [names.get(axis) if isinstance(axis, str) else None for axis in wrong]
    # Each name was bound only by an earlier comment on an array whose shape was already known.
    if all(source and source[0].site is not source[1] and _is_comment(source[1]) for source in sources):
        return "stale-shape"
    return LOOSE_CONTRACT


def _is_comment(annotation_span: nodes.Node) -> bool:
    text = annotation_span.source.text
    return "#" in text[text.rfind("\n", 0, annotation_span.start) + 1 : annotation_span.start]


def _normalize_whitespace(annotation_span: nodes.Node) -> str:
    return " ".join(annotation_span.text.split())


def _is_permuted(
    vm: Interpreter, shape: Dims, declared: ShapeAnnotation, annotation_span: nodes.Node
) -> bool:
    """Return whether `shape` has the sizes of `declared` in another order."""
    dims = [
        resolve_axis_size(vm, axis, annotation_span, creates=False) for axis in declared.axes if axis != "..."
    ]
    expected, actual = ([vm.constraints.resolve(d.size) for d in group if d] for group in (dims, shape))
    return expected != actual and Counter(expected) == Counter(actual)


def _contradicts_docstring(
    vm: Interpreter, shape: Dims, declared: ShapeAnnotation, annotation_span: nodes.Node, problem: str
) -> bool:
    """Return whether the documented arguments alone show that a result of `shape` is not `declared`."""
    wide = tuple(dim for dim in shape if not vm.is_one(dim))
    if problem == "rank":
        # A docstring often omits an axis of size 1, or describes a single example of a batch.
        axes = [axis for axis in declared.axes if axis not in (1, "...")]
        sizes = [resolve_axis_size(vm, axis, annotation_span, creates=False) for axis in axes]
        return all(sizes) and len(sizes) > len(wide) > 0 and _has_only_declared_sizes(vm, wide)
    if problem == "sizes" or "..." in declared.axes:
        return _has_only_declared_sizes(vm, shape)
    expected = (resolve_axis_size(vm, axis, annotation_span, creates=False) for axis in declared.axes)
    clashing = tuple(
        dim
        for dim, size in zip(shape, expected, strict=True)
        if size and vm.constraints.compare_dims(size.size, dim.size) is Verdict.COINCIDES
    )
    return _has_only_declared_sizes(vm, clashing) or all(
        vm.constraints.is_width(dim.size) for dim in clashing
    )


def _has_only_declared_sizes(vm: Interpreter, shape: Dims) -> bool:
    named = {dim.size for dim, _ in (*vm.context.frame.declared.values(), *get_named_sizes(vm).values())}
    parts = [get_symbols(vm.constraints.resolve(dim.size)) for dim in shape]
    return all(found and all(symbol.size in named for symbol in found) for found in parts)


def _adopt_shape(
    vm: Interpreter, array: Array, declared: ShapeAnnotation, annotation_span: nodes.Node
) -> None:
    shape = vm.shape(array)
    assert isinstance(shape, UnrankedShape)
    dims = tuple(
        resolve_axis_size(vm, axis, annotation_span, creates=True) or create_inferred_dim(annotation_span)
        for axis in declared.axes
    )
    if shape.root is shape:
        vm.give_dims(shape, dims, annotation_span, Evidence.DECLARED if declared.binding else None)
    else:
        with suppress(UndecidedError):
            for actual_dim, expected_dim in zip(vm.bind_rank(array, len(dims)), dims, strict=True):
                vm.constraints.assume_equal(actual_dim.size, expected_dim.size, annotation_span)
    array.declaration = annotation_span
    if len(dims) == 2 and dims[0].size != dims[1].size and all(map(_is_single_name, declared.axes)):
        vm.constraints.weight_axes.add((dims[0].size, dims[1].size))


def _is_single_name(axis: Axis) -> bool:
    return isinstance(axis, str) and axis != "..."


def _find_disagreement(
    vm: Interpreter, shape: Dims, declared: ShapeAnnotation, annotation_span: nodes.Node
) -> str | None:
    axes = list(declared.axes)
    if "..." in axes:
        gap = axes.index("...")
        axes[gap : gap + 1] = [None] * (len(shape) - len(axes) + 1)
    if len(axes) != len(shape):
        return "rank"
    problem = None
    for axis, dim in sorted(zip(axes, shape, strict=True), key=lambda pair: isinstance(pair[0], tuple)):
        expected_dim = resolve_axis_size(vm, axis, annotation_span, creates=False)
        if expected_dim is None:
            if isinstance(axis, str):
                get_named_sizes(vm)[instantiate_index(vm, axis)] = (dim, annotation_span)
            continue
        compare = (
            vm.constraints.unify_dims
            if declared.binding
            else lambda a, b, _: vm.constraints.compare_dims(a, b)
        )
        verdict = compare(expected_dim.size, dim.size, annotation_span)
        if verdict is Verdict.CLASHES:
            return "sizes"
        problem = "coincidence" if verdict is Verdict.COINCIDES else problem
    return problem
