"""The analysis of nonterminating and randomly mutated programs ends without an internal error."""

import os
import random
import re
import time
from pathlib import Path

import pytest
from engine_support import analyze_program

from shapelint.ir.loader import UnreadableError

ENDLESS = {
    "recursion": "def f(n):\n    return f(n + 1)\nf(0)",
    "a call tree": "def f(n):\n    return f(n - 1) + f(n - 1) if n else 1\nf(20)",
    "a huge list": "a = [0] * 10**10",
    "a huge power": "a = 2 ** 10 ** 9",
    "squaring": "n = 3\n" + "n = n * n\n" * 80,
    "a doubling string": "s = 'ab'\n" + "s = s + s\n" * 80,
    "a doubling tuple": "t = (1,)\n"
    + "t = (t, t)\n" * 80
    + "print(str(t), np.array(t), t == (t, t), {t: 1})",
    "a list in itself": "a = []\na.append(a)\nnp.array(a)\nimport copy\ncopy.deepcopy(a)",
    "epochs": "for epoch in range(10**12):\n    a = np.zeros((10**9, 10**9))",
    "while True": "def spin():\n    while True:\n        a = 1\nif input():\n    spin()",
    "doubling zips": "z = range(5)\n" + "z = zip(z, enumerate(z))\n" * 60 + "next(z)",
    "doubling pairs": "from itertools import pairwise\nz = range(99)\n"
    + "z = pairwise(z)\n" * 60
    + "next(z)",
    "doubling counters": "for i in range(9):\n" + "    i = range(i, i + 5)[i]\n" * 100,
    "sums of quotients": "n = int(input())\n"
    + "n = n // 2 + n // 3 + n // 5 + n // 7\n" * 200
    + "np.zeros(n)",
    "doubling optional tuples": "t = 1\n" + "t = (t, t) if input() else None\n" * 100 + "np.array(t)",
    "doubling axes": "x = np.ones(2)\n" + "x = np.multiply.outer(x, x)\n" * 60,
    "doubling axes, found late": "x = w = np.load('w')\n"
    + "x = np.multiply.outer(x, x)\n" * 15
    + "w @ np.eye(2)\n-x",
    "slices of slices": "x = np.load('x').reshape(-1, 3)\ni = int(input())\n"
    + "x = np.vstack([x[i : i + len(x)], x[i : i + len(x)]])\n" * 60,
    "a doubling sum": "y = unknown()\n" + "y = y + y\n" * 80 + "np.zeros(y)",
}
# Each makes `a` and `b` in a few steps, out of parts that are shared.
VAST = {
    "lists": "a = [[[[0] * 500] * 500] * 500] * 500\nb = [[[[0] * 500] * 500] * 500] * 500",
    "tuples": "a = ((((0,) * 500,) * 500,) * 500,) * 500\nb = ((((0,) * 500,) * 500,) * 500,) * 500",
    "arguments": "def pair(*both):\n    return both\na = b = 1\n" + "a, b = pair(a, a), pair(b, b)\n" * 60,
    "dicts": "a = b = 0\n" + "a, b = dict.fromkeys(range(60), a), dict.fromkeys(range(60), b)\n" * 7,
    "partials": "from functools import partial\na = b = len\n"
    + "a, b = partial(a, a, a), partial(b, b, b)\n" * 60,
}
WALKS = [
    "a if input() else b",
    "a = b",
    "np.array(a)",
    "np.block(a)",
    "np.ones(3)[a]",
    "copy.deepcopy(a)",
    "a == b",
    "{a: 1}",
    "{a, b}",
    "str(a)",
    "unknown(a)",
    "isinstance(1, a)",
    "random.choice([a, b])",
    "a in [b]",
    "for _ in range(1000):\n    a, b = b, a",
]
SEEDS = [path.read_text() for path in sorted((Path(__file__).parents[2] / "fixtures").rglob("*.py"))]
for _path in sorted((Path(__file__).parent / "programs").glob("*.txt")):
    _sections = _path.read_text().split("### ")[1:]
    SEEDS += ["import numpy as np\n" + text.partition("\n")[2] for text in _sections if "---" not in text]
VALUES = "0 1 -1 2.5 None True () [] {} 'a' ... x np len (1,2) [[1],[2,3]] np.ones(3) np.zeros((2,0)) 10**30"
WORD = re.compile(
    r"\b(?!(?:def|class|for|in|if|else|return|import|from|as|while|with)\b)(?:[A-Za-z_]\w*|\d+)\b"
)


@pytest.mark.parametrize("program", ENDLESS.values(), ids=ENDLESS)
def test_code_after_nonterminating_program_is_checked(program):
    report = analyze_program(f"import numpy as np\n{program}\nnp.ones(2) + np.ones(3)\n")
    assert [finding.rule for finding in report.findings] == ["broadcast-mismatch"]


@pytest.mark.parametrize("walk", WALKS)
@pytest.mark.parametrize("construction", VAST.values(), ids=VAST)
def test_shared_structures_are_not_expanded(construction, walk):
    program = f"import copy, random, numpy as np\n{construction}\n{walk}\nnp.ones(2) + np.ones(3)\n"
    assert analyze_program(program, shapes=True).findings[-1].rule == "broadcast-mismatch"


def generate_mutated_program(rng):
    text = rng.choice(SEEDS)
    for _ in range(rng.randint(1, 4)):
        words = list(WORD.finditer(text))
        word = rng.choice(words)
        new = rng.choice(words)[0] if rng.random() < 0.5 else rng.choice(VALUES.split())
        text = text[: word.start()] + new + text[word.end() :]
    return text


def test_analysis_of_mutated_programs_terminates():
    deadline = time.monotonic() + float(os.environ.get("SHAPELINT_FUZZ_SECONDS", 0))
    rng = random.Random(int(os.environ.get("SHAPELINT_FUZZ_SEED", 0)))
    analysed = 0
    while analysed < 150 or time.monotonic() < deadline:
        program = generate_mutated_program(rng)
        try:
            report = analyze_program(program, shapes=True)
        except UnreadableError:
            continue
        except Exception as error:
            error.add_note(program)
            raise
        assert all(finding.location.line <= program.count("\n") + 1 for finding in report.findings)
        analysed += 1


@pytest.mark.parametrize(
    "function", ["sum", "mean", "max", "std", "exp", "sqrt", "dot", "transpose", "reshape", "argmax", "pad"]
)
def test_call_without_operands_does_not_stop_analysis(function):
    program = f"""import numpy as np
h = np.exp(np.random.randn(4, 6) @ np.ones((6, 3)))
missing = np.{function}()
for result in (h / missing, h - missing, h * missing, h @ missing, missing / h, np / missing):
    loss = np.mean((result - h) ** 2)
np.ones(2) + np.ones(3)
"""
    assert analyze_program(program, shapes=True).findings[-1].rule == "broadcast-mismatch"
