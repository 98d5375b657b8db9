"""The documentation of a lint rule."""

from typing import NamedTuple

from shapelint.findings.model import Severity


class RuleText(NamedTuple):
    """`wrong` and `right` are whole programs, which run as tests."""

    name: str
    severity: Severity
    summary: str
    explanation: str
    wrong: str = ""
    right: str = ""


def create_examples(program: str, wrong: str, right: str) -> tuple[str, str]:
    """Return `program` twice, with "???" replaced by `wrong` and by `right`."""
    whole = "    import numpy as np\n" + program
    return whole.replace("???", wrong), whole.replace("???", right)
