"""Runs a script or a notebook, and logs the shape of each array that it assigns.

This is a standalone program. It runs in the user's Python, 3.10 or later, so it imports nothing from
shapelint, and IPython only for a notebook:

    python recorder.py LOG REQUEST PATH [ARG ...]

REQUEST is a JSON file with `watched`, the paths to instrument, and `cells`, which is null for a script.
Each event is appended to LOG as a line of JSON when it occurs, so a crash or a kill loses none.
"""

import ast
import builtins
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any

_HOOK = "__shapelint_record__"
# joblib copies functions to worker processes, which have no hook.
_GET_HOOK = f"__import__('builtins').__dict__.get({_HOOK!r}, lambda site_index, value: value)"
_MAX_SHAPES_PER_TARGET = 256
_PURE_BUILTINS = ("str", "len", "int", "format")
_ARRAY_TYPES = (("numpy", "ndarray"), ("numpy", "generic"), ("jax", "Array"))
_TIMED_FILENAMES = ("<timed exec>", "<timed eval>")  # what IPython calls the code under `%time`

# Maps a line of the compiled text to its path, cell, line and column offset in the user's file.
SourceMap = Callable[[int], tuple[str, int | None, int, int] | None]


class ShapeLog:
    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._sites: list[tuple[tuple[object, ...], set[object]]] = []
        self.source_maps: dict[str, SourceMap] = {}  # by the filename of a code object

    def write_event(self, *event: object) -> None:
        os.write(self._descriptor, (json.dumps(event) + "\n").encode())

    def register_site(self, *site: object) -> int:
        """Return the index under which `record_shape` logs the shapes of the target `site`."""
        self._sites.append((site, set()))
        return len(self._sites) - 1

    def record_shape(self, site_index: int, value: Any) -> Any:
        """Log the shape of `value` if it is an array and the shape is new at that site. Return `value`."""
        if _is_array(value):
            site, shapes = self._sites[site_index]
            if value.shape not in shapes and len(shapes) < _MAX_SHAPES_PER_TARGET:
                shapes.add(value.shape)
                self.write_event("shape", *site, value.shape)
        return value

    def record_crash(self, error: BaseException) -> None:
        frames = [
            position[:3]
            for frame, line in traceback.walk_tb(error.__traceback__)
            if (source_map := self.source_maps.get(frame.f_code.co_filename))
            and (position := source_map(line))
        ]
        self.write_event("crash", type(error).__name__, str(error), str(error.__cause__ or ""), frames)


def _is_array(value: object) -> bool:
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for module, name in _ARRAY_TYPES)


class Instrumenter(ast.NodeTransformer):
    """Inserts a call of the hook after each assignment, which costs far less than a trace function."""

    def __init__(self, text: str, source_map: SourceMap, log: ShapeLog) -> None:
        self._lines, self._source_map, self._log = text.split("\n"), source_map, log

    def visit_Module(self, node: ast.Module) -> ast.AST:
        for display in [inner for inner in ast.walk(node) if isinstance(inner, ast.Dict)]:
            for index, key in enumerate(display.keys):
                if isinstance(key, ast.Constant) and isinstance(key.value, str):
                    display.values[index] = self._wrap_dict_value(key, display.values[index])
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        return [node, *self._create_hook_calls(node.targets)]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        return [node, *self._create_hook_calls([node.target])]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        return [node, *self._create_hook_calls([node.target] if node.value else [])]

    def visit_For(self, node: ast.For) -> ast.stmt:
        self.generic_visit(node)
        node.body[:0] = self._create_hook_calls([node.target])
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        # The namespace of a class body may be special, as an enum's is, so only methods are instrumented.
        for statement in node.body:
            if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                self.visit(statement)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return node  # contains no statement, and may be too deep to walk

    def _register_target(self, target: ast.expr, name: str) -> int | None:
        """Return the site index of `target`, or None if it has no position in the user's file."""
        if (position := self._source_map(target.lineno)) is None:
            return None
        path, cell, line, offset = position
        prefix = self._lines[target.lineno - 1].encode()[: target.col_offset].decode(errors="replace")
        return self._log.register_site(path, cell, line, offset + len(prefix) + 1, name)

    def _wrap_dict_value(self, key: ast.Constant, value: ast.expr) -> ast.expr:
        if (site_index := self._register_target(key, repr(key.value))) is None:
            return value
        call = _parse_statement(f"{_GET_HOOK}({site_index})", value).value
        call.args.append(value)
        wrapped: ast.expr = call
        return wrapped

    def _create_hook_calls(self, targets: list[ast.expr]) -> Iterator[ast.stmt]:
        for target in targets:
            if isinstance(target, (ast.Tuple, ast.List)):
                yield from self._create_hook_calls(target.elts)
            elif all(map(_is_side_effect_free, ast.walk(target))):
                name = ast.unparse(target)
                if (site_index := self._register_target(target, name)) is not None:
                    code = f"try: {_HOOK}({site_index}, {name})\nexcept Exception: pass"
                    yield _parse_statement(code, target)


def _parse_statement(code: str, position: ast.AST) -> Any:
    """Return the tree of the statement `code`, with every node at the source position of `position`."""
    statement = ast.parse(code).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, position)
    return statement


