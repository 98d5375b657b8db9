"""The rules about shape annotations. The interpreter enforces them; their syntax is checked here."""

from collections.abc import Iterator

from shapelint.ir.declared import MalformedShapeError
from shapelint.ir.nodes import Module
from shapelint.ops.errors import escape_template
from shapelint.rules.diagnostic import RawDiagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.syntax.declared import parse_comment_shape

CONTRACT = RuleText(
    "broken-contract",
    "error",
    "a value that breaks a `# shape:` comment or a shape annotation",
    """
    These declarations bind. A broken one is reported at the assignment, at the call that passes the
    argument, or at the `return`.
    """,
    *create_examples("\n    n, m = 2, 7\n    X = np.zeros(???)  # shape: (n, m)\n", "(m, n)", "(n, m)"),
)
DOCSTRING = RuleText(
    "contradicted-docstring",
    "warning",
    "a function that cannot return the shape that its docstring gives",
    """
    Nothing calls the function, so its arguments have the shapes that its docstring gives them. With those, a
    result differs in size from what the same docstring says.
    """,
    *create_examples(
        '''
    def to_state(dz, W, h):
        """
        Inputs:
        - dz: of shape (H, N)
        - W: of shape (H, H + D)
        - h: of shape (H, N)

        Returns:
        - dh: of shape (H, N)
        """
        return ???.T @ dz
    ''',
        "W",
        "W[:, : len(h)]",
    ),
)
MALFORMED = RuleText(
    "malformed-shape",
    "warning",
    "a `# shape:` comment that cannot be read",
    "A contract that cannot be parsed is not enforced, so it is reported.",
    *create_examples("\n    X = np.zeros((2, 7))  # shape: ???\n", "(n, m", "(n, m)"),
)
STALE = RuleText(
    "stale-shape",
    "note",
    "a comment or docstring that disagrees with the code",
    "Documentation can be out of date, so the analysis continues with the shape that the code gives.",
    *create_examples("\n    X = np.zeros((2, 7))  # ???\n", "(7, 2)", "(2, 7)"),
)


def check_comment_syntax(tree: Module) -> Iterator[RawDiagnostic]:
    for comment in tree.directives:
        # A comment on a line of its own annotates no value, so it is not checked.
        if tree.source.text[tree.source.text.rfind("\n", 0, comment.start) + 1 : comment.start].strip():
            try:
                parse_comment_shape(comment)
            except MalformedShapeError as error:
                yield RawDiagnostic(
                    MALFORMED.name, comment, None, escape_template(str(error)), help="write `# shape: (n, m)`"
                )
