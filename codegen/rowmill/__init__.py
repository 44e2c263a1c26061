"""Compile an XSD and a load descriptor into a parser that turns XML into table rows.

    parser = rowmill.compile("orders.xsd", "orders.load.xml")
    tables = parser.read("orders.xml")

docs/api.md is the reference, and CONTRIBUTING.md has the map of the packages.
"""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, cast

from .runtime.errors import DestinationError, ParseError, WriteError
from .runtime.options import Limits, Reject

if TYPE_CHECKING:
    import pyarrow

    from .api import Parser
    from .diagnostics import CompileError, Diagnostic
    from .formats.options import PickedColumns
    from .loading.result import LoadResult
    from .runtime.inputs.plain import Source
else:

    def __getattr__(name: str) -> Any:
        """Every module on the installed runtime imports this file, so it must be quick."""
        if name not in ("CompileError", "Diagnostic"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import diagnostics

        return getattr(diagnostics, name)


__all__ = [
    "CompileError",
    "DestinationError",
    "Diagnostic",
    "Limits",
    "ParseError",
    "Reject",
    "WriteError",
    "cells",
    "compile",
    "load",
    "read_table",
]


def compile(
    schema: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    descriptor: str | PathLike[str] | None = None,
    *,
    samples: Source | None = None,
    root: str | None = None,
    record_unit: int | str | None = None,
    envelope: str | None = None,
    row: str | None = None,
    columns: PickedColumns | None = None,
    names: str | None = None,
    strict: bool = False,
    table_prefix: str = "",
    encoding: str | None = None,
    schema_dirs: Iterable[str | PathLike[str]] = (),
    dtd: str | PathLike[str] | None = None,
    limits: Limits = Limits(),  # noqa: B008
    repair: bool = False,
) -> Parser:
    """Compile a parser in memory, or raise CompileError with every problem.

    `descriptor` is a path, or the text itself. `row` and `columns` can stand in its place.
    Without `descriptor` one is drafted; without `schema` it is inferred from `samples`.
    Several schemas are versions of one input.
    With `strict` it refuses what the XSD refuses.
    `dtd`, `limits`, `encoding` and `repair` are used for the samples, and are the parser's
    defaults.
    """
    from .api import Parser
    from .compiler.compiler import Compiler
    from .compiler.options import CompileOptions
    from .formats.options import as_columns, as_files

    options = CompileOptions(
        as_files(schema),
        descriptor,
        samples,
        root,
        None if record_unit is None else str(record_unit),
        table_prefix,
        tuple(schema_dirs),
        encoding,
        envelope,
        row=row,
        columns=as_columns(columns),
        names=names,
        dtd=dtd,
        limits=limits,
        strict=strict,
        repair=repair,
    )
    return Parser(Compiler(options))


def cells(values: Iterable[Any], names: Iterable[Any] | None = None) -> Source:
    """A source of the documents in a list, a Series or an Arrow array, as text or bytes.

    A null is no document. `names` has the name of each, for META="file" and for errors.
    """
    from .loading.cells import CellsInMemory

    return cast("Source", CellsInMemory(values, names))


def read_table(
    source: Source,
    row: str | None = None,
    columns: PickedColumns | None = None,
    *,
    threads: int | None = None,
    **options: Any,
) -> pyarrow.Table:
    """One table from XML or JSON, with a row for each `row`: a name, or a path.

    `columns` are paths from there, or `{name: path}`. Without them it has all that a row
    holds. Other keywords are arguments of `compile`, such as `schema` or `names`.
    """
    import warnings

    from .extras import require

    require("load", "pyarrow", "numba")
    from .compiler.compiler import Compiler
    from .compiler.options import CompileOptions
    from .formats.options import as_columns
    from .loading.memory import picked_rows

    job = CompileOptions(row=row or ".", columns=as_columns(columns), **options)
    table, notices = picked_rows(Compiler(job), source, threads)
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return table


def load(source: Source, output: str | PathLike[str], **options: Any) -> LoadResult:
    """Read a source and store its tables. If it raises, nothing was stored.

    The keywords are the arguments of `compile`, and the other options of `rowmill load`,
    such as `if_exists="merge"` or `rejects="bad.jsonl"`.
    """
    from dataclasses import fields

    from .compiler.compiler import Compiler
    from .compiler.options import CompileOptions
    from .loading.options import LoadOptions
    from .running import run_load

    names = {field.name for field in fields(CompileOptions)} & options.keys()
    job = CompileOptions(**{name: options.pop(name) for name in names})
    storing = LoadOptions(fspath(output), **options)
    return run_load(Compiler(job, is_for_one_load=True), source, storing).result()
