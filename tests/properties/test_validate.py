"""`errors()`, which `rowmill validate` runs, against libxml2: the verdict and first line."""

import random
from itertools import takewhile

import pytest
from lxml import etree

import rowmill
from cases import saved
from random_cases.cases import seeds
from random_cases.identities import keyed_document, keyed_schema
from random_cases.validation import content_case, drawn, simple_case
from strict_cases import errors_of, log_of, strict_parser


def first_line(errors, dangling):
    """Of the first error. The keyrefs of one element may be resolved in any order."""
    references = list(takewhile(lambda error: dangling in error[1], errors))
    return min((line for line, _ in references or errors[:1]), default=None)


def assert_same_first_line(parser, xsd, document):
    oracle = etree.XMLSchema(etree.fromstring(xsd))
    oracle.validate(etree.fromstring(document))
    found = errors_of(parser, document)
    ours = first_line([(line, reason) for line, _, reason in found], "refers to")
    theirs = first_line([(e.line, e.message) for e in oracle.error_log], "No match")
    shown = f"{found}\n{oracle.error_log}\n{xsd}\n{document.decode()}"
    assert ours == theirs, shown
    return found


@pytest.mark.parametrize("seed", seeds(20))
@pytest.mark.parametrize("draw", [simple_case, content_case])
def test_values_and_content(draw, seed, tmp_path):
    xsd, records = drawn(random.Random(seed), draw)
    records = [record.replace("\n", " ") for record in records]
    parser = strict_parser(tmp_path, xsd)
    oracle = etree.XMLSchema(etree.fromstring(xsd))
    faulty = [
        line
        for line, record in enumerate(records, 2)
        if not oracle.validate(etree.fromstring(log_of([record])))
    ]
    assert sorted({line for line, _, _ in errors_of(parser, log_of(records))}) == faulty
    for record in records[:15] if draw is content_case else ():
        lines = record.replace("><", ">\n<")
        assert_same_first_line(parser, xsd, log_of([lines]))


@pytest.mark.parametrize("seed", seeds(16))
def test_identity_constraints(seed, tmp_path):
    rng = random.Random(seed)
    xsd = keyed_schema(rng)
    parser = rowmill.compile(saved(tmp_path, "s.xsd", xsd), strict=True)
    for _ in range(8):
        document = keyed_document(rng)
        found = assert_same_first_line(parser, xsd, document)
        for engine in ("machine", "patterns"):
            rejects = []
            parser.read(document, engine=engine, rejects=rejects.append)
            assert bool(rejects) == bool(found)
            assert {(r.line, r.path, r.reason) for r in rejects} <= set(found)
