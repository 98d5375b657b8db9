"""The output of `shapelint reference`."""

import json
from itertools import groupby

from shapelint.reference.gradients import TOLERANCE, GradientCheck
from shapelint.reference.laws import Measurement
from shapelint.reference.results import format_shape
from shapelint.report.networks import FORMULAS
from shapelint.report.text import format_count


def render(sizes: list[int], m: int, layout: str, rows: list[Measurement], gradients: GradientCheck) -> str:
    lines = [f"Network {' → '.join(map(str, sizes))}; m = {m}; {FORMULAS[layout]}", ""]
    table = [("layer", "value", "law", "measured")]
    for number, group in groupby(rows, lambda row: row.layer):
        for index, row in enumerate(group):
            title = "" if index else f"{number} {row.activation}" if number else "input"
            table.append((title, row.role, row.law, format_shape(row.shape)))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines += ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    verdict = f"passed, below {TOLERANCE:g}" if gradients.passed else f"failed, not below {TOLERANCE:g}"
    probed = f"{gradients.probed:,} of {format_count(gradients.parameters, 'parameter')}"
    lines += ("", f"Gradient check on {probed}: relative error {gradients.error:.1e} ({verdict}).")
    return "\n".join(lines) + "\n"


def render_json(
    sizes: list[int], m: int, layout: str, rows: list[Measurement], gradients: GradientCheck
) -> str:
    content = {
        "sizes": sizes,
        "examples": m,
        "layout": layout,
        "values": [row._asdict() for row in rows],
        "gradient_check": {**gradients._asdict(), "passed": gradients.passed},
    }
    return json.dumps(content) + "\n"
