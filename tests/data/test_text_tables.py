"""Delimited text, against NumPy, pandas and the `csv` module on generated files."""

import gzip
import random
import zipfile

import pytest
from data_support import (
    analyze_program,
    assert_exact,
    get_findings,
    get_result_row,
    infer_shape,
    run_program,
    write_files,
)

from shapelint.datafiles import delimited

TRIAL_COUNT = 120


@pytest.fixture(params=["whole", "chunked"])
def chunk_size(request, monkeypatch):
    """Also run the test with chunks so small that the code for large files is used."""
    if request.param == "chunked":
        monkeypatch.setattr(delimited, "SAMPLE_CHARACTERS", 8)
        monkeypatch.setattr(delimited, "SAMPLE_LINES", 8)
        monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 16)


def draw_text(rng, delimiter, fields, extra_lines, header=None):
    width = len(header) if header else rng.randint(1, 4)
    rows = [[rng.choice(fields) for _ in range(width)] for _ in range(rng.choice([1, 2, 5, 20]))]
    lines = [delimiter.join(row) for row in ([header] if header else []) + rows]
    for _ in range(rng.choice([0, 0, 1, 3])):
        lines.insert(rng.randint(0, len(lines)), rng.choice(extra_lines))
    newline = rng.choice(["\n", "\n", "\r\n"])
    return newline.join(lines) + rng.choice(["", newline, newline * 2])


def draw_arguments(rng, choices):
    return "".join(
        f", {name}={rng.choice(values)!r}" for name, values in choices.items() if rng.random() < 0.25
    )


def assert_mostly_exact(directory, draw_case, min_exact_share):
    """Assert that no inferred shape is wrong, and that `min_exact_share` of them are known."""
    rng, outcomes = random.Random(0), []
    for _ in range(TRIAL_COUNT):
        text, source = draw_case(rng)
        write_files(directory, {"a.txt": text})
        try:
            expected = run_program(directory, source)
        except Exception:
            continue
        inferred = infer_shape(directory, source)
        assert inferred in (expected, None), (text, source)
        outcomes.append(inferred == expected)
    assert len(outcomes) > TRIAL_COUNT / 3
    assert sum(outcomes) >= min_exact_share * len(outcomes)


@pytest.mark.parametrize("function", ["loadtxt", "genfromtxt"])
def test_generated_numpy_text_matches_numpy(tmp_path, chunk_size, function):
    choices = {
        "usecols": [0, (0,), (0, -1), [1, 0]],
        "unpack": [True],
        "ndmin": [1, 2],
        "max_rows": [1, 3, 15],
    }
    choices |= {"dtype": ["f4", "U5"], "comments": ["#", "%", None]}
    if function == "loadtxt":
        choices |= {"skiprows": [1, 2]}
    else:
        choices |= {"skip_header": [1, 2], "skip_footer": [1, 2]}

    def draw_case(rng):
        delimiter = rng.choice([",", ";", "\t", None])
        text = draw_text(rng, delimiter or "  ", ["1", "-2.5", "3e2"], ["", "# a, b", " ", "%"])
        arguments = f"delimiter={delimiter!r}{draw_arguments(rng, choices)}"
        return (
            text,
            f"result = np.atleast_1d(np.{function}('a.txt', {arguments}))",
        )

    assert_mostly_exact(tmp_path, draw_case, 0.85)


def test_generated_csv_matches_pandas(tmp_path, chunk_size):
    choices = {
        "header": [None, 0, 1],
        "index_col": [0, False, "a", [0, 1]],
        "usecols": [[0], ["a", "b"], [1, 0]],
    }
    choices |= {
        "skiprows": [1, 2],
        "nrows": [1, 12],
        "comment": ["#"],
        "names": [["a", "b"], ["a", "b", "c"]],
    }

    def draw_case(rng):
        delimiter = rng.choice([",", ",", ";", "\t", " "])
        header = rng.choice([["a", "b"], ["a", "b", "c"], ["", "a", "a", '"b"']])
        fields = ["1", "2.5", "x", "", f'"p{delimiter}q"', '"two\nlines"', '"say ""hi"""']
        text = draw_text(rng, delimiter, fields, ["", "# note", "  ", "1"], header)
        separator = r"\s+" if delimiter == " " else delimiter
        call = f"pd.read_csv('a.txt', sep={separator!r}{draw_arguments(rng, choices)})"
        selection = rng.choice(["", "", "[['a']]", ".drop(columns='b')", ".iloc[:, 1:]"])
        return rng.choice(["", "\ufeff"]) + text, f"import pandas as pd\nresult = {call}{selection}.values"

    assert_mostly_exact(tmp_path, draw_case, 0.7)


