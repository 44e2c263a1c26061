"""A draft loses no grouping, a saved one misreads no name, and a typo gets a notice."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

import rowmill
from cases import XSI, compiled, descriptor, error_of, table, tables_of
from content_models import xsd_of
from rowmill.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return " ".join(done.stderr.split())


def test_a_record_keeps_its_parent_and_its_place(tmp_path):
    xsd = xsd_of("(a | d)*", a="(b | c)*")
    parser = compiled(tmp_path, xsd, None, record_unit="b")
    first = "<log><a><b>x</b><c>-</c><b>y</b></a><a/><a><b>z</b></a></log>"
    tables = tables_of(parser, [first, "<log><a><b>w</b></a></log>"])
    assert parser.TABLES["b"].parent is None
    assert parser.TABLES["b"].joins == {"a_ID": "a"}
    assert tables["b"] == [
        ("x", 1, 1, 1),
        ("y", 3, 2, 1),
        ("z", 1, 3, 3),
        ("w", 1, 4, 4),
    ]


def test_parents_that_hold_only_records_are_kept(tmp_path):
    xsd = xsd_of("(a*)", a="(box*)", box="(b*)")
    parser = compiled(tmp_path, xsd, None, record_unit="b")
    document = "<log><a><box><b>x</b></box><box><b>y</b></box></a><a><box/></a></log>"
    assert tables_of(parser, document) == {
        "b": [("x", 1, 1), ("y", 2, 2)],
        "a": [(1,), (2,)],
        "a_box": [(1, 1), (2, 1), (3, 2)],
    }


@pytest.mark.parametrize("head, joins", [("head", {}), ("head*", {"log_ID": "log"})])
def test_a_record_joins_its_document_for_what_it_cannot_carry(tmp_path, head, joins):
    parser = compiled(tmp_path, xsd_of(f"({head}, b*)"), None, record_unit="b")
    assert parser.TABLES["b"].joins == joins


def test_a_saved_record_unit_joins_across_appends():
    order = "<o><no>{0}</no><l><v>{0}</v></l><l><v>{0}</v></l></o>".format
    Path("1.xml").write_text(f"<r>{order(1)}{order(2)}</r>")
    Path("2.xml").write_text(f"<r>{order(3)}{order(4)}</r>")
    run("init --sample 1.xml --record-unit l -o d.xml")
    for day in "12":
        run(f"load -d d.xml {day}.xml -o out.sqlite --if-exists append")
    with closing(sqlite3.connect("out.sqlite")) as stored:
        found = stored.execute(
            "select v, no from l join o on o.ID = o_ID order by l.ID"
        )
        assert list(found) == [(n, n) for n in (1, 1, 2, 2, 3, 3, 4, 4)]


def feed(content, attribute="", home=""):
    spaces = f'xmlns="{home}" xmlns:m="urn:media" xmlns:dc="urn:dc"'
    return f"<r {spaces}><x {attribute}>{content}</x><x/></r>"


def saved_draft(sample, options=""):
    Path("sample.xml").write_text(sample)
    run(f"init --sample sample.xml {options} -o d.xml --if-exists replace")
    return rowmill.compile(descriptor="d.xml")


@pytest.mark.parametrize("home", ["", "urn:feed"])
def test_a_saved_draft_refuses_a_namesake_from_another_namespace(home):
    sample = feed("<title>A</title><dc:by>B</dc:by>", 'lang="en" dc:k="v"', home)
    parser = saved_draft(sample)
    assert tables_of(parser, sample)["x"][0] == ("A", "B", "en", "v", 1)
    renamed = sample.replace("dc:", "p:").replace("xmlns:dc", "xmlns:p")
    assert tables_of(parser, renamed.replace("urn:p:", "urn:dc")) == tables_of(
        parser, sample
    )
    for later, name in [
        (feed("<m:title>c</m:title>", "", home), "title"),
        (feed("<by>c</by>", "", home), "by"),
        (feed("<m:by>c</m:by>", "", home), "by"),
        (feed("", 'xml:lang="de"', home), "lang"),
        (feed("", 'm:lang="de"', home), "lang"),
        (feed("", 'k="w"', home), "k"),
        (feed("", "", home).replace("<x/>", "<m:x/>"), "x"),
        (feed("", "", "urn:other"), "root"),
    ]:
        assert name in error_of(parser, later).reason


def test_a_saved_draft_needs_prefixes_only_for_other_namespaces():
    saved_draft(feed("<title>A</title><dc:by>B</dc:by>", home="urn:feed"))
    text = Path("d.xml").read_text()
    assert 'NAMESPACE="urn:feed"' in text
    assert 'NODE="title"' in text and 'NODE="ns1:by"' in text


def test_a_draft_refuses_an_xsi_type_that_its_samples_lacked():
    sample = feed("<title>A</title>")
    later = feed("<title>B</title>", f'{XSI} xsi:type="Refund"')
    for parser in (saved_draft(sample), rowmill.compile(samples=sample.encode())):
        assert 'add META="type"' in error_of(parser, later).reason
    assert tables_of(saved_draft(later), later)["x"][0] == ("B", "Refund", 1)


def test_a_saved_unit_keeps_the_values_of_a_document_without_records():
    parser = saved_draft('<r by="a"><k>x</k><k>y</k></r>', "--record-unit 2")
    assert tables_of(parser, '<r by="b"/>') == {"r": [], "r_document": [("b", 1)]}


def test_a_descriptor_without_a_namespace_takes_any(tmp_path):
    load = descriptor(table("x", 'NODE="x"', 'NODE="title"'), root='NODE="r"')
    tables = tables_of(compiled(tmp_path, None, load), feed("<m:title>c</m:title>"))
    assert tables["x"][0] == ("c", 1)


XML = "<log k='t'><e><v>1</v></e><e><v>2</v></e></log>"


def said_by(load, data=XML, name="in.xml"):
    Path("d.xml").write_text(load)
    Path(name).write_text(data)
    return run(f"load -d d.xml {name} -o out")


@pytest.mark.parametrize(
    "column",
    [
        'NODE="{}" DEFAULT="none"',
        'NODE="{}" DEFAULT="1" TYPE="integer"',
        'NODE="{}" DEFAULT="0.50" TYPE="decimal"',
        'NODE="{}" DEFAULT="NaN" TYPE="double"',
        'NODE="{}" DEFAULT="0" LIST="true"',
        'NODE="{}" MAP="."',
        'NODE="{}" META="present"',
    ],
)
def test_a_mistyped_column_is_named(column):
    columns = [f'NAME="{n}" {column.format(n)}' for n in ("v", "typo")]
    said = said_by(descriptor(table("t", 'NODE="e"', *columns)))
    assert " in t.typo; " in said


def test_a_mistyped_row_is_named():
    child = table("child", 'NODE="V"', 'NAME="v"')
    said = said_by(
        descriptor(
            table("good", 'NODE="e"', 'NODE="v"', children=child),
            table("top", 'NODE="E"', 'NODE="v"'),
        )
    )
    assert "no row was found for child, top;" in said


def test_a_table_that_the_data_names_is_watched_too():
    said = said_by(descriptor(table("@k", 'NODE="e"', 'NODE="v"', 'NODE="w"')))
    assert ".w; " in said and "no row was found" not in said


def test_typos_for_json_are_named():
    columns = ['NODE="a"', 'NODE="b" DEFAULT="x"']
    load = descriptor(
        table("t", "", *columns, children=table("c", 'NODE="C"', 'NAME="v"')), root=""
    )
    said = said_by(load.replace("XMLLOAD", "JSONLOAD"), '{"a": 1, "c": [2]}', "in.json")
    assert "no row was found for c;" in said and "the default in t.b;" in said


@pytest.mark.parametrize(
    "tag, notice", [("T", "the default in t.b;"), ("U", "no row was found for t;")]
)
def test_typos_for_text_are_named(tag, notice):
    columns = ['NAME="a" TAG="A"', 'NAME="b" TAG="B" DEFAULT="x"']
    load = descriptor(table("t", f'TAG="{tag}"', *columns), root="")
    assert notice in said_by(
        load.replace("XMLLOAD", "TEXTLOAD"), "<T><A>1</T>", "in.txt"
    )
