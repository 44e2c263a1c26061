"""Random schemas, descriptors and documents: every engine gives the oracle's rows."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import xmlschema
from lxml import etree

from random_cases.cases import Case, first_case, seeds
from random_cases.engines import (
    FORMS,
    Refusal,
    Way,
    agreed_outcome,
    assert_same,
    compiled,
    exact,
    generated_module,
    outcome,
    ways,
)
from random_cases.mappings import Mapper
from random_cases.oracle import Refused

NOT_DATA = rb"(?s)\xef\xbb\xbf|<\?xml.*?\?>|<!--.*?-->|\s"


def assert_as_oracle(case, got):
    try:
        wanted = exact(case.oracle().tables)
    except Refused as why:
        assert isinstance(got, Refusal), f"loaded, although {why}"
        is_expected = any(fault.is_reported_by(got) for fault in why.faults)
        assert is_expected, f"{got}, but the oracle has {why}"
    else:
        assert_same(got, wanted, "against the oracle")


def has_rows_or_faults(case):
    return case.has_rows() or case.is_refused()


def with_lists_forbidden(case):
    """Tell the columns that would be lists to hold one value."""
    for table in case.descriptor.walk():
        for column in table.columns:
            if column.is_list and not column.map_key and column.meta is None:
                column.says_list = False
    case.save("load.xml", str(case.descriptor).encode())
    return case.is_refused()


def with_keys_repeated(case):
    """Give the documents a second time, spelled in another way."""
    if not case.has_rows():
        return False
    case.documents |= case.spell("again")
    case.inputs = list(case.documents)
    return case.is_refused()


def suits_the_scanner(case):
    """It declines mixed content, and a column within an element that is taken whole."""
    if b"mixed" in case.files["schema.xsd"] or b'"xml"' in case.files["load.xml"]:
        return False
    case.documents = case.spell("input", ordinary=True)
    return case.has_rows()


@pytest.mark.parametrize("seed", seeds(30))
def test_the_generators_make_valid_documents(seed, tmp_path):
    with Case(seed, tmp_path, valid=True).shown_on_failure() as case:
        schema = etree.XMLSchema(file=case.xsd)
        for document in case.documents.values():
            # libxml2 refuses some valid content of repeated choices within choices.
            if not schema.validate(etree.fromstring(document)):
                xmlschema.validate(io.BytesIO(document), case.xsd)


@pytest.mark.parametrize("seed", seeds(120))
def test_engines_give_the_oracles_rows(seed, tmp_path):
    with first_case(has_rows_or_faults, seed, tmp_path).shown_on_failure() as case:
        parser = compiled(case)
        assert_as_oracle(case, agreed_outcome(parser, case.inputs, case.block_sizes()))


@pytest.mark.parametrize("seed", seeds(12))
@pytest.mark.parametrize("spoil", [with_lists_forbidden, with_keys_repeated])
def test_engines_report_the_oracles_fault(spoil, seed, tmp_path):
    """A file has several here. Which of them is met first can depend on the block size."""
    with first_case(spoil, seed, tmp_path).shown_on_failure() as case:
        parser = compiled(case)
        for way in ways(case.block_sizes()):
            assert_as_oracle(case, outcome(parser, case.inputs, way))


@pytest.mark.parametrize("seed", seeds(30))
def test_unmapped_data_is_refused_and_nothing_else_is(seed, tmp_path):
    with Case(seed, tmp_path, Mapper.of_everything).shown_on_failure() as case:
        parser = compiled(case)
        assert_as_oracle(case, agreed_outcome(parser, case.inputs, case.block_sizes()))


@pytest.mark.parametrize("seed", seeds(40))
def test_the_scanner_takes_ordinary_documents(seed, tmp_path, monkeypatch):
    # These are too short to pay for learning their many random spellings.
    monkeypatch.setattr(
        "rowmill.runtime.xml.allowance.Allowance.is_spent", lambda _: False
    )
    with first_case(suits_the_scanner, seed, tmp_path).shown_on_failure() as case:
        parser, way = compiled(case), Way("to_arrow", "scanner")
        for path, document in case.documents.items():
            wanted = exact(case.oracle({path: document}).tables)
            assert_same(outcome(parser, path, way), wanted, "against the oracle")
            body = len(re.sub(NOT_DATA, b"", document))
            assert parser.engine_bytes.get("scanner", 0) >= body


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize(
    "suits", [Case.has_rows, with_lists_forbidden, with_keys_repeated]
)
def test_every_form_of_module_gives_the_oracles_rows_or_fault(suits, seed, tmp_path):
    with first_case(suits, seed, tmp_path).shown_on_failure() as case:
        parser = compiled(case)
        reading = [way for way in ways(case.block_sizes()) if way.method == "read"]
        document = next(iter(case.documents.values()))
        cut_short = document[: len(document) * 2 // 3]
        refusal = outcome(parser, cut_short, reading[0])
        for form in FORMS:
            with generated_module(case, form, tmp_path) as module:
                for way in reading:
                    assert_as_oracle(case, outcome(module, case.inputs, way))
                assert_same(outcome(module, cut_short, reading[0]), refusal, form)


def test_the_scanner_stays_within_its_arrays(tmp_path):
    tests = (
        f"{__file__}::test_engines_give_the_oracles_rows",
        str(Path(__file__).with_name("test_damage.py")),
    )
    settings = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "numba")}
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            f"--basetemp={tmp_path / 'cases'}",
            *tests,
        ],
        env={"ROWMILL_SEEDS": "500:512"} | os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
