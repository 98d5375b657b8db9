"""Array files and pickles, against the libraries that load them."""

import collections
import gzip
import json
import pickle
import random
import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from data_support import assert_exact, get_findings, infer_shape, run_program, write_files

HDF5_FIXTURE = Path(__file__).parents[2] / "fixtures/data/train.h5"
DTYPES = ["f4", ">f8", "i1", "u2", "i8", "?", "c8", "U3"]


def draw_array(rng):
    shape = [rng.randint(0, 40) for _ in range(rng.randint(1, 3))]
    return np.zeros(shape, rng.choice(DTYPES), order=rng.choice("CF"))


@pytest.mark.parametrize("seed", range(12))
def test_npy_and_npz_shapes_match_numpy(tmp_path, seed):
    rng = random.Random(seed)
    with open(tmp_path / "a.npy", "wb") as file:
        np.lib.format.write_array(file, draw_array(rng), version=rng.choice([(1, 0), (2, 0), (3, 0)]))
    rng.choice([np.savez, np.savez_compressed])(tmp_path / "b.npz", draw_array(rng), W=draw_array(rng))
    for expression in (
        "np.load('a.npy', mmap_mode=None)",
        "np.load('b.npz')['W']",
        "np.load('b.npz')['arr_0']",
    ):
        assert_exact(tmp_path, f"result = {expression}")


@pytest.mark.parametrize(
    "source",
    [
        "with np.load('w.npz') as f:\n    result = f['W'] @ f['V']",
        "f = np.load('w.npz')\nx = np.ones(3)\nfor name in f:\n    x = x @ f[name]\nresult = x",
        "f = np.load('w.npz')\nresult = f[f.files[-1]]\nf.close()",
        "def multiply(W, V):\n    return W @ V\nresult = multiply(**np.load('w.npz'))",
        "result = dict(np.load(open('w.npz', 'rb')))['V']",
        "f = np.load('w.npz')\nresult = f['U'] if 'U' in f else f.get('W')",
        "result = {k: v.T for k, v in np.load('w.npz').items()}['W']",
        "result = np.load('boxed.npy', allow_pickle=True).item()['W']",
        "first, result = np.load('ragged.npy', allow_pickle=True)",
    ],
)
def test_archive_keys_are_known(tmp_path, source):
    np.savez(tmp_path / "w.npz", W=np.ones((3, 4)), V=np.ones((4, 5)))
    np.save(tmp_path / "boxed.npy", {"W": np.ones((3, 4))})
    np.save(tmp_path / "ragged.npy", np.array([np.ones(2), np.ones((3, 4))], dtype=object))
    assert_exact(tmp_path, source)


@pytest.mark.parametrize("protocol", range(6))
def test_nested_pickle_shapes_match_pickle(tmp_path, protocol):
    rng = random.Random(protocol)
    shared = draw_array(rng)
    document = {
        "pair": (draw_array(rng), [shared, shared]),
        b"bytes": collections.OrderedDict(W=draw_array(rng)),
        3: [(np.ones((4, 1)), index) for index in range(300)],
        "size": 7,
        "scale": np.float32(2),
        "other": random.Random,
    }
    write_files(tmp_path, {"a.pkl.gz": gzip.compress(pickle.dumps(document, protocol))})
    for expression in (
        "d['pair'][0]",
        "d['pair'][1][1]",
        "d[b'bytes']['W']",
        "np.array([x for x, y in d[3]])",
        "np.zeros(d['size']) * d['scale']",
    ):
        assert_exact(tmp_path, f"d = pickle.load(gzip.open('a.pkl.gz'))\nresult = {expression}")


PYTHON_2_PICKLE = (
    b"(dp0\nS'data'\ncnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR"
    b"(I1\n(I1\nI2\ntcnumpy\ndtype\n(S'u1'\nI0\nI1\ntR(I3\nS'|'\nNNNI-1\nI-1\nI0\ntbI00\nS'\\xff\\x00'\ntbs."
)


@pytest.mark.parametrize(
    "source",
    [
        "result = pickle.load(open('a.p', 'rb'), encoding='latin1')['data']",
        "result = pickle.loads(open('a.p', 'rb').read(), encoding='bytes')[b'data']",
        "u = pickle._Unpickler(open('a.p', 'rb'))\nu.encoding = 'latin1'\nresult = u.load()['data']",
    ],
)
def test_python_2_pickle_keys_follow_the_encoding(tmp_path, source):
    write_files(tmp_path, {"a.p": PYTHON_2_PICKLE})
    assert_exact(tmp_path, source)


@pytest.mark.parametrize(
    ("document", "expression"),
    [
        (np.matrix(np.ones((2, 3))), "d[0]"),
        (np.zeros(4, dtype=[("x", "f4", (3,))]), "d['x']"),
        ([np.ones(size) for size in range(1, 300)], "d[5]"),
    ],
)
def test_pickled_value_with_other_rules_is_unknown(tmp_path, document, expression):
    write_files(tmp_path, {"a.p": pickle.dumps(document)})
    assert infer_shape(tmp_path, f"d = pickle.load(open('a.p', 'rb'))\nresult = {expression}") is None


def test_second_pickle_in_a_file_is_not_taken_for_the_first(tmp_path):
    write_files(tmp_path, {"a.p": pickle.dumps(np.ones(2)) + pickle.dumps(np.ones(3))})
    assert infer_shape(tmp_path, "f = open('a.p', 'rb')\npickle.load(f)\nresult = pickle.load(f)") is None


