#!/usr/bin/env python3
"""Make a peer answer like `shapelint check --output-format json .`, so that score.py can score it.

peer.py pyrefly VENV    VENV holds pyrefly, pyrefly-numpy-stubs and numpy
peer.py shpe VENV       VENV holds shpe
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# pyrefly's strongest settings for unannotated code.
PYREFLY_CONFIG = """
preset = "default"
python-interpreter-path = "{venv}/bin/python"
search-path = ["{root}"]
check-unannotated-defs = true
infer-return-types = "checked"
infer-with-first-use = true
infer-param-types-from-docstring = true
use-shape-comments-and-stubs = true
"""
# pyrefly has no error code for shapes, so its shape errors are picked out by their wording.
PYREFLY_SHAPES = re.compile(r"shape DSL|ndarray\[\[|Too many indices|IntTuple\[")

Finding = tuple[str, int | None, int, str]


def pyrefly(venv: str) -> Iterator[Finding]:
    files = [str(path) for path in Path().rglob("*") if path.suffix in (".py", ".ipynb")]
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write(PYREFLY_CONFIG.format(venv=venv, root=Path.cwd()))
        config.flush()
        argv = [f"{venv}/bin/pyrefly", "check", "-j1", "-c", config.name, "--output-format", "json"]
        output = subprocess.run([*argv, *files], capture_output=True, text=True).stdout
    for error in json.loads(output)["errors"]:
        if PYREFLY_SHAPES.search(error["description"]):
            yield error["path"], error.get("cell"), error["line"], error["description"]


def shpe(venv: str) -> Iterator[Finding]:
    for path in Path().rglob("*.py"):
        output = subprocess.run([f"{venv}/bin/shpe", path], capture_output=True, text=True).stdout
        for line, message in re.findall(r"^.+?:(\d+): (\[(?!Syntax).*)", output, re.MULTILINE):
            yield str(path), None, int(line), message


if __name__ == "__main__":
    name, venv = sys.argv[1:3]
    print(
        json.dumps(
            [
                {
                    "rule": name,
                    "severity": "error",
                    "path": path,
                    "cell": cell,
                    "line": line,
                    "message": message,
                }
                for path, cell, line, message in {"pyrefly": pyrefly, "shpe": shpe}[name](venv)
            ]
        )
    )
