"""The keys that a table has so far, in little more room than Arrow needs for them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def hashes(keys: pa.Array) -> Any:
    if pa.types.is_integer(keys.type):
        return keys.fill_null(0).to_numpy().astype(np.int64)
    texts = keys if pa.types.is_binary(keys.type) else keys.cast(pa.string())
    return np.fromiter(
        map(hash, texts.to_numpy(zero_copy_only=False)), np.int64, len(keys)
    )


class ArrowKeySet:
    """Hashes in a few sorted runs tell that a key is new; the keys settle the rest."""

    def __init__(self) -> None:
        self.chunks: list[pa.Array] = []
        self.runs: list[Any] = []
        self.last: tuple[pa.Array, Any] | None = None

    def __len__(self) -> int:
        return sum(map(len, self.chunks))

    def sorted_hashes(self, keys: pa.Array) -> Any:
        if self.last is None or self.last[0] is not keys:
            self.last = keys, np.sort(hashes(keys))
        return self.last[1]

    def may_repeat(self, own: Any) -> bool:
        overlapping = (
            run for run in self.runs if own[0] <= run[-1] and run[0] <= own[-1]
        )
        return bool((own[1:] == own[:-1]).any()) or any(
            (run.take(np.searchsorted(run, own), mode="clip") == own).any()
            for run in overlapping
        )

    def repeats(self, keys: pa.Array) -> list[int]:
        if not len(keys) or not self.may_repeat(self.sorted_hashes(keys)):
            return []
        first = pc.index_in(keys, keys).fill_null(len(keys)).to_numpy()
        is_repeat = first < np.arange(len(keys))
        # A column that was widened is read again from the start, so older types don't matter.
        if chunks := [chunk for chunk in self.chunks if chunk.type == keys.type]:
            earlier = pa.chunked_array(chunks)
            shared = earlier.filter(pc.is_in(earlier, keys, skip_nulls=True))
            is_repeat |= pc.is_in(keys, shared.combine_chunks()).to_numpy(
                zero_copy_only=False
            )
        return list(map(int, np.flatnonzero(is_repeat)))

    def add(self, keys: pa.Array) -> None:
        if len(keys):
            self.runs.append(self.sorted_hashes(keys))
            self.chunks.append(
                pa.concat_arrays([keys])
            )  # lets go of its batch's buffers
        while len(self.runs) > 1 and len(self.runs[-2]) <= min(
            len(self.runs[-1]), 1 << 22
        ):
            self.runs[-2:] = [np.sort(np.concatenate(self.runs[-2:]))]

    def truncate(self, size: int) -> None:
        while len(self) > size:
            self.chunks.pop()
