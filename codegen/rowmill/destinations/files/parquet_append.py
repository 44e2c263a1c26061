"""Appending to Parquet, and merging into it. A table stays one file, written anew."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import writing_to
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
from .history import LocalFiles, RecordedFolder, refuse_parts
from .parquet import ParquetFile, compression_of, parquet_file_class
from .parquet_merge import StaleRows, filtered, rows_with, texts_of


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
            folder, file = self._files.folder, self._files.name_of(name)
            refuse_parts(LocalFiles(folder), file, os.path.join(folder, file))

    def store(self, tables: Mapping[str, SpooledTable]) -> None:
        folder = self._files.folder or os.curdir
        with locked_folder(folder), RecordedFolder(folder, "replace") as staged:
            stored = self._files.with_stored()
            files = {name: stored.name_of(name) for name in tables}
            paths = {name: os.path.join(folder, file) for name, file in files.items()}
            stored_tables, last_keys, metadata = self._files.stored_tables(), {}, {}
            kept: dict[str, Any] = {}  # by file, a mask of the stored rows that stay
            replaced = set[str]()
            if stored_tables and (load := self.pending_load):
                placed = {n: placed_as(files[n], t.table) for n, t in tables.items()}
                change = load.change(stored_tables, placed)
                last_keys = change.joined_keys
                removals = {files[name]: each for name, each in load.removals.items()}
                stale = StaleRows(
                    change, removals, lambda f: _opened(os.path.join(folder, f))
                )
                kept = {file: ~mask for file, mask in stale.masks.items()}
                replaced = stale.replaced
                filled = {files[name] for name, t in tables.items() if t.num_rows}
                emptied = {
                    file for file, mask in kept.items() if not mask.any()
                } - filled
                change = change.with_emptied(lambda file: file not in emptied)
                metadata = stored_tables.stage(change, staged)
            for name, source in tables.items():
                if source.table.is_key_generated and os.path.isfile(paths[name]):
                    last = _last_key(paths[name], source.table.key)
                    last_keys[name] = max(last, last_keys.get(name, 0))
            for name, source in tables.items():
                schema = marked_schema(source.table, source.schema)
                fit, codec = FittedRows(source, schema, last_keys), self._compression
                rows = fit.batches(ParquetFile.chunk_bytes)
                with writing_to(self._target), ExitStack() as reading:
                    if os.path.isfile(path := paths[name]):
                        old = reading.enter_context(_opened(path, source.table.key))
                        codec = codec or compression_of(old)
                        mask = kept.get(file := files[name])
                        schema, rows = _extended(path, old, fit, mask, file in replaced)
                    schema = with_comments(source.table, schema)
                    _write(staged.path_for(files[name]), metadata, codec, schema, rows)
            # Tables of earlier loads, which lose the rows below those of this one.
            for file in kept.keys() - files.values():
                path, new_path = os.path.join(folder, file), staged.path_for(file)
                with writing_to(self._target), _opened(path) as old:
                    rows = iter(_kept_rows(old, kept[file]))
                    _write(new_path, {}, compression_of(old), old.schema_arrow, rows)


@contextmanager
def _opened(path: str, key: str | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with pa.OSFile(os.fsencode(os.path.abspath(path))) as file:
            old = pq.ParquetFile(file)
            if key and key not in old.schema_arrow.names:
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
    path: str, old: pq.ParquetFile, fit: FittedRows, kept: Any, is_replaced: bool
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """A schema that holds the old and the new rows; and the `kept` old ones, then the new."""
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
    _check_keys(path, old, fit, kept, is_replaced)
    schema = pa.schema(f.with_nullable(n not in required) for n, f in fields.items())
    return schema, chain(_kept_rows(old, kept), fit.batches(ParquetFile.chunk_bytes))


def _check_keys(
    path: str, old: pq.ParquetFile, fit: FittedRows, kept: Any, is_replaced: bool
) -> None:
    table = fit.source.table
    key = table.unique if table.is_key_generated else (table.key,)
    if not key or not set(key) <= set(old.schema_arrow.names):
        return
    # A merge has taken these keys out. If their type changes, it is safer to look again.
    own, stored = fit.source.schema, fit.schema
    if is_replaced and all(own.field(n).type == stored.field(n).type for n in key):
        return
    repeats = rows_with(old, key, texts_of(fit.batches(ParquetFile.chunk_bytes), key))
    if kept is not None:
        repeats &= kept
    if repeats.any():
        first = next(filter(len, filtered(old.iter_batches(columns=key), repeats)))
        values = ", ".join(repr(str(first[name][0])) for name in key)
        raise DestinationError(
            f"cannot append to {path}: it already has a row whose key {' '.join(key)}"
            f" is {values}"
        )


def _kept_rows(old: pq.ParquetFile, kept: Any) -> Iterable[pa.RecordBatch]:
    """`kept` is a mask, or None for all."""
    groups = map(old.read_row_group, range(old.num_row_groups))
    batches = (batch for group in groups for batch in group.to_batches())
    return batches if kept is None else filtered(batches, kept)


def _write(
    path: str,
    metadata: dict[bytes, bytes],
    compression: str | None,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
) -> None:
    """Many small appends still make large row groups."""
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
