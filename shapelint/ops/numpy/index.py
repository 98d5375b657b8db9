"""Indexing, basic and advanced, and assignment through an index."""

from shapelint.dims.dim import ONE, SymbolicInt, create_varying_dim
from shapelint.dims.evidence import Evidence
from shapelint.dims.poly import IntExpr, Kind, Poly, Symbol, floordiv, get_bounds, get_single_symbol
from shapelint.ops.broadcast import broadcast_dims, is_certain, require_fit
from shapelint.ops.coerce import apply_size_operator, to_array, to_dim
from shapelint.ops.common import invalidate_contents
from shapelint.ops.context import ShapeContext
from shapelint.ops.data_flow import record_store
from shapelint.ops.errors import STORE_MISMATCH, MismatchError, UndecidedError, format_rank
from shapelint.ops.numpy.ufuncs import EXACT_OPERATORS
from shapelint.ops.registry import create_view, record_result, shape_function
from shapelint.values.arrays import MAX_RANK, Array, Dims, Unknown, UnrankedShape
from shapelint.values.containers import List, Range, SliceValue, UnknownStr, get_loop_uses
from shapelint.values.heap import Value

RULE = "bad-index"


def get_slice_length(cx: ShapeContext, length: SymbolicInt, span: SliceValue) -> SymbolicInt:
    constraints = cx.constraints
    if float in map(type, span):
        raise UndecidedError
    start, stop, step = (
        None if part is None else constraints.resolve(_to_slice_bound(cx, part)) for part in span
    )
    if start in (None, 0) and stop is None and step in (None, 1, -1) and (start is None or step != -1):
        return length
    total = constraints.resolve(length.size)
    symbolic = isinstance(start, Poly) or isinstance(stop, Poly) or isinstance(step, Poly)
    if not symbolic and step != 0 and isinstance(total, int) and 0 <= total < 2**62:
        return _reuse_equal_dim(cx, len(range(*slice(start, stop, step).indices(total))), length, span)
    step = 1 if step is None else step
    if not isinstance(step, int) or step <= 0:
        return create_varying_dim(cx.site)
    if constraints.less(start or 0, 0) and step != 1:
        return create_varying_dim(cx.site)
    if constraints.less(start or 0, 0) and stop is None:
        count = -(start or 0)
        return (
            SymbolicInt(count, cx.site)
            if constraints.less(total, count) is False
            else _create_bounded_dim(cx, count, total)
        )
    first = _normalize_index(cx, start or 0, total)
    last = total if stop is None else _normalize_index(cx, _strip_clamp(stop, first), total)
    if constraints.less(total, first) or constraints.less(last, first):
        return SymbolicInt(0, cx.site)
    inside = constraints.less(total, last)
    count = floordiv((total if inside else last) - first + step - 1, step)
    if inside is None and count != 1:
        return _create_bounded_dim(cx, count, total)
    return _reuse_equal_dim(cx, count, length, span)


def _to_slice_bound(cx: ShapeContext, part: Value, depth: int = 4) -> IntExpr:
    """Return `part` as an integer expression, so that `i + width` less `i` is `width` for an element `i`."""
    if isinstance(part, Array) and part.op in EXACT_OPERATORS and part.shape == () and part.as_size is None:
        left, right = part.inputs[0], part.inputs[-1]
        if depth and len(part.inputs) == 2 and "f" not in (left.kind, right.kind):
            a, b = _to_slice_bound(cx, left, depth - 1), _to_slice_bound(cx, right, depth - 1)
            if (size := apply_size_operator(EXACT_OPERATORS[part.op], a, b)) is not None:
                return size
    return to_dim(cx, part).size


def _reuse_equal_dim(cx: ShapeContext, count: IntExpr, length: SymbolicInt, span: SliceValue) -> SymbolicInt:
    if isinstance(span.stop, SymbolicInt) and span.stop.size == count and not span.stop.loops:
        return span.stop
    return length if length.size == count else SymbolicInt(count, cx.site)


