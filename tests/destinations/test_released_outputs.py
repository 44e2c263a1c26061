"""What the first release stored still opens, and takes appends.

released/outputs.tar.xz was written by commit 8c893c2 with DuckDB 2.0, and must never be
made again by a later one. Its folder `described` has the outputs of
`rowmill load -s shop.xsd -d shop.load.xml first.xml` and, as order.parquet, of
`rowmill load -d flat.load.xml flat.xml`. `drafted` has the same without `-s` and `-d`.
"""

import shutil
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from lxml import etree

from loads import in_empty_folder, run  # noqa: F401

RELEASED = Path(__file__).parent / "released"
SHOP = ["-s", str(RELEASED / "shop.xsd"), "-d", str(RELEASED / "shop.load.xml")]
without_postgresql = pytest.mark.parametrize(
    "store", ["parquet", "sqlite", "duckdb"], indirect=True
)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(RELEASED / "outputs.tar.xz", folder, filter="data")
    return folder


def restore(store, folder):
    if store.kind == "parquet":
        shutil.copytree(folder / "tables", store.target)
        return
    if store.kind == "duckdb":
        pytest.importorskip("duckdb")
    shutil.copy(folder / f"shop.{store.kind}", store.target)


def next_month(sample, total):
    text = (RELEASED / sample).read_text().replace("2031-01", "2031-02")
    Path("next.xml").write_text(text.replace("30.75", total))
    return "next.xml"


@without_postgresql
@pytest.mark.parametrize(
    "way, total",
    [
        ("described", "31.75"),
        ("drafted", "31.755"),
        ("described", "0.12345678901234567891"),
    ],
)
def test_released_tables_take_an_append(outputs, store, way, total):
    restore(store, outputs / way)
    job = SHOP if way == "described" else []
    source = next_month("first.xml", total)
    run("load", *job, source, "-o", store.target, "--if-exists", "append")
    tables = store.tables()
    orders = sorted(tables["order"], key=lambda order: order["ID"])
    totals = [Decimal(order["total"]) for order in orders]
    assert totals == list(map(Decimal, ["30.75", "7.25", total, "7.25"]))
    for month, order in (1, orders[0]), (2, orders[2]):
        assert store.holds(order["placed"], datetime(2031, month, 2, 3, 4, 5, 0, UTC))
        assert store.holds(order["tag"], ["gift", "rush"])
    lines = [(line["PARENT_ID"], line["sku"]) for line in tables["order_line"]]
    assert sorted(lines) == list(zip([1, 1, 2, 3, 3, 4], "ABCABC", strict=True))


@pytest.mark.parametrize("way", ["described", "drafted"])
def test_a_released_parquet_file_takes_an_append(outputs, way):
    shutil.copy(outputs / way / "order.parquet", ".")
    job = ["-d", str(RELEASED / "flat.load.xml")] if way == "described" else []
    source = next_month("flat.xml", "0.125")
    run("load", *job, source, "-o", "order.parquet", "--if-exists", "append")
    stored = pq.read_table("order.parquet").to_pydict()
    assert stored["total"] == list(map(Decimal, ["30.75", "7.25", "0.125", "7.25"]))
    assert stored["tag"] == [["gift", "rush"], ["bulk"]] * 2
    assert stored["ID"] == [1, 2, 3, 4]


@without_postgresql
def test_released_tables_are_written_as_xml(outputs, store):
    restore(store, outputs / "described")
    run("write", *SHOP, store.target, "-o", "back.xml")
    shop = etree.parse("back.xml")
    assert shop.xpath("order[1]/line/sku/text()") == ["A", "B"]
    assert shop.xpath("order/total/text()") == ["30.75", "7.25"]
    assert shop.xpath("order/tag/text()") == ["gift", "rush", "bulk"]
