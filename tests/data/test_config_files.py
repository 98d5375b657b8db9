"""Sizes from JSON, YAML, TOML and INI files."""

import json

import pytest
from data_support import analyze_program, assert_exact, get_findings, infer_shape, write_files

FILES = {
    "c.json": '{"model": {"dim": 4, "hidden": 6}, "sizes": [4, 6], "task": "rows"}',
    "c.yaml": "base: &base\n  dim: 4\nmodel:\n  <<: *base\n  hidden: 6\n",
    "c.toml": "[model]\ndim = 4\nhidden = 6\n",
    "c.ini": "[DEFAULT]\ndim = 4\n[model]\nHidden: 6\nbias = no\n",
}
LOADERS = [
    "c = json.load(open('c.json'))['model']",
    "from pathlib import Path\nc = json.loads(Path('c.json').read_text())['model']",
    "import yaml\nwith open('c.yaml') as f:\n    c = yaml.load(f, Loader=yaml.FullLoader)['model']",
    "import yaml\nc = yaml.safe_load(open('c.yaml').read())['model']",
    "c = tomllib.load(open('c.toml', 'rb'))['model']",
]
INI_LOADER = "p = configparser.ConfigParser()\np.read('c.ini')\n"
USES = [
    "dim, hidden = c['dim'], c['hidden']",
    "from types import SimpleNamespace\nc = SimpleNamespace(**c)\ndim, hidden = c.dim, c.hidden",
    "from dataclasses import dataclass\n@dataclass\nclass Config:\n    dim: int\n    hidden: int = 9\n"
    "c = Config(**c)\ndim, hidden = c.dim, c.hidden",
    "def get_sizes(dim, hidden):\n    return dim, hidden\ndim, hidden = get_sizes(**c)",
]
SWAPPED_NETWORK = """
W1, W2 = np.random.randn(dim, hidden), np.random.randn(dim, hidden)
y = np.tanh(np.ones((7, dim)) @ W1) @ W2
"""


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("loader", LOADERS)
def test_config_values_are_concrete(tmp_path, loader, use):
    write_files(tmp_path, FILES)
    assert_exact(tmp_path, f"{loader}\n{use}\nresult = np.zeros((dim, hidden))")


@pytest.mark.parametrize(
    "source",
    [
        INI_LOADER + "result = np.zeros((p.getint('model', 'dim'), int(p['model']['HIDDEN'])))",
        INI_LOADER + "s = p['model']\nresult = np.zeros((s.getint('hidden'), s.getint('depth', 2)))",
        INI_LOADER + "result = np.zeros(3 if p.getboolean('model', 'bias') else 5)",
        "c = json.load(open('c.json'))\nresult = np.zeros(c['sizes'] if c['task'] == 'rows' else 1)",
        "from types import SimpleNamespace as N\n"
        "result = np.zeros(json.load(open('c.json'), object_hook=lambda d: N(**d)).model.dim)",
        "result = np.zeros(json.loads('{\"n\": [2, 3]}')['n'])",
        "result = np.array(json.load(open('w.json'))['W'])",
    ],
)
def test_config_access_matches_python(tmp_path, source):
    write_files(tmp_path, FILES | {"w.json": json.dumps({"W": [[row / 7] * 30 for row in range(300)]})})
    assert_exact(tmp_path, source)


@pytest.mark.parametrize(
    "change", ["p.set('model', 'dim', '5')", "p['model']['dim'] = '5'", "p.read('d.ini')"]
)
def test_changed_ini_parser_is_unknown(tmp_path, change):
    write_files(tmp_path, FILES | {"d.ini": "[model]\ndim = 5\n"})
    assert infer_shape(tmp_path, f"{INI_LOADER}{change}\nresult = np.zeros(p.getint('model', 'dim'))") is None


def test_finding_cites_the_config_file(tmp_path):
    write_files(tmp_path, FILES)
    (finding,) = analyze_program(tmp_path, f"{LOADERS[0]}\n{USES[0]}{SWAPPED_NETWORK}").findings
    assert finding.rule == "matmul-mismatch"
    assert any("from c.json" in label.message for label in (*finding.operands, *finding.related))


@pytest.mark.parametrize(
    "sizes",
    [
        *(f"{LOADERS[0]}\n{use}" for use in USES),
        *(f"{loader}\n{USES[0]}" for loader in LOADERS[1:]),
        INI_LOADER + "dim, hidden = p.getint('model', 'dim'), int(p['model']['hidden'])",
    ],
)
def test_keys_of_an_absent_file_are_independent_sizes(tmp_path, sizes):
    assert list(get_findings(tmp_path, sizes + SWAPPED_NETWORK).values()) == ["coincidental-sizes"]
    assert get_findings(tmp_path, sizes + SWAPPED_NETWORK.replace("(dim, hidden)\n", "(hidden, dim)\n")) == {}
