"""Seeded fuzzing. SHAPELINT_FUZZ_SECONDS runs each target for that long instead of a fixed count."""

import ast
import itertools
import os
import random
import re
import time
import warnings

import libcst
import pytest
from syntax_helpers import dump, notebook, spanning

from shapelint.ir import nodes as ir
from shapelint.ir.codec import decode, encode
from shapelint.ir.declared import MalformedShapeError
from shapelint.ir.loader import UnreadableError
from shapelint.ir.source import Source
from shapelint.syntax.declared import parse_annotation_shape, parse_comment_shape, parse_docstring_shapes
from shapelint.syntax.lower import lower
from shapelint.syntax.magics import mask_magics
from shapelint.syntax.parse import parse
from shapelint.syntax.tokens import MAGIC_PLACEHOLDER

NOISE = [
    *"()[]{},:;=*+-/\\#%!?'\"`.^|@$_ \t\n\f0179xNé²٣\u00d7…😀",
    *("...", "//", "**", " or ", " if ", " x ", " of ", "shape", "None", "\\\n", '"""', "->", "%%", "\n    "),
]
DOCSTRINGS = [
    "Parameters\n----------\nX : ndarray of shape (n_samples, n), default=None\n    Data.\n\n"
    "Returns\n-------\ny : array, shape = [n_samples]\n",
    "Arguments:\nW -- array of shape (size of the current layer,\n    m (number of examples))\n"
    "Returns:\nZ -- (N, 1)",
    "Inputs:\n- X, W: of shape (N, d_1, ..., d_k)\n\n"
    "Returns a tuple of:\n- out: of shape (4H, H + D)\n- cache: (x, w)",
    "Args:\n    X (np.ndarray): N x D matrix.\nReturns:\n    np.ndarray: (shape: n, 28 ** 2)",
    ":param X: data of shape (N, D)\n:type W: array of size (n[l], n[l-1])\n"
    ":return: shape (N,)\n:rtype: list",
]
COMMENTS = [
    "# shape: (n[0], m)",
    "# (N, 4H + 1)",
    "# N x D",
    "# shape=(batch size, ...)",
    "# [B, T // 2, C]  # noqa",
]
ANNOTATIONS = [
    'Float[np.ndarray, "*batch d+1 #b rows=3 _"]',
    'NDArray[Shape["2 rows, N, [x, y], ..."], Float]',
    "np.ndarray[tuple[Literal[3], int, N, *Ts], Any] | None",
    "'Optional[Int[Array, \"n m\"]]'",
]
CELLS = [
    "%matplotlib inline\nx = !ls \\\n  -l\nfor i in x:\n    %time y = i\n    np.dot?\n",
    "%%capture out\nz = (a\n % b\n != c)\ns = '''\n%d\n'''\n%timeit -n 3 f(z)  # shape: (n,)\n",
    ">>> for a in b:\n...     %timeit -n 1 c = f'''{a}\n... '''\n>>> %run -i d e\n",
    "  pip install a\n  %run net.py\n  x = f'{a!r:>{w}} {{b}}\\n' 'c'\n",
    "match (a):\n  case {0: [], **r} | B(k=(), j=1 as q) if r: lambda *, a=1, **k: (yield)\n",
    "@d\nasync def f[T: int](a, /, *b: *c) -> r:\n  with (a as b, c): x[1:, ::2] += (*a, b); del (a), b\n",
    "from . import (a as b,)\ntry: x = [(*a,) for a in (b) if c]\n"
    "except* E as e: raise (a) from b\nclass A(*b, k=1): ...\n",
]
PROGRAMS = [
    *CELLS[4:],
    "f(a[1:2, (b)], [(c, d) for c, (d, e) in g(1.e5, 0x1f, .5j)], k={1: (2, 3)}, *(a or b))\n",
    "if a:\n\tb\n\tif c:\n\t\td\nelse:\n    type(x)(1)[2]; match(x); _ = print(1if x else 2)\n",
    'x = f\'{a!r:>{w}} {e[1:2]} {_G_(_G_)}\' f"""{x}\n\\N{GREEK CAPITAL LETTER DELTA}"""\n',
    "match a:\n case 0 + 0j: [b, (c, d)] = e = [1]\nfor i in j:\n  k\nelse:\n  pass\n",
]


