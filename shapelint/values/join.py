"""The join of two abstract values, and the partial order that it respects.

What differs becomes unknown, so no combination of values that the program cannot have is ever reported.
"""

from collections.abc import Callable, Iterable
from typing import cast

from shapelint.dims.constraints import ConstraintStore
from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.dims.poly import IntExpr, Kind, Symbol, get_bounds, get_single_symbol, get_symbols
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array, Dims, PandasValue, Unknown, UnrankedShape, create_scalar
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    Items,
    List,
    UnknownStr,
    create_exact_items,
)
from shapelint.values.heap import ABSENT, HeapObject, Value
from shapelint.values.objects import Class, External, Function, Instance, OptionalValue, Partial
from shapelint.values.role_hooks import RoleHooks

_CALLABLES = (Function, Partial, Class, External, Instance)
_CONTAINERS = (List, Dict, Instance, Items)
DIFFERS = "it differs from one branch or iteration to another"


class Joiner:
    def __init__(
        self, constraints: ConstraintStore, bindings: HeapObject, charge: Callable[[int], None]
    ) -> None:
        """`charge` is called with the cost of a join, in steps."""
        self.constraints, self.bindings, self._charge = constraints, bindings, charge
        self.roles = RoleHooks()
        self.is_lasting = False  # what is joined is kept in the program's variables, as after a branch
        # By allocation id: the lasting joins that an object is an operand of.
        self.covers: dict[int, tuple[HeapObject, ...]] = {}
        self._copies_containers = False
        self._visit_count = 0
        # Objects refer to each other, so each walk remembers the pairs of allocation ids that it has met.
        self._joined_pairs: dict[tuple[int, int], HeapObject] = {}
        self._compared_pairs: dict[tuple[int, int], int] = {}  # with the least depth at which it did

    def get_known_dims(self, array: Array) -> Dims | None:
        shape = self.bindings.get(array.shape) if isinstance(array.shape, UnrankedShape) else array.shape
        return cast("Dims", shape) if isinstance(shape, tuple) else None

    def join_all(self, values: Iterable[Value]) -> Value:
        result: Value = ABSENT
        for value in values:
            result = value if result is ABSENT or result is value else self.join(result, value)
        return result

    def materialize_element(self, summary: Value) -> Value:
        """Return a copy of `summary` that stands for one of its objects, so that a write is a weak update."""
        self._copies_containers = True
        member = self.join(summary, summary)
        self._copies_containers = False
        return member

    def join(self, a: Value, b: Value, depth: int = 0) -> Value:
        """Return a value that subsumes both `a` and `b`. ABSENT is the identity."""
        if not depth and self._joined_pairs:
            self._joined_pairs.clear()
        if (a is b and not (self._copies_containers and isinstance(a, _CONTAINERS))) or b is ABSENT:
            return a
        if a is ABSENT:
            return b
        if self._exceeds_limits(depth):
            return _create_unknown_join(a, b)
        for loaded, initialized in ((a, b), (b, a)) if self.is_lasting else ():
            if self.roles.is_checkpoint_of(loaded, initialized):
                return initialized
        if a is None or b is None or isinstance(a, OptionalValue) or isinstance(b, OptionalValue):
            inner = self.join(_strip_none(a), _strip_none(b), depth)
            return inner if isinstance(inner, Unknown) else OptionalValue(inner)
        if type(a) is Unknown or type(b) is Unknown:
            return _create_unknown_join(a, b)
        if isinstance(a, SymbolicInt) and isinstance(b, SymbolicInt):
            return self.join_dims(a, b)
        if isinstance(a, Array) and isinstance(b, Array):
            return self._join_arrays(a, b)
        if isinstance(a, Items) and isinstance(b, Items):
            return self._join_items(a, b, depth)
        if isinstance(a, List) and isinstance(b, List):
            joined = List(self._join_items(a.content, b.content, depth), a.kind)
            self._link_aliases(joined, a, b)
            return joined
        if type(a) is tuple and type(b) is tuple and len(a) == len(b):
            return tuple(self.join(x, y, depth + 1) for x, y in zip(a, b, strict=True))
        if isinstance(a, Dict) and isinstance(b, Dict):
            return self._join_objects(Dict(a.factory), a, b, depth)
        if isinstance(a, Instance) and isinstance(b, Instance) and a.cls is b.cls:
            return self._join_objects(Instance(a.cls), a, b, depth)
        if isinstance(a, PandasValue) and isinstance(b, PandasValue) and len(a.dims) == len(b.dims):
            dims, labels = (
                tuple(map(self.join_dims, a.dims, b.dims)),
                a.labels if a.labels == b.labels else None,
            )
            return PandasValue(dims, labels, a.nested_labels | b.nested_labels)
        if _is_same_constant(a, b):
            return a
        if isinstance(a, (str, UnknownStr)) and isinstance(b, (str, UnknownStr)):
            return UnknownStr()
        if _is_number(a) and _is_number(b):
            return create_scalar("b" if isinstance(a, bool) and isinstance(b, bool) else "")
        return _create_unknown_join(a, b)

    def _exceeds_limits(self, depth: int) -> bool:
        """Count one visit, and return whether the walk must stop. Shared parts can make it exponential."""
        self._visit_count = self._visit_count + 1 if depth else 0
        if self._visit_count % 16 == 15:
            self._charge(1)
        return depth > LIMITS.max_join_depth or self._visit_count > LIMITS.max_join_visits

    def join_dims(self, a: SymbolicInt, b: SymbolicInt) -> SymbolicInt:
        if a is b or self.constraints.equal(a.size, b.size):
            return b
        low = min(get_bounds(self.constraints.resolve(dim.size))[0] for dim in (a, b))
        nominal_value = self.constraints.nominal_value(a.size)
        if isinstance(nominal_value, int) and nominal_value == self.constraints.nominal_value(b.size):
            return SymbolicInt(
                Symbol(Kind.VARYING, "", b.site, low, nominal_value=nominal_value).size, b.site
            )
        symbol = Symbol(Kind.VARYING, "", b.site, min(low, 1) if low >= 0 else float("-inf"))
        if self.is_lasting:
            left, right = (_get_candidates(self.constraints.resolve(dim.size)) for dim in (a, b))
            if left and right and len(left | right) <= LIMITS.max_join_alternatives:
                symbol.candidates = left | right
        return SymbolicInt(symbol.size, b.site)

    def _join_arrays(self, a: Array, b: Array) -> Array:
        joined = b.__copy__()
        joined.identity = b.identity if a.identity == b.identity else None
        joined.known_elements = joined.as_size = None
        joined.evidence = min(a.evidence, b.evidence)
        if a.has_known_elements or b.has_known_elements:
            joined.possible_views = [a, b] if b.shape != () else None
        if a.kind != b.kind:
            joined.kind = ""
        if a.classes is not b.classes:
            joined.classes = None
        if a.shape is b.shape and a.is_matrix == b.is_matrix:
            return joined
        left, right = self.get_known_dims(a), self.get_known_dims(b)
        if left is None or right is None or len(left) != len(right) or a.is_matrix != b.is_matrix:
            joined.shape = shape = UnrankedShape(b.site)
            if left and right and self.is_lasting:  # the ranks differ, but an outer axis may not
                shape.max_rank = max(len(left), len(right))
                shape.axes = {
                    i: right[i] for i in (0, -1) if self.constraints.equal(left[i].size, right[i].size)
                }
        else:
            joined.shape = tuple(map(self.join_dims, left, right))
            if joined.shape == right:
                return joined
        joined.op, joined.inputs, joined.has_product_shape, joined.depends_on_input = (
            "join",
            (a, b),
            False,
            True,
        )
        return joined

    def _join_items(self, a: Items, b: Items, depth: int) -> Items:
        if a.is_exact and b.is_exact and len(a.head) == len(b.head):
            return create_exact_items(self.join(x, y, depth + 1) for x, y in zip(a.head, b.head, strict=True))
        shared = min(len(a.head), len(b.head))
        head = tuple(self.join(x, y, depth + 1) for x, y in zip(a.head, b.head, strict=False))
        each: Value = ABSENT
        for member in (*a.members[shared:], *b.members[shared:]):
            each = self.join(each, member, depth + 1)
        return Items(head, each, (), self.join_dims(a.length, b.length))

    def _link_aliases(self, joined: HeapObject, a: HeapObject, b: HeapObject) -> None:
        joined.may_alias = _collect_aliases(a, b)
        for alias in joined.may_alias if self.is_lasting else ():
            self.covers[alias.allocation_id] = (
                *self.covers.get(alias.allocation_id, ())[-LIMITS.max_join_covers :],
                joined,
            )

    def _join_objects(self, joined: HeapObject, a: HeapObject, b: HeapObject, depth: int) -> Value:
        if (a.allocation_id, b.allocation_id) in self._joined_pairs:
            return self._joined_pairs[a.allocation_id, b.allocation_id]
        if len(self._joined_pairs) >= LIMITS.max_join_pairs:
            return _create_unknown_join(a, b)
        self._joined_pairs[a.allocation_id, b.allocation_id] = joined
        self._link_aliases(joined, a, b)
        self._charge((len(a) + len(joined.may_alias)) // 4)
        for key in {**a, **b}:
            joined[key] = self.join(a.get(key, ABSENT), b.get(key, ABSENT), depth + 1)
        if isinstance(joined, Dict) and a.keys() != b.keys() and joined.is_exact:
            joined[UNLISTED_VALUES], joined[LENGTH] = Unknown(reason=DIFFERS), create_varying_dim()
        return joined

    def is_subsumed_by(self, old: Value, new: Value, start_time: int, depth: int = 0) -> bool:
        """Return whether running on `new` would show nothing that `old` did not.

        A symbol that was created after `start_time` counts as a renaming of the one in `old`.
        """
        if not depth and self._compared_pairs:
            self._compared_pairs.clear()
        if old is new or type(old) is Unknown or self._exceeds_limits(depth):
            return True
        if type(old) is Array and type(new) is Array and old.shape == new.shape:
            return True
        if isinstance(old, OptionalValue):
            return new is None or self.is_subsumed_by(old.value, _strip_none(new), start_time, depth)
        if isinstance(old, SymbolicInt) and isinstance(new, SymbolicInt):
            return self._is_dim_subsumed_by(old, new, start_time)
        if isinstance(old, Array) and old.shape == () and _is_number(new):
            return True
        if isinstance(old, Array) and isinstance(new, Array):
            before, after = self.get_known_dims(old), self.get_known_dims(new)
            return before is None or (
                after is not None and self.is_subsumed_by(before, after, start_time, depth)
            )
        if isinstance(old, List) and isinstance(new, List):
            old, new = old.content, new.content
        if isinstance(old, Items) and isinstance(new, Items):
            if old.is_exact:
                return new.is_exact and self.is_subsumed_by(old.head, new.head, start_time, depth)
            return (
                self._is_dim_subsumed_by(old.length, new.length, start_time)
                and all(
                    self.is_subsumed_by(x, y, start_time, depth + 1)
                    for x, y in zip(old.head, new.head, strict=False)
                )
                and all(
                    self.is_subsumed_by(old.each, y, start_time, depth + 1)
                    for y in new.members[len(old.head) :]
                )
            )
        if type(old) is tuple and type(new) is tuple and len(old) == len(new):
            return all(
                self.is_subsumed_by(x, y, start_time, depth + 1) for x, y in zip(old, new, strict=True)
            )
        if isinstance(old, (Dict, Instance)) and type(old) is type(new) and isinstance(new, HeapObject):
            return self._is_object_subsumed_by(old, new, start_time, depth)
        if isinstance(old, PandasValue) and isinstance(new, PandasValue):
            has_same_labels = old.labels in (None, new.labels) and old.nested_labels >= new.nested_labels
            return has_same_labels and self.is_subsumed_by(old.dims, new.dims, start_time, depth)
        if isinstance(old, UnknownStr):
            return isinstance(new, (str, UnknownStr))
        if isinstance(old, Function) and isinstance(new, Function):
            return old.node is new.node
        return _is_same_constant(old, new)

    def _is_object_subsumed_by(self, old: HeapObject, new: HeapObject, start_time: int, depth: int) -> bool:
        pair = old.allocation_id, new.allocation_id
        if self._compared_pairs.get(pair, depth + 1) <= depth:
            return True  # a difference ends the whole walk, so the earlier visit finds any that there is
        self._compared_pairs[pair] = depth
        if len(old) != len(new):
            return False
        for key, value in old.items():
            other = new.get(key, value)
            if other is not value and not self.is_subsumed_by(value, other, start_time, depth + 1):
                return False
        return True

    def _is_dim_subsumed_by(self, old: SymbolicInt, new: SymbolicInt, start_time: int) -> bool:
        before, after = self.constraints.resolve(old.size), self.constraints.resolve(new.size)
        if before == after:
            return True
        symbol = get_single_symbol(before)
        if symbol is not None and symbol.candidates:
            return frozenset() < _get_candidates(after) <= symbol.candidates
        if symbol is not None and symbol.kind is Kind.VARYING and symbol.nominal_value is None:
            return symbol.high == float("inf") and get_bounds(after)[0] >= symbol.low
        # A size that each iteration creates anew, such as that of its minibatch.
        return not isinstance(before, int) and any(s.allocation_id > start_time for s in get_symbols(after))


def _collect_aliases(a: Value, b: Value) -> tuple[HeapObject, ...]:
    """Return the objects that the join of `a` and `b` may be."""
    found: tuple[HeapObject, ...] = ()
    for value in (a, b):
        if type(value) is Unknown:
            found += value.may_alias
        elif isinstance(value, (List, Dict, Instance)):
            found += (*value.may_alias, value)
    return (
        found
        if len(found) < 4
        else tuple({alias.allocation_id: alias for alias in found}.values())[-LIMITS.max_join_aliases :]
    )


def _collect_alternatives(a: Value, b: Value) -> tuple[Value, ...]:
    """Return every callable that the join of `a` and `b` may be, or () if it may be something else."""
    left, right = (
        side.alternatives if type(side) is Unknown else (side,) if isinstance(side, _CALLABLES) else ()
        for side in (a, b)
    )
    if not left or not right:
        return ()
    found = left + tuple(
        new for new in right if not any(new is old or _is_same_constant(new, old) for old in left)
    )
    return found if len(found) <= LIMITS.max_join_alternatives else ()


def _create_unknown_join(a: Value, b: Value) -> Unknown:
    joined = Unknown(None, DIFFERS)
    joined.may_alias, joined.alternatives = _collect_aliases(a, b), _collect_alternatives(a, b)
    for value in (b, a):
        if type(value) is Unknown:
            joined.site, joined.library = value.site or joined.site, max(joined.library, value.library)
        elif type(value) is Array:
            joined.site = value.site or joined.site
    return joined


def _strip_none(value: Value) -> Value:
    return ABSENT if value is None else value.value if isinstance(value, OptionalValue) else value


def _is_number(value: Value) -> bool:
    return isinstance(value, (SymbolicInt, float, bool)) or (isinstance(value, Array) and value.shape == ())


def _is_same_constant(a: Value, b: Value) -> bool:
    if isinstance(a, Partial) and isinstance(b, Partial):
        same_arguments = len(a.args) == len(b.args) and all(
            x is y for x, y in zip(a.args, b.args, strict=True)
        )
        return a.function is b.function and same_arguments and not a.kwargs and not b.kwargs
    if isinstance(a, str):
        return isinstance(b, str) and a == b
    return isinstance(a, (bool, float, bytes, External)) and type(a) is type(b) and a == b


def _get_candidates(size: IntExpr) -> frozenset[int]:
    """Return every value that `size` can have, or an empty set if those are not known."""
    if isinstance(size, int):
        return frozenset([size])
    return size.single_symbol.candidates if size.single_symbol else frozenset()
