"""The keys that a table has so far, in little more room than Arrow needs for them."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.rows.vectors import KeySet
from .deferred import DeferredLookup, slices

PLACE_BITS = 24
PLACE_MASK = (1 << PLACE_BITS) - 1
LONGEST_RUN = 1 << 23
LARGEST_RUN = 1 << 30  # bytes


def hashes(keys: pa.Array) -> Any:
    """Each key's hash, with the low bits left free. Small integers keep their order."""
    if pa.types.is_integer(keys.type):
        whole = keys.fill_null(0).to_numpy().astype(np.int64)
    else:
        texts = keys if pa.types.is_binary(keys.type) else keys.cast(pa.string())
        values = texts.to_numpy(zero_copy_only=False)
        whole = np.fromiter(map(hash, values), np.int64, len(keys))
    return (whole ^ (whole >> 64 - PLACE_BITS) * 0x9E3779B97F) << PLACE_BITS


class KeyRun(NamedTuple):
    keys: pa.Array
    entries: Any  # sorted: each key's hash, with its place in the low bits

    def with_hashes(self, wanted: Any) -> pa.Array | None:
        """Its keys that have one of these sorted hashes."""
        entries = self.entries
        if wanted[0] > entries[-1] or wanted[-1] | PLACE_MASK < entries[0]:
            return None
        nearest = entries.take(np.searchsorted(entries, wanted), mode="clip")
        if not len(found := wanted[nearest & ~PLACE_MASK == wanted]):
            return None
        found = np.unique(found)
        starts = np.searchsorted(entries, found)
        counts = np.searchsorted(entries, found | PLACE_MASK, "right") - starts
        shifts = np.repeat(starts + counts - np.cumsum(counts), counts)
        return self.keys.take(entries[np.arange(len(shifts)) + shifts] & PLACE_MASK)

    def should_merge(self, later: "KeyRun") -> bool:
        size, other = len(self.keys), len(later.keys)
        is_small = self.keys.nbytes + later.keys.nbytes < LARGEST_RUN
        is_due = size < 2 * other and size + other <= LONGEST_RUN
        return is_due and is_small and self.keys.type == later.keys.type

    def joined(self, later: "KeyRun") -> "KeyRun":
        entries = np.concatenate([self.entries, later.entries + len(self.keys)])
        entries.sort(kind="stable")  # which merges what is in order
        return KeyRun(pa.concat_arrays([self.keys, later.keys]), entries)


class ArrowKeySet(KeySet):
    """Hashes in a few sorted runs tell which keys a new one may equal."""

    def __init__(self) -> None:
        self.runs: list[KeyRun] = []
        self.last: tuple[pa.Array, Any] | None = None

    def key_count(self) -> int:
        return sum(len(run.keys) for run in self.runs)

    def hashes_of(self, keys: pa.Array) -> Any:
        if self.last is None or self.last[0] is not keys:
            self.last = keys, hashes(keys)
        return self.last[1]

    def repeats(self, keys: pa.Array | DeferredLookup) -> list[int]:
        if isinstance(keys, DeferredLookup):
            return self.repeats_in_parts(keys)
        if not len(keys):
            return []
        own, is_repeat = np.sort(self.hashes_of(keys)), np.zeros(len(keys), bool)
        if (own[1:] == own[:-1]).any():
            first = pc.index_in(keys, keys).fill_null(len(keys)).to_numpy()
            is_repeat = first < np.arange(len(keys))
        # A column that was widened is read again from the start, so older types don't matter.
        found = (
            run.with_hashes(own) for run in self.runs if run.keys.type == keys.type
        )
        if candidates := [each for each in found if each is not None]:
            is_old = pc.is_in(keys, pa.concat_arrays(candidates), skip_nulls=True)
            is_repeat |= is_old.to_numpy(zero_copy_only=False)
        return list(map(int, np.flatnonzero(is_repeat)))

    def repeats_in_parts(self, keys: DeferredLookup) -> list[int]:
        firsts = np.sort(np.unique(keys.index, return_index=True)[1])
        is_repeat, size = keys.is_valid(), self.key_count()
        is_repeat[firsts] = False
        for part in slices(keys.sizes[firsts]):
            rows = firsts[part]
            own = keys.take(rows)
            is_repeat[rows[self.repeats(own)]] = True
            self.add(own)
        self.truncate(size)
        return list(map(int, np.flatnonzero(is_repeat)))

    def add(self, keys: pa.Array | DeferredLookup) -> None:
        if isinstance(keys, DeferredLookup):
            for rows in slices(keys.sizes):
                self.add(keys[rows])
            return
        runs = self.runs
        for start in range(0, len(keys), LONGEST_RUN):
            part = slice(start, start + LONGEST_RUN)
            own = pa.concat_arrays([keys[part]])  # lets go of its batch's buffers
            entries = self.hashes_of(keys)[part] | np.arange(len(own))
            runs.append(KeyRun(own, np.sort(entries)))
            while len(runs) > 1 and runs[-2].should_merge(runs[-1]):
                runs[-2:] = [runs[-2].joined(runs[-1])]

    def truncate(self, count: int) -> None:
        while self.key_count() > count:
            keys, entries = self.runs.pop()
            if (kept := count - self.key_count()) > 0:
                entries = entries[entries & PLACE_MASK < kept]
                self.runs.append(KeyRun(keys[:kept], entries))
