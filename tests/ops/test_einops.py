"""einops calls against the real library."""

import random
from itertools import pairwise

import pytest
from dialect_support import analyze_expression, assert_matches_library

PRELUDE = """import numpy as np
from einops import rearrange, reduce, repeat, einsum, pack, unpack, parse_shape
x, y = np.ones((2, 7, 12)), np.ones((2, 5, 12))"""
EXPRESSIONS = """
rearrange(x, "b t (h d) -> b h t d", h=3)
rearrange(x, pattern="b t (h d) -> b h t d", h=5)
rearrange(x, "b t (h d) -> b h t d")
rearrange(x, "b t (h d) -> b h t d", h=3, d=5)
rearrange(x, "b t d -> b t d", e=3)
rearrange(x, "b t d -> b t")
rearrange(x, "b t t -> b t")
rearrange(x, "... d -> (...) 1 d")
rearrange(x, "b ... -> ... b ()")
rearrange(x, "b 1 d -> b d")
rearrange([x, x, x], "n b t d -> b (n t) d")
reduce(x, "b t (d 2) -> b d", "max")
reduce(x, "b t (d 5) -> b d", reduction="mean")
reduce(x, "b ... -> b", "sum")
repeat(x, "b t d -> b (t 3) r d", r=4)
repeat(x, "b t d -> b t r d")
einsum(x, y, "batch query d, batch key d -> batch query key")
einsum(x, y, "... t d, ... t d -> ... t")
einsum(x, "b t -> b")
pack([x, y, np.ones((2, 12))], "b * d")[0]
pack([x, y], "b t *")[0]
unpack(*pack([x, np.ones((2, 3, 4, 12))], "b * d"), "b * d")[1]
unpack(x, [(3,), (5,)], "b * d")[1]
np.ones(parse_shape(x, "_ t d")["t"])
""".strip().splitlines()


def compute_shape(expression):
    namespace = {}
    exec(PRELUDE, namespace)
    return eval(expression, namespace).shape


def draw_call(seed):
    """Return a call with a random pattern, which is usually valid."""
    draw = random.Random(seed)
    sizes = {name: draw.randint(2, 4) for name in "abcde"}
    function = draw.choice(["rearrange", "reduce", "repeat"])

    def draw_groups(names):
        cuts = sorted({0, len(names), *draw.choices(range(len(names)), k=3)})
        return [names[start:stop] for start, stop in pairwise(cuts)]

    left = draw_groups(draw.sample("abcd", 4))
    kept = {"rearrange": "abcd", "reduce": "abc", "repeat": "abcde"}[function]
    right = draw_groups(draw.sample(kept, len(kept)))
    shape = tuple(eval("*".join(group), sizes.copy()) + (draw.random() < 0.08) for group in left)
    given = [name for group in left for name in group[1:]] + ["e"] * (function == "repeat")
    pattern = " -> ".join(" ".join(f"({' '.join(group)})" for group in side) for side in (left, right))
    keywords = "".join(f", {name}={sizes[name]}" for name in given)
    return f"{function}(np.ones({shape}), '{pattern}'{", 'sum'" * (function == 'reduce')}{keywords})"


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_call_matches_einops(expression):
    assert_matches_library(PRELUDE, expression, compute_shape)


def test_random_patterns_match_einops():
    valid_count = sum(assert_matches_library(PRELUDE, draw_call(seed), compute_shape) for seed in range(80))
    assert 40 < valid_count < 80


@pytest.mark.parametrize("tensor", ["torch.ones(2, 3)", "load_batch()"])
def test_tensor_of_another_library_stays_unknown(tensor):
    expression = f"rearrange({tensor}, 'b (h d) -> b h d', h=3).transpose(1, 2) @ np.ones(5)"
    assert analyze_expression(f"{PRELUDE}\nimport torch", expression)[0] == []
