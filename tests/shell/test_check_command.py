import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from shell_support import BAD, BAD_CALLER, COMMAND, GOOD, LIBRARY, MISMATCH, execute, notebook, write

from shapelint import __version__
from shapelint.cli import terminal


def test_clean_file(cli):
    write({"net.py": GOOD})
    status, out, err = cli("check")
    assert (status, err) == (0, "")
    assert out.startswith("No findings in 1 file. Verified ")


def test_json_contract(cli):
    write({"net.py": BAD})
    status, out, err = cli("check", "--output-format", "json")
    (row,) = json.loads(out)
    location = {"path": "net.py", "cell": None, "line": 5, "column": 5, "end_line": 5, "end_column": 10}
    assert row.items() >= {"rule": MISMATCH, "severity": "error", **location}.items()
    assert {"message", "fix"} <= row.keys()
    assert {related["line"] for related in row["related"]} & {3, 4}
    assert status == 1
    assert err.startswith("Found 1 error in 1 file.")


def test_cell_numbers_include_markdown_cells(cli):
    write({"n.ipynb": notebook(BAD.removesuffix("Z = W @ X\n"), "%time pass\nZ = W @ X")})
    assert cli("check", "--output-format", "concise").out.startswith("n.ipynb:cell 3:2:5: error[")
    assert " 2 | Z = W @ X\n" in cli("check").out


def test_unreadable_files_do_not_stop_the_others(found):
    write({"a.py": "def f(:\n", "b.py": 'x = 1\nprint "old"\n', "c.py": BAD, "d.ipynb": "{"})
    os.mkfifo("pipe.py")
    assert found(".", "missing.py", "pipe.py") == [
        ("a.py", 1, "unreadable-file"),
        ("b.py", 2, "unreadable-file"),
        ("c.py", 5, MISMATCH),
        ("d.ipynb", 1, "unreadable-file"),
        ("missing.py", 1, "unreadable-file"),
        ("pipe.py", 1, "unreadable-file"),
    ]


def test_each_faulty_caller_of_an_imported_file_is_reported(found):
    write({"lib.py": LIBRARY, "a.py": BAD_CALLER, "b.py": BAD_CALLER})
    assert found() == [("a.py", 4, MISMATCH), ("b.py", 4, MISMATCH)]
    assert found("a.py") == [("a.py", 4, MISMATCH)]


def test_standard_input_replaces_the_file(found):
    write({"pkg/lib.py": LIBRARY, "pkg/main.py": GOOD})
    assert found("--stdin-filename", "pkg/main.py", stdin=BAD_CALLER) == [("pkg/main.py", 4, MISMATCH)]
    assert found("pkg") == []
    assert found("-", stdin=BAD) == [("-", 5, MISMATCH)]


def test_exit_zero_statistics_and_output_file(cli):
    write({"a.py": BAD, "b.py": BAD, "c.py": "("})
    status, out, err = cli("check", "--exit-zero", "--statistics", "-o", "out/counts.txt")
    assert (status, out) == (0, "")
    assert "Found 3 errors" in err
    assert Path("out/counts.txt").read_text().split() == [
        "2",
        "error",
        MISMATCH,
        "1",
        "error",
        "unreadable-file",
    ]


def test_min_coverage(cli):
    write(
        {
            "known.py": GOOD,
            "unknown.py": GOOD + "import elsewhere\nY = elsewhere.f() + np.ones(3)[elsewhere.i]\n",
        }
    )
    assert cli("check", "known.py", "--min-coverage", "100").status == 0
    status, _, err = cli("check", "unknown.py", "--min-coverage", "100")
    assert status == 1
    assert "the minimum is 100%" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check --select matmul-mismach", "did you mean `matmul-mismatch`"),
        ("check --min-coverage 101", "from 0 to 100"),
        ("check --min-coverage nan", "from 0 to 100"),
        ("check --per-file-ignores net.py", "PATTERN:RULE"),
        ("check --import-roots nowhere", "is not a directory"),
        ("check --config nowhere.toml", "cannot read the configuration"),
        ("check --update-baseline", "needs --baseline"),
        ("check --statistics --output-format sarif", "no sarif form"),
        ("check - net.py", "not both"),
        ("check -o net.py", "will not write"),
        ("check -o net.py/report.txt", "cannot write"),
        ("check --frobnicate", "No such option"),
        ("check --select ,", "at least one rule"),
        ("chek", "did you mean `check`"),
        ("net.py", "`shapelint check net.py`"),
        ("rule matmul", "did you mean"),
    ],
)
def test_bad_usage(cli, arguments, message):
    write({"net.py": BAD})
    status, _, err = cli(*arguments.split())
    assert status == 2
    assert message in err
    assert Path("net.py").read_text() == BAD


def test_version_and_help(cli):
    assert execute(*COMMAND, "--version").stdout == f"shapelint {__version__}\n"
    listed = cli("--help").out
    assert all(
        f"\n  {name} " in listed for name in ("check", "show", "verify", "reference", "rule", "server")
    )


@pytest.mark.parametrize(
    ("environment", "is_colored"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_color_on_a_terminal(environment, is_colored):
    write({"net.py": BAD})
    controller_end, terminal_end = pty.openpty()
    subprocess.run(
        [*COMMAND, "check"], stdout=terminal_end, env={**os.environ, "TERM": "xterm", **environment}
    )
    shown = os.read(controller_end, 65536)
    os.close(controller_end), os.close(terminal_end)
    assert MISMATCH.encode() in shown
    assert (b"\x1b[" in shown) == is_colored


def test_color_in_a_pipe_only_on_request(cli):
    write({"net.py": BAD})
    assert "\x1b" not in cli("check").out
    assert "\x1b[1;31merror" in cli("check", "--color", "always").out


def test_progress_bar_is_erased(cli, monkeypatch):
    write({"a.py": GOOD, "b.py": GOOD})
    monkeypatch.setattr(terminal, "_PROGRESS_DELAY_SECONDS", -1)
    assert cli("check", "--no-cache").err == ""
    monkeypatch.setattr(terminal, "_is_terminal", lambda stream: True)
    *_, half, whole, erased = filter(None, cli("check").err.split("\r"))
    assert (half[-4:], whole[-4:], erased) == (" 50%", "100%", " " * len(whole))


def test_closed_pipe_ends_quietly():
    write({"net.py": BAD})
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run([*COMMAND, "check"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ('"$@" net.py >&-', 1, ""),
        ('"$@" net.py --output-format json 2>&-', 1, MISMATCH),
        ('"$@" - <&-', 0, "No findings"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@"', 2, "cannot use the working directory"),
    ],
)
def test_closed_streams_and_a_deleted_working_directory(script, status, message):
    write({"net.py": BAD})
    process = execute(
        "sh", "-c", script, "sh", os.path.join(os.path.dirname(sys.executable), "shapelint"), "check"
    )
    assert process.returncode == status
    assert message in process.stdout + process.stderr
    assert "Traceback" not in process.stderr


def test_interrupt_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*COMMAND, "check", "-"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    ) as process:
        process.stdin.write(b"#" * 1_000_000)  # more than a pipe holds, so shapelint is reading by now
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130
