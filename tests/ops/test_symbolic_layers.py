"""The arithmetic of convolution, pooling and attention holds for symbols, and axes keep their identity."""

import pytest

from shapelint.dims.dim import SymbolicInt, create_inferred_dim
from shapelint.dims.poly import floordiv
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError
from shapelint.ops.registry import run_shape_function
from shapelint.values.arrays import Array, UnrankedShape
from shapelint.values.containers import SliceValue

ALL, NONE = SliceValue(None, None, None), (SymbolicInt(0), SymbolicInt(0))


@pytest.fixture
def call():
    def run(name, *args, **kwargs):
        return run_shape_function(
            run.cx, SHAPE_FUNCTIONS.get(name) or SHAPE_FUNCTIONS[f"numpy.{name}"], args, kwargs
        )

    run.cx = ShapeContext()
    return run


def create_symbolic_dims(count):
    return [create_inferred_dim(low=1) for _ in range(count)]


def test_padded_convolution_with_sliding_windows(call):
    m, channels, height, width, filters, k, p = create_symbolic_dims(7)
    padded = call("pad", Array((m, channels, height, width)), (NONE, NONE, (p, p), (p, p)))
    windows = call("lib.stride_tricks.sliding_window_view", padded, (k, k), (SymbolicInt(2), SymbolicInt(3)))
    out = call("einsum", "nchwij,fcij->nfhw", windows, Array((filters, channels, k, k)))
    assert out.shape[:2] == (m, filters)
    assert [dim.size for dim in out.shape[2:]] == [n.size + 2 * p.size - k.size + 1 for n in (height, width)]


def test_strided_pooling(call):
    m, length = create_symbolic_dims(2)
    windows = call(
        "lib.stride_tricks.sliding_window_view", Array((m, length)), SymbolicInt(3), SymbolicInt(1)
    )
    pooled = call(
        "max",
        call("operator.getitem", windows, (ALL, SliceValue(None, None, SymbolicInt(2)))),
        SymbolicInt(-1),
    )
    assert pooled.shape[0] is m and pooled.shape[1].size == floordiv(length.size - 3, 2) + 1


def test_im2col_index_grid(call):
    channels, k, rows, columns = create_symbolic_dims(4)
    within = call("tile", call("repeat", call("arange", k), k), channels)
    across = call("repeat", call("arange", rows), columns)
    grid = call(
        "add",
        call("reshape", within, (SymbolicInt(-1), SymbolicInt(1))),
        call("reshape", across, (SymbolicInt(1), SymbolicInt(-1))),
    )
    assert [dim.size for dim in grid.shape] == [channels.size * k.size * k.size, rows.size * columns.size]


def test_heads_split_and_join(call):
    steps, heads, depth = create_symbolic_dims(3)
    packed = Array((steps, SymbolicInt(3 * heads.size * depth.size)))
    q, k, _ = call("split", packed, SymbolicInt(3), axis=SymbolicInt(-1)).content.head
    assert q.shape == k.shape and q.shape[0] is steps
    parts = call("split", q, heads, axis=SymbolicInt(-1))
    assert parts.content.each.shape[1].size == depth.size
    assert call("hstack", parts).shape[1].size == q.shape[1].size


def test_full_convolution_inverts_valid_correlation(call):
    side, k = create_symbolic_dims(2)
    out = call("scipy.signal.correlate2d", Array((side, side)), Array((k, k)), "valid")
    back = call("scipy.signal.convolve2d", out, Array((k, k)), "full")
    assert [dim.size for dim in back.shape] == [side.size] * 2
    with pytest.raises(MismatchError):
        call("tensordot", back, call("pad", Array((side, side)), SymbolicInt(1)))


def test_split_of_unranked_array_is_deferred(call):
    data = Array(UnrankedShape(None))
    first, _ = call("split", data, (SymbolicInt(100),)).content.head
    columns = call.cx.bind_rank(data, 2)[1]
    assert call.cx.dims(first)[1] is columns
