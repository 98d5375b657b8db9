"""Merges the shapes that one assignment can produce into one readable text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_LISTED_SHAPES = 3
MAX_LISTED_LAYERS = 6
UNKNOWN_SIZE = "?"
ASSUMED_MARK = " (rank assumed)"
_LAYER_SIZE = re.compile(r"\bn\[(\d+)\]")


class ShapeDescription(NamedTuple):
    """One shape, axis by axis."""

    names: tuple[str, ...]  # the role or name of each size, else its value
    sizes: tuple[str, ...]
    is_assumed: bool  # its rank is a guess


def format_shapes(shapes: Iterable[ShapeDescription]) -> str:
    """Return one text for each rank among `shapes`. A guess is shown only if nothing else is known."""
    distinct = list(dict.fromkeys(shapes))
    shown = [shape for shape in distinct if not shape.is_assumed] or distinct
    by_rank: dict[int, list[ShapeDescription]] = {}
    for shape in shown:
        by_rank.setdefault(len(shape.sizes), []).append(shape)
    text = " or ".join(map(_format_same_rank, by_rank.values()))
    return text + ASSUMED_MARK * bool(shown and shown[0].is_assumed)


def _format_same_rank(shapes: list[ShapeDescription]) -> str:
    all_names = list(dict.fromkeys(format_tuple(shape.names) for shape in shapes))
    all_sizes = list(dict.fromkeys(format_tuple(shape.sizes) for shape in shapes))
    is_concrete = all(size.isdigit() for shape in shapes for size in shape.sizes)
    law = generalize_layer_sizes(all_names)
    if law is None and len(all_names) > 1 and is_concrete and len(all_sizes) <= MAX_LISTED_SHAPES:
        return " or ".join(all_sizes)
    names = law or _merge_axes([shape.names for shape in shapes])
    if is_concrete and (law or len(all_names) == 1) and all_sizes != all_names:
        sizes = ", ".join(all_sizes[:MAX_LISTED_LAYERS] + ["…"] * (len(all_sizes) > MAX_LISTED_LAYERS))
    else:
        sizes = _merge_axes([shape.sizes for shape in shapes])
    return names if sizes == names or not re.search(r"(?<![\w\[])\d", sizes) else f"{names} = {sizes}"


def _merge_axes(shapes: list[tuple[str, ...]]) -> str:
    return format_tuple(map(_merge_sizes, zip(*shapes, strict=True)))


def _merge_sizes(sizes: Sequence[str]) -> str:
    """A name stands for every value of an axis. Numbers alone are listed, or given as a range."""
    if names := Counter(size for size in sizes if not size.isdigit()):
        return min(
            names, key=lambda name: (UNKNOWN_SIZE in name, ".shape[" in name, -names[name], len(name), name)
        )
    numbers = sorted(set(map(int, sizes)))
    return "|".join(map(str, numbers)) if len(numbers) <= MAX_LISTED_SHAPES else f"{numbers[0]}…{numbers[-1]}"


def generalize_layer_sizes(shapes: Sequence[str]) -> str | None:
    """Return `(n[l], n[l-1])` for `(n[1], n[0])` and `(n[2], n[1])`, or None if there is no such form."""
    # No layer has n[0] as its output, so a shape with that size alone is the input of a layer.
    offset = any(set(_LAYER_SIZE.findall(shape)) == {"0"} for shape in shapes)
    forms = {_make_relative(shape, offset) for shape in shapes}
    return forms.pop() if len(forms) == 1 and len(set(shapes)) > 1 else None


def _make_relative(shape: str, offset: int) -> str:
    layer = max(map(int, _LAYER_SIZE.findall(shape)), default=0) + offset
    return _LAYER_SIZE.sub(lambda match: f"n[l{int(match[1]) - layer or ''}]", shape)


def format_tuple(items: Iterable[object]) -> str:
    texts = [str(item) for item in items]
    return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"
