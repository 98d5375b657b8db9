"""The language server, as a process, through pygls's client."""

import asyncio
from pathlib import Path

import numpy as np
from editor_support import WHOLE_DOCUMENT, create_range, get_uri, run_in_editor
from lsprotocol import types
from shell_support import BAD, BAD_CALLER, CALLER, GOOD, LIBRARY, MISMATCH, REPOSITORY, write

# 10 code points, which are 11 code units of UTF-16.
PREFIX = 'é = "😀";  '
# `keepdims` is a safe fix: the sum is broadcast against its own operand.
SOFTMAX = "import numpy as np\ne = np.exp(np.ones((7, 3)))\np = e / e.sum(axis=1)\n"
FIXED_SOFTMAX = SOFTMAX.replace("axis=1", "axis=1, keepdims=True")
LAYERS = """\
import numpy as np


def dense(W, X: np.ndarray, scale=2.0):  # a: b
    Z = np.tanh(W @ X) * scale
    return Z, X.T, scale


class Model:
    def predict(self, X) -> np.ndarray:
        return X[0]


def flatten(images):
    \"\"\"images: shape (m, 28, 28)\"\"\"
    return images.reshape(-1, 784)


weights = np.zeros((3, 2))
outputs = dense(weights, np.ones((2, 7)))
Model().predict(weights)
"""


def list_codes(diagnostics):
    return [(diagnostic.range.start.line, diagnostic.code) for diagnostic in diagnostics]


@run_in_editor
async def test_positions_in_unsaved_text_count_utf16_units(editor):
    write({"réseau 1.py": GOOD})
    text = "# coding: latin-1\n" + SOFTMAX.replace("p = ", PREFIX + "p = ")
    uri = editor.open_document("réseau 1.py", text)
    (diagnostic,) = await editor.receive_diagnostics(uri)
    assert diagnostic.range == create_range(3, 15, 32)
    assert {related.location.uri for related in diagnostic.related_information} == {uri}

    fix, *_ = await editor.request_actions(uri, create_range(3, 20, 20))
    assert fix.is_preferred and fix.title.startswith("Fix: ")
    assert editor.apply_action(fix) == text.replace("axis=1", "axis=1, keepdims=True")
    assert await editor.receive_diagnostics(uri) == []
    assert (await editor.render_hints(uri))[3].startswith(PREFIX + "p«: (7, 3)» = ")
    assert await editor.request_hover(uri, "|p = ") == "p: (7, 3)"
    assert Path("réseau 1.py").read_text() == GOOD


@run_in_editor
async def test_form_feed_does_not_end_a_line(editor):
    uri = editor.open_document("net.py", "# \f\n" + BAD)
    assert list_codes(await editor.receive_diagnostics(uri)) == [(5, MISMATCH)]
    change = types.TextDocumentContentChangePartial(create_range(3, 17, 18), "2")
    editor.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), [change])
    )
    assert await editor.receive_diagnostics(uri) == []


@run_in_editor
async def test_hover_and_hints_on_expressions_and_functions(editor):
    uri = editor.open_document("net.py", LAYERS)
    for marked_text, expected_name, expected_shape in [
        ("dense(|W,", "W", "(3, 2)"),
        ("(W @ |X)", "X", "(2, 7)"),
        ("W |@ X", "W @ X", "(3, 7)"),
        ("np.|tanh", "np.tanh(W @ X)", "(3, 7)"),
        ("X.|T", "X.T", "(7, 2)"),
        ("dense(|weights", "weights", "(3, 2)"),
        ("images.|reshape", "images.reshape(-1, 784)", "(m, 784)"),
    ]:
        hover = await editor.request_hover(uri, marked_text)
        assert hover.startswith(f"{expected_name}: ") and hover.endswith(expected_shape), hover
    signature = "dense(W: (3, 2), X: (2, 7), scale) -> (3, 7), (7, 2), _"
    assert await editor.request_hover(uri, "def |dense") == signature
    assert await editor.request_hover(uri, "= |dense") == signature
    assert await editor.request_hover(uri, "().|predict") == "predict(self, X: (3, 2)) -> (2,)"
    assert await editor.request_hover(uri, "|import") is None

    assert [line for line in await editor.render_hints(uri) if "def " in line] == [
        "def dense(W«: (3, 2)», X: np.ndarray« (2, 7)», scale=2.0)« -> (3, 7), (7, 2), _»:  # a: b",
        "    def predict(self, X«: (3, 2)») -> np.ndarray« (2,)»:",
        "def flatten(images«: (m, 28, 28)»)« -> (m, 784)»:",
    ]


