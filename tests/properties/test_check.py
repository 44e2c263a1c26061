"""`check` and `diff` over random schemas and descriptors."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import etree

from random_cases.cases import Case, seeds
from rowmill.cli import main


def run(*arguments):
    done = CliRunner().invoke(
        main, [*arguments, "--format", "json"], catch_exceptions=False
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("seed", seeds(40))
def test_proofs_are_valid_and_a_schema_does_not_differ_from_itself(seed, tmp_path):
    with Case(seed, tmp_path).shown_on_failure() as case:
        judge = etree.XMLSchema(etree.fromstring(Path(case.xsd).read_bytes()))
        found = run("check", "-s", case.xsd, "-d", case.load_xml, "--coverage")
        for each in found + run("check", "-s", case.xsd):
            if each["proof"]:
                judge.assertValid(etree.fromstring(each["proof"]))
        if all(each["severity"] != "error" for each in found):
            assert not run("diff", case.xsd, case.xsd, "-d", case.load_xml)
