"""Appends and merges that meet a full disk, a lost connection or an interrupt."""

import os
import resource
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import gettempdir
from unittest.mock import patch

import pytest

import rowmill
from cases import descriptor, saved
from loads import in_empty_folder, orders  # noqa: F401
from rowmill.destinations.databases.database import Database
from rowmill.loading.rejects import Rejects

ORDERS = orders('ATTR="v" TYPE="integer"', row='KEY="n"')
keeping_rows = pytest.mark.parametrize("if_exists", ["append", "merge"])


def load(target, numbers, if_exists, more="", **options):
    body = "".join(f'<o n="{n}" v="1"><l>sku {n}</l></o>' for n in numbers)
    return rowmill.load(
        f"<log>{body}{more}</log>".encode(),
        target,
        descriptor=saved(Path(), "d.xml", descriptor(ORDERS)),
        if_exists=if_exists,
        **options,
    )


def numbers_in(store):
    tables = store.tables()
    numbers = sorted(int(row["n"]) for row in tables["orders"])
    assert sorted(int(row["PARENT_ID"]) for row in tables["lines"]) == numbers
    return numbers


@contextmanager
def files_up_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        # Python would keep the bytecode of a module that is imported now, cut short.
        with patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@keeping_rows
@pytest.mark.parametrize("store", ["sqlite", "duckdb", "parquet"], indirect=True)
def test_a_full_disk_leaves_the_old_tables(store, if_exists):
    load(store.target, range(2000), "fail")
    refusals = []
    for size in 1000, 2000, 3000, 16_000, 4_000_000:
        try:
            with files_up_to(size):
                load(store.target, range(2000, 2020), if_exists)
            break
        except rowmill.DestinationError as error:
            refusals.append(str(error))
            assert numbers_in(store) == list(range(2000))
    assert any(f"cannot write {store.target}" in each for each in refusals)
    assert numbers_in(store) == list(range(2020))


def test_rows_that_wait_for_their_inputs_end_name_a_full_disk(monkeypatch):
    monkeypatch.setattr("rowmill.arrow.stream.BATCH_SIZE", 1)
    message = f"cannot write a temporary file in {gettempdir()}"
    with pytest.raises(rowmill.DestinationError, match=message), files_up_to(4096):
        load("out", range(20_000), "fail", rejects="bad.jsonl", engine="machine")


@keeping_rows
@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_lost_connection_leaves_the_old_tables(store, if_exists, monkeypatch):
    load(store.target, [1], "fail")
    run, steps = Database.run, count()

    def dropping(database, statements):
        if next(steps) == last:
            process = database.connection.info.backend_pid
            store.run(f"SELECT pg_terminate_backend({process}, 10000)")
        run(database, statements)

    monkeypatch.setattr(Database, "run", dropping)
    for last in count(0, 3):  # noqa: B007
        steps = count()
        try:
            load(store.target, [2], if_exists)
            break
        except rowmill.DestinationError as error:
            assert "cannot write postgresql://rowmill:***@" in str(error)
            assert numbers_in(store) == [1]
    assert last and numbers_in(store) == [1, 2]


@keeping_rows
@pytest.mark.parametrize("moment", [(Database, "run"), (Rejects, "_commit")])
def test_an_interrupted_loads_rejects_are_listed_once(if_exists, moment, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def night():
        bad = '<o n="2" v="many"/>'
        return load("out.sqlite", [1], if_exists, bad, rejects="bad.jsonl")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*moment, interrupt)
        night()
    assert bool(night().skipped) == (moment[0] is Rejects)
    night()
    assert Path("bad.jsonl").read_text().count("\n") == 1
    assert sorted(os.listdir()) == ["bad.jsonl", "d.xml", "out.sqlite"]
