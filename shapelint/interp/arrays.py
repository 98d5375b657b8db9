"""From the interpreter to the shape rules: calls, attributes, and the count of what was checked."""

from collections.abc import Sequence

from shapelint.dims.dim import SymbolicInt, compute_product, create_inferred_dim
from shapelint.dims.poly import allocate_id, get_single_symbol
from shapelint.interp.error_reporting import AFTER_FINDING
from shapelint.interp.events import ArrayStoreEvent
from shapelint.interp.externals import resolve_external
from shapelint.interp.int_vectors import link_possible_views, propagate_elements
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.ops import registry
from shapelint.ops.catalogue import ATTRIBUTES, SHAPE_FUNCTIONS
from shapelint.ops.coerce import to_array
from shapelint.ops.errors import MismatchError
from shapelint.ops.numpy.index import normalize_key
from shapelint.values.arrays import (
    ERROR_VALUE,
    Array,
    Unknown,
    UnrankedShape,
    UnrankedShapeValue,
)
from shapelint.values.containers import SliceValue
from shapelint.values.heap import Value
from shapelint.values.objects import External, Partial

DTYPES = {"f": "numpy.floating", "i": "numpy.integer", "b": "numpy.bool_"}  # by an array's kind


def apply_shape_function(
    vm: Interpreter, found: registry.ShapeFunction, args: Sequence[Value], kwargs: dict[str, Value]
) -> Value:
    site = vm.site
    assert site is not None
    for arg in args:
        if type(arg) is Unknown and arg.library == ERROR_VALUE:
            vm.events.record_unchecked(site, AFTER_FINDING)
            return arg.create_sibling()
    vm.start_operation()
    if vm.context.in_synthetic_entry and site is vm.context.affine_product and len(args) == 2:
        vm.roles.prepare_affine_product(args)
    vm.budget.charge(1)
    made = len(vm.arrays)
    try:
        result = registry.run_shape_function(vm, found, args, kwargs)
    except MismatchError as error:
        vm.events.checked.add(site)
        if vm.observer and not vm.context.error_suppression_depth:
            vm.observer(found.name, args, kwargs, error)
        return vm.report(error, args)
    if len(vm.arrays) > made:
        last = vm.arrays[-1]
        _record_coverage(vm, site, *last.inputs, last)
        if last.depends_on_matmul or last.is_initial_value or not vm.in_cross_module_call:
            vm.budget.record_progress()
        if type(out := kwargs.get("out")) is Array:
            out.invalidate_elements()
        elif type(result) is Array and result.kind == "i":
            propagate_elements(vm, result, args)
    elif type(result) is Unknown and result.reason:
        vm.events.record_unchecked(site, result.reason)
    else:
        _record_coverage(vm, site, *(arg for arg in args if type(arg) is Array))
    for arg in args:
        if type(arg) is Array and (arg.known_elements or arg.possible_views) and arg.shape != ():
            link_possible_views(arg, result, "copy" in kwargs)
    if vm.observer:
        vm.observer(found.name, args, kwargs, result)
    return result


def _record_coverage(vm: Interpreter, site: Node, *arrays: Array) -> None:
    """Classify the operation at `site`, whose operands and result are `arrays`."""
    events, is_scalar, signature = vm.events, True, list[object]((site,))
    for array in arrays:
        shape = array.shape if type(array.shape) is tuple else vm.shape(array)
        if type(shape) is not tuple:
            if site not in events.unchecked:
                events.record_unchecked(site, _get_unknown_reason(vm, array))
            events.record_operation(site)
            return
        is_scalar = is_scalar and not shape
        for dim in shape:
            signature.append(dim.size if type(dim.size) is int else None)
    if is_scalar:
        events.scalar_operations.add(site)
        return
    events.record_operation(tuple(signature))
    events.checked.add(site)
    if not vm.is_operation_proved:
        events.assumed.add(site)


def call_numpy(vm: Interpreter, name: str, *args: Value) -> Value:
    return apply_shape_function(vm, SHAPE_FUNCTIONS[name], args, {})


def index_array(vm: Interpreter, array: Array, key: Value) -> Value:
    items = normalize_key(vm, key)
    part = call_numpy(vm, "operator.getitem", array, items)
    if isinstance(part, Array) and isinstance(part.shape, UnrankedShape):
        part.shape.indexed_axis_count = sum(item is None or isinstance(item, SliceValue) for item in items)
    return part


def store_into_array(vm: Interpreter, array: Array, key: Value, value: Value) -> None:
    stored = to_array(vm, value) if isinstance(value, Unknown) else None
    if vm.site and stored and isinstance(vm.shape(stored), UnrankedShape):
        vm.events.record_unchecked(vm.site, _get_unknown_reason(vm, stored))
    if type(value) is Array:
        vm.events.array_stores.append(ArrayStoreEvent(allocate_id(), array, value))
    call_numpy(vm, "operator.setitem", array, normalize_key(vm, key), value)


def get_shape_value(vm: Interpreter, array: Array) -> Value:
    shape = vm.shape(array)
    return UnrankedShapeValue(array) if isinstance(shape, UnrankedShape) else shape


def get_rank_value(vm: Interpreter, array: Array) -> SymbolicInt:
    shape = vm.shape(array)
    if isinstance(shape, tuple):
        return SymbolicInt(len(shape), vm.site)
    rank = create_inferred_dim(vm.site, "ndim", low=shape.min_rank)
    symbol = get_single_symbol(rank.size)
    assert symbol is not None
    vm.state.rank_symbols[symbol] = array
    return rank


def get_array_attribute(vm: Interpreter, array: Array, name: str) -> Value:
    if name == "shape":
        return get_shape_value(vm, array)
    if name == "ndim":
        return get_rank_value(vm, array)
    if name == "size":
        shape = vm.shape(array)
        return (
            vm.create_unknown_dim() if isinstance(shape, UnrankedShape) else compute_product(shape, vm.site)
        )
    if name == "dtype":
        kind = DTYPES.get(array.kind)
        return External(kind) if kind else vm.unknown()
    if vm.uses_jax and name in ("at", "block_until_ready"):
        return call_value(vm, resolve_external(f"jax.Array.{name}"), [array], {})
    dotted = f"numpy.ndarray.{name}"
    if dotted in ATTRIBUTES:
        return apply_shape_function(vm, ATTRIBUTES[dotted], (array,), {})
    if dotted in SHAPE_FUNCTIONS or name == "resize":
        return Partial(External(dotted), (array,))
    array.invalidate_elements()  # `flat` and `__setitem__` are ways to store into it
    return Unknown(vm.site, f"`{name}` is not modelled", "numpy")


def _get_unknown_reason(vm: Interpreter, array: Array) -> str:
    """Return why the rank of `array` is unknown, going by the first unranked array in its history."""
    for _ in range(LIMITS.max_reason_depth):
        source = next((s for s in array.inputs if isinstance(vm.shape(s), UnrankedShape)), None)
        if source is None:
            break
        array = source
    value = array.arguments[0] if array.op == "load" else None
    if isinstance(value, Unknown):
        reason = value.reason or "it comes from code that was not analyzed"
        return f"the shape of an operand is unknown: {reason}"
    return f"the result of `{array.op or 'a conversion'}` has an unknown shape"
