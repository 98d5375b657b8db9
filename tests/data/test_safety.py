"""Malformed, oversized and out-of-bounds files give an unknown shape with a reason, and run nothing."""

import gzip
import io
import os
import pickle
import random
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from data_support import analyze_program, get_unknown_reason, infer_shape, write_files

from shapelint.datafiles import streams
from shapelint.datafiles.catalogue import FORMATS, read_content
from shapelint.ir.data import ArrayInfo, DataRequest, Unreadable
from shapelint.limits import Limits

MEMORY_CAP_BYTES = 200 * 2**20


def serialize(save, *args, **kwargs):
    stream = io.BytesIO()
    save(stream, *args, **kwargs)
    return stream.getvalue()


ARRAY = np.ones((30, 40))
SAFETENSORS_HEADER = b'{"W": {"dtype": "F32", "shape": [30], "data_offsets": [0, 120]}}'
BINARY_SAMPLES = [
    ("numpy", serialize(np.save, ARRAY)),
    ("numpy", serialize(np.savez, W=ARRAY)),
    ("pickle", pickle.dumps({"W": ARRAY})),
    ("matlab", serialize(scipy.io.savemat, {"W": ARRAY})),
    ("hdf5", (Path(__file__).parents[2] / "fixtures/data/train.h5").read_bytes()),
    ("safetensors", struct.pack("<Q", len(SAFETENSORS_HEADER)) + SAFETENSORS_HEADER + bytes(120)),
    ("bytes", struct.pack(">2I", 2049, 100) + bytes(100)),
]


def read_under_memory_cap(data, data_format, compression=""):
    tracemalloc.start()
    try:
        content = read_content(io.BytesIO(data), DataRequest(data_format, compression=compression))
        assert tracemalloc.get_traced_memory()[1] < MEMORY_CAP_BYTES
    finally:
        tracemalloc.stop()
    return content


class CreatesFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.parametrize(
    "expression", ["pickle.load(open('a.p', 'rb'))['W']", "np.load('a.npy', allow_pickle=True).item()['W']"]
)
def test_pickle_that_would_create_a_file_creates_none(tmp_path, expression):
    marker = tmp_path / "marker"
    document = {"W": ARRAY, "payload": CreatesFile(str(marker))}
    write_files(tmp_path, {"a.p": pickle.dumps(document), "a.npy": serialize(np.save, document)})
    assert infer_shape(tmp_path, f"result = {expression}") == ARRAY.shape
    assert not marker.exists()
    pickle.loads(pickle.dumps(document))["payload"].close()
    assert marker.exists()


def test_yaml_python_tag_is_not_constructed(tmp_path):
    marker = tmp_path / "marker"
    write_files(tmp_path, {"c.yaml": f"!!python/object/apply:os.mkdir ['{marker}']"})
    reason = get_unknown_reason(tmp_path, "yaml.unsafe_load(open('c.yaml'))")
    assert reason == "c.yaml is not a valid plain YAML file"
    assert not marker.exists()


@pytest.mark.parametrize(("data_format", "data"), BINARY_SAMPLES, ids=[name for name, _ in BINARY_SAMPLES])
def test_truncated_file_is_unreadable(data_format, data):
    assert not isinstance(read_content(io.BytesIO(data), DataRequest(data_format)), Unreadable)
    assert read_content(io.BytesIO(data[:-50]), DataRequest(data_format)) == Unreadable("is truncated")


@pytest.mark.parametrize(("data_format", "data"), BINARY_SAMPLES, ids=[name for name, _ in BINARY_SAMPLES])
def test_corrupted_file_never_raises_or_exceeds_the_memory_cap(data_format, data):
    rng, unreadable_count = random.Random(0), 0
    for _ in range(40):
        corrupted = bytearray(data)
        for _ in range(4):
            corrupted[rng.randrange(rng.choice([8, min(len(data), 1000)]))] = rng.choice([0, 1, 127, 255])
        unreadable_count += isinstance(read_under_memory_cap(bytes(corrupted), data_format), Unreadable)
    assert unreadable_count


