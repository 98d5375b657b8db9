"""Transformations that keep line numbers (renaming, driver removal), and a normal form to compare fixes."""

import ast
import builtins
import io
import re
import tokenize
import warnings
from collections.abc import Iterator

from corpus import SOURCE_SUFFIXES, Files, map_code

# A program's own attribute of one of these names cannot be told apart from a library's.
LIBRARY_ATTRIBUTE_NAMES = """
T shape size ndim dtype data target images values keys items sum mean max min std var dot reshape flatten
transpose copy clip round argmax argmin astype squeeze fill fit predict transform fit_transform score
columns index loc iloc drop sample read write close load save plot shuffle normal uniform choice seed get
"""
LIBRARY_ATTRIBUTES = frozenset(LIBRARY_ATTRIBUTE_NAMES.split()).union(*map(dir, (list, dict, str, set)))
REFLECTION = re.compile(r"\b(getattr|setattr|hasattr|vars|globals|locals|eval|exec|__dict__)\b")
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def parse_code(text: str) -> ast.Module:
    """Parse `text` with IPython magics blanked. Return an empty module on a syntax error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(re.sub(r"(?m)^[%!].*", "", text))
    except SyntaxError:
        return ast.Module([], [])


def parse_sources(files: Files) -> Iterator[ast.Module]:
    for path, content in files.items():
        if path.endswith(SOURCE_SUFFIXES):
            texts: list[str] = []
            map_code(path, content, lambda text, cell, texts=texts: texts.append(text) or text)
            yield from map(parse_code, texts)


def find_renamable_names(files: Files) -> set[str]:
    """Return the identifiers that the program binds and that no library, import or string refers to."""
    nodes = [node for tree in parse_sources(files) for node in ast.walk(tree)]
    modules = {part for path in files for part in re.split(r"[/.]", path)}
    callables = {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    bound, attributes, excluded = set(callables), set(callables), {"self", "cls", *dir(builtins), *modules}
    loaded_attributes, external_roots = set(), set()
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                bound.add(name)
            case ast.Attribute(_, name, context):
                (attributes if isinstance(context, ast.Store) else loaded_attributes).add(name)
            case ast.Import(aliases):
                external_roots |= {
                    (alias.asname or alias.name).split(".")[0]
                    for alias in aliases
                    if alias.name not in modules
                }
                excluded |= {part for alias in aliases for part in alias.name.split(".")}
            case ast.ImportFrom(module, aliases) if module and module.split(".")[0] not in modules:
                external_roots |= {alias.asname or alias.name for alias in aliases}
                excluded |= {*module.split("."), *(alias.name for alias in aliases)}
            case ast.Constant(str() as text) if len(text) < 40:
                excluded.add(text.lstrip("-").replace("-", "_"))
            case ast.Call(function, _, keywords):
                callee = getattr(function, "attr", None) or getattr(function, "id", None)
                if callee not in callables or callee in LIBRARY_ATTRIBUTES:
                    excluded |= {keyword.arg for keyword in keywords if keyword.arg}
    for node in nodes:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        if root is not node and isinstance(root, ast.Name) and root.id in external_roots:
            excluded.add(node.attr)
    excluded |= (loaded_attributes - attributes) | (loaded_attributes & LIBRARY_ATTRIBUTES) | external_roots
    if any(isinstance(node, ast.Name) and REFLECTION.match(node.id) for node in nodes):
        excluded |= attributes
    return {name for name in (bound | attributes) - excluded if not name.startswith("__")}


def rename_identifiers(files: Files, original: Files) -> Files:
    """Give the program's identifiers neutral names, alias NumPy as `onp`, and drop comments."""
    names = {name: f"v{index}_" for index, name in enumerate(sorted(find_renamable_names(original)))}
    names["np"] = "onp"

    def rename(text: str, cell: int | None) -> str:
        lines = text.split("\n")
        try:
            tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
        except tokenize.TokenError, SyntaxError:
            return text
        for token in reversed(tokens):
            if token.type == tokenize.COMMENT or (token.type == tokenize.NAME and token.string in names):
                (row, start), (_, end) = token.start, token.end
                if not lines[row - 1][:start].endswith("!"):  # an f-string conversion, or a shell line
                    lines[row - 1] = (
                        lines[row - 1][:start] + names.get(token.string, "") + lines[row - 1][end:]
                    )
        return "\n".join(lines)

    return {
        path: map_code(path, content, rename) if path.endswith(SOURCE_SUFFIXES) else content
        for path, content in files.items()
    }


def remove_drivers(files: Files, original: Files) -> Files:
    """Blank each top-level statement except imports, classes, functions other than `main`, and constants."""

    def is_library_code(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign):
            return isinstance(node.value, ast.Constant)
        return (
            isinstance(node, (ast.Import, ast.ImportFrom, *DEFINITIONS))
            and getattr(node, "name", "") != "main"
        )

    def blank_drivers(text: str, cell: int | None) -> str:
        lines = text.split("\n")
        for node in parse_code(text).body:
            if not is_library_code(node):
                start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                lines[start - 1 : node.end_lineno] = [""] * (node.end_lineno - start + 1)
        return "\n".join(lines)

    return {
        path: map_code(path, content, blank_drivers) if path.endswith(SOURCE_SUFFIXES) else content
        for path, content in files.items()
    }


class SpellingNormalizer(ast.NodeTransformer):
    """Rewrites equivalent NumPy spellings, such as `np.dot(a, b)` and `a @ b`, to one form."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Attribute(ast.Attribute(operand, "T"), "T"):
                return operand
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.keywords = sorted(
            (keyword for keyword in node.keywords if ast.unparse(keyword) != "keepdims=False"),
            key=lambda keyword: keyword.arg or "",
        )
        if not isinstance(node.func, ast.Attribute) or node.keywords:
            return node
        is_function = getattr(node.func.value, "id", "") in ("np", "numpy")
        match node.func.attr, node.args if is_function else [node.func.value, *node.args]:
            case "dot" | "matmul", [left, right]:
                return ast.BinOp(left, ast.MatMult(), right)
            case "multiply", [left, right]:
                return ast.BinOp(left, ast.Mult(), right)
            case "transpose", [operand]:
                return self.visit_Attribute(ast.Attribute(operand, "T", ast.Load()))
        return node


def normalize_program(files: Files) -> list[str]:
    """Return the program's lines in a form that is equal for equivalent spellings."""
    trees = (SpellingNormalizer().visit(tree) for tree in parse_sources(dict(sorted(files.items()))))
    return [line.strip() for tree in trees for line in ast.unparse(tree).splitlines()]
