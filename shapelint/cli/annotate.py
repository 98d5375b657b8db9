"""`shapelint annotate`."""

import sys
from typing import Any

import click

from shapelint.cli.invocation import Invocation
from shapelint.cli.options import create_shared_parameters
from shapelint.cli.terminal import print_error, write_output
from shapelint.project.disk import Disk
from shapelint.report.text import format_count, format_line_location, format_path
lazy from shapelint.project.annotation_plan import plan_annotations
lazy from shapelint.project.fixes import Change, write_change
lazy from shapelint.report import diff


@click.command(params=create_shared_parameters())
@click.option("--diff", "shows_diff", is_flag=True, help="Print the comments as a diff, and change no file.")
@click.pass_context
def annotate(context: click.Context, /, shows_diff: bool, **flags: Any) -> None:
    """Write the shapes of data files as `# shape:` comments."""
    invocation = Invocation(flags)
    result = invocation.survey(Disk(invocation.overlays), shapes=True)
    for path, detail in result.failures:
        print_error(f"internal error in {format_path(path)}", detail)
    if result.failures:  # the shapes that its calls give to shared functions are not known
        context.exit(2)
    changes, refusals = plan_annotations(invocation.entries, result, invocation.overlays)
    refusals |= {f.location.path: f.message for f in result.report.findings if f.rule == "unreadable-file"}
    if shows_diff:
        invocation.emit(diff.render(changes, invocation.view()).encode(errors="surrogateescape"))
        invocation.print_status(f"The diff adds {_format_counts(changes)}.")
    else:
        changes = [change for change in changes if _write_file(invocation, change, refusals)]
        for source in invocation.overlays.values():  # standard input is written to stdout
            write_output(source)
            invocation.stream = sys.stderr
        comments = [
            f"  {format_line_location(f.edit.location)}: {f.message}"
            for change in changes
            for f in change.fixes
        ]
        heading = f"Added {_format_counts(changes)}{':' if comments else '.'}"
        invocation.print_status("\n".join([heading, *comments]), with_results=True)
    for path, reason in sorted(refusals.items()):
        print_error(f"did not annotate {format_path(path)}: {reason}")
    context.exit(int(bool(refusals or (shows_diff and changes))))


def _write_file(invocation: Invocation, change: Change, refusals: dict[str, str]) -> bool:
    """Apply `change`. If that fails, add the reason to `refusals` and return False."""
    try:
        if change.path in invocation.overlays:
            invocation.overlays[change.path] = change.after
        else:
            write_change(change)
    except OSError as error:
        refusals[change.path] = str(error.strerror)
        return False
    return True


def _format_counts(changes: list[Change]) -> str:
    count = sum(len(change.fixes) for change in changes)
    return f"{format_count(count, 'comment')} in {format_count(len(changes), 'file')}"
