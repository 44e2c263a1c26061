"""Text with no descriptor: the best split is the right one, and no value is lost."""

from datetime import date
from decimal import Decimal

import pytest

import rowmill
from cases import command, saved

PAIRS = [{"a": "x", "n": 1}, {"a": "y", "n": 2}]
TEXTS = {
    "commas": ("a,n\r\nx,1\r\ny,2\r\n", PAIRS),
    "tabs": ("\ufeffa\tn\nx\t1\ny\t2", PAIRS),
    "a title": ("Report,\n,\na,n\nx,1\ny,2\n,\n", PAIRS),
    "a hint for spreadsheets": ("sep=;\na;n\nx;1\ny;2\n", PAIRS),
    "decimal commas": (
        "a;p\nx;1,5\ny;2,5\n",
        [{"a": "x", "p": Decimal("1.5")}, {"a": "y", "p": Decimal("2.5")}],
    ),
    "quoted lines": (
        'a,n\n"x,\n\n""z""",007\ny,\n',
        [{"a": 'x,\n\n"z"', "n": "007"}, {"a": "y", "n": None}],
    ),
    "no header": (
        "2031-01-02|1.50\n2031-01-03|2.25\n",
        [
            {"column_1": date(2031, 1, 2), "column_2": Decimal("1.50")},
            {"column_1": date(2031, 1, 3), "column_2": Decimal("2.25")},
        ],
    ),
    "odd names": (
        ",a,a,b|c\n0,x,y,z\n",
        [{"column_1": 0, "a": "x", "a_2": "y", "b_c": "z"}],
    ),
    "a marker": ('@  a="x",\n   n=1\n@  a="y",\n   n=2\n', PAIRS),
    "blank lines": ("a: x\nn: 1\n\na: y\nn: 2\n", PAIRS),
    "a rule": ("a = x\nn = 1\n---\na = y\nn = 2\n---\n", PAIRS),
    "a first field": ("a: x\nn: 1\na: y\nn: 2\n", PAIRS),
    "pairs on a line": ("a=x n=1\na=y n=2\n", PAIRS),
    "tags": ("<all><it><a>x<n>1</it><it><a>y</a><n>2</n></it></all>", PAIRS),
    "numbers": (
        "204117\xa0TIDES, ETC\nGood. Leeds,\n1931 ed.\n204560 SALT\nAs new.\n",
        [
            {
                "number": 204117,
                "heading": "TIDES, ETC",
                "details": "Good. Leeds,\n1931 ed.",
            },
            {"number": 204560, "heading": "SALT", "details": "As new."},
        ],
    ),
    "RIS": (
        "TY  - JOUR\nAU  - x\nAU  - y\nz\nER  - \n",
        [{"TY": "JOUR", "AU": ["x", "y z"]}],
    ),
    "BibTeX": (
        "@book{k,\n title = {a, {b}}}",
        [{"entry_type": "book", "entry_key": "k", "title": "a, {b}"}],
    ),
    "QIF": (
        "!Type:Bank\nD1/2/31\nT-1.5\n^\n",
        [
            {
                "type": "Bank",
                "directive": "Type:Bank",
                "D": "1/2/31",
                "T": Decimal("-1.5"),
            }
        ],
    ),
    "prose": (
        "One, two.\nThree.\nFour\n",
        [{"text": t} for t in ("One, two.", "Three.", "Four")],
    ),
}


def records(parser, path):
    (rows,) = parser.read(path).values()
    return [dict(list(row._asdict().items())[:-1]) for row in rows]


@pytest.mark.parametrize("name", TEXTS)
def test_drafts(tmp_path, name):
    text, expected = TEXTS[name]
    path = saved(tmp_path, "in.txt", text)
    assert records(rowmill.compile(samples=path), path) == expected


@pytest.mark.parametrize("name", ["a title", "odd names", "a marker", "numbers", "QIF"])
def test_a_written_draft_stands_alone(tmp_path, name):
    text, expected = TEXTS[name]
    path, draft = saved(tmp_path, "in.txt", text), tmp_path / "d.xml"
    command("init", "--sample", path, "-o", draft)
    assert records(rowmill.compile(descriptor=draft), path) == expected


def test_an_empty_columnlist_takes_the_fields_of_the_samples(tmp_path):
    row = '<ROW DELIMITER="/"><COLUMNLIST SEPARATOR="+" ASSIGN="~"/></ROW>'
    load = (
        f"<TEXTLOADFORMAT><TABLELIST><TABLE>{row}</TABLE></TABLELIST></TEXTLOADFORMAT>"
    )
    load, text = saved(tmp_path, "d.xml", load), b"a~x+n~1/n~2+a~y"
    assert records(rowmill.compile(descriptor=load, samples=text), text) == PAIRS
    with pytest.raises(rowmill.CompileError, match="needs samples"):
        rowmill.compile(descriptor=load)


def test_load_starts_again_for_a_late_field_or_spelling(tmp_path):
    text = "a: x\nn: 1\n\n" * 120_000 + "a: é\na: z\nn: 007\nlate: 1\n"
    path = saved(tmp_path, "in.txt", text.encode("cp1252"))
    command(
        "load", path, "--encoding", "cp1252", "-o", tmp_path / "o", "--format", "csv"
    )
    lines = (tmp_path / "o" / "records.csv").read_text("utf-8").splitlines()
    assert (lines[0], lines[-1]) == ("a,n,late,ID", '"[""é"",""z""]",007,1,120001')


def test_preview_ranks_the_splits_and_shows_the_text(tmp_path):
    shown = command("preview", saved(tmp_path, "in.txt", TEXTS["a marker"][0])).stdout
    first = next(line.split() for line in shown.splitlines() if "DELIMITER" in line)
    assert first[:3] == ["1", 'DELIMITER="@"', "2"]
    assert '3 @  a="y",' in shown
