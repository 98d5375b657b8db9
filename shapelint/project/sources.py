"""The lines of the files that a report quotes."""

from shapelint.findings.model import Location
from shapelint.project.disk import Disk
lazy from shapelint.ir.loader import UnreadableError
lazy from shapelint.syntax.text import read_source


class Sources:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._cells: dict[str, dict[int | None, list[str]]] = {}

    def cells(self, path: str) -> dict[int | None, list[str]]:
        """Return the lines by cell number, which is None in a script. An unreadable file has no cells."""
        if path not in self._cells:
            self._cells[path] = self._read_cells(path)
        return self._cells[path]

    def line(self, path: str, cell: int | None, number: int) -> str | None:
        lines = self.cells(path).get(cell, [])
        return lines[number - 1] if 0 < number <= len(lines) else None

    def lines(self, span: Location) -> list[str]:
        return self.cells(span.path).get(span.cell, [])[span.line - 1 : span.end_line]

    def _read_cells(self, path: str) -> dict[int | None, list[str]]:
        try:
            source = read_source(path, self._disk.read(path))
        except OSError, UnreadableError:
            return {}
        starts: list[tuple[int, int | None]] = [*source.cells] or [(0, None)]
        ends = [start for start, _ in starts[1:]] + [len(source.text)]
        return {
            cell: source.text[start:end].removesuffix("\n").split("\n")
            for (start, cell), end in zip(starts, ends, strict=True)
        }
