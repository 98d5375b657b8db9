"""Which file a path refers to, and what a file holds after the program writes it."""

import numpy as np
import pytest
from data_support import assert_exact, get_unknown_reason, infer_shape, write_files


def save_array(path, shape):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.zeros(shape))


@pytest.mark.parametrize(
    "statements",
    [
        "path = './data/train.npy'",
        "split = 'train'; path = f'data/{split}.npy'",
        "path = os.path.join(os.path.dirname(os.path.abspath(__file__)), 'data', '%s.npy' % 'train')",
        "path = Path(__file__).resolve().parent / 'data' / 'train.npy'",
        "path = Path('data/a/b').parents[1].joinpath('train.txt').with_suffix('.npy').open('rb')",
        "path = Path('data').parent / 'data' / (Path('x/train.csv').stem + '.npy')",
        "os.chdir('data'); path = 'train.npy'",
        "import argparse; p = argparse.ArgumentParser(); p.add_argument('--data', type=Path, default='data');"
        "path = p.parse_args([]).data / 'train.npy'",
    ],
)
def test_path_resolves_as_in_python(tmp_path, statements):
    save_array(tmp_path / "data/train.npy", (2, 3))
    assert_exact(tmp_path, f"from pathlib import Path\n{statements}\nresult = np.load(path)")


def test_working_directory_is_the_scripts_or_the_root(tmp_path):
    source = "result = np.load('x.npy')"
    save_array(tmp_path / "x.npy", (2, 3))
    assert infer_shape(tmp_path, source, "src/main.py") == (2, 3)
    save_array(tmp_path / "src/x.npy", (4, 5))
    assert infer_shape(tmp_path, source, "src/main.py") is None
    (tmp_path / "x.npy").unlink()
    assert infer_shape(tmp_path, source, "src/main.py") == (4, 5)


def test_unknown_working_directory_gives_unknown_shape(tmp_path):
    save_array(tmp_path / "x.npy", (2, 3))
    assert infer_shape(tmp_path, "os.chdir(input())\nresult = np.load('x.npy')") is None


def test_missing_file_is_named(tmp_path):
    assert get_unknown_reason(tmp_path, "np.load('data/x.npz')['X']") == "data/x.npz is missing"
    assert get_unknown_reason(tmp_path, "np.loadtxt('x.txt')") == "x.txt is missing"


@pytest.fixture
def stale_files(tmp_path):
    save_array(tmp_path / "x.npy", (9, 9))
    np.savez(tmp_path / "x.npz", W=np.zeros((9, 9)))
    write_files(tmp_path, {"x.p": b"(lp0\n.", "x.json": '{"n": 9}', "x.txt": "9 9\n9 9\n"})
    return tmp_path


@pytest.mark.parametrize(
    "source",
    [
        "np.save('x', np.ones((2, 3)))\nresult = np.load('./x.npy')",
        "np.savez('x', W=np.ones((2, 3)))\nresult = np.load('x.npz')['W']",
        "layers = [np.ones(2)]\nwith open('x.p', 'wb') as f:\n    pickle.dump(layers, f)\n"
        "layers[0] = np.ones(5)\nresult = pickle.load(open('x.p', 'rb'))[0]",
        "with open('x.json', 'w') as f:\n    json.dump({'n': 2}, f)\n"
        "result = np.ones(json.load(open('x.json'))['n'])",
        "np.savetxt('x.txt', np.ones((1, 3)))\nresult = np.loadtxt('x.txt')",
        "np.savetxt('x.txt', np.ones((1, 3)), delimiter=',')\n"
        "result = np.loadtxt('x.txt', delimiter=',', usecols=(0, 2))",
        "result = np.load('x.npy')\nnp.save('x.npy', np.ones(2))",
    ],
)
def test_written_file_has_the_written_shape(stale_files, source):
    assert_exact(stale_files, source)


@pytest.mark.parametrize(
    "write",
    [
        "if input():\n    np.save('x.npy', np.ones(2))",
        "np.save(input(), np.ones(2))",
        "open('x.npy', 'wb').write(b'')",
        "import shutil\nshutil.copy('y.npy', 'x.npy')",
        "import tool\ntool.convert('raw.csv', 'x.npy')",
        "import tool\nnp.savez('x.npy', **tool.arrays())",
    ],
)
def test_file_that_may_have_been_written_is_unknown(stale_files, write):
    assert infer_shape(stale_files, f"{write}\nresult = np.load('x.npy')") is None


def test_file_that_is_created_if_missing_has_the_written_shape(tmp_path):
    source = "if not os.path.exists('x.npy'):\n    np.save('x.npy', np.ones(2))\nresult = np.load('x.npy')"
    assert_exact(tmp_path, source)


def test_readable_checkpoint_is_not_assumed_to_match_fresh_weights(stale_files):
    source = "W = np.load('x.npz')['W'] if input() else np.random.randn(2, 3)\nresult = W @ np.ones(9)"
    assert infer_shape(stale_files, source) is None
