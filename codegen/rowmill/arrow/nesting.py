"""Child tables as lists of structs, by the rule in `runtime.rows.nesting`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..runtime.errors import DestinationError
from ..runtime.full_program import Program
from ..runtime.rows.builders import TableBuilder
from ..runtime.rows.linking import (
    OWN_ORDINAL,
    late_rows_error,
    linked_builders,
    parent_ordinal_column,
)
from ..runtime.rows.nesting import NestedForm, children_first
from ..runtime.tables import Table
from .stream import ArrowBatch

MOST_LEVELS = 24  # of lists within lists; Arrow's and Parquet's readers stop soon after
MOST_COLUMNS = 20_000  # a shared table's columns count once for each place that has it
MOST_WAITING_BYTES = 1 << 30  # in one list; an Arrow array holds twice that
USE_FLAT_TABLES = "make an inner element the outermost row, or load flat tables"


class FlatTables:
    """The tables as the parser makes them. `NestedTables` has the same interface."""

    def __init__(self, program: Program) -> None:
        self.builders: Mapping[str, TableBuilder] = program.builders  # for the policy
        # Those that are stored, unless the data names them.
        self.tables = {
            n: b.table for n, b in program.builders.items() if not b.is_named_by_data
        }
        self.notices: list[str] = []

    def batches(self, flat: Iterable[ArrowBatch]) -> Iterator[ArrowBatch]:
        """The batches to store, from one pass of a stream that runs `builders`."""
        return iter(flat)


class NestedTables(FlatTables):
    """The outermost tables with the others inside them, but for those that cannot nest."""

    def __init__(self, program: Program) -> None:
        form = NestedForm(program.builders)
        reasons = {n: why for n in form.builders if (why := why_not_nested(form, n))}
        self.apart = reasons.keys()
        self.lists = {
            name: {c: label for c, label in each.lists.items() if c not in reasons}
            for name, each in form.nestings.items()
        }
        stored = {*form.outermost, *reasons}
        named = [n for n, b in form.builders.items() if not b.is_named_by_data]
        order = list(children_first(self.lists, named, set()))
        self.builders = linked_builders(form.builders, order, self.apart)
        self.nested = {name: self.nested_table(form, name) for name in order}
        self.tables = {name: self.nested[name] for name in named if name in stored}
        self.notices = notices_of(reasons, form)
        self.check_sizes()

    def nested_table(self, form: NestedForm, name: str) -> Table:
        """A generated key stays if another table joins to it, or it is the only column."""
        table, columns, children = form.nestings[name]
        lists, kept = self.lists[name].values(), set(columns)
        if name in self.apart:
            kept.update(table.columns)
        elif self.apart & children.keys() or not (kept or lists):
            kept.add(table.key)
        own = zip(table.columns, table.types, strict=True)
        types = {column: type_ for column, type_ in own if column in kept}
        types |= dict.fromkeys(lists, "list<struct>")
        return table._replace(
            columns=tuple(types),
            types=tuple(types.values()),
            key=table.key if table.key in kept else "",
            joins={column: to for column, to in table.joins.items() if column in kept},
        )

    def check_sizes(self) -> None:
        levels: dict[str, int] = {}
        columns: dict[str, int] = {}
        for name, table in self.nested.items():
            children = self.lists[name]
            levels[name] = max((levels[child] + 1 for child in children), default=0)
            columns[name] = len(table.columns) + sum(map(columns.__getitem__, children))
            if levels[name] > MOST_LEVELS:
                fault = f"lists more than {MOST_LEVELS} deep"
            elif children and columns[name] > MOST_COLUMNS:
                fault = f"more than {MOST_COLUMNS:,} columns"
            else:
                continue
            raise DestinationError(
                f"nested, the table {name} would have {fault}: take fewer tables, as a"
                " draft from samples does, or load flat tables"
            )

    def batches(self, flat: Iterable[ArrowBatch]) -> Iterator[ArrowBatch]:
        waiting: dict[tuple[str, str], WaitingRows] = {
            (parent, child): WaitingRows(parent, child)
            for parent, children in self.lists.items()
            for child in children
        }
        uncounted = 0  # records, which the next batch that is stored accounts for
        for table, rows, records in flat:
            uncounted += records
            if table.columns[-1] == OWN_ORDINAL:
                name = table.name
                parents = () if name in self.apart else table.joins.values()
                links = {p: numbers_in(rows, parent_ordinal_column(p)) for p in parents}
                table, rows = self.nested[name], self.with_lists(name, rows, waiting)
                for parent, ordinals in links.items():
                    waiting[parent, name].add(rows.to_struct_array(), ordinals)
                if name not in self.tables:
                    continue
                if links:  # the others are stored inside their parents
                    rows = rows.filter(sum(links.values()) == 0)
            yield ArrowBatch(table, rows, uncounted)
            uncounted = 0
        for each in waiting.values():
            if each.ordinals:
                raise late_rows_error(each.parent, each.child)

    def with_lists(
        self,
        name: str,
        rows: pa.RecordBatch,
        waiting: Mapping[tuple[str, str], WaitingRows],
    ) -> pa.RecordBatch:
        lists, ordinals = self.lists[name], numbers_in(rows, OWN_ORDINAL)
        columns = self.nested[name].columns
        rows = rows.select(columns[: len(columns) - len(lists)])
        fields, arrays = list(rows.schema), rows.columns
        for child, label in lists.items():
            arrays.append(waiting[name, child].lists_of(ordinals))
            fields.append(pa.field(label, arrays[-1].type))
        return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields))


class WaitingRows:
    """The rows of a child table, until the rows of one parent table take them."""

    def __init__(self, parent: str, child: str) -> None:
        self.parent, self.child = parent, child
        self.no_rows: pa.StructArray = None  # a run's first batch has every table
        self.structs: list[pa.StructArray] = []
        self.ordinals: list[Any] = []  # of each row's parent
        self.size = 0  # in bytes

    def add(self, structs: pa.StructArray, ordinals: Any) -> None:
        """A row whose ordinal is 0 belongs to another parent table."""
        if self.no_rows is None:
            self.no_rows = pa.concat_arrays([structs[:0]])
        if not ordinals.all():
            structs, ordinals = structs.filter(ordinals > 0), ordinals[ordinals > 0]
        if len(ordinals):
            self.structs.append(structs)
            self.ordinals.append(ordinals)
            self.size += structs.nbytes
        if self.size > MOST_WAITING_BYTES:
            raise DestinationError(
                f"more than 1 GB of {self.child} would be held for a row of"
                f" {self.parent}: {USE_FLAT_TABLES}"
            )

    def lists_of(self, parents: Any) -> pa.ListArray:
        """Take the rows of these parents, whose ordinals ascend."""
        structs, ordinals = self.taken(parents[-1] if len(parents) else 0)
        offsets = np.searchsorted(ordinals, parents, "left")
        offsets = np.append(offsets, len(ordinals)).astype(np.int32)
        if offsets[0] or (ordinals != np.repeat(parents, np.diff(offsets))).any():
            raise late_rows_error(self.parent, self.child)
        buffers = [None, pa.py_buffer(offsets)]
        bounds = pa.Array.from_buffers(pa.int32(), len(offsets), buffers)
        return pa.ListArray.from_arrays(bounds, structs)

    def taken(self, last: int) -> tuple[pa.StructArray, Any]:
        """Remove the rows of the parents up to `last`, and return them sorted by parent."""
        if not (last and self.ordinals):
            return self.no_rows, np.zeros(0, np.int64)
        # A copy, since a slice would keep all of a batch in memory.
        structs = pa.concat_arrays(self.structs)
        ordinals = np.concatenate(self.ordinals)
        if (ordinals[1:] < ordinals[:-1]).any():  # as under a recursive parent
            order = np.argsort(ordinals, kind="stable")
            structs, ordinals = structs.take(order), ordinals[order]
        count = int(np.searchsorted(ordinals, last, "right"))
        self.structs, self.ordinals, self.size = [], [], 0
        self.add(structs[count:], ordinals[count:])
        return structs[:count], ordinals[:count]


def numbers_in(rows: pa.RecordBatch, column: str) -> Any:
    """A column of ordinals for numpy, with 0 for null."""
    values = rows.column(column)
    values = values.fill_null(0) if values.null_count else values
    return np.frombuffer(
        values.buffers()[1] or b"", np.int64, len(values), 8 * values.offset
    )


def why_not_nested(form: NestedForm, name: str) -> str:
    builders = form.builders
    parents = builders[name].table.joins.values()
    if name in form.recursive:
        return "Arrow has no recursive types"
    if any(builders[each].is_named_by_data for each in (name, *parents)):
        return "tables that are named from the data are not nested"
    if name in form.joined:
        return "the descriptor has it at the top level"
    return ""


def notices_of(reasons: Mapping[str, str], form: NestedForm) -> list[str]:
    tables = defaultdict(list)
    for name, reason in reasons.items():
        if form.builders[name].table.joins:
            tables[reason].append(name)
    return [
        f"{', '.join(names)} {'stay tables' if names[1:] else 'stays a table'} with keys"
        f" to join by, since {reason}"
        for reason, names in tables.items()
    ]


def tables_of(program: Program, nested: bool) -> FlatTables:
    return NestedTables(program) if nested else FlatTables(program)
