"""A load without a descriptor samples the end of a large file along with its start."""

import gzip

import pyarrow.parquet as pq
import pytest

import rowmill
from cases import saved
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from rowmill.loading.options import LoadOptions
from rowmill.loading.summary import NoProgress
from rowmill.running import run_load

RECORD = f'<x n="1"><note>{"n" * 2000}</note></x>\n'
RECORDS = RECORD * 800
TOTAL = '<p:total currency="EUR">12.50</p:total>'


def document(records=RECORDS, trailer=TOTAL):
    return (
        f'<r xmlns="urn:r" xmlns:p="urn:p"><body><xs>{records}</xs>{trailer}</body></r>'
    )


class Passes(NoProgress):
    def __init__(self):
        self.activities = []

    def begin(self, activity, total):
        self.activities.append(activity)


def stored(folder):
    return {file.name: pq.read_table(file) for file in folder.glob("[!_]*.parquet")}


def passes_of_load(source, folder):
    """The tables must be those of a draft from all of the input."""
    passes, output = Passes(), LoadOptions(str(folder / "out"))
    run_load(Compiler(CompileOptions()), source, output, passes)
    rowmill.load(source, folder / "whole", samples=source)
    assert stored(folder / "out") == stored(folder / "whole") != {}
    return passes.activities


@pytest.mark.parametrize(
    "text",
    [
        document(),
        document(trailer=f'<sum note="a > b/"><![CDATA[1 < 2]]></sum><end/>{TOTAL}'),
        document(RECORDS + RECORD.replace("nn", "n" * 100)),
        document(RECORDS + RECORD.replace("nn", "n" * 100), trailer=""),
        document(RECORDS + f"<!-- {'<old>1</old>' * 9000} -->", trailer=""),
        document(RECORDS + f"<?old {'<old>1</old>' * 9000} ?>", trailer=""),
        document(
            f"{RECORDS}<x n='2'><note><![CDATA[{'<b/>' * 20_000}]]></note></x>", ""
        ),
    ],
    ids=["total", "odd", "long", "long last", "comment", "instruction", "CDATA"],
)
def test_the_input_is_loaded_once_and_no_column_is_made_up(tmp_path, text):
    passes = passes_of_load(saved(tmp_path, "in.xml", text), tmp_path)
    assert passes.count("Loading") == 1


def test_a_record_is_not_taken_to_have_the_namespaces_of_the_first(tmp_path):
    first, last = (f'<x xmlns:q="urn:{n}">' for n in ("first", "last"))
    records = f"{first}<q:a>{'a' * 2000}</q:a></x>" * 800
    records += f"{last}{'<q:b>1</q:b>' * 9000}</x>"
    passes_of_load(saved(tmp_path, "in.xml", document(records)), tmp_path)


def test_a_compressed_file_is_read_again_for_its_trailer(tmp_path):
    source = tmp_path / "in.xml.gz"
    source.write_bytes(gzip.compress(document().encode()))
    assert passes_of_load(source, tmp_path).count("Loading") == 2


def test_a_file_whose_end_was_sampled_is_known_by_all_of_its_content(tmp_path):
    source = saved(tmp_path, "in.xml", document())
    rowmill.load(source, tmp_path / "out")
    assert rowmill.load(source, tmp_path / "out", if_exists="append").skipped
    middle = RECORD * 700 + RECORD.replace('"1"', '"2"') + RECORD * 99
    other = saved(tmp_path, "other.xml", document(middle))
    assert rowmill.load(other, tmp_path / "out", if_exists="append").loaded
