"""The JAX fixtures and the decoder: no finding, every operation verified, and the shapes of a real run."""

from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures"
PATHS = [*sorted(FIXTURES.glob("jax_networks/*.py")), FIXTURES / "networks" / "decoder.py"]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_fixture_is_fully_verified_and_matches_a_real_run(cli, path):
    assert cli("check", path, "--min-coverage", "100").status == 0
    outcome = cli("verify", "--run", path, "--output-format", "json")
    assert outcome.status == 0
    assert outcome.json["confirmed"] >= 10
