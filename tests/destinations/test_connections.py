"""No default of a PostgreSQL server changes a value, and no secret is shown."""

import os
from pathlib import Path

import pytest
from lxml import etree

from cases import descriptor, element, saved, schema, table
from loads import arguments, in_empty_folder, orders, run, write  # noqa: F401
from rowmill.destinations import kind_of

ODD_DEFAULTS = [
    "DateStyle = 'SQL, DMY'",
    "IntervalStyle = sql_standard",
    "TimeZone = 'Asia/Kolkata'",
    "array_nulls = off",
    "bytea_output = escape",
    "client_encoding = LATIN1",
    "extra_float_digits = -3",
    "quote_all_identifiers = on",
    "transform_null_equals = on",
]
in_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def set_odd_defaults(database):
    name = database.target.rpartition("/")[2]
    database.run(";".join(f"ALTER DATABASE {name} SET {s}" for s in ODD_DEFAULTS))


@in_postgresql
def test_a_load_ignores_the_servers_defaults(database):
    set_odd_defaults(database)
    for key in 1, 2:
        columns = {"texts": [["€", None, "NULL"]], "key": [key]}
        write(database, ("t", columns), if_exists="append")
    database.run(f"ALTER DATABASE {database.target.rpartition('/')[2]} RESET ALL")
    assert database.tuples("t") == [(["€", None, "NULL"], key) for key in (1, 2)]


@in_postgresql
def test_a_query_ignores_the_servers_defaults(database):
    set_odd_defaults(database)
    cases = [
        ("double", "0.1::float8 + 0.2::float8", "0.30000000000000004"),
        ("date", "date '2031-02-03'", "2031-02-03"),
        ("string", "(date '2031-02-03')::text", "2031-02-03"),
        ("string", "(timestamptz '2031-02-03 23:00Z')::text", "2031-02-03 23:00:00+00"),
        ("duration", "interval '1 month 2 days'", "P1M2D"),
        ("string", "'a'::bytea::text", "\\x61"),
        ("string", "'€\\n'", "€\\n"),
    ]
    columns = (f"c{n}:{case[0]}" for n, case in enumerate(cases))
    saved(Path(), "s.xsd", schema(element("log", element("r*", *columns))))
    query = ", ".join(f"{case[1]} AS c{n}" for n, case in enumerate(cases))
    job = ["-s", "s.xsd", "--query", f"SELECT {query}", "-o", "out.xml"]
    run("write", database.target, *job)
    assert etree.parse("out.xml").xpath("r/*/text()") == [case[2] for case in cases]


def test_write_finds_the_names_that_load_changed(database):
    long = "very_" * 14
    columns = f'NAME="{long}a" NODE="a"', 'NAME="xmin" NODE="b"'
    child = table(f"{long}lines", 'NODE="l"', 'NODE="c"')
    tables = table(f"sqlite_{long}", 'NODE="o"', *columns, children=child)
    saved(Path(), "d.xml", descriptor(tables))
    row = element("o*", "a", "b", element("l*", "c"))
    saved(Path(), "s.xsd", schema(element("log", row)))
    saved(Path(), "in.xml", "<log><o><a>1</a><b>2</b><l><c>3</c></l></o></log>")
    job = ["-s", "s.xsd", "-d", "d.xml"]
    run("load", *job, "in.xml", "-o", database.target)
    run("write", *job, database.target, "-o", "out.xml")
    assert etree.parse("out.xml").xpath("o//*[not(*)]/text()") == ["1", "2", "3"]


@pytest.mark.parametrize(
    "target",
    [
        "host=/nowhere dbname=shop password=sesame",
        "password = 'sesame' dbname=shop.db",
        "host=sesame user=ann",
        "Server=db;Uid=ann;Pwd=sesame;",
        "md:shop?motherduck_token=sesame",
        "ann:sesame@db/shop",
        "ann/sesame@db:1521/shop",
        "jdbc:oracle:thin:ann/sesame@db",
        "mysql://ann:sesame@db/shop",
        " postgresql://ann:sesame@db/shop",
        "password=sesame options=a://b",
    ],
)
def test_a_connection_string_is_refused_and_not_shown(target):
    said = run(*arguments(target, orders(), "<o/>", "fail"), status=1)
    saved(Path(), "s.xsd", schema(element("log", element("r*", "v"))))
    said += run("write", "-s", "s.xsd", target, "--query", "SELECT 1", status=1)
    assert "sesame" not in said and said.count("postgresql://") == 2
    assert sorted(os.listdir()) == ["in.load.xml", "in.xml", "s.xsd"]


@pytest.mark.parametrize(
    "folder",
    ["out/day=2031-01-02/host=web1", "host=web1", "token=BTC", "mail/ann@home"],
)
def test_a_partition_is_no_connection_string(folder):
    assert kind_of(folder, None) == ("parquet", True)
