"""Compares every shape function with NumPy. SHAPELINT_TRIALS sets the number of calls per case and name."""

import os

import numpy as np
import pytest
from ops_cases import CASES
from ops_harness import assert_case_matches, get_real_function

TRIALS = int(os.environ.get("SHAPELINT_TRIALS", "60"))
ROWS = [(name, case) for case in CASES for name in case.dotted_names]


@pytest.mark.parametrize(("name", "case"), ROWS, ids=[name for name, _ in ROWS])
def test_shape_function_matches_numpy(name, case):
    function = get_real_function(name)
    if function is None or np.lib.NumpyVersion(np.__version__) < case.since:
        pytest.skip("not in this version of NumPy")
    assert_case_matches(name, function, case, TRIALS * (10 if case.prefix == "operator" else 1))
