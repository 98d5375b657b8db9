"""Measures commands, and the language server's response to an edit."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.lsp.client import LanguageClient

SCRIPTS_DIRECTORY = Path(sys.executable).parent
# Without cached bytecode, Python would compile shapelint in every run.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT["PATH"] = f"{SCRIPTS_DIRECTORY}{os.pathsep}{os.environ['PATH']}"


class Cost(NamedTuple):
    cpu_seconds: float  # of the process and its workers
    megabytes: float  # the peak of the largest process


def measure_command(command, directory):
    """Return the cost of one run of `command` in `directory`. Exit unless its status is 0 or 1."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=directory, env=ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if process.returncode not in (0, 1) or "Traceback (most recent call last)" in output:
        sys.exit(f"{command} exited with status {process.returncode}:\n{output[-2000:]}")
    units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / units_per_megabyte)


def measure_median(command, directory, repeat_count, prepare=lambda: None):
    """Return the median cost of `repeat_count` runs of `command`, calling `prepare` before each."""
    costs = []
    for _ in range(repeat_count):
        prepare()
        costs.append(measure_command(command, directory))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def measure_server_edit(path, repeat_count):
    """Return the median wall time in seconds from an edit of `path` to its diagnostics."""

    async def run_session():
        client, responses = LanguageClient("benchmark", "1"), asyncio.Queue()
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: responses.put_nowait(params))
        await client.start_io(str(SCRIPTS_DIRECTORY / "shapelint"), "server", env=ENVIRONMENT)
        await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        uri, text = path.as_uri(), path.read_text()
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 0, text))
        )
        await responses.get()
        durations = []
        for version in range(1, repeat_count + 1):
            change = types.TextDocumentContentChangeWholeDocument(f"edit = {version}\n{text}")
            document = types.VersionedTextDocumentIdentifier(version, uri)
            start = time.perf_counter()
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
            await responses.get()
            durations.append(time.perf_counter() - start)
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
        return statistics.median(durations)

    return asyncio.run(run_session())
