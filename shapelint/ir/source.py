"""The text of one file, and the mapping from its offsets to lines and columns."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(eq=False)
class Source:
    """`text` has "\\n" line ends and no BOM. A notebook's is its code cells, one after another."""

    path: str
    text: str
    # For a notebook: (offset in `text`, 1-based cell number) of each code cell, in order.
    cells: list[tuple[int, int]] = field(default_factory=list)
    _computed: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key`. The result must hold no node, or it would form a cycle."""
        if key not in self._computed:
            self._computed[key] = compute()
        result: T = self._computed[key]
        return result

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def locate(self, offset: int) -> tuple[int | None, int, int]:
        """Return the cell, line and column of `offset`, each counted from 1. Columns count code points."""
        line = bisect_right(self.line_starts, offset)
        column = offset - self.line_starts[line - 1] + 1
        if not self.cells:
            return None, line, column
        cell_start, cell = self.cells[max(bisect_right(self.cells, offset, key=lambda c: c[0]) - 1, 0)]
        return cell, line - bisect_right(self.line_starts, cell_start) + 1, column
