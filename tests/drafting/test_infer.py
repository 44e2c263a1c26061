"""Schemas inferred from samples, and the XSDs written from them."""

import random

import pytest
from lxml import etree

from random_cases.cases import seeds
from rowmill.diagnostics import Report
from rowmill.drafting.inference import infer
from rowmill.drafting.samples import sample
from rowmill.drafting.xsd_writer import xsd_files
from rowmill.runtime.inputs.names import XML_EXTENSIONS
from rowmill.runtime.inputs.sources import inputs
from rowmill.runtime.options import Options
from rowmill.schema.xsd import read_schema

PREFIXES = (
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    ' xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:p="urn:x:p" xmlns:q="urn:y:p"'
)


def inferred(*documents):
    sources = [document.encode() for document in documents]
    return infer(sample(inputs(sources, XML_EXTENSIONS), Options()))


@pytest.fixture
def both(tmp_path):
    """The inferred schema, and its XSD read back once libxml2 has taken the samples."""

    def both(*documents):
        schema = inferred(*documents)
        for name, text in xsd_files(schema, "my schema.xsd").items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        oracle = etree.XMLSchema(file=str(tmp_path / "my schema.xsd"))
        for document in documents:
            oracle.assertValid(etree.fromstring(document))
        report = Report()
        reread = read_schema(tmp_path / "my schema.xsd", report)
        assert not report.diagnostics
        return schema, reread

    return both


def at(schema, path):
    root, *steps = path.split("/")
    element = schema.roots[root]
    for step in steps:
        element = element.type.children[step].element
    return element


def signs(element):
    """Its children as in a DTD; & marks those that interleave."""
    return " ".join(
        name + ["", "?", "+", "*"][c.optional + 2 * c.repeats] + "&" * c.interleaves
        for name, c in element.type.children.items()
    )


def records(*words):
    rows = ("".join(f"<{name}>t</{name}>" for name in word) for word in words)
    return f"<r>{''.join(f'<x>{row}</x>' for row in rows)}</r>"


@pytest.mark.parametrize(
    "words, expected, in_xsd",
    [
        (["ac", "abc", "accd"], "a b? c+ d?", None),
        (["b", "ab"], "a? b", None),
        (["abc", "ca"], "a b? c", None),
        (["hkvkvt"], "h k*& v*& t", None),
        (["aabcd", "acbd"], "a+ b c d", "a+ b*& c*& d"),
        (["aba"], "a+ b", "a*& b*&"),
        (["ym", "ys", "y"], "y m? s?", None),
    ],
)
def test_occurrence_and_order(both, words, expected, in_xsd):
    schema, reread = both(records(*words))
    assert schema.inferred and signs(at(schema, "r/x")) == expected
    assert signs(at(reread, "r/x")) == (in_xsd or expected)


def test_types_survive_the_xsd(both):
    for schema in both(
        """<r><x id="1" on=""><n>5</n><zip>1000</zip><sum c="EUR">1.50</sum><flag/></x>
        <x id="2" on="2024-02-29" k="true"><n/><zip>0742</zip><sum c="USD"/></x></r>"""
    ):
        attributes = at(schema, "r/x").type.attributes.values()
        assert [(a.name, a.type.kind, a.required) for a in attributes] == [
            ("id", "integer", True),
            ("on", "date", True),
            ("k", "boolean", False),
        ]
        n, code, total, flag = (
            at(schema, f"r/x/{name}").type.text for name in ("n", "zip", "sum", "flag")
        )
        assert (n.kind, n.or_empty, code.kind, flag) == (
            "integer",
            True,
            "string",
            None,
        )
        assert (total.kind, total.fraction_digits) == ("decimal", 2)


def test_nil_and_mixed_content(both):
    for schema in both(f"""<r {PREFIXES}>
        <x><n xsi:nil="true"/><t>plain</t></x><x xsi:nil="true"/>
        <x><n>1</n><t>with <b>markup</b></t></x></r>"""):
        assert signs(at(schema, "r/x")) == "n t"
        assert at(schema, "r/x").nillable and at(schema, "r/x/n").nillable
        assert at(schema, "r/x/n").type.text.kind == "integer"
        assert at(schema, "r/x/t").type.mixed and not at(schema, "r/x").type.mixed


def test_self_nesting_folds_into_one_type(both):
    for schema in both("""<r><part><no>1</no><parts>
          <part><no>A</no><parts><part new="true"/></parts></part>
        </parts></part><name><name>Ann</name></name></r>"""):
        part = at(schema, "r/part")
        assert at(schema, "r/part/parts/part").type is part.type
        assert (signs(part), list(part.type.attributes)) == ("no? parts?", ["new"])
        assert at(schema, "r/part/no").type.text.kind == "string"
        assert at(schema, "r/name/name").type.text.kind == "string"


