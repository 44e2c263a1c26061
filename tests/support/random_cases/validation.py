"""Random simple types, patterns and content models, with records that may break them."""

import re
from itertools import count
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from strict_cases import log_schema

NUMBERS = "0 1 -1 +7 007 12 99 100 127 128 255 256 -129 32768 4294967296 - 1_0 x"
FRACTIONS = f"{NUMBERS} 1.5 1.50 .5 5. -0.25 0.001 99.999 100.0 . 1,5"
ZONES = ("", "", "Z", "+02:00", "-05:30", "+14:01")
WORDS = "a b ab abc A-1 1a a:b :a é en-GB x.y _ toolongforalanguage"
VALUES = {
    **dict.fromkeys(
        [
            "integer",
            "int",
            "short",
            "byte",
            "unsignedByte",
            "unsignedInt",
            "positiveInteger",
            "nonPositiveInteger",
            "decimal",
        ],
        FRACTIONS.split(),
    ),
    **dict.fromkeys(("float", "double"), f"{FRACTIONS} 1e2 1E-2 INF -INF inf".split()),
    **dict.fromkeys(
        [
            "string",
            "token",
            "normalizedString",
            "Name",
            "NCName",
            "NMTOKEN",
            "language",
        ],
        [*WORDS.split(), "a b", "a  b", " a", "a\tb"],
    ),
    "boolean": ["true", "false", "1", "0", "True", "2"],
    "date": [
        "2024-02-29",
        "2023-02-29",
        "2031-12-31",
        "0000-01-01",
        "12345-01-01",
        "2031-1-01",
    ],
    "dateTime": [
        f"{day}T{clock}"
        for day in ("2024-02-29", "2031-06-15", "2031-13-01")
        for clock in ("00:00:00", "12:30:00.5", "23:59:60", "12:30")
    ],
    "time": ["00:00:00", "12:30:00.25", "24:00:01", "9:00:00", "12:60:00"],
    "gYear": ["2031", "1999", "-0044", "31", "02031"],
    "gYearMonth": ["2031-12", "1999-01", "2031-13", "2031"],
    "gMonthDay": ["--02-29", "--02-30", "--12-31", "12-31"],
    "gDay": ["---01", "---31", "---32", "--01"],
    "duration": [
        "P1Y",
        "P13M",
        "P1D",
        "PT36H",
        "-P1D",
        "P1Y2M3DT4H5M6.7S",
        "P",
        "PT",
        "P1S",
        "P1DT",
        "1Y",
    ],
    "hexBinary": ["0A", "0aff", "0A0B0C", "A", "xy"],
    "base64Binary": ["YQ==", "YWI=", "YWJj", "YW Jj", "YQ=", "YR==", "YQ"],
}
BOUNDS = ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")
ATOMS = (
    *"ab1.-é",
    *[
        r"\d",
        r"\D",
        r"\w",
        r"\W",
        r"\s",
        r"\S",
        r"\i",
        r"\c",
        r"\.",
        r"\-",
        r"\p{Lu}",
        r"\p{Ll}",
        r"\p{IsBasicLatin}",
    ],
    *[
        r"[ab]",
        r"[^a]",
        r"[a-c1]",
        r"[\d\s]",
        r"[a-z-[b]]",
        r"[^\d]",
        r"[\w-[a]]",
        r"[+\-]",
        r"^",
        r"$",
    ],
)


def compiles(xsd):
    try:
        return etree.XMLSchema(etree.fromstring(xsd))
    except etree.XMLSchemaParseError:
        return None


def drawn(rng, draw):
    """The first that is a schema to libxml2."""
    while not compiles((found := draw(rng))[0]):
        pass
    return found


def restriction(rng):
    base = rng.choice(list(VALUES))
    values, facets = VALUES[base], []
    for _ in range(rng.randrange(3)):
        kind = rng.choice(("length", "digits", "bound", "bound", "choices"))
        if kind == "length":
            name = rng.choice(("length", "minLength", "maxLength"))
            facets.append((name, str(rng.randint(1, 3))))
        elif kind == "digits":
            name = rng.choice(("totalDigits", "fractionDigits"))
            facets.append((name, str(rng.randint(1, 3))))
        elif kind == "bound":
            facets.append((rng.choice(BOUNDS), rng.choice(values)))
        else:
            facets += [("enumeration", value) for value in rng.sample(values, 2)]
    if not facets and re.match("date|time|g", base):
        values = [value + zone for value in values for zone in ZONES]
    listed = "".join(f"<xs:{name} value={quoteattr(text)}/>" for name, text in facets)
    body = f'<xs:restriction base="xs:{base}">{listed}</xs:restriction>'
    return f"<xs:simpleType>{body}</xs:simpleType>", values


