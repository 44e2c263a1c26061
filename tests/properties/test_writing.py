"""What a draft loads, written and loaded again, is valid and gives the same tables."""

import io

import pytest
from lxml import etree

import rowmill
from random_cases.cases import Case, seeds
from random_cases.engines import exact


def comparable(tables):
    return {name: [exact(list(row)) for row in rows] for name, rows in tables.items()}


@pytest.mark.parametrize("uses_samples", [False, True])
@pytest.mark.parametrize("seed", seeds(25))
def test_the_round_trip(seed, uses_samples, tmp_path):
    # No table holds the order within an xs:all, yet it numbers the rows below it.
    case = Case(seed, tmp_path, None, valid=True, ordered=True)
    with case.shown_on_failure():
        samples = case.inputs if uses_samples else None
        parser = rowmill.compile(case.xsd, root=case.schema.root.name, samples=samples)
        libxml2 = etree.XMLSchema(file=case.xsd)
        for source in case.inputs:
            tables, out = parser.read(source), io.BytesIO()
            encoding = case.rng.choice(("utf-8", "utf-16"))
            parser.write(tables, out, encoding, indent=case.rng.random() < 0.5)
            case.save("written.xml", out.getvalue())
            libxml2.assertValid(etree.fromstring(out.getvalue()))
            assert comparable(parser.read(out.getvalue())) == comparable(tables)
