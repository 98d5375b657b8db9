import json

import pytest
from syntax_helpers import dump, notebook

from shapelint.findings.model import Edit, Location
from shapelint.ir import nodes as ir
from shapelint.ir.loader import UnreadableError
from shapelint.syntax.parse import parse
from shapelint.syntax.text import EditError, apply_edits

PROGRAM = '# coding: {}\n\fif a:\n\ts = """\n"""\n\tz = "é", W @ (\n\t\tX)\n'


def create_edit(line, column, old, new, cell=None):
    *above, last = old.split("\n")
    end_column = len(last) + (1 if above else column)
    return Edit(Location("", cell, line, column, line + len(above), end_column), old, new)


def list_names(module):
    found = sorted((n for n in module.walk() if isinstance(n, ir.Name)), key=lambda n: n.start)
    return [(n.text, *module.source.locate(n.start)) for n in found]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_encodings_and_line_ends(newline, encoding):
    text = PROGRAM.format(encoding.removesuffix("-sig"))

    def encode_file(text):
        return text.replace("\n", newline).encode(encoding)

    assert list_names(parse("a.py", encode_file(text)))[-2:] == [("W", None, 5, 11), ("X", None, 6, 3)]
    edits = [create_edit(5, 11, "W @ (\n\t\tX)", "(X\n) @ W"), create_edit(2, 5, "a", "not a")]
    expected = text.replace("W @ (\n\t\tX)", "(X\n) @ W").replace("if a", "if not a")
    assert apply_edits("a.py", encode_file(text), edits) == encode_file(expected)


@pytest.mark.parametrize(
    ("path", "data", "edits", "cause"),
    [
        ("a.py", b"a + b", [create_edit(1, 1, "b", "c")], "does not hold"),
        ("a.py", b"a + b", [create_edit(3, 1, "b", "c")], "no line 3"),
        ("a.py", b"a + b", [create_edit(1, 1, "a + b", "c"), create_edit(1, 5, "b", "c")], "overlap"),
        ("a.py", b"# coding: ascii\na", [create_edit(2, 1, "a", "é")], "cannot be written"),
        ("a.ipynb", notebook("md:a"), [create_edit(1, 1, "a", "b", 1)], "no code cell 1"),
    ],
)
def test_inapplicable_edits_are_rejected(path, data, edits, cause):
    with pytest.raises(EditError, match=cause):
        apply_edits(path, data, edits)


@pytest.mark.parametrize("as_list", [True, False])
@pytest.mark.parametrize("options", [{"indent": 1, "ensure_ascii": False}, {"separators": (",", ":")}])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_notebook_edits_keep_every_other_byte(as_list, options, mark):
    def encode_file(text):
        source = text.splitlines(True) if as_list else text
        cell = {"outputs": [{"source": "W", "text": ["]"]}], "source": source, "cell_type": "code"}
        document = json.dumps({"cells": [{"cell_type": "raw", "source": source}, cell]}, **options)
        return mark + document.replace("/", "\\/").replace("\n", "\r\n").encode()

    before = encode_file('%time a/b\r\nz = "😀é", W @ X')
    after = apply_edits(
        "a.ipynb", before, [create_edit(2, 11, "W", 'p["W"]', 2), create_edit(2, 16, "", ".T", 2)]
    )
    assert after == b'p[\\"W\\"] @ X.T'.join(before.rsplit(b"W @ X", 1))


