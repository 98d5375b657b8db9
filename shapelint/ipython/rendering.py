"""Renders a report as a display bundle: text for a terminal, and HTML for Jupyter."""

import re
import sys
from collections.abc import Callable
from html import escape

from shapelint.findings.results import Report
from shapelint.ipython.checker import CellResult
from shapelint.report.text import View

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[([\d;]+)m")
# By SGR parameter. The colours are legible on both light and dark themes.
_STYLES = frozendict(
    {
        "1": "font-weight:bold",
        "2": "opacity:.65",
        "31": "color:#e5484d",
        "32": "color:#2f9e5b",
        "33": "color:#c27c00",
        "34": "color:#7c8798",
        "36": "color:#1793b3",
    }
)
_BLOCK_STYLE = "margin:0;padding:.4em .8em;border-left:3px solid #7c8798;white-space:pre;overflow-x:auto"


def create_display_bundle(result: CellResult, render: Callable[[Report, View], str]) -> dict[str, str]:
    """Return the output of the text format `render` for `result`, by MIME type."""
    coloured = render(result.report, View(result.sources, use_color=True)).rstrip()
    # The text formats escape control characters in the user's code, so each sequence is one of theirs.
    html = _ESCAPE_SEQUENCE.sub(_convert_sequence, escape(coloured))
    return {
        "text/plain": coloured if sys.stdout.isatty() else _ESCAPE_SEQUENCE.sub("", coloured),
        "text/html": f'<pre class="shapelint" style="{_BLOCK_STYLE}">{html}</pre>',
    }


def _convert_sequence(sequence: re.Match[str]) -> str:
    if sequence[1] == "0":
        return "</span>"
    return f'<span style="{";".join(_STYLES.get(parameter, "") for parameter in sequence[1].split(";"))}">'
