"""`rowmill check`: findings and their proofs, coverage, the unit survey and the formats."""

import json
import random
import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import etree

import rowmill
from cases import descriptor, element, saved, schema, table
from content_models import (
    is_valid,
    random_model,
    spelled,
    valid_words,
    validator,
    xsd_of,
)
from random_cases.cases import seeds
from rowmill.cli import main

PROJECT = Path(__file__).parents[2]
JOB = "-s", "s.xsd", "-d", "d.xml"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def check(xsd, load, *more):
    saved(Path(), "s.xsd", xsd), saved(Path(), "d.xml", load)
    return run("check", *JOB, *more)


def findings(xsd, load):
    found = json.loads(check(xsd, load, "--format", "json").stdout)
    for each in found:
        assert each["place"]["line"] and each["schema_place"]["line"] and each["hint"]
        assert is_valid(xsd, each["proof"]), each["proof"]
    return {each["code"]: each["proof"] for each in found}


def read(document):
    return rowmill.compile("s.xsd", "d.xml").read(document.encode())


def unit(number):
    return descriptor(table("t", f'UNIT="{number}"', 'META="file" NAME="f"'))


def names_in(proof):
    return " ".join(each.tag for each in etree.fromstring(proof).iterdescendants())


@pytest.mark.parametrize(
    ("number", "model", "code", "proof"),
    [
        (2, "(a, b?)*", None, None),
        (2, "(a | b)*", None, None),
        (2, "(a, b, c?)", None, None),
        (2, "(a?, b)*", "unit-next-round", "b a b"),
        (2, "(a?, b){1,2}", "unit-next-round", "b a b"),
        (2, "(a?, b){3,9999}", "unit-next-round", "b b a b"),
        (2, "(a, b{1,2})*", "unit-next-round", "a b b a b"),
        (2, "(a, (b | c))+", None, None),
        (2, "((a | b), c)+", "unit-next-round", "a c b c"),
        (2, "(a, any*, b)*", "unit-next-round", "a {urn:w}other {urn:w}other b a b"),
        (2, "(head, item*)", "unit-glues", "head item"),
        (2, "(item+, foot)", "unit-glues", "item foot"),
        (3, "(a | b)", None, None),
        (3, "(a?, b?)", "unit-3-several-children", "a b"),
        (3, "(a & b?)", "unit-3-several-children", "a b"),
        (3, "(a{2,5})", "unit-3-several-children", "a a"),
        (3, "((a, b) | (c, d))", "unit-3-several-children", "a b"),
        (3, "(a | (c, d))", "unit-3-second-child", "c d"),
        (3, "(a*)", "unit-3-second-child", "a a"),
    ],
)
def test_units(number, model, code, proof):
    found = findings(xsd_of(model), unit(number))
    assert {c: names_in(p) for c, p in found.items()} == ({code: proof} if code else {})


def test_a_wide_sequence_of_optional_elements_is_searched_to_the_end():
    fields = ", ".join(f"f{n}?" for n in range(80))
    assert not findings(xsd_of(f"(id, {fields})*"), unit(2))
    found = findings(xsd_of(f"(id, {fields}, item+)*"), unit(2))
    assert names_in(found["unit-next-round"]) == "id item item id item"


