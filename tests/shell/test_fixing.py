import os
import stat
from pathlib import Path

import pytest
from shell_support import FIXABLE, FIXED, GOOD, execute, notebook, write

from shapelint.analysis.merge import merge_results
from shapelint.cli import fixing
from shapelint.findings.model import Edit, Finding, Fix, Location
from shapelint.project import file_analyzer
from shapelint.project.fixes import plan_fixes
from shapelint.project.result import ProjectResult

ENCODERS = {
    "plain": lambda text: text.encode(),
    "bom and crlf": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode(),
    "latin-1": lambda text: f"# coding: latin-1\n{text.replace('Z =', 'é = Z =')}".encode("latin-1"),
    "no last newline": lambda text: text.rstrip().encode(),
}


def create_result(path, disk, fixes):
    findings = [Finding("rule", "error", "", fix.edit.location, fix=fix) for fix in fixes]
    return ProjectResult(merge_results([])._replace(findings=findings), [], [{path: disk.digest(path)}])


@pytest.mark.parametrize("save", ENCODERS.values(), ids=ENCODERS)
def test_fix_and_diff_keep_other_bytes(cli, save):
    write({"net.py": save(FIXABLE)})
    status, patch, _ = cli("check", "--diff")
    assert (status, Path("net.py").read_bytes()) == (1, save(FIXABLE))
    write({"fix.patch": patch.encode(errors="surrogateescape")})
    assert execute("git", "apply", "fix.patch").returncode == 0
    assert Path("net.py").read_bytes() == save(FIXED)

    write({"net.py": save(FIXABLE)})
    status, out, _ = cli("check", "--fix")
    assert (status, Path("net.py").read_bytes()) == (0, save(FIXED))
    assert "Made 1 edit in 1 file:\n  net.py:" in out


@pytest.mark.parametrize("name", ["n.ipynb", "N.IPYNB"])
def test_notebook_is_fixed(cli, name):
    write({name: notebook(FIXABLE)})
    assert f"+++ b/{name}:cell 2\n" in cli("check", "--diff").out
    assert cli("check", "--fix").status == 0
    assert Path(name).read_text() == notebook(FIXED)


def test_file_mode_is_kept(cli):
    write({"net.py": FIXABLE})
    os.chmod("net.py", 0o750)
    cli("check", "--fix", "--no-cache")
    assert (Path("net.py").read_text(), stat.S_IMODE(os.stat("net.py").st_mode)) == (FIXED, 0o750)
    assert os.listdir() == ["net.py"]


@pytest.mark.parametrize("path", ["project", "project/link.py"])
def test_link_to_unchecked_file_is_not_written_through(cli, path):
    write({"outside.py": FIXABLE, "project/empty.py": ""})
    Path("project/link.py").symlink_to("../outside.py")
    status, out, err = cli("check", "--fix", "--unsafe-fixes", path)
    assert (status, Path("outside.py").read_text(), Path("project/link.py").is_symlink()) == (
        1,
        FIXABLE,
        True,
    )
    assert "Made 0 edits" in out
    assert "did not fix project/link.py: it is a symbolic link to a file that was not checked" in err


def test_checked_target_of_link_is_fixed_once(cli):
    write({"net.py": FIXABLE})
    Path("link.py").symlink_to("net.py")
    status, out, err = cli("check", "--fix")
    assert (status, err, Path("net.py").read_text(), Path("link.py").is_symlink()) == (0, "", FIXED, True)
    assert "Made 1 edit in 1 file" in out


def test_standard_input_is_fixed_onto_standard_output(cli):
    write({"net.py": FIXABLE})
    assert cli("check", "--fix", "--stdin-filename", "net.py", stdin=FIXABLE)[:2] == (0, FIXED)
    assert Path("net.py").read_text() == FIXABLE


