"""The public `Parser`, which `rowmill.compile` returns."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from math import inf
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Unpack

from .compiler.compiler import Compiler
from .compiler.pickling import record_classes
from .compiler.programs import program_from
from .extras import require
from .loading.options import LoadOptions
from .loading.result import LoadResult
from .running import run_load
from .runtime.inputs.plain import Source
from .runtime.inputs.rereading import rereadable
from .runtime.inputs.sources import FilesPassedOver, report_passed_over
from .runtime.options import ReadOptions, Reject
from .runtime.rows.records import RecordReader
from .runtime.rows.run import BatchPolicy

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow as pa

    from .destinations.spool import SpooledTable
    from .runtime.errors import ParseError
    from .runtime.strict.error_finder import ErrorFinder
    from .runtime.tables import Table
    from .runtime.writing.given_records import Writable
    from .runtime.writing.writer import Output, WriteOptions

__all__ = ["FilesPassedOver", "Parser", "TableNotNested", "WidenedColumn"]

# The compile options that do not shape a parser, so that each load may give its own.
READING = {"dtd", "limits", "predicates", "encoding", "repair"}


class WidenedColumn(UserWarning):
    """A column is stored in a wider type than its schema's, to hold its values."""


class TableNotNested(UserWarning):
    """A child table stays a table under `nested=True`, as a recursive one must."""


