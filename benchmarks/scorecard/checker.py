"""Runs the checker under test, and compares its findings with expected locations."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from corpus import (
    Files,
    Row,
    write_files,
)

type Location = tuple[str, int | None, int]  # path, 1-based notebook cell, 1-based line

TIMEOUT_SECONDS = 300


class CheckerError(Exception):
    """The checker crashed, timed out or printed invalid JSON."""


def run_checker(checker: str, files: Files, *arguments: str) -> tuple[list[Row], Files]:
    """Run the checker in a directory of only `files`. Return its JSON rows and the files afterwards."""
    with tempfile.TemporaryDirectory() as directory:
        write_files(Path(directory), files)
        command = [*shlex.split(checker), *arguments, "--output-format", "json", "."]
        try:
            process = subprocess.run(
                command, cwd=directory, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
            )
            rows = json.loads(process.stdout)
        except subprocess.TimeoutExpired as error:
            raise CheckerError(f"timed out after {TIMEOUT_SECONDS} s") from error
        except OSError as error:
            sys.exit(f"cannot run {checker!r}: {error}")
        except ValueError:
            rows = None
        if process.returncode not in (0, 1) or not isinstance(rows, list):
            raise CheckerError(f"exit status {process.returncode}: {process.stderr.strip()[-200:]}")
        return rows, {
            name: Path(directory, name).read_bytes() for name in files
        } if "--fix" in arguments else files


def get_findings(checker: str, files: Files) -> list[Row]:
    """Return errors and warnings about shapes. Notes and unreadable files are not scored."""
    rows, _ = run_checker(checker, files, "check")
    return [
        row for row in rows if row["severity"] in ("error", "warning") and row["rule"] != "unreadable-file"
    ]


def passes_full_coverage(checker: str, files: Files) -> bool:
    """Return whether `check --min-coverage 100` exits with 0."""
    with tempfile.TemporaryDirectory() as directory:
        write_files(Path(directory), files)
        command = [*shlex.split(checker), "check", "--min-coverage", "100", "."]
        return (
            subprocess.run(command, cwd=directory, capture_output=True, timeout=TIMEOUT_SECONDS).returncode
            == 0
        )


def get_location(row: Row) -> Location:
    return os.path.normpath(row["path"]), row.get("cell"), row["line"]


def format_finding(row: Row) -> str:
    path, cell, line = get_location(row)
    return f"{path}{f':cell {cell}' if cell else ''}:{line} {row['rule']} {row['message'][:120]}"


def find_new_findings(before: list[Row], after: list[Row]) -> list[Row]:
    known_locations = {get_location(row) for row in before}
    return [row for row in after if get_location(row) not in known_locations]


def covers_location(rows: list[Row], expected: Iterable[Location]) -> bool:
    """Return whether a finding, or one of its first five related spans, covers an `expected` line."""
    spans = [span for row in rows for span in (row, *row.get("related", [])[:5])]
    return any(
        get_location(span)[:2] == (path, cell)
        and span["line"] <= line <= min(span.get("end_line") or span["line"], span["line"] + 5)
        for path, cell, line in expected
        for span in spans
    )


def list_false_alarms(program: Row, rows: list[Row]) -> list[str]:
    """Describe the findings that are not among the program's `real_faults`."""
    real_faults = {get_location(fault) for fault in program.get("real_faults", [])}
    if "repo" in program:  # written for a NumPy that still converted one-element arrays to scalars
        rows = [row for row in rows if row["rule"] != "array-to-scalar"]
    return [
        f"{program['id']} {format_finding(row)}" for row in rows if not covers_location([row], real_faults)
    ]
