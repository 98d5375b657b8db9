"""Runs what README.md and docs/ show. Each page gets a temporary directory with a copy of fixtures/.

- A block with `title="NAME"` after its language is written to the file NAME.
- In a `console` block each `$ ` line is run. The lines after it are its output; `...` stands for any text.
- In an `sh` block each shapelint command is run, and must get its flags and paths right.
- `python`, `toml`, `yaml` and `json` blocks must parse, and a `[tool.shapelint]` table must be valid.
"""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from shell_support import REPOSITORY, execute, write

from shapelint.cli.check import check
from shapelint.cli.show import show
from shapelint.project.options import Options

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
PAGES = [page for page in PAGES if page.name != "rules.md"]  # its examples are the rules' own tests
PARSERS = {"python": ast.parse, "toml": tomllib.loads, "yaml": yaml.safe_load, "json": json.loads}


def find_code_blocks(page):
    pattern = r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$'
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_shell(command):
    command = command.replace(".venv/bin/", "")
    environment = {**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-c", command], env=environment, encoding="utf-8", timeout=120, **options)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    shutil.copytree(REPOSITORY / "fixtures", "fixtures")
    os.mkdir("docs")
    for language, title, body in find_code_blocks(page):
        if language in PARSERS:
            PARSERS[language](body)
        if title:
            write({title: body})
        if language == "console":
            for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE):
                output = run_shell(command).stdout.strip()
                pattern = ".*".join(re.escape(part.strip("\n")) for part in expected.strip().split("..."))
                assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"
        if language == "sh":
            for command in re.findall(r"(?:^|&& )((?:\.venv/bin/)?shapelint .*)", body, re.MULTILINE):
                process = run_shell(command)
                assert process.returncode in (0, 1) and "cannot read" not in process.stdout, (
                    f"{command}\n{process.stdout}"
                )
        if language == "toml" and "[tool.shapelint" in body:
            write({"shown.toml": body})
            process = run_shell("shapelint show --config shown.toml -")
            assert process.returncode == 0, process.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_flag_and_key_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    flags = {parameter.opts[-1] for parameter in (*check.params, *show.params)} - {"paths"}
    keys = {f"`{field.replace('_', '-')}`" for field in Options._fields}
    assert [name for name in flags | keys if name not in text] == []


@pytest.mark.integration
def test_workflows_pass_actionlint():
    workflows = {
        title: body
        for page in PAGES
        for _, title, body in find_code_blocks(page)
        if ".github/workflows/" in title
    }
    assert workflows
    assert execute("git", "init").returncode == 0
    # As a local action, so that its own file and the inputs given to it are checked too.
    write({name: re.sub(r"uses: \S+/shapelint@\S+", "uses: ./", body) for name, body in workflows.items()})
    write({"action.yml": Path(REPOSITORY, "action.yml").read_text()})
    process = execute("actionlint")
    assert process.returncode == 0, process.stdout + process.stderr
