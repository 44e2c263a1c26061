"""Appending to Parquet. A table stays one file, which is written anew with the new rows."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import writing_to
from ...runtime.tables import Table
from ..fitting import (
    FittedRows,
    another_key,
    another_type,
    differ_in_zone_or_unit,
    marked_schema,
    may_become,
    recast,
    with_comments,
)
from ..history import HistoryEntry, placed_as
from ..locks import locked_folder
from ..spool import SpooledDestination, SpooledTable
from ..widening import holds, wide_enough
from .folder import TableFiles
from .history import RecordedFolder
from .parquet import ParquetFile, compression_of, parquet_file_class


class ParquetAppend(SpooledDestination):
    def __init__(self, target: str, single_file: bool, compression: str | None) -> None:
        super().__init__()
        self._target = target
        self._compression = compression
        self._files = TableFiles(target, ParquetFile.extension, single_file)

    def history(self) -> list[HistoryEntry]:
        return self._files.history()

    def expect(self, names: Iterable[str]) -> None:
        for name in names:
            self._files.name_of(name)

    def store(self, tables: Mapping[str, SpooledTable]) -> None:
        folder = self._files.folder or os.curdir
        with locked_folder(folder), RecordedFolder(folder, "replace") as staged:
            stored = self._files.with_stored()
            files = {name: stored.name_of(name) for name in tables}
            paths = {name: os.path.join(folder, file) for name, file in files.items()}
            stored_tables, last_keys, metadata = self._files.stored_tables(), {}, {}
            if stored_tables and self.pending_load:
                placed = {n: placed_as(files[n], t.table) for n, t in tables.items()}
                change = self.pending_load.change(stored_tables, placed)
                last_keys = change.joined_keys
                metadata = stored_tables.stage(change, staged)
            for name, source in tables.items():
                if source.table.is_key_generated and os.path.isfile(paths[name]):
                    last = _last_key(paths[name], source.table.key)
                    last_keys[name] = max(last, last_keys.get(name, 0))
            for name, source in tables.items():
                schema = marked_schema(source.table, source.schema)
                fit = FittedRows(source, schema, last_keys)
                write = partial(
                    _write, staged.path_for(files[name]), source.table, metadata
                )
                with writing_to(self._target):
                    if os.path.isfile(paths[name]):
                        with _opened(paths[name], source.table.key) as old:
                            codec = self._compression or compression_of(old)
                            write(codec, *_extended(paths[name], old, fit))
                    else:
                        write(
                            self._compression,
                            schema,
                            fit.batches(ParquetFile.chunk_bytes),
                        )


@contextmanager
def _opened(path: str, key: str) -> Iterator[pq.ParquetFile]:
    try:
        with pa.OSFile(os.fsencode(os.path.abspath(path))) as file:
            old = pq.ParquetFile(file)
            if key not in old.schema_arrow.names:
                raise another_key(path, key)
            yield old
    except pa.ArrowException as error:
        raise DestinationError(f"cannot append to {path}: {error}") from error


def _last_key(path: str, key: str) -> int:
    with _opened(path, key) as old:
        if not pa.types.is_integer(kind := old.schema_arrow.field(key).type):
            raise another_type(path, key, kind, pa.int64())
        lasts = (pc.max(keys).as_py() or 0 for keys in _column(old, key))
        return max([0, *lasts])


def _column(file: pq.ParquetFile, name: str) -> Iterator[pa.Array]:
    return (batch[name] for batch in file.iter_batches(columns=[name]))


def _holds_column(file: pq.ParquetFile, name: str, kind: pa.DataType) -> bool:
    return holds(kind, _column(file, name))


def _extended(
    path: str, old: pq.ParquetFile, fit: FittedRows
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """A schema that holds the old and the new rows, and all those rows."""
    fields = {field.name: field for field in old.schema_arrow}
    # A column stays without nulls only if both the old and the new rows require it.
    required = {
        n for n in fit.source.table.required if n in fields and not fields[n].nullable
    }
    for own in fit.schema:
        name, holds_old = own.name, partial(_holds_column, old, own.name)
        stored = wide_enough(fields.get(name, own), fit.source, name, holds_old)
        if differ_in_zone_or_unit(own.type, stored.type) and all(
            part.null_count == len(part) for part in _column(old, name)
        ):
            stored = own
        elif not may_become(own.type, stored):
            raise another_type(path, name, stored.type, own.type)
        fields[name] = stored
    fit = fit._replace(schema=pa.schema(map(fields.get, fit.schema.names)))
    if not fit.source.table.is_key_generated:
        _check_keys(path, old, fit)
    schema = pa.schema(f.with_nullable(n not in required) for n, f in fields.items())
    return schema, _old_then_new(old, fit)


def _check_keys(path: str, old: pq.ParquetFile, fit: FittedRows) -> None:
    key = fit.source.table.key
    kind = fit.schema.field(key).type
    parts = (batch[key] for batch in fit.batches(ParquetFile.chunk_bytes))
    own = pa.chunked_array(list(parts), kind).combine_chunks()
    stored = pa.chunked_array([recast(keys, kind) for keys in _column(old, key)], kind)
    if len(repeats := stored.filter(pc.is_in(stored, own))):
        raise DestinationError(
            f"cannot append to {path}: it already has a row whose key {key}"
            f" is {str(repeats[0])!r}"
        )


def _old_then_new(old: pq.ParquetFile, fit: FittedRows) -> Iterator[pa.RecordBatch]:
    for group in range(old.num_row_groups):
        yield from old.read_row_group(group).to_batches()
    yield from fit.batches(ParquetFile.chunk_bytes)


def _write(
    path: str,
    table: Table,
    metadata: dict[bytes, bytes],
    compression: str | None,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
) -> None:
    """Many small appends still make large row groups."""
    schema = with_comments(table, schema)
    file, group, size = parquet_file_class(compression)(path, schema), [], 0
    for batch in batches:
        group.append(_with_every_column(batch, schema))
        size += batch.nbytes
        if size >= file.chunk_bytes:
            file.write(pa.Table.from_batches(group))
            group, size = [], 0
    file.write(pa.Table.from_batches(group, schema))
    file.close(metadata)


def _with_every_column(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    given = dict(zip(batch.schema.names, batch.columns, strict=True))
    absent = pa.nulls(len(batch))
    columns = [recast(given.get(field.name, absent), field.type) for field in schema]
    return pa.RecordBatch.from_arrays(columns, schema=schema)
