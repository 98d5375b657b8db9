"""Merges the shapes of expressions and functions over the runs of all open documents."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from shapelint.analysis.expression_shapes import RunShapes, Signature
from shapelint.analysis.merge import merge_shape_rows
from shapelint.findings.model import Location, get_location
from shapelint.findings.results import ShapeRow
from shapelint.ir.nodes import FunctionDef


class FunctionShapes(NamedTuple):
    node: FunctionDef
    signature: Signature


class ShapeIndex:
    """Code has the shapes of all of its real calls, or else those of its first synthetic call."""

    def __init__(self, runs: Iterable[RunShapes]) -> None:
        self.runs = sorted(runs, key=lambda run: run.is_synthetic)

    @cached_property
    def assignment_rows(self) -> list[ShapeRow]:
        return self._merge_rows(lambda run: run.assignment_rows)

    @cached_property
    def expression_rows(self) -> list[ShapeRow]:
        return self._merge_rows(lambda run: run.expression_rows)

    @cached_property
    def functions(self) -> dict[Location, FunctionShapes]:
        """Each function that takes or returns an array, by the location of its definition."""
        groups = self._group_by_location(_iter_functions)
        return {
            location: FunctionShapes(
                group[0].node, _merge_signatures([function.signature for function in group])
            )
            for location, group in groups.items()
        }

    @cached_property
    def function_references(self) -> dict[Location, FunctionShapes]:
        """The function that each expression refers to, by the location of the expression."""
        return {
            get_location(node): function
            for run in reversed(self.runs)
            for node, definition in run.function_references.items()
            if node is not definition and (function := self.functions.get(get_location(definition)))
        }

    def _merge_rows(self, get_rows: Callable[[RunShapes], list[ShapeRow]]) -> list[ShapeRow]:
        groups = self._group_by_location(lambda run: ((row.location, row) for row in get_rows(run)))
        return list(map(merge_shape_rows, groups.values()))

    def _group_by_location[T](
        self, iter_items: Callable[[RunShapes], Iterable[tuple[Location, T]]]
    ) -> dict[Location, list[T]]:
        groups: dict[Location, list[T]] = {}
        for run in self.runs:
            for location, item in iter_items(run):
                if not (run.is_synthetic and location in groups):
                    groups.setdefault(location, []).append(item)
        return groups


def _iter_functions(run: RunShapes) -> Iterator[tuple[Location, FunctionShapes]]:
    for node, signature in run.signatures.items():
        if any((*signature.parameters, *signature.results)):
            yield get_location(node), FunctionShapes(node, signature)


def _merge_signatures(signatures: list[Signature]) -> Signature:
    """The results are left out if their number differs between `signatures`."""
    results = [signature.results for signature in signatures]
    return Signature(
        _merge_columns([signature.parameters for signature in signatures]),
        _merge_columns(results) if len(set(map(len, results))) == 1 else [],
    )


def _merge_columns(table: list[list[ShapeRow | None]]) -> list[ShapeRow | None]:
    columns = ([row for row in column if row] for column in zip(*table, strict=True))
    return [merge_shape_rows(rows) if rows else None for rows in columns]
