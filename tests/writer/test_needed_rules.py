"""A writer carries the rules of what it can write, and checks all of that by them."""

import io

import pytest
from click.testing import CliRunner

import rowmill
from cases import XSI, compiled, descriptor, saved, table
from rowmill.cli import main
from strict_cases import log_schema

XSD = log_schema(
    """><xs:complexType><xs:sequence>
      <xs:element name="part" type="Part" minOccurs="0"/>
      <xs:element name="other" type="Unwritten" minOccurs="0"/>
      <xs:element name="open" minOccurs="0"><xs:complexType><xs:sequence>
        <xs:any processContents="lax"/></xs:sequence></xs:complexType></xs:element>
    </xs:sequence></xs:complexType>""",
    """<xs:complexType name="Part"><xs:sequence>
      <xs:element name="n" type="xs:byte"/></xs:sequence></xs:complexType>
    <xs:complexType name="More"><xs:complexContent><xs:extension base="Part"><xs:sequence>
      <xs:element name="m" type="xs:byte"/></xs:sequence></xs:extension>
    </xs:complexContent></xs:complexType>
    <xs:complexType name="Unwritten"><xs:attribute name="rare"/></xs:complexType>
    <xs:element name="small" type="xs:byte"/>""",
)


def load(column):
    return descriptor(table("r", 'NODE="r"', f'NAME="c" {column}'))


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ('NODE="part/n"', "{}"),
        ('NODE="open/small"', "{}"),
        ('NODE="part" TYPE="xml"', "<part><n>{}</n></part>"),
        (
            'NODE="part" TYPE="xml"',
            f'<part {XSI} xsi:type="More"><n>1</n><m>{{}}</m></part>',
        ),
        ('NODE="open" TYPE="xml"', "<open><new><small>{}</small></new></open>"),
    ],
)
def test_what_can_be_written_is_checked(tmp_path, column, value):
    parser, out = compiled(tmp_path, XSD, load(column)), io.BytesIO()
    parser.write([{"c": value.format(100)}], out)
    assert b">100<" in out.getvalue()
    with pytest.raises(rowmill.WriteError, match="300"):
        parser.write([{"c": value.format(300)}], io.BytesIO())


@pytest.mark.parametrize(
    ("option", "has_all"), [("--writer", False), ("--strict", True)]
)
def test_a_writer_lacks_the_rules_of_other_elements(tmp_path, option, has_all):
    files = ["-s", saved(tmp_path, "s.xsd", XSD), "-o", tmp_path / "p.py"]
    files += ["-d", saved(tmp_path, "d.xml", load('NODE="part/n"'))]
    arguments = ["generate", *map(str, files), option, "--runtime", "installed"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert ("rare" in (tmp_path / "p.py").read_text()) == has_all