def mutate_text(rng, seeds):
    pieces = re.findall(r"(?s)\w+|.", rng.choice(seeds))
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(pieces) + 1)
        other_pieces = re.findall(r"(?s)\w+|.", rng.choice(seeds))
        cut = rng.randrange(len(other_pieces))
        new = rng.choice(
            [[], [rng.choice(NOISE)], [rng.choice(NOISE)], other_pieces[cut : cut + rng.randint(1, 8)]]
        )
        pieces[at : at + rng.choice([0, 0, 1, 3])] = new * rng.choice([1] * 20 + [2, 300])
    return "".join(pieces)


def assert_sound(declared, text):
    assert 0 <= declared.start < declared.end <= len(text)
    assert declared.axes.count("...") <= 1
    pending = [axis for axis in declared.axes if axis not in (None, "...")]
    while pending:
        match pending.pop():
            case ("+" | "-" | "*" | "//", left, right):
                pending += [left, right]
            case axis:
                assert (type(axis) is int and axis >= 0) or re.fullmatch(r"\w[^\s,()]*", axis)


def fuzz_docstrings(rng):
    text = f'"""{mutate_text(rng, DOCSTRINGS)}"""'
    shapes = parse_docstring_shapes(spanning(ir.Const, text, text[3:-3]), ["X", "W"])
    assert set(shapes.parameters) <= {"X", "W"}
    return text, [*shapes.parameters.values(), *shapes.returns]


def fuzz_comments(rng):
    text = "#" + mutate_text(rng, COMMENTS).replace("\n", " ")
    try:
        return text, [parse_comment_shape(spanning(ir.Comment, text))]
    except MalformedShapeError:
        assert "shape:" in text
        return text, []


def fuzz_annotations(rng):
    text = mutate_text(rng, ANNOTATIONS)
    return text, [parse_annotation_shape(spanning(ir.Opaque, text, []))]


def fuzz_magics(rng):
    cell = mutate_text(rng, CELLS) + "\n"
    code, python, _ = mask_magics(cell)
    assert all(
        new == old or (new in (" ", MAGIC_PLACEHOLDER) and old != "\n")
        for old, new in zip(cell, code, strict=True)
    )
    assert [line.split() for line in code.split("\n")] == [line.split() for line in python.split("\n")]
    module = parse("a.ipynb", notebook("md:", cell, "last"))
    assert all(module.source.locate(statement.start)[0] == 2 for statement in module.body[:-1])
    assert module.body[-1].text == "last"
    assert all(n.text == n.id or not n.text.isascii() for n in module.walk() if isinstance(n, ir.Name))
    assert dump(decode(encode(module), "a.ipynb")) == dump(module)
    return cell, []


def is_accepted(parser, text):
    try:
        with warnings.catch_warnings(action="ignore"):
            parser(text)
    except SyntaxError, ValueError, UnreadableError, libcst.ParserSyntaxError, libcst.CSTLogicError:
        return False
    return True


def fuzz_templates(rng):
    """Parsing by templates accepts the same text as parsing the whole file."""
    text = mutate_text(rng, PROGRAMS)[:200]
    verdicts = {is_accepted(ast.parse, text), is_accepted(libcst.parse_module, text)}
    if "[T" in text:  # libcst rejects some valid mixes of tabs and spaces
        verdicts.add(is_accepted(libcst.parse_module, text.expandtabs()))
    # The two differ from each other, and from us, about a backslash or a star with no space beside it.
    if not re.search(r"\\\n|\w\*|,:", text):
        assert (
            is_accepted(lambda text: lower(Source("a.py", text), text, 0, len(text), text), text) in verdicts
        )
    return text, []


@pytest.mark.parametrize(
    "target", [fuzz_docstrings, fuzz_comments, fuzz_annotations, fuzz_magics, fuzz_templates]
)
def test_any_text_gives_a_sound_result_or_a_clear_error(target):
    seconds = float(os.environ.get("SHAPELINT_FUZZ_SECONDS", 0))
    deadline = time.monotonic() + seconds
    seeds = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count())
    for seed in seeds if seconds else range(1500):
        try:
            text, shapes = target(random.Random(seed))
            for declared in filter(None, shapes):
                assert_sound(declared, text)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
