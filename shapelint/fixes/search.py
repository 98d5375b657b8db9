"""Lists the edits that could resolve a diagnostic, from the failing operation back through its operands."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from shapelint.fixes import size_edits
from shapelint.fixes.axis_edits import generate_axis_edits, get_int_literal
from shapelint.fixes.callers import count_helper_calls, is_inside_wrapper, trace_arguments
from shapelint.fixes.candidates import (
    PRODUCT_EDITS,
    Candidate,
    EditKind,
    Replacement,
    append_suffix,
    contains,
    quote,
)
from shapelint.fixes.operands import find_operand_node, get_argument_nodes, get_arguments, get_callee_name
from shapelint.fixes.operator_edits import BinaryOperation, Operator, create_operation, drop_transpose
from shapelint.fixes.substitutions import generate_substitutions
from shapelint.fixes.suspects import Sizes, SuspectSizes
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, TRANSPOSES
from shapelint.values.arrays import Array, Call, strip_transposes

_OPERATORS = {
    "matmul": Operator.MATRIX_PRODUCT,
    "outer": Operator.OUTER_PRODUCT,
    "multiply": Operator.ELEMENTWISE_PRODUCT,
}
_EXPRESSIONS = (nodes.Name, nodes.Attribute, nodes.Subscript, nodes.Call, nodes.BinOp)
_LAST_KINDS = (EditKind.TRANSPOSE_SOURCE, EditKind.SUBSTITUTE_VARIABLE, EditKind.SWAP_LITERALS)
_ALL_EDIT_RULES = ("coincidental-sizes", "gradient-shape")


def list_candidates(suspects: SuspectSizes) -> list[Candidate]:
    """Return the distinct candidate edits for `suspects.diagnostic`, the nearest to it first."""
    search, site = _Search(suspects), suspects.diagnostic.site
    local = chain(search.generate_local_edits(), search.generate_argument_edits())
    distinct = {candidate.replacements: candidate for candidate in local}
    counts: Counter[EditKind] = Counter()
    templates = islice(search.generate_template_edits(), LIMITS.max_template_edits)
    for candidate in chain(search.generate_upstream_edits(), templates):
        limit = (
            LIMITS.max_upstream_product_edits
            if candidate.kind in PRODUCT_EDITS
            else LIMITS.max_upstream_edits
        )
        if candidate.replacements not in distinct and counts[candidate.kind] < limit:
            counts[candidate.kind] += 1
            distinct[candidate.replacements] = candidate
    candidates = [candidate for candidate in distinct.values() if _suits_rule(suspects, candidate)]
    if is_inside_wrapper(suspects.run, suspects.diagnostic):  # an edit would redefine the operator
        candidates = [candidate for candidate in candidates if not contains(site, candidate.node)]
    return sorted(candidates, key=lambda candidate: candidate.kind in _LAST_KINDS)


def _suits_rule(suspects: SuspectSizes, candidate: Candidate) -> bool:
    """Return False for an edit that could silence a warning about intent without correcting anything."""
    diagnostic = suspects.diagnostic
    if diagnostic.error_event is not None or diagnostic.rule in _ALL_EDIT_RULES:
        return True
    if diagnostic.rule == "reshape-reorders":
        arguments = candidate.node.walk() if candidate.node is diagnostic.site else ()
        return any(get_int_literal(node) == -1 for node in arguments)
    match candidate.kind:
        case EditKind.TRANSPOSE_OPERAND | EditKind.TRANSPOSE_SOURCE:
            return all(len(suspects.get_sizes(array) or ()) == 2 for array in diagnostic.arrays)
        case EditKind.USE_MATRIX_PRODUCT:
            return any(suspects.run.layers.get_layer_of_weight(array) for array in diagnostic.arrays)
        case EditKind.SUBSTITUTE_VARIABLE | EditKind.SWAP_LITERALS | EditKind.SWAP_ARGUMENTS:
            return False
    return True


class _Search:
    def __init__(self, suspects: SuspectSizes) -> None:
        self._suspects, self._run, self._diagnostic = suspects, suspects.run, suspects.diagnostic

    def generate_local_edits(self) -> Iterator[Candidate]:
        """Yield the edits of the failing operation, of its operands, and of the arguments that they name."""
        diagnostic, site = self._diagnostic, self._diagnostic.site
        operation = self._create_failed_operation()
        if operation is not None:
            yield from operation.generate_operand_edits()
            yield from operation.generate_operator_edits()
        elif isinstance(site, nodes.Call) and diagnostic.error_event is not None:
            rank = max((len(self._suspects.get_sizes(array) or ()) for array in diagnostic.arrays), default=0)
            argument_count = len(diagnostic.error_event.arguments)
            yield from generate_axis_edits(site, get_callee_name(site), argument_count, rank, None)
        for array in diagnostic.arrays:
            if (node := find_operand_node(diagnostic, array)) is not None:
                yield from self._generate_item_edits(node)
        if operation is not None and diagnostic.error_event is not None:
            yield from generate_substitutions(self._suspects, operation)
            if operation.operator is Operator.MATRIX_PRODUCT and operation.fits(
                operation.right.sizes, operation.left.sizes
            ):
                yield from _swap_arguments(operation.left.node, operation.right.node, diagnostic.call)

    def generate_upstream_edits(self) -> Iterator[Candidate]:
        suspects = self._suspects
        for subscript in suspects.find_size_reads():
            yield from size_edits.generate_index_edits(subscript)
        for array in suspects.iterate_history():
            if array.site is None or (sizes := suspects.get_sizes(array)) is None:
                continue
            yield from self._generate_creation_edits(array, sizes)
            if any(map(suspects.is_suspect, sizes)):
                for node in self._iterate_item_reads(array):
                    yield from self._generate_item_edits(node)
            if (
                len(sizes) == 2
                and suspects.may_resolve_by_swap(*sizes)
                and not suspects.is_corroborated(array)
            ):
                yield from self._generate_transposes(array)

    def generate_template_edits(self) -> Iterator[Candidate]:
        """Yield the swaps in allocations from whose shape a suspect size may have been copied."""
        suspects, graph = self._suspects, self._run.graph
        dims = {
            dim for array in self._diagnostic.arrays for dim in graph.get_dims(array) or () if dim.size != 1
        }
        for array in graph.get_results(size_edits.ALLOCATIONS):
            sizes = suspects.get_sizes(array) or ()
            if not dims.isdisjoint(graph.get_dims(array) or ()) and not suspects.is_corroborated(array):
                argument = size_edits.find_shape_argument(array, len(sizes))
                yield from argument.generate_swaps(suspects, sizes) if argument else ()

    def _iterate_item_reads(self, array: Array) -> Iterator[nodes.Node]:
        """Yield the expressions that may have selected `array`, or its operands, from a list or dict."""
        for store in self._run.get_assignments(array):
            if isinstance(store.statement, nodes.Assign) and store.statement.value is not None:
                yield store.statement.value
        if array.site is not None and array.op in ("matmul", *TRANSPOSES):
            yield from get_argument_nodes(array.site, len(array.arguments))

    def _create_failed_operation(self) -> BinaryOperation | None:
        diagnostic, site = self._diagnostic, self._diagnostic.site
        if diagnostic.error_event is None:
            result = diagnostic.result
            return self._create_operation(result) if result is not None and result.site is site else None
        rule = diagnostic.error_event.error.rule
        symbol = site.op if isinstance(site, nodes.BinOp) else get_callee_name(site)
        if rule == "matmul-mismatch" or symbol == "@":
            operator = Operator.MATRIX_PRODUCT
        elif rule in ("broadcast-mismatch", "store-mismatch"):
            is_product = symbol in ("*", "multiply")
            operator = Operator.ELEMENTWISE_PRODUCT if is_product else Operator.OTHER_ELEMENTWISE
        else:
            return None
        return create_operation(self._suspects, site, operator, get_arguments(diagnostic), diagnostic.arrays)

    def _create_operation(self, result: Array) -> BinaryOperation | None:
        operator = _OPERATORS.get(result.op, Operator.OTHER_ELEMENTWISE if result.op in ELEMENTWISE else None)
        if operator is None or result.site is None:
            return None
        return create_operation(self._suspects, result.site, operator, result.arguments, result.inputs)

    def _generate_creation_edits(self, array: Array, sizes: Sizes) -> Iterator[Candidate]:
        """Yield the edits of the operation that created `array`."""
        suspects, site = self._suspects, array.site
        if argument := size_edits.find_shape_argument(array, len(sizes)):
            swaps = [] if suspects.is_corroborated(array) else list(argument.generate_swaps(suspects, sizes))
            yield from swaps
            if swaps and len(sizes) == 2:
                yield from size_edits.swap_literals(argument, self._run.graph.get_dims(array) or ())
                yield from _swap_arguments(argument.items[0], argument.items[1], array.call)
            if len(sizes) == 1:
                yield from argument.generate_unit_dimensions()
        elif array.op in _OPERATORS:
            operation = self._create_operation(array)
            if operation is not None and self._may_be_miswritten(operation):
                yield from operation.generate_operator_edits()
                yield from operation.generate_operand_edits() if array.op == "matmul" else ()
        elif isinstance(site, nodes.Call) and array.inputs:
            operand_sizes = suspects.get_sizes(array.inputs[0]) or ()
            if any(map(suspects.is_suspect, (*operand_sizes, *sizes))):
                yield from generate_axis_edits(
                    site, array.op, len(array.arguments), len(operand_sizes), array
                )

    def _may_be_miswritten(self, operation: BinaryOperation) -> bool:
        """Return whether an edit of `operation`, which succeeded, could change a suspect size."""
        left, right = operation.left.sizes, operation.right.sizes
        if (
            self._diagnostic.error_event is not None
            and len({*left, *right}) == 1
            and len(left) == len(right) == 2
        ):
            return False  # every product of two square matrices has the same shape
        return bool(left and right) and any(map(self._suspects.is_suspect, (*left, *right)))

    def _generate_item_edits(self, node: nodes.Node) -> Iterator[Candidate]:
        """Yield the index edits of `node`, if it reads a list or dict, perhaps through an attribute."""
        while True:
            if isinstance(node, nodes.Subscript) and node not in self._run.result.checked:
                yield from size_edits.generate_index_edits(node)
                return
            receiver = node.func if isinstance(node, nodes.Call) and not node.args else node
            if not isinstance(receiver, nodes.Attribute):
                return
            node = receiver.value

    def _is_operand(self, array: Array) -> bool:
        return any(strip_transposes(operand)[0] is array for operand in self._diagnostic.arrays)

    def _generate_transposes(self, array: Array) -> Iterator[Candidate]:
        """Yield the edits that transpose `array` where it is created or stored."""
        run = self._run
        if dropped := drop_transpose(array):
            yield dropped
            return
        if array.depends_on_matmul and not self._is_operand(array):
            return  # transposing the operand that is computed from it has the same effect
        expressions = [
            store.statement.value
            for store in run.get_assignments(array)
            if isinstance(store.statement, nodes.Assign) and store.statement.targets[0] is store.target
        ]
        if not expressions and array.op not in ELEMENTWISE:
            expressions.append(array.site)
        for node in expressions:
            yield from self._transpose_source(node, array)

    def generate_argument_edits(self) -> Iterator[Candidate]:
        """Yield the edits that transpose an operand at the outermost call that passes it on unchanged."""
        suspects, diagnostic = self._suspects, self._diagnostic
        is_in_helper = count_helper_calls(self._run, diagnostic) > 0
        for array in diagnostic.arrays:
            node = find_operand_node(diagnostic, array)
            if node is not None and array.op in TRANSPOSES and array.site is node:
                node, array = next(iter(get_argument_nodes(node, 1)), None), array.inputs[0]
            sizes = suspects.get_sizes(array) or ()
            if node is None or len(sizes) != 2 or not suspects.may_resolve_by_swap(*sizes):
                continue
            # A correct use elsewhere does not show that a helper should get the array in this orientation.
            if is_in_helper or not suspects.is_corroborated(array):
                for argument in list(trace_arguments(node, diagnostic.call))[-1:]:
                    yield from self._transpose_source(argument, array)

    def _transpose_source(self, node: nodes.Node | None, array: Array) -> Iterator[Candidate]:
        if isinstance(node, _EXPRESSIONS):
            message = f"transpose {quote(node)}"
            origin = self._run.graph.strip_scaling(array)
            yield Candidate(EditKind.TRANSPOSE_SOURCE, append_suffix(node, ".T"), message, origin)


def _swap_arguments(first: nodes.Node, second: nodes.Node, call: Call | None) -> Iterator[Candidate]:
    """Yield the edits that exchange the arguments for the parameters `first` and `second`."""
    for pair in zip(trace_arguments(first, call), trace_arguments(second, call), strict=False):
        left, right = sorted(pair, key=lambda node: node.start)
        if left.text != right.text:
            replacements = Replacement(left, right.text), Replacement(right, left.text)
            yield Candidate(EditKind.SWAP_ARGUMENTS, replacements, "swap the two arguments")
