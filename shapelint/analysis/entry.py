"""The analysis of one file: its script, the code that the script does not call, and its components."""

from collections import defaultdict
from collections.abc import Generator
from contextlib import contextmanager

from shapelint.analysis.components import check_components
from shapelint.analysis.coverage import CoverageCollector
from shapelint.analysis.explain import explain_diagnostic
from shapelint.analysis.observer import RunObserver
from shapelint.analysis.reanalysis import Outcome, Reanalyzer
from shapelint.analysis.reporting import FaultReporter
from shapelint.analysis.stack import run_on_deep_stack
from shapelint.entry_points.planning import SyntheticEntryPoint, plan_entry_points
from shapelint.entry_points.session import Session
from shapelint.entry_points.summaries import Summarizer
from shapelint.entry_points.synthetic_calls import find_size_list_parameters, has_layer_weights
from shapelint.findings.model import Finding, Location, get_location
from shapelint.findings.model_summary import ModelSummary
from shapelint.findings.results import EntryPointResult, FileResult, NetworkTable, ShapeRow
from shapelint.ir.loader import Loader
from shapelint.ir.nodes import ClassDef, FunctionDef, Module, Node
from shapelint.rules.declarations import check_comment_syntax
from shapelint.rules.diagnostic import RawDiagnostic
from shapelint.values.arrays import Call
from shapelint.values.objects import get_function_key
lazy from shapelint.analysis.show import describe_networks, describe_shapes

DEPTHS = (4, 2)  # the numbers of layers with which a list of unknown sizes is tried


def analyze_file(
    path: str,
    loader: Loader,
    *,
    shapes: bool = False,
    optional_rules: frozenset[str] = frozenset(),
    observer: RunObserver | None = None,
) -> FileResult:
    """Return the findings of the file at `path`. Raise UnreadableError if it cannot be read."""
    return run_on_deep_stack(_FileAnalysis(path, loader, shapes, optional_rules, observer).run)


