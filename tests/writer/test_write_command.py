"""`rowmill write`, from each kind of input."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest
from lxml import etree

import rowmill
from cases import command, element, saved, schema

EXAMPLE = Path(__file__).parents[2] / "generated_examples" / "catalog"
PAYMENTS = Path(__file__).parents[2] / "benchmarks" / "written" / "payments"
COMPILE = "-s", EXAMPLE / "catalog.xsd", "-d", EXAMPLE / "catalog.load.xml"
TABLES, QUERY, EXPECTED = (
    (EXAMPLE / name).read_text() for name in ("tables.sql", "query.sql", "catalog.xml")
)
NAMES = "SKU", "title", "barcode", "units", "vendor", "price"
UNSORTED = [
    (10, "Nuts & bolts", "0401", 50, "Harbour Tools", "3.20"),
    (20, "Wood glue", "0777", None, "Harbour Tools", "6.50"),
    (10, "Nuts & bolts", "0402", 500, None, None),
    (30, "Sandpaper", None, None, None, None),
    (10, "Nuts & bolts", "0401", 50, "Northern Fixings", "2.95"),
]
HEADER = ",".join(NAMES)


def write(*arguments):
    return command("write", *COMPILE, *arguments)


def test_csv_as_a_spreadsheet_saves_it(tmp_path):
    lines = (
        ";".join(str(v or "").replace(".", ",") for v in row)
        for row in (NAMES, *UNSORTED)
    )
    path = saved(tmp_path, "rows.csv", "\ufeff" + "\r\n".join(lines) + "\r\n;;;;;\r\n")
    assert write(path, "--decimal-comma").stdout == EXPECTED


def test_csv_with_unnamed_empty_columns_and_a_line_of_spaces(tmp_path):
    lines = [",".join(str(v or "") for v in row) + ",," for row in (NAMES, *UNSORTED)]
    lines.insert(2, "  ")
    assert write(saved(tmp_path, "rows.csv", "\n".join(lines))).stdout == EXPECTED


def test_csv_tells_empty_text_from_null(tmp_path):
    text = f'{HEADER}\n1,"",,,,\n2,"é,"",\n",,,,\n'
    done = write(
        saved(tmp_path, "rows.csv", text.encode("cp1252")), "--input-encoding", "cp1252"
    )
    assert [p[0].text for p in etree.fromstring(done.stdout.encode())] == [
        None,
        'é,",\n',
    ]


def test_json_lines(tmp_path):
    rows = ({k: v for k, v in zip(NAMES, row, strict=True) if v} for row in UNSORTED)
    path = saved(tmp_path, "rows.jsonl", "\n".join(map(json.dumps, rows)))
    assert write(path).stdout == EXPECTED


def test_a_json_key_may_come_late_but_must_come(tmp_path):
    lines = [json.dumps({"sku": n, "title": "t"}) for n in range(5000)]
    path = saved(tmp_path, "rows.jsonl", "\n".join(lines))
    assert "lacks barcode" in write(path).stderr
    lines.append(
        json.dumps(dict(zip(NAMES, (4999, "t", "7", 1, "v", 2.5), strict=True))).lower()
    )
    path.write_text("\n".join(lines))
    root = etree.fromstring(write(path).stdout.encode())
    assert len(root) == 5000 and root[-1].findtext(".//{*}price") == "2.5"
    path.write_text('{"sku": 1, "title": "a", "title" : "b"}')
    assert "rows.jsonl:1: not JSON: an object repeats a key" in write(path).stderr


def test_payments_get_their_counts_and_sums(tmp_path):
    files = "-s", f"{PAYMENTS}.xsd", "-d", f"{PAYMENTS}.load.xml"
    lines = ["batch,due,reference,currency,amount,booked,name,town,iban,note"]
    lines += (
        f"B{n % 2},2031-01-0{1 + n % 2},R{n},EUR,{n}.10,2030-12-31,A & B,,DE00123,"
        for n in range(5)
    )
    done = command("write", *files, saved(tmp_path, "rows.csv", "\n".join(lines)))
    root = etree.fromstring(done.stdout.encode())
    etree.XMLSchema(file=files[1]).assertValid(root)
    assert root.xpath("batch/count/text()") == ["3", "2"]
    assert root.xpath("batch/sum/text()") == ["6.30", "4.20"]


def test_parquet(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = dict(zip(NAMES, zip(*UNSORTED, strict=True), strict=True))
    columns["price"] = [text and Decimal(text) for text in columns["price"]]
    pq.write_table(pa.table(columns), tmp_path / "rows.parquet")
    assert write(tmp_path / "rows.parquet").stdout == EXPECTED


def test_a_parquet_column_that_python_cannot_hold(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    text, path = pa.string(), tmp_path / "rows.parquet"
    for title in (
        pa.array([[("a", "1"), ("a", "2")]], pa.map_(text, text)),
        pa.array([[(["a"], "1")]], pa.map_(pa.list_(text), text)),
        pa.array([1], pa.timestamp("us", "Nowhere/Land")),
    ):
        pq.write_table(pa.table(dict.fromkeys(NAMES, [1]) | {"title": title}), path)
        assert write(path).stderr.startswith("error: column title: its values cannot")


def test_sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.executescript(TABLES)
    assert write(path, "--query", QUERY).stdout == EXPECTED
    assert "twice" in write(path, "--query", "SELECT * FROM product, pack").stderr
    assert "give --query" in write(path).stderr
    assert "readonly" in write(path, "--query", "DELETE FROM offer").stderr


def test_duckdb(tmp_path):
    with pytest.importorskip("duckdb").connect(
        path := tmp_path / "shop.db"
    ) as database:
        database.execute(TABLES)
    assert write(path, "--query", QUERY).stdout == EXPECTED


def test_postgresql(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as database:
        database.execute(TABLES)
    assert write(postgres_url, "--query", QUERY + ";").stdout == EXPECTED
    done = write(postgres_url, "--query", "SELECT nothing")
    assert done.returncode == 1 and "s3cret" not in done.stderr


@pytest.mark.parametrize(
    "text, words",
    [
        (f"{HEADER}\n1,a,,,,\n2,b,7,0,,\n", "row 2, column units"),
        (f"{HEADER}\n1,a,,,,\n2,b,,,,\n1,c,,,,\n", "row 3, column title"),
        (f"{HEADER}\n1,a\n", "row 1 has 2 fields"),
        (f'{HEADER}\n1,a,,,,"open\n', "not CSV"),
        (f"{HEADER},\n1,a,,,,,x\n", "column 7 has values, but no name"),
        (f"Offers,,,,,\n{HEADER}\n", "the first row must name them"),
        (f'{HEADER}\n1,a,7,1,v,"1,5"\n', "--decimal-comma"),
        ("sku,title\n", "lacks barcode"),
        (b"\xff", "--input-encoding"),
    ],
)
def test_a_fault_leaves_no_file(text, words, tmp_path):
    path = saved(tmp_path, "rows.csv", text)
    done = write(path, "-o", tmp_path / "out.xml")
    assert done.returncode == 1 and words in done.stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("store", ["csv", "jsonl", "parquet", "sqlite", "duckdb"])
def test_the_tables_that_load_made(store, tmp_path):
    pytest.importorskip("duckdb" if store == "duckdb" else "pyarrow")
    values = "n:decimal*", "at:dateTime", "raw:hexBinary", "ok:boolean", "note?"
    siblings = element("a*", *values), element("b*", attributes=["from"])
    xsd = saved(tmp_path, "log.xsd", schema(element("log", element("r*", *siblings))))
    text = (
        "<log><r><a><n>1.5</n><n>2</n><at>2031-02-03T04:05:06.123456789</at><raw>CAFE</raw>"
        '<ok>false</ok><note/></a><b from="x"/><b/></r><r/></log>'
    )
    tables = tmp_path / ("tables.db" if store in ("sqlite", "duckdb") else "tables")
    command(
        "load",
        "-s",
        xsd,
        saved(tmp_path, "log.xml", text),
        "-o",
        tables,
        "--format",
        store,
    )
    done = command("write", "-s", xsd, tables, "--compact")
    assert done.stdout.splitlines()[1:] == [text], done.stderr


def loaded_to(folder, target, *values):
    """The arguments that write it back."""
    rows = "".join(f"<x><v>{value}</v></x>" for value in values)
    source, mapping = saved(folder, "in.xml", f"<r>{rows}</r>"), folder / "d.xml"
    command("init", "--sample", source, "-o", mapping)
    command("load", source, "-o", folder / target)
    return "write", "-d", mapping, folder / target


def values_written(words):
    done = command(*words)
    assert done.returncode == 0, done.stderr
    return etree.fromstring(done.stdout.encode()).xpath("//v/text()")


def test_a_folders_own_records_are_no_tables_and_inferred_zeros_stay(tmp_path):
    words = loaded_to(tmp_path, "out", "1.100000", "2.250000")
    for name in ("_rowmill_inputs.parquet", "._x.parquet"):
        saved(tmp_path / "out", name, "no table")
    assert values_written(words) == ["1.100000", "2.250000"]


def test_a_databases_rows_are_written_in_the_order_of_their_keys(tmp_path):
    words = loaded_to(tmp_path, "out.sqlite", "a", "b")
    with closing(sqlite3.connect(words[-1])) as database:
        database.executescript(
            "CREATE TABLE y AS SELECT * FROM x ORDER BY v DESC;"
            "DROP TABLE x; ALTER TABLE y RENAME TO x; CREATE TABLE _rowmill_more (a)"
        )
    assert values_written(words) == ["a", "b"]


def test_a_connection_string_is_no_name_for_the_document(tmp_path):
    done = write(saved(tmp_path, "r.csv", HEADER), "-o", "host=h password=sesame")
    assert done.returncode == 1 and "connection string" in done.stderr
    assert "sesame" not in done.stderr


@pytest.mark.parametrize("record", ["order", "line"])
def test_the_tables_of_a_drafted_record_element_are_written_back(tmp_path, record):
    orders = EXAMPLE.parent / "orders"
    xsd, draft = orders / "orders.xsd", tmp_path / "draft.xml"
    command("init", "-s", xsd, "--record-unit", record, "-o", draft)
    options = "-s", xsd, "-d", draft
    command("load", *options, orders / "orders.xml", "-o", tmp_path / "tables")
    command("write", *options, tmp_path / "tables", "-o", tmp_path / "copy.xml")
    parser = rowmill.compile(schema=xsd, descriptor=draft)
    original = parser.read(orders / "orders.xml")
    assert original[record]
    assert parser.read(tmp_path / "copy.xml") == original
