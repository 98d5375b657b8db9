"""Converts findings to the protocol's diagnostics."""

from lsprotocol import types

from shapelint.findings.model import Finding
from shapelint.lsp.documents import OpenDocuments
from shapelint.lsp.snapshot import Snapshot
from shapelint.report.text import escape_unprintable

MAX_RELATED_LOCATIONS = 3  # the likeliest causes, since an editor lists them all in its hover

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


def group_diagnostics(snapshot: Snapshot) -> dict[str, list[types.Diagnostic]]:
    """Return the diagnostics of `snapshot` by document URI."""
    by_uri: dict[str, list[types.Diagnostic]] = {}
    for finding in snapshot.findings:
        if uri := snapshot.documents.get_uri(finding.location):
            by_uri.setdefault(uri, []).append(create_diagnostic(snapshot.documents, finding))
    return by_uri


def create_diagnostic(documents: OpenDocuments, finding: Finding) -> types.Diagnostic:
    message = escape_unprintable(finding.message + (f", {finding.context}" if finding.context else ""))
    operands = [(location, f"this operand is {shape}") for location, shape in finding.operands]
    related = [
        types.DiagnosticRelatedInformation(
            types.Location(uri, documents.get_range(location)), escape_unprintable(text)
        )
        for location, text in (*operands, *finding.related[:MAX_RELATED_LOCATIONS])
        if (uri := documents.get_uri(location))
    ]
    return types.Diagnostic(
        range=documents.get_range(finding.location),
        message=message + (f"\nhelp: {escape_unprintable(finding.help)}" if finding.help else ""),
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source="shapelint",
        related_information=related,
    )
