"""The slips that people make get a message that leads to the remedy."""

import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import rowmill
from cases import compiled, descriptor, element, saved, schema, table
from rowmill.cli import main

AMOUNT = element("amount+", element("kind", "code"), "value:decimal")
XSD = schema(element("log", element("entry+", "id", AMOUNT)))
LOAD = descriptor(table("t", 'NODE="entry"', 'NODE="id"'))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "log.xsd", XSD)
    saved(tmp_path, "log.load.xml", LOAD)
    saved(tmp_path, "log.xml", "<log><entry><id>a</id></entry><entry/></log>")


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def fault_of(folder, *columns):
    """Each column stands on its own line, from the second on."""
    load = descriptor(table("t", 'NODE="entry"', *columns))
    with pytest.raises(rowmill.CompileError) as caught:
        compiled(folder, XSD, load.replace("<COLUMN ", "\n<COLUMN "))
    (fault,) = caught.value.diagnostics
    return fault


def test_a_fault_in_a_predicate_is_shown_on_the_line_of_its_column(tmp_path):
    net = """NAME="net" NODE="amount[kind/code='net']/value\""""
    tax = """NAME="tax" NODE="amount[kind/cod='tax']/value\""""
    assert fault_of(tmp_path, net, tax).place.line == 3


@pytest.mark.parametrize(
    "node, hint",
    [
        ("code", "did you mean amount/kind/code?"),
        ("amount/code", "did you mean kind/code?"),
        ("amont", "did you mean amount?"),
        ("zzz", "valid here: id, amount"),
    ],
)
def test_a_path_that_leaves_steps_out_is_completed(tmp_path, node, hint):
    assert fault_of(tmp_path, f'NODE="{node}"').hint == hint


@pytest.mark.parametrize(
    "line, status, advice",
    [
        ("init log.xsd", 2, "-s for a schema"),
        ("check -s log.xsd -d log.load.xml log.xml", 2, "--sample for data"),
        ("check -s log.load.xml -d log.xsd", 1, "an XSD goes after -s"),
        ("preview log.xsd log.xml", 0, "an XSD is read as an XML document"),
        ("preview .", 0, "a descriptor is read as an XML document"),
        ("check -d log.load.xml", 0, "its paths are not checked"),
    ],
)
def test_a_file_in_the_wrong_place(line, status, advice):
    done = run(line)
    assert done.exit_code == status and advice in done.stderr


def test_a_workbook_is_not_taken_for_its_sheet():
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", f'<workbook xmlns="{main}" a="1"/>')
    assert "save its sheet as CSV" in run("preview book.xlsx").stderr


def test_without_a_schema_a_load_names_the_columns_that_stayed_empty():
    columns = ['NODE="id"', 'NODE="idd"', 'NODE="tag" LIST="true"', 'NODE="m" MAP="@k"']
    columns += ['NODE="id" NAME="ids" LIST="true"']
    Path("typo.xml").write_text(descriptor(table("t", 'NODE="entry"', *columns)))
    said = run("load -d typo.xml log.xml -o a").stderr
    assert "no row has a value in t.idd, t.tag, t.m;" in said
    assert "notice" not in run("load -d log.load.xml log.xml -o b").stderr


def test_the_help_groups_options():
    text = run("load --help").stdout
    assert text.index("--output") < text.index("Bad records:") < text.index("--rejects")
    assert "Bad records:" not in run("generate --help").stdout


def test_the_help_cuts_no_summary_short():
    assert "..." not in run("--help").stdout.partition("Commands:")[2]