@run_in_editor
async def test_hint_in_a_loop_over_layers_is_symbolic(editor):
    uri = editor.open_document("net.py", (REPOSITORY / "fixtures/worked_example/batch.py").read_text())
    assert "«: (n[l], n[l-1])»" in "".join(await editor.render_hints(uri))


@run_in_editor
async def test_half_typed_line_keeps_other_hints_and_findings(editor):
    uri = editor.open_document("net.py", BAD.replace("Z = ", "b = np.zeros((3,\nZ = "))
    assert list_codes(await editor.receive_diagnostics(uri)) == [(5, MISMATCH), (4, "unreadable-file")]
    assert (await editor.render_hints(uri))[2:5] == [
        "W«: (3, 4)» = np.zeros((3, 4))",
        "X«: (2, 7)» = np.ones((2, 7))",
        "b = np.zeros((3,",
    ]
    editor.edit_document(uri, create_range(4, 0, 1), "W")  # the finding may be about to be fixed
    assert list_codes(await editor.receive_diagnostics(uri)) == [(4, "unreadable-file")]


@run_in_editor
async def test_syntax_error_keeps_old_warnings_and_adds_none(editor):
    loss = "np.mean((np.ones((20, 3)) @ np.ones((3, 1)) - y) ** 2)\n"
    uri = editor.open_document("net.py", f"import numpy as np\ny = np.ones(20)\n{loss}")
    assert list_codes(await editor.receive_diagnostics(uri)) == [(2, "outer-broadcast")]
    editor.edit_document(
        uri, create_range(3, 0, 0), f"b = (\nlabels = np.ones(20)\n{loss.replace('y', 'labels')}"
    )
    assert list_codes(await editor.receive_diagnostics(uri)) == [
        (2, "outer-broadcast"),
        (3, "unreadable-file"),
    ]
    editor.edit_document(uri, create_range(3, 5, 5), ")")
    assert list_codes(await editor.receive_diagnostics(uri)) == [
        (2, "outer-broadcast"),
        (5, "outer-broadcast"),
    ]


@run_in_editor
async def test_ignore_action_adds_a_comment_after_a_line_continuation(editor):
    text = BAD.replace("W @ X", "W @ \\\n    X  # product")
    uri = editor.open_document("net.py", text)
    (diagnostic,) = await editor.receive_diagnostics(uri)
    *_, ignore = await editor.request_actions(uri)
    assert editor.apply_action(ignore) == f"{text.rstrip()}  # shapelint: ignore[{diagnostic.code}]\n"
    assert await editor.receive_diagnostics(uri) == []


@run_in_editor
async def test_fix_all_applies_safe_fixes_only(editor):
    unsafe = "Z = np.zeros((3, 2)).T @ np.ones((2, 7))\n"
    last_line = "f = np.exp(np.ones((5, 2)))\nq = f / f.sum(axis=1)"
    uri = editor.open_document("net.py", SOFTMAX + unsafe + last_line)
    actions = await editor.request_actions(uri)
    assert {action.kind for action in actions} == {"quickfix"}
    assert any(action.title.startswith("Suggestion: ") and not action.is_preferred for action in actions)
    (action,) = await editor.request_actions(uri, only=["source.fixAll"])
    assert editor.apply_action(action) == FIXED_SOFTMAX + unsafe + last_line.replace(
        "=1", "=1, keepdims=True"
    )
    assert await editor.request_actions(uri, only=["source"]) == []


@run_in_editor
async def test_caller_gives_shapes_and_findings_to_a_library(editor):
    write({"lib.py": LIBRARY, "main.py": CALLER})
    library_uri = editor.open_document("lib.py", LIBRARY)
    uri = editor.open_document("main.py", BAD_CALLER)
    assert (await editor.request_hover(library_uri, "return |W")).endswith("(3, 4)")
    published = [editor.published.get_nowait() for _ in range(editor.published.qsize())]
    assert [diagnostic.code for params in published for diagnostic in params.diagnostics] == [MISMATCH]
    editor.open_document("other.py", CALLER)
    assert await editor.request_hover(library_uri, "return |W") == "W: (3, 4) or (3, 2)"
    editor.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
    assert await editor.receive_diagnostics(library_uri) == []


