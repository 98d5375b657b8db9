"""Loads the scorecard's manifests, and materializes programs from git objects and case directories."""

import json
import math
import re
import struct
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

type Row = dict[str, Any]
type Files = dict[str, bytes]

SOURCE_SUFFIXES = (".py", ".ipynb")
DATA_SUFFIXES = (
    ".npy", ".npz", ".h5", ".hdf5", ".mat", ".pkl", ".pickle", ".gz", "-ubyte", ".safetensors",
    ".csv", ".tsv", ".txt", ".data", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg",
)  # fmt: skip
MAX_DATA_BYTES = 32 << 20


def read_manifest(path: Path, pattern: str = "") -> list[Row]:
    """Return the JSON Lines rows of `path` whose program or id matches the regex `pattern`."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return [row for row in rows if re.search(pattern, row.get("program") or row["id"])]


def write_files(directory: Path, files: Files) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def run_git(clones_directory: Path, repository: str, *arguments: str) -> bytes | None:
    """Return git's stdout, or None if the command fails. Exit if the clone is missing."""
    clone = clones_directory / repository.replace("/", "+")
    if not clone.is_dir():
        sys.exit(f"a clone of github.com/{repository} is required at {clone}")
    if (clone / "repo").is_dir() and not (clone / ".git").exists():
        clone /= "repo"
    process = subprocess.run(["git", "-C", str(clone), *arguments], capture_output=True)
    return None if process.returncode else process.stdout


@cache
def read_blob(clones_directory: Path, repository: str, commit: str, path: str) -> bytes | None:
    return run_git(clones_directory, repository, "cat-file", "blob", f"{commit}:{path}")


@cache
def list_tree(clones_directory: Path, repository: str, commit: str) -> list[str]:
    listing = run_git(clones_directory, repository, "ls-tree", "-rz", "--name-only", commit)
    if listing is None:
        sys.exit(f"the clone of {repository} lacks commit {commit}")
    return listing.decode(errors="replace").split("\0")


def load_program(clones_directory: Path, program: Row, include_data: bool) -> Files:
    """Return the program's sources and, if `include_data`, the data and config files that the clone holds."""
    location = clones_directory, program["repo"], program["commit"]
    tree = list_tree(*location)
    suffixes = SOURCE_SUFFIXES if program.get("notebooks") else ".py"
    paths = program.get("files") or [path for path in tree if path.endswith(suffixes)]
    files = {path: content for path in paths if (content := read_blob(*location, path)) is not None}
    if missing := set(program.get("files", ())) - files.keys():
        sys.exit(f"{program['repo']} at {program['commit']} lacks {sorted(missing)}")
    remaining_bytes = MAX_DATA_BYTES if include_data else 0
    for path in tree:
        is_data = path.lower().endswith(DATA_SUFFIXES) and not path.endswith("pyproject.toml")
        if remaining_bytes > 0 and is_data and (content := read_blob(*location, path)) is not None:
            files[path] = content
            remaining_bytes -= len(content)
    return files


def load_case(directory: Path, case: Row, stem: str, include_data: bool) -> Files | None:
    """Return `stem`.py or `stem`.ipynb, renamed to net.*, with the case's `files/` and generated data."""
    entry = next(directory.glob(f"{stem}.*"), None)
    if entry is None:
        return None
    files = {f"net{entry.suffix}": entry.read_bytes()}
    for path in (directory / "files").rglob("*"):
        if path.is_file() and (include_data or path.suffix in SOURCE_SUFFIXES):
            files[path.relative_to(directory / "files").as_posix()] = path.read_bytes()
    if include_data:
        files |= {name: make_data_file(name, shape) for name, shape in case.get("data", {}).items()}
    return files


def load_project(directory: Path, edit: Row | None = None) -> Files:
    """Return the files under `directory`, with the first `edit["old"]` replaced by `edit["new"]`."""
    paths = (path for path in directory.rglob("*") if path.is_file())
    files = {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
    if edit:
        files[edit["path"]] = files[edit["path"]].replace(edit["old"].encode(), edit["new"].encode(), 1)
    return files


def make_data_file(name: str, shape: list[int]) -> bytes:
    """Return a .npy or delimited text file of `shape`: integers if `name` contains "label", else floats."""
    is_label, size = "label" in name, math.prod(shape)
    values = [index % 2 if is_label else (index * 37 % 101) / 101 for index in range(size)]
    if name.endswith(".npy"):
        header = repr({"descr": "<i8" if is_label else "<f8", "fortran_order": False, "shape": tuple(shape)})
        header += " " * (-(len(header) + 11) % 64) + "\n"
        payload = struct.pack(f"<{size}{'q' if is_label else 'd'}", *values)
        return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + payload
    width, delimiter = size // shape[0], "," if name.endswith(".csv") else " "
    rows = (values[start : start + width] for start in range(0, size, width))
    return "".join(delimiter.join(f"{value:.6e}" for value in row) + "\n" for row in rows).encode()


def map_code(path: str, content: bytes, transform: Callable[[str, int | None], str]) -> bytes:
    """Apply `transform(text, cell)` to a script, or to each code cell of a notebook. Cells count from 1."""
    text = content.decode("utf-8-sig", errors="replace")
    if not path.endswith(".ipynb"):
        return transform(re.sub(r"\r\n?", "\n", text), None).encode()
    notebook = json.loads(text)
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] == "code":
            source = re.sub(r"\r\n?", "\n", "".join(cell["source"]))
            cell["source"] = transform(source, number).splitlines(keepends=True)
    return json.dumps(notebook).encode()


def apply_mutation(files: Files, mutant: Row) -> Files:
    def edit_line(text: str, cell: int | None) -> str:
        if cell != mutant["cell"]:
            return text
        lines, edit = text.split("\n"), mutant["edit"]
        line = lines[mutant["line"] - 1]
        middle = "".join(piece if isinstance(piece, str) else line[slice(*piece)] for piece in edit["pieces"])
        lines[mutant["line"] - 1] = line[: edit["start"]] + middle + line[edit["end"] :]
        return "\n".join(lines)

    return files | {mutant["path"]: map_code(mutant["path"], files[mutant["path"]], edit_line)}
