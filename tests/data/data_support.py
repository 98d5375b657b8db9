"""Analyzes programs beside real data files, and compares the inferred shapes with those of a real run."""

import contextlib
import warnings
from textwrap import dedent

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.merge import merge_results
from shapelint.project.discovery import Entry
from shapelint.project.loader import ProjectLoader

PRELUDE = "import configparser, csv, gzip, json, os, pickle, struct, tomllib, yaml; import numpy as np\n"


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def analyze_program(directory, source, script="main.py"):
    write_files(directory, {script: PRELUDE + dedent(source).lstrip("\n")})
    path = str(directory / script)
    return merge_results(
        [analyze_file(path, ProjectLoader(Entry(path, str(directory), (), ())), shapes=True)]
    )


def get_result_row(report):
    """Return the row of the last assignment to `result`, or None if it is not known to be an array."""
    return next((row for row in reversed(report.shapes) if row.name == "result"), None)


def infer_shape(directory, source, script="main.py"):
    """Return the shape of `result` if it is one tuple of ints, or else None. Assert no findings."""
    report = analyze_program(directory, source, script)
    assert report.findings == []
    row = get_result_row(report)
    shape = row.shapes[0] if row and len(row.shapes) == 1 else None
    return shape if shape is not None and all(isinstance(size, int) for size in shape) else None


def run_program(directory, source):
    """Return the shape of `result` after running `source` in `directory`."""
    scope = {"__file__": str(directory / "main.py")}
    with contextlib.chdir(directory), warnings.catch_warnings(action="ignore"):
        exec(PRELUDE + dedent(source), scope)
    return scope["result"].shape


def assert_exact(directory, source):
    assert infer_shape(directory, source) == run_program(directory, source)


def get_unknown_reason(directory, expression):
    """Return the reason that `show` gives for the unknown shape of the array `expression`."""
    report = analyze_program(directory, f"result = np.tanh({expression})")
    assert report.findings == []
    return get_result_row(report).reason


def get_findings(directory, source):
    """Return the rule of each finding, by the line of `source` that it is on."""
    return {
        finding.location.line - 1: finding.rule for finding in analyze_program(directory, source).findings
    }
