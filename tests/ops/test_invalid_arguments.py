"""Each argument check against NumPy: a call that is reported must raise."""

import numpy as np
import pytest
from ops_cases import CASES
from ops_draws import Draw
from ops_harness import ShapeFunctionCall, call_or_catch, get_real_function

from shapelint.ops.arguments import MAX_POSITIONAL_COUNTS, get_checks
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.errors import MismatchError

SUSPECT_VALUES = [
    2.0,
    1,
    True,
    (2, 3),
    [(2, 3)],
    (2.0, 3),
    np.full(2, 2.0),
    np.zeros(1, int),
    np.ones((1, 2), int),
]
CASE_BY_NAME = {
    name: case for case in reversed(CASES) for name in case.dotted_names if get_real_function(name)
}
CHECKED_NAMES = [
    name
    for name in CASE_BY_NAME
    if name in SHAPE_FUNCTIONS and get_checks(name, SHAPE_FUNCTIONS[name].function)
]


def draw_valid_call(name):
    calls = (Draw(f"{name} {seed}").arguments(CASE_BY_NAME[name].arguments) for seed in range(60))
    return next(
        call for call in calls if not isinstance(call_or_catch(get_real_function(name), *call), Exception)
    )


@pytest.mark.parametrize("name", CHECKED_NAMES)
def test_reported_argument_raises_in_numpy(name):
    function = SHAPE_FUNCTIONS[name].function
    positional = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    (valid_args, valid_kwargs), reported_count = draw_valid_call(name), 0
    for parameter in get_checks(name, function):
        for value in SUSPECT_VALUES:
            args, kwargs = valid_args, dict(valid_kwargs)
            if parameter in positional[: len(args)]:
                args = [
                    value if key == parameter else arg for key, arg in zip(positional, args, strict=False)
                ]
            else:
                kwargs[parameter] = value
            if isinstance(error := ShapeFunctionCall().call(name, *args, **kwargs), MismatchError):
                reported_count += 1
                assert isinstance(call_or_catch(get_real_function(name), args, kwargs), Exception), (
                    error.message
                )
    assert reported_count


@pytest.mark.parametrize(("name", "max_count"), MAX_POSITIONAL_COUNTS.items())
def test_extra_positional_argument_is_reported(name, max_count):
    args = [np.ones((1, 1)), *[1] * max_count]
    assert isinstance(call_or_catch(get_real_function(name), args, {}), TypeError)
    assert "positional argument" in ShapeFunctionCall().call(name, *args).message