def simple_case(rng):
    type_, values = restriction(rng)
    if (shape := rng.random()) < 0.15:
        other, more = restriction(rng)
        type_ = f"<xs:simpleType><xs:union>{type_}{other}</xs:union></xs:simpleType>"
        values = values + more
    elif shape < 0.3:
        type_ = f"<xs:simpleType><xs:list>{type_}</xs:list></xs:simpleType>"
        values = [" ".join(rng.choices(values, k=n % 3 + 1)) for n in range(30)]
    texts = rng.choices([*values, ""], k=60)
    if rng.random() < 0.5:
        return log_schema(f">{type_}"), [f"<r>{escape(text)}</r>" for text in texts]
    attribute = f'<xs:attribute name="v">{type_}</xs:attribute>'
    xsd = log_schema(f"><xs:complexType>{attribute}</xs:complexType>")
    return xsd, [f"<r v={quoteattr(text)}/>" for text in texts]


def pattern_case(rng):
    def piece(depth):
        if depth and rng.random() < 0.3:
            branches = (branch(depth - 1) for _ in range(rng.randint(1, 2)))
            return f"({'|'.join(branches)}){rng.choice(('', '?', '*', '+'))}"
        return rng.choice(ATOMS) + rng.choice(("", "", "", "?", "*", "+"))

    def branch(depth):
        return "".join(piece(depth) for _ in range(rng.randint(1, 2)))

    facet = f"<xs:pattern value={quoteattr(branch(2))}/>"
    type_ = f'<xs:restriction base="xs:string">{facet}</xs:restriction>'
    texts = ("".join(rng.choices("aabb1A .-é$", k=n % 4)) for n in range(80))
    xsd = log_schema(f"><xs:simpleType>{type_}</xs:simpleType>")
    return xsd, [f"<r>{text}</r>" for text in texts]


DEFINITIONS = """
<xs:complexType name="Base"><xs:sequence><xs:element name="x" type="xs:int"/></xs:sequence>
  <xs:attribute name="k" type="xs:int" use="required"/></xs:complexType>
<xs:complexType name="More"><xs:complexContent><xs:extension base="Base">
  <xs:sequence><xs:element name="y" type="xs:date" minOccurs="0"/></xs:sequence>
  <xs:attribute name="f" fixed="F"/></xs:extension></xs:complexContent></xs:complexType>
<xs:complexType name="Empty"/>
<xs:element name="head" type="xs:decimal" abstract="true"/>
<xs:element name="member" type="xs:decimal" substitutionGroup="head"/>
<xs:element name="narrow" type="xs:int" substitutionGroup="head"/>
"""
BASE = ('<@ k="1"><x>1</x></@>', '<@ k="2">\n<x>2</x> </@>')
MORE = '<@ k="1" xsi:type="More" f="F"><x>1</x><y>2031-01-01</y></@>'
# A declaration, and how a valid element of it may look.
LEAVES = {
    'type="xs:int"': ("<@>1</@>", "<@> -2 </@>", '<@ xsi:type="xs:byte">3</@>'),
    'type="xs:int" nillable="true"': ("<@>1</@>", '<@ xsi:nil="true"/>'),
    'type="xs:int" default="5"': ("<@>1</@>", "<@/>", "<@></@>"),
    'type="xs:string" fixed="F"': ("<@>F</@>", "<@/>"),
    'type="xs:string"': ("<@>a&amp;b</@>", "<@/>", "<@><![CDATA[<]]></@>"),
    'type="Base"': (*BASE, MORE),
    'type="Base" block="extension" nillable="1"': (*BASE, '<@ k="1" xsi:nil="1"/>'),
    'type="Empty"': ("<@/>", "<@></@>", "<@><!-- --></@>"),
    "": ("<@/>", '<@ any="1">a<z><member>1</member></z></@>'),
}
WRONG = (
    *(look for looks in LEAVES.values() for look in looks),
    *("<@> </@>", "<@>x</@>", '<@ k="x"><x>1</x></@>', "<@><x>1</x></@>", '<@ k="1"/>'),
    *('<@ k="1">t<x>1</x></@>', '<@ xsi:nil="true">1</@>', "<@><member>x</member></@>"),
    MORE.replace('"F"', '"G"'),
    '<@ xsi:type="xs:byte">300</@>',
    '<@ xsi:type="None"/>',
)


