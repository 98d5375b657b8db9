"""Frames and series whose labels are not tracked, against pandas."""

import pandas
import pytest
from engine_support import analyze_program

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.context import ShapeContext
from shapelint.ops.pandas.tables import get_table_attribute
from shapelint.values.arrays import PandasValue, Unknown

EXACT = """
df.values; df.to_numpy(); df.shape; df.size; df.ndim; df.T; df.transpose(); df.a; df['a']; df[['a', 'b']]
df[1:3]; df.a[:2]; df.a.values; df.iloc[0]; df.iloc[:, :-1]; df.iloc[:, -1]; df.iloc[1:, [0, 2]]
df.iloc[[0, 0]]; df.iloc[np.arange(3), 1]; df.loc[:, 'a']; df.loc[:, ['a']]; df.loc[2]
df.drop('a', axis=1); df.head(2); df.head(); df.drop(['a', 'b'], axis='columns'); df.drop(columns=['a'])
df.astype(float); df.fillna(0); df.a.map(abs); df.sample(frac=1).reset_index(drop=True); df.mean()
df.sum(axis=1); df.a.max(); df.a.to_frame(); df - df.mean(); df.pop('a'); df / 255; df.a - df.b; df.a > 2
concat([df, df.a], axis=1); concat([df, df]); concat([df.a, df.b])
"""
DATA_DEPENDENT = """
df[df.a > 2]; df.loc[1:3]; df.loc[:, 'a':'b']; df.loc[df.a > 2, 'b']; df.drop(0); df.dropna()
df.sample(2); df.a - df.a[:2]; df.iloc[[True, False] * 3]; df.iloc[0, 0]; np.zeros(df.a.nunique())
df.groupby('a').sum()
df.columns; df.drop(columns=['z'], errors='ignore'); df.reset_index(); concat([df.a, df.a[:2]], axis=1)
concat([df.a, df.b, df])
"""
MUTATIONS = """
df['z'] = 1; df['a'] = 1; del df['a']; df.loc[9] = 1; df.loc[:, 'z'] = 1; df.iloc[0] = 1; df.pop('a')
df.insert(0, 'z', 1); df.drop('a', axis=1, inplace=True); df.reset_index(inplace=True)
df.fillna(0, inplace=True)
"""
PRELUDE = """
import numpy as np, pandas as pd
from pandas import concat
df = pd.DataFrame(np.arange(18.0).reshape(6, 3), columns=["a", "b", "c"])
"""


def split_cases(text):
    return text.strip().replace("\n", "; ").split("; ")


def is_inferred_exactly(program):
    """Assert that no size inferred for `result` is wrong, and return whether all are known."""
    source = f"{PRELUDE}{program}\narray = np.expand_dims(np.array(result), 0)"
    scope = {}
    exec(source, scope)
    expected = scope["array"].shape
    row = next((row for row in analyze_program(source, shapes=True).shapes if row.name == "array"), None)
    shape = row and row.shapes[0]
    if shape is not None and "..." not in shape:
        assert all(size == real for size, real in zip(shape, expected, strict=True) if isinstance(size, int))
    return shape == expected


@pytest.mark.parametrize("expression", split_cases(EXACT))
def test_shape_matches_pandas(expression):
    assert is_inferred_exactly(f"result = {expression}")


@pytest.mark.parametrize("expression", split_cases(DATA_DEPENDENT))
def test_shape_that_depends_on_labels_or_data_is_unknown(expression):
    assert not is_inferred_exactly(f"result = {expression}")


@pytest.mark.parametrize("statement", split_cases(MUTATIONS))
def test_mutation_leaves_no_stale_size(statement):
    is_tracked = any(word in statement for word in ("iloc", "fillna", "pop", "del", "drop"))
    assert is_inferred_exactly(f"{statement}\nresult = df") == is_tracked


def test_no_frame_member_is_taken_for_a_column():
    cx, table = ShapeContext(), PandasValue((SymbolicInt(2), SymbolicInt(3)))
    for name in dir(pandas.DataFrame):
        value = get_table_attribute(cx, table, name)
        assert not (isinstance(value, PandasValue) and len(value.dims) == 1), name
        assert not isinstance(value, Unknown) or value.library == "pandas"
