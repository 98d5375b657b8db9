"""The command group, and the mapping from exceptions to exit statuses."""

import io
import os
import sys
from importlib import import_module
lazy import traceback

import click

from shapelint import __version__
from shapelint.project.errors import UsageError, describe_unknown_name
lazy from shapelint.cli.terminal import print_error

# Each is the command of that name in the module of that name, imported only when it is used.
_COMMANDS = ("check", "show", "coverage", "annotate", "verify", "reference", "rule", "server")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"shapelint.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _COMMANDS and not name.startswith("-") and not ctx.resilient_parsing:
            if os.path.exists(name):
                raise UsageError(f"a command comes before the path, as in `shapelint check {name}`")
            raise UsageError(describe_unknown_name("command", name, _COMMANDS))
        return super().resolve_command(ctx, args)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, "-V", "--version", message="shapelint %(version)s")
def shapelint() -> None:
    """Find shape bugs in NumPy neural networks without running them."""
    try:
        os.getcwd()
    except OSError as error:
        raise UsageError(f"cannot use the working directory: {error.strerror}") from error


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def run(arguments: list[str]) -> int:
    """Run the command line `arguments`, and return the exit status."""
    _prepare_streams()
    try:
        with shapelint.make_context("shapelint", arguments) as context:
            shapelint.invoke(context)
        return 0
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    except click.ClickException as error:
        error.show()
        return 2
    except UsageError as error:
        print_error(str(error))
        return 2
    except BrokenPipeError:
        # Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception:
        print_error("internal error", traceback.format_exc())
        return 2
