"""Loads into SQLite, DuckDB and PostgreSQL, and appends to those and to Parquet."""

import json
import signal
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from cases import descriptor, element, saved, schema, table
from loads import arguments, load, orders, run, values, write
from loads import in_empty_folder as in_empty_folder
from rowmill.destinations import DestinationError, open_destination
from rowmill.runtime.tables import Table

ORDER = '<o n="{0}"><l>{0}1</l><l>{0}2</l></o>'
TEXT = pa.string()


MOMENT = datetime(1, 1, 2, 3, 4, 5, 6)
AWKWARD = ["", " ", 'a,"b"\r\n\\', "\\.", "NULL", "{é😀}", "007"]
MONEY = [Decimal("12345678901234567890.123456789012345678"), Decimal("1E-18")]
TYPES = [
    (pa.int8(), [-128]),
    (pa.int64(), [2**63 - 1, -(2**63)]),
    (pa.float64(), [0.1 + 0.2, 5e-324, float("nan"), float("-inf"), 1e22]),
    (pa.bool_(), [True, False]),
    (pa.decimal128(38, 18), MONEY),
    (pa.decimal128(38, 0), [Decimal(10**37 + 1)]),
    (pa.decimal128(7, 2), [Decimal("98765.40")]),
    (TEXT, AWKWARD),
    (pa.binary(), [b"", b'\0\xff\\"']),
    (pa.date32(), [date(33, 1, 2)]),
    (pa.time64("us"), [time(1, 2, 3, 4)]),
    (pa.timestamp("us"), [MOMENT]),
    (pa.timestamp("us", "UTC"), [MOMENT.replace(tzinfo=UTC)]),
    (pa.list_(TEXT), [[], [*AWKWARD, None]]),
    (pa.list_(pa.decimal128(38, 18)), [MONEY]),
    (pa.list_(pa.date32()), [[date(2024, 2, 29)]]),
    (pa.list_(pa.list_(pa.int64())), [[[1, 2], [], [3]]]),
    (pa.map_(TEXT, TEXT), [{}, {text: text for text in AWKWARD}]),
]


def test_every_type_comes_back_exactly_also_after_an_append(store):
    given = {f"c{n}": (each + [None] * 8)[:8] for n, (_, each) in enumerate(TYPES)}
    columns = {
        name: pa.array(cells, kind)
        for (name, cells), (kind, _) in zip(given.items(), TYPES, strict=True)
    }
    for start in (0, 8):
        keyed = columns | {"k": range(start, start + 8)}
        write(store, ("t", keyed), if_exists="append")
    rows = store.tables()["t"]
    for name, cells in given.items():
        stored = [row[name] for row in rows]
        assert store.holds(stored, cells * 2), stored


def test_a_lone_column_may_hold_any_text(database):
    write(database, ("t", {"k": AWKWARD}))
    assert sorted(database.tuples("t")) == sorted(zip(AWKWARD))


def test_nanoseconds_are_kept(database):
    moments = pa.array([1], pa.timestamp("ns", "UTC"))
    notices = write(database, ("t", {"v": moments, "k": [1]}))
    later = pa.array([1], pa.timestamp("us", "UTC"))
    write(database, ("t", {"v": later, "k": [2]}), if_exists="append")
    assert database.tuples("t") == [
        ("1970-01-01T00:00:00.000000001+00:00", 1),
        ("1970-01-01T00:00:00.000001+00:00", 2),
    ]
    assert len(notices) == (database.kind != "sqlite")


def test_odd_names_stay_apart_and_are_found_again(database):
    names = ["a", "A", 'x"; DROP TABLE a; --', "%s ? $1", "é" * 40, "é" * 41, "", "a\0"]
    names += ["select", "sqlite_x", "xmin", "a.b", "a_pkey"]
    for key, order in enumerate([names, names[::-1]]):
        columns = {name: [names.index(name)] for name in order} | {"k": [key]}
        own = [(name, {"v": [names.index(name)], "k": [key]}) for name in order]
        write(database, ("wide", columns), *own, if_exists="append")
    numbers = range(len(names))
    assert database.tuples("wide") == [(*numbers, 0), (*numbers, 1)]
    tables = database.tables()
    del tables["wide"]
    found = sorted([row["v"] for row in rows] for rows in tables.values())
    assert found == [[n, n] for n in numbers]
    assert {"a", "select", "%s ? $1", "a.b"} < tables.keys()


