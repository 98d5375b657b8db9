"""Recognizes parameters that one branch initializes and the other loads, with the shapes that were saved."""

import re

from shapelint.limits import LIMITS
from shapelint.network.parameters import Parameters, has_weight_name
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.containers import Dict, List
from shapelint.values.heap import Value
from shapelint.values.objects import Instance

# Matches resolved library names.
_READERS = re.compile(r"(?:numpy|c?[pP]ickle|_pickle|dill|joblib|json)\.load|h5py\.File|scipy\.io\.loadmat")
_BIAS_NAME = re.compile(r"[bB](?:[a-z]?\d*|_\w+)$|.*[bB]ias")
_CONVERSIONS = ("load", "array", "asarray", "astype", "copy")


def is_read_from_file(value: Value) -> bool:
    """Return whether `value` has an unknown shape and came from a file reader."""
    if isinstance(value, Array) and isinstance(value.shape, UnrankedShape):
        sources = value.arguments[:1] if value.op in _CONVERSIONS else ()
        return value.op in ("loadtxt", "genfromtxt") or any(map(is_read_from_file, sources))
    return isinstance(value, Unknown) and not value.formula and bool(_READERS.match(value.library))


def holds_parameters(value: Value, parameters: Parameters) -> bool:
    """Return whether `value` is or contains an allocated parameter.

    Before its first use, only its name tells a parameter from sample data, whose replacement from a file
    may have any shape.
    """
    pending = [value]
    for item in pending:
        if isinstance(item, Array):
            is_named = has_weight_name(item) or _BIAS_NAME.match(item.name)
            if parameters.is_allocated(item) and (is_named or parameters.is_registered(item)):
                return True
        elif isinstance(item, (List, Dict, Instance)) and len(pending) < LIMITS.max_searched_values:
            pending += item.content.members if isinstance(item, List) else item.values()
    return False
