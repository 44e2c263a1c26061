"""XSD 1.1's assertions, against xmlschema."""

import io

import pytest
import xmlschema

import rowmill
from cases import compiled, descriptor, table
from strict_cases import log_of, log_schema, refusals, strict_parser

TYPES = """
<xs:simpleType name="Even"><xs:restriction base="xs:int">
  <xs:assertion test="$value mod 2 = 0"/></xs:restriction></xs:simpleType>
<xs:simpleType name="Small"><xs:restriction base="Even">
  <xs:assertion test="$value lt 10"/></xs:restriction></xs:simpleType>
<xs:simpleType name="Pair"><xs:restriction>
  <xs:simpleType><xs:list itemType="xs:int"/></xs:simpleType>
  <xs:assertion test="$value[1] lt $value[2]"/></xs:restriction></xs:simpleType>
<xs:complexType name="Range">
  <xs:sequence>
    <xs:element name="day" type="xs:date" minOccurs="0" maxOccurs="2"/>
    <xs:element name="part" type="Range" minOccurs="0"/>
  </xs:sequence>
  <xs:attribute name="low" type="xs:int" default="0"/>
  <xs:attribute name="high" type="xs:int" default="99"/>
  <xs:attribute name="open" type="xs:boolean"/>
  <xs:assert test="@low le @high"/>
  <xs:assert test="not(day[2]) or day[1] lt day[2]"/>
  <xs:assert test="not(@open = true() and part)"/>
</xs:complexType>
<xs:complexType name="Wide"><xs:complexContent><xs:extension base="Range">
  <xs:assert test="@high - @low gt 5"/>
</xs:extension></xs:complexContent></xs:complexType>
<xs:complexType name="Price"><xs:simpleContent><xs:extension base="xs:decimal">
  <xs:attribute name="most" type="Even"/>
  <xs:assert test="$value le @most"/>
</xs:extension></xs:simpleContent></xs:complexType>
"""
DAYS = "<r><day>2031-01-0{}</day><day>2031-01-0{}</day></r>"
CASES = {
    "Small": ["<r>4</r>", "<r>5</r>", "<r>12</r>", "<r>8</r>"],
    "Pair": ["<r>9 10</r>", "<r>10 9</r>"],
    "Price": ['<r most="10">9.5</r>', '<r most="8">9</r>', '<r most="9">1</r>'],
    "Range": [
        *('<r low="9" high="10"/>', '<r low="10" high="9"/>', '<r low="5"/>'),
        *('<r low="100"/>', DAYS.format(1, 2), DAYS.format(2, 1)),
        *("<r><part/></r>", '<r open="1"><part/></r>'),
        *('<r><part low="100"/></r>', '<r xsi:type="Wide" low="1" high="7"/>'),
        '<r xsi:type="Wide" low="1" high="2"/>',
    ],
}


@pytest.mark.parametrize("type_", CASES)
def test_verdicts_are_those_of_xmlschema(type_, tmp_path):
    xsd, records = log_schema(f'type="{type_}">', TYPES), CASES[type_]
    oracle = xmlschema.XMLSchema11(xsd)
    invalid = [n for n, r in enumerate(records) if not oracle.is_valid(log_of([r]))]
    refused = refusals(strict_parser(tmp_path, xsd), records)
    assert list(refused) == invalid
    assert all("the assertion" in reason for reason in refused.values())


def test_a_boolean_has_its_value(tmp_path):
    """xmlschema takes "false" for true here, so it is no oracle."""
    parser = strict_parser(tmp_path, log_schema('type="Range">', TYPES))
    records = [f'<r open="{text}"><part/></r>' for text in ("false", "0", "true")]
    assert list(refusals(parser, records)) == [2]


def test_an_invalid_value_is_not_also_a_failed_assertion(tmp_path):
    parser = strict_parser(tmp_path, log_schema('type="Range">', TYPES))
    found = parser.errors(log_of(['<r low="x"/>', "<r><day>y</day><day/></r>"]))
    assert [error.path for error in found] == ["/log/r/@low", *["/log/r/day"] * 2]


def test_a_writer_checks_them(tmp_path):
    load = descriptor(table("r", 'NODE="r"', 'ATTR="low"'))
    parser = compiled(tmp_path, log_schema('type="Range">', TYPES), load)
    parser.write([{"low": 99}], io.BytesIO())
    with pytest.raises(rowmill.WriteError, match="'@low le @high' is false"):
        parser.write([{"low": 100}], io.BytesIO())


def test_one_that_is_not_xpath_gets_a_warning(tmp_path):
    xsd = log_schema('type="Even">', TYPES.replace("mod 2 = 0", "mod"))
    messages = [each.message for each in strict_parser(tmp_path, xsd).diagnostics]
    assert messages[0].startswith("the assertion '$value mod' is not checked")
