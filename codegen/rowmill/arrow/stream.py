"""Reads a source into Arrow batches. A table keeps one schema, or the pass starts again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from typing import NamedTuple

import pyarrow as pa

from ..runtime.full_program import MeasuredSplitter, Program, with_notices
from ..runtime.inputs.plain import Source
from ..runtime.inputs.sources import inputs
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.rows.builders import TableBatch
from ..runtime.rows.run import BatchPolicy
from ..runtime.tables import Table
from ..runtime.xml.driver import Driver
from ..runtime.xml.reader import XmlReader
from ..runtime.xml_program import XmlProgram, xml_reader
from ..scanner.choice import KernelChoice, ScannerChoice
from ..scanner.excerpts import Excerpts
from .conversion import Converter
from .deferred import in_parts
from .input_rows import InputRowCounter
from .lanes import scanning_driver, usable_cores
from .vectors import ArrowVectors, TextWatcher

BATCH_SIZE = 3 << 20  # under a block of the scanner, so that each block is a batch
# isal has no build for some processors.
GZIP = "isal.igzip" if find_spec("isal") else "gzip"
CHEAP_TO_REPEAT = 32 << 20  # bytes of input


class ArrowBatch(NamedTuple):
    table: Table
    rows: pa.RecordBatch
    records: int


class Widened(Exception):
    """The batches so far have too narrow a type. Another pass will use the wider one."""


def unshared(column: pa.Array) -> pa.Array:
    """A block's columns share buffers, which a small one must not pin."""
    return column if column.nbytes > BATCH_SIZE else pa.concat_arrays([column])


def sized(batches: Iterable[TableBatch]) -> Iterator[TableBatch]:
    """A batch that is cut into parts counts its records in the first."""
    for table, columns, records in batches:
        for number, part in enumerate(in_parts(columns)):
            yield TableBatch(table, part, 0 if number else records)


class ArrowStream:
    """Runs a parser over a source, and gives its rows as Arrow batches.

    Within one pass, all batches of a table have one schema. If a late `price` of
    `orders` needs more digits, the pass raises `Widened`, and the next has them.
    """

    def __init__(
        self,
        program: Program,
        options: Options,
        policy: BatchPolicy,
        threads: int | None,
        keeps_all: bool = False,
        excerpts: Excerpts | None = None,
    ) -> None:
        """`keeps_all` says that the caller holds every batch to the end."""
        self.keeps_all = keeps_all
        self.excerpts = excerpts
        self.program = program
        self.options = options
        self.policy = policy._replace(
            size=BATCH_SIZE, checks_keys=True, has_empty_tables=True
        )
        self.threads = threads or usable_cores()
        self.scanning: ScannerChoice | None = None  # in the last pass
        self.kernels: KernelChoice | None = None  # the same for JSON and text
        self.on_texts: TextWatcher | None = None
        self.counter: InputRowCounter | None = None
        self.converter = Converter(has_kernels=self.is_scanning)
        self.shares: Counter[str] = Counter()  # bytes by engine, in the last pass

    @property
    def notices(self) -> list[str]:
        return list(filter(None, self.converter.notices.values()))

    def is_scanning(self) -> bool:
        if self.kernels:
            return bool(self.kernels.are_loaded)
        return bool(self.scanning and self.scanning.scanner)

    def splitter(self, cleanup: ExitStack) -> MeasuredSplitter:
        program, options = self.program, self.options
        may_scan = options.engine in ("auto", "scanner")
        if isinstance(program, XmlProgram) and may_scan:
            return self.driver(program, xml_reader(options), cleanup)
        from ..runtime.json.program import JsonProgram  # slow to import, as is the next
        from ..runtime.text.program import TextProgram

        splitter: ArrowTextSplitter | ScanningJsonSplitter
        if isinstance(program, TextProgram):
            from .text_lane import ArrowTextSplitter

            splitter = ArrowTextSplitter(program.splitting, options)
        elif isinstance(program, JsonProgram) and may_scan:
            from .json_lane import ScanningJsonSplitter

            splitter = ScanningJsonSplitter(program.state_sets, options)
        else:
            return program.splitter(options)
        self.kernels = splitter.kernels
        return splitter

    def driver(
        self, program: XmlProgram, reader: XmlReader, cleanup: ExitStack
    ) -> Driver:
        """Return a driver that may use the scanner."""
        driver, self.scanning = scanning_driver(
            program, self.options, reader, self.threads
        )
        cleanup.callback(self.scanning.close)
        if self.excerpts and not program.validates:
            self.excerpts.follow(driver)
        return driver

    def batches(
        self, source: Source, progress: Callable[[int], object] | None = None
    ) -> Iterator[ArrowBatch]:
        """One pass. Raises Widened if it has to be made again."""
        with ExitStack() as cleanup:
            documents: Iterable[Input] = inputs(
                source, self.program.extensions, progress, GZIP
            )
            splitter = self.splitter(cleanup)
            # A file that is scanned ahead must reach the reader byte for byte.
            if self.scanning and not (self.options.repair or self.options.encoding):
                documents = self.scanning.scanned_ahead(documents)
            documents = self.program.joined(documents, self.options, 1 << 19)
            yield from self.batches_from(splitter, documents)

    def batches_from(
        self, splitter: MeasuredSplitter, documents: Iterable[Input]
    ) -> Iterator[ArrowBatch]:
        vectors = ArrowVectors(self.converter, self.on_texts)
        run = self.program.new_run(splitter, vectors, self.options, self.policy)
        if counter := self.counter:
            run.builders = {n: counter.watching(b) for n, b in run.builders.items()}
        schemas: dict[type, pa.Schema] = {}
        is_widened = False
        for table, made, records in sized(with_notices(run, documents, self.options)):
            columns: list[pa.Array] = made if self.keeps_all else [*map(unshared, made)]
            schema = pa.schema(
                pa.field(name, column.type, nullable=name not in table.required)
                for name, column in zip(table.columns, columns, strict=True)
            )
            rows = pa.RecordBatch.from_arrays(columns, schema=schema)
            is_widened |= schemas.setdefault(table.row, rows.schema) != rows.schema
            if not is_widened:
                yield ArrowBatch(table, rows, records)
            elif splitter.consumed < CHEAP_TO_REPEAT:
                break  # past that, it reads on to find all that must widen at once
        if is_widened:
            raise Widened
        self.shares = splitter.shares.copy()
        self.shares["machine"] = splitter.consumed - self.shares.total()
