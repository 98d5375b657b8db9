"""`shapelint server`."""

from importlib.util import find_spec

import click

from shapelint.project.errors import UsageError
lazy from shapelint.lsp.server import run_server


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # some editors always pass it
def server() -> None:
    """Run the language server on standard input and output."""
    if find_spec("pygls") is None:
        raise UsageError('the server needs the `lsp` extra: in the clone, run pip install ".[lsp]"')
    run_server()
