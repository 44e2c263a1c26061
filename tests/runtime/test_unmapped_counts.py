"""UNMAPPED="warn" loads what "skip" loads, and counts the rest alike on every engine."""

import json
import re
import runpy
from collections import Counter

import pytest

import rowmill
from cases import XSI, compiled, descriptor, element, readers, saved, schema, table
from loads import in_empty_folder, run  # noqa: F401

WARN = 'NODE="log" UNMAPPED="warn"'
ITEMS = table("items", 'NODE="x"', 'ATTR="n"', 'NODE="v"', 'NODE="raw" TYPE="xml"')
PLAIN = '<x n="1"><v>a</v><raw><any at="1">text</any></raw></x>\n'


def counts(notices):
    found = (
        re.fullmatch(r"no column takes (.*) \(([\d,]+) times?\)", n) for n in notices
    )
    return {each[1]: int(each[2].replace(",", "")) for each in found}


def counted_alike(parser, source, **options):
    """The counts and the rows, on which all engines agree."""
    results = []
    for read in readers(parser):
        notices = []
        rows = read(source, notices=notices.append, **options)
        results.append((counts(notices), rows))
    assert all(each == results[0] for each in results)
    return results[0]


def test_each_kind_of_unmapped_data_is_counted(tmp_path):
    odd = (
        f'<x n="2" new="1" {XSI} xsi:type="T">{"stray " * 40}<v unit="m">b</v>more'
        '<fresh at="1">t<deep at="2">u</deep></fresh><fresh/></x>'
    )
    source = f"<log>{(PLAIN * 50 + odd) * 7}<end/></log>".encode()
    parser = compiled(tmp_path, None, descriptor(ITEMS, root=WARN))
    for options in {}, {"block_size": 64}, {"rejects": pytest.fail}:
        found, rows = counted_alike(parser, source, **options)
        assert found == {
            "/log/end": 1,
            "/log/x/@new": 7,
            "/log/x/@xsi:type": 7,
            "/log/x/fresh": 14,
            "/log/x/text()": 7,
            "/log/x/v/@unit": 7,
        }
    skipping = compiled(tmp_path, None, descriptor(ITEMS))
    assert rows["items"] == list(map(tuple, skipping.read(source)["items"]))


@pytest.mark.parametrize("engine", ["patterns", "scanner"])
def test_the_lanes_read_all_that_is_mapped(tmp_path, engine):
    parser, notices = compiled(tmp_path, None, descriptor(ITEMS, root=WARN)), []
    source = f"<log>{PLAIN * 3000}</log>".encode()
    parser.to_arrow(source, engine=engine, notices=notices.append)
    assert not notices
    assert parser.engine_bytes[engine] > 0.95 * len(source)


def test_an_element_that_passes_no_predicate_counts_once_beside_rejects(tmp_path):
    some = table("t", "NODE=\"x[@k='a']\"", 'NODE="." NAME="v" TYPE="integer"')
    parser = compiled(tmp_path, None, descriptor(some, root=WARN))
    source = b"<log>%b</log>" % (b'<x k="a">1</x><x k="b">2</x><x k="a">no</x>' * 30)
    for size in None, 100:
        found, _ = counted_alike(
            parser, source, rejects=lambda _: None, block_size=size
        )
        assert found == {"/log/x": 30}


def test_what_skip_refuses_is_still_an_error(tmp_path):
    xsd = schema(element("log", element("x*", "v", "w?")))
    everything = compiled(tmp_path, xsd, descriptor(table("t", 'NODE="x"'), root=WARN))
    for odd in "<new/>", "text":
        with pytest.raises(rowmill.ParseError, match="no column takes"):
            everything.read(f"<log><x><v/>{odd}</x></log>".encode())
    listed = descriptor(table("t", 'NODE="x"', 'NODE="v"'), root=WARN)
    strict = compiled(tmp_path, xsd, listed, strict=True)
    source = b"<log>%b</log>" % (b"<x><v>1</v></x><x><v>1</v><w>2</w></x>" * 9)
    assert counted_alike(strict, source)[0] == {"/log/x/w": 9}
    with pytest.raises(rowmill.ParseError, match="new"):
        strict.read(b"<log><x><v/><new/></x></log>")


def test_an_envelope_is_not_unmapped(tmp_path):
    parser = compiled(
        tmp_path, None, descriptor(ITEMS, root=f'{WARN} ENVELOPE="e/body"')
    )
    source = f'<e at="1">text<head/><body><log>{PLAIN}<new/></log></body></e>'.encode()
    assert counted_alike(parser, source)[0] == {"/e/body/log/new": 1}


def test_the_paths_that_are_named_are_bounded(tmp_path):
    parser, notices = compiled(tmp_path, None, descriptor(ITEMS, root=WARN)), []
    names = "".join(f"<e{n}/>" for n in range(1000))
    parser.read(f"<log>{names}</log>".encode(), notices=notices.append)
    assert len(notices) == 201
    assert Counter(counts(notices)).total() == 1000


@pytest.mark.parametrize("engine", ["auto", "machine"])
def test_json(tmp_path, engine):
    load = descriptor(table("t", "", 'NODE="v"', 'NODE="a/b"'), root='UNMAPPED="warn"')
    parser, notices = compiled(tmp_path, None, load.replace("XML", "JSON")), []
    records = [{"v": 1}] * 9 + [{"v": 2, "new": [{"x": 1}, 2], "a": {"c": 1}}, {"a": 5}]
    source = "\n".join(map(json.dumps, records * 4)).encode()
    assert len(parser.read(source, engine=engine, notices=notices.append)["t"]) == 44
    assert counts(notices) == {"/a": 4, "/a/c": 4, "/new": 4}


def test_text(tmp_path):
    rows = table(
        "t", 'DELIMITER="{EOL}"', 'NAME="v"', fields='SEPARATOR="," HEADER="true"'
    )
    load = descriptor(rows, root='UNMAPPED="warn"').replace("XML", "TEXT")
    parser, source = compiled(tmp_path, None, load), b"v,new\n" + b"1,x\n2,\n" * 9000
    for read in parser.read, parser.to_arrow:
        notices = []
        assert len(read(source, notices=notices.append)["t"]) == 18000
        assert counts(notices) == {"/t/new": 9000}


def test_a_load_and_a_generated_module_say_so(tmp_path):
    saved(tmp_path, "d.xml", descriptor(ITEMS, root=WARN))
    saved(tmp_path, "in.xml", "<log><x><new/></x><x><new/></x></log>")
    notice = "no column takes /log/x/new (2 times)"
    assert notice in rowmill.load("in.xml", "out", descriptor="d.xml").notices
    run("generate", "-d", "d.xml", "-o", "made.py")
    with pytest.warns(UserWarning, match=re.escape(notice)):
        runpy.run_path("made.py")["read"]("in.xml")
    assert "--lean" in run("generate", "-d", "d.xml", "--lean", status=1)
