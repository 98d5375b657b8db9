"""An array of ints that was changed in place is not taken for its old values."""

import pytest
from engine_support import analyze_program

# Each turns `s[0]` from 4 into 5.
CHANGES = [
    "s[0] = 5",
    "s += 1",
    "v = s[:1]; v += 1",
    "v = s[:1]; v[0] = 5",
    "s[:1][0] = 5",
    "s.fill(5)",
    "np.put(s, 0, 5)",
    "s.put(0, 5)",
    "np.copyto(s, 5)",
    "s.flat[0] = 5",
    "np.add(s, 1, out=s)",
    "np.add(s, 1, s)",
    "np.add.at(s, [0], 1)",
    "s[s == 4] = 5",
    "s.__setitem__(0, 5)",
    "s.__iadd__(1)",
    "np.putmask(s, s == 4, 5)",
    "np.place(s, s == 4, 5)",
    "np.put_along_axis(s, np.array([0]), 5, 0)",
    "s.T[0] = 5",
    "s.ravel()[0] = 5",
    "s.reshape(-1, 1)[0] = 5",
    "np.asarray(s)[0] = 5",
    "t = s; s = np.asarray(t); t[0] = 5",
    "s.view()[0] = 5",
    "np.clip(s, 5, 9, out=s)",
    "s.clip(5, 9, s)",
    "np.cumsum(np.array([5, 1]), out=s)",
    "s[:] = 5",
    "s[...] += 1",
    "s[0] += 1",
    "s[0], s[1] = 5, 5",
    "operator.setitem(s, 0, 5)",
    "operator.iadd(s, 1)",
    "s = np.array([4, 5]); s[::-1].sort()",
    "(s if sys.argv[0] else np.array([1, 1]))[0] = 5",
    "[s, np.array([1, 1])][0 if sys.argv else 1][0] = 5",
    "t = s; s += 1; s = t",
    "np.dot(np.eye(2, dtype=int), np.array([5, 5]), out=s)",
    "np.take([5, 5], [0, 1], out=s)",
    "whole = np.array([4, 4]); s = whole[1:]; whole[1] = 5",
    "memoryview(s)[0] = 5",
    "s.data[0] = 5",
    "np.frombuffer(s, int)[0] = 5",
    "for x in np.nditer(s, op_flags=['readwrite']): x[...] = 5",
    "np.lib.stride_tricks.as_strided(s, (1,), (8,))[0] = 5",
    "np.split(s, 2)[0][0] = 5",
    "np.array_split(s, 2)[0][0] = 5",
    "np.hsplit(s, 2)[0][0] = 5",
    "np.swapaxes(s, 0, 0)[0] = 5",
    "np.moveaxis(s, 0, 0)[0] = 5",
    "np.flipud(s)[1] = 5",
    "s.real[0] = 5",
    "np.real(s)[0] = 5",
    "np.einsum('i->i', s)[0] = 5",
    "np.array(s, copy=False)[0] = 5",
    "s.astype(int, copy=False)[0] = 5",
    "np.asmatrix(s)[0, 0] = 5",
    "np.atleast_3d(s)[0] = 5",
    "np.require(s)[0] = 5",
    "np.lib.stride_tricks.sliding_window_view(s, 1, writeable=True)[0] = 5",
    "np.rollaxis(s,0)[0] = 5",
    "np.asfortranarray(s)[0] = 5",
    "np.broadcast_arrays(s, s)[0][0] = 5",
    "np.ma.array(s)[0] = 5",
    "for row in s.reshape(2, 1): row[0] = 5",
    "np.fill_diagonal(s.reshape(1, 2), 5)",
    "import struct; struct.pack_into('q', s, 0, 5)",
    "a, b = s.reshape(2, 1); a[0] = 5",
    "s.view(np.int64)[0] = 5",
    "np.atleast_1d(s, s)[0][0] = 5",
]


def program(change):
    start = "import operator, sys\nimport numpy as np\ns = np.array([4, 4])"
    return f"{start}\n{change}\nnp.zeros(s[0]) @ np.zeros(5)\n"


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_raises_no_false_alarm(change):
    exec(program(change), {})
    assert not analyze_program(program(change)).findings


@pytest.mark.parametrize(
    "harmless",
    [
        "print(s)",
        "t = s.tolist()",
        "t = np.array(s); t[0] = 5",
        "t = np.arange(9)[s]; t[0] = 5",
        "t = np.zeros(s, int); t[0] = 5",
        "t = s[1:]",
        "t = s + 1; t[0] = 5",
        "t = s.copy(); t[0] = 5",
    ],
)
def test_what_changes_nothing_keeps_the_catch(harmless):
    assert [finding.rule for finding in analyze_program(program(harmless)).findings] == ["matmul-mismatch"]
