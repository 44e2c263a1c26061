"""The vocabulary of writing: which elements a row becomes, and what fills them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal, NamedTuple, TypeAlias

from ..conversion.values import Form
from ..strict.rules import Rules

DEEPEST_MARGIN = 80  # so that deep recursion does not make a document quadratic

# A column's name, or the `id` of a Nest for the rows that it holds.
CellKey: TypeAlias = str | int
HOLDERS = 0  # the key of the Subject that each row stands in
NUMBERS = 1  # the key of each row's number in the input


class WriteError(ValueError):
    """Rows that cannot be written: which, and why. Rows count from 1."""

    def __init__(
        self, reason: str, table: str = "", row: int = 0, column: str = ""
    ) -> None:
        super().__init__(reason, table, row, column)
        self.reason = reason
        self.table = table
        self.row = row
        self.column = column

    def __str__(self) -> str:
        places = {"table": self.table, "row": self.row, "column": self.column}
        where = ", ".join(f"{label} {name}" for label, name in places.items() if name)
        return f"{where}: {self.reason}" if where else self.reason


class Inlet(NamedTuple):
    """A column of the input."""

    name: str
    form: Form = Form()
    shape: Literal["one", "list", "map"] = "one"
    role: Literal[
        "data", "json", "present", "position", "total", "ignored", "join", "origin"
    ] = "data"
    value: str | None = None  # VALUE


class Fill(NamedTuple):
    """What goes into a text or an attribute. Where there are several, they must agree."""

    columns: tuple[str, ...] = ()
    form: Form = Form()
    fixed: str | None = None  # by a predicate, or the schema's default
    is_required: bool = False


class Fold(NamedTuple):
    """A value that rows give to their parent, as its column `name`."""

    name: str
    how: Literal["count", "counts", "sum", "same"]  # counts: the sum of counts
    column: str = ""


class Nest(NamedTuple):
    """Where the rows of a table go."""

    table: str
    names: tuple[str, ...]  # that their elements can have here
    join: str = ""  # the column with the parent's key
    path: str = ""  # their PARENT_PATH
    folds: tuple[Fold, ...] = ()


class Stencil(NamedTuple):
    """An element."""

    names: tuple[str, ...]  # the first, unless a column chooses
    attributes: Mapping[str, Fill] = {}
    text: Fill | None = None
    children: "tuple[Stencil | Nest, ...]" = ()
    # The columns that hold: itself as XML, its name, its xsi:type, whether it is there,
    # and a map of further attributes.
    markup: str = ""
    name_column: str = ""
    type_column: str = ""
    present: str = ""
    other_attributes: str = ""
    type_names: tuple[
        str, ...
    ] = ()  # for that column to choose from; else the one to use
    lists: tuple[str, ...] = ()  # it repeats for each item of these columns
    maps: tuple[str, ...] = ()  # likewise; a key is in the column `<name> key`
    nth: int = 0
    is_required: bool = False
    is_needed: bool = False  # whatever else its holder has, and no sibling can be it
    is_pinned: bool = False  # a predicate of an ancestor asks for it
    is_mixed: bool = False


class Layer(NamedTuple):
    """A table."""

    name: str
    stencil: Stencil
    inlets: tuple[Inlet, ...]
    key: str = ""
    links: tuple[
        Inlet, ...
    ] = ()  # what `load` adds: a key if there is none, then joins
    position: str = ""
    is_group: bool = True


class Blueprint(NamedTuple):
    root: Stencil | Nest
    layers: Mapping[str, Layer]
    prefixes: Mapping[str, str] = {}  # by namespace
    rules: Rules | None = None
    # Why it cannot take flat rows; or the tables that `load` made.
    not_flat: str = ""
    not_tables: str = ""


class Cells(dict[CellKey, Sequence[Any]]):
    """Some rows, by column. A column that was not given is null."""

    def __init__(
        self,
        numbers: Sequence[int],
        table: str = "",
        columns: Mapping[Any, Sequence[Any]] | None = None,
    ) -> None:
        super().__init__(columns or {})
        self[NUMBERS], self.size = numbers, len(numbers)
        self.table = table
        self.is_spare = False  # no row at all, but the nulls that make a spare element
        self.full: set[CellKey] = set()  # columns that are known to have no null
        self.origin: tuple[Cells, Sequence[int]] | None = None

    @property
    def numbers(self) -> Sequence[int]:
        return self[NUMBERS]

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
        del some[NUMBERS]
        some.origin, some.is_spare = (self, indices), self.is_spare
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


def once_each(function: Callable[[Any], Any], values: Sequence[Any]) -> Sequence[Any]:
    """As `map`, where equal values have equal results. A null stays one."""
    sample = values[: len(values) // 4 + 1]
    if len(set(sample)) > len(sample) * 0.6:  # too few repeat
        return [None if value is None else function(value) for value in values]
    distinct = set(values)
    distinct.discard(None)
    results = dict(zip(distinct, map(function, distinct), strict=True))
    results[None] = None
    return values_at(results, values)


def inner_margin(stencil: Stencil, margin: str) -> str:
    """What stands before each child: a line end and spaces, or nothing."""
    if stencil.is_mixed or not margin:
        return ""
    return margin + "  " * (len(margin) < DEEPEST_MARGIN)


def nests_in(part: Stencil | Nest, margin: str = "") -> Iterator[tuple[Nest, str]]:
    if isinstance(part, Nest):
        yield part, margin
    else:
        for child in part.children:
            yield from nests_in(child, inner_margin(part, margin))
