"""Empty and alternating elements give the same tables wherever they stand in the input."""

import random

import pyarrow.parquet as pq
import pytest

import rowmill
from cases import saved
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from rowmill.formats.base import Format
from rowmill.loading.options import LoadOptions
from rowmill.running import run_load

XSI = "http://www.w3.org/2001/XMLSchema-instance"
USUAL = '<o><w k="1"><v>1</v></w><a>1</a><a>2</a><b>x</b><b>y</b></o>\n'
ENGINES = ["machine", "patterns", "scanner"]


@pytest.fixture(autouse=True)
def small_first_sample(monkeypatch):
    monkeypatch.setattr(Format, "first_sample", 20_000)


def stored(folder):
    return {f.stem: pq.read_table(f) for f in folder.glob("[!_]*.parquet")}


def tables_of(folder, records, **options):
    """They must be those of a draft from all of the input."""
    source = saved(folder, "in.xml", f'<r xmlns:xsi="{XSI}">{records}</r>')
    rowmill.load(source, folder / "out", **options)
    rowmill.load(source, folder / "whole", samples=source)
    assert stored(folder / "out") == stored(folder / "whole")
    return stored(folder / "out")


def amid_usual(record, usual=USUAL):
    """Beyond both the first sample and the one from the end."""
    return usual * 2500 + record + usual * 1300


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "empty",
    ["<w/>", "<w></w>", "<w >\n </w>", '<w xmlns:p="u"/>', '<w xsi:nil="true"/>'],
)
def test_a_late_empty_element_is_told_from_an_absent_one(tmp_path, engine, empty):
    usual = USUAL + '<o><w k="2"/></o><o><w><v>3</v></w></o><o><w k="4"></w></o><o/>'
    records = amid_usual(f"<o>{empty}</o>", usual)
    present = tables_of(tmp_path, records, engine=engine)["o"]["w"].to_pylist()
    assert present[12_499:12_501] == [False, True]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("rejects", [False, True])
def test_late_alternating_elements_keep_their_order(tmp_path, engine, rejects):
    usual = USUAL + "<o><b>y</b><b>z</b><a>1</a></o>" * rejects
    records = amid_usual("<o><a>7</a><b>late</b><a>8</a></o>", usual)
    bad = tmp_path / "bad.jsonl" if rejects else None
    rows = tables_of(tmp_path, records, engine=engine, rejects=bad)["o_b"].to_pylist()
    assert [row["position"] for row in rows if row["b"] == "late"] == [2]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("run", [1, 30_000])
def test_records_that_alternate_late_keep_their_order(tmp_path, engine, run):
    a, b = '<a n="1"/>\n', '<b n="2"/>\n'
    tables = tables_of(tmp_path, a * 30_000 + b * run + a + b * 30_000, engine=engine)
    assert tables["a"]["position"][-1].as_py() == 30_001 + run


@pytest.mark.parametrize("engine", ["patterns", "scanner"])
def test_the_lanes_still_take_what_is_as_sampled(tmp_path, engine):
    records = amid_usual('<o><w k="2"/><b>y</b></o>' * 3000) + '<p n="1"/>' * 9000
    source = saved(tmp_path, "in.xml", f"<r>{records}</r>")
    options = LoadOptions(str(tmp_path / "out"), engine=engine)
    shares = run_load(Compiler(CompileOptions()), source, options).engine_bytes
    assert shares[engine] > 0.9 * source.stat().st_size


def test_an_append_notices_a_late_empty_element(tmp_path):
    for name, records in ("a.xml", USUAL * 2), ("b.xml", amid_usual("<o><w/></o>")):
        source = saved(tmp_path, name, f"<r>{records}</r>")
        rowmill.load(source, tmp_path / "out", if_exists="append")
    assert stored(tmp_path / "out")["o"]["w"][2502].as_py() is True


@pytest.mark.parametrize("seed", range(12))
def test_any_late_order_of_known_elements(tmp_path, seed):
    chance = random.Random(seed)
    children = ["<a>1</a>", "<b>x</b>", '<c n="1"/>', "<d><e>1</e></d>"]

    def record(is_sorted):
        own = chance.choices(children, k=chance.randrange(8))
        own = sorted(own) if is_sorted else own
        wrapped = f"<w>{''.join(own)}</w>" if own or not is_sorted else ""
        return f"<o>{wrapped}</o>\n"

    usual = "".join(record(True) for _ in range(100))
    late = "".join(record(False) + usual * 3 for _ in range(chance.randrange(1, 4)))
    tables_of(tmp_path, usual * 40 + late + usual * 15, engine=ENGINES[seed % 3])
