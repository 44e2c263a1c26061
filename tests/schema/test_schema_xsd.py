"""XSD constructs, as the content model shows them."""

import itertools
import random
import re

import pytest
from lxml import etree

from rowmill.diagnostics import Report
from rowmill.schema.model import Wildcard
from rowmill.schema.xsd import read_schema

XS = 'xmlns:xs="http://www.w3.org/2001/XMLSchema"'


@pytest.fixture
def roots(tmp_path):
    def read(body, head="", check=True):
        path = tmp_path / "s.xsd"
        path.write_text(f"<xs:schema {XS} {head}>{body}</xs:schema>")
        if check:
            etree.XMLSchema(file=str(path))
        return read_schema(path, Report()).roots

    return read


def root_with(content):
    return (
        f'<xs:element name="r"><xs:complexType>{content}</xs:complexType></xs:element>'
    )


def derive(name, base, body="", way="extension", content="complex", head=""):
    return f"""<xs:complexType name="{name}" {head}><xs:{content}Content>
        <xs:{way} base="{base}">{body}</xs:{way}>
        </xs:{content}Content></xs:complexType>"""


def restrict(base, **facets):
    body = "".join(f'<xs:{name} value="{value}"/>' for name, value in facets.items())
    return f'<xs:simpleType><xs:restriction base="{base}">{body}</xs:restriction></xs:simpleType>'


def union(names, inline=""):
    return f'<xs:simpleType><xs:union memberTypes="{names}">{inline}</xs:union></xs:simpleType>'


@pytest.mark.parametrize(
    "name, kind, whitespace, bits",
    [
        ("string", "string", "preserve", 64),
        ("anySimpleType", "string", "preserve", 64),
        ("normalizedString", "string", "replace", 64),
        ("token", "string", "collapse", 64),
        ("byte", "integer", "collapse", 8),
        ("short", "integer", "collapse", 16),
        ("int", "integer", "collapse", 32),
        ("long", "integer", "collapse", 64),
        ("unsignedByte", "integer", "collapse", 16),
        ("unsignedShort", "integer", "collapse", 32),
        ("unsignedInt", "integer", "collapse", 64),
        ("positiveInteger", "integer", "collapse", 64),
        ("decimal", "decimal", "collapse", 64),
        ("float", "double", "collapse", 64),
        ("double", "double", "collapse", 64),
        ("boolean", "boolean", "collapse", 64),
        ("date", "date", "collapse", 64),
        ("dateTime", "datetime", "collapse", 64),
        ("base64Binary", "base64", "collapse", 64),
        ("hexBinary", "hex", "collapse", 64),
        *(
            (name, "string", "collapse", 64)
            for name in ("time", "duration", "gYear", "QName", "anyURI", "ID")
        ),
    ],
)
def test_built_in_types(roots, name, kind, whitespace, bits):
    text = roots(f'<xs:element name="r" type="xs:{name}"/>')["r"].type.text
    assert (text.kind, text.whitespace, text.bits) == (kind, whitespace, bits)
    assert (text.label, text.is_list) == (f"xs:{name}", False)


@pytest.mark.parametrize(
    "definition, expected",
    [
        (restrict("xs:string", whiteSpace="collapse"), {"whitespace": "collapse"}),
        (restrict("xs:short", maxInclusive=9), {"kind": "integer", "bits": 16}),
        (restrict("xs:NMTOKENS", maxLength=3), {"kind": "string", "is_list": True}),
        (
            '<xs:simpleType><xs:list itemType="xs:double"/></xs:simpleType>',
            {"kind": "double", "is_list": True},
        ),
        (union("xs:int xs:date"), {"kind": "string", "whitespace": "collapse"}),
        (union("xs:int xs:string"), {"kind": "string", "whitespace": "preserve"}),
        (
            union("xs:int", restrict("xs:string", enumeration="")),
            {"kind": "integer", "or_empty": True},
        ),
        (union("xs:date", restrict("xs:token", length=0)), {"kind": "date"}),
        (union("xs:int", restrict("xs:token", enumeration="N/A")), {"kind": "string"}),
    ],
)
def test_simple_types(roots, definition, expected):
    text = roots(f'<xs:element name="r">{definition}</xs:element>')["r"].type.text
    assert {field: getattr(text, field) for field in expected} == expected


