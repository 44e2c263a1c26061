"""What a DTD adds to a document is bounded by one limit, the same on every engine."""

import pytest

import rowmill
from cases import compiled, descriptor, error_of, readers, saved, table, tables_of
from rowmill import Limits

SMALL = Limits(entities=1000)
# &big; stands for 9 MB, which is more than expat would let so small a document grow by.
NESTED = (
    f'<!ENTITY a "{"a" * 1000}"><!ENTITY b "{"&a;" * 100}"><!ENTITY big "{"&b;" * 90}">'
)


@pytest.fixture
def parser(tmp_path):
    load = descriptor(table("x", 'NODE="x"', 'ATTR="a"', 'NODE="v"'))
    return compiled(tmp_path, None, load)


def document(declarations, body):
    return f"<!DOCTYPE log [{declarations}]><log>{body}</log>"


def lengths(rows):
    return [tuple(len(text or "") for text in row[:2]) for row in rows]


@pytest.mark.parametrize(
    ("declarations", "element"),
    [
        (f'<!ATTLIST x a CDATA "{"a" * 500}">', "<x/>"),
        (f'<!ATTLIST x a CDATA "{"a" * 500}">', "<x b=' a=\"1\"'/>"),
        (f'<!ATTLIST y xmlns:p CDATA #FIXED "{"a" * 500}">', "<y></y>"),
        (f'<!ATTLIST x a CDATA "{"a" * 500}"><!ENTITY x "&#60;x/>">', "&x;"),
        ("".join(f'<!ATTLIST x b{n} CDATA "">' for n in range(200)), "<x/>"),
    ],
    ids=["plain", "quoted", "unmapped", "in an entity", "many empty"],
)
def test_attribute_defaults_count(parser, declarations, element):
    source = document(declarations, f"<z>ok</z>{element}\n" * 300)
    error = error_of(parser, source, limits=SMALL)
    assert "--max-entity-bytes" in error.reason and 1 < error.line < 300
    tables_of(parser, source, limits=Limits(entities=300_000))


def test_a_default_that_is_not_used_does_not_count(parser):
    source = document(f'<!ATTLIST x a CDATA "{"a" * 500}">', '<x a="1"/>' * 200)
    assert len(tables_of(parser, source, limits=SMALL)["x"]) == 200


def test_each_of_several_documents_counts_once(parser):
    one = document(f'<!ENTITY e "{"e" * 200}">', "<x><v>&e;</v></x>")
    assert lengths(tables_of(parser, one * 100, limits=SMALL)["x"]) == [(0, 200)] * 100


def test_an_entity_is_not_counted_in_the_next_document(parser):
    first = document(NESTED, "<x/>")
    second = document('<!ENTITY big "1">', "<x><v>&big;</v></x>")
    assert tables_of(parser, first + second, limits=SMALL)["x"][1][1] == "1"


@pytest.mark.parametrize(
    ("declarations", "body", "expected"),
    [
        ("", "<x><v>&big;</v></x>", (0, 9_000_000)),
        ("", f'<x b="{">" * 900}" a="&big;" c="{">" * 900}"/>', (9_000_000, 0)),
        ("", f"<x><v><![CDATA[{'>' * 900}]]>&big;</v></x>", (0, 9_000_900)),
        ('<!ATTLIST x a CDATA "&big;">', "<x/>", (9_000_000, 0)),
    ],
    ids=["text", "attribute", "after CDATA", "default"],
)
def test_expansion_within_the_limit_is_read(parser, declarations, body, expected):
    source = document(NESTED + declarations, body).encode()
    for read in readers(parser)[::3]:
        assert lengths(read(source, block_size=300)["x"]) == [expected]


def test_bytes_that_a_lane_took_count_as_input(parser):
    pair = f"<x><v>{'y' * 2000}</v></x><x><v>&e;</v></x>"
    source = document(f'<!ENTITY e "{"e" * 20_000}">', pair * 500).encode()
    for read in readers(parser):
        assert len(read(source, limits=Limits(entities=1 << 20))["x"]) == 1000


def test_a_default_that_is_too_large_names_the_limit(parser):
    source = document(NESTED + '<!ATTLIST y a CDATA "&big;">', "")
    assert "--max-entity-bytes" in error_of(parser, source, limits=SMALL).reason


def test_a_large_dtd_serves_a_small_document(parser, tmp_path):
    dtd = saved(tmp_path, "large.dtd", f'<!--{" " * 9_000_000}--><!ENTITY e "1">')
    assert parser.read(b"<log><x><v>&e;</v></x></log>", dtd=dtd)["x"][0].v == "1"


def test_a_sample_may_expand_within_the_limit():
    source = document(NESTED, "<x><v>&b;</v></x>" * 90).encode()
    assert len(rowmill.compile(samples=source).read(source)["x"]) == 90