def test_generated_rows_match_csv_module(tmp_path, chunk_size):
    def draw_case(rng):
        text = draw_text(rng, ",", ["1", "", '"p,q"', '"two\nlines"'], ["", "1"], ["a", "b", "c"])
        body = rng.choice(
            [
                "result = np.array(list(csv.reader(f)))",
                "reader = csv.reader(f); next(reader); result = np.array([row[1:] for row in reader])",
                "next(f); result = np.array([[len(x) for x in row] for row in csv.reader(f, delimiter=',')])",
                "result = np.array([[len(row['a']), 1] for row in csv.DictReader(f)])",
            ]
        )
        return text, f"with open('a.txt', newline='') as f:\n    {body}"

    assert_mostly_exact(tmp_path, draw_case, 0.7)


@pytest.mark.parametrize(
    "source",
    [
        "result = df.drop('label', axis=1).values",
        "result = df.drop(columns=['id', 'label']).to_numpy()",
        "result = df.iloc[:, 1:-1].values",
        "result = df.loc[:, 'x':'label'].values",
        "result = df[df.columns[1:]].values",
        "result = df.label.values",
        "result = np.zeros(len(df.columns))",
        "df['z'] = df['x'] * 2\ndf['x'] = 0\nresult = np.array(df)",
        "df.pop('label')\nresult = df.values",
        "df.drop('id', axis=1, inplace=True)\nresult = df.values",
        "del df['id']\nresult = df.values",
        "df.columns = ['a', 'b', 'c', 'd']\nresult = df[['a', 'd']].values",
        "for name in df.columns:\n    df[name] = df[name] / 2\nresult = df.values",
        "df['y'] = df['y'].apply(lambda y: np.ones(2))\nresult = df['x'].values",
        "result = pd.read_csv('a.csv.gz').values",
        "result = pd.read_csv('a.zip', usecols=range(1, 3)).values",
        "result = np.loadtxt('a.csv.gz', delimiter=',', skiprows=1)",
        "f = open('a.csv')\nf.readline()\nresult = np.loadtxt(f, delimiter=',')",
        "result = np.loadtxt('a.csv', delimiter=',', skiprows=3)",
    ],
)
def test_columns_flow_by_label(tmp_path, source):
    text = "id,x,y,label\n1,2,3,0\n2,5,6,1\n3,8,9,0\n"
    write_files(tmp_path, {"a.csv": text, "a.csv.gz": gzip.compress(text.encode())})
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", text)
    assert_exact(tmp_path, f"import pandas as pd\ndf = pd.read_csv('a.csv')\n{source}")


@pytest.mark.parametrize(
    "change",
    [
        "if input():\n    df['z'] = 1",
        "import features\nfeatures.add_all(df)",
        "while input():\n    df = df.iloc[:, 1:]",
        "df[input()] = 1",
        "df.eval('z = x + y', inplace=True)",
        "df = pd.read_csv('a.csv', on_bad_lines='skip')",
    ],
)
def test_uncertain_change_leaves_columns_unknown(tmp_path, change):
    write_files(tmp_path, {"a.csv": "w,x,y\n1,2,3\n4,5,6\n"})
    source = f"import pandas as pd\ndf = pd.read_csv('a.csv')\n{change}\nresult = df.values\ndf['z']"
    assert infer_shape(tmp_path, source) is None


