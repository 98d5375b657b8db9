"""Shapes in annotations: jaxtyping, nptyping, NumPy's own and `Array["B, D"]`. Nothing is evaluated."""

import ast
import re
import warnings

from shapelint.ir.declared import Axes, Axis, MalformedShapeError, ShapeAnnotation
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.syntax.axes import read_advisory_axes, read_axis, require_single_ellipsis, split_items

_NAMES_AN_ARRAY = re.compile(r"[aA]rray")
_JAXTYPING_DTYPE = re.compile(r"Shaped|Num|Real|Inexact|Integer|Bool|(?:B?Float|Complex|U?Int)\d*")
_NUMPY_ARRAY = re.compile(r"(?:(?:np|numpy|onp|jnp|jax|npt|numpy\.typing)\.)?(?:ndarray|NDArray|Array)")


def parse_annotation_shape(annotation: Node) -> ShapeAnnotation | None:
    try:
        shape = _parse_annotation(annotation.text)
    except MalformedShapeError:
        return None
    return None if shape is None else ShapeAnnotation(*shape, annotation.start, annotation.end)


def _parse_annotation(text: str) -> tuple[Axes, bool] | None:
    """CPython's parser reads quoted and plain annotations alike, and costs no import of libcst."""
    if "[" not in text or len(text) > LIMITS.max_shape_length or not _NAMES_AN_ARRAY.search(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"({text}\n)", mode="eval")
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None
    return _read_shape(tree.body)


def _get_dotted_name(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_get_dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _split_generic(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """Return the last name and the arguments of `a.Name[x, y]`."""
    if not isinstance(node, ast.Subscript):
        return "", []
    arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return _get_dotted_name(node.value).rpartition(".")[2], arguments


def _read_shape(node: ast.expr) -> tuple[Axes, bool] | None:
    """Return the axes that the annotation `node` declares, and whether they are a contract."""
    match node:
        case ast.Constant(str(text)):
            return _parse_annotation(text)
        case ast.BinOp(array, ast.BitOr(), ast.Constant(None)) | ast.BinOp(
            ast.Constant(None), ast.BitOr(), array
        ):
            return _read_shape(array)
    match _split_generic(node):
        case ("Optional", [array]) | ("Union", [array, ast.Constant(None)]) | ("Annotated", [array, *_]):
            return _read_shape(array)
        case (dtype, [array, ast.Constant(str(text))]) if _JAXTYPING_DTYPE.fullmatch(dtype):
            if _NUMPY_ARRAY.fullmatch(_get_dotted_name(array)):
                return require_single_ellipsis([_read_jaxtyping_axis(word) for word in text.split()]), True
        case ("Array" | "ndarray" | "NDArray", [ast.Constant(str(text))]):
            return (advisory, False) if (advisory := read_advisory_axes(text)) else None
        case ("ndarray" | "NDArray", [shape, *_]) if (axes := _read_shape_argument(shape)) is not None:
            return axes, True
    return None


def _read_shape_argument(node: ast.expr) -> Axes | None:
    match _split_generic(node):
        case ("Shape" | "Literal", [ast.Constant(str(text))]):
            axes = [_read_nptyping_axis(item) for item in split_items(text)]
            return ("...",) if axes == [None, "..."] else require_single_ellipsis(axes)
        case ("tuple" | "Tuple", [_, ast.Constant(value)]) if value is ...:
            return ("...",)
        case ("tuple" | "Tuple", items):
            return require_single_ellipsis([_read_typed_axis(item) for item in items])
    return None


def _read_jaxtyping_axis(word: str) -> Axis:
    word = word.rpartition("=")[2]  # what stands before "=" is only a label
    modifiers = word[: len(word) - len(word.lstrip("#*_?"))]
    if "*" in modifiers:
        return "..."
    if "," in word and "(" not in word:
        raise MalformedShapeError("jaxtyping separates axes with spaces")
    return None if modifiers or "{" in word else read_axis(word)


def _read_nptyping_axis(item: str) -> Axis:
    if item.startswith("["):  # `[x, y, z]` labels each entry of the axis
        return item.count(",") + 1
    return read_axis(item.partition(" ")[0])


def _read_typed_axis(node: ast.expr) -> Axis:
    match _split_generic(node):
        case ("Literal" | "L", [ast.Constant(int(size))]):
            return int(size)
        case ("Unpack", _):
            return "..."
    if isinstance(node, ast.Starred):
        return "..."
    return node.id if isinstance(node, ast.Name) and node.id not in ("int", "Any") else None