class Part(NamedTuple):
    xsd: str
    instance: object  # gives a list of elements


def particle(rng, names, depth, may_count=True):
    """libxml2 miscounts bounds within bounds, so only one level counts."""
    counted = ((2, 3), (0, 2), (3, 3), (2, None)) if may_count else ()
    least, most = rng.choice(((1, 1), (1, 1), (0, 1), (0, None), (1, None), *counted))
    bounds = f'minOccurs="{least}" maxOccurs="{most or "unbounded"}"'
    if depth and rng.random() < 0.6:
        kind = rng.choice(("sequence", "choice"))
        may_count &= most == 1
        parts = [
            particle(rng, names, depth - 1, may_count) for _ in range(rng.randint(1, 3))
        ]
        xsd = f"<xs:{kind} {bounds}>{''.join(p.xsd for p in parts)}</xs:{kind}>"

        def once():
            chosen = parts if kind == "sequence" else [rng.choice(parts)]
            return [child for part in chosen for child in part.instance()]

    else:
        xsd, looks = leaf(rng, next(names), bounds)

        def once():
            return [rng.choice(looks)]

    def instance():
        return [x for _ in range(rng.randint(least, most or least + 2)) for x in once()]

    return Part(xsd, instance)


def leaf(rng, name, bounds):
    if name == "e2":
        looks = ("<member>1.5</member>", "<narrow>1</narrow>")
        return f'<xs:element ref="head" {bounds}/>', looks
    if name == "e4":
        process = rng.choice(("lax", "skip"))
        xsd = f'<xs:any namespace="urn:o" processContents="{process}" {bounds}/>'
        return xsd, ("<o:a/>", "<o:b><narrow>1</narrow></o:b>", "<o:b><head/></o:b>")
    more, looks = rng.choice(list(LEAVES.items()))
    xsd = f'<xs:element name="{name}" {more} {bounds}/>'
    return xsd, [look.replace("@", name) for look in looks]


def damaged(rng, children):
    at, other = (rng.randrange(len(children) or 1) for _ in range(2))
    name = re.match(r"<([\w:]+)", (children or ["<e0"])[at])[1]
    changes = (
        [],
        children[at : at + 1] * 2,
        children[other : other + 1],
        [rng.choice(WRONG).replace("@", name)],
        [rng.choice(WRONG).replace("@", name)],
        [*children[at : at + 1], rng.choice(("text", "<head>1</head>", "<z/>"))],
    )
    return [*children[:at], *rng.choice(changes), *children[at + 1 :]]


def content_case(rng):
    names = (f"e{n}" for n in count())
    if rng.random() < 0.15:
        optional = ("", 'minOccurs="0"')
        leaves = [leaf(rng, name, rng.choice(optional)) for name in ("a", "b", "c")]
        model = Part(
            f"<xs:all>{''.join(xsd for xsd, _ in leaves)}</xs:all>",
            lambda: [rng.choice(looks) for _, looks in rng.sample(leaves, 3)],
        )
    else:
        parts = [particle(rng, names, 2) for _ in range(rng.randint(1, 3))]
        model = Part(
            f"<xs:sequence>{''.join(part.xsd for part in parts)}</xs:sequence>",
            lambda: [child for part in parts for child in part.instance()],
        )
    mixed = rng.choice(("", "", "", 'mixed="true"'))
    type_ = f"><xs:complexType {mixed}>{model.xsd}</xs:complexType>"
    rate = rng.choice((0.1, 0.5))
    contents = (model.instance() for _ in range(50))
    contents = (damaged(rng, c) if rng.random() < rate else c for c in contents)
    return log_schema(type_, DEFINITIONS), [f"<r>{''.join(c)}</r>" for c in contents]
