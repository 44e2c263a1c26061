"""Decimals with open digits can be computed with, and an append widens a stored column."""

from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import rowmill
from cases import compiled, descriptor, element, saved, schema, table
from loads import in_empty_folder, load, orders, run, values  # noqa: F401

LINES = schema(element("log", element("l*", "q:decimal", "p:decimal", "n:long")))


def lines(*pairs):
    rows = (f"<l><q>{q}</q><p>{p}</p><n>1000</n></l>" for q, p in pairs)
    return f"<log>{''.join(rows)}</log>".encode()


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize(
    "pairs",
    [
        [("10", "10.5"), ("2.5", "19.99")],
        [("99999.9", "99999.99"), ("0.5", "0.1")],
        [("1200", "499999999.95"), ("2.5", "10.2")],
        [("1000000", "2500000.5"), ("0.5", "0.24")],
        [("0.12345678", "65000"), ("2.5", "0.5")],
    ],
)
def test_open_decimals_can_be_computed_with(pairs, has_schema):
    duckdb, _, polars = map(pytest.importorskip, ["duckdb", "pandas", "polars"])
    source = saved(Path(), "in.xml", lines(*pairs))
    known = {"schema": saved(Path(), "s.xsd", LINES)}
    parser = rowmill.compile(**known if has_schema else {"samples": [source]})
    numbers = [(Decimal(q), Decimal(p)) for q, p in pairs]
    wanted = [(q + p, p - q, q * p, p * 1000) for q, p in numbers]
    rows = duckdb.from_arrow(parser.to_arrow(source)["l"])
    assert rows.select("q + p, p - q, q * p, p * n").fetchall() == wanted
    for frame in parser.to_pandas(source)["l"], parser.to_polars(source)["l"]:
        q, p, n = frame["q"], frame["p"], frame["n"]
        assert list(zip(q + p, p - q, q * p, p * n, strict=True)) == wanted
        assert p.sum() == sum(price for _, price in numbers)


@pytest.mark.parametrize(
    "facet, text, digits",
    [
        ("", "-99999.9999", (18, 4)),
        ("", "100000.5", (18, 2)),
        ("", "0.123456", (18, 6)),
        ("", "48.1234567890123456", (19, 16)),
        ("", "1" * 19 + "." + "1" * 18, (37, 18)),
        ('<xs:fractionDigits value="2"/>', "1.5", (18, 2)),
        ('<xs:fractionDigits value="2"/>', "1" * 30, (38, 2)),
        ('<xs:fractionDigits value="10"/>', "1.5", (18, 4)),
        ('<xs:totalDigits value="5"/><xs:fractionDigits value="4"/>', "1.5", (9, 4)),
    ],
)
@pytest.mark.filterwarnings("error::rowmill.api.WidenedColumn")
def test_the_type_suits_the_values_without_a_notice(tmp_path, facet, text, digits):
    type_ = f'<xs:restriction base="xs:decimal">{facet}</xs:restriction>'
    v = f'<xs:element name="v" maxOccurs="9"><xs:simpleType>{type_}</xs:simpleType></xs:element>'
    mapping = descriptor(table("t", 'NODE="v"', 'NAME="v"'))
    parser = compiled(tmp_path, schema(element("log", v)), mapping)
    stored = parser.to_arrow(f"<log><v>{text}</v></log>".encode())["t"]["v"]
    assert stored.type == pa.decimal128(*digits)
    assert stored.to_pylist() == [Decimal(text)]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_an_inferred_decimal_keeps_its_zeros(database):
    saved(Path(), "in.xml", "<r><x><v>1.10</v></x><x><v>2.00</v></x></r>")
    run("load", "in.xml", "-o", database.target)
    assert [str(row[0]) for row in database.tuples("x")] == ["1.10", "2.00"]


@pytest.mark.parametrize(
    "first_type, first, second_type, second",
    [
        ("decimal", "99999.5", "decimal", "0.123456789012"),
        ("decimal", "0.12345678", "decimal", "1" * 25),
        ("decimal(3,1)", "12.5", "decimal(6,3)", "123.456"),
        ("integer", "1", "integer", str(10**30)),
        ("integer", str(2**63 - 1), "decimal", "0.5"),
    ],
)
def test_an_append_widens_a_parent(store, first_type, first, second_type, second):
    def append(type_, value, status=0):
        tables = orders(f'ATTR="v" TYPE="{type_}"')
        load(store, tables, f'<o v="{value}"><l>{value}</l></o>', status=status)

    append(first_type, first)
    if (store.kind, first_type) == ("sqlite", "integer"):  # it can alter no column
        return append(second_type, second, status=1)
    append(second_type, second)
    stored = [Decimal(row[1]) for row in store.tuples("orders")]
    assert stored == [Decimal(first), Decimal(second)]
    joined = [(row["sku"], row["PARENT_ID"]) for row in store.tables()["lines"]]
    assert joined == [(first, 1), (second, 2)]


def test_an_append_widens_a_list(store):
    tables = table("t", 'NODE="o"', 'NODE="v" TYPE="decimal" LIST="true"')
    for text in "1.5", "0.1234567":
        load(store, tables, f"<o><v>{text}</v></o>")
    first, second = (row[0] for row in store.tuples("t"))
    assert store.holds(first, [Decimal("1.5")])
    assert store.holds(second, [Decimal("0.1234567")])


@pytest.mark.parametrize("store", ["parquet", "duckdb"], indirect=True)
@pytest.mark.parametrize(
    "type_, first, second",
    [
        ("decimal", "1" * 30, "0." + "1" * 16),
        ("datetime", "9999-01-01T00:00:00", "2031-01-01T00:00:00.000000001"),
    ],
)
def test_no_stored_value_is_given_up_for_a_new_one(store, type_, first, second):
    load(store, values(type_), f"<v>{first}</v>")
    before = store.tables()
    assert "cannot append" in load(store, values(type_), f"<v>{second}</v>", status=1)
    assert store.tables() == before


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
def test_widening_in_duckdb_keeps_keys_indexes_and_comments(database):
    tables = orders('ATTR="v" TYPE="decimal"')
    load(database, tables, '<o v="1.5"><l>a</l></o>')
    database.run("""
        CREATE TABLE "odd notes" (line BIGINT REFERENCES lines (ID), note TEXT DEFAULT 'x');
        INSERT INTO "odd notes" VALUES (1, 'late');
        CREATE INDEX by_n ON orders (n); CREATE INDEX by_sku ON lines (sku);
        COMMENT ON COLUMN lines.sku IS 'Ann''s'; COMMENT ON TABLE lines IS 'sold'
    """)

    def catalog():
        with database.connected() as connection:
            return connection.sql("""
                SELECT sql FROM duckdb_indexes()
                UNION SELECT comment FROM duckdb_columns() WHERE table_name = 'lines'
                UNION SELECT concat(sql, comment) FROM duckdb_tables()
                WHERE table_name != 'orders' ORDER BY 1
            """).fetchall()

    before = catalog()
    load(database, tables, '<o v="0.1234567"><l>b</l></o>')
    assert catalog() == before
    assert database.tuples("odd notes") == [(1, "late")]
    with pytest.raises(Exception, match="(?i)constraint"):
        database.run("INSERT INTO lines VALUES ('x', 9, 9)")
