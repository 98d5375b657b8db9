"""The suites. Each scores the checker on one set of programs."""

import argparse
import json
import random
import re
import resource
import shlex
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from checker import (
    Location,
    covers_location,
    find_new_findings,
    get_findings,
    get_location,
    list_false_alarms,
    passes_full_coverage,
    run_checker,
)
from corpus import (
    Files,
    Row,
    apply_mutation,
    load_case,
    load_program,
    load_project,
    map_code,
    read_manifest,
    write_files,
)
from results import Results, map_parallel
from transforms import normalize_program, remove_drivers, rename_identifiers

VARIANTS = {"plain": lambda files, original: files, "renamed": rename_identifiers, "library": remove_drivers}


def read_cases(options: argparse.Namespace) -> list[Row]:
    return [
        json.loads(path.read_text()) | {"id": path.parent.name, "directory": path.parent}
        for path in sorted((options.data / "cases").glob("*/*/case.json"))
        if re.search(options.only, f"{path.parent.parent.name}/{path.parent.name}")
    ]


def read_mutants(options: argparse.Namespace) -> tuple[dict[str, Row], list[Row]]:
    programs = {row["id"]: row for row in read_manifest(options.data / "programs.jsonl", options.only)}
    mutants = read_manifest(options.data / "mutants.jsonl", options.only)
    return programs, random.Random(0).sample(mutants, min(options.sample or len(mutants), len(mutants)))


def load_variant(options: argparse.Namespace, program: Row, mutant: Row | None = None) -> Files:
    original = load_program(options.repos, program, options.include_data)
    return VARIANTS[options.variant](apply_mutation(original, mutant) if mutant else original, original)


def has_code_at(files: Files, location: Location) -> bool:
    path, expected_cell, line = location
    lines: list[str] = []
    map_code(
        path,
        files[path],
        lambda text, cell: (cell == expected_cell and lines.extend(text.split("\n"))) or text,
    )
    return bool(lines[line - 1].strip())


def score_cases(options: argparse.Namespace, results: Results) -> None:
    """Small programs: `bad` must be reported at a listed line, and `good` must be clean."""

    def check_case(case: Row) -> list[list[Row]]:
        versions = [
            load_case(case["directory"], case, stem, options.include_data) for stem in ("good", "bad")
        ]
        transform = VARIANTS[options.variant]
        return [get_findings(options.checker, transform(files, files)) if files else [] for files in versions]

    for case, output in map_parallel(check_case, read_cases(options), results, options.jobs):
        good, bad = output or ([], [])
        results.add_count("false_alarms", list_false_alarms(case, good))
        if case["kind"] != "clean":
            expected = [
                tuple(line) if isinstance(line, list) else ("net.py", None, line) for line in case["lines"]
            ]
            is_hit = covers_location(find_new_findings(good, bad), expected)
            results.add_rate(case["directory"].parent.name, is_hit, case["kind"])
            if not is_hit:
                results.misses.append(f"missed: {case['id']} lines {case['lines']}: {case['truth']}")


def score_mutants(options: argparse.Namespace, results: Results) -> None:
    """Public programs with one planted mistake."""
    programs, mutants = read_mutants(options)
    results.add_count("silent_passes", [])
    baseline = {}
    for program, rows in map_parallel(
        lambda program: get_findings(options.checker, load_variant(options, program)),
        list(programs.values()),
        results,
        options.jobs,
    ):
        baseline[program["id"]] = rows or []
        results.add_count("false_alarms", list_false_alarms(program, rows or []))

    def check_mutant(mutant: Row) -> list[Row] | str:
        files = load_variant(options, programs[mutant["program"]], mutant)
        if not all(has_code_at(files, location) for location in (get_location(mutant), mutant["surfaces"])):
            return "removed"
        return get_findings(options.checker, files)

    for mutant, rows in map_parallel(check_mutant, mutants, results, options.jobs):
        if rows == "removed":
            continue
        program, label, location = programs[mutant["program"]], mutant["label"], get_location(mutant)
        new_findings = find_new_findings(baseline[program["id"]], rows or [])
        groups = program["data"], f"style.{program['style']}", f"edit.{mutant['operator']}"
        results.add_rate(label, bool(new_findings), *groups)
        description = (
            f"{mutant['id']} {label} {mutant['operator']} at {location}, surfaces at {mutant['surfaces']}"
        )
        if not new_findings:
            results.misses.append(f"missed: {description}")
            if label == "crash" and options.variant == "plain":
                is_passed = passes_full_coverage(options.checker, load_variant(options, program, mutant))
                results.add_count("silent_passes", [mutant["id"]] * is_passed)
            continue
        is_blamed = covers_location(new_findings, [location])
        results.add_rate("blamed", is_blamed)
        if not is_blamed:
            results.misses.append(f"unblamed: {description}")


