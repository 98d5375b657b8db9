"""`shapelint show`."""

from importlib import import_module
from typing import Any

import click

from shapelint.cli.invocation import Invocation
from shapelint.cli.options import create_shared_parameters
from shapelint.cli.terminal import print_error
from shapelint.project.disk import Disk
from shapelint.report.text import format_location

_FORMATS = {
    "text": ("show_text", "render"),
    "json": ("json_rows", "render_shapes"),
    "html": ("show_html", "render"),
}


@click.command(params=create_shared_parameters())
@click.option(
    "--output-format", type=click.Choice(list(_FORMATS)), default="text", help="How to print the shapes."
)
@click.pass_context
def show(context: click.Context, /, output_format: str, **flags: Any) -> None:
    """Print the inferred shapes, and a summary of each model."""
    run = Invocation(flags)
    found = run.survey(Disk(run.overlays), shapes=True)
    module, function = _FORMATS[output_format]
    run.emit(getattr(import_module(f"shapelint.report.{module}"), function)(found.report, run.view()))
    if output_format == "json":  # its rows are shapes only
        for finding in found.report.findings:
            print_error(
                f"{format_location(finding.location)}: {finding.severity}[{finding.rule}]: {finding.message}"
            )
    context.exit(run.print_summary(found, for_people=output_format == "text"))