def test_facets_and_attributes_pass_through_simple_content(roots):
    money = restrict("xs:decimal", totalDigits=9, fractionDigits=4)
    model = roots(
        money.replace("<xs:simpleType", '<xs:simpleType name="Money"')
        + derive("Amount", "Money", '<xs:attribute name="ccy"/>', content="simple")
        + derive(
            "Cents", "Amount", '<xs:fractionDigits value="2"/>', "restriction", "simple"
        )
        + '<xs:element name="r" type="Cents"/><xs:element name="m" type="Money"/>'
    )
    text = model["r"].type.text
    assert (text.kind, text.total_digits, text.fraction_digits) == ("decimal", 9, 2)
    assert list(model["r"].type.attributes) == ["ccy"]
    assert [each.name for each in model["m"].types] == ["Money", "Amount", "Cents"]


BASE = """
    <xs:attributeGroup name="G">
      <xs:attribute name="z" use="required"/><xs:attribute name="y" default="5"/>
    </xs:attributeGroup>
    <xs:complexType name="Base" {}>
      <xs:sequence><xs:element name="a" minOccurs="0"/></xs:sequence>
      <xs:attributeGroup ref="G"/><xs:anyAttribute namespace="##other"/>
    </xs:complexType>
    <xs:element name="r" type="Base"/>"""
MORE = '<xs:sequence><xs:element name="b"/></xs:sequence><xs:attribute name="x" fixed="1"/>'


def test_extension_and_restriction(roots):
    base, more, less, most = roots(
        BASE.format("")
        + derive("More", "Base", MORE)
        + derive("Middle", "More", head='abstract="true"')
        + derive("Most", "Middle")
        + derive(
            "Less", "Base", '<xs:attribute name="y" use="prohibited"/>', "restriction"
        )
    )["r"].types
    assert [each.name for each in (more, less, most)] == ["More", "Less", "Most"]
    assert list(more.children) == list(most.children) == ["a", "b"]
    assert [(a.name, a.required, a.default) for a in most.attributes.values()] == [
        ("z", True, None),
        ("y", False, "5"),
        ("x", False, "1"),
    ]
    assert more.any_attribute == base.any_attribute == Wildcard(frozenset({""}))
    assert (list(less.attributes), less.any_attribute, less.content) == (
        ["z"],
        None,
        None,
    )
    assert more.children["a"].element is base.children["a"].element


def test_a_blocked_derivation_cannot_stand_in(roots):
    model = roots(BASE.format('block="extension"') + derive("More", "Base", MORE))
    assert model["r"].type.derived == ()


def test_substitution_groups(roots):
    model = roots(
        root_with('<xs:sequence><xs:element ref="head" maxOccurs="9"/></xs:sequence>')
        + """<xs:element name="head" type="xs:decimal" abstract="true"/>
        <xs:element name="one" substitutionGroup="head"/>
        <xs:element name="middle" substitutionGroup="head" abstract="true"/>
        <xs:element name="two" substitutionGroup="middle" type="xs:int"/>"""
    )
    assert list(model) == ["r", "one", "two"]
    assert [
        (name, c.element.type.text.kind, c.element.heads, c.head, c.optional, c.repeats)
        for name, c in model["r"].type.children.items()
    ] == [
        ("one", "decimal", ("head",), "head", True, True),
        ("two", "integer", ("middle", "head"), "head", True, True),
    ]
    assert not model["r"].type.children["one"].interleaves


def test_recursion_shows_as_identity(roots):
    root = roots(root_with('<xs:group ref="g"/>') + """<xs:group name="g"><xs:sequence>
          <xs:element ref="r" minOccurs="0"/>
          <xs:element name="in"><xs:complexType>
            <xs:group ref="g" minOccurs="0"/>
          </xs:complexType></xs:element>
        </xs:sequence></xs:group>""")["r"]
    inner = root.type.children["in"].element
    assert root.type.children["r"].element is root
    assert inner.type.children["in"].element is inner


def test_names_follow_forms_and_the_prefixes_in_scope(roots):
    model = roots(
        """<xs:simpleType name="int"><xs:restriction base="xs:string"/></xs:simpleType>"""
        + root_with(
            """<xs:sequence>
            <xs:element name="a" type="p:int" xmlns:p="urn:t" nillable="1" default="d"/>
            <xs:element name="b" type="p:int" xmlns:p="http://www.w3.org/2001/XMLSchema"
                        form="qualified"/>
            </xs:sequence><xs:attribute name="c" form="qualified"/>"""
        ),
        head='targetNamespace="urn:t"',
    )["{urn:t}r"].type
    a, b = (child.element for child in model.children.values())
    assert (a.name, a.type.text.kind, a.nillable, a.default) == (
        "a",
        "string",
        True,
        "d",
    )
    assert (b.name, b.type.text.kind, b.place.line) == ("{urn:t}b", "integer", 4)
    assert list(model.attributes) == ["{urn:t}c"]