def _is_side_effect_free(node: ast.AST) -> bool:
    """Whether `node` may be part of a target that the hook call evaluates a second time."""
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute):
            return node.func.attr == "format" and isinstance(node.func.value, ast.Constant)
        return isinstance(node.func, ast.Name) and node.func.id in _PURE_BUILTINS
    return not isinstance(node, (ast.Starred, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await, ast.Slice))


def compile_instrumented(filename: str, reported_path: str, log: ShapeLog) -> CodeType:
    with open(filename, "rb") as file:
        data = file.read()
    source_map = log.source_maps[filename] = lambda line: (reported_path, None, line, 0)
    try:
        tree = Instrumenter(decode_source(data), source_map, log).visit(ast.parse(data, filename))
        code: CodeType = compile(tree, filename, "exec", dont_inherit=True)
    except RecursionError:
        code = compile(data, filename, "exec", dont_inherit=True)
    return code


def instrument_imports(watched: dict[str, str], log: ShapeLog) -> None:
    """Instrument each imported module whose real path is a key of `watched`."""
    original_get_code = SourceFileLoader.get_code

    # Bypasses the bytecode cache, which must neither supply nor store a watched file.
    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        if reported_path := watched.get(os.path.realpath(self.path)):
            return compile_instrumented(self.path, reported_path, log)
        return original_get_code(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def run_script(path: str, reported_path: str, log: ShapeLog) -> None:
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = os.path.abspath(path)
    vars(module)["__builtins__"] = builtins
    try:
        exec(compile_instrumented(module.__file__, reported_path, log), vars(module))
    except Exception as error:
        log.record_crash(error)
        frames = error.__traceback__
        traceback.print_exception(type(error), error, frames and frames.tb_next)
        sys.exit(1)


def align_lines(code: str, cell_text: str, skipped: set[int]) -> dict[int, tuple[int, int]]:
    """Map each line number of `code` to a line number of `cell_text` and a column offset.

    IPython derived `code` from the cell by removing leading lines, indentation, prompts and timing magics,
    and by rewriting other magics. Rewritten lines have no entry. No line maps to a number in `skipped`.
    """
    remaining = [
        (number, line.rstrip())
        for number, line in enumerate(cell_text.split("\n"), 1)
        if number not in skipped
    ]
    alignment = {}
    for code_number, code_line in enumerate(map(str.rstrip, code.split("\n")), 1):
        for index, (number, line) in enumerate(remaining if code_line else ()):
            if line.endswith(code_line.lstrip()):
                alignment[code_number] = number, len(line) - len(code_line)
                del remaining[: index + 1]
                break
    return alignment


def run_notebook(path: str, cells: list[Any], log: ShapeLog, profile_directory: str) -> None:
    """Run `cells`, each a number, a text and whether it is expected to raise, in an IPython shell."""
    try:
        from IPython.core.interactiveshell import InteractiveShell
    except ImportError:
        log.write_event("usage-error", f"--run on a notebook needs IPython, which {sys.executable} lacks")
        return
    os.chdir(os.path.dirname(path))
    shell: Any = InteractiveShell.instance(ipython_dir=profile_directory, colors="nocolor")
    shell.enable_matplotlib = lambda gui=None: (None, "agg")  # there is no front end to draw on
    original_ast_parse = shell.compile.ast_parse
    aligned_lines: set[int] = set()

    # IPython calls this for a cell, and again without a filename for the code under each timing magic.
    def ast_parse(code: str, filename: str = "<unknown>", symbol: str = "exec") -> Any:
        alignment, cell_number = align_lines(code, text, aligned_lines), number

        def map_line(line: int) -> tuple[str, int | None, int, int] | None:
            return (path, cell_number, *alignment[line]) if line in alignment else None

        if filename == "<unknown>":
            log.source_maps.update(dict.fromkeys(_TIMED_FILENAMES, map_line))
        else:
            log.source_maps[filename] = map_line
            aligned_lines.update(line for line, _ in alignment.values())
        return Instrumenter(code, map_line, log).visit(original_ast_parse(code, filename, symbol))

    shell.compile.ast_parse = ast_parse
    for number, text, may_raise in cells:  # noqa: B007  (`ast_parse` reads `number`)
        aligned_lines.clear()
        result = shell.run_cell(text, store_history=True)
        if not result.success and not may_raise:
            log.record_crash(result.error_before_exec or result.error_in_exec)
            sys.exit(1)


def main(log_path: str, request_path: str, path: str, *arguments: str) -> None:
    log = ShapeLog(log_path)
    with open(request_path, encoding="utf-8") as file:
        request = json.load(file)
    watched = {os.path.realpath(watched_path): watched_path for watched_path in request["watched"]}
    setattr(builtins, _HOOK, log.record_shape)
    instrument_imports(watched, log)
    sys.modules["__shapelint_recorder__"] = sys.modules["__main__"]  # the user's code replaces `__main__`
    sys.argv[:] = [path, *arguments]
    real_path = os.path.realpath(path)
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(real_path)
    if request["cells"] is None:
        run_script(path, watched[real_path], log)
    else:
        run_notebook(watched[real_path], request["cells"], log, os.path.dirname(log_path))


if __name__ == "__main__":
    main(*sys.argv[1:])
