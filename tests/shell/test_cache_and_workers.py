import os
import random
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest
from shell_support import (
    BAD,
    BAD_CALLER,
    CALLER,
    COMMAND,
    LIBRARY,
    MISMATCH,
    NETWORK,
    REPOSITORY,
    execute,
    execute_with,
    notebook,
    write,
)

from shapelint.project import file_analyzer, loader
from shapelint.project.cache import DirectoryCache
from shapelint.syntax import parse

TRANSPOSING = LIBRARY.replace("W @", "W.T @")
IGNORING = LIBRARY.replace("@ X", "@ X  # shapelint: ignore")
LIBRARIES = [LIBRARY, TRANSPOSING, IGNORING, "def layer(:\n", None]
# What each file may hold; None deletes it. Those named `lib` shadow one another.
VERSIONS = {
    "lib.py": LIBRARIES,
    "app/lib.py": LIBRARIES,
    "app/lib/__init__.py": [*LIBRARIES, None, None],
    "vendor/lib.py": LIBRARIES[:-1],
    "app/main.py": [CALLER, BAD_CALLER],
    "n.ipynb": [notebook(CALLER), notebook(BAD_CALLER), notebook(NETWORK), None],
    "pyproject.toml": [
        "[tool.shapelint]\nimport-roots = ['vendor']",
        "[tool.shapelint]\nselect = ['ALL']\nexclude = ['lib.py']",
        "",
    ],
    "app/pyproject.toml": ["[tool.shapelint]", None, None],
}
PROJECT = {"lib.py": LIBRARY, "a.py": BAD_CALLER, "b.py": BAD, "c.py": NETWORK, "d.py": "(", "e.py": CALLER}


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")  # other tests have loaded BLAS
@pytest.mark.parametrize("seed", range(int(os.environ.get("SHAPELINT_SEEDS", "3"))))
def test_random_edits_never_leave_a_stale_result(cli, seed):
    generator = random.Random(seed)
    write({name: versions[0] for name, versions in VERSIONS.items() if not name.startswith("app/lib")})
    outputs = set()
    for _ in range(30):
        name = generator.choice(list(VERSIONS))
        if (content := generator.choice(VERSIONS[name])) is None:
            Path(name).unlink(missing_ok=True)
        else:
            write({name: content})
            os.utime(name, (0, 0))  # the content alone must tell
        if (items := sorted(Path().glob(".shapelint_cache/[0-9a-f]*"))) and generator.random() < 0.3:
            corrupted_item, other = generator.choice(items), generator.choice(items).read_bytes()
            corrupted_item.write_bytes(generator.choice([other, other[:-1], generator.randbytes(50)]))
        for command in ("check", "show"):
            fresh = cli(command, "--no-cache", "--jobs", "1")
            assert fresh.status != 2
            assert cli(command, "--jobs", generator.choice("1112")) == fresh
            assert cli(command) == fresh
            outputs.add(fresh.out)
    assert len(outputs) > 5, "the edits must reach the results"


def test_only_dependents_of_an_edited_file_are_reanalyzed(cli, monkeypatch):
    write(PROJECT)
    cli("check")
    spies = [Mock(wraps=file_analyzer.analyze_file), Mock(wraps=parse.parse)]
    monkeypatch.setattr(file_analyzer, "analyze_file", spies[0])
    monkeypatch.setattr(parse, "parse", spies[1])
    write({"lib.py": TRANSPOSING})
    cli("check")
    analyzed, parsed = ([os.path.basename(call.args[0]) for call in spy.call_args_list] for spy in spies)
    assert (analyzed, parsed) == (["a.py", "e.py", "lib.py"], ["lib.py"])


def test_evicted_trees_are_reloaded(cli, monkeypatch):
    write(PROJECT)
    expected = cli("check", "--no-cache")
    monkeypatch.setattr(loader, "MAX_RETAINED_CHARACTERS", 10)
    assert cli("check") == expected


@pytest.mark.parametrize("command", ["check", "show"])
def test_imports_of_cold_and_warm_runs(command):
    write({"a.py": BAD, "n.ipynb": notebook(NETWORK)})
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    cold, warm = (set(execute_with(listing, command).stderr.split()) for _ in range(2))
    assert "libcst" in cold
    assert "numpy" not in cold
    assert f"shapelint.cli.{command}" in warm
    engine = {f"shapelint.{name}" for name in ("ir.nodes", "dims", "values", "ops", "interp", "network")}
    assert not warm & {"libcst", "numpy", "multiprocessing", *engine}


def test_edit_to_shapelint_invalidates_the_cache(tmp_path):
    shutil.copytree(REPOSITORY / "shapelint", tmp_path / "copy/shapelint")

    def check():
        return execute(*COMMAND, "check", "missing.py", env={"PYTHONPATH": str(tmp_path / "copy")}).stdout

    assert "cannot read it" in check()
    source = Path("copy/shapelint/project/loader.py")
    source.write_text(source.read_text().replace("cannot read it", "reworded"))
    assert "reworded" in check()


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data.replace(b"error", b"note").replace(b"W", b"V"),
    ],
)
def test_corrupt_cache_is_ignored(cli, corrupt):
    write(PROJECT)
    expected = cli("check")
    items = list(Path(".shapelint_cache").iterdir())
    assert len(items) > len(PROJECT)
    for item in items:
        item.write_bytes(corrupt(item.read_bytes()))
    assert cli("check") == expected


