"""Each feature gives the rows and notices of one process, or is refused. Needs no Spark."""

import io

import pyarrow.parquet as pq
import pytest

import rowmill
from cases import descriptor, saved, table
from rowmill import ParseError
from rowmill.compiler.options import CompileOptions
from spark_cases import (
    KEYED,
    OWN,
    UNDER_A_ROOT,
    XSD,
    InProcess,
    job_in,
    load_with,
    log,
    order,
    renumbered,
    stored,
)

NOTES = {n: order(n, "<note>a</note>") for n in range(0, 300, 7)}
NUMBERS = table("orders", 'NODE="order"', 'ATTR="number"')


def enveloped(*bodies):
    return f"<Envelope><Header>h</Header><Body>{''.join(bodies)}</Body></Envelope>"


def tasks_for(folder, texts, load, schemas=(XSD,), **more):
    """How many there were, and the notices, once all has proved to be as in one process."""
    files = [saved(folder, f"{n}.xsd", text) for n, text in enumerate(schemas)]
    more |= {"schema": files, "descriptor": saved(folder, "load.xml", load)}
    paths = [saved(folder, f"{n}.xml", text) for n, text in enumerate(texts)]
    cluster = InProcess()
    summary = load_with(cluster, CompileOptions(**more), paths, folder / "a", 4000)
    assert summary.result() == rowmill.load(paths, folder / "b", **more)
    assert renumbered(stored(folder / "a"), summary.tables) == stored(folder / "b")
    return cluster.rounds[-1], summary.notices


def test_unmapped_paths_are_counted_over_all_tasks(tmp_path):
    load = descriptor(NUMBERS, root='NODE="log" UNMAPPED="warn"')
    tasks, notices = tasks_for(tmp_path, [log(odd=NOTES), log(8, NOTES)], load)
    assert tasks > 3
    assert "no column takes /log/order/note (45 times)" in notices
    assert "no column takes /log/shop (2 times)" in notices


def test_repairs_are_counted_over_all_tasks(tmp_path):
    texts = [log(odd={9: order(9, "<note>a & b</note>")})] * 2
    found = tasks_for(tmp_path, texts, UNDER_A_ROOT, repair=True)
    assert found == (2, ["repaired 2 bare &"])


@pytest.mark.parametrize("count", [1, 3])
def test_an_envelope(tmp_path, count):
    load = KEYED.replace('NODE="log"', 'NODE="log" ENVELOPE="Envelope/Body"')
    documents = (log(start=300 * n).replace("Süd", str(n)) for n in range(count))
    tasks, _ = tasks_for(tmp_path, [enveloped(*documents), log(3, start=-3)], load)
    assert tasks > 2


def test_several_schemas(tmp_path):
    own = 'targetNamespace="urn:v2" elementFormDefault="qualified" xmlns:xs'
    later = XSD.replace('name="note"', 'name="remark"').replace("xmlns:xs", own)
    load = descriptor(table("orders", 'NODE="order"', *OWN, 'NODE="remark"'))
    texts = [log(odd=NOTES)] * 2
    texts[1] = (
        texts[1].replace("note>", "remark>").replace("<log", '<log xmlns="urn:v2"')
    )
    assert tasks_for(tmp_path, texts, load, (XSD, later))[0] > 4


@pytest.mark.parametrize("node, is_cut", [(".", True), ("..", False)])
def test_an_elements_own_text(tmp_path, node, is_cut):
    column = f'NODE="{node}" META="text" NAME="stray"'
    load = descriptor(table("orders", 'NODE="order"', 'ATTR="number"', column))
    text = log(odd={100: order(100, "inner"), 200: "outer"})
    assert (tasks_for(tmp_path, [text], load, ())[0] > 1) == is_cut


def test_snake_names(tmp_path):
    text = log().replace("order", "SalesOrder").replace("sku", "StockUnit")
    assert tasks_for(tmp_path, [text], None, (), names="snake")[0] > 1
    assert "stock_unit" in str(stored(tmp_path / "a"))


def test_compression(tmp_path):
    job, path = job_in(tmp_path, XSD, KEYED), saved(tmp_path, "a.xml", log())
    load_with(InProcess(), job, [path], tmp_path / "out", 9000, compression="gzip")
    footers = map(pq.read_metadata, tmp_path.glob("out/*/part-*"))
    assert {each.row_group(0).column(0).compression for each in footers} == {"GZIP"}


@pytest.mark.parametrize(
    "options, named",
    [
        ({"if_exists": "merge"}, "--if-exists merge"),
        ({"format": "csv"}, "--format"),
        ({"threads": 2}, "--threads"),
        ({"engine": "machine"}, "--engine"),
        ({"cells": "xml"}, "--cells"),
    ],
)
def test_options_that_spark_lacks_are_refused(tmp_path, options, named):
    with pytest.raises(ValueError, match=f"{named} does not go with --spark"):
        rowmill.load("missing.xml", tmp_path / "out", spark="local", **options)


def test_inputs_that_tasks_cannot_open_are_refused_unread(tmp_path):
    pytest.importorskip("pyspark")
    stream = io.BytesIO(b"<log/>")
    for source in "-", stream, b"<log/>", "ftp://me:secret@127.0.0.1/a.xml":
        with pytest.raises(ParseError, match="every executor can open") as raised:
            rowmill.load(source, tmp_path / "out", spark="local")
        assert "secret" not in str(raised.value)
    assert not stream.tell()
