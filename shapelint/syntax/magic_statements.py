"""Gives the magics of a lowered cell their effect on the notebook's variables."""

import shlex
from itertools import takewhile

from shapelint.ir import nodes as ir
from shapelint.ir.ipython_nodes import ChangeDirectory, LocalBlock, RunFile, UnknownCode
from shapelint.ir.source import Source
from shapelint.syntax.magics import Magic
from shapelint.syntax.unparsed import find_bound_names, find_used_names

_BLOCK_FIELDS = ("body", "orelse", "finalbody")
_EXPANSION_CHARACTERS = frozenset("~${")
_RUN_FLAGS = frozenset({"-i", "-n", "-e", "-t", "-G"})  # the other options take a value
_NOTEBOOK_SUFFIXES = (".ipynb", ".ipy")  # `%run` executes these in the notebook's own namespace
# These read and write no Python variable, except that an option may name one for the output.
_TEXT_MAGICS = frozenset(
    {"bash", "sh", "script", "cmd", "perl", "ruby", "python", "python2", "python3", "pypy", "sx", "system"}
    | {"html", "HTML", "javascript", "js", "latex", "markdown", "svg", "writefile", "file"}
)


class MagicLowerer:
    """Lowers the magics of one source file."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def apply_magics(self, cell: ir.Module, magics: list[Magic]) -> None:
        """Rewrite the statements of `cell`. The offsets of `magics` are relative to its start."""
        for magic in sorted(magics, key=lambda magic: (magic.end, -magic.start)):
            self._apply_magic(
                cell, magic._replace(start=cell.start + magic.start, end=cell.start + magic.end)
            )

    def apply_exported_magics(self, module: ir.Module) -> None:
        """Rewrite the top-level calls of `get_ipython()` that nbconvert writes for magics."""
        for index, statement in enumerate(module.body):
            if magic := _read_exported_magic(statement):
                module.body[index] = self._create_effect(magic) or statement

    def _apply_magic(self, cell: ir.Module, magic: Magic) -> None:
        block = _find_block(cell, magic.start) or cell.body
        first = sum(statement.end <= magic.start for statement in block)
        last = sum(statement.start < magic.end for statement in block)
        statements = block[first:last]
        if statements and statements[0].start < magic.start:
            if isinstance(assignment := statements[0], ir.Assign):
                self._replace_result(assignment, magic)
        elif magic.name == "timeit":
            loop = ir.While(*self._get_span(magic), ir.Opaque(*self._get_span(magic), []), statements, [])
            block[first:last] = [LocalBlock(*self._get_span(magic), [loop])]
        elif magic.name not in ("time", "prun", "debug") and (effect := self._create_effect(magic)):
            block[first:last] = [effect]

    def _get_span(self, magic: Magic) -> tuple[Source, int, int]:
        return self._source, magic.start, magic.end

    def _replace_result(self, assignment: ir.Assign, magic: Magic) -> None:
        """In `result = %timeit -o f()`, assign the magic's result and not the value of `f()`."""
        if assignment.value and magic.name in ("timeit", "prun"):
            assignment.targets = [target for target in assignment.targets if target.start < magic.start]
            assignment.value = ir.Opaque(self._source, magic.start, assignment.end, [assignment.value])

    def _create_effect(self, magic: Magic) -> ir.Node | None:
        span, words = self._get_span(magic), _split_arguments(magic.arguments)
        names = [word for word in words if word.isidentifier()]
        if magic.name == "run":
            return self._create_run(magic, words)
        if magic.name == "cd":
            path = " ".join(word for word in words if word != "-q")
            return ChangeDirectory(
                *span, path if path and _EXPANSION_CHARACTERS.isdisjoint(path) and path[0] != "-" else None
            )
        elif magic.name == "pylab" and "--no-import-all" not in words:
            return ir.Import(*span, "pylab", 0, "*", None)
        elif magic.name == "store":
            return UnknownCode(*span, names or ["*"], [], None) if "-r" in words else None
        elif magic.name in _TEXT_MAGICS:
            return UnknownCode(*span, names, [], None)
        elif magic.foreign_body or magic.name in ("R", "capture"):
            return UnknownCode(
                *span, names + find_bound_names(magic.foreign_body), find_used_names(magic.foreign_body), None
            )
        elif magic.name.isidentifier() and (bound_names := find_bound_names(magic.arguments)):
            return UnknownCode(*span, bound_names, [], None)  # such as `%memit Z = W @ X`
        return None

    def _create_run(self, magic: Magic, words: list[str]) -> ir.Node:
        options = list(takewhile(lambda word: word.startswith("-"), words))
        if options == words or not _RUN_FLAGS.issuperset(options):
            return UnknownCode(*self._get_span(magic), ["*"], [], None)
        path, *arguments = words[len(options) :]
        shares_namespace = "-i" in options or path.endswith(_NOTEBOOK_SUFFIXES)
        return RunFile(*self._get_span(magic), path, "-n" not in options, shares_namespace, bool(arguments))


def _read_exported_magic(statement: ir.Node) -> Magic | None:
    match statement:
        case ir.Call(
            func=ir.Attribute(
                value=ir.Call(func=ir.Name(id="get_ipython")), name="run_line_magic" | "run_cell_magic"
            ),
            args=[ir.Const(value=str(name)), ir.Const(value=str(arguments)), *rest],
        ) if name != "timeit":
            body = "".join(str(node.value) for node in rest if isinstance(node, ir.Const))
            return Magic(name, arguments, statement.start, statement.end, body)
    return None


def _split_arguments(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments, comments=True)
    except ValueError:  # an open quote
        return arguments.split()


def _find_block(parent: ir.Node, offset: int) -> list[ir.Node] | None:
    """Return the statement list, nested in `parent`, that holds the magic at `offset`; None for its own."""
    for child in parent.children():
        if child.start < offset < child.end and (hasattr(child, "body") or isinstance(child, ir.Match)):
            blocks: list[list[ir.Node]] = [getattr(child, name, []) for name in _BLOCK_FIELDS]
            following = (block for block in blocks if block and offset < block[-1].end)
            return _find_block(child, offset) or next(following, [])
    return None
