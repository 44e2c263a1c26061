"""`rowmill write` takes its rows from pipes, compressed files and DuckDB."""

import gzip
import os

import pytest

from cases import command, descriptor, saved, table

ITEMS = descriptor(table("items", 'NODE="item"', 'NODE="name"'))
WRITTEN = "<log><item><name>a</name></item><item><name>b</name></item></log>"
ROWS = {"csv": b"name\na\nb\n", "jsonl": b'{"name": "a"}\n{"name": "b"}\n'}

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and limits")


def write(folder, *arguments, **options):
    load = saved(folder, "items.xml", ITEMS)
    return command("write", "-d", load, "--compact", *arguments, cwd=folder, **options)


@needs_posix
@pytest.mark.parametrize("format", ROWS)
@pytest.mark.parametrize("source", ["-", "/dev/stdin"])
def test_write_takes_every_row_of_a_pipe(tmp_path, source, format):
    done = write(tmp_path, source, "--format", format, stdin=ROWS[format])
    assert WRITTEN in done.stdout


@pytest.mark.parametrize("format", ROWS)
def test_write_unpacks_its_input_and_refuses_one_cut_short(tmp_path, format):
    packed, name = gzip.compress(ROWS[format]), f"rows.{format}.gz"
    assert WRITTEN in write(tmp_path, saved(tmp_path, name, packed)).stdout
    done = write(tmp_path, saved(tmp_path, name, packed[:-6]))
    assert (done.returncode, done.stdout) == (1, "")
    assert "cut short" in done.stderr


def test_write_from_duckdb_is_quiet_and_refuses_an_endless_date(tmp_path):
    pytest.importorskip("duckdb").connect(tmp_path / "x.duckdb").close()
    done = write(tmp_path, "x.duckdb", "--query", "SELECT unnest(['a', 'b']) AS name")
    assert WRITTEN in done.stdout and not done.stderr
    done = write(tmp_path, "x.duckdb", "--query", "SELECT date 'infinity' AS name")
    assert "column name: a date is outside the years" in done.stderr
