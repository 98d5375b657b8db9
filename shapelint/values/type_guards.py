"""Run-time checks that narrow the type of a value."""

from typing import TypeIs


def is_tuple_of[T](value: object, item_type: type[T]) -> TypeIs[tuple[T, ...]]:
    """Return whether `value` is a tuple whose items are all instances of `item_type`."""
    return isinstance(value, tuple) and all(isinstance(item, item_type) for item in value)