def test_wildcards_mixed_and_untyped_content(roots):
    model = roots(
        """<xs:element name="r"><xs:complexType mixed="true"><xs:sequence maxOccurs="3">
          <xs:element name="a"/><xs:element name="gone" minOccurs="0" maxOccurs="0"/>
          <xs:any namespace="##other" minOccurs="0" maxOccurs="2"/>
          <xs:any namespace="##targetNamespace"/>
        </xs:sequence></xs:complexType></xs:element>""",
        head='targetNamespace="urn:t"',
    )["{urn:t}r"].type
    assert model.mixed and list(model.children) == ["a"]
    untyped = model.children["a"].element.type
    assert untyped.untyped and untyped.derived == ()
    assert [
        (p.least, p.most, [p.term.allows(ns) for ns in ("", "urn:t", "urn:u")])
        for p in model.wildcards
    ] == [(0, 6, [False, False, True]), (1, 3, [False, True, False])]


def test_only_a_repeated_group_of_several_interleaves(roots):
    children = roots(root_with("""<xs:sequence>
            <xs:choice maxOccurs="2"><xs:element name="a"/><xs:element name="b"/></xs:choice>
            <xs:sequence maxOccurs="2"><xs:element name="c"/></xs:sequence>
            <xs:element name="d" maxOccurs="2"/></xs:sequence>"""))["r"].type.children
    assert [child.interleaves for child in children.values()] == [
        True,
        True,
        False,
        False,
    ]


def test_xsd_1_1(roots):
    model = roots(
        """<xs:attributeGroup name="G"><xs:attribute name="id"/></xs:attributeGroup>"""
        + root_with(
            """<xs:openContent><xs:any namespace="urn:x"/></xs:openContent>
            <xs:all>
              <xs:element name="a" type="xs:dateTimeStamp" maxOccurs="unbounded"/>
              <xs:element name="b" type="xs:int">
                <xs:alternative test="@small" type="xs:byte"/>
              </xs:element>
              <xs:element name="old" vc:maxVersion="1.1"/>
            </xs:all><xs:assert test="b gt 0"/>"""
        ),
        'defaultAttributes="G" xmlns:vc="http://www.w3.org/2007/XMLSchema-versioning"',
        check=False,
    )["r"].type
    assert [
        (name, child.repeats, child.element.type.text.kind)
        for name, child in model.children.items()
    ] == [("a", True, "datetime"), ("b", False, "integer")]
    assert list(model.attributes) == ["id"]
    assert model.wildcards[0].term.allows("urn:x")


def test_shared_groups_are_not_unfolded(roots):
    groups = "".join(
        f"""<xs:group name="g{n}"><xs:sequence>
        <xs:group ref="g{n + 1}"/><xs:group ref="g{n + 1}"/></xs:sequence></xs:group>"""
        for n in range(40)
    )
    last = (
        '<xs:group name="g40"><xs:choice><xs:element name="a"/></xs:choice></xs:group>'
    )
    model = roots(root_with('<xs:group ref="g0"/>') + groups + last, check=False)
    assert model["r"].type.children["a"].repeats


def random_particle(rng, leaves, depth=2):
    """A content model, and the regex of the words that it allows."""
    least, most = rng.choice([(1, 1), (1, 1), (0, 1), (0, ""), (1, ""), (1, 2)])
    bounds = f'minOccurs="{least}" maxOccurs="{most or "unbounded"}"'
    if not depth or (leaves == 1 and depth < 2):
        name = rng.choice("abc")
        return f'<xs:element name="{name}" {bounds}/>', f"{name}{{{least},{most}}}"
    sizes = rng.choice([[1] * leaves, [1, leaves - 1]]) if depth == 2 else [1] * leaves
    parts, patterns = zip(
        *(random_particle(rng, n, depth - 1) for n in sizes), strict=True
    )
    kind, joint = rng.choice([("sequence", ""), ("choice", "|")])
    return (
        f"<xs:{kind} {bounds}>{''.join(parts)}</xs:{kind}>",
        f"(?:{joint.join(patterns)}){{{least},{most}}}",
    )


def test_occurrence_agrees_with_the_words_that_a_model_allows(roots):
    words = ["".join(w) for n in range(7) for w in itertools.product("abc", repeat=n)]
    rng = random.Random(1)
    for _ in range(100):
        content, pattern = random_particle(rng, 3)
        children = roots(root_with(content), check=False)["r"].type.children
        valid = list(filter(re.compile(pattern).fullmatch, words))
        counts = {name: {word.count(name) for word in valid} for name in "abc"}
        assert {name: (c.optional, c.repeats) for name, c in children.items()} == {
            name: (0 in seen, max(seen) > 1)
            for name, seen in counts.items()
            if max(seen)
        }, content
