"""Times shapelint's repeat runs, scaling and interfaces beside pyrefly, and prints Markdown tables.

pip install -e ".[benchmark]" && python benchmarks/run.py [--quick] [--repeats N] [PART ...]

Cold runs on real repositories are timed by `benchmarks/scorecard/score.py speed`.
"""

import argparse
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import workloads
from measure import measure_command, measure_median, measure_server_edit

CHECK = ["shapelint", "check"]
PYREFLY = ["pyrefly", "check", "--check-unannotated-defs=true", "--infer-return-types", "checked", "."]
RUN_CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(ipython_dir=".")
for cell in [*sys.argv[1:], *(cell["source"] for cell in json.load(open("net.ipynb"))["cells"])]:
    if not shell.run_cell(cell).success:
        sys.exit(2)
"""
LARGE_TREE_LINES = 40_000
MAX_MEGABYTES = 500


def write_files(directory, files):
    """Replace the named files in `directory`, and delete its cache."""
    shutil.rmtree(directory / ".shapelint_cache", ignore_errors=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory


def create_directory(files):
    return write_files(Path(tempfile.mkdtemp()), files)


def copy_package(package, subpackage):
    """Return a new directory with the sources of the installed `package`, or only of its `subpackage`."""
    directory, origin = create_directory({}), Path(find_spec(package).origin).parent
    for path in (origin / subpackage).rglob("*.py"):
        target = directory / package / path.relative_to(origin)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    (directory / package / "__init__.py").touch()
    return directory


def time_cold_run(command, files, repeat_count):
    """Return the median CPU seconds of `command` on a fresh copy of `files`, with an empty cache."""
    directory = create_directory({})
    return measure_median(
        command, directory, repeat_count, partial(write_files, directory, files)
    ).cpu_seconds


def count_lines(directory):
    return sum(path.read_bytes().count(b"\n") for path in directory.rglob("*.py"))


def print_heading(title):
    print(f"\n### {title}\n\n| measure | shapelint | against | ratio | target |\n|---|---|---|---|---|")


def print_row(label, value, reference_label, reference, max_ratio=None, unit="s"):
    ratio = value / reference
    target = "" if max_ratio is None else f"≤ {max_ratio:g}: {'met' if ratio <= max_ratio else 'MISSED'}"
    cells = label, f"{value:.3g} {unit}", f"{reference_label}: {reference:.3g} {unit}", f"{ratio:.2f}", target
    print("|", " | ".join(cells), "|", flush=True)


def benchmark_repeat_runs(options):
    if options.tree:
        directory = shutil.copytree(options.tree, create_directory({}) / "tree")
    else:
        directory = create_directory(workloads.create_project(LARGE_TREE_LINES // options.divisor))
    module = directory / options.module

    def edit_module():
        module.write_bytes(module.read_bytes() + b"\nedit = 1\n")

    print_heading(f"Repeat runs on {count_lines(directory):,} lines")
    pyrefly = measure_command(PYREFLY, directory).cpu_seconds
    print_row("cold", measure_command(CHECK, write_files(directory, {})).cpu_seconds, "pyrefly", pyrefly)
    unchanged = measure_median(CHECK, directory, options.repeats).cpu_seconds
    print_row("nothing changed", unchanged, "pyrefly", pyrefly, 0.05)
    edited = measure_median(CHECK, directory, options.repeats, edit_module).cpu_seconds
    print_row(f"`{options.module}` edited", edited, "pyrefly", pyrefly, 0.5)


def benchmark_package(distribution, package, quick_subpackage, options):
    directory = copy_package(package, quick_subpackage if options.quick else "")
    print_heading(f"{distribution} {version(distribution)}, {count_lines(directory):,} lines")
    cost = measure_command(CHECK, directory)
    print_row("cold", cost.cpu_seconds, "pyrefly", measure_command(PYREFLY, directory).cpu_seconds)
    if options.previous:
        previous = measure_command([*shlex.split(options.previous), "check"], write_files(directory, {}))
        print_row("cold", cost.cpu_seconds, "previous version", previous.cpu_seconds, 1)
    print_row("peak memory", cost.megabytes, "limit", MAX_MEGABYTES, 1, "MB")


def benchmark_scaling(options):
    print_heading("Ten times the input, cold")
    for label, create_files, size in [
        ("lines in a project", workloads.create_project, 4000),
        ("lines in a file", workloads.create_network, 1000),
        ("layers", lambda count: workloads.create_network(layer_count=count), 10),
        ("nested calls", workloads.create_call_chain, 20),
        ("sequential ifs", workloads.create_branches, 200),
        ("epochs", lambda count: workloads.create_network(epoch_count=count), 10**6),
        ("rows of CSV data", workloads.create_data_project, 50_000),
    ]:
        sizes = size // options.divisor, 10 * (size // options.divisor)
        small, large = (time_cold_run(CHECK, create_files(each), options.repeats) for each in sizes)
        print_row(f"{sizes[1]:,} {label}", large, f"{sizes[0]:,}", small, 12)


def benchmark_interfaces(options):
    for line_count in (200,) if options.quick else (200, 5000):
        print_heading(f"Interfaces on {line_count:,} lines, cold unless stated")
        benchmark_commands(line_count, options.repeats)
        benchmark_integrations(line_count, options.repeats)


def benchmark_commands(line_count, repeat_count):
    network = workloads.create_network(line_count)
    check = time_cold_run(CHECK, network, repeat_count)
    print_row("`check`", check, "pyrefly", time_cold_run(PYREFLY, network, repeat_count))
    for label, arguments, files in [
        ("`check` of a notebook", "check", workloads.create_notebook(line_count)),
        ("`check` with a CSV file", "check", workloads.create_data_project(100 * line_count, line_count)),
        ("`check --fix`", "check --fix", workloads.create_fixable_network(line_count)),
        ("`show`", "show", network),
        ("`show` as HTML", "show --output-format html", network),
        ("`verify`", "verify", network),
        ("`annotate`", "annotate net.py", network),
    ]:
        seconds = time_cold_run(["shapelint", *arguments.split()], files, repeat_count)
        print_row(label, seconds, "`check`", check)


def benchmark_integrations(line_count, repeat_count):
    hook = {"id": "shapelint", "name": "shapelint", "entry": "shapelint check --tracked-only"}
    hook |= {"language": "unsupported", "pass_filenames": False, "always_run": True}
    config = json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    directory = create_directory(workloads.create_network(line_count) | {".pre-commit-config.yaml": config})
    for arguments in (["init", "--quiet"], ["add", "."]):
        subprocess.run(["git", *arguments], cwd=directory, check=True)
    cold = measure_command(CHECK, directory).cpu_seconds
    warm = measure_median(CHECK, directory, repeat_count).cpu_seconds
    hooked = measure_median(["pre-commit", "run", "--all-files"], directory, repeat_count).cpu_seconds
    print_row("the hook, warm", hooked, "warm `check`", warm)
    edit_seconds = measure_server_edit(directory / "net.py", repeat_count)
    print_row("an edit in the server (wall time)", edit_seconds, "`check`", cold)

    notebook = workloads.create_notebook(line_count)
    plain, extended = (
        time_cold_run([sys.executable, "-c", RUN_CELLS, *first_cells], notebook, repeat_count)
        for first_cells in ([], ["%load_ext shapelint"])
    )
    print_row("all cells with the IPython extension", extended, "without it", plain)


PARTS = {
    "repeat": benchmark_repeat_runs,
    "interfaces": benchmark_interfaces,
    "scaling": benchmark_scaling,
    "sklearn": partial(benchmark_package, "scikit-learn", "sklearn", "neural_network"),
    "scipy": partial(benchmark_package, "scipy", "scipy", "cluster"),
}


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all by default")
    parser.add_argument("--repeats", type=int, default=5, help="the number of runs to take the median of")
    parser.add_argument("--quick", action="store_true", help="a smoke test: smaller inputs, one run each")
    parser.add_argument("--tree", type=Path, help="for `repeat`: a project to copy, not a generated one")
    parser.add_argument("--module", default="shared.py", help="for `repeat`: the file in the tree to edit")
    parser.add_argument("--previous", metavar="COMMAND", help="another shapelint, to time on the packages")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error(f"--repeats must be at least 1, not {options.repeats}")
    if options.tree and not (options.tree / options.module).is_file():
        parser.error(f"--module: {options.tree / options.module} is not a file")
    options.repeats, options.divisor = (1, 5) if options.quick else (options.repeats, 1)
    return options


def main():
    options = parse_arguments()
    tools = ", ".join(f"{name} {version(name)}" for name in ("shapelint", "libcst", "pyrefly"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {tools}")
    print("Times are CPU times, unless stated.")
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        time_cold_run(CHECK, workloads.create_fixable_network(), 1)  # compiles the bytecode
        for name in options.parts or PARTS:
            PARTS[name](options)


if __name__ == "__main__":
    main()
