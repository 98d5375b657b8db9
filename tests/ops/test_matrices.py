"""Many functions treat `np.matrix` specially. A shape function may be undecided on one, but not wrong."""

import os

import numpy as np
import pytest
from ops_breadth import BREADTH
from ops_draws import Draw
from ops_harness import call_or_catch, compare_call, describe_call, get_real_function

TRIALS = int(os.environ.get("SHAPELINT_TRIALS", "60"))


def convert_to_matrices(value, draw):
    """Return `value` with most arrays of rank 1 or 2 as matrices."""
    if isinstance(value, tuple | list):
        return type(value)(convert_to_matrices(item, draw) for item in value)
    is_convertible = isinstance(value, np.ndarray) and value.ndim in (1, 2)
    return np.asmatrix(value) if is_convertible and not draw.rarely() else value


def contains_matrix(value):
    return (
        any(map(contains_matrix, value)) if isinstance(value, tuple | list) else isinstance(value, np.matrix)
    )


def generate_matrix_calls(case):
    """Yield the calls of `case` that have a matrix argument and that NumPy accepts, with their results."""
    for name in case.dotted_names[:8]:
        function = get_real_function(name)
        for seed in range(TRIALS if function else 0):
            draw = Draw(f"{name} {seed}")
            args, kwargs = draw.arguments(case.arguments)
            args = convert_to_matrices(args, draw)
            if contains_matrix(args) and not isinstance(
                real := call_or_catch(function, args, kwargs), Exception
            ):
                yield name, args, kwargs, real


MATRIX_CASES = [case for case in BREADTH if next(generate_matrix_calls(case), None)]


def test_most_cases_have_a_valid_matrix_call():
    assert len(MATRIX_CASES) >= 0.75 * len(BREADTH)


@pytest.mark.parametrize("case", MATRIX_CASES, ids=lambda case: case.dotted_names[0])
def test_shape_function_matches_numpy_on_matrices(case):
    for name, args, kwargs, real in generate_matrix_calls(case):
        try:
            compare_call(name, args, kwargs, real)
        except AssertionError as error:
            error.add_note(describe_call(name, args, kwargs, real))
            raise