@pytest.mark.parametrize("data_format", FORMATS)
def test_git_lfs_pointer_is_named(data_format):
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 12\n"
    assert "Git LFS pointer" in read_content(io.BytesIO(pointer), DataRequest(data_format)).reason


def create_yaml_merge_bomb():
    lines = [f"a{n}: &a{n} {{<<: [{', '.join([f'*a{n - 1}'] * 9)}]}}" for n in range(1, 20)]
    return "\n".join(["a0: &a0 {x: 1}", *lines]).encode()


def create_cyclic_pickle():
    document = []
    document.append(document)
    return pickle.dumps(document)


@pytest.mark.parametrize(
    ("data_format", "data", "expected"),
    [
        ("yaml", create_yaml_merge_bomb(), "expands to more than the limit"),
        ("yaml", b"a: 1\n" * 60_000, "larger than the limit of 256 KiB"),
        ("json", b"[" * 100 + b"]" * 100, "nested deeper than the limit"),
        ("toml", b"a = " + b"[" * 50_000, "nested too deeply"),
        ("pickle", create_cyclic_pickle(), "nested deeper than the limit"),
        ("pickle", b"N0" * 2000, "pickle opcodes"),
        ("pickle", b"\x80\x04\x8e" + struct.pack("<Q", 2**40) + b".", "is truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_past_a_limit_gives_the_limit(monkeypatch, data_format, data, expected):
    monkeypatch.setattr(Limits, "max_pickle_opcodes", 1000)
    assert expected in read_under_memory_cap(data, data_format).reason


@pytest.mark.parametrize("data_format", ["bytes", "pandas"])
def test_decompression_stops_at_the_limit(monkeypatch, data_format):
    monkeypatch.setattr(Limits, "max_scanned_bytes", 2 * streams.MIB)
    data = gzip.compress(b"1,2\n" * 2**18) * 1000
    assert read_under_memory_cap(data, data_format, "gzip") == Unreadable("is larger than the limit of 2 MiB")


def test_large_npy_is_read_by_its_header_alone(tmp_path, monkeypatch):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "u1", (2**16, 2**15))  # a sparse file of 2 GiB
    monkeypatch.setattr(Limits, "max_scanned_bytes", 1024)
    with open(tmp_path / "a.npy", "rb") as stream:
        assert read_content(stream, DataRequest("numpy")) == ArrayInfo((2**16, 2**15), "i")


def test_only_regular_files_inside_the_project_are_read(tmp_path):
    project = tmp_path / "project"
    write_files(tmp_path, {"outside.npy": BINARY_SAMPLES[0][1], "project/inside.npy": BINARY_SAMPLES[0][1]})
    (project / "link_in.npy").symlink_to("inside.npy")
    (project / "link_out.npy").symlink_to("../outside.npy")
    os.mkfifo(project / "pipe.npy")
    assert infer_shape(project, "result = np.load('link_in.npy')") == ARRAY.shape
    for name in ("link_out.npy", "../outside.npy"):
        assert get_unknown_reason(project, f"np.load('{name}')").endswith("is outside the project")
    assert get_unknown_reason(project, "np.load('pipe.npy')") == "pipe.npy is not a regular file"
    assert "URL" in get_unknown_reason(project, f"np.loadtxt('file://{project}/inside.npy')")


@pytest.mark.parametrize(
    "expression", ["json.load(open('a.txt'))", "np.loadtxt('a.txt')", "json.load(open('c.json'))['tokn']"]
)
def test_output_never_quotes_values(tmp_path, expression):
    write_files(tmp_path, {"a.txt": "hunter2", "c.json": '{"token": "hunter2"}'})
    report = analyze_program(tmp_path, f"result = np.tanh({expression})")
    assert report.findings or report.shapes[0].reason
    assert "hunter2" not in repr(report)
