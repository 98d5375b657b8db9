import argparse
import asyncio.base_events
import dataclasses
import subprocess
import sys
import typing
from pathlib import Path

import libcst
import pytest
from against_ast import find_differences
from syntax_helpers import dump, notebook

from shapelint.ir import nodes as ir
from shapelint.ir.codec import decode, encode
from shapelint.ir.loader import UnreadableError
from shapelint.syntax import expressions, statements
from shapelint.syntax.parse import parse, parse_expression

AWKWARD = """\
from . import (a as b, c,); import d . e as f, g
from ...h import *
x = ((a) + (  # (
    b)) * \\
  -(1_0), 0xFF, 1e3, 2j, .5, ..., b"\\x00" b'1', "\\ud83d\\ude00" r'\\n', 1e999, 0x1000000000000000000
é = ((1, 2)), (), [*a, (b)], {**a, 1: (2)}, {a}, a[1:, ::2, (b):], a[1,], a[*b], (ﬁ)
f((x for x in y), *a, k=(1), **(b))(x for x in (y) if (z) async for q in r)
s = f"a{{{b!r:>{w}}}}\\n\\N{BULLET}" 'c' rf'\\d{e}'
@(a)
async def f(a, /, b: (int) = (1), *, c, **d) -> (x):
    'doc'
    async with (a as b, c): await (d); yield
    with (a) as b, (c): del a, (b)
    lambda *, a=1: (yield from b)
    assert a  not  in b is  not c, "no"
    for a, in b,: continue
    else: a **= (b := 2)
    while not a or b or (c or d): break
class A(B, *c, k=1): x: int
try: raise A from b
except* (A, B) as e: global a, b
else: pass
finally: pass
match a, b:
    case {0: [], 1: {}, **r} | A(k=(), j=(1)) | (): (a)
    case (-1 | a.b) as c if (d): [a]
    case [a, *_], None: pass
if a: pass
elif b: pass
else:
\tif c: pass
"""


def parse_text(text):
    return parse("a.py", text.encode())


def test_awkward_syntax_agrees_with_cpython():
    assert find_differences(parse_text(AWKWARD)) == []


@pytest.mark.parametrize("module", [argparse, asyncio.base_events, dataclasses, typing])
def test_the_standard_library_agrees_with_cpython(module):
    assert find_differences(parse("a.py", Path(module.__file__).read_bytes())) == []


def test_the_comparison_notices_a_shifted_span():
    module = parse_text("x = a + b")
    module.body[0].value.end -= 1
    assert [row[0] for row in find_differences(module)] == ["BinOp", "BinOp"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("type A[T: int = str, *Ts = *a, **P] = list[T]", ""),
        ("def f[T](a=b): c\nclass A[T: (x, y),](d): e", "b c d e"),
        ("""f"{a["k"]} { f"{b = }" !r:{w}}{c  # }\n}" """, "a b c"),
        ("t'{a} {b:>3}' + t'{c}'", "a b c"),
        ("(t'{a}' rT'\\d{b}'\n t'{c}')", "a b c"),
        ("try: a\nexcept b, c: d", "a b c d"),
        ("lazy import a\nlazy from b import c\n[*d for e in f]\n{**g for h in i}", "d e f g h i"),
    ],
)
def test_newer_syntax_keeps_its_positions(text, names):
    found = sorted((n.start, n.text) for n in parse_text(text + "\nz").walk() if isinstance(n, ir.Name))
    assert [name for _, name in found] == [*names.split(), "z"]


def test_functions():
    text = "@d\ndef f(a, /, b, *c, d, **e):\n 'doc'\n def g(): yield\n pass"
    (function,) = parse_text(text).body
    assert function.text == text[3:]
    assert [p.kind for p in function.parameters] == ["positional", "either", "*", "keyword", "**"]
    assert function.docstring.value == "doc"
    assert (function.is_generator, *(inner.is_generator for inner in function.body)) == (False, True)


def test_imports():
    body = parse_text("import a.b as c, d\nfrom ..e.f import g as h\nfrom . import *").body
    assert [(n.module, n.level, n.name, n.alias) for n in body] == [
        ("a.b", 0, None, "c"),
        ("d", 0, None, None),
        ("e.f", 2, "g", "h"),
        ("", 1, "*", None),
    ]


