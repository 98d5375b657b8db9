"""Files as people save them, and files past the limits, through the whole command."""

import json
import resource
import sys

import pytest
from shell_support import BAD, COMMAND, MISMATCH, execute, notebook, write

from shapelint.limits import LIMITS

PROGRAM = "# Réseau\n" + BAD.replace("Z = W @ X", "if W.size:\n    é = W @ X")
SCRIPTS = {
    "bom": f"\ufeff{PROGRAM}".encode(),
    "crlf": PROGRAM.replace("\n", "\r\n").encode(),
    "cr": PROGRAM.replace("\n", "\r").encode(),
    "mixed line ends": PROGRAM.replace("\n", "\r\n", 3).encode(),
    "coding line": PROGRAM.replace("Réseau", "coding: cp1252").encode("cp1252"),
    "no last newline": PROGRAM.rstrip().encode(),
    "form feed": PROGRAM.replace("\n\n", "\n\f\n").encode(),
    "line separator in a comment": PROGRAM.replace("Réseau", "Ré\u2028seau").encode(),
}


def check_files(cli, files, *arguments):
    write(files)
    return cli("check", *files, *arguments).out


@pytest.mark.parametrize("saved", SCRIPTS.values(), ids=SCRIPTS)
def test_script_encoding_and_line_ends_do_not_change_the_finding(cli, saved):
    clean = check_files(cli, {"层 net.py": PROGRAM})
    assert "--> 层 net.py:7:9" in clean
    assert check_files(cli, {"层 net.py": saved}) == clean


def test_underline_is_aligned_after_a_tab(cli):
    text = check_files(cli, {"net.py": PROGRAM.replace("    ", "\t")})
    location, source, marks = text.splitlines()[1:4]
    assert "net.py:7:6" in location
    assert source.index("W") == marks.index("-")


def join_source_lines(document):
    for cell in document["cells"]:
        cell["source"] = "".join(cell["source"])


def use_crlf(document):
    document["cells"][1]["source"] = PROGRAM.replace("\n", "\r\n").splitlines(keepends=True)


def add_empty_cells(document):
    document["cells"] += [{"cell_type": "code", "source": source} for source in ([], "", "\n")]


def add_large_output(document):
    document["cells"][1]["outputs"] = [{"data": {"image/png": "A" * 2 * LIMITS.max_code_size}}]


@pytest.mark.parametrize("change", [join_source_lines, use_crlf, add_empty_cells, add_large_output])
def test_notebook_json_variant_does_not_change_the_finding(cli, change):
    clean = check_files(cli, {"n.ipynb": notebook(PROGRAM)})
    assert "--> n.ipynb:cell 2:7:9" in clean
    change(document := json.loads(notebook(PROGRAM)))
    assert check_files(cli, {"n.ipynb": json.dumps(document)}, "--jobs", "1") == clean


def test_files_over_a_limit_are_reported_and_files_at_it_are_checked():
    def create_programs(excess):
        brackets, indents = LIMITS.max_brackets + excess, LIMITS.max_indents + excess
        return {
            "brackets": "Y = " + "(" * brackets + "X" + ")" * brackets,
            "terms": "Y = X" + " + X" * (LIMITS.max_expression_chain + excess),
            "blocks": "".join(" " * depth + "if X.size:\n" for depth in range(indents)) + " " * indents + "X",
            "elifs": "if input(): X\n" + "elif input(): X\n" * (LIMITS.max_elifs + excess),
        }

    past = create_programs(5000) | {
        "blocks": create_programs(1)["blocks"],
        "size": "#" * LIMITS.max_code_size,
    }
    write({f"at/{name}.py": f"{BAD}{text}\n" for name, text in create_programs(0).items()})
    write({f"past/{name}.py": f"{BAD}{text}\n" for name, text in past.items()})

    def limit_memory():
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    process = execute(*COMMAND, "check", "--jobs", "1", "--output-format", "json", preexec_fn=limit_memory)
    assert process.returncode == 1, process.stderr
    assert [(row["path"].split("/")[0], row["rule"]) for row in json.loads(process.stdout)] == (
        [("at", MISMATCH)] * 4 + [("past", "unreadable-file")] * 5
    )
