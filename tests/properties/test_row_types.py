"""A type never lies: each value that is read fits the annotation of its field."""

import random
from xml.sax.saxutils import escape, quoteattr

import pytest

import rowmill
from cases import compiled, descriptor, table
from random_cases.cases import Case, seeds
from random_cases.validation import content_case, drawn, restriction
from row_types import assert_fit
from strict_cases import log_of, log_schema

OPTIONS = (
    *[""] * 4,
    'TYPE="string"',
    'TYPE="integer"',
    'LIST="true"',
    'PATTERN="[0-9]*"',
    'PATTERN="[0-9]*" TYPE="integer"',
    'REQUIRED="true"',
    'REQUIRED="true" LIST="true"',
)


def check(folder, xsd, columns, records, strict=True):
    """Records that are invalid, or do not fit a column, are set aside."""
    named = (f'NAME="c{n}" {column}' for n, column in enumerate(columns))
    load = descriptor(table("r", 'NODE="r"', *named))
    parser = compiled(folder, xsd, load, strict=strict)
    assert_fit(parser.read(log_of(records), rejects=lambda _: None))


@pytest.mark.parametrize("seed", seeds(30))
def test_random_mappings(seed, tmp_path):
    with Case(seed, tmp_path, valid=True).shown_on_failure() as case:
        parser = rowmill.compile(case.xsd, case.load_xml, strict=seed % 4 > 0)
        assert_fit(parser.read(case.inputs, rejects=lambda _: None))


@pytest.mark.parametrize("seed", seeds(25))
def test_content_models(seed, tmp_path):
    rng = random.Random(seed)
    xsd, records = drawn(rng, content_case)
    names = [n for n in (*"abc", *(f"e{n}" for n in range(9))) if f'"{n}"' in xsd]
    names = [name for name in names if f'element name="{name}"' in xsd]
    columns = ['NODE="*" META="element"']
    for name in names:
        predicate = rng.choice(("", "", "[1]", "[2]"))
        path = f'NODE="{name}{predicate}" UNDECLARED="true"'
        columns += [path, f'{path} ATTR="k"', f'{path} TYPE="xml"']
        columns.append(f'NODE="{name}[1]/x|{rng.choice(names)}[1]/x" UNDECLARED="true"')
    check(tmp_path, xsd, columns, records)


def value_case(rng):
    type_, values = restriction(rng)
    if rng.random() < 0.2:
        empty = (
            '<xs:restriction base="xs:string"><xs:length value="0"/></xs:restriction>'
        )
        members = f"{type_}<xs:simpleType>{empty}</xs:simpleType>"
        type_ = f"<xs:simpleType><xs:union>{members}</xs:union></xs:simpleType>"
    default = f"default={quoteattr(rng.choice(values))}"
    more = rng.choice(("", "", 'nillable="true"', 'minOccurs="0"', default))
    use = rng.choice(("", 'use="required"', default))
    content = (
        f'<xs:sequence><xs:element name="v" {more}>{type_}</xs:element></xs:sequence>'
    )
    content += f'<xs:attribute name="a" {use}>{type_}</xs:attribute>'
    return log_schema(f"><xs:complexType>{content}</xs:complexType>"), values


@pytest.mark.parametrize("seed", seeds(40))
def test_simple_types(seed, tmp_path):
    rng = random.Random(seed)
    xsd, values = drawn(rng, value_case)
    records = []
    for text in (*values, *(f" {value}\t" for value in values), "", " "):
        elements = f"<v>{escape(text)}</v>", "<v/>", '<v xsi:nil="true"/>', ""
        for attribute in (f" a={quoteattr(text)}", ""):
            records += (f"<r{attribute}>{element}</r>" for element in elements)
    columns = [f"{path} {rng.choice(OPTIONS)}" for path in ('NODE="v"', 'ATTR="a"')]
    check(tmp_path, xsd, columns, records, strict=seed % 5 > 0)
