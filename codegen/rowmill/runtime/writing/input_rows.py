"""Matches the input's columns with the plan's by name, and makes `Cells` of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from itertools import islice
from operator import iadd, itemgetter
from typing import Any, TypeAlias

from ..errors import WriteError
from ..outputs.cells import spell_decimal
from ..tables import is_field_name
from .cells import Cells, map_distinct, typed_column
from .spelling import SpelledColumn, cell_of, spelled_column
from .write_plan import InputColumn, TableTemplate

ColumnBatch: TypeAlias = Mapping[str, Sequence[Any]]

ROWS_AT_A_TIME = 4000
GIVEN_TWICE = "the input has it twice"


class SparseBatch(dict[str, Sequence[Any]]):
    """A batch in which a missing column is null, and may yet come in a later batch."""


def column_batches(
    rows: Iterable[Any], table: str = "", order: Sequence[str] = ()
) -> Iterator[ColumnBatch]:
    """Batches from mappings or named tuples, which must all have the same columns.

    `order` names the table's columns, for rows that have its generated row type.
    """
    remaining, done = iter(rows), 0
    names: list[str] = []
    while batch := list(islice(remaining, ROWS_AT_A_TIME)):
        if hasattr(batch[0], "_asdict"):
            fields = columns_of_fields(batch[0]._fields, order)
            batch = [dict(zip(fields, row, strict=True)) for row in batch]
        if not done and isinstance(batch[0], Mapping):
            names = list(batch[0])
        try:
            if set(map(len, batch)) != {len(names)}:
                raise KeyError
            columns = columns_in(batch, names)
        except (KeyError, TypeError):
            numbered = enumerate(batch, done + 1)
            batch = [with_names(row, names, table, n) for n, row in numbered]
            columns = columns_in(batch, names)
        done += len(batch)
        yield columns


def columns_in(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> ColumnBatch:
    if len(names) < 2:
        return {name: [row[name] for row in rows] for name in names}
    # Each row is fetched from memory once, and nothing is left for the collector.
    values: list[Any] = reduce(iadd, map(itemgetter(*names), rows), [])
    return {name: values[n :: len(names)] for n, name in enumerate(names)}


def columns_of_fields(fields: Sequence[str], order: Sequence[str]) -> Sequence[str]:
    """A row type renames the columns whose names cannot be fields."""
    is_own = len(fields) == len(order) and all(
        field == name or (field not in order and not is_field_name(name))
        for field, name in zip(fields, order, strict=True)
    )
    return order if is_own else fields


def with_names(row: Any, names: list[str], table: str, number: int) -> dict[str, Any]:
    """The row with the first row's spelling of the column names, or else an error."""
    if not isinstance(row, Mapping):
        reason = f"a row is a mapping from column to value, not {row!r:.60}"
        raise WriteError(reason, table, number)
    own = {str(name).casefold(): name for name in row}
    known = {str(name).casefold(): name for name in names}
    if odd := sorted(own.keys() ^ known.keys()):
        reason = "either this row or the first lacks it; use None for a null"
        raise WriteError(reason, table, number, str((known | own)[odd[0]]))
    if len(own) < len(row):
        raise WriteError("two columns differ only in letter case", table, number)
    return {name: row[own[folded]] for folded, name in known.items()}


def matched_names(
    given: Iterable[str], wanted: Iterable[str], known: Iterable[str], table: str
) -> dict[str, str]:
    """For each of a writer's columns that the input has, the input's name for it."""
    by_folded = {name.casefold(): name for name in known}
    found: dict[str, str] = {}
    unused = []
    for name in given:
        own = by_folded.get(str(name).casefold())
        if own in found:
            raise WriteError(GIVEN_TWICE, table, column=name)
        if own is None:
            unused.append(repr(name))
        else:
            found[own] = name
    missing = [name for name in wanted if name not in found]
    faults = [f"the input lacks {', '.join(missing)}"] if missing else []
    if unused:
        faults.append(f"no COLUMN takes the input's {', '.join(unused)}")
    if faults:
        hint = "make the input's columns and the descriptor's agree"
        if unused and not found:
            hint += "; in a CSV file, the first row must name them"
        raise WriteError(f"{', and '.join(faults)}: {hint}", table)
    return found