def test_tables_named_by_data_are_appended_to_whatever_their_order(store):
    named = table("@n", 'NODE="v"', 'NAME="v"').replace("<TABLE ", '<TABLE NODE="t" ')
    for names in ("aA", "A", "Aa"):
        load(store, named, "".join(f'<t n="{n}"><v>{n}</v></t>' for n in names))
    assert sorted(map(store.tuples, store.tables())) == [
        [("A", 1), ("A", 2), ("A", 3)],
        [("a", 1), ("a", 2)],
    ]


def test_keys_are_declared(database):
    load(database, orders(), ORDER.format("a"), "fail")
    for cells in ("('x', 1, 1)", "('x', 9, 9)"):
        with pytest.raises(Exception, match="(?i)constraint"):
            database.run(f"INSERT INTO lines VALUES {cells}")


def test_fail_is_before_the_input_and_replace_spares_other_tables(database):
    database.run("CREATE TABLE other (v integer); INSERT INTO other VALUES (7)")
    load(database, orders(), ORDER.format("a"), "fail")
    assert "orders already exists" in load(database, orders(), "<bad", "fail", 1)
    load(database, orders(), ORDER.format("b"), "replace")
    assert database.tuples("lines") == [("b1", 1, 1), ("b2", 2, 1)]
    assert database.tuples("other") == [(7,)]


def test_replace_leaves_no_child_with_another_parent(database):
    load(database, orders(), ORDER.format("a"))
    alone = table("orders", 'NODE="o"', 'ATTR="n"')
    database.run('CREATE TABLE mine (line BIGINT REFERENCES lines ("ID"))')
    assert "mine refers to" in load(database, alone, "<o/>", "replace", 1)
    assert database.tuples("orders") == [("a", 1)]
    database.run("DROP TABLE mine")
    assert "lines is removed" in load(database, alone, "<o/>", "replace")
    assert database.tables().keys() == {"orders"}


def test_append_continues_keys_and_adds_and_misses_columns(store):
    load(store, orders('ATTR="old"'), '<o n="a" old="x"><l>a1</l></o>')
    load(store, orders('ATTR="new"'), '<o n="b" new="y"/>' + ORDER.format("c"))
    assert store.tuples("orders") == [
        ("a", "x", 1, None),
        ("b", None, 2, "y"),
        ("c", None, 3, None),
    ]
    assert store.tuples("lines") == [("a1", 1, 1), ("c1", 2, 3), ("c2", 3, 3)]


def test_recursion_appends_and_replaces(store):
    again = '<TABLE REF="parts"><ROW NODE="p"/></TABLE>'
    boxes = table("boxes", 'NODE="b"', 'ATTR="n"', children=again)
    parts = table("parts", 'NODE="p"', 'ATTR="n"', children=again + boxes)
    body = '<p n="a"><p n="b"/><b n="c"><p n="d"/></b></p>'
    for if_exists in ("fail", "replace", "append"):
        run(*arguments(store.target, parts, body, if_exists), "--reload")
    assert store.tuples("boxes") == [("c", 1, 1), ("c", 2, 4)]
    assert store.tuples("parts")[3:] == [
        ("a", 4, None, None),
        ("b", 5, 4, None),
        ("d", 6, None, 2),
    ]


def test_a_key_from_the_data_is_kept_and_may_not_repeat(store):
    keyed = orders(row='KEY="n"')
    load(store, keyed, ORDER.format("a"))
    load(store, keyed, ORDER.format("b"))
    before = store.tables()
    assert store.tuples("lines")[2:] == [("b1", 3, "b"), ("b2", 4, "b")]
    assert "error:" in load(store, keyed, ORDER.format("c") + '<o n="a"/>', status=1)
    assert "its key is not ID" in load(store, orders(), ORDER.format("d"), status=1)
    assert store.tables() == before


