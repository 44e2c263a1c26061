"""Strict parsers against libxml2, on random types, patterns and content models.

On further seeds libxml2 can be the one at fault: it refuses whitespace around some dates,
misreads some patterns, miscounts some optional groups, and may take minutes over a model.
"""

import random

import pytest
from lxml import etree

import rowmill
from random_cases.cases import Case, seeds
from random_cases.engines import Refusal, agreed_outcome, compiled, outcome, ways
from random_cases.validation import content_case, drawn, pattern_case, simple_case
from strict_cases import assert_agrees_with_libxml2


@pytest.mark.parametrize("seed", seeds(60))
def test_simple_types(seed, tmp_path):
    assert_agrees_with_libxml2(tmp_path, *drawn(random.Random(seed), simple_case))


@pytest.mark.parametrize("seed", seeds(30))
def test_patterns(seed, tmp_path):
    assert_agrees_with_libxml2(tmp_path, *drawn(random.Random(seed), pattern_case))


@pytest.mark.parametrize("seed", seeds(40))
def test_content_models(seed, tmp_path):
    assert_agrees_with_libxml2(tmp_path, *drawn(random.Random(seed), content_case))


@pytest.mark.parametrize("seed", seeds(20))
def test_strict_gives_the_same_rows_or_refuses(seed, tmp_path):
    with Case(seed, tmp_path, valid=seed % 2).shown_on_failure() as case:
        lenient = outcome(compiled(case), case.inputs, next(ways([None])))
        parser = rowmill.compile(case.xsd, case.load_xml, strict=True)
        strict = agreed_outcome(parser, case.inputs, case.block_sizes())
        oracle = etree.XMLSchema(file=case.xsd)
        reader = etree.XMLParser(attribute_defaults=True)
        if all(oracle.validate(etree.parse(path, reader)) for path in case.inputs):
            assert strict == lenient
        else:
            assert isinstance(strict, Refusal), oracle.error_log