def test_units_are_checked_through_references_extension_and_substitution():
    xsd = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t" xmlns="urn:t">
      <xs:element name="log" type="Base"/>
      <xs:complexType name="Base" abstract="true"/>
      <xs:complexType name="Full"><xs:complexContent><xs:extension base="Base">
        <xs:group ref="Round" maxOccurs="unbounded"/>
      </xs:extension></xs:complexContent></xs:complexType>
      <xs:group name="Round"><xs:sequence>
        <xs:element ref="head"/><xs:element name="end" type="xs:int"/>
      </xs:sequence></xs:group>
      <xs:element name="head" type="xs:string" abstract="true"/>
      <xs:element name="one" type="xs:string" substitutionGroup="head"/>
      <xs:element name="two" type="xs:string" substitutionGroup="head"/>
    </xs:schema>"""
    with pytest.raises(rowmill.ParseError, match="consistency"):
        read(findings(xsd, unit(2))["unit-next-round"])


def restricted(base, **facets):
    listed = "".join(
        f'<xs:{facet} value="{value}"/>'
        for facet, values in facets.items()
        for value in (values if isinstance(values, list) else [values])
    )
    return f'<xs:restriction base="xs:{base}">{listed}</xs:restriction>'


def with_values_of(simple):
    value = '<xs:element name="v" type="T" maxOccurs="unbounded"/>'
    return schema(
        element("log", value), f'<xs:simpleType name="T">{simple}</xs:simpleType>'
    )


BUILT_IN = """anyURI base64Binary boolean byte date dateTime decimal duration float gDay
    gMonth gMonthDay gYear gYearMonth hexBinary ID language NCName negativeInteger
    NMTOKENS nonPositiveInteger positiveInteger QName time unsignedLong"""


@pytest.mark.parametrize(
    "simple",
    [
        *map(restricted, BUILT_IN.split()),
        restricted("string", enumeration=["a&lt;b", "c"]),
        restricted("string", length=7),
        restricted("string", maxLength=0),
        restricted("string", pattern=r"[A-Z]{6}[A-Z2-9][A-NP-Z0-9]([A-Z0-9]{3})?"),
        restricted("string", pattern=r"\p{Lu}\i\c*-[a-z-[aeiou]]+", minLength=9),
        restricted("token", pattern=r"(x|\+\d{2}(\.\d)?)@[^@\s]+"),
        restricted("string", pattern=r"\w+\.[A-Z][A-Z]", length=12),
        restricted("int", minExclusive=1000, maxInclusive=1002),
        restricted("int", pattern=r"\d{5}"),
        restricted("decimal", minExclusive=0, maxExclusive="0.1", fractionDigits=2),
        restricted("date", maxExclusive="1990-01-01"),
        restricted("dateTime", pattern=".*Z"),
        restricted("hexBinary", length=4),
        '<xs:list itemType="xs:date"/>',
        '<xs:union memberTypes="xs:date xs:int"/>',
    ],
)
def test_a_proof_has_valid_values(simple):
    assert "unit-3-second-child" in findings(with_values_of(simple), unit(3))


@pytest.mark.parametrize(
    ("simple", "type_", "fits"),
    [
        (restricted("string"), "integer", True),
        (restricted("string", pattern=r"\d+"), "integer", True),
        (restricted("string", pattern="[A-Z]{3}"), "integer", False),
        (restricted("string", enumeration=["1", "2"]), "integer", True),
        (restricted("string", enumeration=["1", "n/a"]), "integer", False),
        (restricted("decimal"), "integer", False),
        (restricted("decimal"), "decimal(10,2)", True),
        (restricted("decimal", totalDigits=5, fractionDigits=2), "decimal(5,2)", False),
        (restricted("decimal", totalDigits=5, fractionDigits=2), "decimal(7,2)", True),
        (restricted("int"), "boolean", False),
        (restricted("int", minInclusive=0, maxInclusive=1), "boolean", True),
        (restricted("dateTime"), "date", False),
        (restricted("date"), "integer", False),
        (restricted("gYear"), "integer", True),
    ],
)
def test_a_type_that_does_not_fit(simple, type_, fits):
    load = descriptor(table("t", 'NODE="v"', f'NAME="v" TYPE="{type_}"'))
    found = findings(with_values_of(simple), load)
    assert list(found) == ([] if fits else ["type-misfit"])
    for proof in found.values():
        with pytest.raises(rowmill.ParseError):
            read(proof)


@pytest.mark.parametrize(
    ("row", "column", "code"),
    [
        (element("r*", "k"), 'NODE="k"', None),
        (element("r*", "k?"), 'NODE="k" DEFAULT="0"', None),
        (element("r*", "k?"), 'NODE="k"', "key-may-be-absent"),
        (element("r*", element("w?", "k")), 'NODE="w/k"', "key-may-be-absent"),
        (element("r*", attributes=["k"]), 'ATTR="k"', "key-may-be-absent"),
        (element("r*", "k?", "j"), 'NODE="k|j"', None),
        (
            element("r*", element("k", more='nillable="true"')),
            'NODE="k"',
            "key-may-be-absent",
        ),
        (element("r*", "k"), 'NODE="../top"', "key-is-shared"),
    ],
)
def test_keys(row, column, code):
    load = descriptor(table("t", 'NODE="r" KEY="key"', f'{column} NAME="key"'))
    found = findings(schema(element("log", "top", row)), load)
    assert list(found) == ([code] if code else [])
    for proof in found.values():
        with pytest.raises(rowmill.ParseError, match="(?i)key"):
            read(proof)


def test_a_key_that_repeats_is_shown_twice():
    load = descriptor(table("t", 'NODE="r" KEY="k"', 'NODE="w/k"'))
    found = findings(xsd_of("(r*)", r="(w+)", w="(k)"), load)
    assert names_in(found["key-repeats"]) == "r w k w k"


def test_rows_wait_for_a_parents_key_and_in_a_shared_table():
    lines = table("lines", 'NODE="line"', 'NAME="v"')
    load = descriptor(
        table("t", 'NODE="r" KEY="k"', 'NODE="k"', children=lines),
        '<TABLE REF="t"><ROW NODE="s"/></TABLE>',
    )
    xsd = xsd_of("(r*, s?)", r="(line*, k)", s="(line*, k)")
    assert names_in(findings(xsd, load)["rows-wait"]) == "r line k"


@pytest.mark.parametrize("seed", seeds(40))
def test_ancestors_values_against_all_short_documents(seed):
    chance = random.Random(seed)
    names = "".join(chance.sample("abc", 3))
    model = spelled((",", "", (random_model(chance, names, ["", "", "?", "*"]),)))
    xsd = xsd_of(model)
    load = descriptor(table("t", 'NODE="a"', 'NAME="a"', 'NODE="../b"'))
    found = findings(xsd, load)
    words = list(map("".join, valid_words(validator(xsd), names, 6)))
    assert ("never-filled" in found) == all({*"ab"} - {*word} for word in words), model
    repeats = any(word.count("a") > 1 for word in words)
    late = [word for word in words if re.search("a.*b", word)]
    assert ("rows-wait" in found) == bool(repeats and late), model
    if "rows-wait" in found:
        proof = names_in(found["rows-wait"]).replace(" ", "")
        assert proof in late and len(proof) == len(late[0])
    if "never-filled" in found:
        assert [row.b or None for row in read(found["never-filled"])["t"]] == [None]


def test_warnings_fail_only_when_denied():
    xsd = xsd_of("(a?, b)*")
    assert check(xsd, unit(2)).exit_code == 0
    denied = check(xsd, unit(2), "--deny-warnings")
    assert denied.exit_code == 1 and "<b>1</b><a>2</a><b>3</b>" in denied.stderr
    assert check(xsd, unit(1), "--deny-warnings", "--coverage").exit_code == 0


def test_an_annotation_is_one_line_whatever_it_quotes():
    load = descriptor(table("t", 'NODE="a" KEY="50%&#10;::error::x"', 'NAME="a"'))
    done = check(xsd_of("(a*)"), load, "--format", "github")
    (line,) = done.stdout.splitlines()
    assert line.startswith("::error file=d.xml,line=1,title=bad-value::KEY=")
    assert "50%25%0A::error::x" in line and done.exit_code == 1


def test_coverage_lists_the_outermost_parts_that_no_column_takes():
    row = element(
        "r*",
        "a",
        element("b:int", attributes=["unit"]),
        element("c", "d", "e"),
        element("f", "g"),
        "h",
        attributes=["id", "lang"],
    )
    columns = 'ATTR="id"', 'NODE="b" ATTR="unit"', 'NODE="f" TYPE="xml"', 'NODE="h"'
    load = descriptor(table("t", "NODE=\"r[a='x']\"", *columns))
    done = check(schema(element("log", row)), load, "--coverage")
    assert re.findall(r"takes (\S+)", done.stdout) == [
        f"/log/r/{path}" for path in ("@lang", "a", "b", "c")
    ]


@pytest.mark.parametrize(
    ("number", "last"),
    [(1, "['wind', 'snow']"), (2, "11.2 None"), (3, "North Ridge 2031-01-03 11.2")],
)
def test_the_generated_example_of_each_unit(number, last):
    stem = PROJECT / f"generated_examples/unit_{number}/unit_{number}"
    job = "-s", f"{stem}.xsd", "-d", f"{stem}.load.xml"
    assert run("check", *job, "--deny-warnings").exit_code == 0
    (rows,) = runpy.run_path(f"{stem}.py")["read"](f"{stem}.xml").values()
    assert " ".join(map(str, rows[-1])).endswith(f"{last} {len(rows)}")
