"""Calls of code that is not interpreted, and the libraries that are known to leave their arguments alone."""

from functools import lru_cache
from itertools import accumulate

from shapelint.interp.containers.iterators import buffer_items
from shapelint.interp.exception_classes import get_builtin_exception, may_catch_shape_error
from shapelint.interp.file_system import record_possible_writes
from shapelint.interp.interpreter import AFTER_FINDING, Interpreter
from shapelint.interp.invalidation import invalidate_callback_effects, invalidate_reachable
from shapelint.interp.protocols import Keywords
from shapelint.values.arrays import ERROR_VALUE, Array, Unknown
from shapelint.values.containers import IteratorValue
from shapelint.values.heap import Value
from shapelint.values.objects import External, Function

_PURE_BUILTINS = """
    abs all any ascii bin bool breakpoint bytearray bytes callable chr complex compile dict dir divmod
    enumerate filter float format frozenset getattr hasattr hash help hex id input int isinstance issubclass
    iter len list map max memoryview min object oct open ord pow print range repr reversed round set slice
    sorted str sum tuple type vars zip
"""
_PURE_MODULES = """
    _pickle abc argparse array ast base64 binascii bz2 calendar cmath codecs collections configparser
    contextlib copy copyreg cPickle csv cv2 dataclasses datetime decimal difflib dill dis einops enum
    fnmatch fractions functools gc getopt glob gzip h5py hashlib imageio inspect io IPython itertools jax
    joblib json locale logging loguru lzma math matplotlib numbers numpy optax optparse os pandas pathlib
    pickle PIL platform plotly pprint progressbar pylab pytest random.choices random.seed re rich scipy
    seaborn shelve shutil skimage sklearn statistics str string struct subprocess sys tabulate tarfile
    tempfile terminaltables textwrap time timeit tqdm traceback types typing unittest urllib uuid wandb
    warnings weakref yaml zipfile zlib
"""
# Modules and functions that change neither the size of a container nor the attributes of an argument.
_PURE_NAMES = frozenset([*(f"builtins.{name}" for name in _PURE_BUILTINS.split()), *_PURE_MODULES.split()])
# Pure in that sense, but they may store into the elements of an array.
_BUFFER_WRITERS = ("numpy.", "struct.", "builtins.memoryview")
_NEVER_CALL_BACK = ("pickle.", "dill.", "joblib.dump", "json.", "logging.", "inspect.", "numpy.save", "str.")
_ERROR_ASSERTIONS = ("pytest.raises", "numpy.testing.assert_raises")

# As the library of an unknown context manager: it was given an exception class, as `pytest.raises` is.
CATCHES_SHAPE_ERRORS = "contextlib.suppress.shape errors"
CATCHES_OTHER_ERRORS = "contextlib.suppress.other errors"


@lru_cache(maxsize=4096)
def is_pure(dotted_name: str) -> bool:
    prefixes = accumulate(dotted_name.split("."), lambda prefix, name: f"{prefix}.{name}")
    return not _PURE_NAMES.isdisjoint(prefixes) or get_builtin_exception(External(dotted_name)) is not None


def call_unknown(
    vm: Interpreter, description: str, library: str, args: list[Value], kwargs: Keywords
) -> Unknown:
    """Apply the worst effects of a call. `library` is the callee's dotted name, or "" if that is unknown."""
    vm.events.record_may_raise()
    if library == ERROR_VALUE:
        return Unknown(vm.site, AFTER_FINDING, ERROR_VALUE)
    values = [*args, *kwargs.values()]
    reason = f"the result of {description} is not known"
    has_array = False
    for value in values:
        if type(value) is IteratorValue and value.is_pending:
            buffer_items(vm, value)
        has_array = has_array or (type(value) is Array and value.shape != ())
    record_possible_writes(vm, library, values)
    if not is_pure(library):
        invalidate_reachable(vm, values)
    else:
        if not library.startswith(_NEVER_CALL_BACK):
            invalidate_callback_effects(vm, values)
        if library.startswith(_BUFFER_WRITERS):
            invalidate_reachable(vm, [arg for arg in args if isinstance(arg, Array)])
        has_array = has_array and library.startswith(("numpy.", "scipy."))
    if has_array and vm.site is not None:
        vm.events.record_unchecked(vm.site, f"{description} is not modelled")
    return Unknown(vm.site, reason, _classify_error_assertion(vm, library, values) or library)


def _classify_error_assertion(vm: Interpreter, library: str, arguments: list[Value]) -> str:
    """Return which errors the call expects, as `assertRaises(ValueError)` does, or "" if it expects none."""
    first = arguments[0] if arguments else None
    exceptions = first if type(first) is tuple else (first,)
    if not (library.startswith(_ERROR_ASSERTIONS) or any(map(get_builtin_exception, exceptions))):
        return ""
    # A function that is expected to raise is not checked as uncalled code.
    vm.events.called.update(value.node for value in arguments if isinstance(value, Function))
    catches = any(may_catch_shape_error(value) for value in arguments if isinstance(value, (External, tuple)))
    return CATCHES_SHAPE_ERRORS if catches or isinstance(first, Unknown) else CATCHES_OTHER_ERRORS
