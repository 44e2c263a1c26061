"""A document's variety of names costs bounded memory, and bounded work in a lane."""

import cProfile
import gc
import pstats
import random
import sys
from xml.parsers import expat

import pytest

from cases import XSI, compiled, descriptor, element, error_of, schema, table, tables_of

LOAD = descriptor(table("x", 'NODE="x"', 'NODE="v"'))
GOOD, DECLINED = "<x><v>a</v></x>", "<x><v>a<?p?></v></x>"
CHURN = {
    "prefixes": '<x xmlns:p{0}="urn:{0}"><v>a</v></x>',
    "elements": "<x><v>a</v><k{0}/></x>",
    "attributes": '<x a{0}="1"><v>a</v></x>',
    "types": '<x xsi:type="k{0}"><v>a</v></x>',
}


@pytest.fixture
def parser(tmp_path):
    return compiled(tmp_path, None, LOAD)


def document(records):
    return f'<log {XSI} xmlns:m="urn:m">{"".join(records)}</log>'.encode()


def numbered(record, count):
    return document(map(record.format, range(count)))


def blocks_kept_by(read):
    gc.collect()
    before = sys.getallocatedblocks()
    read()
    gc.collect()
    return sys.getallocatedblocks() - before


@pytest.mark.parametrize(
    ("kind", "engine"),
    [("prefixes", "patterns"), ("elements", "scanner"), ("types", "machine")],
)
def test_names_are_not_remembered_for_ever(parser, kind, engine):
    parser.to_arrow(document([GOOD]), engine=engine)
    source = numbered(CHURN[kind], 18_000)
    assert blocks_kept_by(lambda: parser.to_arrow(source, engine=engine)) < 200_000


def test_validation_does_not_remember_prefixes_for_ever(tmp_path):
    xsd = schema(element("log", element("x*", "v")))
    parser = compiled(tmp_path, xsd, LOAD, strict=True)
    source = numbered(CHURN["prefixes"], 12_000)
    assert blocks_kept_by(lambda: parser.read(source)) < 200_000


@pytest.fixture
def expat_parsers(monkeypatch):
    """All that are created from now on."""
    created, create = [], expat.ParserCreate

    def recording(*arguments, **keywords):
        created.append(create(*arguments, **keywords))
        return created[-1]

    monkeypatch.setattr(expat, "ParserCreate", recording)
    return created


def test_expat_holds_only_the_names_of_a_part(parser, expat_parsers):
    parser.read(numbered(f'<x {"a" * 100}{{0}}="1"/>', 10_000), engine="machine")
    assert all(each.intern is None for each in expat_parsers)
    assert 100_000 < max(each.CurrentByteIndex for each in expat_parsers) < 400_000


@pytest.mark.parametrize(
    "template",
    [
        "<log><x><v>{}</v></x>\n<x><v/><v/></x></log>",
        "<log><x><v><![CDATA[{}]]></v></x>\n<x><v/><v/></x></log>",
        "<!DOCTYPE log []>{}<log>\n<x><v/><v/></x></log>",
        "<log/>{}<log>\n<x><v/><v/></x></log>",
    ],
    ids=["content", "CDATA", "before the root", "after the root"],
)
def test_expats_byte_index_stays_small(parser, expat_parsers, template):
    """It has 32 bits on Windows. Lines are still counted from the input's start."""
    error = error_of(parser, template.format(f"<!--{'> ' * 500}\r\n-->" * 1000))
    assert (error.line, error.path) == (1002, "/log/x/v")
    assert max(each.CurrentByteIndex for each in expat_parsers) < 600_000


def test_only_xsis_type_and_nil_change_an_element(parser):
    uri = XSI.partition("=")[2]
    source = document(
        [
            '<x><v m:nil="true">a</v></x>',
            f'<x><v m:nil="true" xmlns:m={uri}/></x>',
            '<x><v xsi:nil="true" xmlns:xsi="urn:other">b</v></x>',
            '<x><v xsi:nil="true"/></x>',
        ]
    )
    assert [row[0] for row in tables_of(parser, source)["x"]] == ["a", None, "b", None]
    assert "xmlns:q" in error_of(parser, '<log><x q:type="a"/></log>').reason


@pytest.mark.parametrize("engine", ["patterns", "scanner"])
def test_lanes_take_any_values_of_another_type_or_nil(parser, engine):
    source = numbered('<x m:type="k{0}"><v m:nil="{0}">a</v></x>', 2000)
    parser.to_arrow(source, engine=engine)
    assert parser.engine_bytes[engine] > 0.99 * len(source)


def tree(chance, depth):
    names = chance.sample("abcdefgh", chance.choice([1, 1, 2])) if depth else []
    return "".join(f"<{name}>{tree(chance, depth - 1)}</{name}>" for name in names)


def shuffled(chance):
    return "".join(f"<e{n}/>" for n in chance.sample(range(900), 5))


SHAPES = {
    "prefixes": lambda _: numbered(CHURN["prefixes"], 1500),
    "elements": lambda _: numbered(CHURN["elements"], 4000),
    "attributes": lambda _: numbered(CHURN["attributes"], 8000),
    "types": lambda _: numbered(CHURN["types"], 1500),
    "one record": lambda _: document(
        ["<x>", *map("<k{}/>".format, range(6000)), "</x>"]
    ),
    "orders": lambda chance: document(
        f"<x>{shuffled(chance)}</x>" for _ in range(8000)
    ),
    "trees": lambda chance: document(f"<x>{tree(chance, 10)}</x>" for _ in range(2000)),
    "declines": lambda _: document([f"<x><v>{'a' * 1100}</v></x>{DECLINED}"] * 5000),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_lane_does_less_than_twice_the_machines_work(tmp_path, shape):
    """In calls, on inputs that are long enough to pay for a lane's start."""
    source = SHAPES[shape](random.Random(1))
    calls, tables = {}, []
    for engine in ("machine", "patterns", "scanner"):
        parser, profile = compiled(tmp_path, None, LOAD), cProfile.Profile()
        parser.to_arrow(document([GOOD]), 1, engine=engine)
        tables.append(profile.runcall(parser.to_arrow, source, 1, engine=engine))
        calls[engine] = pstats.Stats(profile).total_calls
    assert tables[0] == tables[1] == tables[2]
    assert max(calls.values()) < 2 * calls["machine"], calls


@pytest.mark.parametrize("engine", ["patterns", "scanner"])
def test_a_lane_resumes_once_the_names_settle(parser, engine):
    churn = map(CHURN["elements"].format, range(8000))
    parser.to_arrow(document([*churn, GOOD * 100_000]), engine=engine)
    assert parser.engine_bytes[engine] > len(GOOD) * 50_000