@pytest.mark.parametrize(
    "source",
    [
        "result = h5py.File('train.h5', 'r')['train_set_x'][:]",
        "with h5py.File('train.h5') as f:\n    result = np.array(f.get('/train_set_x'))",
        "f = h5py.File('train.h5')\nresult = f[list(f.keys())[0]][()]",
    ],
)
def test_hdf5_dataset_has_its_stored_shape(tmp_path, source):
    import pyfive

    write_files(tmp_path, {"train.h5": HDF5_FIXTURE.read_bytes()})
    expected = pyfive.File(HDF5_FIXTURE.open("rb"))["train_set_x"][:].shape
    assert len(expected) == 4
    assert infer_shape(tmp_path, "import h5py\n" + source) == expected


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
def test_matlab_shapes_match_scipy(tmp_path, options):
    variables = {"X": np.ones((5, 3)), "y": np.arange(5), "S": scipy.sparse.eye(3), "text": "abc"}
    scipy.io.savemat(tmp_path / "a.mat", variables, **options)
    for expression in (
        "loadmat('a.mat')['X']",
        "loadmat('a')['y']",
        "loadmat('a.mat', squeeze_me=True)['y']",
    ):
        assert_exact(tmp_path, f"from scipy.io import loadmat\nresult = {expression}")
    for name in ("S", "text"):
        assert infer_shape(tmp_path, f"import scipy.io\nresult = scipy.io.loadmat('a.mat')['{name}']") is None


@pytest.mark.parametrize(
    "source",
    [
        "from safetensors.numpy import load_file\nresult = load_file('m.safetensors')['fc.weight']",
        "from safetensors import safe_open\nwith safe_open('m.safetensors', framework='np') as f:\n"
        "    result = [f.get_tensor(key) for key in f.keys()][0]",
    ],
)
def test_safetensors_header_gives_shapes(tmp_path, source):
    tensor = {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}
    header = json.dumps({"__metadata__": {}, "fc.weight": tensor}).encode()
    write_files(tmp_path, {"m.safetensors": struct.pack("<Q", len(header)) + header + bytes(24)})
    assert infer_shape(tmp_path, source) == (2, 3)


@pytest.mark.parametrize(
    "source",
    [
        "result = np.frombuffer(gzip.open('x.gz').read(), np.uint8, offset=16).reshape(-1, 12)",
        "result = np.frombuffer(open('x', 'rb').read()[16:], dtype='B')",
        "result = np.fromfile('x', dtype='ubyte')[16:].reshape(-1, 3, 4)",
        "f = gzip.open('x.gz', 'rb')\nf.read(16)\nresult = np.frombuffer(f.read(24), dtype=np.uint8)",
        "f = open('x', 'rb')\nf.seek(16)\nresult = np.fromfile(f, np.int32)",
        "with open('x', 'rb') as f:\n    magic, n = struct.unpack('>II', f.read(8))\n"
        "    h, w = struct.unpack('>II', f.read(8))\n"
        "    result = np.fromfile(f, np.dtype(np.uint8).newbyteorder('>')).reshape(n, h * w)",
        "f = open('x', 'rb')\nsizes = [int.from_bytes(f.read(4), 'big') for _ in range(4)]\n"
        "result = np.zeros(sizes[1:])",
        "f = open('x', 'rb')\n"
        "read = lambda: np.frombuffer(f.read(4), np.dtype(np.uint32).newbyteorder('>'))[0]\n"
        "read()\nresult = np.zeros((read(), read()))",
        "result = np.zeros(struct.unpack_from('>3i', open('x', 'rb').read(), 4))",
    ],
)
def test_idx_shapes_match_numpy(tmp_path, source):
    images = struct.pack(">4I", 2051, 5, 3, 4) + bytes(60)
    write_files(tmp_path, {"x": images, "x.gz": gzip.compress(images)})
    assert_exact(tmp_path, source)


def test_bytes_outside_an_idx_header_are_never_sizes(tmp_path):
    write_files(tmp_path, {"x": struct.pack(">2I", 3, 4)})
    source = "result = np.zeros(struct.unpack('>2I', open('x', 'rb').read(8)))"
    assert run_program(tmp_path, source) == (3, 4)
    assert infer_shape(tmp_path, source) is None


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("np.load('w.npz')['w']", {1: "missing-key"}),
        ("pickle.load(open('w.p', 'rb'))['layer']['b']", {1: "missing-key"}),
        ("import h5py\nh5py.File('train.h5')['train/x']", {2: "missing-key"}),
        ("try:\n    np.load('w.npz')['w']\nexcept KeyError:\n    pass", {}),
        ("import contextlib\nwith contextlib.suppress(KeyError):\n    np.load('w.npz')['w']", {}),
        ("f = np.load('w.npz')\nif 'w' in f.files:\n    f['w']", {}),
        ("if input():\n    np.load('w.npz')['w']", {}),
        ("d = pickle.load(open('w.p', 'rb'))\nd['b'] = 1\nd['b']", {}),
        ("import plugin\nd = pickle.load(open('w.p', 'rb'))\nplugin.upgrade(d)\nd['b']", {}),
    ],
)
def test_missing_key_is_reported_only_where_it_must_raise(tmp_path, source, expected):
    np.savez(tmp_path / "w.npz", W=np.ones(3))
    write_files(tmp_path, {"w.p": pickle.dumps({"layer": {"W": 1}}), "train.h5": HDF5_FIXTURE.read_bytes()})
    assert get_findings(tmp_path, source) == expected