def _normalize_index(cx: ShapeContext, index: IntExpr, total: IntExpr) -> IntExpr:
    # An index of unknown sign is assumed to be nonnegative, unless it cannot be positive.
    low, high = get_bounds(index)
    return total + index if high <= 0 and low < 0 else index


def _strip_clamp(stop: IntExpr, start: IntExpr) -> IntExpr:
    """Return `i + size` for a `stop` of `min(i + size, n)`, since a slice clamps it anyway."""
    symbol = get_single_symbol(stop)
    if symbol is not None and symbol.definition and symbol.definition[0] == "min":
        return next((side for side in symbol.definition[1:] if isinstance(side - start, int)), stop)
    return stop


def _create_bounded_dim(cx: ShapeContext, count: IntExpr, total: IntExpr) -> SymbolicInt:
    """Return the length of a slice that has `count` elements unless the axis, of size `total`, ends first."""
    nominal_total = cx.constraints.nominal_value(total)
    nominal = (
        min(count, nominal_total) if isinstance(count, int) and isinstance(nominal_total, int) else count
    )
    cx.constraints.minibatches.add(nominal)
    return SymbolicInt(Symbol(Kind.VARYING, "", cx.site, 0, get_bounds(count)[1], nominal).size, cx.site)


def _convert_key(cx: ShapeContext, key: Value) -> list[Value]:
    items: list[Value] = []
    for item in key if type(key) is tuple else (key,):
        if isinstance(item, (str, UnknownStr, float, bool)):
            raise UndecidedError
        if isinstance(item, Unknown) and item.as_size is not None:
            item = item.as_size
        elif not (item is None or item is Ellipsis or isinstance(item, (SymbolicInt, SliceValue))):
            if isinstance(item, List) and (
                item.kind == "tuple" or SliceValue in map(type, item.content.members)
            ):
                raise UndecidedError
            may_be_integer = isinstance(item, Unknown) and (
                item.formula is not None or SliceValue in map(type, items)
            )
            item = to_array(cx, item)
            if may_be_integer and isinstance(cx.shape(item), UnrankedShape):
                raise UndecidedError  # `a[i - 1]` and `a[:, i]` are no evidence that `i` has an axis
            if cx.shape(item) == () and item.kind == "b" and item.site is None:
                raise UndecidedError  # a comparison of unknown values, which may be arrays
            if cx.shape(item) == () and item.kind != "b":
                item = item.as_size or create_varying_dim(cx.site, float("-inf"))
        items.append(item)
    return items


def _is_mask(cx: ShapeContext, index: Array, dims: Dims) -> bool:
    if index.kind or index.op in ("arange", "array"):
        return index.kind == "b"
    own = cx.dims(index)
    if len(own) <= len(dims) and all(
        cx.constraints.equal(a.size, b.size) for a, b in zip(own, dims, strict=False)
    ):
        raise UndecidedError  # a mask or indices, depending on its unknown dtype
    return False


def _get_true_count(cx: ShapeContext, mask: Array) -> SymbolicInt:
    if mask.as_size is None:
        mask.as_size = cx.create_unknown_dim()
    return mask.as_size


def _count_indexed_axes(cx: ShapeContext, item: Value) -> int:
    if isinstance(item, Array) and item.kind == "b":
        return len(cx.dims(item))
    return int(item is not None and item is not Ellipsis)


def _check_bounds(cx: ShapeContext, a: Array, index: SymbolicInt, length: SymbolicInt, axis: int) -> None:
    # Only constants are checked: a symbolic index summarizes iterations that may not run.
    position, size = cx.value(index), cx.value(length)
    if (stop := cx.constraints.sample_stops.get(index.size)) and cx.constraints.less(length.size, stop):
        cx.record_unproved()  # some samples of a random index are out of bounds
    is_outside = position is not None and size is not None and not -size <= position < size
    if is_outside and not cx.uses_jax:  # JAX clamps the index
        message = f"index {{a}} is out of bounds for axis {axis} of {{x}} {{shape}}"
        raise MismatchError(RULE, message, (a,), (index, length))


