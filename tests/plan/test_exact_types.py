"""REQUIRED, and the annotations that a strict parser can promise."""

import io
from typing import Literal, get_type_hints

import pytest

import rowmill
from cases import compiled, descriptor, element, error_of, schema, table, tables_of
from row_types import assert_fit
from strict_cases import log_of, log_schema


def enumeration(name, base):
    values = '<xs:enumeration value="a b"/><xs:enumeration value="str"/>'
    body = f'<xs:restriction base="xs:{base}">{values}</xs:restriction>'
    return f'<xs:simpleType name="{name}">{body}</xs:simpleType>'


CODES = Literal["a b", "str"]
DEFINITIONS = (
    enumeration("Code", "string"),
    enumeration("Token", "token"),
    enumeration("Loose", "string"),
    '<xs:simpleType name="Trimmed"><xs:restriction base="Loose">'
    '<xs:whiteSpace value="collapse"/></xs:restriction></xs:simpleType>',
)
CHOICE = f"<xs:choice>{element('v:int')}{element('w:int')}</xs:choice>"
NILLABLE = 'nillable="true"'
ANY = '<xs:any processContents="skip" minOccurs="0"/>'


def record(*children):
    content = "".join(c if c[0] == "<" else element(c) for c in children)
    body = f"><xs:complexType><xs:sequence>{content}</xs:sequence></xs:complexType>"
    return log_schema(body, *DEFINITIONS)


def parser_of(folder, xsd, *columns, **options):
    return compiled(
        folder, xsd, descriptor(table("r", 'NODE="r"', *columns)), **options
    )


@pytest.mark.parametrize(
    ("children", "column", "wanted"),
    [
        (["v:int"], 'NODE="v"', int),
        (["v:int?"], 'NODE="v"', int | None),
        ([element("v:int", more=NILLABLE)], 'NODE="v"', int | None),
        (["v:hexBinary"], 'NODE="v"', bytes | None),
        (["v"], 'NODE="v" TYPE="integer"', int | None),
        (["v:int"], 'NODE="v" TYPE="integer" PATTERN="9*"', int | None),
        (["v:int+"], 'NODE="v"', list[int]),
        (["v:int+"], 'NODE="v[1]"', int),
        (["v:int+"], 'NODE="v[2]"', int | None),
        ([element("v:int+", more=NILLABLE)], 'NODE="v"', list[int | None]),
        (["v:NMTOKENS"], 'NODE="v"', list[str]),
        ([element("p", "v")], 'NODE="p/v"', str),
        ([element("p?", "v")], 'NODE="p/v"', str | None),
        ([element("p", "v", more=NILLABLE)], 'NODE="p/v"', str | None),
        ([CHOICE], 'NODE="v"', int | None),
        ([CHOICE], 'NODE="v|w"', int),
        (["v", ANY], 'NODE="v"', str | None),
        (["v", "w", element("v", more=NILLABLE)], 'NODE="v"', list[str | None]),
        (['<xs:element name="v" type="Code"/>'], 'NODE="v"', CODES),
        (['<xs:element name="v" type="Token"/>'], 'NODE="v"', CODES),
        (['<xs:element name="v" type="Loose"/>'], 'NODE="v"', str),
        (['<xs:element name="v" type="Code"/>'], 'NODE="v" PATTERN="."', str),
        (
            ['<xs:element name="v" type="Code" minOccurs="0"/>'],
            'NODE="v" DEFAULT="-"',
            Literal["a b", "str", "-"],
        ),
    ],
)
def test_the_types_of_a_strict_parser(tmp_path, children, column, wanted):
    parser = parser_of(tmp_path, record(*children), f'NAME="str" {column}', strict=True)
    assert get_type_hints(parser.TABLES["r"].row)["str"] == wanted


def test_without_strict_the_schema_promises_nothing(tmp_path):
    xsd = record("v:int", element("w:string+", attributes=["a"]))
    columns = 'NODE="v"', 'NODE="w"', 'NODE="w" ATTR="a"', 'META="file"'
    hints = get_type_hints(parser_of(tmp_path, xsd, *columns).TABLES["r"].row)
    assert list(hints.values()) == [int | None, list[str | None], list[str], str, int]


GOOD = '<r><v k="a">1</v></r>'
V = element("v:int*", attributes=["k"])


