"""A draft loses no value: with samples, without them, and from samples alone."""

import re
from collections import Counter
from datetime import date, datetime
from decimal import Decimal

import pytest
from lxml import etree

import rowmill
from random_cases.cases import Case, seeds
from random_cases.engines import MACHINE, Refusal, agreed_outcome, exact, load
from random_cases.oracle import canonical, tree
from random_cases.schemas import XSI
from random_cases.simple_types import STRING, to_datetime


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None:
        yield value


def written(xml):
    """An element's data, as (attribute or None, text)."""
    for name, text in xml.attrib.items():
        if etree.QName(name).namespace != XSI:
            yield etree.QName(name).localname, text
    if any(text.strip() for text in xml.xpath("text()")):
        yield None, xml.xpath("string()", smart_strings=False)


def held(parser, tables):
    """The values in data columns, and the elements in xml columns."""
    values, elements = [], set()
    for name, rows in tables.items():
        table = parser.TABLES[name]
        for column, kind in zip(table.columns, table.types, strict=True):
            cells = leaves([row[column] for row in rows])
            if kind in ("xml", "list<xml>"):
                elements.update(canonical(etree.fromstring(cell)) for cell in cells)
            elif column not in (table.key, *table.joins):
                values += cells
    return values, elements


def spelled(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime | date):
        return value.isoformat()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def outside(node, elements):
    if not (elements and canonical(node.xml) in elements):
        yield node
        for child in node.children:
            yield from outside(child, elements)


def lost(case, parser, comparable, meaning):
    """The documents' values that no cell holds, each cell serving for just one."""
    got = agreed_outcome(parser, case.inputs, case.block_sizes()[-1:])
    assert not isinstance(got, Refusal), got
    values, elements = held(parser, load(parser, case.inputs, MACHINE))
    found = Counter(map(comparable, values))
    for document in case.documents.values():
        for node in outside(tree(case.schema, document), elements):
            for attribute, text in written(node.xml):
                forms = Counter(meaning(node, attribute, text)), Counter([text])
                form = next((each for each in forms if each <= found), None)
                if form is not None:
                    found -= form
                elif text.strip():
                    yield node.name, attribute, text


def typed(node, attribute, text):
    simple = node.lexical(attribute)[1] or STRING
    return map(exact, leaves(simple.value(text)))


def read_back(node, attribute, text):
    """A datetime may come back with +00:00 for Z, and with zeros after its fraction."""
    if re.fullmatch(r"[0-9-]{10}T([01][0-9]|2[0-3]):[0-9:.]+(Z|[+-]..:..)?", text):
        return [to_datetime(text).isoformat()]
    return [text]


@pytest.mark.parametrize("seed", seeds(25))
def test_from_a_schema(seed, tmp_path):
    with Case(seed, tmp_path, None, valid=True).shown_on_failure() as case:
        unit = case.rng.choice((None, None, None, 1))
        parser = rowmill.compile(case.xsd, root=case.schema.root.name, record_unit=unit)
        assert not list(lost(case, parser, exact, typed))


@pytest.mark.parametrize("seed", seeds(25))
def test_from_a_schema_and_samples(seed, tmp_path):
    with Case(seed, tmp_path, None).shown_on_failure() as case:
        parser = rowmill.compile(case.xsd, samples=case.inputs)
        assert not list(lost(case, parser, exact, typed))


@pytest.mark.parametrize("seed", seeds(25))
def test_from_samples_alone(seed, tmp_path):
    with Case(seed, tmp_path, None).shown_on_failure() as case:
        parser = rowmill.compile(samples=case.inputs)
        assert not list(lost(case, parser, spelled, read_back))
