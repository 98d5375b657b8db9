"""`shapelint verify`."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import click

from shapelint.cli.options import check_output_file, create_shared_parameters, parse_flags
from shapelint.cli.terminal import ProgressBar, print_error, should_use_color, write_output
from shapelint.ir.loader import UnreadableError
from shapelint.project.config import Configuration
from shapelint.project.discovery import discover_entries
from shapelint.project.disk import Disk
from shapelint.project.errors import UsageError
from shapelint.project.sources import Sources
from shapelint.reference.results import Suggestion, Verification
from shapelint.report import verification
from shapelint.report.text import View, format_count, format_path
lazy from shapelint.project.fixes import Change, write_change
lazy from shapelint.reference.run_verification import verify_run
lazy from shapelint.reference.static_verification import verify_files
lazy from shapelint.syntax.text import EditError, apply_edits

_NOT_SHARED = ("stdin_filename", "no_cache", "cache_dir")
_DEFAULT_TIMEOUT_SECONDS = 60.0
_MAX_TIMEOUT_SECONDS = 1_000_000
_INTERRUPTED_STATUS = 130


@click.command(
    params=[parameter for parameter in create_shared_parameters() if parameter.name not in _NOT_SHARED]
)
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", help="How to print.")
@click.option("-v", "--verbose", is_flag=True, help="List every check, not only the contradictions.")
@click.option(
    "--run",
    "script",
    metavar="SCRIPT",
    help="EXECUTE this script or notebook, with your permissions and no sandbox, and compare its real "
    "shapes. A script's arguments follow `--`.",
)
@click.option("--timeout", type=float, metavar="SECONDS", help="With --run: the timeout; 60 by default.")
@click.option("--python", metavar="PATH", help="With --run: the Python to use; shapelint's own by default.")
@click.option(
    "--write-shapes", is_flag=True, help="With --run: add the suggested `# shape:` comments to the source."
)
@click.pass_context
def verify(context: click.Context, /, **flags: Any) -> None:
    """Compare the inferred shapes with real NumPy.

    Runs a reference forward and backward pass for each network, and replays each array operation on
    placeholders. Your code is not run, unless you give --run: the one way in which shapelint executes it.
    """
    check_output_file(flags["output_file"])
    config = Configuration(parse_flags(flags), flags["config"], flags["isolated"])
    use_colour = should_use_color(flags["color"], None if flags["output_file"] else sys.stdout)
    view = View(Sources(Disk()), use_colour)
    if flags["script"] is None:
        result, is_complete = _verify_files(flags, config)
    else:
        result, is_complete = _verify_run(flags, config, view.sources), True

    is_interrupted = result.outcome is not None and result.outcome.status == "interrupted"
    summary = verification.render_summary(result)
    if flags["write_shapes"] and not is_interrupted:
        written_count = _write_suggestions(result.suggestions, view.sources)
        summary += f"Added {format_count(written_count, 'shape comment')}.\n"
        is_complete = written_count == len(result.suggestions)

    as_json = flags["output_format"] == "json"
    text = (
        verification.render_json(result) if as_json else verification.render(result, view, flags["verbose"])
    )
    write_output(text, flags["output_file"])
    if not flags["quiet"]:
        write_output(
            summary,
            stream=sys.stderr if as_json or flags["output_file"] else None,
        )
    if is_interrupted:
        context.exit(_INTERRUPTED_STATUS)
    context.exit(int(bool(result.contradicted)) if is_complete else 2)


def _verify_files(flags: dict[str, Any], config: Configuration) -> tuple[Verification, bool]:
    """Return the verification of the files in `flags`, and whether every one of them was verified."""
    if flags["timeout"] is not None or flags["python"] is not None or flags["write_shapes"]:
        raise UsageError("--timeout, --python and --write-shapes need --run")
    entries = discover_entries(flags["paths"] or [os.curdir], config, force_exclude=flags["force_exclude"])
    # The placeholders are tiny, and BLAS would start a thread for each core before the workers fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with closing(ProgressBar(not flags["quiet"])) as bar:
        result, errors = verify_files(entries, config, flags["jobs"], bar.advance)
    for path, message, detail in errors:
        print_error(f"{format_path(path)} was not verified: {message}", detail)
    return result, not errors


def _verify_run(flags: dict[str, Any], config: Configuration, sources: Sources) -> Verification:
    script = flags["script"]
    timeout = _DEFAULT_TIMEOUT_SECONDS if flags["timeout"] is None else flags["timeout"]
    if not 0 < timeout <= _MAX_TIMEOUT_SECONDS:
        raise UsageError(f"--timeout must be above 0 and at most {_MAX_TIMEOUT_SECONDS:,}")
    if os.path.isdir(script):
        raise UsageError(f"--run needs a script or a notebook, but {script} is a directory")
    (entry,) = discover_entries([script], config)
    try:
        return verify_run(entry, sources, flags["paths"], timeout, flags["python"] or sys.executable)
    except UnreadableError as error:
        raise UsageError(f"{format_path(entry.path)} was not run: {error}") from None


def _write_suggestions(suggestions: Sequence[Suggestion], analyzed: Sources) -> int:
    """Apply `suggestions` to each file that still has its `analyzed` code. Return how many were applied."""
    written_count = 0
    for path in sorted({suggestion.location.path for suggestion in suggestions}):
        edits = [suggestion.edit for suggestion in suggestions if suggestion.location.path == path]
        try:
            before = Disk().read(path)
            if Sources(Disk({path: before})).cells(path) != analyzed.cells(path):
                raise EditError("it changed during the run")
            write_change(Change(path, before, apply_edits(path, before, edits), ()))
        except (OSError, EditError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            print_error(f"did not write {format_path(path)}: {reason}")
        else:
            written_count += len(edits)
    return written_count