def score_fixes(options: argparse.Namespace, results: Results) -> None:
    """`check --fix` must leave a program as it is, or restore the correct one."""
    programs, mutants = read_mutants(options)
    results.add_count("wrong_fixes", [])

    def load_pair(item: Row) -> tuple[Files, Files]:
        if "directory" not in item:
            program = programs[item["program"]]
            return load_variant(options, program), load_variant(options, program, item)
        good, bad = (
            load_case(item["directory"], item, stem, options.include_data) for stem in ("good", "bad")
        )
        return good, bad or good

    def apply_fixes(item: Row) -> list[list[str]]:
        correct, faulty = load_pair(item)
        _, fixed = run_checker(options.checker, faulty, "check", "--fix")
        return [normalize_program(files) for files in (correct, faulty, fixed)]

    mutants = [mutant for mutant in mutants if not programs[mutant["program"]].get("real_faults")]
    for item, output in map_parallel(apply_fixes, mutants + read_cases(options), results, options.jobs):
        correct, faulty, fixed = output or ([], [], [])
        written, expected = (
            [line for line in a if line not in b] for a, b in ((fixed, correct), (correct, fixed))
        )
        is_restored = fixed == correct or written == item.get("equivalent_fix")
        if correct != faulty:
            results.add_rate("restored", is_restored)
        if not is_restored and fixed != faulty:
            results.add_count("wrong_fixes", [f"{item['id']} has {written[:3]}, expected {expected[:3]}"])


def score_projects(options: argparse.Namespace, results: Results) -> None:
    """Small projects with data, config files or notebooks. `--fix` may only restore the correct code."""
    items = []
    for project in read_manifest(options.data / "projects.jsonl", options.only):
        items.append(project | {"name": project["id"], "edit": None})
        items += [
            {
                "id": f"{project['id']}#{index}",
                "name": project["id"],
                "kind": edit["kind"],
                "edit": edit,
                "truth": f"{edit['old']} -> {edit['new']}",
            }
            for index, edit in enumerate(project.get("edits", []))
        ]

    def check_project(item: Row) -> tuple[list[Row], bool, bool]:
        directory = options.data / "projects" / item["name"]
        files = load_project(directory, item["edit"])
        findings = get_findings(options.checker, files)
        fixed = run_checker(options.checker, files, "check", "--fix")[1] if findings else files
        accepted = (files, load_project(directory, item.get("repair")))
        is_silent_pass = (
            item["kind"] == "crash" and not findings and passes_full_coverage(options.checker, files)
        )
        return findings, normalize_program(fixed) in map(normalize_program, accepted), is_silent_pass

    baseline = {}
    for item, output in map_parallel(check_project, items, results, options.jobs):
        findings, is_fix_safe, is_silent_pass = output or ([], True, False)
        if item["edit"]:
            findings = find_new_findings(baseline[item["name"]], findings)
        else:
            baseline[item["name"]] = findings
        results.add_count("silent_passes", [item["id"]] * is_silent_pass)
        results.add_count("wrong_fixes", [] if is_fix_safe else [item["id"]])
        results.add_count(
            "false_alarms", list_false_alarms(item, findings if item["kind"] == "clean" else [])
        )
        if item["kind"] != "clean":
            results.add_rate(item["id"].split("/")[0], bool(findings), item["kind"])
            if not findings:
                results.misses.append(f"missed: {item['id']} {item['kind']}: {item['truth']}")


def score_speed(options: argparse.Namespace, results: Results) -> None:
    """CPU time of a cold check of each neural-net repository, as a ratio to the peer's."""

    def measure_cpu_seconds(command: str, directory: str) -> float:
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        process = subprocess.run([*shlex.split(command), "."], cwd=directory, capture_output=True)
        results.add_count(
            "failures", [f"{command}: exit status {process.returncode}"] * (process.returncode not in (0, 1))
        )
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start

    timings = []
    for repository in read_manifest(options.data / "quiet.jsonl", options.only):
        if repository.get("group") == "nn":
            with tempfile.TemporaryDirectory() as directory:
                write_files(Path(directory), load_variant(options, repository))
                commands = f"{options.checker} check --no-cache", options.peer
                seconds, peer_seconds = (measure_cpu_seconds(command, directory) for command in commands)
            timings.append((seconds, peer_seconds))
            print(f"{repository['id']:70} {seconds:6.2f} s, peer {peer_seconds:6.2f} s", flush=True)
    ratios = [seconds / peer_seconds for seconds, peer_seconds in timings]
    total, peer_total = map(sum, zip(*timings, strict=True))
    results.counts |= {"total": total / peer_total, "median": statistics.median(ratios), "max": max(ratios)}


