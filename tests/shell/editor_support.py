"""An editor for the tests of the language server: pygls's client, talking to a real server process."""

import asyncio
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument
from shell_support import COMMAND

CAPABILITIES = types.ClientCapabilities(
    types.WorkspaceClientCapabilities(
        did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True),
        inlay_hint=types.InlayHintWorkspaceClientCapabilities(refresh_support=True),
    )
)
WHOLE_DOCUMENT = types.Range(types.Position(0, 0), types.Position(9999, 0))


def create_range(line, start, end):
    return types.Range(types.Position(line, start), types.Position(line, end))


def get_uri(name):
    return name if ":" in name else Path(name).absolute().as_uri()


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("editor", "1")
        self.documents = {}
        self.published = self._queue_messages(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        self.messages = self._queue_messages(types.WINDOW_SHOW_MESSAGE)
        self.registrations = self._queue_messages(types.CLIENT_REGISTER_CAPABILITY)
        self.hint_refreshes = self._queue_messages(types.WORKSPACE_INLAY_HINT_REFRESH)
        self._queue_messages(types.WINDOW_LOG_MESSAGE)

    def _queue_messages(self, method):
        queue = asyncio.Queue()
        self.feature(method)(lambda params: queue.put_nowait(params))
        return queue

    def _create_item(self, uri, language, text):
        self.documents[uri] = TextDocument(uri, text)
        return types.TextDocumentItem(uri, language, 1, text)

    def open_document(self, name, text, language="python"):
        item = self._create_item(get_uri(name), language, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return item.uri

    def open_notebook(self, name, *cells):
        """Return the URI of each of `cells`, which are pairs of a language and a text."""
        items = [self._create_item(f"cell:{name}#c%3D{index}", *cell) for index, cell in enumerate(cells)]
        kinds = types.NotebookCellKind
        listed = [
            types.NotebookCell(kinds.Markup if item.language_id == "markdown" else kinds.Code, item.uri)
            for item in items
        ]
        notebook = types.NotebookDocument(get_uri(name), "jupyter-notebook", 1, listed)
        self.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
        return [item.uri for item in items]

    def edit_document(self, uri, span, text):
        change = types.TextDocumentContentChangePartial(span, text)
        self.documents[uri].apply_change(change)
        identifier = types.VersionedTextDocumentIdentifier(2, uri)
        self.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))

    def apply_action(self, action):
        """Return the new text of the one document that `action` changes."""
        ((uri, edits),) = action.edit.changes.items()
        for edit in reversed(edits):
            self.edit_document(uri, edit.range, edit.new_text)
        return self.documents[uri].source

    def report_file_change(self, name):
        event = types.FileEvent(get_uri(name), types.FileChangeType.Changed)
        self.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def receive_diagnostics(self, uri):
        while (params := await self.published.get()).uri != uri:
            pass
        return list(params.diagnostics)

    async def request_actions(self, uri, span=WHOLE_DOCUMENT, only=None):
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), span, context)
        return list(await self.text_document_code_action_async(params))

    async def request_hover(self, uri, marked_text):
        """Return the hover text at the `|` in `marked_text`, which is otherwise a part of the document."""
        before, after = marked_text.split("|")
        text = self.documents[uri].source
        *lines, last_line = text[: text.index(before + after) + len(before)].split("\n")
        position = types.Position(len(lines), len(last_line.encode("utf-16-le")) // 2)
        hover = await self.text_document_hover_async(
            types.HoverParams(types.TextDocumentIdentifier(uri), position)
        )
        return hover and hover.contents.value

    async def render_hints(self, uri):
        """Return the lines of the document, with each inlay hint inserted between « and »."""
        params = types.InlayHintParams(types.TextDocumentIdentifier(uri), WHOLE_DOCUMENT)
        rendered = TextDocument(uri, self.documents[uri].source)
        for hint in reversed(await self.text_document_inlay_hint_async(params)):
            span = types.Range(hint.position, hint.position)
            rendered.apply_change(types.TextDocumentContentChangePartial(span, f"«{hint.label}»"))
        return rendered.source.split("\n")


def run_in_editor(scenario):
    """Turn the coroutine function `scenario`, whose first parameter is an Editor, into a test."""

    async def run_session():
        editor = Editor()
        await editor.start_io(*COMMAND, "server", cwd="/")
        try:
            directories = [types.WorkspaceFolder(get_uri("."), "project")]
            await editor.initialize_async(types.InitializeParams(CAPABILITIES, workspace_folders=directories))
            editor.initialized(types.InitializedParams())
            await asyncio.wait_for(scenario(editor), 120)
        finally:
            await editor.shutdown_async(None)
            editor.exit(None)
            await editor.stop()

    def test():
        asyncio.run(run_session())

    return test
