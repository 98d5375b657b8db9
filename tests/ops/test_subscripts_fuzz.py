"""Seeded fuzzing of einsum. SHAPELINT_FUZZ_SECONDS runs it for that long instead of a fixed count."""

import itertools
import os
import random
import time

import numpy as np
from ops_harness import call_or_catch, compare_call

from shapelint.ops.numpy.subscripts import parse_subscripts

PIECES = [*"iijjkB" * 3, ",", ",", "->", "->", "...", "...", " ", *".->{}1_é\t\0", "..", "- >"]


def assert_random_subscripts_match(draw):
    text = "".join(draw.choices(PIECES, k=draw.randint(0, 8)))
    parsed = parse_subscripts(text)
    terms = text.partition("->")[0].split(",")
    if parsed is not None:
        output = "" if parsed.output is None else "->" + "".join(parsed.output)
        assert ",".join(map("".join, parsed.inputs)) + output == text.replace(" ", "")
    ranks = [sum(map(str.isalpha, term)) + ("..." in term) * draw.randint(0, 2) for term in terms]
    args = (text, *(np.ones((2,) * rank) for rank in ranks))
    real = call_or_catch(np.einsum, args, {})
    assert parsed is not None or isinstance(real, Exception) or "\0" in text, "NumPy accepts it"
    assert compare_call("numpy.einsum", args, {}, real) or parsed is None


def test_random_subscripts_match_numpy():
    seconds = float(os.environ.get("SHAPELINT_FUZZ_SECONDS", 0))
    deadline = time.monotonic() + seconds
    seeds = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count())
    for seed in seeds if seconds else range(3000):
        try:
            assert_random_subscripts_match(random.Random(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