def test_imported_and_suppressed_files_are_not_edited(cli):
    ignoring = FIXABLE + "# shapelint: ignore-file\n"
    write({"lib.py": FIXABLE, "main.py": "import lib\nY = lib.Z\n", "quiet.py": ignoring})
    assert cli("check", "--fix", "main.py", "quiet.py").status == 1
    assert (Path("lib.py").read_text(), Path("quiet.py").read_text()) == (FIXABLE, ignoring)


@pytest.mark.parametrize(("module", "step"), [(file_analyzer, "analyze_file"), (fixing, "plan_fixes")])
def test_file_saved_during_run_is_not_overwritten(cli, monkeypatch, module, step):
    real = getattr(module, step)

    def call_then_save(*args, **options):
        result = real(*args, **options)
        write({"net.py": FIXABLE + "saved = True\n"})
        return result

    write({"net.py": FIXABLE})
    monkeypatch.setattr(module, step, call_then_save)
    status, _, err = cli("check", "--fix")
    assert (status, Path("net.py").read_text()) == (1, FIXABLE + "saved = True\n")
    assert "did not fix net.py: it changed since it was read" in err


def test_finding_in_baseline_is_not_fixed(cli):
    write({"old.py": FIXABLE})
    cli("check", "--baseline", "accepted.json", "--update-baseline")
    write({"new.py": FIXABLE})
    assert "old.py" not in cli("check", "--diff", "--baseline", "accepted.json").out
    assert cli("check", "--fix", "--baseline", "accepted.json").status == 0
    assert (Path("old.py").read_text(), Path("new.py").read_text()) == (FIXABLE, FIXED)


def test_hint_counts_only_applicable_edits(cli):
    write({"lib.py": FIXABLE, "main.py": "import lib\nY = lib.Z\n"})
    assert cli("check").out.endswith("\n--fix would make 1 edit.\n")
    assert "--fix" not in cli("check", "main.py").out


def test_independent_faults_are_both_fixed(cli):
    write({"net.py": FIXABLE * 2})
    assert "Made 2 edits in 1 file" in cli("check", "--fix").out
    assert Path("net.py").read_text() == FIXED * 2


@pytest.mark.parametrize("name", ["my net.py", "réseau/层.py"])
def test_patch_applies_for_any_file_name(cli, name):
    write({name: FIXABLE})
    write({"fix.patch": cli("check", "--diff").out})
    assert execute("git", "apply", "fix.patch").returncode == 0
    assert Path(name).read_text() == FIXED


def test_suggestion_is_applied_only_with_unsafe_fixes(cli):
    program = GOOD.replace("(3, 2)", "(2, 3)")
    write({"net.py": program})
    assert cli("check").out.endswith("\n--diff --unsafe-fixes shows 1 suggested edit.\n")
    assert cli("check", "--diff").out == ""
    assert "+W = np.zeros((3, 2))\n" in cli("check", "--diff", "--unsafe-fixes").out
    assert (cli("check", "--fix").status, Path("net.py").read_text()) == (1, program)
    assert (cli("check", "--fix", "--unsafe-fixes").status, Path("net.py").read_text()) == (0, GOOD)


def test_edit_is_not_undone_in_later_round(tmp_path):
    path = str(tmp_path / "net.py")

    def analyze(disk):
        old, new = ("0", "1") if disk.read(path) == b"0" else ("1", "0")
        span = Location(path, None, 1, 1, 1, 2)
        return create_result(path, disk, [Fix("", Edit(span, old, new), False)])

    (change,) = plan_fixes(analyze, {path: b"0"}, lambda fix: True).changes
    assert (change.after, len(change.fixes)) == (b"1", 1)


def test_only_one_of_two_fixes_for_one_fault_is_applied(tmp_path):
    path = str(tmp_path / "net.py")

    def analyze(disk):
        fixes = [Fix("", Edit(Location(path, None, line, 2, line, 2), "", ".T"), True) for line in (1, 2)]
        return create_result(path, disk, [] if disk.read(path).count(b".T") == 1 else fixes)

    (change,) = plan_fixes(analyze, {path: b"a\nb\n"}, lambda fix: True).changes
    assert change.after == b"a.T\nb\n"
