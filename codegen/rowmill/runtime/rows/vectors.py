"""The whole-column operations that tables are made with.

An *index* is a column of row numbers, in which -1 stands for no row; a `range` is one too.
An index also serves as a *mask*, which is false where it has -1.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import compress, pairwise
from operator import iadd, itemgetter
from typing import Any, TypeAlias

from ..conversion.values import AnyConversion, ValueFault, convert_all

Index: TypeAlias = Sequence[int]
Values: TypeAlias = Sequence[Any]


def gather(values: Any, places: Sequence[Any]) -> list[Any]:
    """`[values[place] for place in places]`, only faster."""
    if len(places) < 2:
        return [values[place] for place in places]
    return list(itemgetter(*places)(values))


class KeySet:
    """The keys that a table has so far."""

    def __init__(self) -> None:
        self.keys: dict[object, None] = {}

    def repeats(self, keys: Values) -> list[int]:
        """The places at which these keys repeat an earlier key, or one another."""
        if self.keys.keys().isdisjoint(keys) and len(set(keys)) == len(keys):
            return []
        first: dict[object, int] = {None: len(keys)}  # a null repeats nothing
        places = enumerate(keys)
        return [n for n, k in places if k in self.keys or first.setdefault(k, n) < n]

    def add(self, keys: Values) -> None:
        self.keys.update(dict.fromkeys(keys))

    def key_count(self) -> int:
        return len(self.keys)

    def truncate(self, count: int) -> None:
        """Forget all but the first keys."""
        while len(self.keys) > count:
            self.keys.popitem()


class Vectors:
    """The operations for columns that are lists.

    Table builders touch a column only through these, so a subclass for Arrow's arrays makes
    the same builders give Arrow tables. No operation changes its arguments.
    """

    def key_set(self) -> KeySet:
        return KeySet()

    def packed(self, columns: list[Values]) -> bytes:
        """Columns as bytes, to wait in a temporary file."""
        from .packing import pack_columns

        return pack_columns(columns)

    def unpacked(self, data: bytes) -> list[Values]:
        from .packing import unpack_columns

        return unpack_columns(data)

    def combined(self, columns: list[Values]) -> Values:
        """For each row, one value that stands for all of these; null if one is null."""
        return [None if None in row else row for row in zip(*columns, strict=True)]

    def index(self, numbers: Sequence[int]) -> Index:
        return numbers

    def texts(self, texts: list[str | None]) -> Values:
        return texts

    def to_list(self, column: Values) -> Sequence[Any]:
        return column

    def concatenate(self, parts: list[Values]) -> Values:
        return parts[0] if len(parts) == 1 else reduce(iadd, parts, [])

    def splice(self, columns: list[Values], pieces: list[tuple[int, range]]) -> Values:
        """Pieces of the columns, end to end. A piece is a column's number, and rows of it."""
        return self.concatenate([self.take(columns[n], rows) for n, rows in pieces])

    def concatenate_indexes(self, parts: list[Index]) -> Index:
        parts = [part for part in parts if len(part)] or parts[:1]
        spans = [part for part in parts if isinstance(part, range)]
        if spans == parts and all(a.stop == b.start for a, b in pairwise(spans)):
            return range(spans[0].start, spans[-1].stop)
        return self.concatenate(parts)

    def take(self, values: Values, index: Index) -> Values:
        """The value in each of those rows."""
        if isinstance(index, range):
            is_whole = len(index) == len(values)
            return values if is_whole else values[index.start : index.stop]
        return gather([*values, None], index)

    def pick(self, numbers: Index, index: Index) -> Index:
        """As `take`, from a column that is itself an index."""
        if isinstance(numbers, range) and numbers.start == 0:
            return index
        if isinstance(index, range):
            return numbers[index.start : index.stop]
        return gather([*numbers, -1], index)

    def shift(self, index: Index, by: int) -> Index:
        """Add to each row number. What falls below 0 is no row."""
        least = max(0, -by)
        return [row + by if row >= least else -1 for row in index]

    def keep(self, index: Index, mask: Index) -> Index:
        """The index, with no row where the mask is false."""
        if isinstance(mask, range):
            return index
        return [row if kept >= 0 else -1 for row, kept in zip(index, mask, strict=True)]

    def either(self, one: Index, other: Index) -> Index:
        return [a if a >= 0 else b for a, b in zip(one, other, strict=True)]

    def where(self, mask: Index) -> Index:
        """The places at which the mask is true."""
        if isinstance(mask, range) or -1 not in mask:
            return range(len(mask))
        return list(compress(range(len(mask)), map((-1).__lt__, mask)))

    def inverse(self, index: Index, size: int) -> Index:
        """For each of `size` rows, the last place at which the index names it."""
        if isinstance(index, range) and len(index) == size:
            return index
        places = [-1] * (size + 1)
        for place, row in enumerate(index):
            places[row] = place
        return places[:size]

    def present(self, values: Values) -> Index:
        """A mask that is false at each null."""
        return [-1 if value is None else 0 for value in values]

    def equal(self, values: Values, text: str) -> Index:
        return [0 if value == text else -1 for value in values]

    def rewritten(
        self, texts: Values, part: str, rewrite: Callable[[str], str]
    ) -> Values:
        """The texts, with those rewritten that contain the part."""
        each = self.to_list(texts)
        return self.texts([rewrite(t) if t and part in t else t for t in each])

    def coalesce(self, one: Values, other: Values) -> Values:
        return [b if a is None else a for a, b in zip(one, other, strict=True)]

    def integers(self, index: Index, plus: int) -> Values:
        """The row numbers as values, each with so much added."""
        if isinstance(index, range):
            return list(range(index.start + plus, index.stop + plus))
        return [row + plus if row >= 0 else None for row in index]

    def convert(
        self, texts: Values, conversion: AnyConversion, column: tuple[str, ...]
    ) -> tuple[Values, list[ValueFault]]:
        """Typed values, with null at each fault. `column` is its table and its name."""
        return convert_all(texts, conversion)

    def lists(self, values: Values, owners: Index, size: int) -> Values:
        """For each of `size` rows, a list of the values that it owns."""
        lists: list[list[object]] = [[] for _ in range(size)]
        for owner, value in zip(owners, values, strict=True):
            lists[owner].append(value)
        return lists

    def maps(self, keys: Values, values: Values, owners: Index, size: int) -> Values:
        pairs = list(zip(keys, values, strict=True))
        return list(map(dict, self.lists(pairs, owners, size)))
