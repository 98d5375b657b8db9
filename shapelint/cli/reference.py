"""`shapelint reference`."""

from itertools import pairwise

import click

from shapelint.cli.terminal import write_output
from shapelint.project.errors import UsageError

_ACTIVATIONS = ("relu", "tanh", "sigmoid", "softmax")
_MAX_LAYERS = 100
_MAX_ELEMENTS = 5_000_000


@click.command()
@click.argument("sizes")
@click.option(
    "-m",
    "--examples",
    type=click.IntRange(min=1),
    default=1,
    metavar="M",
    help="The batch size; 1 by default.",
)
@click.option(
    "--layout",
    type=click.Choice(["columns", "columns-transposed", "rows", "rows-transposed"]),
    default="columns",
    help="Z = W @ A + b (the default), Z = A @ W + b, or Z = A @ W.T + b.",
)
@click.option("--hidden", type=click.Choice(_ACTIVATIONS), default="relu", help="The hidden activation.")
@click.option(
    "--output",
    type=click.Choice(_ACTIVATIONS),
    help="The last activation; sigmoid for one unit, else softmax.",
)
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", help="How to print.")
@click.pass_context
def reference(
    context: click.Context,
    /,
    sizes: str,
    examples: int,
    layout: str,
    hidden: str,
    output: str | None,
    output_format: str,
) -> None:
    """Run a real forward and backward pass, and print each shape beside its law.

    SIZES lists n[0] to n[L], such as 2,3,5,4,2,1.
    """
    widths = _parse_sizes(sizes, examples)
    from shapelint.reference.laws import run_reference_network
    from shapelint.report import reference_table

    activations = [hidden] * (len(widths) - 2) + [output or ("sigmoid" if widths[-1] == 1 else "softmax")]
    rows, gradients = run_reference_network(widths, examples, layout, activations)
    render = reference_table.render_json if output_format == "json" else reference_table.render
    write_output(render(widths, examples, layout, rows, gradients))
    context.exit(0 if gradients.passed else 1)


def _parse_sizes(text: str, examples: int) -> list[int]:
    try:
        widths = [int(item) for item in text.strip("[]() ,").split(",")]
    except ValueError:
        widths = []
    if len(widths) < 2 or min(widths) < 1:
        raise UsageError(f"expected two or more positive sizes, such as 2,3,1, not `{text}`")
    if len(widths) - 1 > _MAX_LAYERS:
        raise UsageError(f"the reference network has at most {_MAX_LAYERS} layers")
    if sum(a * b for a, b in pairwise(widths)) + sum(widths) * examples > _MAX_ELEMENTS:
        raise UsageError(
            f"the weights and activations would have over {_MAX_ELEMENTS:,} elements; "
            "smaller sizes follow the same laws"
        )
    return widths
