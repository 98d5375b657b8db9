"""The rules about a file as a whole. The project layer reports them."""

from shapelint.rules.text import RuleText

UNREADABLE = RuleText(
    "unreadable-file",
    "error",
    "a file that cannot be read or parsed",
    """
    The file has a syntax error, is Python 2, is in an encoding that it does not declare, is not a Python
    notebook, or is past a limit on size or nesting. The message names the cause. The other files are still
    checked, and what they import from this one is unknown. In a notebook or a `# %%` script, each cell that
    does not parse is reported, and the other cells are still checked.
    """,
)
UNUSED = RuleText(
    "unused-ignore",
    "note",
    "a `# shapelint: ignore` comment that hides nothing",
    "The finding that the comment hid is gone, or it names no rule that exists. Delete or correct it.",
)
