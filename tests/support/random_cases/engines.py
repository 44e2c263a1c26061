"""Every way to read an input, with results in one comparable form."""

import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch

import pyarrow as pa
import pytest

import rowmill
from rowmill.cli.generate import generate_all
from rowmill.compiler.options import CompileOptions
from rowmill.project.settings import ProjectParser


class Refusal(NamedTuple):
    source: str
    line: int
    path: str
    reason: str


class Way(NamedTuple):
    method: str
    engine: str
    block_size: int | None = None
    threads: int = 1


MACHINE = Way("read", "machine")
FORMS = ("shared", "installed", "one_file", "lean")


def compiled(case):
    try:
        return rowmill.compile(case.xsd, case.load_xml)
    except rowmill.CompileError as error:
        if {each.code for each in error.diagnostics} == {"path-through-own-row"}:
            pytest.skip("a recursive table cannot read values from its own inner rows")
        raise


@contextmanager
def generated_module(case, form, folder):
    """The case's module in one of FORMS, imported as a part of a package."""
    package = folder / f"{form}_package"
    runtime = {"shared": str(package / "_rowmill"), "installed": "installed"}.get(form)
    options, output = CompileOptions(case.xsd, case.load_xml), package / "parser.py"
    parser = ProjectParser(options, str(output), runtime=runtime, lean=form == "lean")
    assert generate_all([parser], announce=False)
    sys.path_importer_cache.pop(str(folder), None)  # it has not seen the new package
    try:
        with patch.object(sys, "path", [str(folder), *sys.path]):
            yield import_module(f"{package.name}.parser")
    finally:
        for name in [name for name in sys.modules if name.startswith(package.name)]:
            del sys.modules[name]


def ways(block_sizes):
    for size in block_sizes:
        yield Way("read", "machine", size)
        yield Way("read", "patterns", size)
        yield Way("to_arrow", "scanner", size)
    yield Way("to_arrow", "scanner", block_sizes[-1], threads=2)
    yield Way("to_arrow", "machine", block_sizes[-1])


def exact(value):
    """A form in which 1, 1.0 and True differ, and NaN equals itself."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    if isinstance(value, datetime) and value.tzinfo:
        return "instant", value - datetime(1970, 1, 1, tzinfo=UTC)
    if isinstance(value, bool | float):
        return type(value).__name__, repr(value)
    return ("decimal", value) if isinstance(value, Decimal) else value


def arrow_rows(table):
    table.validate(full=True)
    maps = [field.name for field in table.schema if pa.types.is_map(field.type)]
    return [
        row | {name: dict(row[name]) for name in maps if row[name] is not None}
        for row in table.to_pylist()
    ]


def load(parser, source, way, **options):
    """{table: [{column: value}]}, without the tables that are empty."""
    options |= {"engine": way.engine, "block_size": way.block_size}
    if way.method == "to_arrow":
        tables = parser.to_arrow(source, threads=way.threads, **options)
        return {name: arrow_rows(rows) for name, rows in tables.items() if len(rows)}
    columns = {table.row: table.columns for table in parser.TABLES.values()}
    return {
        name: [dict(zip(columns[type(row)], row, strict=True)) for row in rows]
        for name, rows in parser.read(source, **options).items()
        if rows
    }


def outcome(parser, source, way, **options):
    """The exact rows, or the refusal."""
    try:
        return exact(load(parser, source, way, **options))
    except ValueError as error:
        # A generated module has a class of its own.
        if type(error).__name__ != "ParseError":
            raise
        return Refusal(error.source, error.line, error.path, error.reason)


def difference(got, wanted, where="result"):
    """The first place at which two outcomes differ, in words, or None."""
    if got == wanted:
        return None
    if isinstance(got, dict) and isinstance(wanted, dict):
        if got.keys() != wanted.keys():
            return f"{where} has {list(got)}, not {list(wanted)}"
        places = list(got)
    elif (
        type(got) is type(wanted)
        and isinstance(got, list | tuple)
        and len(got) == len(wanted)
    ):
        places = range(len(got))
    else:
        return f"{where} is {got!r}, not {wanted!r}"
    at = next(place for place in places if got[place] != wanted[place])
    return difference(got[at], wanted[at], f"{where}[{at!r}]")


def assert_same(got, wanted, who):
    if found := difference(got, wanted):
        raise AssertionError(f"{who}: {found}")


def agreed_outcome(parser, source, block_sizes, **options):
    """What the machine makes of a source, once every other way has made the same."""
    first = outcome(parser, source, MACHINE, **options)
    for way in ways(block_sizes):
        if way != MACHINE:
            assert_same(outcome(parser, source, way, **options), first, way)
    return first
