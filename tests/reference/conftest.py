import json
from typing import NamedTuple

import pytest

from shapelint.cli.app import run


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def select_rows(self, verdict):
        return [row for row in self.json["checks"] if row["verdict"] == verdict]


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return lambda *arguments: CommandResult(
        run([str(argument) for argument in arguments]), *capfd.readouterr()
    )
