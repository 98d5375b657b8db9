"""Runs one expression in a real library and in the analyzer, and compares the shapes."""

from engine_support import analyze_program


def analyze_expression(prelude, expression):
    """Return the rules reported for `expression`, and the shapes inferred for it."""
    report = analyze_program(f"{prelude}\nresult = {expression}\n", shapes=True)
    rows = [row for row in report.shapes if row.name == "result"]
    errors = [finding.rule for finding in report.findings if finding.severity == "error"]
    return errors, [shape for row in rows for shape in row.shapes]


def assert_matches_library(prelude, expression, compute_shape):
    """`compute_shape` evaluates `expression` in the real library. Return whether that succeeded."""
    errors, shapes = analyze_expression(prelude, expression)
    try:
        expected = compute_shape(expression)
    except (TypeError, ValueError, IndexError, RuntimeError, AssertionError) as error:
        assert errors, f"{expression} raises {error!r}"
        return False
    assert not errors, expression
    assert [tuple(shape) for shape in shapes] == ([expected] if expected else []), expression
    return True
