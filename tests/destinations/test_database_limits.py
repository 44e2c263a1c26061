"""What a database cannot take is refused before the input is read to its end."""

import os
from pathlib import Path

import pyarrow as pa
import pytest

from cases import table
from loads import arguments, in_empty_folder, load, run  # noqa: F401
from postgres import PASSWORD, USER
from rowmill.destinations import DestinationError, open_destination
from rowmill.runtime.tables import Table

UNREADABLE = "<o></broken>"  # a load that reads this reports it, and not the limit
in_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def wide(count, prefix="c"):
    return table("t", 'NODE="o"', *(f'ATTR="{prefix}{n}"' for n in range(count)))


def refusal(target, if_exists="append"):
    return run(*arguments(target, wide(1), UNREADABLE, if_exists), status=1)


@pytest.mark.parametrize(
    "database, most", [("sqlite", 2000), ("postgresql", 1600)], indirect=["database"]
)
def test_too_many_columns(database, most):
    said = load(database, wide(most), UNREADABLE, status=1)  # and the key
    assert f"{most + 1:,} columns" in said
    others = ", ".join(f"x{n} text" for n in range(most - 2))
    database.run(f'CREATE TABLE t ("ID" integer, {others})')
    load(database, wide(1), "<o/>")
    assert f"{most + 1:,} columns" in load(database, wide(2), UNREADABLE, status=1)


def test_a_row_that_is_too_long_is_refused_when_it_comes(postgres_url):
    names = (*(f"c{n}" for n in range(500)), "ID")
    about = Table("t", tuple, names, (), "ID", None, {})

    def batch(key, text, count):
        texts = [text] * count + [None] * (500 - count)
        columns = [pa.array([each], pa.string()) for each in texts]
        return pa.record_batch([*columns, pa.array([key])], names)

    with open_destination(postgres_url) as destination:
        destination.write(about, batch(1, "twenty-six letters of text", 300))
        with pytest.raises(DestinationError, match="more values than PostgreSQL"):
            destination.write(about, batch(2, "twenty-six letters of text", 500))
        destination.write(about, batch(3, "short", 500))


@pytest.mark.parametrize(
    "option, said",
    [
        ("search_path%3Dstaging", "search path (staging)"),
        ("default_transaction_read_only%3Don", "read-only"),
    ],
)
def test_a_session_that_cannot_write(postgres_url, option, said):
    assert said in refusal(f"{postgres_url}?options=-c{option}")


@in_postgresql
def test_missing_rights(database):
    role = f"clerk_{database.target.rpartition('/')[2]}"
    url = database.target.replace(f"//{USER}:", f"//{role}:")
    database.run(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    database.run("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    assert "CREATE in the schema public" in refusal(url)
    database.run(f"GRANT CREATE ON SCHEMA public TO {role}")
    database.run(f'CREATE TABLE t (c0 text, "ID" bigint); GRANT SELECT ON t TO {role}')
    assert "INSERT" in refusal(url)
    assert "own it" in refusal(url, "replace")
    database.run(f"GRANT ALL ON t TO {role}")
    run(*arguments(url, wide(1), '<o c0="a"/>', "append"))
    assert database.tuples("t") == [("a", 1)]


def test_a_file_where_the_folder_should_be():
    Path("taken").touch()
    assert "taken" in refusal(os.path.join("taken", "out.sqlite"))


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
def test_a_duckdb_file_has_the_format_that_the_manual_names(database):
    load(database, wide(1), "<o/>")
    with database.connected() as connection:
        (tags,), *_ = connection.sql("SELECT tags FROM duckdb_databases()").fetchall()
    assert tags["storage_version"] == "v1.5.0+"