def column_cells(
    values: Sequence[Any], column: InputColumn, table: str, first: int, from_load: bool
) -> SpelledColumn:
    """The spelled column, or an error that names the row. Rows count from `first`."""
    try:
        return spelled_column(values, column, from_load)
    except ValueError:
        for number, value in enumerate(values, first):
            try:
                cell_of(value, column, from_load)
            except ValueError as error:
                raise WriteError(str(error), table, number, column.name) from None
        raise


def comparable(texts: Sequence[Any], column: InputColumn) -> Sequence[Any]:
    """The texts, with numbers in one spelling, so that 1.5 and 01.50 are one key."""
    if not column.is_exact_number:
        return texts
    joined = "\0" + "\0".join(filter(None, texts))
    if not any(map(joined.__contains__, (".", "+", "-0", "\x000"))):
        return texts
    return map_distinct(lambda text: spell_decimal(Decimal(text)), texts)


def supplied_columns(
    inputs: Iterable[InputColumn], constants: Mapping[str, Any]
) -> list[InputColumn]:
    """The columns whose values must come from the rows."""
    return [c for c in inputs if c.is_read and c.name not in constants]


class InputConverter:
    """Turns the batches of one input into `Cells`, and numbers their rows."""

    def __init__(
        self,
        inputs: Collection[InputColumn],
        constants: Mapping[str, Any],
        table: str = "",
        from_load: bool = False,
    ) -> None:
        """`table` is empty for flat rows. `from_load`: texts are spelled as `load` does."""
        self.table = table
        self.from_load = from_load
        self.constants = constants
        self.inputs = inputs
        self.count = 0
        self.taken = supplied_columns(inputs, constants)
        self.wanted = [c.name for c in self.taken if table or c.role != "position"]
        # Flat rows may not bring a total, which is worked out from them.
        self.known = [c.name for c in inputs if table or c.role != "total"]
        self.known += constants

    def cells(self, batch: ColumnBatch) -> Cells:
        wanted = [] if isinstance(batch, SparseBatch) else self.wanted
        names = matched_names(batch, wanted, self.known, self.table)
        size = len(next(iter(batch.values()), ()))
        cells = Cells(range(self.count + 1, self.count + size + 1), self.table)
        for column in self.taken:
            if column.name not in names:
                cells[column.name] = [None] * size
        for column in self.inputs:
            if (name := column.name) in names and column.is_read:
                texts, typed, is_full = column_cells(
                    batch[names[name]],
                    column,
                    self.table,
                    self.count + 1,
                    self.from_load,
                )
                if name in self.constants:
                    self.check_constant(texts, column, cells)
                    continue
                cells[name] = texts
                if is_full:
                    cells.full.add(name)
                if typed:
                    cells[typed_column(name)] = typed
        self.count += size
        return cells

    def check_constant(
        self, texts: Sequence[Any], column: InputColumn, cells: Cells
    ) -> None:
        constant = self.constants[column.name]
        *given, wanted = comparable([*texts, constant], column)
        for index, text in enumerate(given):
            if text is not None and text != wanted:
                reason = f"it is set to {constant!r:.60}, but the input has"
                raise cells.fault(index, column.name, f"{reason} {text!r:.60}")


def constant_cells(
    tables: Collection[TableTemplate], settings: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """By table, the columns that VALUE or the caller fills. `table/column` settles a tie."""
    columns = [(table.name, column) for table in tables for column in table.inputs]
    given = {(table, c): c.value for table, c in columns if c.value is not None}
    for name, value in settings.items():
        found = [
            (table, c)
            for table, c in columns
            if name.casefold() in (c.name.casefold(), f"{table}/{c.name}".casefold())
        ]
        if len(found) > 1:
            reason = f"several tables have it: set {found[0][0]}/{name}, or another"
            raise WriteError(reason, column=name)
        if not found or found[0][1].role == "total":
            raise WriteError("the descriptor has no such column to set", column=name)
        given[found[0]] = value
    constants: dict[str, dict[str, Any]] = {table.name: {} for table in tables}
    for (table, column), value in given.items():
        try:
            constants[table][column.name] = cell_of(value, column, False)
        except ValueError as error:
            raise WriteError(str(error), column=column.name) from None
    return constants
