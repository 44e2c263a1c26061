"""The few whole-column operations that tables are made with, and their version for lists.

An *index* is a column of row numbers in which -1 is no row; a `range` is one too. An
index also serves as a mask, which is false at -1.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import compress, pairwise
from operator import iadd, itemgetter
from typing import Any, Protocol, TypeAlias

from ..conversion.values import Conversion, ValueFault, convert_all

Index: TypeAlias = Any
Values: TypeAlias = Any


class KeySet(Protocol):
    """The keys that a table has so far."""

    def __len__(self) -> int: ...

    def repeats(self, keys: Values) -> list[int]:
        """Where these repeat an earlier key, or one another."""

    def add(self, keys: Values) -> None: ...

    def truncate(self, size: int) -> None: ...


class Vectors(Protocol):
    def index(self, numbers: Sequence[int]) -> Index: ...

    def texts(self, texts: list[str | None]) -> Values: ...

    def to_list(self, column: Values | Index) -> Sequence[Any]: ...

    def join(self, parts: list[Values]) -> Values: ...

    def join_indexes(self, parts: list[Index]) -> Index: ...

    def take(self, values: Values, index: Index) -> Values: ...

    def pick(self, numbers: Index, index: Index) -> Index:
        """`take`, from an index."""

    def shift(self, index: Index, by: int) -> Index:
        """Add to each row number; below 0 there is no row."""

    def keep(self, index: Index, mask: Index) -> Index: ...

    def either(self, one: Index, other: Index) -> Index: ...

    def where(self, mask: Index) -> Index: ...

    def inverse(self, index: Index, size: int) -> Index:
        """For each row, the last place where the index names it."""

    def present(self, values: Values) -> Index: ...

    def equal(self, values: Values, text: str) -> Index: ...

    def coalesce(self, one: Values, other: Values) -> Values: ...

    def integers(self, index: Index, plus: int) -> Values: ...

    def convert(
        self, raw: Values, form: Conversion, column: tuple[str, ...]
    ) -> tuple[Values, list[ValueFault]]:
        """Typed values, null at each fault. `column` is its table and its name."""

    def lists(self, values: Values, owners: Index, size: int) -> Values: ...

    def maps(
        self, keys: Values, values: Values, owners: Index, size: int
    ) -> Values: ...

    def key_set(self) -> KeySet: ...


def gather(values: Any, places: Sequence[Any]) -> list[Any]:
    if len(places) < 2:
        return [values[place] for place in places]
    return list(itemgetter(*places)(values))


def has_much_text(raw: Sequence[Any], form: Conversion) -> bool:
    """Whether a column has over 16 MB, going by every 61st row."""
    if len(raw) < 256 or form.is_position:
        return False
    return sum(len(text or form.default or "") for text in raw[::61]) > 1 << 18


class ListKeySet:
    def __init__(self) -> None:
        self.keys: dict[object, None] = {}

    def __len__(self) -> int:
        return len(self.keys)

    def repeats(self, keys: list[Any]) -> list[int]:
        if self.keys.keys().isdisjoint(keys) and len(set(keys)) == len(keys):
            return []
        first: dict[object, int] = {}
        return [
            row
            for row, key in enumerate(keys)
            if key is not None
            and (key in self.keys or first.setdefault(key, row) < row)
        ]

    def add(self, keys: list[Any]) -> None:
        self.keys.update(dict.fromkeys(keys))

    def truncate(self, size: int) -> None:
        while len(self.keys) > size:
            self.keys.popitem()


class ListVectors:
    def index(self, numbers: Sequence[int]) -> Index:
        return numbers

    def texts(self, texts: list[str | None]) -> Values:
        return texts

    def to_list(self, column: Sequence[Any]) -> Sequence[Any]:
        return column

    def join(self, parts: list[Values]) -> Values:
        return parts[0] if len(parts) == 1 else reduce(iadd, parts, [])

    def join_indexes(self, parts: list[Index]) -> Index:
        parts = [part for part in parts if len(part)] or parts[:1]
        is_span = all(isinstance(part, range) for part in parts)
        if is_span and all(one.stop == other.start for one, other in pairwise(parts)):
            return range(parts[0].start, parts[-1].stop)
        return self.join(parts)

    def take(self, values: Values, index: Index, missing: object = None) -> Values:
        if isinstance(index, range):
            is_whole = len(index) == len(values)
            return values if is_whole else values[index.start : index.stop]
        if 4 * len(index) < len(values):  # too few to be worth a copy of all
            return [missing if row < 0 else values[row] for row in index]
        return gather([*values, missing], index)

    def pick(self, numbers: Index, index: Index) -> Index:
        return self.take(numbers, index, -1)

    def shift(self, index: Index, by: int) -> Index:
        least = max(0, -by)
        if isinstance(index, range) and index.start >= least:
            return range(index.start + by, index.stop + by)
        return [row + by if row >= least else -1 for row in index]

    def keep(self, index: Index, mask: Index) -> Index:
        return [row if kept >= 0 else -1 for row, kept in zip(index, mask, strict=True)]

    def either(self, one: Index, other: Index) -> Index:
        return [a if a >= 0 else b for a, b in zip(one, other, strict=True)]

    def where(self, mask: Index) -> Index:
        if isinstance(mask, range) or -1 not in mask:
            return range(len(mask))
        return list(compress(range(len(mask)), map((-1).__lt__, mask)))

    def inverse(self, index: Index, size: int) -> Index:
        if len(index) == size and (
            isinstance(index, range) or index == list(range(size))
        ):
            return range(size)
        places = [-1] * (size + 1)
        for place, row in enumerate(index):
            places[row] = place
        return places[:size]

    def present(self, values: Values) -> Index:
        return [-1 if value is None else 0 for value in values]

    def equal(self, values: Values, text: str) -> Index:
        return [0 if value == text else -1 for value in values]

    def coalesce(self, one: Values, other: Values) -> Values:
        return [b if a is None else a for a, b in zip(one, other, strict=True)]

    def integers(self, index: Index, plus: int) -> Values:
        if isinstance(index, range):
            return list(range(index.start + plus, index.stop + plus))
        return [row + plus if row >= 0 else None for row in index]

    def convert(
        self, raw: Values, form: Conversion, column: tuple[str, ...]
    ) -> tuple[Values, list[ValueFault]]:
        if not has_much_text(raw, form):
            return convert_all(raw, form)
        # Rows may share one long text, of which a conversion would make many copies.
        distinct = list(dict.fromkeys(raw))
        values, faults = convert_all(distinct, form)
        value_of = dict(zip(distinct, values, strict=True))
        errors = {distinct[row]: error for row, error in faults}
        faults = [
            ValueFault(n, errors[text]) for n, text in enumerate(raw) if text in errors
        ]
        return gather(value_of, raw), faults

    def lists(self, values: Values, owners: Index, size: int) -> Values:
        lists: list[list[object]] = [[] for _ in range(size)]
        for owner, value in zip(owners, values, strict=True):
            lists[owner].append(value)
        return lists

    def maps(self, keys: Values, values: Values, owners: Index, size: int) -> Values:
        pairs = list(zip(keys, values, strict=True))
        return list(map(dict, self.lists(pairs, owners, size)))

    def key_set(self) -> KeySet:
        return ListKeySet()
