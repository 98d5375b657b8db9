"""`shapelint rule`."""

import click

from shapelint.cli.terminal import write_output
from shapelint.project.errors import UsageError, describe_unknown_name
from shapelint.report import rule_text
from shapelint.rules.catalogue import RULE_NAMES, get_rule_text


@click.command()
@click.argument("name", required=False)
@click.option(
    "--output-format", type=click.Choice(["text", "markdown"]), default="text", help="How to print."
)
def rule(name: str | None, output_format: str) -> None:
    """List the rules, or explain one."""
    markdown = output_format == "markdown"
    if name is None:
        write_output(rule_text.render_markdown_page() if markdown else rule_text.render_rule_list())
    elif name in RULE_NAMES:
        write_output(
            (rule_text.render_markdown_section if markdown else rule_text.render_explanation)(
                get_rule_text(name)
            )
        )
    else:
        raise UsageError(describe_unknown_name("rule", name, RULE_NAMES))
