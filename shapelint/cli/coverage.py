"""`shapelint coverage`."""

from typing import Any

import click

from shapelint.cli.invocation import Invocation
from shapelint.cli.options import create_shared_parameters
from shapelint.project.disk import Disk
from shapelint.report.coverage import render_json, render_text


@click.command(params=create_shared_parameters())
@click.option(
    "--output-format", type=click.Choice(["text", "json"]), default="text", help="How to print the list."
)
@click.pass_context
def coverage(context: click.Context, /, output_format: str, **flags: Any) -> None:
    """List the array operations that were not verified, with reasons."""
    invocation = Invocation(flags)
    result = invocation.survey(Disk(invocation.overlays))
    render = render_json if output_format == "json" else render_text
    invocation.emit(render(result.report.coverage))
    context.exit(invocation.print_summary(result, for_people=output_format == "text"))
