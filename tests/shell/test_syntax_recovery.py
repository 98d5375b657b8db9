"""The placeholders that the language server substitutes for half-typed statements."""

import ast
import random

import pytest
from shell_support import REPOSITORY

from shapelint.lsp.recovery import repair_syntax

FIXTURES = sorted(REPOSITORY.glob("fixtures/networks/*.py"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = 1\nself.W = np.zeros((n,\nb = 2", "a = 1\nself.W = unknown(n, np, zeros)\nb = 2"),
        ("layers.append(\nb = 2", "unknown(append, layers)\nb = 2"),
        ("def f(x):\n    return x @\nb = 2", "def f(x):\n    return unknown(x)\nb = 2"),
        ("for x in xs\n    y = x", "for x in xs:\n    y = x"),
        ("for x in range(\n    y = x", "for [x] in unknown(range, x):\n    y = x"),
        ("def f(x, \n    y = x", "f = unknown(f, x, y)\n"),
        ("def f(x):\nb = 2", "f = unknown(f, x)\nb = 2"),
        ("a = f(\n    x @,\n    y,\n)\nb = 2", "a = unknown(f, x, y)\n\n\n\nb = 2"),
        ("a = f([\n    [1,\n    [2],\n])", "a = unknown(f)\n\n\n"),
        ("a = 1\n  c = 3\nb = 2", "a = 1\nc = unknown(c)\nb = 2"),
        ("a = x.\nb = 2\nprint('c", "a = unknown(x)\nb = 2\nunknown(c, print)"),
        ("!pip install x\na = (", "!pip install x\na = unknown()"),
    ],
)
def test_placeholder_replaces_only_the_invalid_statement(text, expected):
    assert repair_syntax(text).text == expected.replace("unknown", "NotImplemented")


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_truncated_line_is_repaired_and_other_statements_are_kept(path):
    rng, text = random.Random(0), path.read_text()
    lines = text.split("\n")
    statements = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)]
    code_statements = [node for node in statements if '"""' not in lines[node.lineno - 1]]
    for statement in rng.sample(code_statements, 20):
        index = statement.lineno - 1
        truncated = lines[index][: rng.randint(statement.col_offset + 1, len(lines[index]))]
        repaired = repair_syntax("\n".join([*lines[:index], truncated, *lines[index + 1 :]])).text
        ast.parse(repaired)
        repaired_lines = repaired.split("\n")
        assert repaired_lines[:index] == lines[:index], truncated
        assert repaired_lines[statement.end_lineno :] == lines[statement.end_lineno :], truncated
