"""Data frames, Arrow readers and Excel workbooks."""

import os
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from cases import compiled, descriptor, element, schema, table
from rowmill.api import WidenedColumn
from rowmill.destinations import DestinationError, open_destination
from rowmill.runtime.tables import Table

BIG = 2**53 + 1
ORDERS = f"""<log><o><n>{BIG}</n><l price="0.1"/><l price="0.2"/></o>
<o><tag>x</tag><l price="7"/></o></log>""".encode()


@pytest.fixture
def parser(tmp_path):
    line = element("l*", attributes=["price:decimal"])
    xsd = schema(element("log", element("o*", "n:integer?", "tag*", line)))
    lines = table("lines", 'NODE="l"', 'ATTR="price"')
    orders = table("orders", 'NODE="o"', 'NODE="n"', 'NODE="tag"', children=lines)
    return compiled(tmp_path, xsd, descriptor(orders))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_data_frames_keep_integers_with_nulls_and_decimals(parser, library):
    pytest.importorskip(library)
    frames = getattr(parser, f"to_{library}")(ORDERS)
    assert frames["orders"]["n"][0] == BIG
    assert frames["orders"]["tag"].to_list() == [[], ["x"]]
    assert frames["lines"]["price"].sum() == Decimal("7.3")


def test_duckdb_joins_readers_as_often_as_asked(parser):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect() as connection:
        for name, reader in parser.to_readers(ORDERS).items():
            connection.register(name, reader)
        query = "SELECT n, sum(price) FROM orders o JOIN lines ON PARENT_ID = o.ID"
        for _ in range(2):
            found = connection.sql(f"{query} GROUP BY n ORDER BY n").fetchall()
            assert found == [(BIG, Decimal("0.3")), (None, 7)]


def test_a_reader_has_one_schema_though_a_late_value_widens_it(parser):
    source = f"<log>{'<o><n>1</n></o>' * 99}<o><n>{10**30}</n></o></log>".encode()
    with pytest.warns(WidenedColumn) as caught:
        readers = parser.to_readers(source, block_size=300)
    assert caught[0].filename == __file__
    assert readers["orders"].reader().read_all()["n"].to_pylist() == [1] * 99 + [10**30]
    assert pa.table(readers["lines"]).num_rows == 0


def workbook(folder, *tables):
    openpyxl = pytest.importorskip("openpyxl")
    pytest.importorskip("xlsxwriter")
    with open_destination(str(folder / "out.xlsx")) as destination:
        for name, columns in tables:
            about = Table(name, tuple, tuple(columns), (), "", None, {})
            destination.write(about, pa.record_batch(columns))
    return openpyxl.load_workbook(folder / "out.xlsx")


def test_text_stays_text_in_excel(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "http://a.example", " é\n😀 ", "<r><t>&x</t></r>"]
    cells = workbook(tmp_path, ("t", {"=v": texts}))["t"]["A"]
    assert [(c.value, c.data_type) for c in cells] == [(t, "s") for t in ["=v", *texts]]


def test_what_excel_would_round_is_text(tmp_path):
    noon = datetime(2024, 2, 29, 12)
    pairs = [
        (12, 12),
        (BIG, str(BIG)),
        (Decimal("19.90"), 19.9),
        (Decimal("0.1234567890123456"), "0.1234567890123456"),
        (0.1 + 0.2, "0.30000000000000004"),
        (float("nan"), "NaN"),
        (float("inf"), "INF"),
        (False, False),
        (date(2024, 2, 29), datetime(2024, 2, 29)),
        (date(1899, 1, 1), "1899-01-01"),
        (noon, noon),
        (noon.time(), noon.time()),
        (noon.replace(microsecond=1), "2024-02-29T12:00:00.000001"),
        (noon.replace(tzinfo=UTC), "2024-02-29T12:00:00+00:00"),
        ([1, 2], "[1,2]"),
    ]
    columns = {f"c{n}": [None, given] for n, (given, _) in enumerate(pairs)}
    _, nulls, row = workbook(tmp_path, ("t", columns))["t"].values
    assert set(nulls) == {None}
    assert list(row) == [expected for _, expected in pairs]


def test_every_table_gets_a_sheet_of_its_own(tmp_path):
    names = ["a", "A", "x" * 40, "x" * 41, "a/b", "[a]", "'a'", "History", "😀" * 20]
    book = workbook(tmp_path, *((name, {"v": [name]}) for name in names))
    assert [sheet["A2"].value for sheet in book] == names


@pytest.mark.parametrize(
    "values, message",
    [(pa.nulls(1 << 20, pa.int8()), "more rows"), (["😀" * 16384], "t.v, row 1,")],
)
def test_excels_limits_are_refused(tmp_path, values, message):
    with pytest.raises(DestinationError, match=message):
        workbook(tmp_path, ("t", {"v": values}))
    assert not os.listdir(tmp_path)
