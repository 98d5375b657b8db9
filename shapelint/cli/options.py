"""The flags that `check` and `show` share."""

import os
from collections.abc import Mapping
from typing import Any

import click

from shapelint.project.discovery import SUFFIXES
from shapelint.project.errors import UsageError
from shapelint.project.options import Options, parse_options

_LIST_KEYS = ("select", "extend-select", "ignore", "exclude", "import-roots")


def create_shared_parameters() -> list[click.Parameter]:
    def create_option(names: str, help: str, **details: Any) -> click.Option:
        return click.Option(names.split(), help=help, **details)

    def create_list_option(name: str, metavar: str, help: str) -> click.Option:
        return create_option(name, help, metavar=metavar, multiple=True)

    return [
        click.Argument(["paths"], nargs=-1, metavar="[PATH]...", type=click.Path(readable=False)),
        create_option("-o --output-file", "Write the results to this file.", metavar="FILE"),
        create_list_option(
            "--select", "RULES", "Report only these rules, separated by commas; ALL is every rule."
        ),
        create_list_option("--extend-select", "RULES", "Report these rules as well."),
        create_list_option("--ignore", "RULES", "Do not report these rules."),
        create_list_option("--per-file-ignores", "PATTERN:RULE", "Do not report a rule in files that match."),
        create_list_option(
            "--exclude", "PATTERNS", "Skip files and directories that match, as in .gitignore."
        ),
        create_option(
            "--force-exclude", "Apply excludes to paths named on the command line too.", is_flag=True
        ),
        create_option(
            "--tracked-only", "In a git repository, skip files that git does not track.", is_flag=True
        ),
        create_list_option("--import-roots", "DIRECTORIES", "Search these directories for imports too."),
        create_option("--read-data/--no-read-data", "Read shapes from data and config files.", default=None),
        create_option("--config", "Use this TOML file, not the nearest pyproject.toml.", metavar="FILE"),
        create_option("--isolated", "Read no pyproject.toml.", is_flag=True),
        create_option(
            "--stdin-filename", "Read the source from standard input, as this file.", metavar="FILE"
        ),
        create_option(
            "-n --no-cache", "Neither read nor write the cache.", is_flag=True, envvar="SHAPELINT_NO_CACHE"
        ),
        create_option(
            "--cache-dir", "Keep the cache here.", metavar="DIRECTORY", envvar="SHAPELINT_CACHE_DIR"
        ),
        create_option("-j --jobs", "Use this many processes.", metavar="N", type=click.IntRange(min=1)),
        create_option(
            "--color", "When to use colour.", type=click.Choice(["auto", "always", "never"]), default="auto"
        ),
        create_option("-q --quiet", "Print no summary and no progress bar.", is_flag=True),
    ]


def check_output_file(path: str | None) -> None:
    if (path or "").lower().endswith(SUFFIXES):  # `-o a.py b.py` would destroy a.py
        raise UsageError(f"--output-file: will not write a report to {path}")


def parse_flags(flags: Mapping[str, Any]) -> Options:
    """Return the `flags` that correspond to keys of `[tool.shapelint]`, with the same validation."""
    table: dict[str, object] = {}
    for key in _LIST_KEYS:
        if value := flags[key.replace("-", "_")]:
            table[key] = _split_commas(value)
    if table.get("select") == []:  # an unset variable in a CI script would pass everything
        raise UsageError("--select: name at least one rule")
    by_pattern: dict[str, list[str]] = {}
    for pair in _split_commas(flags["per_file_ignores"]):
        pattern, _, rule = pair.rpartition(":")
        if not pattern:
            raise UsageError(f"--per-file-ignores: expected PATTERN:RULE, not `{pair}`")
        by_pattern.setdefault(pattern, []).append(rule)
    table["per-file-ignores"] = by_pattern
    for key in ("baseline", "min-coverage", "read-data"):
        if (value := flags.get(key.replace("-", "_"))) is not None:
            table[key] = value
    return parse_options(table, os.getcwd(), "--")


def _split_commas(values: tuple[str, ...]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
