"""Differential test: generated programs run in CPython, and each real shape must have been inferred."""

import random
import re
from collections import defaultdict
from itertools import count
from textwrap import dedent, indent

import pytest
from engine_support import analyze_program

PROGRAM_COUNT = 120
PRELUDE = """\
import argparse, asyncio, contextlib, itertools, json, os, threading, timeit
from concurrent.futures import ThreadPoolExecutor
import numpy as np
class Sizes(list):
    def last(self):
        return self[-1]
class Config(dict):
    __getattr__ = dict.__getitem__
class Weights(np.ndarray):
    def count_columns(self):
        return self.shape[1]
def is_set(name):
    return len(os.environ.get(name, "")) > 0
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=2)
n, sizes, config, W = 1, Sizes([2]), Config(k=3), np.ones((2, 3)).view(Weights)
numbers = iter(range(2, 500))
"""
# In a template, SIZE is a random literal, ID a number unique to the instance, and BODY a nested block.
STATEMENTS = [
    "n = SIZE",
    "n += 1",
    "n = next(numbers)",
    "n = sum(itertools.islice(numbers, 2)) % 9 + 1",
    "n = frozendict(k=SIZE)['k']",
    "n = json.loads('{\"k\": SIZE}')['k']",
    "n = parser.parse_args(['--width', 'SIZE']).width",
    "n = parser.parse_args([]).width",
    "n = list(map(lambda a, b: a + b, [n, 1], [SIZE, 2], strict=True))[0]",
    "n = len([*part for part in [[1] * SIZE, [2]]])",
    "parser.set_defaults(width=SIZE)",
    "sizes.append(n)",
    "sizes[-1] = SIZE",
    "config['k'] = n",
    "config.update({**part for part in [{'k': SIZE}]})",
    "W = W.T",
    "W = W @ np.ones((W.count_columns(), SIZE))",
]
BLOCKS = [
    """
    def generateID():
        global n, W
        BODY
        yield SIZE
        BODY
        yield n
        BODY
    for itemID in generateID():
        BODY
        config['k'] = itemID
    """,
    """
    def generateID():
        global n, W
        for sizeID in (SIZE, SIZE, SIZE):
            BODY
            yield sizeID
    for indexID, itemID in enumerate(generateID()):
        if indexID == 1:
            break
        BODY
    """,
    """
    def generateID():
        global n, W
        while True:
            yield n
            BODY
    streamID = generateID()
    config['k'] = next(streamID)
    BODY
    sizes.append(next(streamID))
    """,
    """
    lazyID = (n + size for size in (SIZE, SIZE))
    BODY
    sizes.extend(lazyID)
    """,
    """
    iteratorID = iter([SIZE, SIZE, SIZE, SIZE])
    for n in iteratorID:
        BODY
        sizes.append(next(iteratorID))
    """,
    """
    @contextlib.contextmanager
    def manageID():
        global n, W
        BODY
        try:
            yield
        finally:
            BODY
    with manageID():
        BODY
    """,
    """
    def runID():
        global n, W
        try:
            BODY
            if is_set('FLAG_ID'):
                return SIZE
            BODY
            return n
        finally:
            BODY
    config['k'] = runID()
    """,
    """
    try:
        BODY
        if is_set('FLAG_ID'):
            raise KeyError
        BODY
    except KeyError:
        BODY
    """,
    """
    async def stepID():
        global n, W
        BODY
    async def mainID():
        global n, W
        pending = stepID()
        n = SIZE
        await pending
    asyncio.run(mainID())
    """,
    """
    def workID():
        global n, W
        BODY
    threadID = threading.Thread(target=workID)
    threadID.start()
    threadID.join()
    """,
    """
    def workID(size):
        global n, W
        BODY
        return size + 1
    with ThreadPoolExecutor(1) as poolID:
        sizes.extend(list(poolID.map(workID, [SIZE, SIZE])))
    """,
    """
    if is_set('FLAG_ID'):
        BODY
    else:
        BODY
    """,
    """
    for _ID in os.environ.get('FLAG_ID', ''):
        BODY
    """,
]
# The analysis does not follow these, so it has to make what they change unknown.
OPAQUE_BLOCKS = [
    "exec('n = SIZE; sizes.append(SIZE)', globals())",
    """
    def callbackID():
        global n
        n = SIZE
        config['k'] = SIZE
    timeit.timeit(callbackID, number=1)
    """,
]
PROBE = "probe = np.zeros((n, sizes.last(), len(sizes), config.k, *W.shape))"


def generate_block(rng, ids, depth):
    lines = []
    for _ in range(3 if depth == 0 else 1):
        if depth == 0 and rng.random() < 0.05:
            template = rng.choice(OPAQUE_BLOCKS)
        else:
            template = rng.choice(BLOCKS if rng.random() < (0.8, 0.2, 0)[depth] else STATEMENTS)
        if depth and "asyncio.run" in template:  # it cannot be nested
            template = rng.choice(STATEMENTS)
        text = dedent(template).strip().replace("ID", str(next(ids)))
        text = re.sub("SIZE", lambda _: str(rng.randint(2, 7)), text)
        text = re.sub(r"(?m)^( *)BODY", lambda m: indent(generate_block(rng, ids, depth + 1), m[1]), text)
        lines += [text, PROBE]
    return "\n".join(lines)


def run_in_cpython(program, rng, monkeypatch):
    """Return the shapes that each probe line had, under random values of the program's flags."""
    for flag in sorted(set(re.findall(r"FLAG_\d+", program))):
        monkeypatch.setenv(flag, rng.choice(["", "", "x", "xyz"]))
    shapes = defaultdict(set)
    lines = [
        line.replace("probe = np.zeros(", f"record({number}, ")
        for number, line in enumerate(program.splitlines(), 1)
    ]
    exec("\n".join(lines), {"record": lambda number, shape: shapes[number].add(shape)})
    return shapes


def is_consistent(inferred, actual):
    return inferred is None or (
        len(inferred) == len(actual)
        and all(
            not str(size).isdigit() or int(size) == real for size, real in zip(inferred, actual, strict=True)
        )
    )


def compare_with_cpython(seed, monkeypatch):
    """Return the number of executed probes, and how many of them were inferred exactly."""
    rng = random.Random(seed)
    program = PRELUDE + generate_block(rng, count(), 0) + "\n"
    report = analyze_program(program, shapes=True)
    assert not report.findings, f"{seed=} {[finding.message for finding in report.findings]}\n{program}"
    inferred = {row.location.line: row.shapes for row in report.shapes}
    probe_count = exact_count = 0
    for _ in range(4):
        for line, actual_shapes in run_in_cpython(program, rng, monkeypatch).items():
            shapes = inferred.get(line, [None])
            for actual in actual_shapes:
                assert any(is_consistent(s, actual) for s in shapes), (
                    f"{seed=} {line=} {actual} {shapes}\n{program}"
                )
                probe_count += 1
                exact_count += any(s and tuple(map(str, s)) == tuple(map(str, actual)) for s in shapes)
    return probe_count, exact_count


@pytest.mark.parametrize("first_seed", range(0, PROGRAM_COUNT, 30))
def test_inferred_shapes_match_cpython(first_seed, monkeypatch):
    counts = [compare_with_cpython(seed, monkeypatch) for seed in range(first_seed, first_seed + 30)]
    probe_count, exact_count = map(sum, zip(*counts, strict=True))
    assert exact_count > probe_count / 2
