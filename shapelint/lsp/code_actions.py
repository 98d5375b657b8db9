"""Answers requests for code actions: fixes, ignore comments and `source.fixAll`."""

import io
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from lsprotocol import types

from shapelint.findings.model import Finding, Location
from shapelint.lsp.diagnostics import create_diagnostic
from shapelint.lsp.documents import DocumentKey, OpenDocuments
from shapelint.lsp.snapshot import Snapshot
from shapelint.project.disk import Disk
from shapelint.project.fixes import plan_fixes
from shapelint.project.sources import Sources
from shapelint.report.text import escape_unprintable
from shapelint.syntax.magics import mask_magics

FIX_ALL_KIND = "source.fixAll.shapelint"
ACTION_KINDS = (types.CodeActionKind.QuickFix.value, FIX_ALL_KIND)

_UNIGNORABLE_RULES = ("unreadable-file", "unused-ignore")


def create_code_actions(snapshot: Snapshot, params: types.CodeActionParams) -> list[types.CodeAction]:
    """`source.fixAll` repeats the analysis, so it is computed only when `params` asks for its kind."""
    uri, requested = params.text_document.uri, params.context.only
    kinds = [
        kind
        for kind in ACTION_KINDS
        if any(f"{kind}.".startswith(f"{prefix}.") for prefix in requested or ())
    ]
    actions: list[types.CodeAction] = []
    if not requested or types.CodeActionKind.QuickFix in kinds:
        actions += _iter_fix_actions(snapshot, uri, params.range)
        actions += _iter_ignore_actions(snapshot, uri, params.range)
    if FIX_ALL_KIND in kinds and (edits := _create_fix_all_edits(snapshot, uri)):
        edit = types.WorkspaceEdit({uri: edits})
        actions.append(types.CodeAction("shapelint: apply all safe fixes", FIX_ALL_KIND, edit=edit))
    return actions


def _overlaps_selection(
    documents: OpenDocuments, location: Location, uri: str, selection: types.Range
) -> bool:
    if documents.get_uri(location) != uri:
        return False
    span = documents.get_range(location)
    return span.start <= selection.end and selection.start <= span.end


def _create_quick_fix(
    documents: OpenDocuments, finding: Finding, title: str, changes: dict[str, list[types.TextEdit]]
) -> types.CodeAction:
    diagnostics = [create_diagnostic(documents, finding)]
    edit = types.WorkspaceEdit(changes)
    return types.CodeAction(escape_unprintable(title), types.CodeActionKind.QuickFix, diagnostics, edit=edit)


def _iter_fix_actions(snapshot: Snapshot, uri: str, selection: types.Range) -> Iterator[types.CodeAction]:
    """Yield each fix whose finding, or whose edit, overlaps `selection`. Safe fixes are preferred."""
    documents = snapshot.documents
    for finding in snapshot.findings:
        if not (fix := finding.fix) or documents.is_repaired(fix.edit.location):
            continue
        edited_uri = documents.get_uri(fix.edit.location)
        if edited_uri and any(
            _overlaps_selection(documents, location, uri, selection)
            for location in (finding.location, fix.edit.location)
        ):
            changes = {edited_uri: [types.TextEdit(documents.get_range(fix.edit.location), fix.edit.new)]}
            title = f"{'Fix' if fix.is_safe else 'Suggestion'}: {fix.message}"
            action = _create_quick_fix(documents, finding, title, changes)
            action.is_preferred = fix.is_safe
            yield action


def _iter_ignore_actions(snapshot: Snapshot, uri: str, selection: types.Range) -> Iterator[types.CodeAction]:
    documents = snapshot.documents
    for finding in snapshot.findings:
        location = finding.location
        if finding.rule in _UNIGNORABLE_RULES or not _overlaps_selection(documents, location, uri, selection):
            continue
        if line := _find_comment_line(documents.sources, location):
            text = documents.get_lines(location[:2])[line - 1]
            end = documents.get_position(location[:2], line, len(text.rstrip()) + 1)
            edit = types.TextEdit(types.Range(end, end), f"  # shapelint: ignore[{finding.rule}]")
            yield _create_quick_fix(documents, finding, f"Ignore {finding.rule} on this line", {uri: [edit]})


def _find_comment_line(sources: Sources, location: Location) -> int | None:
    """Return the first line of `location` that ends neither inside a string nor with a backslash."""
    text = "\n".join(sources.cells(location.path).get(location.cell, [])) + "\n"
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(mask_magics(text).python).readline):
            if token.type in (tokenize.NL, tokenize.NEWLINE) and token.start[0] >= location.line:
                return token.start[0] if token.start[0] <= location.end_line else None
    return None


def _create_fix_all_edits(snapshot: Snapshot, uri: str) -> list[types.TextEdit]:
    """Return what `check --fix` would change in the document `uri`: nothing while any text is invalid."""
    documents = snapshot.documents
    if (key := documents.get_key(uri)) is None or any(documents.repairs.values()):
        return []
    plan = plan_fixes(
        snapshot.check_variant,
        documents.overlays,
        lambda fix: fix.is_safe and fix.edit.location[:2] == key,
    )
    return [
        edit
        for change in plan.changes
        for edit in _iter_line_edits(documents, key, Sources(Disk({change.path: change.after})))
    ]


def _iter_line_edits(documents: OpenDocuments, key: DocumentKey, fixed: Sources) -> Iterator[types.TextEdit]:
    """Yield an edit for each run of lines in which the document `key` differs from its text in `fixed`."""
    path, cell = key
    old_lines, new_lines = documents.sources.cells(path)[cell], fixed.cells(path)[cell]
    for tag, start, stop, new_start, new_stop in SequenceMatcher(
        None, old_lines, new_lines, False
    ).get_opcodes():
        if tag != "equal":
            text = "".join(f"{line}\n" for line in new_lines[new_start:new_stop])
            is_last = stop == len(documents.get_lines(key))  # the document's last line has no newline
            span = types.Range(types.Position(start, 0), types.Position(stop, 0))
            yield types.TextEdit(span, text.removesuffix("\n") if is_last else text)