def test_cases():
    cases = (
        parse_text("match x:\n case 1 | a.b as c: 0\n case [d, *e] | 2: 0\n case {1: f, **g}: 0\n case _: 0")
        .body[0]
        .cases
    )
    assert [(c.literals and [v.text for v in c.literals], c.irrefutable, c.captures) for c in cases] == [
        (["1", "a.b"], False, ["c"]),
        (None, False, ["d", "e"]),
        (None, False, ["f", "g"]),
        (None, True, []),
    ]


def test_comments():
    module = parse_text(
        "# shapelint: a\nx = 1; y = f('# shape: no',  # shape: b\n 2)  # c\nif x:\n  z = 1\n  # shape: d"
    )
    assert [comment.text for comment in module.directives] == ["# shapelint: a", "# shape: b", "# shape: d"]
    assert [s.comment and s.comment.text for s in (*module.body[:2], *module.body[2].body)] == [
        None,
        "# c",
        None,
    ]


def test_unmodelled_syntax_is_opaque_unless_strict(monkeypatch):
    monkeypatch.delitem(expressions.LOWERERS, libcst.Dict)
    monkeypatch.delitem(statements._LOWERERS, libcst.While)
    text = "if a:\n  x = ({1:\n f(2, [3])}) + b\n  # c\n  while a:\n     b\n  y"
    monkeypatch.delenv("SHAPELINT_STRICT", raising=False)
    assign, loop, last = parse_text(text).body[0].body
    assert (type(loop), loop.text, last.text) == (ir.Opaque, "while a:\n     b", "y")
    assert (assign.value.left.text, assign.value.right.text) == ("{1:\n f(2, [3])}", "b")
    monkeypatch.setenv("SHAPELINT_STRICT", "1")
    with pytest.raises(NotImplementedError):
        parse_text(text)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a\nprint 'x'\n", 2, "Python 2"),
        ("a\nraise E, 'x'\n", 2, "Python 2"),
        ("a\nx = 10L\n", 2, "Python 2"),
        ("a\nx = (1,\nb\n", 2, "never closed"),
        ("a\nx = (1,\n" + "b + " * 600, 2, "never closed"),
        ("if a:\n\tb\n        c\n", 3, "tabs and spaces"),
        ("a\nf(g(1), (2, 3) = 4)\n", 2, "assignment"),
        ("a\nx = 'b\nc\n", 2, "unterminated string"),
        ("if a:\n    b\n  c\n", 3, "unindent"),
        ("a\nx = '\\N{nothing}'\n", 2, "unknown Unicode character"),
        ("a\nx = 'a' b'b'\n", 2, "bytes"),
        ("a\nx = " + "9" * 5000, 2, "invalid literal"),
        ("a\n(x): int\n", 2, "valid Python"),
        ("type A = int\na\nb\nc\nx = = 1\n", 5, "invalid syntax"),
    ],
)
def test_syntax_errors(text, line, cause):
    with pytest.raises(UnreadableError, match=cause) as caught:
        parse_text(text)
    assert caught.value.line == line


def test_parse_expression():
    assert parse_expression(" a @ b ").right.text == "b"
    for text in ("", "a = 1", "a; b", "a +"):
        with pytest.raises(UnreadableError):
            parse_expression(text)


def test_libcst_is_imported_only_to_parse():
    code = "import sys, shapelint.syntax.parse, shapelint.syntax.declared; sys.exit('libcst' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("path", "data"),
    [("a.py", AWKWARD.encode()), ("a.py", b""), ("a.ipynb", notebook("md:", "a  # shape: (n,)", "!ls"))],
)
def test_a_tree_survives_the_codec(path, data):
    module = parse(path, data)
    copy = decode(encode(module), "moved")
    assert dump(copy) == dump(module)
    assert (copy.source.path, copy.source.text, copy.source.cells) == (
        "moved",
        module.source.text,
        module.source.cells,
    )


def test_the_codec_refuses_truncated_and_foreign_data():
    data = encode(parse_text("x = f(1)"))
    for damaged in (*(data[:size] for size in range(len(data))), data.replace(b'"Call"', b'"Source"')):
        with pytest.raises(ValueError):
            decode(damaged, "a.py")
