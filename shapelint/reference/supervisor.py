"""Runs a command, and then kills every process that it started. This is a standalone program:

    python supervisor.py CONTROL_SOCKET COMMAND [ARG ...]

CONTROL_SOCKET is a file descriptor. When its peer closes, the command is killed, so no process remains
even if shapelint receives SIGKILL. The command's exit status is written to it.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.02


def main(control_socket: int, command: list[str]) -> None:
    if sys.platform == "linux":  # a process that leaves the group becomes our child once its parent is gone
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        process = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        os.write(control_socket, f"cannot run {command[0]}: {error.strerror}".encode(errors="replace"))
        return
    try:
        while process.poll() is None and not select.select([control_socket], [], [], _POLL_SECONDS)[0]:
            pass
    finally:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        _kill_orphans()
    with suppress(OSError):
        os.write(control_socket, str(process.returncode).encode())


def _kill_orphans() -> None:
    while killed := [pid for pid in _list_children() if _kill_process(pid)]:
        for pid in killed:
            os.waitpid(pid, 0)


def _kill_process(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except OSError:
        return False
    return True


def _list_children() -> list[int]:
    children = []
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        with suppress(OSError, ValueError, IndexError), open(f"/proc/{int(name)}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(name))
    return children


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
