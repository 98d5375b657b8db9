"""Runs every rule on the result of an entry point, and drops the diagnostics that rest on a guess."""

from collections.abc import Iterator

from shapelint.dims.poly import Kind, get_bounds, get_single_symbol
from shapelint.entry_points.conventions import Stage, get_stage
from shapelint.rules import crashes
from shapelint.rules.catalogue import INTENT_RULES, OPTIONAL_RULES, import_rule_module
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Array

_RANK_RULES = ("shape-assertion", "unpack-mismatch", "bad-axis", "bad-index", "bad-rank")
_INTENT_CHECKS = {name: import_rule_module(name).check for name in INTENT_RULES}


def find_diagnostics(run: Run, optional_rules: frozenset[str]) -> list[RawDiagnostic]:
    """Return the first diagnostic of each site, crashes first."""
    first: dict[object, RawDiagnostic] = {}
    for diagnostic in iterate_diagnostics(run, optional_rules):
        first.setdefault((diagnostic.site, is_note(diagnostic)), diagnostic)
    return list(first.values())


def iterate_diagnostics(run: Run, optional_rules: frozenset[str]) -> Iterator[RawDiagnostic]:
    """Yield a diagnostic for each faulty execution of a site, crashes first."""
    found = list(crashes.check(run))
    for name, check in _INTENT_CHECKS.items() if run.result.arrays else ():
        if name not in OPTIONAL_RULES or name in optional_rules:
            found += check(run)
    for diagnostic in found:
        if _is_unlikely_combination(run, diagnostic) or _may_equal_literal(diagnostic):
            continue
        if (run.result.is_synthetic and _may_be_harness_artifact(run, diagnostic)) or (
            is_note(diagnostic) and _has_uncertain_shape(run, diagnostic)
        ):
            continue
        yield diagnostic


def _is_unlikely_combination(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether the mismatch needs two unknown settings, and the operation succeeds with others."""
    if (
        run.result.is_synthetic
        or diagnostic.error_event is None
        or not diagnostic.error_event.combines_settings
    ):
        return False
    return any(array.site is diagnostic.site for array in run.result.arrays)


def _may_equal_literal(diagnostic: RawDiagnostic) -> bool:
    """Return whether an unknown size of a weight meets a literal size of data, which it may well equal."""
    error = diagnostic.error_event.error if diagnostic.error_event else None
    if error is None or not error.coincidence or error.rule != "matmul-mismatch":
        return False
    for array, literal, other in zip(error.operands, error.sizes, reversed(error.sizes), strict=False):
        symbol = get_single_symbol(other.size)
        if (
            isinstance(literal.size, int)
            and literal.size > 1
            and symbol is not None
            and symbol.kind is Kind.INFERRED
        ):
            weight = error.operands[array is error.operands[0]]
            is_own_axis = isinstance(weight.shape, tuple) and literal in weight.shape
            return weight.depends_on_random and not (
                is_own_axis or array.depends_on_matmul or array.depends_on_random
            )
    return False


def _may_be_harness_artifact(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether a diagnostic in uncalled code may be due to its synthetic arguments."""
    if any(_is_placeholder(run, array, diagnostic) for array in diagnostic.arrays):
        return True
    if _may_expect_another_rank(run, diagnostic) or _has_infeasible_size(diagnostic):
        return True
    # A test's unknown values are fixtures and objects under test, which need not be arrays at all.
    if diagnostic.call is None or not diagnostic.call.outermost.function.name.startswith("test_"):
        return False
    if diagnostic.error_event is not None and diagnostic.error_event.is_conditional:
        return True  # its parameters decide which branches it takes
    return _depends_on_unknown_input(run, diagnostic)


def _has_infeasible_size(diagnostic: RawDiagnostic) -> bool:
    """Return whether a size such as `-n` shows that the inferred equalities contradict each other."""
    sizes = (
        diagnostic.error_event.sizes
        if diagnostic.error_event and len(diagnostic.error_event.sizes) == 2
        else ()
    )
    return any(not isinstance(size, int) and get_bounds(size)[1] <= 0 for size in sizes)


def _may_expect_another_rank(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether an earlier method fixed the rank, in a class whose methods may expect different ones."""
    if (
        diagnostic.rule not in _RANK_RULES
        or diagnostic.call is None
        or get_stage(diagnostic.call.outermost.function.name) is not Stage.OTHER
    ):
        return False
    inputs = (
        a for a in run.graph.iterate_ancestors(diagnostic.arrays) if a.op == "load" and a.declaration is None
    )
    return any(
        array.call is None or array.call.outermost is not diagnostic.call.outermost for array in inputs
    )


def _is_placeholder(run: Run, array: Array, diagnostic: RawDiagnostic) -> bool:
    """Return whether `array` is empty and from another call, so that other code is meant to replace it."""
    is_empty = any(dim.size == 0 for dim in run.graph.get_dims(array) or ())
    return is_empty and any(
        source.call is not diagnostic.call for source in run.graph.iterate_ancestors([array])
    )


def _depends_on_unknown_input(run: Run, diagnostic: RawDiagnostic) -> bool:
    ancestors = run.graph.iterate_ancestors(diagnostic.arrays)
    return any(array.op == "load" and array.declaration is None for array in ancestors)


def _has_uncertain_shape(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether a shape is guessed, unknown or empty, so that a comment on it may well be right."""
    shapes = [run.graph.get_dims(array) for array in diagnostic.arrays]
    is_unknown_or_empty = any(dims is None or any(dim.size == 0 for dim in dims) for dims in shapes)
    return is_unknown_or_empty or _depends_on_unknown_input(run, diagnostic)


def is_note(diagnostic: RawDiagnostic) -> bool:
    return diagnostic.rule == "stale-shape"
