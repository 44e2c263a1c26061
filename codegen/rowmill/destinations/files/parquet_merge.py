"""Which stored rows of Parquet files a merge leaves out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..history import HistoryChange
from ..merging import NamedKeys, Removal, TableJoin, mark_rows_below, not_keyed
from ..spelling import key_texts

_ROWS_AT_ONCE = 1 << 19

Opener = Callable[[str], AbstractContextManager[pq.ParquetFile]]


def texts_of(batches: Iterable[pa.RecordBatch], columns: Sequence[str]) -> pa.Array:
    """Keys are compared as exact text, since the stored type may have another width."""
    parts = [key_texts([batch[name] for name in columns]) for batch in batches]
    return pa.chunked_array(parts, pa.string()).cast(pa.large_string()).combine_chunks()


def rows_with(file: pq.ParquetFile, columns: Sequence[str], texts: pa.Array) -> Any:
    """A mask of the rows that have one of these keys."""
    batches = file.iter_batches(_ROWS_AT_ONCE, columns=columns)
    # Each lookup hashes all the wanted keys anew, so it gets at least as many rows.
    count, masks = 1 + len(texts) // _ROWS_AT_ONCE, [np.zeros(0, bool)]
    while len(stored := texts_of(islice(batches, count), columns)):
        masks.append(pc.is_in(stored, texts).to_numpy(zero_copy_only=False))
    return np.concatenate(masks)


class StaleRows:
    """`masks` has, by the name of each file that loses rows, which rows go."""

    def __init__(
        self, change: HistoryChange, removals: Mapping[str, Removal], opened: Opener
    ) -> None:
        """`removals` are by the name of a file, which `opened` opens."""
        self.keys, self.opened = change.merged, opened
        self.masks: dict[str, Any] = {}
        # The files that lose every stored row with the key of a new one.
        self.replaced = {n for n in self.keys if n in removals and removals[n].replaced}
        recorded = {name for load in change.loads[:-1] for name in load.keys}
        for join in change.joins:
            if join.parent not in recorded:
                self.check_join(join)
        for name in removals.keys() & self.keys:
            removal = removals[name]
            self.mark_named(name, removal, removal.deleted)
            removal.deleted_rows = int(np.sum(self.masks.get(name, 0)))
            self.mark_named(name, removal, removal.replaced)
        mark_rows_below(list(self.masks), change.joins, self.mark_children)

    def check_join(self, join: TableJoin) -> None:
        """With no record of a file's key, only its children can show that it is another."""
        key = [self.keys[join.parent]]
        with self.opened(join.child) as file:
            first = islice(file.iter_batches(columns=[join.column]), 1)
            wanted = texts_of(first, [join.column]).drop_null().unique()
        with self.opened(join.parent) as file:
            if rows_with(file, key, wanted).sum() < len(wanted):
                raise not_keyed(join.parent, key)

    def mark(self, name: str, columns: Sequence[str], texts: pa.Array) -> bool:
        """Mark the rows with these values. Returns whether any of them is new."""
        with self.opened(name) as file:
            found, before = rows_with(file, columns, texts), self.masks.get(name, False)
        if is_new := bool((found > before).any()):
            self.masks[name] = found | before
        return is_new

    def mark_named(self, name: str, removal: Removal, named: list[NamedKeys]) -> None:
        for source, columns in named:
            if source.num_rows:
                self.mark(name, removal.key, texts_of(source.batches(), columns))

    def mark_children(self, join: TableJoin) -> bool:
        key = [self.keys[join.parent]]
        with self.opened(join.parent) as file:
            marked = filtered(file.iter_batches(columns=key), self.masks[join.parent])
            texts = texts_of(marked, key)
        return self.mark(join.child, [join.column], texts)


def filtered(batches: Iterable[pa.RecordBatch], mask: Any) -> Iterable[pa.RecordBatch]:
    """The rows at which a mask over all the batches is true."""
    start = 0
    for batch in batches:
        yield batch.filter(mask[start : start + len(batch)])
        start += len(batch)
