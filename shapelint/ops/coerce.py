"""Python values as the arguments that shape rules take. Each raises UndecidedError where it cannot tell."""

from typing import TypeGuard, cast

from shapelint.dims.dim import SymbolicInt, create_inferred_dim, create_varying_dim
from shapelint.dims.poly import IntExpr, Kind, Symbol, floordiv, maximum, modulo
from shapelint.limits import LIMITS
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, create_axis_error
from shapelint.ops.kinds import get_common_kind, get_dtype_name
from shapelint.values.arrays import (
    OBJECTS,
    Array,
    Dims,
    PandasValue,
    Ratio,
    Shape,
    Unknown,
    UnrankedShape,
    UnrankedShapeValue,
    create_scalar,
)
from shapelint.values.containers import (
    Items,
    IterableValue,
    List,
    Range,
    UnknownStr,
    create_exact_items,
    get_nesting_depth,
)
from shapelint.values.heap import Value
from shapelint.values.join import DIFFERS
from shapelint.values.objects import Instance, OptionalValue

PARAMETER = "nothing calls this function, so its argument is not known"


def to_array(cx: ShapeContext, value: Value) -> Array:
    if isinstance(value, Array):
        return value
    if isinstance(value, SymbolicInt):
        scalar = create_scalar("i")
        scalar.as_size = value
        return scalar
    if isinstance(value, (float, bool, complex)):
        scalar = create_scalar("b" if isinstance(value, bool) else "f")
        if type(value) is float and value.is_integer() and abs(value) < 2**53:
            scalar.known_elements = Ratio(int(value), 1)  # as in `np.floor(n / 2).astype(int)`
        return scalar
    if isinstance(value, Unknown):
        is_size = value.as_size is not None and value.as_array is None
        return to_array(cx, value.as_size) if is_size else _convert_unknown_to_array(cx, value)
    if isinstance(value, OptionalValue):
        return to_array(cx, value.value)
    if isinstance(value, Range):
        return _create_literal_array(cx, (get_range_length(cx, value),), "i", (), value)
    if isinstance(value, PandasValue):
        return _create_literal_array(cx, value.dims, "", ())
    if _is_sequence(value):
        return _convert_sequence(cx, value, {})
    if isinstance(value, (str, UnknownStr, bytes)):
        return create_scalar("")
    return Array(UnrankedShape(cx.site))


def _convert_unknown_to_array(cx: ShapeContext, value: Unknown) -> Array:
    if value.as_array is None:
        operands = [side for side in (value.formula or ())[1:] if isinstance(side, Unknown)]
        operands = [side for side in operands if side.as_size is None or side.as_array is not None]
        if value.formula and not operands:
            array = create_scalar()
        elif len(operands) == 1 and not value.is_foreign:
            source = _convert_unknown_to_array(cx, operands[0])
            array = Array(source.shape)
            array.inputs = (source,)
        else:
            shape = UnrankedShape(value.site or cx.site, value.name)
            shape.may_be_single_example = value.parent is not None or value.reason in (PARAMETER, DIFFERS)
            array = Array(shape)
        array.op, array.site, array.name, array.call = "load", value.site, value.name, cx.call
        array.arguments = (value,)
        value.as_array = array
    return value.as_array


def _create_literal_array(
    cx: ShapeContext, shape: Shape, kind: str, inputs: tuple[Array, ...], contents: Dims | None = None
) -> Array:
    array = Array(shape, kind)
    array.op, array.site, array.call, array.inputs, array.known_elements = (
        "array",
        cx.site,
        cx.call,
        inputs,
        contents,
    )
    return array


def _is_sequence(value: Value) -> TypeGuard[tuple[Value, ...] | List]:
    return type(value) is tuple or (isinstance(value, List) and value.kind != "set")


def _convert_sequence(cx: ShapeContext, sequence: tuple[Value, ...] | List, seen: dict[int, Array]) -> Array:
    """`seen` has the sequences met so far, by id. Those in `[[0] * 500] * 500` are one."""
    if id(sequence) not in seen:
        seen[id(sequence)] = _create_literal_array(cx, UnrankedShape(cx.site), "O", ())  # if it holds itself
        items = sequence.content if isinstance(sequence, List) else create_exact_items(sequence)
        length = SymbolicInt(len(items.head), cx.site) if items.is_exact else items.length
        # Older NumPy takes a list of (example, label) pairs of two lengths for an array of objects.
        is_pair = len(seen) > 1 and type(sequence) is tuple
        seen[id(sequence)] = _stack_items(cx, items._replace(length=length), is_pair, seen)
    return seen[id(sequence)]


