"""Replays literal traces, independently of the engine."""

import tracemalloc

import pytest

from shapelint.findings.model import Finding, Location
from shapelint.findings.trace import (
    ArrayArgument,
    Counterexample,
    Operation,
    SizeArgument,
    Trace,
    Unreplayable,
)
from shapelint.reference.replay import replay_trace
from shapelint.reference.results import Verdict

LOCATION = Location("/net.py", None, 1, 1, 1, 2)
ALL = slice(None)
BIG, HUGE = 60_000, 10**6


def array(*shape, kind="f"):
    return ArrayArgument(shape, kind)


def replay_operation(function, args, result, raises="", bounds=None, **kwargs):
    (found,) = replay_trace(
        Trace([Operation(LOCATION, function, tuple(args), kwargs, result, raises)], bounds or {}, [])
    )
    return found


CORRECT_INFERENCES = [
    ("numpy.matmul", [array("a", "b"), array("b", "m")], array("a", "m")),
    ("numpy.ndarray.T", [array("a", "b")], array("b", "a")),
    ("numpy.ndarray.sum", [array("a", 4), 1], array("a")),
    ("numpy.random.Generator.normal", [0.0, 1.0, (SizeArgument("a"), 3)], array("a", 3)),
    ("numpy.random.randn", [SizeArgument("a"), 3], array("a", 3)),
    ("numpy.concatenate", [[array("a", 2), array("b", 2)]], array(("+", "a", "b"), 2)),
    ("numpy.split", [array(("*", 3, "h")), 3], [array("h")] * 3),
    ("numpy.einsum", ["ij,jk->ik", array(2, "a"), array("a", 5)], array(2, 5)),
    ("numpy.linalg.inv", [array("a", "a")], array("a", "a")),
    ("operator.and_", [array(3, kind=""), array(3, kind="")], array(3)),
    ("operator.iadd", [array("a", "m"), array("a", 1)], array("a", "m")),
    ("operator.getitem", [array("a", 3), (SizeArgument("i"), ALL)], array(3)),
    ("operator.getitem", [array("a", 3), array("k", kind="")], array("k", 3)),
    ("operator.getitem", [array("a"), slice(1, None)], array(("+", "a", -1))),
    # These work only at sizes that are related.
    ("numpy.add", [array("a"), array(4)], array(4)),
    ("numpy.reshape", [array("a"), (-1, 784)], array(("//", "a", 784), 784)),
    ("numpy.reshape", [array("d"), (SizeArgument("h"), -1)], array("h", ("//", "d", "h"))),
    ("numpy.add", [array("a"), array(("*", 32, "b"))], array(("*", 32, "b"))),
    (
        "operator.getitem",
        [array(2, "a"), slice(SizeArgument("i"), SizeArgument(("+", "i", 1)))],
        array(1, "a"),
    ),
    # Huge sizes.
    ("numpy.dot", [array(BIG, 5), [1.0] * 5], array(BIG)),
    ("numpy.array", [[array(BIG, 9)] * 3], array(3, BIG, 9)),
    ("numpy.array", [range(10**10)], array(10**10)),
    ("numpy.zeros", [(HUGE, HUGE + 1)], array(HUGE, HUGE + 1)),
    ("numpy.eye", [HUGE], array(HUGE, HUGE)),
    ("numpy.random.rand", [HUGE, BIG], array(HUGE, BIG)),
    ("numpy.dot", [array(HUGE, BIG), array(BIG, "m")], array(HUGE, "m")),
    ("numpy.add", [array(HUGE, 1), array(1, HUGE)], array(HUGE, HUGE)),
    ("numpy.ndarray.reshape", [array(HUGE, 1000, 1000), HUGE, -1], array(HUGE, HUGE)),
    ("numpy.ndarray.flatten", [array(BIG, 784)], array(BIG * 784)),
    ("numpy.vstack", [(array(BIG, 784), array(10_000, 784))], array(70_000, 784)),
    ("operator.getitem", [array(HUGE, HUGE), (slice(5, 50), 7)], array(45)),
    ("operator.getitem", [array(HUGE, BIG), array(HUGE, kind="i")], array(HUGE, BIG)),
]


@pytest.mark.parametrize(("function", "args", "result"), CORRECT_INFERENCES)
def test_only_the_correct_inference_is_confirmed(function, args, result):
    tracemalloc.start()
    try:
        assert replay_operation(function, args, result).verdict is Verdict.CONFIRMED
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()
    *kept, last = result[0].shape if isinstance(result, list) else result.shape
    assert replay_operation(function, args, array(*kept, ("+", last, 1))).verdict is Verdict.INFERRED_WRONGLY


