"""A witness: concrete arguments on which a component is interpreted.

Sizes that are free to differ have different values, so a value identifies a size throughout a witness.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from shapelint.findings.shape_text import format_tuple
from shapelint.ir.nodes import Parameter

type Sizes = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class ArrayArgument:
    shape: Sizes
    is_declared: bool = False  # a docstring or an annotation gives the rank


@dataclass(frozen=True, slots=True)
class Placeholder:
    """An unknown argument, whose uses show what it should be. An array's `rank` may be given."""

    rank: int | None = None


type Argument = bool | int | float | str | Sizes | ArrayArgument | Placeholder


class Upstream(Enum):
    """How the backward pass receives the gradient of the output."""

    ARRAY = auto()
    TRANSPOSED = auto()
    TENSOR = auto()  # wrapped in the tensor class of an autograd engine
    OMITTED = auto()
    INPUT_SHAPED = auto()  # the parameter is a buffer for the gradient of the input, as in Darknet


@dataclass(frozen=True, slots=True)
class Witness:
    arguments: frozendict[Parameter, Argument] = frozendict()  # any other is its default, or else unknown
    upstream: Upstream = Upstream.ARRAY
    # If set, each parameter and attribute for the shape of the input holds `input.shape[input_shape_start:]`.
    input_shape_start: int | None = None
    output_index: int = 0  # which result of the forward pass is its output

    def with_arguments(self, arguments: Mapping[Parameter, Argument]) -> Witness:
        return replace(self, arguments=frozendict({**self.arguments, **arguments}))

    @property
    def shapes(self) -> dict[Parameter, Sizes]:
        return {p: a.shape for p, a in self.arguments.items() if isinstance(a, ArrayArgument)}

    @property
    def axis_sizes(self) -> list[int]:
        """The distinct sizes above 1 of the array arguments."""
        return list(dict.fromkeys(size for shape in self.shapes.values() for size in shape if size > 1))

    @property
    def parameter_sizes(self) -> list[int]:
        """The distinct values above 1 of the int and tuple arguments."""
        values = (a if isinstance(a, tuple) else (a,) for a in self.arguments.values())
        return list(dict.fromkeys(v for sizes in values for v in sizes if type(v) is int and v > 1))

    def substitute(self, values: Mapping[int, int]) -> Witness:
        """Return the witness with each size that is a key of `values` replaced by its value."""

        def convert(argument: Argument) -> Argument:
            if isinstance(argument, ArrayArgument):
                return replace(argument, shape=tuple(values.get(size, size) for size in argument.shape))
            if type(argument) is tuple:
                return tuple(values.get(size, size) for size in argument)
            return values.get(argument, argument) if type(argument) is int else argument

        return self.with_arguments({p: convert(argument) for p, argument in self.arguments.items()})

    def iterate_named_sizes(self) -> Iterator[tuple[str, int]]:
        """Yield each size with the expression that has it, such as `("x.shape[0]", 18)`."""
        for parameter, argument in self.arguments.items():
            if isinstance(argument, ArrayArgument):
                yield from ((f"{parameter.name}.shape[{i}]", size) for i, size in enumerate(argument.shape))
            elif type(argument) is tuple:
                yield from ((f"{parameter.name}[{i}]", size) for i, size in enumerate(argument))
            elif type(argument) is int:
                yield parameter.name, argument

    def describe(self) -> str:
        """Return text such as `n_in = 3, x of shape (18, 3)`."""
        return ", ".join(
            f"{parameter.name} of shape {format_tuple(argument.shape)}"
            if isinstance(argument, ArrayArgument)
            else f"{parameter.name} = {argument!r}"
            for parameter, argument in sorted(self.arguments.items(), key=lambda item: item[0].start)
            if not isinstance(argument, (Placeholder, float))
        )