class Parser:
    """A parser in memory. It runs the same source that `rowmill generate` writes.

    It can read any number of sources. For example, `rowmill.compile("orders.xsd",
    "orders.load.xml").read("orders.xml")` returns the rows of the tables `orders` and
    `lines`.
    """

    def __init__(self, compiler: Compiler) -> None:
        build, defaults = compiler.build(), compiler.options
        # Planned at the first `write`: a descriptor that cannot write can still read.
        self._write_plan = cache(compiler.write_plan)
        self._compiler = compiler
        self.program = program_from(build.source)
        self._source = build.source
        self.TABLES = self.program.tables
        self.diagnostics = build.diagnostics
        self.defaults = ReadOptions(
            dtd=defaults.dtd,
            limits=defaults.limits,
            encoding=defaults.read_options.encoding,
            repair=defaults.repair,
        )
        self.engine_bytes: dict[str, int] = {}  # by engine, in the last `to_arrow`

    def rows(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[tuple[str, Any]]:
        """Each row with its table's name, as the source is read."""
        return self.program.rows(source, self.defaults | options)

    def batches(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[tuple[str, list[Any]]]:
        """The same rows, many of one table at a time."""
        return self.program.batches(source, self.defaults | options)

    def read(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> dict[str, list[Any]]:
        """Every table, whole. A repeated key is an error."""
        return self.program.read(source, self.defaults | options)

    def errors(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[ParseError]:
        """Every violation of the schema, as the source is read. It makes no rows."""
        from .arrow.lanes import error_finding_driver

        keywords = self.defaults | options
        return self._error_finder.errors(source, keywords, error_finding_driver)

    @cached_property
    def _error_finder(self) -> ErrorFinder:
        from .runtime.strict.error_finder import ErrorFinder
        from .runtime.strict.program import StrictProgram

        if not isinstance(self.program, StrictProgram):
            raise ValueError("errors() needs a parser compiled with strict=True")
        return ErrorFinder(self.program.schema_rules)

    def records(
        self, source: Source, table: str | None = None, **options: Unpack[ReadOptions]
    ) -> Iterator[Any]:
        """Each row of the outermost table, or of `table`, with its child tables as lists."""
        return self._records.records(source, table, self.defaults | options)

    @cached_property
    def _records(self) -> RecordReader:
        return RecordReader(self.program, record_classes(self.program, self._source))

    def write(
        self,
        rows: Writable,
        out: Output,
        encoding: str = "utf-8",
        **options: Unpack[WriteOptions],
    ) -> None:
        """One document from flat rows, from records, or from tables as `read` gives them."""
        from .runtime.writing.given_records import GivenRecords, recognized
        from .runtime.writing.writer import DocumentWriter

        given = recognized(rows, self._records)
        is_flat = (
            None if isinstance(given, GivenRecords) else not isinstance(given, Mapping)
        )
        DocumentWriter(self._write_plan(is_flat)[0], encoding, **options).write(
            given, out
        )

    def load(
        self, source: Source, output: str | PathLike[str], **options: Any
    ) -> LoadResult:
        """Store the tables, as `rowmill.load` does. If it raises, nothing was stored."""
        compiler = self._compiler.pinned()
        reading = {name: options.pop(name) for name in READING & options.keys()}
        compiler.options = replace(compiler.options, **reading)
        return run_load(
            compiler, source, LoadOptions(fspath(output), **options)
        ).result()

    def to_arrow(
        self,
        source: Source,
        threads: int | None = None,
        *,
        nested: bool = False,
        **options: Unpack[ReadOptions],
    ) -> dict[str, pa.Table]:
        """Every table, whole. A column that had to be widened gets a warning.

        With `nested`, child tables are lists of structs in their parents' rows.
        """
        return self._arrow_tables(source, threads, nested, options)

    def to_pandas(
        self,
        source: Source,
        threads: int | None = None,
        *,
        nested: bool = False,
        **options: Unpack[ReadOptions],
    ) -> dict[str, pandas.DataFrame]:
        """Every table as a data frame with Arrow's types, which keep values exact."""
        require("pandas", "pandas")
        import pandas

        tables = self._arrow_tables(source, threads, nested, options)
        return {
            name: rows.to_pandas(types_mapper=pandas.ArrowDtype)
            for name, rows in tables.items()
        }

    def to_polars(
        self,
        source: Source,
        threads: int | None = None,
        *,
        nested: bool = False,
        **options: Unpack[ReadOptions],
    ) -> dict[str, polars.DataFrame]:
        """Every table as a Polars data frame."""
        require("polars", "polars")
        import polars

        tables = self._arrow_tables(source, threads, nested, options)
        return {name: polars.DataFrame(rows) for name, rows in tables.items()}

    def to_readers(
        self,
        source: Source,
        threads: int | None = None,
        *,
        nested: bool = False,
        **options: Unpack[ReadOptions],
    ) -> dict[str, SpooledTable]:
        """Every table as an Arrow stream, from a temporary file that one pass fills."""
        return self._spooled_tables(source, threads, nested, options)

    def _spooled_tables(
        self, source: Source, threads: int | None, nested: bool, options: ReadOptions
    ) -> dict[str, SpooledTable]:
        require("load", "pyarrow", "numba")
        from .destinations.spool import TableSpool

        spool = TableSpool()
        self._stream_batches(
            source, threads, nested, options, False, spool.write, spool.restart
        )
        return spool.tables

    def _arrow_tables(
        self, source: Source, threads: int | None, nested: bool, options: ReadOptions
    ) -> dict[str, pa.Table]:
        require("load", "pyarrow", "numba")
        import pyarrow as pa

        batches: dict[str, list[pa.RecordBatch]] = defaultdict(list)

        def keep(table: Table, rows: pa.RecordBatch) -> None:
            batches[table.name].append(rows)

        self._stream_batches(
            source, threads, nested, options, True, keep, batches.clear
        )
        return {name: pa.Table.from_batches(parts) for name, parts in batches.items()}

    def _stream_batches(
        self,
        source: Source,
        threads: int | None,
        nested: bool,
        options: ReadOptions,
        keeps_all: bool,
        write: Callable[[Table, pa.RecordBatch], None],
        restart: Callable[[], None],
    ) -> None:
        """Pass each batch to `write`. If a column must widen, `restart` and read again."""
        from .arrow.nesting import tables_of
        from .arrow.restarts import attempts
        from .arrow.stream import ArrowStream, Widened

        rejects: list[Reject] = []
        given = self.program.options(self.defaults | options)
        own = given._replace(rejects=given.rejects and rejects.append)
        tables = tables_of(self.program, nested)
        with rereadable(source) as again:
            policy = BatchPolicy(max_wait_bytes=inf) if keeps_all else BatchPolicy()
            policy = policy._replace(builders=tables.builders)
            stream = ArrowStream(self.program, own, policy, threads, keeps_all)
            for attempt in attempts(Widened, lambda _: restart()):
                with attempt:
                    rejects.clear()
                    flat = stream.batches(again.from_start())
                    for table, rows, _ in tables.batches(flat):
                        write(table, rows)
        report_passed_over(again.items.passed_over, given.notices)
        self.engine_bytes = dict(+stream.shares)
        for reject in rejects:
            given.rejects(reject)  # type: ignore[misc]
        for notice in stream.notices:
            # The caller's line: each public method is two calls away.
            warnings.warn(notice, WidenedColumn, stacklevel=4)
        for notice in tables.notices:
            if given.notices:
                given.notices(notice)
            else:
                warnings.warn(notice, TableNotNested, stacklevel=4)
