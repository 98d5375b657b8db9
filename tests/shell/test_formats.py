import json
import os
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from shell_support import BAD, FIXABLE, GOOD, MISMATCH, NETWORK, REPOSITORY, notebook, write

from shapelint.findings.coverage import Coverage
from shapelint.findings.model import Edit, Finding, Fix, Label, Location
from shapelint.findings.results import LayerRow, LayerValue, NetworkTable, Report, ShapeRow
from shapelint.project.disk import Disk
from shapelint.project.sources import Sources
from shapelint.report import full, show_text
from shapelint.report.text import View
from shapelint.rules.catalogue import RULE_NAMES

CONTROL_CHARACTER_NAME = "::a,b%<i>\x1b[2J\n é.py"
CONTROL_CHARACTER_SOURCE = BAD.replace("W @ X", "W @ X  # </pre><script>\x1b[2J\u202e ]]> &")


def create_location(line, column, end_column, end_line=None):
    return Location(os.path.abspath("net.py"), None, line, column, end_line or line, end_column)


def create_view(text):
    return View(Sources(Disk({os.path.abspath("net.py"): text.encode()})))


def test_full_layout():
    finding = Finding(
        "rule",
        "error",
        "it clashes",
        create_location(2, 6, 15),
        operands=(
            Label(create_location(2, 6, 7), "(2, 3)"),
            Label(create_location(2, 10, 11), "(2, 7)"),
            Label(create_location(2, 14, 15), "(1,)"),
        ),
        related=(Label(create_location(1, 5, 8), "W is made here"),),
        context="in layer 1",
        help="swap them",
        fix=Fix("transpose it", Edit(create_location(1, 5, 8), "f()", "f().T"), False),
    )
    assert full.format_finding(finding, create_view("W = f()\n\t层 = W @ A + b\n")).splitlines() == [
        "error[rule]: it clashes",
        "  --> net.py:2:6, in layer 1",
        " 2 |     层 = W @ A + b",
        "   |          -   -   - (1,)",
        "   |          |   (2, 7)",
        "   |          (2, 3)",
        "  ::: net.py:1",
        " 1 | W = f()",
        "   |     ^^^ W is made here",
        "help: swap them",
        "unsafe fix: transpose it, at net.py:1",
        " 1 + W = f().T",
    ]


def test_only_the_likeliest_causes_are_drawn():
    related = tuple(Label(create_location(line, 1, 2), f"cause {line}") for line in range(1, 6))
    text = full.format_finding(
        Finding("rule", "error", "", create_location(1, 1, 2), related=related), create_view("x\n" * 5)
    )
    assert re.findall(r"cause (\d)", text) == ["1", "2", "3"]


def test_span_over_lines_and_very_long_line():
    spread = Finding("rule", "error", "", create_location(1, 5, 2, end_line=3))
    rows = full.format_finding(spread, create_view("Z = dot(\n  W, X\n)\n")).splitlines()[2:]
    assert rows == [" 1 | Z = dot(", "   |     ^^^^", " 2 |   W, X", " 3 | )"]
    far = Finding("rule", "error", "", create_location(1, 5001, 5002))
    source, marks = full.format_finding(far, create_view("x" * 5000 + "W" + "x" * 5000)).splitlines()[2:]
    assert len(source) < 220
    assert source.index("W") == marks.index("^")


def test_show_names_the_declaration_that_unlocks_most():
    unlocks = [create_location(1, 1, 2), create_location(2, 1, 2), create_location(2, 1, 2)]
    rows = [
        ShapeRow(create_location(n, 1, 2), n, "XYZ"[n - 1], (None,), "?", "from f()", u)
        for n, u in enumerate(unlocks, 1)
    ]
    text = show_text.render(
        Report([], rows, [], [], 1, Coverage(0, []), 0), create_view("X = f()\nY = f()\nZ = Y\n")
    )
    assert "3 | Z = Y    │ Z: ? [from f()]" in text
    assert "2 unknown shapes would gain from a `# shape: (…)` comment at net.py:2" in text


@pytest.mark.parametrize(
    "command",
    [
        f"check --output-format {name}"
        for name in ("full", "concise", "json", "github", "gitlab", "junit", "sarif")
    ]
    + [f"show --output-format {name}" for name in ("text", "json", "html")],
)
def test_paths_and_source_stay_text(cli, command):
    write({CONTROL_CHARACTER_NAME: CONTROL_CHARACTER_SOURCE, os.fsdecode(b"\xff.py"): BAD})
    status, out, err = cli(*command.split())
    assert status == 1
    assert (out + err).replace("\n", "").isprintable()
    assert not any(line.startswith(("::a", " é")) for line in (out + err).splitlines())


def test_github(cli):
    write({CONTROL_CHARACTER_NAME: BAD, "n.ipynb": notebook(BAD)})
    script, cell = cli("check", "--output-format", "github").out.splitlines()
    assert script.split("::")[1] == (
        f"error title=shapelint ({MISMATCH}),file=%3A%3Aa%2Cb%25<i>\\x1b[2J%0A é.py,"
        "line=5,endLine=5,col=5,endColumn=10"
    )
    assert "file=n.ipynb,line=1," in cell
    assert "::n.ipynb:cell 2:5:5: " in cell


