"""Tables of the interpreted program that lie outside the heap, and so are not rolled back."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from shapelint.dims.poly import Symbol
from shapelint.ir.nodes import Node
from shapelint.values.arrays import Array
from shapelint.values.containers import Dict
from shapelint.values.heap import HeapObject, Value
from shapelint.values.objects import Class, Function, Module


@dataclass(slots=True)
class LoopHistory:
    """What the earlier executions of a loop have shown. `Widener` defines the two flags."""

    visit_counts: Counter[tuple[Node | None, ...]] = field(default_factory=Counter)  # by call stack
    is_stationary: bool = False
    is_linear: bool = False


@dataclass(slots=True)
class CallHistory:
    """What the earlier calls of a function have shown."""

    steps: int = 0  # of its calls that were costly enough to skip
    uses_arrays: bool = False  # or it has other effects that make every call matter
    changes_only_arguments: bool = False
    last_cost: int = 0  # the steps of the latest call that was interpreted


@dataclass(slots=True, frozen=True)
class State:
    modules: dict[str, Module] = field(default_factory=dict)  # by path
    # By the importer's directory, the top-level name and the length of `search_path`.
    import_candidates: dict[tuple[str, str, int], list[Module | None]] = field(default_factory=dict)
    search_path: list[str] = field(default_factory=list)  # what the program added to `sys.path`
    call_histories: defaultdict[Node, CallHistory] = field(default_factory=lambda: defaultdict(CallHistory))
    call_log: list[Function] = field(default_factory=list)  # each call in the current entry point
    call_memos: dict[Node, Any] = field(default_factory=dict)  # the CallMemo of each function, likewise
    attribute_dicts: dict[int, Dict] = field(default_factory=dict)  # each `__dict__`, by its owner's id
    rank_symbols: dict[Symbol, Array] = field(default_factory=dict)  # the `.ndim` of each unranked array
    conditions: dict[Value, Any] = field(default_factory=dict)  # the Condition behind each undecided bool
    induction_symbols: set[Symbol] = field(default_factory=set)  # ints that a running loop changes
    # By the node and the trip count of each loop.
    loop_histories: dict[tuple[Node | None, int | None], LoopHistory] = field(default_factory=dict)
    # For each `for` loop that has run: whether it was costly, and neither selected nor created layers.
    may_abridge_loop: dict[Node | None, bool] = field(default_factory=dict)
    definitions: dict[Node | None, Function | Class] = field(default_factory=dict)  # of the main module
    rebound_globals: set[str] = field(default_factory=set)  # main module names that held different values
    # Variables of the modelled standard library, such as `sys.argv`, by dotted name. This one is on the heap.
    library_variables: HeapObject = field(default_factory=HeapObject)
    file_system: HeapObject = field(default_factory=HeapObject)  # on the heap too; see `file_system.py`

    def start_entry_point(self) -> None:
        self.loop_histories.clear()
        self.may_abridge_loop.clear()
        self.call_log.clear()
        self.call_memos.clear()