@pytest.mark.parametrize(
    "first, second",
    [("double", "integer"), ("string", "integer"), ("integer", "string")],
)
def test_another_type_is_refused_and_nothing_changes(store, first, second):
    load(store, values(first), "<v>1</v>")
    before = store.tables()
    both = orders() + values(second)
    assert "its column v is" in load(store, both, "<o/><v>2</v>", status=1)
    assert store.tables() == before


@pytest.mark.parametrize(
    "type_, first, second, expected",
    [
        ("integer", 10**30, "+7", Decimal(7)),
        ("integer", 10**50, "+7", "7"),
        ("decimal", f"0.{1:030}", "1.50", Decimal("1.5")),
        ("datetime", "2024-01-01T00:00:00Z", "", None),
        ("datetime", "", "2024-01-01T01:00:00+01:00", datetime(2024, 1, 1, tzinfo=UTC)),
    ],
)
def test_columns_that_differ_only_by_widening_append(
    store, type_, first, second, expected
):
    load(store, values(type_), f"<v>{first}</v>")
    load(store, values(type_), f"<v>{second}</v>")
    assert store.holds(store.tuples("t")[1][0], expected)


@pytest.mark.parametrize(
    "type_, first, second",
    [
        ("integer", 1, 10**50),
        ("decimal", 1, f"0.{1:050}"),
        ("datetime", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00"),
    ],
)
def test_a_value_that_would_change_is_refused(store, type_, first, second):
    load(store, values(type_), f"<v>{first}</v>")
    assert "cannot append" in load(store, values(type_), f"<v>{second}</v>", status=1)
    assert len(store.tuples("t")) == 1


def test_restart_and_failure_leave_nothing(database):
    load(database, orders(), ORDER.format("a") + "<bad", status=1)
    assert not list(Path().glob("out*"))
    about = Table("t", tuple, ("k",), (), "k", None, {})
    with open_destination(database.target) as destination:
        destination.write(about._replace(name="gone"), pa.record_batch({"k": [1]}))
        destination.write(about, pa.record_batch({"k": [1]}))
        destination.restart()
        destination.write(about, pa.record_batch({"k": ["a"]}))
    assert database.tables() == {"t": [{"k": "a"}]}
    with pytest.raises(DestinationError, match="cannot write"):
        write(database, ("t", {"k": [1]}), ("u", {"k": [1, 1]}), if_exists="replace")
    assert database.tables() == {"t": [{"k": "a"}]}


AT_THE_SAME_MOMENT = """
import sys
from rowmill.cli import main
from rowmill.destinations.spool import SpooledDestination as Spooled

leave = Spooled.__exit__
Spooled.__exit__ = lambda *given: (print(flush=True), input(), leave(*given))[-1]
main(sys.argv[1:])
"""


def test_appends_at_once_take_turns(store):
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", AT_THE_SAME_MOMENT]
            + arguments(store.target, orders(), ORDER.format(n) * 2000, "append", n),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for n in "ab"
    ]
    assert [each.stdout.readline() for each in runs] == [b"\n", b"\n"]
    for each in runs:
        each.stdin.write(b"\n")
        each.stdin.flush()
    assert [(each.communicate(), each.wait())[1] for each in runs] == [0, 0]
    tables = store.tables()
    names = {row["ID"]: row["n"] for row in tables["orders"]}
    assert sorted(names) == list(range(1, 4001))
    assert sorted(row["ID"] for row in tables["lines"]) == list(range(1, 8001))
    assert all(row["sku"][0] == names[row["PARENT_ID"]] for row in tables["lines"])


KILLED_BEFORE_THE_COMMIT = """
import signal, sys
from rowmill.cli import main
from rowmill.destinations.databases.sql import Statements

Statements.keys = lambda *_: signal.raise_signal(signal.SIGKILL)
main(sys.argv[1:])
"""


def test_a_kill_leaves_the_database_as_it_was(database):
    load(database, orders(), ORDER.format("a"))
    before = database.tables()
    words = arguments(database.target, orders(), ORDER.format("b"), "replace")
    done = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_COMMIT, *words])
    assert done.returncode == -signal.SIGKILL
    assert database.tables() == before