def test_symbols_get_distinct_primes_within_their_bounds():
    bounds = {"a": (20, None), "c": (0, 3)}
    found = replay_operation("numpy.copy", [array("a", "b", "c", 2)], array("a", "b", "c", 2), bounds=bounds)
    sizes = dict(found.sizes)
    assert sizes["a"] == 23 and sizes["c"] <= 3 and sizes["b"] in (3, 5, 7)
    assert (
        replay_operation("numpy.transpose", [array("a", "b")], array("a", "b")).verdict
        is Verdict.INFERRED_WRONGLY
    )


def test_data_dependent_size_matches_any_value_within_bounds():
    arguments = ("operator.getitem", [array(9, 3), array(9, kind="b")], array("kept", 3))
    assert replay_operation(*arguments).verdict is Verdict.CONFIRMED
    found = replay_operation("operator.getitem", [array(9), slice(5)], array("k"), bounds={"k": (0, 4)})
    assert found.verdict is Verdict.INFERRED_WRONGLY


@pytest.mark.parametrize("rule", ["matmul-mismatch", "coincidental-sizes"])
def test_a_finding_is_reproduced_with_its_sizes(rule):
    found = replay_operation("numpy.matmul", [array("a", "b"), array("a", "m")], Unreplayable(), rule)
    assert (found.verdict, found.rule) == (Verdict.BREAKS_LAW, rule)
    assert found.sizes == (("a", 2), ("b", 3), ("m", 5))
    assert "ValueError" in found.detail


@pytest.mark.parametrize(
    ("function", "inferred", "expected_verdict"),
    [
        ("numpy.transpose", array(7, 5), Verdict.BREAKS_LAW),
        ("numpy.tanh", array(7, 5), Verdict.INFERRED_WRONGLY),
        ("scipy.special.expit", array(5, 7), Verdict.NOT_CHECKED),
    ],
)
def test_counterexample_holds_only_if_numpy_confirms_each_operation(function, inferred, expected_verdict):
    finding = Finding("gradient-shape", "warning", "message", LOCATION, counterexample=(("H", 5), ("W", 7)))
    operations = [Operation(LOCATION, function, (array(5, 7),), {}, inferred, "")]
    (check,) = replay_trace(Trace([], {}, [Counterexample(finding, operations)]))
    assert (check.verdict, check.sizes) == (expected_verdict, finding.counterexample)


def test_symbol_value_exceeds_slice_bounds():
    found = replay_operation(
        "operator.getitem", [array("n", "d"), (slice(50), slice(30, None))], array("k", ("+", "d", -30))
    )
    assert found.verdict is Verdict.CONFIRMED


def test_loop_counts_once_and_last_iteration_is_replayed():
    iterations = [
        Operation(LOCATION, "operator.getitem", (array(9, 2), i), {}, array(2), "") for i in range(10)
    ]
    assert [found.verdict for found in replay_trace(Trace(iterations[:9], {}, []))] == [Verdict.CONFIRMED]
    assert [found.verdict for found in replay_trace(Trace(iterations, {}, []))] == [Verdict.INFERRED_WRONGLY]


def test_huge_item_assignment_is_replayed():
    arguments = [array(HUGE, HUGE), slice(0, BIG), array(BIG, HUGE)]
    assert replay_operation("operator.setitem", arguments, None).verdict is Verdict.CONFIRMED
    arguments[2] = array(BIG + 1, HUGE)
    assert (
        replay_operation("operator.setitem", arguments, None, "store-mismatch").verdict is Verdict.BREAKS_LAW
    )


def test_a_false_alarm_and_a_miss_are_wrong_inferences():
    alarm = replay_operation("numpy.add", [array(3, 1), array(4)], Unreplayable(), "broadcast-mismatch")
    miss = replay_operation("numpy.add", [array(3), array(4)], array(4))
    assert alarm.verdict is miss.verdict is Verdict.INFERRED_WRONGLY


@pytest.mark.parametrize(
    ("function", "args", "reason"),
    [
        ("numpy.save", ["made", array(3)], "not replayed"),
        ("numpy.ndarray.tofile", [array(3), "made"], "not replayed"),
        ("numpy.load", ["made"], "not replayed"),
        ("numpy.lib.format.open_memmap", ["made"], "not replayed"),
        ("operator.call", [array(3)], "not replayed"),
        ("os.mkdir", ["made"], "another library"),
        ("scipy.special.expit", [array(3)], "another library"),
        ("numpy.add", [array(3), Unreplayable()], "not known"),
        ("numpy.zeros", [3, "V999999999"], "string argument"),
        ("numpy.tile", [array(HUGE, HUGE), 2], "too large"),
        ("numpy.zeros", [(2,) * 30], "too large"),
        ("numpy.exp", [array(10**30, 2)] * 9, "rejects"),
        ("numpy.repeat", [array(3), array(3, kind="i")], "values in an array"),
    ],
)
def test_unreplayable_operation_is_not_checked(function, args, reason, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = replay_operation(function, args, array(6))
    assert found.verdict is Verdict.NOT_CHECKED
    assert reason in found.detail
    assert list(tmp_path.iterdir()) == []