def test_cache_that_cannot_be_written(cli):
    write({**PROJECT, "blocked": "a file, so no folder can be made here"})
    expected = cli("check", "--no-cache")
    assert not Path(".shapelint_cache").exists()
    assert cli("check", "--cache-dir", "blocked/cache") == cli("check", "--cache-dir", "blocked") == expected
    assert execute(*COMMAND, "check", "--cache-dir", "blocked", "-j2").stdout == expected.out


def test_existing_directory_gets_no_gitignore():
    DirectoryCache(os.getcwd()).put("slot", b"data")
    DirectoryCache("new").put("slot", b"data")
    assert not Path(".gitignore").exists()
    assert Path("new/.gitignore").read_text() == "*\n"


def test_concurrent_runs_share_the_cache(cli):
    write(PROJECT)
    runs = [subprocess.Popen([*COMMAND, "check"], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {run.communicate()[0] for run in runs} == {cli("check", "--no-cache").out} == {cli("check").out}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_parallel_output_is_the_serial_output(cli, method):
    write(PROJECT)
    prelude = f"import multiprocessing; multiprocessing.set_start_method({method!r})"
    process = execute_with(prelude, "show", "--jobs", "2")
    assert (process.returncode, process.stdout, process.stderr) == cli("show", "--jobs", "1", "--no-cache")


def test_files_named_like_library_modules_are_not_imported():
    names = ("random", "signal", "json", "click", "tokenize", "libcst", "pickle", "threading")
    write({f"{name}.py": "open('imported', 'w')\n" for name in names})
    arguments = ("check", "--jobs", "2", "--no-cache")
    # As with the installed script, the working directory is not on the path of the first process.
    spawning = "import sys; del sys.path[0]; import multiprocessing as m; m.set_start_method('spawn')"
    for process in (execute(*COMMAND, *arguments), execute_with(spawning, *arguments)):
        assert "No findings in 8 files" in process.stdout
    assert not Path("imported").exists()


def create_patch_prelude(module, function, action):
    """A prelude after which forked workers run `action` before each call of a function of `path`."""
    return f"""
import multiprocessing, os, {module} as module
multiprocessing.set_start_method("fork")
def wrapper(path, *args, real=module.{function}, **options):
    {action}
    return real(path, *args, **options)
module.{function} = wrapper
"""


@pytest.mark.parametrize(("seconds_per_file", "expected_fork_count"), [(0.01, 0), (0.6, 0), (2, 2)])
def test_workers_start_only_for_a_long_run(cli, seconds_per_file, expected_fork_count):
    write(PROJECT)
    process = execute_with(
        f"""
import itertools, multiprocessing, os, types
from shapelint.project import scheduling
multiprocessing.set_start_method("fork")
scheduling.time = types.SimpleNamespace(monotonic=itertools.count(0, {seconds_per_file}).__next__)
os.process_cpu_count = lambda: 2
os.register_at_fork(before=lambda: os.write(2, b"fork "))
""",
        "check",
    )
    assert process.stderr.split() == ["fork"] * expected_fork_count
    assert process.stdout == cli("check", "--jobs", "1", "--no-cache").out


def test_libcst_is_imported_before_workers_fork():
    write({"a.py": BAD, "b.py": BAD})
    prelude = "import os, sys; os.register_at_fork(before=lambda: print('libcst' in sys.modules, flush=True))"
    prelude += "; import multiprocessing; multiprocessing.set_start_method('fork')"
    assert execute_with(prelude, "check", "--jobs", "2").stdout.startswith("True\nTrue\n")


def test_parser_crash_on_a_large_file_is_isolated():
    write({"huge.py": "#" * 600_000})
    process = execute_with(create_patch_prelude("shapelint.syntax.parse", "parse", "os._exit(6)"), "check")
    assert process.returncode == 2
    assert "internal error in huge.py" in process.stderr


def test_the_hash_seed_changes_nothing():
    command = (*COMMAND, "show", "--no-cache", REPOSITORY / "fixtures")
    first, second = (execute(*command, env={"PYTHONHASHSEED": seed}).stdout for seed in "12")
    assert "Network" in first
    assert first == second


def test_a_run_killed_while_it_writes_the_cache(cli):
    write(PROJECT)
    assert execute_with("import os; os.replace = lambda *paths: os._exit(9)", "check").returncode == 9
    assert cli("check") == cli("check") == cli("check", "--no-cache")
    assert Path(".shapelint_cache/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("failing_code", "jobs", "detail"),
    [
        ("1 / 0", "1", "ZeroDivisionError"),
        ("1 / 0", "2", "ZeroDivisionError"),
        ("os._exit(9)", "2", "status 9"),
    ],
)
def test_internal_error_is_isolated_and_not_cached(found, failing_code, jobs, detail):
    write({"a.py": BAD, "b.py": BAD, "c.py": BAD})
    prelude = create_patch_prelude(
        "shapelint.project.file_analyzer", "analyze_file", f"if path.endswith('a.py'): {failing_code}"
    )
    process = execute_with(prelude, "check", "--jobs", jobs, "--exit-zero")
    assert process.returncode == 2
    assert "internal error in a.py" in process.stderr
    assert detail in process.stderr
    assert process.stdout.count(MISMATCH) == 2
    assert len(found()) == 3
