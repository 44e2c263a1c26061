"""A batch of rows held by column, and the operations on whole columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress, islice, pairwise
from operator import itemgetter, ne, sub
from typing import Any, TypeAlias

from ..errors import WriteError

# A column's name, or the `id` of a ChildTableSlot for the child rows that go there.
CellKey: TypeAlias = str | int
PARENT_VALIDATORS = 0  # the key of the validator of the element around each row
ROW_NUMBERS = 1  # the key of each row's number in the input
# Where each group of rows starts, then where the last stops: [0, 2, 3] is two groups.
GroupBounds: TypeAlias = Sequence[int]


class Cells(dict[CellKey, Sequence[Any]]):
    """A batch of rows, by column. Every column has `size` values; a missing one is null.

    A value is a text as XSD spells it, a tuple for a list or a map, or None. Two order
    lines might be `{"sku": ["A-1", "B-2"], "quantity": ["2", None]}`.
    """

    def __init__(
        self,
        numbers: Sequence[int],
        table: str = "",
        columns: Mapping[Any, Sequence[Any]] | None = None,
    ) -> None:
        super().__init__(columns or {})
        self[ROW_NUMBERS], self.size = numbers, len(numbers)
        self.table = table
        self.is_placeholder = False  # true of the row of nulls that makes a placeholder
        self.full: set[CellKey] = set()  # columns that are known to have no null
        self.origin: tuple[Cells, Sequence[int]] | None = None

    @property
    def numbers(self) -> Sequence[int]:
        return self[ROW_NUMBERS]

    def __missing__(self, key: CellKey) -> Sequence[Any]:
        if self.origin is None:
            return [None] * self.size
        cells, indices = self.origin
        column = self[key] = values_at(cells[key], indices)
        return column

    def has(self, key: CellKey) -> bool:
        return key in self or bool(self.origin and self.origin[0].has(key))

    def lacks_some(self, key: CellKey) -> bool:
        return key not in self.full and has_null(self[key])

    def has_null_in(self, key: CellKey, texts: Sequence[Any]) -> bool:
        """Whether `texts`, which are made from the column `key`, include a null."""
        return key not in self.full and has_null(texts)

    def typed(self, column: str) -> Sequence[Any] | None:
        """The column as numbers or dates, if all its texts are in their usual spelling."""
        key = typed_column(column)
        return self[key] if self.has(key) else None

    def at(self, indices: Sequence[int]) -> "Cells":
        """The rows at these indices. A column is copied only when it is asked for."""
        some = Cells(indices, self.table)
        del some[ROW_NUMBERS]
        some.origin, some.is_placeholder = (self, indices), self.is_placeholder
        some.full = self.full
        return some

    def followed_by(self, others: "Cells", keys: Iterable[CellKey]) -> "Cells":
        """These rows and then the others, with those of the columns that both have."""
        both = {
            k: [*self[k], *others[k]] for k in keys if self.has(k) and others.has(k)
        }
        joined = Cells([*self.numbers, *others.numbers], self.table, both)
        joined.full = self.full & others.full
        return joined

    def place(self, index: int, column: str) -> tuple[str, int, str]:
        """The table, row number and column that an error names."""
        return self.table, self.numbers[index], column

    def fault(self, index: int, column: str, reason: str) -> WriteError:
        return WriteError(reason, *self.place(index, column))

    @contextmanager
    def blaming(self, index: int, column: str) -> Iterator[None]:
        """Report a ValueError as a fault of this row and column."""
        try:
            yield
        except ValueError as error:
            raise self.fault(index, column, str(error)) from None


def typed_column(column: str) -> str:
    """The key under which `Cells` keeps a column's typed values."""
    return f"\0{column}"  # no name has a NUL


def has_null(values: Sequence[Any]) -> bool:
    return not all(values) and None in values  # `all` is the quicker test


def without_nulls(values: Sequence[Any]) -> Sequence[Any]:
    return [value for value in values if value is not None]


def with_nulls(values: Sequence[Any], like: Sequence[Any]) -> Sequence[Any]:
    """Undoes `without_nulls(like)`."""
    if len(values) == len(like):
        return values
    each = iter(values)
    return [None if value is None else next(each) for value in like]


def is_uniform(values: Sequence[Any]) -> bool:
    if not values or values[0] != values[-1]:
        return False
    return values.count(values[0]) == len(values)


def is_all_null(values: Sequence[Any]) -> bool:
    return bool(values) and values[0] is None and is_uniform(values)


def values_at(values: Any, indices: Sequence[Any]) -> Sequence[Any]:
    found: Sequence[Any]
    if isinstance(indices, range):
        found = values[indices.start : indices.stop]
    elif len(indices) > 1:
        found = itemgetter(*indices)(values)
    else:
        found = [values[index] for index in indices]
    return found


def map_distinct(
    function: Callable[[Any], Any], values: Sequence[Any]
) -> Sequence[Any]:
    """As `map`, but it calls `function` once for values that repeat, and keeps nulls."""
    sample = values[: len(values) // 4 + 1]
    if len(set(sample)) > len(sample) * 0.6:  # too few values repeat
        return [None if value is None else function(value) for value in values]
    distinct = set(values)
    distinct.discard(None)
    results = dict(zip(distinct, map(function, distinct), strict=True))
    results[None] = None
    return values_at(results, values)


def filled_rows(cells: Cells, keys: Sequence[CellKey]) -> list[int] | None:
    """The rows that have a value in any of these columns; None for all."""
    if not all(map(cells.lacks_some, keys)):
        return None
    found = [rows for key in keys if (rows := non_null_rows(cells[key]))]
    return found[0] if len(found) == 1 else sorted(set().union(*found))


def non_null_rows(values: Sequence[Any]) -> list[int]:
    if is_all_null(values):
        return []
    return [index for index, value in enumerate(values) if value is not None]


def changes_in(values: Sequence[Any]) -> Iterator[bool]:
    """For each value but the first, whether it differs from the one before."""
    return map(ne, islice(values, 1, None), values)


def bounds_of(values: Sequence[Any]) -> GroupBounds:
    """The bounds of the groups of equal, consecutive values."""
    return [0, *compress(range(1, len(values)), changes_in(values)), len(values)]


def group_sizes(bounds: GroupBounds) -> list[int]:
    return list(map(sub, bounds[1:], bounds))


def cut_at(values: Iterable[Any], bounds: GroupBounds) -> list[tuple[Any, ...]]:
    whole = tuple(values)  # a tuple's slices are cheaper than a list's
    return [whole[start:stop] for start, stop in pairwise(bounds)]
