"""Every public NumPy callable and ndarray method is modelled, or is listed here as knowingly unknown."""

import numpy as np
from ops_cases import CASES

from shapelint.ops.catalogue import ATTRIBUTES, SHAPE_FUNCTIONS

NAMESPACES = {
    "numpy": [np],
    "numpy.ndarray": [np.ndarray],
    "numpy.linalg": [np.linalg],
    "numpy.fft": [np.fft],
    "numpy.random": [np.random, np.random.Generator],
    "numpy.lib.stride_tricks": [np.lib.stride_tricks],
}
# They call the program's own functions or change an array in place, so they are modelled in `interp`.
INTERPRETED = "shape ndim size isscalar vectorize apply_along_axis ndarray.resize ndindex nditer finfo iinfo"
UNKNOWN = {
    "the result is no array": """
        array2string array_repr array_str base_repr binary_repr broadcast can_cast common_type einsum_path
        errstate fft.test flatiter format_float_positional format_float_scientific frompyfunc
        get_include get_printoptions getbufsize geterr geterrcall info iscomplexobj isdtype isfortran
        isrealobj issubdtype iterable linalg.LinAlgError linalg.test may_share_memory min_scalar_type
        mintypecode ndarray.dump ndarray.dumps ndarray.setfield ndarray.setflags ndarray.tobytes
        ndarray.tofile ndenumerate nested_iters poly1d printoptions promote_types
        random.BitGenerator random.MT19937 random.PCG64 random.PCG64DXSM random.Philox random.SFC64
        random.SeedSequence random.bytes random.get_bit_generator random.get_state random.seed
        random.set_bit_generator random.set_state random.spawn random.test result_type save savetxt savez
        savez_compressed set_printoptions setbufsize seterr seterrcall shares_memory show_config
        show_runtime test typename ufunc
    """,
    "types, dates, strings and records": """
        busday_count busday_offset busdaycalendar byte bytes_ cdouble character clongdouble complex256
        complexfloating csingle datetime64 datetime_as_string datetime_data dtype flexible float128 floating
        generic inexact integer is_busday isnat long longlong number object_ recarray record short
        signedinteger str_ timedelta64 ubyte uintc uintp ulong ulonglong unsignedinteger ushort void
    """,
    "the shape depends on data or on a callback": """
        apply_over_axes from_dlpack fromfunction fromregex load mask_indices memmap poly polyadd polyder
        polydiv polyint polymul polysub roots trim_zeros
    """,
    "network code seldom uses them": """
        bmat histogram2d histogram_bin_edges histogramdd lexsort
        linalg.tensorinv linalg.tensorsolve ndarray.byteswap ndarray.getfield packbits
        random.multivariate_hypergeometric real_if_close require sort_complex unique_all unique_inverse
        unwrap
    """,
}
LISTED = {f"numpy.{name}" for names in (INTERPRETED, *UNKNOWN.values()) for name in names.split()}
PUBLIC = {
    f"{prefix}.{name}"
    for prefix, homes in NAMESPACES.items()
    for home in homes
    for name in dir(home)
    if not name.startswith("_") and callable(getattr(home, name))
}


def test_each_public_callable_is_modelled_or_listed():
    assert sorted(PUBLIC - SHAPE_FUNCTIONS.keys() - LISTED) == []


def test_each_listed_name_exists():
    assert sorted(LISTED - PUBLIC) == []


def test_no_listed_name_has_a_shape_function():
    assert sorted(LISTED & SHAPE_FUNCTIONS.keys()) == []


def test_at_least_300_are_modelled():
    assert len(PUBLIC & SHAPE_FUNCTIONS.keys()) >= 300


def test_each_shape_function_has_a_case():
    tried = {name for case in CASES for name in case.dotted_names}
    assert [
        name for name in (*SHAPE_FUNCTIONS, *ATTRIBUTES) if name.startswith("numpy.") and name not in tried
    ] == []