class _FileAnalysis:
    def __init__(
        self,
        path: str,
        loader: Loader,
        shapes: bool,
        optional_rules: frozenset[str],
        observer: RunObserver | None = None,
    ) -> None:
        self.path, self.loader, self.shapes = path, loader, shapes
        self.observer = observer
        # These four are keyed by what overrides them.
        self.findings: dict[str, list[Finding]] = defaultdict(list)
        self.rows: dict[str, list[ShapeRow]] = defaultdict(list)
        self.models: dict[str, list[ModelSummary]] = defaultdict(list)
        self.networks: dict[str, list[NetworkTable]] = defaultdict(list)
        self.coverage = CoverageCollector()
        self.reanalyzer = Reanalyzer(loader, path, optional_rules)
        self.reporter = FaultReporter(self.reanalyzer)

    def run(self) -> FileResult:
        session = Session(self.loader, self.path, None, self.observer.watch if self.observer else None)
        vm = session.vm
        session.run_script()
        called = (
            *sorted(map(get_function_key, vm.events.called)),
            *sorted(map(_get_operation_key, vm.events.checked - vm.events.unchecked)),
        )
        script = self._record_run(session, None)
        for diagnostic in check_comment_syntax(session.tree):
            self._add_finding(None, diagnostic, explain_diagnostic(script.run, diagnostic))
        summaries = Summarizer(vm, session.tree)
        for entry_point in plan_entry_points(vm.state.definitions.values(), vm.events.called, summaries):
            self._analyze_entry_point(session, entry_point)
        self.coverage.add_unreached(session.tree, vm.events.executed)
        exhaustions = tuple(
            map(get_location, sorted(vm.events.budget_exhaustions, key=lambda n: (n.source.path, n.start)))
        )
        for run, finding in check_components(session, summaries, self.coverage):
            self._drop_docstring_findings(session.tree, finding.location)
            self.findings[""].append(finding)
            if self.observer:
                self.observer.keep(run, finding)
        entry_point_results = tuple(
            EntryPointResult(
                key,
                tuple(self.findings[key]),
                tuple(self.rows[key]),
                tuple(self.networks[key]),
                tuple(self.models[key]),
            )
            for key in sorted({*self.findings, *self.rows, *self.networks, *self.models})
        )
        return FileResult(self.path, entry_point_results, called, self.coverage.get_groups(), exhaustions)

    def _drop_docstring_findings(self, tree: Module, fault: Location) -> None:
        """A class's docstrings share their size names, so the `fault` can contradict any of them."""
        for node in tree.body:
            span = get_location(node)
            if isinstance(node, ClassDef) and _is_inside(fault, span):
                for findings in self.findings.values():
                    findings[:] = [
                        finding
                        for finding in findings
                        if finding.rule != "contradicted-docstring" or not _is_inside(finding.location, span)
                    ]

    def _analyze_entry_point(self, session: Session, entry_point: SyntheticEntryPoint) -> None:
        with session.vm.isolate():
            session.run_entry_point(entry_point)
            size_lists = find_size_list_parameters(session.vm)
            if not size_lists:
                self._record_run(session, entry_point)
                return
        for depth in DEPTHS:
            layered = entry_point._replace(size_lists=size_lists, depth=depth)
            with self._rerun(session, layered):
                if depth == DEPTHS[0] and not has_layer_weights(session.vm, layered):
                    break
                self._record_run(session, layered)
        else:
            return
        with self._rerun(session, entry_point):
            self._record_run(session, entry_point)

    @contextmanager
    def _rerun(self, session: Session, entry_point: SyntheticEntryPoint) -> Generator[None]:
        with session.vm.isolate():
            if self.observer:
                self.observer.discard()
            session.run_entry_point(entry_point)
            yield

    def _record_run(self, session: Session, entry_point: SyntheticEntryPoint | None) -> Outcome:
        first = self.reanalyzer.outcome(session)
        outcome = self.reanalyzer.resolve_assumptions(entry_point, first) if first.diagnostics else first
        self.coverage.add_result(outcome.run.result)
        for diagnostic, finding in self.reporter.create_findings(entry_point, outcome):
            self._add_finding(entry_point, diagnostic, finding)
        if self.shapes and (entry_point is None or entry_point.depth in (0, DEPTHS[0])):
            self._record_shapes(entry_point, outcome)
        if self.observer:
            if outcome is not first:
                self.observer.discard()
                first = self.reanalyzer.analyze_in_new_session(
                    entry_point, outcome.assumptions, self.observer.watch
                )
            self.observer.keep(first.run)
        return outcome

    def _record_shapes(self, entry_point: SyntheticEntryPoint | None, outcome: Outcome) -> None:
        # Where a script's data may have another rank just as well, its lines may have those shapes too.
        alternatives = (
            self.reanalyzer.iterate_equivalent_outcomes(entry_point, outcome)
            if entry_point is None and not self.observer
            else iter(())
        )
        for row, call in describe_shapes(outcome, alternatives):
            self.rows[_get_call_key(entry_point, call)].append(row)
        networks, models = describe_networks(self.reanalyzer, entry_point, outcome)
        for table, call in networks:
            self.networks[_get_call_key(entry_point, call)].append(table)
        for model, call in models:
            self.models[_get_call_key(entry_point, call)].append(model)

    def _add_finding(
        self, entry_point: SyntheticEntryPoint | None, diagnostic: RawDiagnostic, finding: Finding
    ) -> None:
        self.findings[_get_finding_key(entry_point, diagnostic, finding)].append(finding)


def _get_finding_key(
    entry_point: SyntheticEntryPoint | None, diagnostic: RawDiagnostic, finding: Finding
) -> str:
    """Return the key of the function or operation whose real execution, in any file, overrides `finding`."""
    call, mismatch = diagnostic.call, diagnostic.error_event
    if entry_point is None or call is None:
        return ""
    owner = entry_point.owner
    is_internal = mismatch is not None and not any(array.depends_on_input for array in diagnostic.arrays)
    if owner is not None and diagnostic.rule == "coincidental-sizes" and not is_internal:
        # The users of a class may always pass equal sizes, as when its output is its next input.
        constructors = [
            node for node in owner.body if isinstance(node, FunctionDef) and node.name == "__init__"
        ]
        return get_function_key(constructors[0] if constructors else call.function)
    if mismatch is not None and call.caller is None:
        return _get_operation_key(diagnostic.site)
    return get_function_key((call.outermost if finding.severity == "error" else call).function)


def _get_operation_key(site: Node) -> str:
    return f"{get_function_key(site)}-{site.end}"


def _get_call_key(entry_point: SyntheticEntryPoint | None, call: Call | None) -> str:
    """Return the key of the function whose real calls override the shapes that `entry_point` gave it."""
    return "" if entry_point is None or call is None else get_function_key(call.function)


def _is_inside(location: Location, span: Location) -> bool:
    return location[:2] == span[:2] and span.line <= location.line <= span.end_line
