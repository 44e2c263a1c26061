"""The held raw rows, as a table builder sees them.

A builder is given the `Rows` of its table and makes each column from them:

    line.column("quantity", AS_INT32)                   # a field of the row
    order.enclosing("in_orders").column("@shop")        # a field of an ancestor
    order.items("tag", "in_order").list_of(".")         # fields of rows inside it

A bad value does not stop a builder. The batch collects the faults, so that the run can raise
the one that stands first in the input, or set their records aside.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from ..conversion.values import (
    AnyConversion,
    PlainConversion,
    UnlikeSamples,
    ValueFault,
)
from ..errors import ParseError, Remedy
from .raw import RawRows, target_of
from .vectors import Index, Values

AS_TEXT = PlainConversion()
AS_POSITION = PlainConversion()  # stands for a field that holds numbers already

# How a row belongs to an enclosing row: a link, or what `predicates.where` makes of one.
Route: TypeAlias = "str | Callable[[Batch, str], Index]"


class RowFault(NamedTuple):
    table: str
    row: int
    field: str
    reason: str
    remedy: Remedy = ""


class RunState:
    """What one run remembers of the rows that have left."""

    def __init__(self, checks_keys: bool) -> None:
        self.checks_keys = checks_keys
        self.delivered: Mapping[str, int] = defaultdict(int)  # by raw table
        self.serials: dict[str, int] = defaultdict(int)  # by table, the last one used
        self.keys: dict[str, Any] = {}  # a KeySet for each table that has a KEY
        self.notes: dict[object, Any] = {}  # for what only some mappings need


class Batch:
    """The raw rows that are in memory now, while the builders turn them into tables.

    Building changes neither the rows nor the `RunState`, so after a fault the same rows can
    be built again without the bad records. What the run must remember goes in `updates`,
    which are applied only if there was no fault. In `orders`, a batch has the raw rows of
    some hundreds of orders, and gives a `TableBatch` for `orders` and one for `lines`.
    """

    def __init__(
        self, raw: RawRows, state: RunState, builders: Mapping[str, Any]
    ) -> None:
        self.raw, self.vectors = raw, raw.vectors
        self.state, self.builders = state, builders
        self.column: tuple[str, ...] = ()  # the table and column that are being made
        self.keys: dict[str, Values] = {}  # by table
        self.notes: dict[object, Any] = {}  # for what only some mappings need
        self.faults: list[list[RowFault]] = []  # each list is in document order
        self.repeated_keys: list[list[RowFault]] = []
        # Each is told, by raw table, how many rows have left for good.
        self.updates: list[Callable[[Mapping[str, int]], None]] = []

    def standing(self, table: str) -> Index:
        """A mask of the held rows that are not set aside."""
        return range(self.raw.size(table))

    def follow(self, table: str, route: Route) -> Index:
        """For each held row of a raw table, the row that it belongs to by this route."""
        if not isinstance(route, str):
            return route(self, table)
        ordinals = self.raw.numbers(table, route)
        return self.vectors.shift(ordinals, -1 - self.raw.released[target_of(route)])

    def follow_any(self, table: str, routes: tuple[Route, ...]) -> Index:
        return reduce(self.vectors.either, [self.follow(table, r) for r in routes])

    def first_error(self) -> ParseError:
        """The error for the fault that stands first in the input."""
        found = []
        for faults in self.faults + self.repeated_keys:
            table, row, field, reason, remedy = faults[0]
            error = self.raw.locate(table, row, field).error(reason, remedy)
            found.append((self.raw.file_number(table, row), error.line, error))
        file, _, error = min(found, key=lambda each: each[:2])
        return self.raw.files[file].input.relocate(error)


class Rows:
    """Some of the held rows of one raw table."""

    given: set[str] | None = None  # if it is set, no other field has a text

    def __init__(
        self, batch: Batch, table: str, index: Index, places: Index | None = None
    ) -> None:
        self.batch, self.table, self.index = batch, table, index
        self.places = places  # of ancestors: which of them each descendant has
        is_span = isinstance(index, range) and places is None
        self.is_whole = is_span and len(index) == batch.raw.size(table)

    def field(self, name: str, conversion: AnyConversion = AS_TEXT) -> "Field":
        batch, vectors = self.batch, self.batch.vectors
        if conversion is AS_POSITION:
            numbers = batch.raw.numbers(self.table, name)
            texts = vectors.integers(vectors.shift(numbers, -1), 1)
        else:
            texts = batch.raw.texts(self.table, name)
        return Field(self, name, vectors.take(texts, self.index), conversion)

    def file_name(self, conversion: AnyConversion = AS_TEXT) -> "Field":
        """META="file"."""
        raw, vectors = self.batch.raw, self.batch.vectors
        names: list[str | None] = []
        for file in reversed(raw.files):
            count = raw.counts[self.table] - file.before.get(self.table, 0)
            names += [file.input.name] * (min(count, raw.size(self.table)) - len(names))
        texts = vectors.take(vectors.texts(names[::-1]), self.index)
        return Field(self, "", texts, conversion)

    def column(self, field: str, conversion: AnyConversion = AS_TEXT) -> Values:
        """The typed value of a field, for each row."""
        if not self.is_whole or conversion is AS_POSITION:
            return self.field(field, conversion).values()
        # A small document may have few values for very many columns, so this way is short.
        if self.given and field not in self.given and conversion.default is None:
            return [None] * len(self.index)
        batch = self.batch
        texts = batch.raw.texts(self.table, field)
        values, faults = batch.vectors.convert(texts, conversion, batch.column)
        if faults:
            Field(self, field, texts, conversion).report(faults)
        return values

    def enclosing(self, link: str) -> "Rows":
        """The ancestors that a link leads to. Their columns have a value for each row here."""
        batch, vectors, target = self.batch, self.batch.vectors, target_of(link)
        size = batch.raw.size(target)
        linked = vectors.pick(batch.follow(self.table, link), self.index)
        distinct = vectors.where(vectors.inverse(linked, size))
        places = vectors.pick(vectors.inverse(distinct, size), linked)
        return Rows(batch, target, distinct, places)

    def items(self, table: str, *routes: Route) -> "Items":
        """The rows of a raw table that belong to these. With no route, each is its own."""
        batch, vectors = self.batch, self.batch.vectors
        owners = vectors.inverse(self.index, batch.raw.size(self.table))
        if routes:
            owners = vectors.pick(owners, batch.follow_any(table, routes))
        return Items(self, table, vectors.keep(owners, batch.standing(table)))

    def for_descendants(self, values: Values) -> Values:
        if self.places is None:
            return values
        return self.batch.vectors.take(values, self.places)


class Items(Rows):
    """Rows that each belong to one of the `owner` rows, such as the items of their lists."""

    def __init__(self, owner: Rows, table: str, owners: Index) -> None:
        """`owners` has a place among `owner` for each held row of the table, or -1."""
        vectors = owner.batch.vectors
        super().__init__(owner.batch, table, vectors.where(owners))
        self.owner, self.all_owners = owner, owners
        self.owners = vectors.pick(owners, self.index)

    def having(self, field: str) -> "Items":
        """The items that have this attribute."""
        vectors = self.batch.vectors
        is_there = vectors.present(self.batch.raw.texts(self.table, field))
        return Items(self.owner, self.table, vectors.keep(self.all_owners, is_there))

    def list_of(self, field: str, conversion: AnyConversion = AS_TEXT) -> Values:
        """For each owner, a list of the typed values of its items."""
        values, size = self.column(field, conversion), len(self.owner.index)
        lists = self.batch.vectors.lists(values, self.owners, size)
        return self.owner.for_descendants(lists)


class Field:
    """The texts of one field in some rows, and how they become values."""

    def __init__(
        self, rows: Rows, name: str, texts: Values, conversion: AnyConversion
    ) -> None:
        self.rows, self.name = rows, name
        self.texts, self.conversion = texts, conversion

    def values(self) -> Values:
        if self.conversion is AS_POSITION:
            return self.rows.for_descendants(self.texts)
        batch = self.rows.batch
        values, bad = batch.vectors.convert(self.texts, self.conversion, batch.column)
        if bad:
            self.report(bad)
        return self.rows.for_descendants(values)

    def report(self, bad_values: list[ValueFault]) -> None:
        faults = []
        for place, error in bad_values:
            remedy: Remedy = "widen" if isinstance(error, UnlikeSamples) else "retype"
            faults.append(self.fault(place, str(error))._replace(remedy=remedy))
        self.rows.batch.faults.append(faults)

    def fault(self, place: int, reason: str) -> RowFault:
        return RowFault(self.rows.table, int(self.rows.index[place]), self.name, reason)

    def text_at(self, place: int) -> object:
        return self.rows.batch.vectors.to_list(self.texts[place : place + 1])[0]

    def row_by_row(self) -> "Field":
        """An ancestor's field, repeated for each of its descendants."""
        rows = self.rows
        if rows.places is None:
            return self
        index = rows.batch.vectors.pick(rows.index, rows.places)
        each = Rows(rows.batch, rows.table, index)
        return Field(each, self.name, rows.for_descendants(self.texts), self.conversion)
