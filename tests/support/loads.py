"""Runs `rowmill load` in this process, on small mappings of orders and of values.

A test file that imports the fixture `in_empty_folder` runs each test in its own folder.
"""

from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner

from cases import descriptor, saved, table
from rowmill.cli import main
from rowmill.destinations import open_destination
from rowmill.runtime.tables import Table

LINES = table("lines", 'NODE="l"', 'NAME="sku"')


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def orders(*columns, row=""):
    name = 'ATTR="n"'
    return table("orders", f'NODE="o" {row}', name, *columns, children=LINES)


def arguments(target, tables, body, if_exists, name="in"):
    load = saved(Path(), f"{name}.load.xml", descriptor(tables))
    source = saved(Path(), f"{name}.xml", f"<log>{body}</log>")
    return [
        "load",
        "-d",
        str(load),
        str(source),
        "-o",
        target,
        "--if-exists",
        if_exists,
    ]


def run(*words, status=0):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def load(store, tables, body, if_exists="append", status=0):
    return run(*arguments(store.target, tables, body, if_exists), status=status)


def values(type_):
    return table("t", 'NODE="v"', f'NAME="v" TYPE="{type_}"')


def write(store, *tables, if_exists="fail"):
    """Each is a name and its columns, of which the last is the key."""
    with open_destination(store.target, None, if_exists) as destination:
        for name, columns in tables:
            names = tuple(columns)
            about = Table(name, tuple, names, (), names[-1], None, {})
            destination.write(about, pa.record_batch(columns))
    return destination.notices
