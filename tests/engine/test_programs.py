"""Small programs with inline expectations, in programs/*.txt.

"### title" starts a program, and "--- path" a further file of it. A line may end in `#> shape`, or
`#> shape or shape`, for all that its assignment gives ("?" is unknown), and in `#! rule` for its finding. No
other line may have one. Unless its title ends in "(static)", a program is also run: it has to raise at the
line of its error, or not at all.
"""

import re
import runpy
import sys
import traceback
from pathlib import Path

import pytest
from engine_support import ROOT, analyze_program

from shapelint.findings.shape_text import format_tuple


def load_programs():
    for path in sorted((Path(__file__).parent / "programs").glob("*.txt")):
        for section in path.read_text(encoding="utf-8").split("### ")[1:]:
            title, _, text = section.partition("\n")
            parts = re.split(r"^--- (\S+)\n", text, flags=re.MULTILINE)
            pairs = zip(["main.py", *parts[1::2]], parts[::2], strict=True)
            files = {name: "import numpy as np\n" + body for name, body in pairs}
            yield pytest.param(title, files, id=f"{path.stem}: {title}")


def read_expectations(files, sign):
    return {
        (name, number): found[1].strip()
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if (found := re.search(f"#{sign} ([^#]*)", line))
    }


def get_line_key(location):
    return location.path.removeprefix(f"{ROOT}/"), location.line


def find_raising_line(files, directory, monkeypatch):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(directory)
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(sys, "argv", ["main.py"])
    before = set(sys.modules)
    try:
        runpy.run_path(str(directory / "main.py"), run_name="__main__")
    except Exception as error:
        frame = [
            f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(str(directory))
        ][-1]
        return Path(frame.filename).relative_to(directory).as_posix(), frame.lineno
    finally:
        for name in set(sys.modules) - before:
            if str(directory) in repr(sys.modules[name]):
                del sys.modules[name]
    return None


@pytest.mark.parametrize(("title", "files"), list(load_programs()))
def test_program(title, files, tmp_path, monkeypatch):
    bare = {name: re.sub(r" +#[!>] .*", "", text) for name, text in files.items()}
    report = analyze_program(bare, shapes=True)
    if len(files) > 1:
        assert analyze_program(bare, checks_imported_modules=True).findings == report.findings
    assert {get_line_key(finding.location): finding.rule for finding in report.findings} == read_expectations(
        files, "!"
    )

    inferred = {get_line_key(row.location): row.shapes for row in report.shapes}
    for where, expected in read_expectations(files, ">").items():
        texts = {"?" if shape is None else format_tuple(shape) for shape in inferred.get(where, [None])}
        assert texts == set(expected.split(" or ")), where

    if not title.endswith("(static)"):
        errors = [
            get_line_key(finding.operation) for finding in report.findings if finding.severity == "error"
        ]
        assert find_raising_line(bare, tmp_path, monkeypatch) == (errors[0] if errors else None)
