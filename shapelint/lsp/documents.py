"""Converts an editor's open documents to files for the analysis, and locations back to the protocol's."""

import json
import os
from pathlib import PurePath

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import TextDocument, Workspace

from shapelint.findings.model import Finding, Location
from shapelint.lsp.recovery import Repair, repair_syntax
from shapelint.project.disk import Disk
from shapelint.project.paths import is_notebook, is_within
from shapelint.project.sources import Sources

type DocumentKey = tuple[str, int | None]  # a path, and the cell if it is a notebook

_PYTHON_LANGUAGES = ("python", "ipython", "", None)
_VIRTUAL_DIRECTORY = ".virtual_documents"  # jupyterlab-lsp mirrors the project's notebooks under it


class OpenDocuments:
    """The open documents at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        self._codec = workspace.position_codec
        root_uris = [directory.uri for directory in workspace.folders.values()] or [workspace.root_uri or ""]
        self._directories = [os.path.abspath(path) for uri in root_uris if (path := to_fs_path(uri))]
        self._uris: dict[DocumentKey, str] = {}
        self._lines: dict[DocumentKey, list[str]] = {}
        self.repairs: dict[DocumentKey, tuple[Repair, ...]] = {}
        self.overlays: dict[str, bytes] = {}  # the text to analyze, by path
        documents = {document.uri: document for document in workspace.text_documents.values()}
        for notebook in workspace.notebook_documents.values():
            self._add_notebook(notebook, [documents.pop(cell.document, None) for cell in notebook.cells])
        for document in documents.values():
            self._add_script(document)
        self._keys = {uri: key for key, uri in self._uris.items()}
        self.sources = Sources(Disk(self.overlays))

    def find_workspace_directory(self, path: str) -> str | None:
        """Return the innermost workspace directory that contains `path`."""
        return max((root for root in self._directories if is_within(path, root)), key=len, default=None)

    def get_key(self, uri: str) -> DocumentKey | None:
        return self._keys.get(uri)

    def get_uri(self, location: Location) -> str | None:
        """Return None for a cell of a notebook that is not open."""
        return self._uris.get(location[:2]) or (None if location.cell else from_fs_path(location.path))

    def get_lines(self, key: DocumentKey) -> list[str]:
        """Return the lines as the editor has them, without repairs."""
        return self._lines.get(key) or self.sources.cells(key[0]).get(key[1], [])

    def get_range(self, location: Location) -> types.Range:
        return types.Range(
            self.get_position(location[:2], location.line, location.column),
            self.get_position(location[:2], location.end_line, location.end_column),
        )

    def get_position(self, key: DocumentKey, line: int, column: int) -> types.Position:
        prefix = "".join(self.get_lines(key)[line - 1 : line])[: column - 1]
        return types.Position(line - 1, self._codec.client_num_units(prefix))

    def is_repaired(self, location: Location) -> bool:
        """Whether `location` starts or ends in a placeholder, which the editor does not show."""
        repairs = self.repairs.get(location[:2], ())
        return any(location.line in repair.lines or location.end_line in repair.lines for repair in repairs)

    def list_syntax_errors(self) -> list[Finding]:
        return [
            Finding(
                "unreadable-file",
                "error",
                f"syntax error: {message}",
                Location(*key, line, column, line, column + 1),
            )
            for key, repairs in self.repairs.items()
            for _, line, column, message in repairs
        ]

    def _add_notebook(self, notebook: types.NotebookDocument, documents: list[TextDocument | None]) -> None:
        path, cells = self._get_path(notebook.uri, ".ipynb"), list[object]()
        for number, (cell, document) in enumerate(zip(notebook.cells, documents, strict=True), 1):
            # VS Code sends a raw cell as a code cell in another language.
            if (
                cell.kind != types.NotebookCellKind.Code
                or not document
                or document.language_id not in _PYTHON_LANGUAGES
            ):
                cells.append({"cell_type": "raw"})
                continue
            cells.append(
                {
                    "cell_type": "code",
                    "source": self._add_text((path, number), document),
                    "execution_count": cell.execution_summary and cell.execution_summary.execution_order,
                    "metadata": cell.metadata.get("metadata") if isinstance(cell.metadata, dict) else None,
                }
            )
        self.overlays[path] = json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}).encode()

    def _add_script(self, document: TextDocument) -> None:
        path = self._get_path(document.uri, ".py")
        if is_notebook(path):
            if document.language_id not in _PYTHON_LANGUAGES or document.source.lstrip().startswith("{"):
                return  # the notebook's JSON, whose lines are not those of its cells
            path = (
                os.path.join(*(part for part in PurePath(path).parts if part != _VIRTUAL_DIRECTORY)) + ".py"
            )
        self.overlays[path] = _encode_as_utf8(self._add_text((path, None), document))

    def _add_text(self, key: DocumentKey, document: TextDocument) -> str:
        """Register `document` under `key`, and return its text with its syntax errors repaired."""
        text = document.source.replace("\r\n", "\n").replace("\r", "\n")
        self._uris[key], self._lines[key] = document.uri, text.split("\n")
        repaired_text, self.repairs[key] = repair_syntax(text.removeprefix("\ufeff"))
        return repaired_text

    def _get_path(self, uri: str, suffix: str) -> str:
        """Return the path of `uri`. An unsaved document gets a name in the first workspace directory."""
        name = "".join(character if character.isalnum() else "-" for character in uri) + suffix
        return os.path.abspath(to_fs_path(uri) or os.path.join(*self._directories[:1], name))


def _encode_as_utf8(text: str) -> bytes:
    """Encode `text`, and disable its coding declaration, since the editor has decoded it already."""
    lines = text.encode(errors="replace").splitlines(keepends=True)
    head = [
        line.replace(b"coding", b"CODING") if line.lstrip().startswith(b"#") else line for line in lines[:2]
    ]
    return b"".join(head + lines[2:])