def test_gitlab_fingerprints_are_distinct_and_survive_moves(cli):
    twice = BAD.replace("Z = W @ X", "def f():\n    return W @ X\ndef g():\n    return W @ X")
    runs = []
    for text in (twice, "\n" + twice):
        write({"net.py": text})
        runs.append(json.loads(cli("check", "--output-format", "gitlab").out))
    assert runs[0][0]["location"] == {"path": "net.py", "lines": {"begin": 6, "end": 6}}
    before, after = ({issue["fingerprint"] for issue in issues} for issues in runs)
    assert before == after
    assert len(before) == 2


def test_junit(cli):
    write({CONTROL_CHARACTER_NAME: CONTROL_CHARACTER_SOURCE + "# shapelint: ignore\n", "good.py": GOOD})
    root = ElementTree.fromstring(cli("check", "--output-format", "junit").out)
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    assert "</pre><script>" in root.find(".//failure").text
    clean = ElementTree.fromstring(cli("check", "good.py", "--output-format", "junit").out)
    assert (len(clean.findall(".//testcase")), clean.get("failures")) == (1, "0")


def test_sarif_links_its_related_locations(cli):
    write({"my net.py": BAD})
    (run,) = json.loads(cli("check", "--output-format", "sarif").out)["runs"]
    (result,) = run["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20net.py"},
        "region": {"startLine": 5, "startColumn": 5, "endLine": 5, "endColumn": 10},
    }
    assert result["relatedLocations"]
    assert all(f"]({related['id']})" in result["message"]["text"] for related in result["relatedLocations"])
    assert run["tool"]["driver"]["rules"][0]["help"]["text"]


@pytest.mark.integration
def test_sarif_schema(cli):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8-sig"))
    write(
        {
            CONTROL_CHARACTER_NAME: CONTROL_CHARACTER_SOURCE,
            "fix.py": FIXABLE,
            "n.ipynb": notebook(FIXABLE),
            "broken.py": "(",
            "ok.py": GOOD,
        }
    )
    for path, count in ((".", 4), ("ok.py", 0)):
        log = json.loads(cli("check", path, "--output-format", "sarif").out)
        assert len(log["runs"][0]["results"]) == count
        jsonschema.validate(log, schema)


def test_show_json_lists_only_the_files_asked_for(cli):
    write({"lib.py": GOOD, "net.py": "from lib import Z\nY = (\n    Z.T\n)\n"})
    (row,) = json.loads(cli("show", "net.py", "--output-format", "json").out)
    assert row.items() >= {"path": "net.py", "cell": None, "line": 2, "name": "Y", "shapes": [[7, 3]]}.items()


def test_show_text_has_shapes_and_a_layer_table(cli):
    write({"net.py": NETWORK})
    status, out, _ = cli("show")
    (line,) = (line for line in out.splitlines() if "A1 = np.tanh" in line)
    assert status == 0
    assert line.endswith("(3, 7)")
    assert "Network 2 → 3 → 1 at net.py:6\n2 layers; examples in columns" in out
    assert "13 parameters" in out


def test_show_says_when_the_depth_is_only_an_example(cli):
    program = (REPOSITORY / "fixtures/networks/mlp_columns.py").read_text()
    write({"net.py": program.partition("if __name__")[0]})
    assert "any number of layers, shown with " in cli("show").out


def test_show_fits_a_narrow_terminal_and_keeps_each_shape_whole():
    text = "(n[l], n[l-1]) = " + ", ".join(f"({size}, {size})" for size in range(10, 16))
    rows = [ShapeRow(create_location(1, 1, 2), 1, name, (), text) for name in "WV"]
    values = tuple(
        LayerValue(role, (), "(n_outputs, n_inputs)", create_location(1, 1, 2)) for role in ("W", "Z", "dW")
    )
    network = NetworkTable(
        create_location(1, 1, 2), (2, 3), "m", (LayerRow(1, "columns", "relu", values, 9),)
    )
    report = Report(
        [], rows, [network, network._replace(location=create_location(1, 3, 4))], [], 1, Coverage(0, []), 0
    )
    shown = show_text.render(report, create_view("W, V = f(a_long_argument)\n")._replace(columns=60))
    assert max(map(len, shown.splitlines())) <= 60
    assert [shown.count(part) for part in ("(12, 12)", "(n_outputs, n_inputs)", "Network")] == [2, 3, 1]


def test_page_is_self_contained_and_source_stays_text(cli):
    write({"net.py": NETWORK, CONTROL_CHARACTER_NAME: CONTROL_CHARACTER_SOURCE})
    tags, links, anchors, texts = [], [], [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            links.extend(value for name, value in attributes if name in ("href", "src"))
            anchors.extend(f"#{value}" for name, value in attributes if name == "id")

        def handle_data(self, data):
            texts.append(data)

    Reader().feed(cli("show", "--output-format", "html").out)
    assert tags.count("circle") == 2 + 3 + 1
    assert not {"script", "i", "link"} & set(tags)
    assert links and set(links) <= set(anchors)
    assert "</pre><script>" in "".join(texts)


def test_rule_command(cli):
    assert [line.split()[0] for line in cli("rule").out.splitlines()] == list(RULE_NAMES)
    explained = cli("rule", MISMATCH).out
    assert explained.startswith(f"{MISMATCH} (error): ")
    assert "Wrong:" in explained and "Right:" in explained


def test_rules_page_is_current(cli):
    page = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    assert page == cli("rule", "--output-format", "markdown").out, (
        "run: shapelint rule --output-format markdown > docs/rules.md"
    )
