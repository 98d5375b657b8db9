"""Runs the user's script or notebook in a child process, and reads the recorded shapes."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import NamedTuple

from shapelint.findings.model import Location
from shapelint.project.errors import UsageError
from shapelint.reference.results import RunOutcome, Shape

_PACKAGE_DIRECTORY = os.path.dirname(os.path.abspath(__file__))
_STDERR = 2


class RunRequest(NamedTuple):
    path: str  # of the script or notebook
    arguments: Sequence[str]
    watched: Sequence[str]  # the files whose assignments are recorded, `path` among them
    cells: Sequence[tuple[int, str, bool]] | None  # a notebook's: number, text, whether it may raise
    timeout: float  # in seconds
    python: str


class ShapeObservation(NamedTuple):
    """The first time that an assignment target had one shape."""

    location: Location
    name: str
    shape: Shape


class Crash(NamedTuple):
    exception_type: str
    message: str
    cause_message: str  # of the exception's `__cause__`, or ""
    frames: list[Location]  # the lines of the traceback that are in watched files, the innermost last


class Recording(NamedTuple):
    observations: list[ShapeObservation]  # in execution order
    crash: Crash | None
    outcome: RunOutcome


def record_run(request: RunRequest) -> Recording:
    """Execute `request.path`. Raises UsageError if it cannot be started."""
    if os.name != "posix":
        raise UsageError("--run needs Linux, macOS or another POSIX system")
    with TemporaryDirectory(prefix="shapelint-") as directory:
        log_path, request_path = os.path.join(directory, "log"), os.path.join(directory, "request")
        with open(request_path, "w", encoding="utf-8") as file:
            json.dump(request._asdict(), file)
        with open(log_path, "w+", encoding="utf-8", errors="replace") as log:
            recorder = os.path.join(_PACKAGE_DIRECTORY, "recorder.py")
            command = [request.python, recorder, log_path, request_path, request.path, *request.arguments]
            outcome = _run_supervised(command, request.timeout)
            observations, crash = _parse_log(log)
    if crash and outcome.status == "failed":
        outcome = RunOutcome("failed", f"raised {crash.exception_type}: {crash.message}".removesuffix(": "))
    return Recording(observations, crash, outcome)


def _run_supervised(command: list[str], timeout: float) -> RunOutcome:
    # A plot window would block the script until the timeout.
    environment = {"MPLBACKEND": "Agg", "PYTHONUNBUFFERED": "1", **os.environ}
    control_socket, supervisor_socket = socket.socketpair()
    with control_socket, supervisor_socket:
        program = os.path.join(_PACKAGE_DIRECTORY, "supervisor.py")
        supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", program, str(supervisor_socket.fileno()), *command],
            stdout=_STDERR,  # stdout is for the results
            env=environment,
            pass_fds=[supervisor_socket.fileno()],
            start_new_session=True,
        )
        try:
            supervisor_socket.close()
            control_socket.settimeout(timeout)
            return _parse_exit_status(control_socket.recv(4096).decode(errors="replace"))
        except TimeoutError:
            return RunOutcome("timed-out", f"was stopped at the timeout of {timeout:g} s")
        except KeyboardInterrupt:
            return RunOutcome("interrupted", "was interrupted")
        finally:
            control_socket.close()
            supervisor.wait()


def _parse_exit_status(response: str) -> RunOutcome:
    """`response` is the supervisor's: an exit status, or else an error message."""
    try:
        status = int(response)
    except ValueError:
        raise UsageError(response or "the supervisor of the script exited without a status") from None
    if status < 0:
        return RunOutcome("failed", f"was killed by signal {-status} ({signal.strsignal(-status)})")
    if status:
        return RunOutcome("failed", f"exited with status {status}")
    return RunOutcome("finished", "finished")


def _parse_log(lines: Iterable[str]) -> tuple[list[ShapeObservation], Crash | None]:
    observations, crash = [], None
    for text in lines:
        with suppress(ValueError):  # a kill may truncate the last line
            match json.loads(text):
                case ["shape", path, cell, line, column, name, shape]:
                    location = Location(path, cell, line, column, line, column + len(name))
                    observations.append(ShapeObservation(location, name, tuple(shape)))
                case ["crash", exception_type, message, cause_message, frames]:
                    locations = [Location(path, cell, line, 1, line, 1) for path, cell, line in frames]
                    crash = Crash(exception_type, " ".join(message.split()), cause_message, locations)
                case ["usage-error", message]:
                    raise UsageError(message)
    return observations, crash
