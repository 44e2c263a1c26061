"""A table as a Parquet file."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from threading import Semaphore
from typing import ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from ..runtime.outputs.folders import append_to_file

_SAMPLE_ROWS = 2048
_spare_handles = Semaphore(32)


class ParquetFile:
    extension: ClassVar[str] = ".parquet"
    chunk_bytes: ClassVar[int] = 16 << 20  # a row group

    def __init__(self, path: str, schema: pa.Schema) -> None:
        self._path = path
        self._schema = schema
        self._writer: pq.ParquetWriter | None = None
        self._opened = ExitStack()

    def write(self, rows: pa.Table) -> None:
        if self._writer is None:
            self._writer = self._opened.enter_context(self._new_writer(rows))
        if len(rows):
            self._writer.write_table(rows, row_group_size=len(rows))

    def close(self) -> None:
        self._opened.close()

    def _new_writer(self, rows: pa.Table) -> pq.ParquetWriter:
        if _spare_handles.acquire(blocking=False):
            self._opened.callback(_spare_handles.release)
            sink = self._opened.enter_context(pa.OSFile(os.fsencode(self._path), "wb"))
        else:
            sink = _AppendedFile(self._path)
        return pq.ParquetWriter(
            sink,
            self._schema,
            compression="snappy",
            use_dictionary=len(rows) < _SAMPLE_ROWS or _repetitive_columns(rows),
        )


class _AppendedFile(io.RawIOBase):
    """Needs the GIL but no file handle: thousands of tables may be under way."""

    def __init__(self, path: str) -> None:
        self._path = path

    def writable(self) -> bool:
        return True

    def write(self, data: pa.Buffer, /) -> int:
        append_to_file(self._path, data)
        return len(data)


def _repetitive_columns(rows: pa.Table) -> list[str]:
    """Where a dictionary pays. Elsewhere it is built, found too large, and dropped."""
    sample = rows.slice(0, _SAMPLE_ROWS)
    return [
        path
        for name, column in zip(sample.column_names, sample.columns, strict=True)
        for path, values in _leaves(name, column.combine_chunks())
        if 2 * len(values.unique()) < len(values) - values.null_count
    ]


def _leaves(path: str, values: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """The flat columns that Parquet stores for a column, by their Parquet paths."""
    if pa.types.is_map(values.type):
        yield from _leaves(f"{path}.key_value.key", values.keys)
        yield from _leaves(f"{path}.key_value.value", values.items)
    elif pa.types.is_list(values.type):
        yield from _leaves(f"{path}.list.element", values.flatten())
    else:
        yield path, values