def test_a_notebook_edit_may_span_lines():
    after = apply_edits("a.ipynb", notebook("f(a,\n  b)\nc"), [create_edit(1, 3, "a,\n  b", "b,\n  a", 1)])
    assert "".join(json.loads(after)["cells"][0]["source"]) == "f(b,\n  a)\nc"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("%matplotlib inline\n!echo don't \\\n  (stop\na", "a:4:1"),
        ("if a:\n    !ls\nb?\n??c\nnp.*load*?", "a:1:4"),
        ("a = !ls\nb, c = %sx ls", "a:1:1 b:2:1 c:2:4"),
        ("if a:\n  %time b = c\n  d = %timeit -n 3 -o e", "a:1:4 b:2:9 c:2:13 d:3:3 e:3:23"),
        ("%time for a in b: c", "a:1:11 b:1:16 c:1:19"),
        ("%%capture out\n%%time\na", "a:3:1"),
        ("\n%%bash\necho 'a", ""),
        ("(a\n% b\n!= c)\nd \\\n % e", "a:1:2 b:2:3 c:3:4 d:4:1 e:5:4"),
        ("'''\n%a\n''' % b  # why?", "b:3:7"),
        ("  a\n  b", "a:1:3 b:2:3"),
        ("pip install -q numpy\nls = a\ncd -1", "ls:2:1 a:2:6 cd:3:1"),
        ('a("b = %d" % c)\nd["e"], (f, g) = !ls\n"h = !" + i', "a:1:1 c:1:14 d:2:1 f:2:10 g:2:13 i:3:11"),
        ("ls {PATH}\na = %prun -r -q b", "a:2:1 b:2:17"),
        ("", ""),
    ],
)
def test_masking_magics_preserves_positions(cell, expected):
    module = parse("a.ipynb", notebook("md:title", cell, "z"))
    expected_names = [
        (name, 2, int(line), int(column)) for name, line, column in (e.split(":") for e in expected.split())
    ]
    assert list_names(module) == [*expected_names, ("z", 3, 1, 1)]
    assert module.source.text == f"{cell}\nz\n"


def test_magics_are_lowered_to_statements():
    assign, run, pylab = parse("a.ipynb", notebook("x = !ls -l\n%run ./net.py\n%pylab inline")).body
    assert (pylab.module, pylab.name) == ("pylab", "*")
    assert (type(assign.value), assign.value.text) == (ir.Opaque, "!ls -l")
    assert (run.path, run.is_main, run.shares_namespace) == ("./net.py", True, False)


def test_the_suffix_may_be_in_capitals():
    assert list_names(parse("A.IPYNB", notebook("a"))) == [("a", 1, 1, 1)]


def test_nbformat_3():
    old = {"worksheets": [{"cells": [{"cell_type": "heading"}, {"cell_type": "code", "input": "a\nb"}]}]}
    data = json.dumps(old).encode()
    assert dump(parse("a.ipynb", data)) == dump(parse("a.ipynb", notebook("md:", "a\nb")))
    assert apply_edits("a.ipynb", data, [create_edit(2, 1, "b", "c", 2)]) == data.replace(b"nb", b"nc")


@pytest.mark.parametrize(
    ("path", "data", "cause", "location"),
    [
        ("a.py", b"a\nb\nc = '\xe9'", "0xe9 is not valid utf-8", (None, 3)),
        ("a.py", "a".encode("utf-16"), "UTF-16", (None, 1)),
        ("a.py", b"# coding: nothing\n", "unknown encoding", (None, 1)),
        ("a.py", b"# coding: hex\n", "not a text encoding", (None, 1)),
        ("a.ipynb", b"", "empty", (None, 1)),
        ("a.ipynb", b'{\n<<<<<<< HEAD\n"cells": []}', "not valid JSON", (None, 2)),
        ("a.ipynb", b"[" * 100_000, "nests too deeply", (None, 1)),
        ("a.ipynb", b'{"cells": [{"cell_type": "Code", "source": "x"}]}', "`cell_type`", (1, 1)),
        ("a.ipynb", b"[]", "not a notebook", (None, 1)),
        ("a.ipynb", b'{"cells": [{"cell_type": "code", "source": [1]}]}', "not text", (1, 1)),
        ("a.ipynb", notebook("x <- 1", kernelspec={"language": "R"}), "'R', not Python", (None, 1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files(path, data, cause, location):
    with pytest.raises(UnreadableError, match=cause) as caught:
        parse(path, data)
    assert (caught.value.cell, caught.value.line) == location