@pytest.mark.parametrize(
    ("column", "wanted", "bad"),
    [
        ('NODE="v" LIST="false"', int, "<r/>"),
        ('NODE="v" LIST="false"', int, "<r><v> </v></r>"),
        ('NODE="v" ATTR="k" LIST="false"', str, "<r><v>1</v></r>"),
        ('NODE="v[@k=\'a\']" LIST="false"', int, '<r><v k="b">1</v></r>'),
        ('NODE="v[2]|v[1]"', int, "<r/>"),
        ('NODE="v"', list[int], '<r><v>1</v><v xsi:nil="true"/></r>'),
        ('NODE="v" MAP="@k"', dict[str, int], '<r><v k="a"/></r>'),
    ],
)
def test_a_null_in_a_required_column_is_an_error(tmp_path, column, wanted, bad):
    parser = parser_of(tmp_path, record(V), f'NAME="c" REQUIRED="true" {column}')
    assert get_type_hints(parser.TABLES["r"].row)["c"] == wanted
    document = log_of([*[GOOD] * 20, bad, GOOD])
    error = error_of(parser, document)
    assert (error.line, error.reason[:24]) == (22, "the column c is REQUIRED")
    rejects = []
    assert len(tables_of(parser, document, rejects=rejects.append)["r"]) == 21
    assert {reject.line for reject in rejects} == {22}


def test_a_bad_value_in_a_required_column_is_reported_as_that(tmp_path):
    parser = parser_of(tmp_path, record("v:int"), 'NODE="v" REQUIRED="true"')
    assert "'x'" in error_of(parser, log_of(["<r>\n<v>x</v></r>", "<r/>"])).reason


def test_a_required_value_of_an_ancestor_may_come_late(tmp_path):
    xsd = schema(element("log", element("r*", "v"), "end?"))
    parser = parser_of(tmp_path, xsd, 'NODE="../end" REQUIRED="true"')
    rows = "<r><v>1</v></r>" * 40
    assert len(tables_of(parser, f"<log>{rows}<end>z</end></log>")["r"]) == 40
    assert "REQUIRED" in error_of(parser, f"<log>{rows}</log>").reason


@pytest.mark.parametrize(
    ("kind", "listing", "source"),
    [
        ("JSON", '><COLUMN NODE="v"', b'{"v": 1}\n{"v": null}\n{"v": 3}\n'),
        ("TEXT", ' SEPARATOR=","><COLUMN NAME="v" INDEX="1"', b"1,a\n,b\n3,c\n"),
    ],
)
def test_required_in_json_and_text(tmp_path, kind, listing, source):
    columns = f'<COLUMNLIST{listing} TYPE="integer" REQUIRED="true"/></COLUMNLIST>'
    tables = f'<TABLELIST><TABLE NAME="t"><ROW>{columns}</ROW></TABLE></TABLELIST>'
    parser = compiled(tmp_path, None, f"<{kind}LOADFORMAT>{tables}</{kind}LOADFORMAT>")
    assert get_type_hints(parser.TABLES["t"].row)["v"] is int
    for read in (parser.read, parser.to_arrow):
        with pytest.raises(rowmill.ParseError, match="v is REQUIRED") as caught:
            read(source)
        assert caught.value.line == 2
        assert len(read(source, rejects=lambda _: None)["t"]) == 2


def test_the_items_of_json_lists_fit_their_types(tmp_path):
    options = ("", 'TYPE="json"', 'META="element"', 'META="position"', 'META="present"')
    columns = "".join(
        f'<COLUMN NAME="c{n}{len(node)}" NODE="{node}" LIST="true" {option}/>'
        for n, option in enumerate(options)
        for node in ("v", "v/*")
    )
    row = f"<ROW><COLUMNLIST>{columns}</COLUMNLIST></ROW>"
    tables = f'<TABLELIST><TABLE NAME="t">{row}</TABLE></TABLELIST>'
    parser = compiled(tmp_path, None, f"<JSONLOADFORMAT>{tables}</JSONLOADFORMAT>")
    source = b'{"v": [null, 1]}\n{"v": null}\n{"v": 1}\n{}\n{"v": [[null]]}\n'
    tables = parser.read(source, rejects=lambda _: None)
    assert len(tables["t"]) >= 4
    assert_fit(tables)


def test_a_writer_refuses_a_null_in_a_required_column(tmp_path):
    xsd = record("v?", "w*")
    parser = parser_of(tmp_path, xsd, 'NODE="v" REQUIRED="true"', 'NODE="w"')
    parser.write([{"v": "a", "w": []}], io.BytesIO())
    with pytest.raises(rowmill.WriteError, match="REQUIRED"):
        parser.write([{"v": "a", "w": []}, {"v": None, "w": ["b"]}], io.BytesIO())
