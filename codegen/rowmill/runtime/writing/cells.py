"""Rows on their way to XML, held by column."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

from ..errors import WriteError

# A column's name, or the `id` of a Nest for the rows that it holds.
CellKey: TypeAlias = str | int
PARENT_VALIDATORS = 0  # the key of the Subject that each row stands in
ROW_NUMBERS = 1  # the key of each row's number in the input


class Cells(dict[CellKey, Sequence[Any]]):
    """Some rows, by column. A column that was not given is null."""

    def __init__(
        self,
        numbers: Sequence[int],
        table: str = "",
        columns: Mapping[Any, Sequence[Any]] | None = None,
    ) -> None:
        super().__init__(columns or {})
        self[ROW_NUMBERS], self.size = numbers, len(numbers)
        self.table = table
        self.is_placeholder = (
            False  # no row at all, but the nulls that make a spare element
        )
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

    def typed(self, column: str) -> Sequence[Any] | None:
        """Its numbers or dates, if all of its texts spell them in the usual way."""
        key = typed_column(column)
        return self[key] if self.has(key) else None

    def at(self, indices: Sequence[int]) -> "Cells":
        """Columns are copied only when they are asked for."""
        some = Cells(indices, self.table)
        del some[ROW_NUMBERS]
        some.origin, some.is_placeholder = (self, indices), self.is_placeholder
        some.full = self.full
        return some

    def followed_by(self, others: "Cells", keys: Iterable[CellKey]) -> "Cells":
        """With those of these columns that both have."""
        both = {
            k: [*self[k], *others[k]] for k in keys if self.has(k) and others.has(k)
        }
        joined = Cells([*self.numbers, *others.numbers], self.table, both)
        joined.full = self.full & others.full
        return joined

    def fault(self, index: int, column: str, reason: str) -> WriteError:
        return WriteError(reason, self.table, self.numbers[index], column)


def typed_column(column: str) -> str:
    return f"\0{column}"  # no name has a NUL


def has_null(values: Sequence[Any]) -> bool:
    return not all(values) and None in values  # the first is much the quicker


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
    """As `map`, where equal values have equal results. A null stays one."""
    sample = values[: len(values) // 4 + 1]
    if len(set(sample)) > len(sample) * 0.6:  # too few repeat
        return [None if value is None else function(value) for value in values]
    distinct = set(values)
    distinct.discard(None)
    results = dict(zip(distinct, map(function, distinct), strict=True))
    results[None] = None
    return values_at(results, values)
