"""`shapelint check`."""

from importlib import import_module
from typing import Any

import click

from shapelint.cli.fixing import Fixer
from shapelint.cli.invocation import Invocation, Renderer
from shapelint.cli.options import create_shared_parameters
from shapelint.cli.terminal import print_error
from shapelint.findings.model import Finding
from shapelint.project import baseline
from shapelint.project.disk import Disk
from shapelint.project.errors import UsageError
from shapelint.project.result import ProjectResult
from shapelint.project.sources import Sources
from shapelint.report.summary import render_statistics, render_statistics_json
from shapelint.report.text import format_count, format_path

_FORMATS = ("full", "concise", "json", "github", "gitlab", "junit", "sarif")
_TEXT_FORMATS = ("full", "concise")


@click.command(params=create_shared_parameters())
@click.option(
    "--output-format",
    type=click.Choice(_FORMATS),
    default="full",
    envvar="SHAPELINT_OUTPUT_FORMAT",
    help="How to print the findings.",
)
@click.option("--statistics", is_flag=True, help="Print a count for each rule instead of the findings.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes: those that the program determines.")
@click.option("--unsafe-fixes", is_flag=True, help="Include suggested edits in --fix and --diff.")
@click.option("--diff", is_flag=True, help="Print the edits of --fix as a diff, and change nothing.")
@click.option("--baseline", metavar="FILE", help="Report only the findings that this file does not list.")
@click.option("--update-baseline", is_flag=True, help="Write the current findings to the baseline.")
@click.option("--min-coverage", type=float, metavar="N", help="Fail if under N% of operations were verified.")
@click.option("-e", "--exit-zero", is_flag=True, help="Exit with 0 whatever was found.")
@click.pass_context
def check(context: click.Context, /, **flags: Any) -> None:
    """Report shape bugs in files, notebooks or directories. Never runs or imports them."""
    render = _select_renderer(flags["output_format"], flags["statistics"])
    invocation = Invocation(flags)
    baseline_path = invocation.settings.flags.baseline or invocation.settings.table.baseline
    if flags["update_baseline"] and not baseline_path:
        raise UsageError("--update-baseline needs --baseline FILE, or `baseline` in [tool.shapelint]")

    status_lines: list[str] = []
    fixer, is_fixing = Fixer(invocation, flags["unsafe_fixes"]), flags["diff"] or flags["fix"]
    if is_fixing:

        def analyze_without_baselined(disk: Disk) -> ProjectResult:
            """Return the result without the findings in the baseline, which are never fixed."""
            return _apply_baseline(
                invocation.survey(disk), None if flags["update_baseline"] else baseline_path, Sources(disk)
            )

        status_lines += (fixer.show_diff if flags["diff"] else fixer.apply_fixes)(analyze_without_baselined)
    result = invocation.survey(Disk(invocation.overlays))
    view = invocation.view()
    if baseline_path and flags["update_baseline"] and not result.failures:
        status_lines.append(_update_baseline(invocation, baseline_path, result.report.findings, view.sources))
    all_findings, result = result.report.findings, _apply_baseline(result, baseline_path, view.sources)
    if hidden_count := len(all_findings) - len(result.report.findings):
        status_lines.append(f"The baseline hides {format_count(hidden_count, 'finding')}.")

    if not flags["diff"]:
        invocation.emit(render(result.report, view))
    status_lines += fixer.format_hints(result.report.findings, is_fixing=is_fixing)
    is_text_format = flags["output_format"] in _TEXT_FORMATS and not flags["diff"]
    status = invocation.print_summary(result, for_people=is_text_format, remarks=tuple(status_lines))

    min_coverage = (
        invocation.settings.table.min_coverage if flags["min_coverage"] is None else flags["min_coverage"]
    )
    if min_coverage is not None and (percentage := result.report.coverage.percentage) < min_coverage:
        print_error(
            f"only {percentage:.1f}% of the array operations were verified; the minimum is {min_coverage:g}%"
        )
        status = max(status, 1)
    context.exit(0 if status == 1 and flags["exit_zero"] else status)


def _select_renderer(name: str, statistics: bool) -> Renderer:
    if not statistics:
        render: Renderer = import_module(f"shapelint.report.{'json_rows' if name == 'json' else name}").render
        return render
    if name not in (*_TEXT_FORMATS, "json"):
        raise UsageError(f"--statistics has no {name} form; use full, concise or json")
    return render_statistics_json if name == "json" else render_statistics


def _apply_baseline(result: ProjectResult, baseline_path: str | None, sources: Sources) -> ProjectResult:
    if baseline_path is None:
        return result
    findings = baseline.select_new_findings(baseline_path, result.report.findings, sources)
    return result._replace(report=result.report._replace(findings=findings))


def _update_baseline(invocation: Invocation, path: str, findings: list[Finding], sources: Sources) -> str:
    # The finding for a path that does not exist is not accepted.
    existing = [finding for finding in findings if Disk(invocation.overlays).is_file(finding.location.path)]
    baseline.update_baseline(path, existing, (entry.path for entry in invocation.entries), sources)
    return f"Wrote {format_path(path)}."
