"""A table as a Parquet file.

pyarrow's writer uses one thread. So each row group is written as a file of its own, in
memory and on any thread; their pages are then laid end to end, under one footer.
"""

from collections.abc import Callable, Iterator
from functools import partial
from io import SEEK_END, BytesIO
from typing import ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import append_to_file
from .thrift import (
    BINARY,
    I64,
    LIST,
    STRUCT,
    Struct,
    ThriftValue,
    read_struct,
    struct_bytes,
)

_SAMPLE_ROWS = 2048
_MAGIC = b"PAR1"

# Field numbers in parquet.thrift: of FileMetaData, RowGroup and ColumnChunk.
_ROWS, _GROUPS, _METADATA = 3, 4, 5
_COLUMNS, _GROUP_OFFSET, _ORDINAL = 1, 5, 7
_COLUMN_OFFSET, _COLUMN_DETAILS = 2, 3
_KEY, _VALUE = 1, 2  # of KeyValue
_PAGE_OFFSETS, _BLOOM_FILTER = (9, 10, 11), 14  # of ColumnMetaData
_PAGE_INDEXES = {4, 6}  # of ColumnChunk


class ParquetFile:
    extension: ClassVar[str] = ".parquet"
    chunk_bytes: ClassVar[int] = 16 << 20  # a row group

    def __init__(self, path: str, schema: pa.Schema) -> None:
        self._path = path
        self._schema = schema
        self._first_footer = b""
        self._groups: list[bytes] = []  # all but the first
        self._rows = self._size = 0

    def prepare(self, rows: pa.Table) -> Callable[[], None]:
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(
            sink,
            self._schema,
            compression="snappy",
            use_dictionary=len(rows) < _SAMPLE_ROWS or _repetitive_columns(rows),
            write_page_index=False,  # it would hold offsets outside the footer
        ) as writer:
            if len(rows):
                writer.write_table(rows, row_group_size=len(rows))
        return partial(self._append, memoryview(sink.getvalue()), len(rows))

    def _append(self, file: memoryview, rows: int) -> None:
        end = len(file) - 8 - int.from_bytes(file[-8:-4], "little")
        start, footer = len(_MAGIC) if self._size else 0, bytes(file[end:-8])
        if not self._rows:
            self._first_footer = footer
        elif rows:
            for group in read_struct(BytesIO(footer))[_GROUPS].value.value:
                self._groups.append(_moved(group, self._size - start))
        append_to_file(self._path, file[start:end])
        self._rows, self._size = self._rows + rows, self._size + end - start

    def close(self) -> None:
        footer = self._first_footer
        if self._groups:
            fields = read_struct(BytesIO(footer))
            groups = ThriftValue(STRUCT, fields[_GROUPS].value.value + self._groups)
            fields |= {
                _ROWS: ThriftValue(I64, self._rows),
                _GROUPS: ThriftValue(LIST, groups),
            }
            footer = struct_bytes(fields)
        append_to_file(self._path, _file_end(footer))


def add_metadata(path: str, key: bytes, value: bytes) -> None:
    """To the footer of a finished file."""
    with open(path, "r+b") as file:
        end = file.seek(-8, SEEK_END)
        start = file.seek(end - int.from_bytes(file.read(4), "little"))
        fields = read_struct(BytesIO(file.read()))
        pairs = fields[_METADATA].value.value if _METADATA in fields else []
        pairs.append(
            {_KEY: ThriftValue(BINARY, key), _VALUE: ThriftValue(BINARY, value)}
        )
        fields[_METADATA] = ThriftValue(LIST, ThriftValue(STRUCT, pairs))
        file.seek(start)
        file.write(_file_end(struct_bytes(fields)))


def _file_end(footer: bytes) -> bytes:
    return footer + len(footer).to_bytes(4, "little") + _MAGIC


def _moved(group: Struct, distance: int) -> bytes:
    """A row group's entry in the footer, for pages that lie so much further on."""

    def move(fields: Struct, *numbers: int) -> None:
        for number in numbers:
            if number in fields and (offset := fields[number].value):  # 0 is none
                fields[number] = ThriftValue(I64, offset + distance)

    group.pop(_ORDINAL, None)  # only encryption needs it
    move(group, _GROUP_OFFSET)
    for column in group[_COLUMNS].value.value:
        details = column[_COLUMN_DETAILS].value
        if _BLOOM_FILTER in details or _PAGE_INDEXES & column.keys():
            raise DestinationError(
                f"pyarrow {pa.__version__} wrote a bloom filter or a page index, which"
                " rowmill cannot move within a Parquet file: use an earlier pyarrow"
            )
        move(column, _COLUMN_OFFSET)
        move(details, *_PAGE_OFFSETS)
    return struct_bytes(group)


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