def get_indexed_dims(cx: ShapeContext, a: Array, items: list[Value]) -> Dims:
    shape = cx.shape(a)
    if isinstance(shape, UnrankedShape):
        is_basic = not any(isinstance(item, Array) or item is Ellipsis for item in items)
        taken = sum(item is not None for item in items) if is_basic else 0
        if taken > 1:
            shape.axis(taken - 1)
        if taken != shape.max_rank:
            raise UndecidedError
        shape = cx.bind_rank(a, taken)
    taken = sum(_count_indexed_axes(cx, item) for item in items)
    if taken > len(shape):
        if any(
            isinstance(item, Array) and isinstance(cx.shape(item), UnrankedShape) and not is_certain(item)
            for item in items
        ):
            raise UndecidedError  # it may be None or an ellipsis
        if not shape and any(isinstance(item, SymbolicInt) and cx.value(item) is None for item in items):
            raise UndecidedError  # it may be a mask without axes
        indexed = "1 was" if taken == 1 else f"{taken} were"
        message = f"too many indices: {{x}} {{shape}} has {format_rank(len(shape))} but {indexed} indexed"
        raise MismatchError(RULE, message, (a,))
    advanced = any(isinstance(item, Array) for item in items)
    result: list[SymbolicInt] = []
    advanced_dims: Dims = ()
    previous = a
    advanced_positions: list[int] = []  # the positions of the advanced indices in `items`
    extreme_indices: list[tuple[SymbolicInt, int]] = []  # the extreme value of each index list, with its axis
    axis = insert_at = 0
    for position, item in enumerate(items):
        if item is None:
            result.append(ONE)
        elif item is Ellipsis:
            result += shape[axis : axis + len(shape) - taken]
            axis += len(shape) - taken
        elif isinstance(item, SliceValue):
            result.append(get_slice_length(cx, shape[axis], item))
            axis += 1
        else:
            if advanced:
                insert_at = insert_at if advanced_positions else len(result)
                advanced_positions.append(position)
            if isinstance(item, SymbolicInt):
                _check_bounds(cx, a, item, shape[axis], axis)
            elif isinstance(item, Array):
                own = _get_advanced_index_dims(cx, a, item, shape, axis)
                advanced_dims, previous = broadcast_dims(cx, advanced_dims, own, previous, item), item
                last = None if item.kind == "b" else _get_extreme_index(cx, item)
                if last is None and item.kind != "b" and cx.get_evidence(item) is not Evidence.SOURCE:
                    cx.record_unproved()  # indices from data may be out of bounds
                extreme_indices += [] if last is None else [(last, axis)]
            axis += _count_indexed_axes(cx, item)
    result += shape[axis:]
    if advanced_positions and advanced_positions[-1] - advanced_positions[0] >= len(advanced_positions):
        insert_at = 0
    result[insert_at:insert_at] = advanced_dims
    if extreme_indices and any(cx.value(dim) == 0 for dim in result):
        raise UndecidedError  # NumPy versions differ on checking positions for an empty result
    for last, axis in extreme_indices:
        _check_bounds(cx, a, last, shape[axis], axis)
    return tuple(result)


def _get_advanced_index_dims(cx: ShapeContext, a: Array, index: Array, shape: Dims, axis: int) -> Dims:
    own = cx.dims(index)
    if not _is_mask(cx, index, shape[axis:]):
        return own
    for offset, dim in enumerate(own):
        if cx.value(dim) != 0:
            message = (
                f"axis {axis + offset} of " + "{x} {shape} has size {a} but the mask {y} {other} has {b}"
            )
            cx.unify_dims(shape[axis + offset], dim, RULE, message, a, index)
    return (_get_true_count(cx, index),)


def _get_extreme_index(cx: ShapeContext, index: Array) -> SymbolicInt | None:
    contents = index.known_elements
    if isinstance(contents, Range) and contents.step.size == 1:
        return (
            SymbolicInt(contents.stop.size - 1)
            if cx.constraints.less(contents.start.size, contents.stop.size)
            else None
        )
    items: Dims = contents if type(contents) is tuple else ()
    magnitudes = [abs(item.size + 0.5) for item in items if isinstance(item.size, int)]
    return items[magnitudes.index(max(magnitudes))] if items and len(magnitudes) == len(items) else None


