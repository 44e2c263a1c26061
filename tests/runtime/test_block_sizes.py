"""Rows, errors and rejects are the same in every engine, wherever a block ends."""

import pytest
from lxml import etree

import rowmill
from cases import compiled, descriptor, table
from random_cases.engines import Refusal, agreed_outcome, outcome, ways
from random_cases.schemas import XSI

BLOCK_SIZES = (None, 16, 24, 40, 64, 150)
PARTS = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="r" type="Part"/>
  <xs:complexType name="Part">
    <xs:sequence>
      <xs:element name="v" type="xs:int" minOccurs="0" maxOccurs="unbounded"/>
      <xs:element name="x" type="Part" minOccurs="0" maxOccurs="unbounded"/>
    </xs:sequence>
    <xs:attribute name="a"/>
  </xs:complexType>
</xs:schema>"""


@pytest.fixture
def build(tmp_path):
    def build(mapping, xsd=None, root=""):
        return compiled(tmp_path, xsd, descriptor(mapping, root=f'NODE="r" {root}'))

    return build


def rows(parser, document):
    got = agreed_outcome(parser, document.encode(), BLOCK_SIZES)
    return got if isinstance(got, Refusal) else [(*row.values(),) for row in got["t"]]


def rejected(parser, document):
    """What is set aside, which must not depend on the engine or the block size."""
    told = set()
    for way in ways(BLOCK_SIZES):
        rejects = []
        outcome(parser, document.encode(), way, rejects=rejects.append)
        told.add(tuple(reject.record for reject in rejects))
    [records] = told
    return list(records)


def test_a_rows_own_values_as_lists(build):
    columns = 'NAME="text" LIST="true"', 'ATTR="a" LIST="true"'
    parser = build(table("t", 'NODE="x"', *columns))
    assert rows(parser, '<r><x a="A">1</x><x>2</x></r>') == [
        (["1"], ["A"], 1),
        (["2"], [], 2),
    ]


@pytest.mark.parametrize("xsd, one", [(None, "1"), (PARTS, 1)], ids=["bare", "schema"])
def test_a_second_value_is_a_fault_only_in_a_row_that_passes(build, xsd, one):
    parser = build(table("t", "NODE=\"x[@a='in']\"", 'NODE="v" LIST="false"'), xsd)
    document = '<r><x a="in"><v>1</v></x><x a="{}"><v>2</v><v>3</v></x></r>'
    assert rows(parser, document.format("out")) == [(one, 1)]
    assert "a second value, '3'" in rows(parser, document.format("in")).reason


def test_siblings_are_counted_across_blocks(build):
    parser = build(table("t", 'NODE="x"', 'NODE="y[1]/v" LIST="true"'))
    document = "<r><x/><x><y/>" + "<z/>" * 40 + "<y><v>second</v></y></x></r>"
    assert rows(parser, document) == [([], 1), ([], 2)]


def test_a_recursive_table_may_count_its_rows(build):
    second = '<TABLE REF="t"><ROW NODE="x[2]"/></TABLE>'
    parser = build(table("t", 'NODE="x"', 'ATTR="a"', children=second), PARTS)
    document = (
        '<r><x a="top"><x a="no"><x/><x/></x>'
        '<x a="mid"><x a="no"/><x a="low"/></x></x></r>'
    )
    assert rows(parser, document) == [("top", 1, None), ("mid", 2, 1), ("low", 3, 2)]


@pytest.mark.parametrize("wrapper", ["box[1]", "box[p='1']"])
def test_the_wrapper_of_unit_3_is_tested_only_by_its_attributes(build, wrapper):
    with pytest.raises(rowmill.CompileError, match="predicate-above-records"):
        build(table("t", 'UNIT="3"', f'NODE="{wrapper}/p"'))
    parser = build(table("t", 'UNIT="3"', "NODE=\"box[@a='A']/p\""))
    document = '<r><box a="A"><p>1</p><p>2</p></box></r>'
    assert rows(parser, document) == [("1", 1), ("2", 2)]


def test_a_declaration_does_not_excuse_a_bad_name(build):
    parser = build(table("t", 'NODE="x"', 'ATTR="a"'))
    document = f'<r><x a="1"><b<c xmlns:i="{XSI}"></x></x></r>'
    assert "malformed XML" in rows(parser, document).reason
    assert "malformed XML" in rows(parser, '<r><x><1 xmlns:p="urn:p"/></x></r>').reason


def test_the_scanner_takes_spaces_around_an_equals_sign(build):
    parser = build(table("t", 'NODE="x"', 'ATTR="a"'))
    document = b'<r><x a="1"/><x a= "2"/><x a =\n"3"/></r>'
    tables = parser.to_arrow(document, engine="scanner")
    assert tables["t"]["a"].to_pylist() == ["1", "2", "3"]
    assert parser.engine_bytes == {"scanner": len(document)}


def test_malformed_xml_is_quoted_alike_at_any_block_size(build):
    parser = build(table("t", 'NODE="x"', 'NAME="text"'))
    document = "<r>\r" + "<x>1</x>" * 9 + "<x>2</y>" + "<x>3</x>" * 9 + "</r>"
    at = document.index("y")
    near = document[at - 30 : at + 30]
    assert rows(parser, document).reason.endswith(f"mismatched tag, near '{near}'")


def test_unmapped_text_is_quoted_alike_at_any_block_size(build):
    parser = build(table("t", 'NODE="x"', 'ATTR="a"'), root='UNMAPPED="error"')
    document = f'<r><x a="1">left<!-- {"> " * 40} -->over</x></r>'
    assert "the text 'leftover'" in rows(parser, document).reason


def test_a_bad_key_is_not_called_missing(build):
    parser = build(table("t", 'NODE="x" KEY="v"', 'NODE="v" TYPE="integer"'))
    refusal = rows(parser, "<r><x>\n<v>seven</v></x></r>")
    assert refusal[1:] == (2, "/r/x/v", "'seven' is not an integer")


def test_records_with_several_faults_are_rejected_once_and_in_order(build):
    columns = 'ATTR="a" TYPE="integer"', 'ATTR="b" TYPE="integer"'
    bad = ['<x a="p" b="q"/>', '<x a="1" b="s"/>', '<x a="t" b="u"/>']
    document = "<r>" + ('<x a="1" b="2"/>' * 3).join(["", *bad, ""]) + "</r>"
    assert rejected(build(table("t", 'NODE="x"', *columns)), document) == bad


def test_a_units_rejected_record_ends_with_its_last_tag(build):
    parser = build(table("t", 'UNIT="2"', 'NODE="v" TYPE="integer"'))
    document = "<r>\n <v>1</v>\n <v>p</v><w/>\n <v>3</v>\n <v>q</v>\n</r>"
    assert rejected(parser, document) == ["<v>p</v><w/>", "<v>q</v>"]


def test_a_rejected_record_may_have_a_greater_than_sign_in_its_tag(build):
    bad = f'<x note="{"a > b, " * 9}" a="none"><y>{"z" * 99}</y></x>'
    parser = build(table("t", 'NODE="x"', 'ATTR="a" TYPE="integer"'))
    assert rejected(parser, f'<r><x a="1"/>{bad}<x a="2"/></r>') == [bad]


@pytest.mark.parametrize(
    "kind, text", [("date", "02064-05-11"), ("binary", "AB=="), ("binary", "AAEC=")]
)
def test_spellings_that_python_would_let_pass(build, kind, text):
    parser = build(table("t", 'NODE="x"', f'NAME="v" TYPE="{kind}"'))
    assert f"'{text}' is not" in rows(parser, f"<r><x>{text}</x></r>").reason


def test_hundreds_of_prefixes_each_keep_their_meaning(build):
    starts = "".join(f'<x xmlns:p{n}="urn:{n}" xmlns:q="urn:q{n}">' for n in range(400))
    inner = '<v p0:a="1" p250:a="2" q:a="3"><p399:w/></v>'
    parser = build(table("t", 'NODE="y"', 'NODE="x/x" TYPE="xml"'))
    document = f"<r><y>{starts}{inner}{'</x>' * 400}</y></r>"
    [(markup, _)] = rows(parser, document)
    wanted = etree.fromstring(document, etree.XMLParser(huge_tree=True)).find("y/x/x")
    assert markup == etree.tostring(wanted, method="c14n", exclusive=True).decode()
    twice = document.replace('q:a="3"', 'xmlns:q="urn:0" q:a="3"')
    assert "given twice" in rows(parser, twice).reason


def test_an_integer_column_that_was_widened_still_refuses_a_point(build):
    parser = build(table("t", 'NODE="v"', 'NAME="n" TYPE="integer"'))
    document = f"<r><v>{'9' * 30}</v>{'<v>1</v>' * 600}<v>5.0</v></r>"
    assert "'5.0' is not an integer" in rows(parser, document).reason


def test_an_unknown_entity_is_not_dropped_from_a_dtds_default(build, tmp_path):
    parser = build(table("t", 'NODE="x"', 'ATTR="a"'))
    default = '<!ATTLIST x a CDATA "&lt;&e;">'
    document = '<!DOCTYPE r SYSTEM "r.dtd" [{}]><r><x/></r>'
    assert rows(parser, document.format('<!ENTITY e "1">' + default)) == [("<1", 1)]
    assert "undefined entity" in rows(parser, document.format(default)).reason
    (tmp_path / "r.dtd").write_text(default)
    with pytest.raises(rowmill.ParseError, match="undefined entity"):
        parser.read(document.format("").encode(), dtd=tmp_path / "r.dtd")