@pytest.mark.parametrize("lookup", ["df['Label']", "df[['x', 'y']]", "df.drop('y', axis=1)", "df.loc[:, 0]"])
def test_missing_column_is_reported(tmp_path, lookup):
    write_files(tmp_path, {"a.csv": "x,label\n1,2\n"})
    source = f"import pandas as pd\ndf = pd.read_csv('a.csv')\n{lookup}"
    assert get_findings(tmp_path, source) == {3: "missing-key"}
    with pytest.raises(KeyError):
        run_program(tmp_path, source)


@pytest.mark.parametrize("is_present", [True, False])
@pytest.mark.parametrize(
    "column",
    [
        "df['image'] = df['image'].apply(parse)\ncolumn = df['image']",
        "df['pixels'] = [np.ones(4) for _ in range(len(df))]\ncolumn = df.dropna().pixels",
        "column = df['image'].map(parse)",
        "df.image = df.image.map(parse)\ncolumn = df.iloc[:, -1]",
        "column = pd.DataFrame({'a': [np.ones(4), np.ones(4)]})['a']",
    ],
)
def test_column_of_arrays_may_stack_to_a_matrix(tmp_path, column, is_present):
    write_files(tmp_path, {"a.csv": "x,image\n" + "1,1 2 3 4\n" * 6})
    source = "import pandas as pd\ndf = pd.read_csv('a.csv')\nparse = lambda s: np.array(s.split(), float)\n"
    source += f"{column}\nresult = np.vstack(column.values) @ np.zeros((4, 7))"
    assert run_program(tmp_path, source)[1] == 7
    if not is_present:
        (tmp_path / "a.csv").unlink()
    assert get_findings(tmp_path, source) == {}


@pytest.mark.parametrize(
    "read",
    [
        "open('a.txt').read()",
        "open('a.txt', encoding='latin-1').read().lower()",
        "open('a.txt', newline='').read()",
        "codecs.open('a.txt', 'r', 'utf-8').read()",
    ],
)
def test_corpus_length_and_alphabet_match_python(tmp_path, read):
    write_files(tmp_path, {"a.txt": "To be, or not\r\nto b\u00e9.\r\n" * 9})
    assert_exact(
        tmp_path, f"import codecs\ntext = {read}\nresult = np.zeros((len(text), len(sorted(set(text)))))"
    )


@pytest.mark.parametrize(
    "body",
    [
        "reader = csv.reader(f)\nnext(f)\nrows = list(reader)",
        "reader = csv.reader(f)\ncount = len(list(reader))\nf.seek(0)\nrows = list(reader)",
        "rows = []\nfor row in csv.reader(f):\n    row.pop(0)\n    rows.append(row)",
        "rows = []\nfor row in csv.reader(f):\n    row.append('1')\n    rows.append(row)",
        "rows = [[row.pop('a'), row['b']] for row in csv.DictReader(f)]",
        "rows = []\nfor row in csv.DictReader(f):\n    rows.append([row['a']])\n    del row['a']",
        "rows = list(csv.reader(f))\nfor row in rows:\n    del row[0]",
        "rows = list(csv.reader(f))\nfor row in rows:\n    row.append('1')",
        "rows = [row for index, row in enumerate(csv.reader(f)) if index > 0]",
    ],
)
def test_stateful_use_of_a_csv_reader_gives_no_wrong_shape(tmp_path, body):
    write_files(tmp_path, {"a.csv": "a,b,c,d\n" + "1,2,3,4\n" * 90})
    source = f"f = open('a.csv')\n{body}\nresult = np.array(rows)"
    report, expected = analyze_program(tmp_path, source), run_program(tmp_path, source)
    assert report.findings == []
    for shape in filter(None, get_result_row(report).shapes):
        assert all(size == real for size, real in zip(shape, expected, strict=False) if type(size) is int)


def test_index_col_false_is_not_confused_with_0(tmp_path):
    write_files(tmp_path, {"a.csv": "a,b\n1,2\n"})
    read = "pd.read_csv('a.csv', index_col={}).values".format
    assert_exact(tmp_path, f"import pandas as pd\nresult = np.hstack([{read(0)}, {read(False)}])")