def _mark_slicing_loops(key: Value) -> None:
    for item in key if type(key) is tuple else (key,):
        for loop in get_loop_uses(tuple(item) if isinstance(item, SliceValue) else item):
            loop.sliced = True


def normalize_key(cx: ShapeContext, key: Value) -> tuple[Value, ...]:
    """Return the items of `key` with lists as arrays, so that `apply` can defer on an unranked one."""
    if type(key) is tuple and len(key) > 2 * MAX_RANK:
        return ("",)  # NumPy rejects it
    _mark_slicing_loops(key)
    try:
        return tuple(_convert_key(cx, key))
    except UndecidedError:
        return ("",)


@shape_function("getitem", "operator")
def getitem(cx: ShapeContext, a: Array, key: Value) -> Array:
    items = _convert_key(cx, key)
    paired = [item for item in items if isinstance(item, Array) and item.op == "arange"]
    for item in items:
        # In `p[np.arange(m), y]`, y has one label per example.
        if (
            paired
            and isinstance(item, Array)
            and item.kind != "b"
            and isinstance(cx.shape(item), UnrankedShape)
        ):
            cx.assume_rank(item, (1, 2))
    if len(items) == 1 and isinstance(index := items[0], Array) and index.kind != "b":
        table = cx.shape(a)
        if isinstance(cx.shape(index), UnrankedShape) and isinstance(table, tuple):
            # A lookup of rows, such as `np.eye(10)[labels]`, ends in the dimensions of a row.
            raise UndecidedError({axis: table[axis] for axis in range(1 - len(table), 0)})
    dims = get_indexed_dims(cx, a, items)
    if a.is_matrix and (len(dims) > 2 or (len(dims) == 1 and (None in items or Ellipsis in items))):
        raise UndecidedError  # `np.matrix` drops axes by rules of its own
    if a.is_matrix and len(dims) == 1:
        column = len(items) > 1 and isinstance(items[1], SymbolicInt)
        dims = (dims[0], ONE) if column else (ONE, dims[0])
    result = create_view(a, dims)
    if a.classes and not (
        len(dims) == len(cx.dims(a))
        and all(cx.constraints.equal(x.size, y.size) for x, y in zip(dims, cx.dims(a), strict=True))
    ):
        result.classes = None  # a subset may lack some classes
    return result


def _record_indexed_store(cx: ShapeContext, a: Array, key: Value, shape: Dims | UnrankedShape) -> None:
    """Record a store into `a` whose `key` has index arrays and selects `shape`, for the rules to read."""
    if type(key) is tuple and (indices := [item for item in key if isinstance(item, Array)]):
        record_result(cx, Array(shape), "setitem", (a, *indices), (a, key))


@shape_function("setitem", "operator")
def setitem(cx: ShapeContext, a: Array, key: Value, value: Array) -> Value:
    invalidate_contents(a)
    record_store(a, value, key)
    try:
        selection = getitem(cx, a, key)
    except UndecidedError:
        _record_indexed_store(cx, a, key, UnrankedShape(cx.site))
        raise
    selection.site, selection.op, selection.inputs = cx.site, "getitem", (a,)
    _record_indexed_store(cx, a, key, selection.shape)
    is_element = selection.shape == () and isinstance(cx.shape(value), tuple)
    if is_element:
        selection.shape = (ONE,) * len(cx.dims(value))
    if a.kind or cx.dims(selection) != (ONE,) * len(cx.dims(selection)):
        require_fit(cx, selection, value, STORE_MISMATCH, drops_ones=True)
    if is_element and cx.dims(value) and a.kind in ("f", "i") and Ellipsis not in _convert_key(cx, key):
        message = "an element of {x} {shape} must be assigned a scalar, but {y} has shape {other}"
        if min(map(cx.get_rank_evidence, (a, value))) > Evidence.ASSUMED:
            raise MismatchError("array-to-scalar", message, (a, value))
    return None
