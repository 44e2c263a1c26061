"""A table as a Parquet file."""

from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from ...runtime.outputs.folders import append_to_file

_SAMPLE_ROWS = 2048


class _Sink:
    """It keeps no handle open, since the data may name thousands of tables."""

    closed = False

    def __init__(self, path: str) -> None:
        self.path = path

    def write(self, data: bytes) -> None:
        if self.path:
            append_to_file(self.path, data)


class ParquetFile:
    """Each `write` is a row group. The first decides which columns get a dictionary."""

    extension: ClassVar[str] = ".parquet"
    chunk_bytes: ClassVar[int] = 16 << 20
    compression: ClassVar[str] = "snappy"

    def __init__(self, path: str, schema: pa.Schema) -> None:
        self._sink = _Sink(path)
        self._schema = schema
        self._writer: pq.ParquetWriter = None

    def write(self, rows: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._sink,
            self._schema,
            compression=self.compression,
            use_dictionary=len(rows) < _SAMPLE_ROWS or _repetitive_columns(rows),
        )
        if len(rows):
            self._writer.write_table(rows, row_group_size=len(rows))

    def close(self, metadata: dict[bytes, bytes]) -> None:
        self._writer.add_key_value_metadata(metadata)
        self._writer.close()

    def __del__(self) -> None:
        self._sink.path = ""  # pyarrow would finish even a file that was abandoned


def parquet_file_class(compression: str | None) -> type[ParquetFile]:
    """The class of files with that codec, or with the usual one."""
    codec = compression or ParquetFile.compression
    return type("CompressedParquetFile", (ParquetFile,), {"compression": codec})


def compression_of(file: pq.ParquetFile) -> str | None:
    """The codec of its first column, if it has rows and Arrow can write that."""
    if not file.num_row_groups:
        return None
    codec = file.metadata.row_group(0).column(0).compression.lower()
    return {"uncompressed": "none", "lzo": None, "unknown": None}.get(codec, codec)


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
    elif pa.types.is_struct(values.type):
        for field, column in zip(values.type, values.flatten(), strict=True):
            yield from _leaves(f"{path}.{field.name}", column)
    else:
        yield path, values
