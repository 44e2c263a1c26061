"""`load --nested`."""

import json

import duckdb
import pyarrow.parquet as pq
import pytest

import rowmill
from cases import compiled, table
from nested_cases import KITS, XSD, log, order, orders
from rowmill.api import TableNotNested, WidenedColumn

SOURCE = log(order(1, 5, 6), '<order number="2"><tax rate="7"/></order>')
LINES = [{"sku": f"s{n}", "quantity": n, "made": None} for n in (5, 6)]
NESTED = [
    {"number": 1, "note": None, "lines": LINES, "taxes": []},
    {"number": 2, "note": None, "lines": [], "taxes": [{"rate": 7}]},
]


@pytest.fixture
def parser(tmp_path):
    return compiled(tmp_path, XSD, orders())


def stored(path):
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text().splitlines()))
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with duckdb.connect(path) as database:
        return database.sql("FROM orders").to_arrow_table().to_pylist()


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.duckdb"])
def test_each_destination_has_the_lists(parser, tmp_path, name):
    result = parser.load(SOURCE, tmp_path / name, nested=True)
    assert (result.rows, result.notices) == ({"orders": 2}, [])
    assert stored(tmp_path / name) == NESTED


def test_a_late_value_widens_a_column_inside_a_list(parser, tmp_path):
    fine = "<made>2020-01-01T00:00:00.000000001Z</made></line>"
    source = log(*[order(1, 5)] * 3000, order(2, 6).replace("</line>", fine))
    result = parser.load(source, tmp_path / "a.duckdb", nested=True)
    assert "orders.lines.made is stored as its exact text" in result.notices[-1]
    last = stored(tmp_path / "a.duckdb")[-1]
    assert last["lines"][0]["made"] == "2020-01-01T00:00:00.000000001+00:00"
    with pytest.warns(WidenedColumn):
        tables = parser.to_arrow(source, nested=True, block_size=9000)
    assert len(tables["orders"]) == 3001


def test_rejects(parser, tmp_path):
    source = SOURCE.replace(b"<log>", f"<log>{order(0, 1, 'x')}".encode())
    rejects = tmp_path / "rejects.jsonl"
    result = parser.load(source, tmp_path / "a.jsonl", nested=True, rejects=rejects)
    assert result.rejected == 1 and stored(tmp_path / "a.jsonl") == NESTED


@pytest.mark.parametrize(
    "output, options",
    [
        ("a.csv", {}),
        ("a.xlsx", {}),
        ("a.sqlite", {}),
        ("a", {"format": "csv"}),
        ("a.duckdb", {"if_exists": "append"}),
    ],
)
def test_elsewhere_it_is_refused_by_name(parser, tmp_path, output, options):
    with pytest.raises(ValueError, match="--nested"):
        parser.load("no such file", tmp_path / output, nested=True, **options)


def test_nested_tables_replace_flat_ones_and_take_no_flat_rows(parser, tmp_path):
    out = tmp_path / "out"
    parser.load(SOURCE, out)
    parser.load(SOURCE, out, nested=True, if_exists="replace")
    assert [path.name for path in out.glob("*.parquet")] == ["orders.parquet"]
    with pytest.raises(rowmill.DestinationError, match="loaded with --nested"):
        parser.load(log(order(3, 3)), out, if_exists="append")


def test_a_recursive_table_stays_a_table_that_joins(tmp_path):
    parts = table("parts", 'NODE="part"', 'ATTR="p"', children=KITS)
    parser = compiled(
        tmp_path,
        None,
        orders(table("lines", 'NODE="line"', 'ATTR="n"', children=parts)),
    )
    source = log(
        '<order><line n="a"/><line n="b"><part><kit><part/></kit></part></line></order>'
    )
    with pytest.warns(TableNotNested, match="parts, kits stay tables"):
        tables = parser.to_arrow(source, nested=True)
    assert tables["orders"]["lines"].to_pylist() == [
        [{"n": "a", "ID": 1}, {"n": "b", "ID": 2}]
    ]
    assert tables["parts"]["PARENT_ID"].to_pylist() == [2, None]
    result = parser.load(source, tmp_path / "a.duckdb", nested=True)
    assert result.rows == {"orders": 1, "parts": 2, "kits": 1}


@pytest.mark.parametrize(
    "limit, message",
    [
        ("MOST_LEVELS", "deep"),
        ("MOST_COLUMNS", "columns"),
        ("MOST_WAITING_BYTES", "1 GB"),
    ],
)
def test_past_a_limit_it_is_refused(parser, monkeypatch, limit, message):
    monkeypatch.setattr(f"rowmill.arrow.nesting.{limit}", 0)
    with pytest.raises(rowmill.DestinationError, match=message):
        parser.to_arrow(SOURCE, nested=True)


@pytest.mark.parametrize("name", ["a.parquet", "a.duckdb"])
def test_the_deepest_lists_can_be_read_back(tmp_path, name):
    inner = ""
    for n in range(24):
        inner = table(f"t{n}", 'NODE="t"', 'NODE="v" LIST="true"', children=inner)
    source = log("<order>", "<t>" * 24, "<v>deep</v>", "</t>" * 24, "</order>")
    compiled(tmp_path, None, orders(inner)).load(source, tmp_path / name, nested=True)
    assert "{'v': ['deep']}" in str(stored(tmp_path / name))
