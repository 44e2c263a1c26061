"""A KEY that two parts have. Each task has checked only its own rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..arrow.deferred import DeferredLookup
from ..arrow.keys import ArrowKeySet
from ..destinations.spelling import key_texts, spelled
from ..runtime.inputs.files import open_stored
from ..runtime.rows.builders import Columns, TableBuilder, TableRows
from ..runtime.tables import Table


class KeyRepeat(NamedTuple):
    key: str  # as `key_texts` spells it
    first: int  # the number of the first part that has it
    again: int  # that of a later one

    def shown(self, columns: Sequence[str]) -> str:
        """The key's values. Its text begins with the size of each but the last."""
        *sizes, rest = self.key.encode().split(b" ", len(columns) - 1)
        values = []
        for size in map(int, sizes):
            values.append(rest[:size])
            rest = rest[size + 1 :]
        return ", ".join(f"{value.decode()!r:.80}" for value in (*values, rest))


def key_columns(table: Table) -> tuple[str, ...]:
    """Those of its KEY, if it has one."""
    return table.unique if table.is_key_generated else (table.key,)


def keys_in(part: str, columns: Sequence[str]) -> Iterator[pa.Array]:
    with open_stored(part) as file:
        for batch in pq.ParquetFile(file).iter_batches(columns=columns):
            yield key_texts([batch[column] for column in columns])


class SharedKeySet(ArrowKeySet):
    """A task's own keys, and those of them that an earlier split has too."""

    def __init__(self, taken: Collection[str]) -> None:
        super().__init__()
        self.taken = pa.array(list(taken), pa.string())

    def repeats(self, keys: pa.Array | DeferredLookup) -> list[int]:
        places = super().repeats(keys)
        if isinstance(keys, DeferredLookup):  # its parts have each come through here
            return places
        is_taken = pc.is_in(spelled(keys), self.taken).to_numpy(zero_copy_only=False)
        return sorted({*places, *is_taken.nonzero()[0].tolist()})


def with_taken_keys(
    builder: TableBuilder, taken: Mapping[str, Collection[str]]
) -> TableBuilder:
    """A copy of the builder, to which these keys of each table are repeats."""

    def build(rows: TableRows) -> Columns:
        known = rows.batch.state.keys
        if rows.name in taken and rows.name not in known:
            known[rows.name] = SharedKeySet(taken[rows.name])
        return builder.build(rows)

    informed = copy(builder)
    informed.build = build
    return informed
