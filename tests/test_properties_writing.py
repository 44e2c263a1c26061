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
    with Case(seed, tmp_path, None, valid=True).shown_on_failure() as case:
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