def _stack_items(cx: ShapeContext, items: Items, may_be_ragged: bool, seen: dict[int, Array]) -> Array:
    members, length, exact = items.members, items.length, items.is_exact
    if get_nesting_depth(members) > LIMITS.max_sequence_nesting:
        return _create_literal_array(cx, UnrankedShape(cx.site), "O", ())
    types = set(map(type, members))
    if Unknown in types and any(isinstance(m, Unknown) and m.library == OBJECTS for m in members):
        return _create_literal_array(
            cx, UnrankedShape(cx.site), "O", ()
        )  # they may differ in shape, as before
    if OptionalValue in types:
        members = tuple(member.value if isinstance(member, OptionalValue) else member for member in members)
    if types <= {SymbolicInt}:
        return _create_literal_array(
            cx, (length,), "i" if members else "f", (), cast("Dims", members) if exact else None
        )
    if types <= {SymbolicInt, float}:
        return _create_literal_array(cx, (length,), "f", ())
    arrays = [
        _convert_sequence(cx, m, seen)
        if _is_sequence(m)
        else to_array(cx, m.create_sibling() if isinstance(m, Unknown) and not exact else m)
        for m in members
    ]
    shapes = [cx.shape(array) for array in arrays]
    known = [shape for shape in shapes if isinstance(shape, tuple)]
    kind = get_common_kind(*arrays)
    inputs = tuple(array for array in arrays if array.site)[:4]
    inner = _find_common_dims(cx, known, may_be_ragged)
    # A ragged list may be meant, as an object array, so it is unknown and no finding.
    if inner is None or (len(known) < len(shapes) and not exact):
        shape = UnrankedShape(cx.site)
        shape.axes[0] = length
        is_ragged = (inner is None and bool(known)) or any(array.op == "join" for array in arrays)
        return _create_literal_array(cx, shape, "O" if is_ragged else kind, inputs)
    return _create_literal_array(cx, (length, *inner), kind, inputs)


def _find_common_dims(cx: ShapeContext, shapes: list[Dims], needs_proof: bool) -> Dims | None:
    if not shapes or any(len(shape) != len(shapes[0]) for shape in shapes):
        return None
    common = []
    for column in zip(*shapes, strict=True):
        best = next((dim for dim in column if cx.value(dim) is not None), column[0])
        verdicts = {cx.constraints.equal(best.size, dim.size) for dim in column}
        if False in verdicts or (needs_proof and None in verdicts):
            return None
        common.append(best)
    return tuple(common)


def get_range_length(cx: ShapeContext, value: Range) -> SymbolicInt:
    start, stop, step = (cx.constraints.resolve(dim.size) for dim in value)
    if start == 0 and step == 1 and cx.constraints.less(stop, 0) is not True:
        return value.stop
    if cx.constraints.less(step, 0):
        start, stop, step = stop, start, -step
    count = floordiv(stop - start + step - 1, step)
    # A symbolic range is taken not to run backwards.
    return SymbolicInt(maximum(count, 0) if cx.constraints.less(count, 0) else count, cx.site)


def apply_size_operator(op: str, a: IntExpr, b: IntExpr) -> IntExpr | None:
    if op in ("+", "-", "*"):
        return a + b if op == "+" else a - b if op == "-" else a * b
    if op in ("//", "%"):
        return floordiv(a, b) if op == "//" else modulo(a, b)
    if op == "**" and b == 2:
        return a * a
    return None


def to_dim(cx: ShapeContext, value: Value) -> SymbolicInt:
    """An int. Whatever is not known gets a symbol, the same one each time."""
    if isinstance(value, SymbolicInt):
        return value
    if isinstance(value, (bool, float)):
        if not abs(value) < 2**63:
            raise UndecidedError
        return SymbolicInt(int(value), cx.site)
    if isinstance(value, OptionalValue):
        return to_dim(cx, value.value)
    if isinstance(value, Array):
        if value.as_size is None:
            ratio = value.known_elements
            value.as_size = (
                SymbolicInt(floordiv(ratio.top, ratio.bottom), cx.site)
                if isinstance(ratio, Ratio)
                else cx.create_unknown_dim()
            )
        return value.as_size
    if isinstance(value, Unknown):
        if value.as_size is None:
            value.as_size = _convert_unknown_to_dim(cx, value)
        return value.as_size
    raise UndecidedError


def _convert_unknown_to_dim(cx: ShapeContext, value: Unknown) -> SymbolicInt:
    if value.formula is not None:
        op, left, right = value.formula
        if isinstance(left, (SymbolicInt, Unknown)) and isinstance(right, (SymbolicInt, Unknown)):
            size = apply_size_operator(
                "//" if op == "/" else op, to_dim(cx, left).size, to_dim(cx, right).size
            )
            if size is not None:
                return SymbolicInt(size, value.site)
    if value.parent is not None and value.key is None:
        cx.size_lists.add(value.parent)
    elif value.parent is not None and value.parent.parent is not None and value.parent.key is None:
        cx.size_lists.add(value)  # `layers[l]["units"]`
    elif (value.reason == PARAMETER or (value.is_config and isinstance(value.key, str))) and value.name:
        return SymbolicInt(Symbol(Kind.CHOSEN, value.name, value.site).size, value.site, value.name)
    return create_inferred_dim(value.site or cx.site, value.name)


