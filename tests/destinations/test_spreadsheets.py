"""Text stays text in a spreadsheet: in CSV by a mark, and in Excel by escapes."""

import csv
import itertools
import subprocess
import sys

import pyarrow as pa
import pytest
from click.testing import CliRunner
from lxml import etree
from python_calamine import CalamineWorkbook

from cases import descriptor, saved, table
from rowmill.cli import main
from rowmill.destinations import open_destination
from rowmill.runtime.tables import Table

pytestmark = pytest.mark.filterwarnings("ignore:.*load_merged_cells")

MARKED = [
    *("=1+1", "=", " =1", "\t\r\n=1", "\xa0\u3000=1", '=A1&",x"', "'=1", "'' =1"),
    *("@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3+LOG10(1)", "-1\n+СУММ(1)", "'@a.b_(1)"),
]
UNTOUCHED = [
    *("-5", "+44 (0)20 7946", "+44(0)20", "+44\xa0(0)20", "@ann", "-3 mm (or so)"),
    *("a=1", "f(x)", "a|b", "'tis", "'", "'-5", "' '=1"),
]
TEXTS = MARKED + UNTOUCHED
LOAD = "load -d d.xml in.xml -o out --format csv"


def run(words):
    done = CliRunner().invoke(main, words)
    assert done.exit_code == 0, done.output
    return done


def by_command(more):
    return run(f"{LOAD} {more}").stderr


def by_generated_module(more):
    run("generate -d d.xml -o parser.py")
    words = [sys.executable, "parser.py", "in.xml", "-o", "out", *more.split()]
    return subprocess.run(words, check=True, capture_output=True, text=True).stderr


@pytest.fixture
def formulas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "d.xml", descriptor(table("t", 'NODE="x"', 'ATTR="v" NAME="=v"')))
    root = etree.Element("log")
    root.extend(etree.Element("x", v=text) for text in TEXTS)
    saved(tmp_path, "in.xml", etree.tostring(root))


def first_column():
    with open("out/t.csv", encoding="utf-8", newline="") as file:
        return [row[0] for row in csv.reader(file)]


def written_back(more=""):
    document = run(f"write -d d.xml out {more}").stdout_bytes
    return [element.get("v") for element in etree.fromstring(document)]


@pytest.mark.parametrize("load", [by_command, by_generated_module])
def test_formulas_are_marked_counted_and_written_back(formulas, load):
    assert f"before {len(MARKED) + 1} cells" in load("")
    assert first_column() == ["'=v", *(f"'{text}" for text in MARKED), *UNTOUCHED]
    assert written_back() == TEXTS
    assert f"off {len(MARKED)} cells" in run("write -d d.xml out").stderr


@pytest.mark.parametrize("load", [by_command, by_generated_module])
def test_formulas_can_be_kept(formulas, load):
    assert "formula" not in load("--formulas keep")
    assert first_column() == ["=v", *TEXTS]
    assert written_back("--formulas keep") == TEXTS


def sheets_after_storing(path, tables):
    with open_destination(str(path)) as destination:
        for name, texts in tables.items():
            described = Table(name, tuple, ("v",), ("text",), "v", None, {})
            destination.write(described, pa.record_batch({"v": texts}))
    book = CalamineWorkbook.from_path(str(path))
    return {
        name: [row[0] for row in book.get_sheet_by_name(name).to_python()[1:]]
        for name in book.sheet_names
    }


def test_every_odd_text_reads_back_from_excel(tmp_path):
    parts = ["_", "x0041", "_x005F", "\r", "\x01", "<r>", "</r>", " ", "&", "\n", "=😀"]
    texts = list(map("".join, itertools.product(parts, repeat=3)))
    texts += ["_x0041_x0042_", "<r>_x0041_x0042_\r</r>", "{=1}", "http://a", "_X0041_"]
    assert sheets_after_storing(tmp_path / "o.xlsx", {"t": texts}) == {"t": texts}


def test_a_workbook_of_many_sheets_is_exact_too(tmp_path):
    tables = {f"t{n}": ["_x0041_x0042_", f"<r>{n}</r>"] for n in range(210)}
    assert sheets_after_storing(tmp_path / "o.xlsx", tables) == tables


def test_a_sheets_name_holds_no_escape(tmp_path):
    (name,) = sheets_after_storing(tmp_path / "o.xlsx", {"a_x0020_b": ["a"]})
    assert name.startswith("a__0020_b")
