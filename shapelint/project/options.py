"""The options that `[tool.shapelint]` and the command line share, and their validation."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
lazy import tomllib

from shapelint.project.errors import UsageError, describe_unknown_name
from shapelint.project.paths import Patterns
from shapelint.rules.catalogue import RULE_NAMES


class Options(NamedTuple):
    """None means an option that was not given. Paths are absolute."""

    select: frozenset[str] | None = None
    extend_select: frozenset[str] | None = None
    ignore: frozenset[str] | None = None
    exclude: Patterns | None = None
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...] | None = None
    import_roots: tuple[str, ...] | None = None
    baseline: str | None = None
    min_coverage: float | None = None
    read_data: bool | None = None


def parse_options(table: Mapping[str, object], base: str, origin: str) -> Options:
    """Paths and patterns in `table` are relative to `base`. `origin` starts an error message."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _PARSERS:
            raise UsageError(origin + describe_unknown_name("key", key, _PARSERS))
        try:
            values[key.replace("-", "_")] = _PARSERS[key](value, base)
        except ValueError as error:
            raise UsageError(f"{origin}{key}: {error}") from error
    return Options(**values)


def read_options(path: str) -> Options | None:
    """Return the `[tool.shapelint]` table of the TOML file at `path`, or None if it has none."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if "shapelint" not in text:  # a syntax error in a file that does not configure shapelint is ignored
            return None
        tools = tomllib.loads(text).get("tool")
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: cannot read the configuration: {error}") from error
    if not isinstance(tools, dict) or "shapelint" not in tools:
        return None
    if not isinstance(tools["shapelint"], dict):
        raise UsageError(f"{path}: tool.shapelint must be a table")
    return parse_options(tools["shapelint"], os.path.dirname(path), f"{path}: ")


def _parse_strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"expected a list of strings, not {value!r}")
    return value


def _parse_rules(value: object, base: str) -> frozenset[str]:
    names = _parse_strings(value)
    for name in names:
        if name not in RULE_NAMES and name != "ALL":
            raise ValueError(describe_unknown_name("rule", name, (*RULE_NAMES, "ALL")))
    return frozenset(RULE_NAMES if "ALL" in names else names)


def _parse_patterns(value: object, base: str) -> Patterns:
    return Patterns(
        base,
        [
            pattern.removeprefix(".") if pattern.startswith("./") else pattern
            for pattern in _parse_strings(value)
        ],
    )


def _parse_rules_by_pattern(value: object, base: str) -> tuple[tuple[Patterns, frozenset[str]], ...]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a table of patterns and their rules, not {value!r}")
    return tuple(
        (_parse_patterns([pattern], base), _parse_rules(rules, base)) for pattern, rules in value.items()
    )


def _parse_path(value: object, base: str) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError(f"expected a path, not {value!r}")
    return os.path.normpath(os.path.join(base, value))


def _parse_directories(value: object, base: str) -> tuple[str, ...]:
    directories = tuple(_parse_path(item, base) for item in _parse_strings(value))
    for directory in directories:
        if not os.path.isdir(directory):
            raise ValueError(f"{directory} is not a directory")
    return directories


def _parse_percentage(value: object, base: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 100:
        raise ValueError(f"expected a number from 0 to 100, not {value!r}")
    return value


def _parse_boolean(value: object, base: str) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


_PARSERS: dict[str, Callable[[object, str], object]] = {
    "select": _parse_rules,
    "extend-select": _parse_rules,
    "ignore": _parse_rules,
    "exclude": _parse_patterns,
    "per-file-ignores": _parse_rules_by_pattern,
    "import-roots": _parse_directories,
    "baseline": _parse_path,
    "min-coverage": _parse_percentage,
    "read-data": _parse_boolean,
}
