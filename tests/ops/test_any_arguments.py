"""For any arguments, a shape function returns a well-formed value or raises MismatchError."""

import os
import random

import pytest
from ops_harness import assert_well_formed_error

from shapelint.dims.dim import SymbolicInt, create_inferred_dim, create_varying_dim
from shapelint.ops.catalogue import ATTRIBUTES, LIBRARIES, SHAPE_FUNCTIONS, register_library
from shapelint.ops.coerce import PARAMETER, to_array
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.registry import run_shape_function
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShape, UnrankedShapeValue
from shapelint.values.containers import (
    Dict,
    IterableValue,
    List,
    Range,
    SliceValue,
    UnknownStr,
    create_exact_items,
    create_repeated_items,
)
from shapelint.values.objects import External, OptionalValue

TRIALS = 5 * int(os.environ.get("SHAPELINT_TRIALS", "60"))
CONSTANTS = [None, None, True, False, 0.5, 3.0, -1.0, 1e300, float("inf"), float("nan"), 1j, ..., b"x"]
CONSTANTS += ["", "{", "same", "valid", "ij,jk", "r", "0,2", "fro", External("builtins.int")]


def draw_dim(draw):
    return draw.choice(
        [
            create_inferred_dim(),
            create_varying_dim(),
            *map(SymbolicInt, (0, 1, 1, 2, 2, 3, -1, -2, 10**9, 10**30)),
        ]
    )


def draw_array(draw):
    if draw.random() < 0.25:
        return Array(UnrankedShape(None))
    dims = tuple(
        draw.choice([create_inferred_dim(), *map(SymbolicInt, (0, 1, 2, 2, 3, 10**9))])
        for _ in range(draw.randint(0, 3))
    )
    return Array(dims, draw.choice(["f", "i", "b", ""]), len(dims) == 2 and draw.random() < 0.2)


def draw_value(cx, draw, depth=0):
    def items():
        return [draw_value(cx, draw, depth + 1) for _ in range(draw.randint(0, 3))]

    makers = [lambda: draw_array(draw), lambda: draw_dim(draw)] * 5 + [lambda: draw.choice(CONSTANTS)] * 3
    makers += [Unknown, UnknownStr, Dict, lambda: Unknown(None, PARAMETER, name="n")]
    makers += [
        lambda: UnrankedShapeValue(Array(UnrankedShape(None))),
        lambda: PandasValue((create_inferred_dim(), SymbolicInt(3))[: draw.randint(1, 2)]),
    ]
    makers += [lambda: Range(draw_dim(draw), draw_dim(draw), draw_dim(draw))]
    if depth < 2:
        makers += [lambda: tuple(items()), lambda: List(create_exact_items(items()))] * 2
        makers += [
            lambda: to_array(cx, tuple(draw_dim(draw) for _ in range(draw.randint(0, 3)))),
            lambda: List(create_repeated_items(draw_value(cx, draw, depth + 1), create_inferred_dim())),
            lambda: SliceValue(*(draw_value(cx, draw, 2) for _ in range(3))),
            lambda: OptionalValue(draw_array(draw)),
            lambda: IterableValue(
                draw.choice([SymbolicInt(2), create_inferred_dim()]), lambda _: draw_array(draw)
            ),
        ]
    return draw.choice(makers)()


def assert_well_formed(cx, value):
    if isinstance(value, Array | PandasValue):
        dims = value.dims if isinstance(value, PandasValue) else cx.shape(value)
        assert isinstance(dims, UnrankedShape) or all(
            isinstance(dim, SymbolicInt) and not isinstance(dim.size, float) for dim in dims
        )
    elif type(value) is tuple or isinstance(value, List):
        for item in value if type(value) is tuple else value.content.members:
            assert_well_formed(cx, item)


for _library in LIBRARIES:
    register_library(_library)
DISTINCT = {found.function.__code__: found for found in (*SHAPE_FUNCTIONS.values(), *ATTRIBUTES.values())}


@pytest.mark.parametrize("found", DISTINCT.values(), ids=lambda found: found.name)
def test_shape_function_accepts_arbitrary_arguments(found):
    code = found.function.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    required = code.co_argcount - 1 - len(found.function.__defaults__ or ())
    for seed in range(TRIALS):
        cx, draw = ShapeContext(), random.Random(seed)
        args = [draw_value(cx, draw) for _ in range(required + draw.choice([0, 0, 1, 2]))]
        kwargs = {name: draw_value(cx, draw) for name in names[len(args) :] if draw.random() < 0.2}
        try:
            result = run_shape_function(cx, found, args, kwargs)
        except MismatchError as error:
            assert_well_formed_error(error)
            continue
        for array in args:
            if isinstance(array, Array):
                try:
                    cx.bind_rank(array, draw.randint(0, 3))
                except UndecidedError:
                    continue
        assert_well_formed(cx, result)
