import io
import json
import os
import sys
from typing import NamedTuple

import pytest

from shapelint.cli.app import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("SHAPELINT_", "GIT_", "NO_COLOR", "FORCE_COLOR")) and name != "SHAPELINT_STRICT":
            monkeypatch.delenv(name)


@pytest.fixture
def cli(capfdbinary, monkeypatch):
    """Runs the command line in this process."""

    def invoke(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = run(list(arguments))
        return Outcome(status, *(data.decode(errors="surrogateescape") for data in capfdbinary.readouterr()))

    return invoke


@pytest.fixture
def found(cli):
    """The path, line and rule of each finding of `check`."""

    def check(*arguments, **options):
        outcome = cli("check", "--output-format", "json", *arguments, **options)
        assert outcome.status in (0, 1), outcome.err
        return [(row["path"], row["line"], row["rule"]) for row in json.loads(outcome.out)]

    return check
