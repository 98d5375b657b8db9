"""Property test: identifiers, import aliases, comments and logging calls do not change the findings."""

import ast
import io
import random
import re
import tokenize
from pathlib import Path

import pytest
from engine_support import analyze_program

FIXTURES = Path(__file__).parents[2] / "fixtures"
# Names and comments that a heuristic over source text might react to.
MISLEADING_WORDS = [
    "expected",
    "raises",
    "forward",
    "weights",
    "bias",
    "zeros",
    "shape",
    "layer",
    "grad",
    "tmp",
]
COMMENTS = [
    "# not zeros",
    "# np.dot(a, b) @ c",
    "# def backward(self): layer",
    "# global x",
    "# raises ValueError",
]
LOGGING_HEADER = "import logging\ndef log_event(text): logging.getLogger().info(text)\n"
MUTATIONS = [(r"\.T\b", ""), (r"axis=1\b", "axis=0"), (r"axis=0\b", "axis=1"), (r", keepdims=True", "")]


def generate_programs():
    """Yield each network fixture with planted mistakes, with and without the code that calls it."""
    for path in sorted(FIXTURES.glob("networks/*.py")):
        source = ast.unparse(ast.parse(path.read_text(encoding="utf-8")))
        edits = [(match, new) for pattern, new in MUTATIONS for match in re.finditer(pattern, source)]
        for match, new in random.Random(path.name).sample(edits, min(len(edits), 2)):
            tree = ast.parse(source[: match.start()] + new + source[match.end() :])
            name = f"{path.stem}-{match.start()}"
            yield pytest.param(ast.unparse(tree), id=name)
            kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
            tree.body = [statement for statement in tree.body if isinstance(statement, kinds)]
            yield pytest.param(ast.unparse(tree), id=f"{name}-uncalled")


def rename_variables(source, rng):
    """Rename each variable that is not a parameter or an attribute, and the alias of NumPy."""
    nodes = list(ast.walk(ast.parse(source)))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    fixed = {getattr(node, field, None) for node in nodes for field in ("arg", "attr")}
    names = {name: f"{rng.choice(MISLEADING_WORDS)}_{i}" for i, name in enumerate(sorted(stored - fixed))}
    names["np"] = rng.choice(["onp", "numpy_", "xp"])
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    return tokenize.untokenize(
        token._replace(string=names.get(token.string, token.string)) if token.type == tokenize.NAME else token
        for token in tokens
    )


def add_comments_and_logging(source, rng):
    """Add them on the lines of assignments, so that each line keeps its number after LOGGING_HEADER."""
    lines = source.split("\n")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assign):
            lines[node.end_lineno - 1] += (
                rng.choice(["", "; log_event('step')"]) + "  " + rng.choice(COMMENTS)
            )
    return "\n".join(lines)


def get_findings(source):
    return sorted(
        (f.location.line, f.rule, f.severity) for f in analyze_program(LOGGING_HEADER + source).findings
    )


@pytest.mark.parametrize("source", list(generate_programs()))
def test_findings_do_not_depend_on_spelling(source):
    rng = random.Random(source)
    expected = get_findings(source)
    assert get_findings(add_comments_and_logging(source, rng)) == expected
    assert get_findings(rename_variables(source, rng)) == expected


def test_most_planted_mistakes_are_found():
    """Otherwise the property above would compare empty lists."""
    sources = [program.values[0] for program in generate_programs() if "uncalled" not in program.id]
    assert sum(bool(get_findings(source)) for source in sources) > len(sources) / 2
