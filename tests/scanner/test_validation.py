"""A strict parser's scanner takes what is valid, and leaves each fault to the machine."""

from random import Random

import pytest

from rowmill import ParseError
from strict_cases import log_of, log_schema, strict_parser


def restricted(base, facets):
    return f'><xs:simpleType><xs:restriction base="xs:{base}">{facets}</xs:restriction></xs:simpleType>'


def content(declarations, attributes=""):
    return f"><xs:complexType>{declarations}{attributes}</xs:complexType>"


PAIR = '<xs:sequence><xs:element name="a"/><xs:element name="b" maxOccurs="2"/></xs:sequence>'
REQUIRED = '<xs:attribute name="k" type="xs:int" use="required"/>'
# A declaration, a valid record for each number, and an invalid one.
CASES = {
    "bound": (restricted("int", '<xs:maxInclusive value="2500"/>'), "<r>{}</r>", "<r>2501</r>"),
    "zero": ('type="xs:positiveInteger">', "<r>1{}</r>", "<r>000</r>"),
    "places": (restricted("decimal", '<xs:fractionDigits value="1"/>'), "<r>{}.50</r>", "<r>1.55</r>"),
    "length": (restricted("token", '<xs:maxLength value="6"/>'), "<r> é  {} </r>", "<r>é 12345</r>"),
    "pattern": (restricted("string", '<xs:pattern value="A[0-9]+"/>'), "<r>A{}</r>", "<r>A</r>"),
    "day": ('type="xs:dateTime">', "<r>2031-02-28T10:00:00.{}Z</r>", "<r>2031-02-29T10:00:00Z</r>"),
    "ID": ('type="xs:ID">', "<r>i{}</r>", "<r>i7</r>"),
    "order": (content(PAIR), "<r><a>{}</a><b/></r>", "<r><b/><a/></r>"),
    "too few": (content(PAIR), "<r><a>{}</a><b/></r>", "<r><a/></r>"),
    "too many": (content(PAIR), "<r><a>{}</a><b/><b/></r>", "<r><a/><b/><b/><b/></r>"),
    "unknown leaf": (content(PAIR), "<r><a>{}</a><b/></r>", "<r><a/><b/><c>1</c></r>"),
    "no-break space": (content(PAIR), "<r><a>{}</a> <b/></r>", "<r><a/>\xa0<b/></r>"),
    "required": (content("", REQUIRED), '<r k="{}"/>', "<r/>"),
    "not empty": (content("", REQUIRED), '<r k="{}"></r>', '<r k="1"> </r>'),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_one_fault_among_many_valid_records(tmp_path, case):
    declaration, valid, invalid = CASES[case]
    parser = strict_parser(tmp_path, log_schema(declaration))
    records = [valid.format(n) for n in range(2000)]
    assert len(parser.to_arrow(log_of(records), engine="scanner")["r"]) == 2000
    assert parser.engine_bytes["scanner"] > 0.99 * sum(map(len, records))

    records[1500] = invalid
    faults = []
    for engine, threads in (("machine", 1), ("scanner", 1), ("scanner", 2)):
        with pytest.raises(ParseError) as caught:
            parser.to_arrow(log_of(records), threads, engine=engine, block_size=8192)
        faults.append(caught.value.args)
    assert faults[0] == faults[1] == faults[2] and faults[0][1] == 1502
    errors = parser.errors(log_of(records), engine="scanner")
    assert [error.line for error in errors] == [1502]


def test_a_run_is_checked_against_what_stands_before_it(tmp_path):
    xsd = log_schema('type="xs:int">').replace("unbounded", "1500")
    source = log_of(["<r>1</r>"] * 2000)
    with pytest.raises(ParseError, match="r is not allowed here") as caught:
        strict_parser(tmp_path, xsd).to_arrow(
            source, 2, engine="scanner", block_size=4096
        )
    assert caught.value.line == 1502


def test_many_unmapped_optional_elements_stay_on_the_scanner(tmp_path):
    """Each pair of neighbours is a move that every thread must learn."""
    optional = "".join(f'<xs:element name="e{n}" minOccurs="0"/>' for n in range(60))
    declaration = content(f"<xs:sequence>{optional}</xs:sequence>")
    parser = strict_parser(tmp_path, log_schema(declaration))
    random = Random(1)
    chosen = (sorted(random.sample(range(60), 10)) for _ in range(30_000))
    records = ["<r>" + "".join(f"<e{n}/>" for n in some) + "</r>" for some in chosen]
    parser.to_arrow(log_of(records), 2, engine="scanner", block_size=1 << 16)
    assert parser.engine_bytes["scanner"] > 0.99 * sum(map(len, records))
