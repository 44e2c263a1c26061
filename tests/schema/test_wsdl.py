"""A WSDL in the place of an XSD."""

import pytest

import rowmill
from cases import saved

PREFIXES = 'xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:types"'
ROOTS = [
    ("definitions", "http://schemas.xmlsoap.org/wsdl/"),
    ("description", "http://www.w3.org/ns/wsdl"),
]
MESSAGES = """<xs:schema targetNamespace="urn:messages">
  <xs:import namespace="urn:types"/>
  <xs:element name="reply"><xs:complexType><xs:sequence>
    <xs:element name="x" type="t:Item" maxOccurs="unbounded"/>
  </xs:sequence></xs:complexType></xs:element>
</xs:schema>"""
ITEM = """<xs:schema targetNamespace="urn:types">
  <xs:complexType name="Item"><xs:attribute name="n" type="t:Count"/></xs:complexType>
</xs:schema>"""
COUNT = """<xs:schema targetNamespace="urn:types">
  <xs:simpleType name="Count"><xs:restriction base="xs:int"/></xs:simpleType>
</xs:schema>"""
REPLY = b'<m:reply xmlns:m="urn:messages"><x n="1"/><x n="2"/></m:reply>'


def wsdl(types, links="", root=ROOTS[0]):
    name, namespace = root
    body = f"{links}<types>{types}</types><portType name='p'/>"
    return f'<{name} xmlns="{namespace}" {PREFIXES}>{body}</{name}>'


def assert_reads(path):
    parser = rowmill.compile(path, strict=True)
    assert not parser.diagnostics
    assert parser.read(REPLY)["x"] == [(1, 1), (2, 2)]


@pytest.mark.parametrize("root", ROOTS)
def test_its_schemas_share_its_prefixes_and_import_one_another(root, tmp_path):
    assert_reads(saved(tmp_path, "s.wsdl", wsdl(ITEM + MESSAGES + COUNT, root=root)))


def test_it_may_import_other_wsdls_and_xsds(tmp_path):
    link = '<import namespace="urn:{0}" location="{0}.wsdl"/>'.format
    saved(tmp_path, "count.xsd", COUNT.replace(">", f" {PREFIXES}>", 1))
    including = ITEM.replace(">", '><xs:include schemaLocation="count.xsd"/>', 1)
    saved(tmp_path, "other.wsdl", wsdl(including, link("s")))
    assert_reads(saved(tmp_path, "s.wsdl", wsdl(MESSAGES, link("other"))))


def test_one_without_a_schema_is_refused(tmp_path):
    link = '<import namespace="urn:other" location="https://example.org/other.wsdl"/>'
    with pytest.raises(rowmill.CompileError, match="has no schema; other.wsdl"):
        rowmill.compile(saved(tmp_path, "s.wsdl", wsdl("", link)))
