"""Documents that stand in a column: of a data frame, a file of rows, or a query."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, cast

from ..destinations.urls import is_postgresql, shown
from ..diagnostics import suggest
from ..extras import require
from ..runtime.errors import ParseError, WriteError
from ..runtime.inputs.files import FileFinder, NoInput
from ..runtime.inputs.names import has_extension, is_store_url
from ..runtime.inputs.plain import Source, source_items
from ..runtime.inputs.sources import source_name
from ..runtime.inputs.streams import read_error

ROWS_AT_A_TIME = 256  # a cell may hold megabytes
Cell = tuple[Any, Any]  # its name and its content, either of which may be null
Columns = Mapping[str, Sequence[Any]]
_ENCODING = re.compile(r"""\A(\s*<\?xml\s[^>]*?encoding\s*=\s*["'])[^"'>]*""")


class DocumentColumn(ABC):
    """A source with an input for each cell that is not null. It can be read many times."""

    name = "<cells>"  # of the whole

    @abstractmethod
    def documents(self) -> Iterator[tuple[str, bytes]]:
        """The name and the bytes of each document. This is all that the runtime asks."""


def is_null(value: object) -> bool:
    """pandas has three ways to say so, besides None."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def documents_in(cells: Iterable[Cell], label: str) -> Iterator[tuple[str, bytes]]:
    """A cell without a name is called by the label and its row's number."""
    for number, (given, content) in enumerate(cells, 1):
        if is_null(content):
            continue
        name = f"{label} {number}" if is_null(given) else str(given)
        if isinstance(content, str):
            # The text is decoded already, whatever it or the descriptor declares.
            text = _ENCODING.sub(r"\1UTF-8", content.removeprefix("\ufeff"))
            yield name, text.encode("utf-8-sig", "surrogatepass")
        elif isinstance(content, bytes | bytearray | memoryview):
            yield name, bytes(content)
        else:
            reason = f"holds {type(content).__name__}, and a document is text or bytes"
            raise ParseError(name, 0, "", reason)


class CellsInMemory(DocumentColumn):
    """What `rowmill.cells` returns."""

    def __init__(self, values: Iterable[Any], names: Iterable[Any] | None) -> None:
        self.values = one_column(values)
        self.names = None if names is None else one_column(names)
        if self.names is not None and len(self.names) != len(self.values):
            counts = f"{len(self.values):,} cells, and {len(self.names):,} names"
            raise ValueError(f"each cell needs a name, but there are {counts}")

    def documents(self) -> Iterator[tuple[str, bytes]]:
        names = repeat(None) if self.names is None else python_values(self.names)
        cells = zip(names, python_values(self.values), strict=False)
        return documents_in(cells, "cell")


def one_column(values: Iterable[Any]) -> Any:
    if isinstance(values, str | bytes | Mapping) or hasattr(type(values), "columns"):
        expected = "cells are one column, such as a list or frame['xml']"
        raise TypeError(f"{expected}, not {type(values).__name__}")
    return values if isinstance(values, Sized) else list(values)


def python_values(column: Any) -> Iterator[Any]:
    if not hasattr(column, "to_pylist"):
        yield from column
        return
    for start in range(0, len(column), ROWS_AT_A_TIME):
        yield from column.slice(start, ROWS_AT_A_TIME).to_pylist()


@dataclass
class StoredCells(DocumentColumn):
    """`--cells`: a column of the files that `path` names, or of a query on that database."""

    path: str
    column: str
    name_column: str | None
    query: str | None

    def __post_init__(self) -> None:
        self.name = shown(self.path)

    def files(self) -> Iterable[str]:
        from ..writer.row_files import FORMAT_OF_SUFFIX

        if self.query is not None:
            return [self.path]
        return FileFinder(tuple(FORMAT_OF_SUFFIX)).files(self.path)

    def documents(self) -> Iterator[tuple[str, bytes]]:
        is_empty = True
        for file in self.files():
            for document in documents_in(self.cells(file), f"{shown(file)} row"):
                is_empty = False
                yield document
        if is_empty:
            raise NoInput(self.name, 0, "", f"has no document in {self.column}")

    def cells(self, file: str) -> Iterator[Cell]:
        """A line of JSON may lack a key, so only the end shows that a column is missing."""
        found: dict[str, None] = {}
        try:
            for batch in self.batches(file):
                found |= dict.fromkeys(batch)
                nulls = [None] * len(next(iter(batch.values()), ()))
                names = batch.get(self.name_column or "", nulls)
                yield from zip(names, batch.get(self.column, nulls), strict=True)
        except WriteError as error:  # these readers also serve `rowmill write`
            reason = str(error).removeprefix(f"{shown(file)}: ")
            reason = reason.replace("give --input-encoding, as in cp1252", "convert it")
            raise ParseError(shown(file), 0, "", reason) from None
        for name in self.wanted:
            if found and name not in found:
                reason = f"has no column {name}; {suggest(name, found)}"
                raise ParseError(shown(file), 0, "", reason)

    @property
    def wanted(self) -> list[str]:
        return [*dict.fromkeys(filter(None, [self.column, self.name_column]))]

    def batches(self, file: str) -> Iterator[Columns]:
        from ..writer.queries import query_batches
        from ..writer.row_files import FORMAT_OF_SUFFIX, RowFiles

        if self.query is not None:
            return query_batches(file, self.query)
        if file.lower().endswith(".parquet"):
            return self.parquet_batches(file)
        if not has_extension(file, tuple(FORMAT_OF_SUFFIX)):
            known = ", ".join(FORMAT_OF_SUFFIX)
            raise WriteError(f"--cells reads {known}, or a database with --query")
        return RowFiles(formulas="keep").batches(Path(file))

    def parquet_batches(self, path: str) -> Iterator[Columns]:
        """Only the wanted columns are read."""
        require("load", "pyarrow")
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with open(path, "rb") as stored:
                file = pq.ParquetFile(stored, buffer_size=1 << 20, pre_buffer=False)
                yield dict.fromkeys(names := file.schema_arrow.names, ())
                if set(self.wanted) <= set(names):
                    for batch in file.iter_batches(ROWS_AT_A_TIME, columns=self.wanted):
                        yield batch.to_pydict()
        except (pa.ArrowException, OSError, ValueError) as error:
            raise read_error(path, error) from None


def stored_cells(
    source: Source, column: str, name_column: str | None, query: str | None
) -> Source:
    """The documents in a column of each file or database that the source names."""
    found = []
    for item in source_items(source):
        if not isinstance(item, str) or item == "-":
            reason = "--cells reads files by their names, and no stream"
            raise ParseError(source_name(item), 0, "", reason)
        if is_store_url(item):
            reason = "--cells reads no object store: download the file first"
            raise ParseError(shown(item), 0, "", reason)
        if is_postgresql(item) and query is None:
            raise ParseError(shown(item), 0, "", "--cells needs a --query to run there")
        found.append(StoredCells(item, column, name_column, query))
    return cast(Source, found)


def files_with_cells(items: Iterable[object]) -> list[str]:
    stored = (item for item in items if isinstance(item, StoredCells))
    return [file for item in stored for file in item.files()]
