from shapelint.analysis.merge import merge_results
from shapelint.findings.model import Edit, Finding, Fix, Label, Location
from shapelint.findings.results import (
    EntryPointResult,
    FileResult,
    LayerRow,
    LayerValue,
    NetworkTable,
    ShapeRow,
)
from shapelint.findings.shape_text import ShapeDescription
from shapelint.project.disk import Dependencies
from shapelint.project.record import Record, decode_record, encode_record

HERE = Location("/lib.py", None, 2, 5, 2, 9)
LAYER = LayerRow(1, "columns", "relu", (LayerValue("W", (3, "d"), "(3, d)", HERE),), "3*d", HERE)
NETWORK = NetworkTable(HERE, ("d", 3), "m", (LAYER,), any_depth=True)


def result(path, *entry_point_results, called=()):
    return FileResult(path, entry_point_results, called, (), ())


def test_real_call_supersedes_synthetic_call():
    synthetic = result("/lib.py", EntryPointResult("lib.f", (Finding("rule", "warning", "assumed", HERE),)))
    assert len(merge_results([synthetic]).findings) == 1
    assert merge_results([synthetic, result("/main.py", called=("lib.f",))]).findings == []


def test_first_entry_wins_among_findings_at_one_location():
    first, second = Finding("z", "warning", "from a", HERE), Finding("y", "error", "from b", HERE)
    note = Finding("x", "note", "", HERE)
    results = [
        result("/b.py", EntryPointResult("", (second, note))),
        result("/a.py", EntryPointResult("", (first, note))),
    ]
    assert merge_results(results).findings == [note, first]


def test_shapes_networks_and_counts_are_merged():
    known, unknown = (
        ShapeRow(
            HERE,
            2,
            "Z",
            ((3, "m"),),
            "(3, m)",
            descriptions=(ShapeDescription(("3", "m"), ("3", "m"), False),),
        ),
        ShapeRow(HERE, 2, "Z", (None,), "?", "why"),
    )
    report = merge_results(
        [
            result("/a.py", EntryPointResult("", (), (known,), (NETWORK,))),
            result("/b.py", EntryPointResult("", (), (known, unknown), (NETWORK,))),
        ]
    )
    assert report.shapes == [known._replace(shapes=((3, "m"), None), reason="why")]
    assert report.networks == [NETWORK]


def test_record_round_trips_through_json():
    label = Label(HERE, "é \udcff")
    finding = Finding(
        "r", "error", "m", HERE, (label,), (label,), "c", "h", Fix("f", Edit(HERE, "a", "b"), True)
    )
    row = ShapeRow(HERE, 2, "Z", ((3, "m", None), (), None), "text", "why", HERE)
    entry_point = EntryPointResult("f", (finding,), (row,), (NETWORK,))
    record = Record(
        result("/a.py", entry_point, called=("g",)), Dependencies({"a": "1"}, {"b": True}, {}, {}), [label]
    )
    assert repr(decode_record(encode_record(record))) == repr(record)