def test_xsi_types_are_derived_types(both):
    for schema in both(
        f"""<r {PREFIXES}>
        <x xsi:type="p:Disc"><radius>1</radius></x><x xsi:type="Box"><side>2</side></x>
        <y xsi:type="p:Disc"/><v xsi:type="xs:int">1</v><v xsi:type="xs:string">a</v></r>"""
    ):
        assert {each.name for each in at(schema, "r/x").type.derived} == {
            "Box",
            "{urn:x:p}Disc",
        }
        assert at(schema, "r/y").type is at(schema, "r/x").type
        assert at(schema, "r/v").type.text.kind == "string"


def test_a_foreign_name_keeps_its_type_in_each_place(both):
    for schema in both(
        f"""<r {PREFIXES} xml:lang="en"><a><p:v>1</p:v></a><b><p:v q:u="m">x</p:v></b></r>""",
        "<other/>",
    ):
        assert at(schema, "r/a/{urn:x:p}v").type.text.kind == "integer"
        assert list(at(schema, "r/b/{urn:x:p}v").type.attributes) == ["{urn:y:p}u"]
        assert list(schema.roots)[:2] == ["r", "other"]


def test_a_document_may_carry_its_own_schema(both):
    both(f"""<set {PREFIXES}><xs:schema id="set"><xs:element name="row"/></xs:schema>
        <row>1</row></set>""")


def test_depth_is_no_limit():
    names = [f"e{n}" for n in range(200)]
    document = "".join(f"<{n}>" for n in names) + "".join(
        f"</{n}>" for n in names[::-1]
    )
    [text] = xsd_files(inferred(document), "s.xsd").values()
    etree.XMLSchema(etree.fromstring(text.encode())).assertValid(
        etree.fromstring(document)
    )


def test_the_xsd_as_people_see_it():
    schema = inferred('<r xmlns="urn:shop"><x id="1"><n>a</n></x><x id="2"/></r>')
    assert xsd_files(schema, "s.xsd") == {"s.xsd": """\
<?xml version="1.0" encoding="UTF-8"?>
<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:shop="urn:shop" \
targetNamespace="urn:shop" elementFormDefault="qualified">
  <xs:element name="r" type="shop:rType"/>

  <xs:complexType name="rType">
    <xs:sequence>
      <xs:element name="x" type="shop:xType" maxOccurs="unbounded"/>
    </xs:sequence>
  </xs:complexType>

  <xs:complexType name="xType">
    <xs:sequence>
      <xs:element name="n" type="xs:string" minOccurs="0"/>
    </xs:sequence>
    <xs:attribute name="id" type="xs:integer" use="required"/>
  </xs:complexType>
</xs:schema>
"""}


VALUES = [
    "",
    "",
    "1",
    "2",
    "1.50",
    "true",
    "2024-02-29",
    "2024-02-29T10:00:00Z",
    "é",
    " ",
]


def random_element(rng, depth, head=""):
    name = rng.choice(["a", "a", "b", "c", "p:a", "p:b", "q:a"])
    for attribute in ("k", "p:k", "q:k"):
        if rng.random() < 0.1:
            head += f' {attribute}="{rng.choice(VALUES)}"'
    if rng.random() < 0.05:
        head += ' xml:lang="en"'
    if rng.random() < 0.05:
        head += f' xsi:type="{rng.choice(["aType", "p:aType", "q:T"])}"'
    if rng.random() < 0.05:
        return f'<{name}{head} xsi:nil="true"/>'
    size = rng.randint(0, 5) if depth else 0
    parts = [random_element(rng, rng.randrange(depth)) for _ in range(size)]
    if not parts or rng.random() < 0.1:
        parts.append(rng.choice(VALUES))
    return f"<{name}{head}>{''.join(parts)}</{name}>"


def assert_declared(node, element):
    model = element.type
    assert not model.defect
    assert {name for name in node.attrib if "instance}" not in name} <= {
        *model.attributes
    }
    assert model.text or model.mixed or not (node.text or "").strip()
    tags = [child.tag for child in node]
    for child in node:
        declared = model.children[child.tag]
        assert declared.repeats or tags.count(child.tag) == 1
        assert_declared(child, declared.element)


@pytest.mark.parametrize("seed", seeds(150))
def test_random_samples_are_valid_and_fully_declared(both, seed):
    rng = random.Random(seed)
    documents = [
        random_element(rng, 4, f" {PREFIXES}") for _ in range(rng.randint(1, 3))
    ]
    for schema in both(*documents):
        for root in map(etree.fromstring, documents):
            assert_declared(root, schema.roots[root.tag])


def test_an_attribute_that_a_dtd_fills_in_is_optional(both):
    dtd = '<!DOCTYPE r [<!ATTLIST x unit CDATA "kg" v CDATA #FIXED "1">]>'
    for schema in both(f'{dtd}<r unit="a"><x n="1"/><x n="2" unit="g"/></r>'):
        attributes = at(schema, "r/x").type.attributes
        assert {name: each.required for name, each in attributes.items()} == {
            "n": True,
            "unit": False,
            "v": False,
        }
        assert at(schema, "r").type.attributes["unit"].required
