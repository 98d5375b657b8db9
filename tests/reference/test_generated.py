"""Compares `check` with real runs of generated networks. SHAPELINT_NETWORKS sets their number."""

import os
from collections import Counter

import numpy as np
from generated_networks import LAYOUTS, STYLES, find_failing_line, generate_program

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.merge import merge_results
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.loader import ProjectLoader

NETWORK_COUNT = int(os.environ.get("SHAPELINT_NETWORKS", "80"))


def collect_findings(source, directory):
    path = str(directory / "net.py")
    loader = ProjectLoader(Entry(path, str(directory), (), ()), Disk({path: source.encode()}))
    return [
        found for found in merge_results([analyze_file(path, loader)]).findings if found.severity != "note"
    ]


def classify_outcome(program, directory):
    """Return the outcome's label, in upper case if it is a bug in shapelint."""
    with np.errstate(all="ignore"):
        line = find_failing_line(program.source)
    findings = collect_findings(program.source, directory)
    errors = {found.location.line for found in findings if found.severity == "error"}
    if not program.mutation:
        assert line is None, program.source
        return "FALSE ALARM" if findings else "correct, and silent"
    if line is None:
        if errors:
            return "FALSE ERROR"
        return "mutant runs, and is warned of" if findings else "mutant runs, and is not reported"
    if line in errors:
        return "crash reported at its line"
    # One bug gives one finding, and the bad broadcast that leads to a crash is nearer its cause.
    if any(found.severity == "warning" for found in findings):
        return "crash reported as a warning"
    return "CRASH MISPLACED" if errors else "CRASH MISSED"


def test_check_agrees_with_numpy(tmp_path):
    outcomes = {seed: classify_outcome(generate_program(seed), tmp_path) for seed in range(NETWORK_COUNT)}
    for name, count in Counter(outcomes.values()).most_common():
        print(f"{count:6,} {name}")
    assert {seed: name for seed, name in outcomes.items() if name.isupper()} == {}


def test_the_generator_repeats_and_covers_every_kind():
    programs = [generate_program(seed) for seed in range(1000)]
    assert programs[7] == generate_program(7)
    kinds = {(program.layout, program.style, bool(program.mutation)) for program in programs}
    assert len(kinds) == len(LAYOUTS) * len(STYLES) * 2
    assert {program.depth for program in programs} == set(range(1, 9))


def test_verify_confirms_generated_networks(cli, tmp_path):
    for seed in range(NETWORK_COUNT // 4):
        program = generate_program(seed)
        (tmp_path / "net.py").write_text(program.source)
        found = cli("verify", "net.py", "--output-format", "json").json
        assert found["inferred_wrongly"] == 0, seed
        if not program.mutation:
            assert found["contradicted"] == 0 and found["confirmed"] > 0, seed