def test_ddl_makes_the_tables_that_load_would(database):
    tables = orders('ATTR="at" TYPE="datetime" ZONE="UTC"')
    saved(Path(), "load.xml", descriptor(tables))
    database.run(run("ddl", "-d", "load.xml", "--dialect", database.kind))
    assert database.tables() == {"orders": [], "lines": []}
    load(database, tables, '<o at="2024-01-01T00:00:00"><l>x</l></o>')
    stored = database.tuples("orders")[0][1]
    assert database.holds(stored, datetime(2024, 1, 1, tzinfo=UTC))
    with pytest.raises(Exception, match="(?i)constraint"):
        database.run("INSERT INTO lines VALUES ('x', 9, 9)")


def test_ddl_follows_the_schema():
    row = element("o*", "total:decimal", "n:int", "tag*")
    saved(Path(), "s.xsd", schema(element("log", row)))
    assert run("ddl", "-s", "s.xsd", "--dialect", "postgresql") == (
        'CREATE TABLE "o" (\n    "total" numeric,\n    "n" integer,\n'
        '    "tag" text[],\n    "ID" bigint\n);\n'
        'ALTER TABLE "o" ADD PRIMARY KEY ("ID");\n'
    )


@pytest.mark.parametrize(
    "login, tail, status",
    [
        (":s3cret-word", "", 0),
        ("", "?password=s3cret-word", 0),
        (":s3cret-wrong", "", 1),
        (":x@s3cret", "", 1),
        (":s3cret/x", "", 1),
        (":s3cret%zz", "", 1),
        ("", "?password=x&s3cret", 1),
    ],
)
def test_a_password_never_shows(postgres_url, login, tail, status):
    url = postgres_url.replace(":s3cret-word", login) + tail
    said = run(*arguments(url, orders(), "<o/>", "fail"), status=status)
    assert "postgresql://" in said and "s3cret" not in said


@pytest.mark.parametrize("name", ["out.sqlite", "out.duckdb", "out.parquet"])
def test_a_file_of_another_kind_is_left_alone(name):
    Path(name).write_text("notes " * 999)
    said = run(*arguments(name, values("string"), "<v/>", "append"), status=1)
    assert said.startswith("error:") and Path(name).read_text() == "notes " * 999


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    said = run(*arguments("out.duckdb", orders(), "", "fail"), status=1)
    assert "extra `duckdb`" in said and said.count("\n") == 1


def test_append_keeps_earlier_rejects_and_refuses_text_formats():
    for text in "ab":
        words = arguments("out", values("integer"), f"<v>1</v><v>{text}</v>", "append")
        run(*words, "--rejects", "bad.jsonl", status=3)
    lines = Path("bad.jsonl").read_text().splitlines()
    assert [json.loads(line)["record"] for line in lines] == ["<v>a</v>", "<v>b</v>"]
    assert "cannot append to csv" in run(*words, "--format", "csv", status=1)


@pytest.mark.parametrize("kind", ['ATTR="at"', 'NODE="at" LIST="true"'])
@pytest.mark.parametrize("first, second", [("Z", ""), ("", "+01:00")])
def test_an_append_does_not_mix_datetimes_with_and_without_a_zone(
    store, kind, first, second
):
    tables = orders(f'{kind} TYPE="datetime"')
    order = '<o at="2031-01-01T10:00:00{0}"><at>2031-01-01T10:00:00{0}</at></o>'
    load(store, tables, order.format(first))
    load(store, tables, order.format(first))
    load(store, tables, "<o/>")
    before = store.tables()
    assert "cannot append" in load(store, tables, order.format(second), status=1)
    assert store.tables() == before


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")
def test_a_path_that_is_not_utf_8():
    for target in ("\udcff", "\udcff.sqlite") * 2:
        run(*arguments(target, orders(), ORDER.format("a"), "append"))
    pytest.importorskip("duckdb")
    words = arguments("\udcff.duckdb", orders(), ORDER.format("a"), "append")
    assert "UTF-8" in run(*words, status=1)


@pytest.mark.parametrize("days", [["-0 2", "0"], ["2", "0 -0", "3"]])
def test_a_double_keeps_the_sign_of_zero(store, days):
    for day in days:
        load(store, values("double"), "".join(f"<v>{v}</v>" for v in day.split()))
    stored = [repr(row["v"]) for row in store.tables()["t"]]
    assert stored == [repr(float(v)) for day in days for v in day.split()]
