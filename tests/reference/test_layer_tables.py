"""Compares literal layer tables with the reference pass."""

import pytest

from shapelint.findings.model import Location
from shapelint.findings.results import LayerRow, LayerValue, NetworkTable
from shapelint.reference.results import Verdict, get_line_key
from shapelint.reference.tables import check_network_table

LOCATION = Location("/net.py", None, 1, 1, 1, 2)
BILLION = 10**9


def create_table(layout, role, shape, examples="m"):
    layer = LayerRow(1, layout, "relu", (LayerValue(role, shape, "", LOCATION),), 0)
    return NetworkTable(LOCATION, (BILLION, "h"), examples, (layer,))


@pytest.mark.parametrize(
    ("layout", "role", "valid_shape", "invalid_shape"),
    [
        ("columns", "X", (BILLION, "m"), ("m", BILLION)),
        ("columns", "W", ("h", BILLION), (BILLION, "h")),
        ("columns", "dW", ("h", BILLION), ("h", BILLION + 1)),
        ("columns", "b", ("h", 1), ("h",)),
        ("columns", "db", ("h", 1), (1, "m")),
        ("rows", "W", (BILLION, "h"), ("h", BILLION)),
        ("rows", "b", ("h",), ("h", 1)),
        ("rows", "db", (1, "h"), ("m",)),
        ("rows-transposed", "dW", ("h", BILLION), (BILLION, "h")),
        ("rows-transposed", "dZ", ("m", "h"), ("h", "m")),
    ],
)
def test_layer_value_is_compared_with_its_law(layout, role, valid_shape, invalid_shape):
    assert [check.verdict for check in check_network_table(create_table(layout, role, valid_shape))] == [
        Verdict.CONFIRMED
    ]
    assert [check.verdict for check in check_network_table(create_table(layout, role, invalid_shape))] == [
        Verdict.BREAKS_LAW
    ]


@pytest.mark.parametrize("layout", ["columns", "rows"])
@pytest.mark.parametrize("role", ["b", "Z", "dA"])
def test_one_example_may_be_a_vector(layout, role):
    assert (
        next(check_network_table(create_table(layout, role, ("h",), examples=None))).verdict
        is Verdict.CONFIRMED
    )


def test_unrelated_symbol_is_not_checked():
    assert next(check_network_table(create_table("columns", "Z", ("h", "k")))).verdict is Verdict.NOT_CHECKED


def test_mismatch_on_wrongly_inferred_line_is_a_wrong_inference():
    (check,) = check_network_table(create_table("columns", "Z", ("m", "h")), {get_line_key(LOCATION)})
    assert check.verdict is Verdict.INFERRED_WRONGLY
    assert dict(check.sizes).keys() == {"h", "m"}


def test_sequence_batch_has_units_on_last_axis():
    assert (
        next(check_network_table(create_table("rows", "Z", (2, 6, "h"), None))).verdict is Verdict.CONFIRMED
    )
    assert (
        next(check_network_table(create_table("rows", "Z", (2, "h", 6), None))).verdict
        is not Verdict.CONFIRMED
    )
    assert next(check_network_table(create_table("rows", "Z", (2, 6, 1), None))).verdict is Verdict.BREAKS_LAW