def score_history(options: argparse.Namespace, results: Results) -> None:
    """Real bugs: the parent of a public bug-fix commit must have a finding that the fix removes."""

    def check_commits(bug: Row) -> list[list[Row]]:
        versions = (bug | {"commit": bug[key]} for key in ("commit", "fixed"))
        return [get_findings(options.checker, load_variant(options, version)) for version in versions]

    bugs = read_manifest(options.data / "commits.jsonl", options.only)
    for bug, output in map_parallel(check_commits, bugs, results, options.jobs):
        buggy, fixed = output or ([], [])
        remaining = {(row["rule"], row["path"], row["message"]) for row in fixed}
        resolved = [row for row in buggy if (row["rule"], row["path"], row["message"]) not in remaining]
        is_hit = covers_location(resolved, map(tuple, bug["sites"]))
        results.add_rate("caught", is_hit, bug["label"], "called" if bug["driver"] else "uncalled")
        if not is_hit:
            results.misses.append(f"missed: {bug['id']} {bug['label']} at {bug['sites']}: {bug['truth']}")


def is_compatible(claim: list[int | str | None] | None, shape: list[int]) -> bool:
    if claim is None:
        return True
    if "..." in claim:
        index = claim.index("...")
        claim = [*claim[:index], *[None] * (len(shape) - len(claim) + 1), *claim[index + 1 :]]
    return len(claim) == len(shape) and all(
        not isinstance(dimension, int) or dimension == size
        for dimension, size in zip(claim, shape, strict=True)
    )


def score_shapes(options: argparse.Namespace, results: Results) -> None:
    """Inferred shapes against the shapes observed in a real run."""
    programs = read_manifest(options.data / "programs.jsonl", options.only)
    observations = read_manifest(options.data / "shapes.jsonl", options.only)
    results.add_count("wrong", [])
    for program, rows in map_parallel(
        lambda program: run_checker(options.checker, load_variant(options, program), "show")[0],
        programs,
        results,
        options.jobs,
    ):
        inferred = defaultdict(list)
        for row in rows or []:
            inferred[get_location(row), row["name"]] += row["shapes"]
        for row in (row for row in observations if row["program"] == program["id"]):
            claims = inferred[get_location(row), row["name"]] or [None]
            description = (
                f"{program['id']} {get_location(row)} {row['name']} was {row['shapes']}, got {claims}"
            )
            ranked = [claim for claim in claims if claim is not None and "..." not in claim]
            is_ranked = all(any(is_compatible(claim, shape) for claim in ranked) for shape in row["shapes"])
            results.add_rate("exact", all(shape in claims for shape in row["shapes"]), program["data"])
            results.add_rate("ranked", is_ranked, program["data"])
            if not all(any(is_compatible(claim, shape) for claim in claims) for shape in row["shapes"]):
                results.add_count("wrong", [description])
            elif not is_ranked:
                results.misses.append(f"unknown: {description}")


def score_quiet(options: argparse.Namespace, results: Results) -> None:
    """Whole repositories: each finding must be a listed real fault, and each of those must be found."""
    for repository, rows in map_parallel(
        lambda repository: get_findings(options.checker, load_variant(options, repository)),
        read_manifest(options.data / "quiet.jsonl", options.only),
        results,
        options.jobs,
    ):
        results.add_count("findings", list_false_alarms(repository, rows or []))
        for location in map(get_location, repository.get("real_faults", [])):
            is_hit = covers_location(rows or [], [location])
            results.add_rate("real_faults", is_hit)
            if not is_hit:
                results.misses.append(f"missed: {repository['id']} {location}")


SUITES = {
    "cases": score_cases,
    "mutants": score_mutants,
    "fixes": score_fixes,
    "history": score_history,
    "projects": score_projects,
    "shapes": score_shapes,
    "quiet": score_quiet,
    "speed": score_speed,
}
