"""A failing run beside the trial in which an edit resolved its fault. The safety policy compares them."""

from collections.abc import Mapping
from typing import NamedTuple

from shapelint.dims.evidence import Evidence
from shapelint.fixes.callers import iterate_calls
from shapelint.fixes.candidates import Candidate, EditKind
from shapelint.ir import nodes
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Array, Call


class Justification(NamedTuple):
    """An edit is safe if the program rejects `counterfactual`, and every valid rival is dismissed."""

    counterfactual: Candidate | None = None  # the same edit, but with a misshapen result
    dismissed_rivals: frozenset[EditKind] = frozenset()  # kinds that do not put its meaning in doubt


class EditedRun(NamedTuple):
    run: Run
    diagnostic: RawDiagnostic
    candidate: Candidate
    trial: Run
    replaced: Mapping[nodes.Node, nodes.Node]  # the expression that the trial evaluated for each edited one

    def get_results(self, site: nodes.Node | None) -> list[Array]:
        """Return the arrays that the trial created at `site`, a node of the original program."""
        edited = self.replaced.get(site, site) if site else None
        return [array for array in self.trial.result.arrays if array.site is edited]

    def has_distinct_axes(self, array: Array) -> bool:
        """Return whether no two axes of `array`, an array of the trial, have the same size above 1."""
        graph = self.trial.graph
        dims = graph.get_dims(array)
        if dims is None or not has_known_shape(self.trial, array):
            return False
        wide = graph.drop_unit_dims(dims)
        return not any(
            graph.are_equal(dim, other) for index, dim in enumerate(wide) for other in wide[:index]
        )

    def may_change_other_call(self) -> bool:
        """Return whether the failing operation may be valid as it is written for some call."""
        site = self.diagnostic.site
        results = [a for a in self.run.result.arrays if a.site is site and not self._preserves_result(a)]
        if any(all(has_known_shape(self.run, a) for a in (result, *result.inputs)) for result in results):
            return True
        # A failure makes the operands of later calls unknown, so those calls are judged in the trial.
        failed = {_get_call_sites(error.call) for error in self.run.result.shape_errors if error.site is site}
        return any(
            _get_call_sites(result.call) not in failed and not all(map(self.has_distinct_axes, result.inputs))
            for result in self.get_results(site)
        )

    def _preserves_result(self, result: Array) -> bool:
        """Return whether the edit turns `*` into `@`, and both give `result`: a column times a row."""
        graph = self.run.graph
        shapes = [graph.get_dims(operand) or () for operand in result.inputs]
        if self.candidate.kind is not EditKind.USE_MATRIX_PRODUCT or list(map(len, shapes)) != [2, 2]:
            return False
        return graph.is_one(shapes[0][1]) and graph.is_one(shapes[1][0])


def has_known_shape(run: Run, array: Array) -> bool:
    return run.result.get_evidence(array) > Evidence.ASSUMED


def _get_call_sites(call: Call | None) -> tuple[nodes.Node | None, ...]:
    return tuple(enclosing.site for enclosing in iterate_calls(call))