def to_int(cx: ShapeContext, value: Value) -> int:
    known = cx.value(value) if isinstance(value, SymbolicInt) else None
    if known is None:
        raise UndecidedError
    return known


def to_flag(cx: ShapeContext, value: Value) -> bool:
    if value is None or isinstance(value, bool):
        return bool(value)
    return bool(to_int(cx, value))


def to_sequence(cx: ShapeContext, value: Value) -> tuple[Value, ...]:
    """The items of a tuple, list, range or array of a known, modest length."""
    if type(value) is tuple:
        return value
    if isinstance(value, List) and value.content.is_exact:
        return value.content.head
    if isinstance(value, UnrankedShapeValue):
        return cx.dims(value.array)
    if isinstance(value, OptionalValue):
        return to_sequence(cx, value.value)
    if isinstance(value, Range):
        numbers = range(to_int(cx, value.start), to_int(cx, value.stop), to_int(cx, value.step) or 1)
        if not numbers[64:]:
            return tuple(map(SymbolicInt, numbers))
    if isinstance(value, IterableValue) and to_int(cx, value.length) <= 64:
        return tuple(value.at(SymbolicInt(i)) for i in range(to_int(cx, value.length)))
    if isinstance(value, Array) and len(cx.dims(value)) == 1:
        if isinstance(value.known_elements, tuple):
            return to_sequence(cx, value.known_elements)
        if to_int(cx, cx.dims(value)[0]) <= 8:
            return tuple(
                create_varying_dim(cx.site, float("-inf")) for _ in range(to_int(cx, cx.dims(value)[0]))
            )
    raise UndecidedError


def is_single(cx: ShapeContext, value: Value, depth: int = 8) -> bool:
    """Whether an argument that is "an int or a sequence of ints" is the int."""
    if isinstance(value, Unknown):
        op, left, right = value.formula or ("", None, None)
        # A sum of unknowns may be two tuples joined.
        return (
            value.as_size is not None
            or (op == "+" and depth > 0 and any(is_single(cx, side, depth - 1) for side in (left, right)))
            or op not in ("", "+")
        )
    return isinstance(value, (SymbolicInt, float, bool)) or (
        isinstance(value, Array) and cx.shape(value) == ()
    )


def to_shape(cx: ShapeContext, value: Value) -> Shape:
    if isinstance(value, UnrankedShapeValue):
        return cx.shape(value.array)
    if isinstance(value, Unknown) and value.reason == PARAMETER and value.name:
        # `np.zeros(n_out)`: a number or a whole shape.
        is_number = "shape" not in value.name and cx.choose_assumption(value.site, 2) == 0
        if is_number:
            return (to_dim(cx, value),)
    if is_single(cx, value):
        return (to_dim(cx, value),)
    try:
        return tuple(to_dim(cx, item) for item in to_sequence(cx, value))
    except UndecidedError:
        return UnrankedShape(cx.site)


def to_axis(cx: ShapeContext, value: Value, array: Array, rank: int | None = None) -> int:
    """An axis counted from 0. `rank` is the result's, for operations that add axes."""
    axis = to_int(cx, value)
    rank = len(cx.dims(array)) if rank is None else rank
    if not -rank <= axis < rank:
        raise create_axis_error(array, axis)
    return axis % rank


def to_axes(cx: ShapeContext, value: Value, array: Array, rank: int | None = None) -> tuple[int, ...]:
    """One axis or several, without repeats."""
    given = (value,) if isinstance(value, SymbolicInt) else to_sequence(cx, value)
    axes = tuple(to_axis(cx, axis, array, rank) for axis in given)
    if len(set(axes)) < len(axes):
        raise MismatchError("bad-axis", "an axis of {x} {shape} is repeated", (array,))
    return axes


def to_kind(dtype: Value, default: str) -> str:
    """The element kind that a `dtype` argument asks for. A record type, which may add axes, is undecided."""
    if dtype is None:
        return default
    if isinstance(dtype, (List, tuple, Instance, SymbolicInt)):
        raise UndecidedError
    if dtype == "c" or (isinstance(dtype, Unknown) and dtype.library == "numpy.dtype"):
        raise UndecidedError
    name = get_dtype_name(dtype)
    if name is None:
        return ""
    if name.startswith("object") or name == "O":
        return "O"
    if "," in name:
        raise UndecidedError
    if name.startswith("bool") or name == "?":
        return "b"
    return "i" if name.startswith(("i", "u", "long")) and name != "longdouble" else "f" * name.startswith("f")
