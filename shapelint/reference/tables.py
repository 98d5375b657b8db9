"""Compares a recognized network's inferred shapes with the reference pass for its architecture."""

from collections.abc import Collection, Iterator

from shapelint.findings.results import NetworkTable
from shapelint.reference.backprop import has_examples_in_columns
from shapelint.reference.laws import format_law, measure_shapes
from shapelint.reference.results import Check, LineKey, Shape, Verdict, format_shape, get_line_key
from shapelint.reference.sizes import iter_primes

_MAX_LITERAL_SIZE = 64  # a larger size is replaced by a prime, as a symbol is
_PARAMETERS = ("W", "b", "dW", "db")

Axis = int | str


def check_network_table(
    table: NetworkTable, wrongly_inferred_lines: Collection[LineKey] = ()
) -> Iterator[Check]:
    """Yield a check per layer value. A mismatch on `wrongly_inferred_lines` is shapelint's bug."""
    is_vector = table.examples is None
    m = 1 if table.examples is None else table.examples
    numbers = _assign_numbers([*table.sizes, m])
    if any(size < 1 for size in numbers.values()):
        yield Check(Verdict.NOT_CHECKED, "layer", table.location, "the network", "it has an empty axis")
        return
    size_by_number = {number: size for size, number in numbers.items()}
    sizes = [numbers[size] for size in table.sizes]
    activations = [layer.activation for layer in table.layers]
    layouts = {layer.layout for layer in table.layers}
    runs = {layout: measure_shapes(sizes, numbers[m], layout, activations) for layout in layouts}
    batch: tuple[Axis, ...] = ()
    for index, layer in enumerate(table.layers):
        for value in layer.values:
            forms = _list_equivalent_shapes(
                runs[layer.layout][index][value.role], value.role, layer.layout, is_vector
            )
            expected_shapes = [tuple(size_by_number[size] for size in form) for form in forms]
            has_batch_axes = value.role not in _PARAMETERS and (bool(batch) or len(value.shape) > 2)
            if has_batch_axes and not has_examples_in_columns(layer.layout):
                # The axes before the last all count examples, as in a batch of sequences.
                batch = batch or value.shape[:-1]
                expected_shapes = [(*batch, expected_shapes[0][-1])]
            if value.shape in expected_shapes:
                verdict, detail = Verdict.CONFIRMED, format_shape(value.shape)
            elif has_batch_axes and (
                has_examples_in_columns(layer.layout) or value.shape[-1:] == expected_shapes[0][-1:]
            ):
                verdict, detail = Verdict.NOT_CHECKED, "its batch axes differ from the reference layout"
            elif any(_may_be_equal(value.shape, form, table) for form in expected_shapes):
                verdict, detail = Verdict.NOT_CHECKED, "it has a size that is not related to the layer sizes"
            else:
                verdict = (
                    Verdict.INFERRED_WRONGLY
                    if get_line_key(value.location) in wrongly_inferred_lines
                    else Verdict.BREAKS_LAW
                )
                stated = format_law(value.role, layer.number, layer.layout, is_vector and not has_batch_axes)
                stated = " = ".join(dict.fromkeys((stated, format_shape(expected_shapes[0]))))
                detail = f"it is {format_shape(value.shape)}, but the reference pass gives {stated}"
            used = (size for size in dict.fromkeys((*value.shape, *expected_shapes[0])) if size in numbers)
            symbols = tuple((size, numbers[size]) for size in used if isinstance(size, str))
            subject = f"{value.role} of layer {layer.number}"
            yield Check(verdict, "layer", value.location, subject, detail, symbols)


def _assign_numbers(sizes: list[Axis]) -> dict[Axis, int]:
    """Map distinct `sizes` to distinct small integers, so that measured shapes can be mapped back."""
    numbers: dict[Axis, int] = {s: s for s in (1, *sizes) if isinstance(s, int) and s <= _MAX_LITERAL_SIZE}
    free = (prime for prime in iter_primes() if prime not in numbers.values())
    for size in sizes:
        if size not in numbers:
            numbers[size] = next(free)
    return numbers


def _list_equivalent_shapes(measured: Shape, role: str, layout: str, is_vector: bool) -> list[Shape]:
    """Return `measured` and the other shapes that the laws allow for `role`."""
    if role in ("W", "dW"):
        return [measured]
    if role in ("b", "db") and not has_examples_in_columns(layout):
        return [measured, (1, *measured)]
    if is_vector:  # measured with one example, whose axis a vector lacks
        return [measured[:1] if has_examples_in_columns(layout) else measured[1:], measured]
    return [measured]


def _may_be_equal(shape: tuple[Axis, ...], expected_shapes: tuple[Axis, ...], table: NetworkTable) -> bool:
    """Whether the two shapes may be equal, since broadcasting does not unify the symbols that it matches.

    A symbol is assumed to be neither 1, nor to equate a shape with its transpose or a width with the batch.
    """
    if len(shape) != len(expected_shapes) or shape == expected_shapes[::-1]:
        return False
    for pair in ({a, b} for a, b in zip(shape, expected_shapes, strict=True) if a != b):
        if 1 in pair or all(isinstance(size, int) for size in pair):
            return False
        if table.examples in pair and pair <= {table.examples, *table.sizes}:
            return False
    return True
