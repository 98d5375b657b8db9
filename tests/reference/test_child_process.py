"""Running a script or notebook: what is recorded, how the run ends, and that no process outlives it."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from shapelint.project.errors import UsageError
from shapelint.reference.child_process import RunRequest, record_run

PREAMBLE = "import numpy as np\nX = np.zeros((2, 3))\n"
# Starts one process in its own group and one outside it. All three keep stderr open while they run.
SPAWNING_SCRIPT = f"""{PREAMBLE}
import subprocess, sys, time
for detach in (False, sys.platform == "linux"):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=detach)
print("ready", flush=True)
"""


@pytest.fixture
def run_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_script(source, *arguments, timeout=100, python=sys.executable):
        Path("script.py").write_text(source, encoding="utf-8")
        watched = [str(path) for path in tmp_path.glob("*.py")]
        return record_run(RunRequest("script.py", arguments, watched, None, timeout, python))

    return run_script


def list_shapes(recording):
    return [(location.line, name, shape) for location, name, shape in recording.observations]


def test_every_kind_of_target_is_recorded(run_script, tmp_path, capfd, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    Path("layers.py").write_text("class Layer:\n    def store(self, A):\n        self.__A = A.T\n")
    recording = run_script(
        f"""{PREAMBLE}import sys, layers
p, calls = {{}}, []
for row in X:
    p["W" + str(1)] = row[:len(calls) + 1]
    p[calls.append(1)] = row
é, (a, *rest) = 1, (X[0, 0], X)
X += 1
layers.Layer().store(X)
cache = {{"A": X.T}}
print(__name__, sys.argv, len(calls))
""",
        "--epochs",
        "2",
    )
    assert list_shapes(recording) == [
        (2, "X", (2, 3)),
        (5, "row", (3,)),
        (6, "p['W' + str(1)]", (1,)),
        (6, "p['W' + str(1)]", (2,)),
        (8, "a", ()),
        (9, "X", (2, 3)),
        (3, "self.__A", (3, 2)),
        (11, "'A'", (3, 2)),
    ]
    assert recording.observations[4].location.column == 5
    assert recording.outcome.status == "finished"
    assert tuple(capfd.readouterr()) == ("", "__main__ ['script.py', '--epochs', '2'] 2\n")
    assert not (tmp_path / "__pycache__").exists()


def test_instrumented_function_runs_in_joblib_workers(run_script, capfd):
    recording = run_script(f"""{PREAMBLE}from joblib import Parallel, delayed
def train(seed):
    W = np.full((3, 4), seed)
    return {{"loss": (X @ W + seed).sum()}}
print([float(row["loss"]) for row in Parallel(n_jobs=2)(delayed(train)(seed) for seed in (1, 2))])
""")
    assert recording.outcome.status == "finished"
    assert "[8.0, 16.0]" in capfd.readouterr().err


def test_notebook_targets_have_their_positions_in_the_cell(tmp_path):
    path = str(tmp_path / "n.ipynb")
    cells = [
        (2, "%matplotlib inline\n" + PREAMBLE, False),
        (3, "\n\n  A = X.T", False),
        (4, "%%time\n\nB = X[0]", False),
        (5, "C = X[:1]\n%time C = X[:1]", False),
        (6, ">>> D = X[:, 0]", False),
        (7, "X @ X", True),
        (8, "def multiply(a):\n    return a @ a", False),
        (9, "%%time\n\nmultiply(X)", False),
        (10, "E = X", False),
    ]
    recording = record_run(RunRequest(path, (), [path], cells, 100, sys.executable))
    assert [(*location[1:4], name, shape) for location, name, shape in recording.observations] == [
        (2, 3, 1, "X", (2, 3)),
        (3, 3, 3, "A", (3, 2)),
        (4, 3, 1, "B", (3,)),
        (5, 1, 1, "C", (1, 3)),
        (5, 2, 7, "C", (1, 3)),
        (6, 1, 5, "D", (2,)),
    ]
    assert [(frame.cell, frame.line) for frame in recording.crash.frames] == [(9, 3), (8, 2)]


@pytest.mark.parametrize(
    ("last_line", "expected_detail"),
    [
        ("X @ X", "raised ValueError: matmul"),
        ("raise SystemExit(3)", "exited with status 3"),
        ("import os; os._exit(4)", "exited with status 4"),
        ("import os; os.kill(os.getpid(), 9)", "was killed by signal 9"),
    ],
)
def test_crash_keeps_recorded_shapes(run_script, last_line, expected_detail):
    recording = run_script(PREAMBLE + last_line)
    assert list_shapes(recording) == [(2, "X", (2, 3))]
    assert recording.outcome.status == "failed"
    assert recording.outcome.detail.startswith(expected_detail)


def test_infinite_loop_times_out(run_script):
    source = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass"
    assert run_script(source, timeout=0.5).outcome.status == "timed-out"


def test_missing_interpreter_is_a_usage_error(run_script):
    with pytest.raises(UsageError, match="cannot run"):
        run_script(PREAMBLE, python="./no-such-python")


@pytest.mark.parametrize(
    ("sent_signal", "expected_status"), [(None, 0), (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_no_process_outlives_the_command(tmp_path, sent_signal, expected_status):
    (tmp_path / "script.py").write_text(SPAWNING_SCRIPT + ("time.sleep(100)" if sent_signal else ""))
    with subprocess.Popen(
        [sys.executable, "-m", "shapelint", "verify", "--run", "script.py"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        assert process.stderr.readline() == b"ready\n"
        if sent_signal:
            process.send_signal(sent_signal)
        assert select.select([process.stderr], [], [], 60)[0] and process.stderr.read() == b""
        assert process.wait() == expected_status
        assert (b"1 confirmed" in process.stdout.read()) == (sent_signal != signal.SIGKILL)