@run_in_editor
async def test_import_and_data_file_that_change_on_disk(editor):
    (registration,) = (await editor.registrations.get()).registrations
    assert registration.register_options["watchers"] == [{"globPattern": "**/*"}]
    write({"sizes.py": "COLUMNS = 2\n"})
    np.save("X.npy", np.ones((2, 7)))
    text = GOOD.replace("(3, 2)", "(3, COLUMNS)").replace("np.ones((2, 7))", "np.load('X.npy')")
    uri = editor.open_document("main.py", "from sizes import COLUMNS\n" + text)
    assert await editor.receive_diagnostics(uri) == []
    await editor.hint_refreshes.get()
    write({"sizes.py": "COLUMNS = 4\n"})
    editor.report_file_change("sizes.py")
    assert list_codes(await editor.receive_diagnostics(uri)) == [(5, MISMATCH)]
    await editor.hint_refreshes.get()
    np.save("X.npy", np.ones((4, 7)))
    editor.report_file_change("X.npy")
    assert await editor.receive_diagnostics(uri) == []


@run_in_editor
async def test_workspace_directory_is_the_project_root(editor):
    write({"sizes.py": "COLUMNS = 4\n"})
    uri = editor.open_document(
        "scripts/main.py", "from sizes import COLUMNS\n" + GOOD.replace("3, 2", "3, COLUMNS")
    )
    assert list_codes(await editor.receive_diagnostics(uri)) == [(5, MISMATCH)]
    event = types.WorkspaceFoldersChangeEvent([types.WorkspaceFolder(get_uri("scripts"), "scripts")], [])
    editor.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))
    assert await editor.receive_diagnostics(uri) == []


@run_in_editor
async def test_requests_between_edits_use_the_latest_text(editor):
    uri = editor.open_document("net.py", SOFTMAX)
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(uri), WHOLE_DOCUMENT, types.CodeActionContext([])
    )
    responses = []
    for text in (FIXED_SOFTMAX, SOFTMAX) * 5:
        editor.edit_document(uri, types.Range(types.Position(0, 0), types.Position(3, 0)), text)
        responses.append(editor.text_document_code_action(params))
    assert [bool(await asyncio.wrap_future(response)) for response in responses] == [False, True] * 5


@run_in_editor
async def test_notebook_skips_cells_in_other_languages(editor):
    uris = editor.open_notebook(
        "n.ipynb",
        ("markdown", "# Title"),
        ("python", "%matplotlib inline\n" + BAD.removesuffix("Z = W @ X\n")),
        ("raw", "W = some raw text"),
        ("python", "!ls\nb = np.zeros(\nZ = W @ X"),
    )
    mismatch, syntax_error = await editor.receive_diagnostics(uris[3])
    assert (mismatch.range, syntax_error.range.start.line) == (create_range(2, 4, 9), 1)
    assert uris[1] in {related.location.uri for related in mismatch.related_information}
    assert (await editor.request_hover(uris[3], "@ |X")).endswith("(2, 7)")
    assert all(
        not params.diagnostics
        for params in [editor.published.get_nowait() for _ in range(editor.published.qsize())]
    )


@run_in_editor
async def test_virtual_document_imports_from_the_notebook_directory(editor):
    write({"lab/sizes.py": "COLUMNS = 4\n"})
    text = "from sizes import COLUMNS\n" + GOOD.replace("3, 2", "3, COLUMNS")
    uri = editor.open_document(".virtual_documents/lab/n.ipynb", text)
    assert list_codes(await editor.receive_diagnostics(uri)) == [(5, MISMATCH)]
    json_uri = editor.open_document("n.ipynb", '{"cells": [', "json")
    assert await editor.receive_diagnostics(json_uri) == []


@run_in_editor
async def test_invalid_configuration_is_shown_until_it_is_fixed(editor):
    write({"pyproject.toml": "[tool.shapelint]\nselekt = []"})
    uri = editor.open_document("untitled:Untitled-1", BAD)
    assert "did you mean `select`" in (await editor.messages.get()).message
    assert await editor.receive_diagnostics(uri) == []
    write({"pyproject.toml": ""})
    editor.edit_document(uri, create_range(0, 0, 0), "\n")
    assert list_codes(await editor.receive_diagnostics(uri)) == [(5, MISMATCH)]
