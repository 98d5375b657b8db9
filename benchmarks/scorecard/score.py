#!/usr/bin/env python3
"""Score a shape checker against ground truth from real runs. README.md explains the metrics."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from corpus import (
    read_manifest,
    write_files,
)
from results import Results
from suites import SUITES, VARIANTS, load_variant


def export_program(options: argparse.Namespace) -> None:
    """Write the program, mutant or buggy commit named by `--only` to a new temporary directory."""
    manifests = ("programs", "quiet", "commits", "mutants")
    rows = {row["id"]: row for name in manifests for row in read_manifest(options.data / f"{name}.jsonl")}
    if (row := rows.get(options.only)) is None:
        sys.exit(f"--only must be the id of a program, mutant or commit, got {options.only!r}")
    directory = Path(tempfile.mkdtemp())
    is_mutant = "program" in row
    write_files(
        directory,
        load_variant(options, rows[row["program"]], row) if is_mutant else load_variant(options, row),
    )
    print(directory)


def is_satisfied(requirement: str, metrics: dict[str, float]) -> bool:
    name, operator, bound = re.split(r"(>=|<=)", requirement)
    return name in metrics and (
        metrics[name] >= float(bound) if operator == ">=" else metrics[name] <= float(bound)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=[*SUITES, "export"])
    parser.add_argument("--checker", default="shapelint", help="the command to score")
    parser.add_argument(
        "--peer",
        default="pyrefly check --check-unannotated-defs=true --infer-return-types checked",
        help="the command that `speed` compares against",
    )
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).resolve().parent, help="the manifest directory"
    )
    parser.add_argument(
        "--repos",
        type=Path,
        default=os.environ.get("SCORECARD_REPOS", "repos"),
        help="a directory of clones, each named OWNER+NAME",
    )
    parser.add_argument("--variant", choices=VARIANTS, default="plain", help="transform each program first")
    parser.add_argument(
        "--no-data", dest="include_data", action="store_false", help="omit data and config files"
    )
    parser.add_argument("--only", default="", help="a regex on case or program ids")
    parser.add_argument("--sample", type=int, help="score a seeded sample of the mutants")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--misses", action="store_true", help="list every miss and false alarm")
    parser.add_argument("--require", nargs="*", default=[], metavar="NAME>=N", help="exit 1 unless all hold")
    options = parser.parse_args()

    if options.suite == "export":
        export_program(options)
        return 0
    results = Results()
    SUITES[options.suite](options, results)
    if options.misses:
        print(*sorted(results.misses), sep="\n")
    metrics = results.compute_metrics()
    for name, hits in sorted(results.rates.items()):
        print(f"{name:40} {metrics[name]:5.1f}%  {sum(hits)}/{len(hits)}")
    required = {re.split("[<>]", requirement)[0] for requirement in options.require}
    print(
        ", ".join(
            f"{name} {round(value, 2)}"
            for name, value in sorted(metrics.items())
            if "." not in name or name in required
        )
    )
    return (
        0
        if all(is_satisfied(requirement, metrics) for requirement in [*options.require, "failures<=0"])
        else 1
    )


if __name__ == "__main__":
    sys.exit(main())
