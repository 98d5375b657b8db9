"""The language server. It analyzes the open documents whenever the editor's messages pause."""

import asyncio
import io
from functools import partial

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from shapelint import __version__
from shapelint.lsp.code_actions import ACTION_KINDS, create_code_actions
from shapelint.lsp.diagnostics import group_diagnostics
from shapelint.lsp.hints import create_hover, create_inlay_hints
from shapelint.lsp.snapshot import AnalysisCache, Snapshot
from shapelint.project.errors import UsageError
from shapelint.report.text import format_path

# Long enough to read the keystrokes that were queued during an analysis, so that they share the next one.
_DEBOUNCE_SECONDS = 0.01
_CHANGE_NOTIFICATIONS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.NOTEBOOK_DOCUMENT_DID_OPEN,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE,
    types.TEXT_DOCUMENT_DID_SAVE,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)


class ShapeServer(LanguageServer):
    def __init__(self) -> None:
        notebooks = types.NotebookDocumentFilterWithNotebook(notebook="jupyter-notebook")
        super().__init__(
            "shapelint",
            __version__,
            notebook_document_sync=types.NotebookDocumentSyncOptions([notebooks]),
        )
        self._cache = AnalysisCache()
        self._snapshot: Snapshot | None = None
        self._timer: asyncio.TimerHandle | None = None  # set while the snapshot is stale
        self._uris_with_diagnostics: set[str] = set()
        self._shown_errors: set[str] = set()

    def invalidate_snapshot(self) -> None:
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_DEBOUNCE_SECONDS, self.get_snapshot)

    def get_snapshot(self) -> Snapshot | None:
        """Return an up-to-date snapshot, or None while the configuration is invalid."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
            previous_runs = self._snapshot and self._snapshot.shape_index.runs
            self._update_snapshot()
            self._publish_diagnostics()
            if self._snapshot and self._snapshot.shape_index.runs != previous_runs:
                self._refresh_hints()
        return self._snapshot

    def _update_snapshot(self) -> None:
        self._snapshot = None
        try:
            self._snapshot = Snapshot(self.workspace, self._cache)
            errors = {
                f"internal error in {format_path(path)}": detail for path, detail in self._snapshot.failures
            }
        except UsageError as error:
            errors = {str(error): str(error)}
        for message in errors.keys() - self._shown_errors:
            self.window_show_message(
                types.ShowMessageParams(types.MessageType.Error, f"shapelint: {message}")
            )
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, errors[message]))
        self._shown_errors = set(errors)

    def _publish_diagnostics(self) -> None:
        by_uri = group_diagnostics(self._snapshot) if self._snapshot else {}
        versions = {document.uri: document.version for document in self.workspace.text_documents.values()}
        for uri in sorted(by_uri.keys() | versions.keys() | self._uris_with_diagnostics):
            params = types.PublishDiagnosticsParams(uri, by_uri.get(uri, []), version=versions.get(uri))
            self.text_document_publish_diagnostics(params)
        self._uris_with_diagnostics = set(by_uri)

    def _refresh_hints(self) -> None:
        """An editor requests new hints by itself only for the document or cell that was edited."""
        workspace = self.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)


def _register_file_watchers(server: ShapeServer, params: object) -> None:
    """Ask to be notified when another program changes a file that an open document may depend on."""
    workspace = server.client_capabilities.workspace
    if workspace and (watching := workspace.did_change_watched_files) and watching.dynamic_registration:
        watchers = [types.FileSystemWatcher("**/*")]  # a data file may have any name
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


def _handle_change(server: ShapeServer, params: object) -> None:
    server.invalidate_snapshot()


def _handle_inlay_hint(server: ShapeServer, params: types.InlayHintParams) -> list[types.InlayHint] | None:
    if (snapshot := server.get_snapshot()) and (key := snapshot.documents.get_key(params.text_document.uri)):
        return create_inlay_hints(snapshot, key, params.range)
    return None


def _handle_hover(server: ShapeServer, params: types.HoverParams) -> types.Hover | None:
    capabilities = server.client_capabilities.text_document
    formats = capabilities.hover.content_format if capabilities and capabilities.hover else None
    if (snapshot := server.get_snapshot()) and (key := snapshot.documents.get_key(params.text_document.uri)):
        return create_hover(snapshot, key, params.position, types.MarkupKind.Markdown in (formats or ()))
    return None


def _handle_code_action(server: ShapeServer, params: types.CodeActionParams) -> list[types.CodeAction] | None:
    snapshot = server.get_snapshot()
    return create_code_actions(snapshot, params) if snapshot else None


def _split_protocol_lines(document: TextDocument) -> list[str]:
    return io.StringIO(document.source, newline="").readlines()


def run_server() -> None:
    """Serve on standard input and output until the editor sends `exit`."""
    # pygls also ends a line at a form feed or U+2028. Editors do not, so their edits would be one line off.
    TextDocument.lines = property(_split_protocol_lines)  # type: ignore[assignment, method-assign]
    server = ShapeServer()
    for notification in _CHANGE_NOTIFICATIONS:
        server.feature(notification)(partial(_handle_change, server))
    server.feature(types.INITIALIZED)(partial(_register_file_watchers, server))
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(partial(_handle_inlay_hint, server))
    server.feature(types.TEXT_DOCUMENT_HOVER)(partial(_handle_hover, server))
    action_options = types.CodeActionOptions(code_action_kinds=list(ACTION_KINDS))
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, action_options)(partial(_handle_code_action, server))
    server.start_io()
