"""Verifies one script or notebook by executing it."""

from collections.abc import Sequence

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.merge import get_sort_key
from shapelint.analysis.stack import run_on_deep_stack
from shapelint.entry_points.session import Session
from shapelint.findings.model import get_location
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.errors import UsageError
from shapelint.project.loader import ProjectLoader
from shapelint.project.paths import is_notebook
from shapelint.project.sources import Sources
from shapelint.reference.child_process import RunRequest, record_run
from shapelint.reference.results import Verification, sort_checks
from shapelint.reference.run_comparison import compare_with_run
from shapelint.reference.suggestions import has_shape_comment, suggest_annotations
from shapelint.syntax.notebook import read_code_cells


def verify_run(
    entry: Entry, sources: Sources, arguments: Sequence[str], timeout: float, python: str
) -> Verification:
    """Analyze `entry`, execute it with `python`, and compare the two. Raises UnreadableError."""
    path, loader, cells = entry.path, ProjectLoader(entry), None
    result = analyze_file(path, loader, shapes=True)
    if is_notebook(path):
        if arguments:
            raise UsageError("a notebook takes no arguments")
        cells = [(cell.number, cell.text, cell.may_raise) for cell in read_code_cells(Disk().read(path))]
    session = Session(loader, path)
    run_on_deep_stack(session.run_script)
    assignments = session.get_result().assignments
    watched = list(loader.reads.digests)
    for watched_path in watched:
        sources.cells(watched_path)  # caches the analyzed text, which the run may overwrite
    recording = record_run(RunRequest(path, arguments, watched, cells, timeout, python))
    declared = {
        get_sort_key(get_location(event.target))
        for event in assignments
        if has_shape_comment(event.statement)
    }
    return Verification(
        sort_checks(compare_with_run(result, recording, declared)),
        suggestions=tuple(suggest_annotations(path, loader, assignments, recording.observations)),
        outcome=recording.outcome,
    )
