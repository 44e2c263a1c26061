"""A descriptor with its paths resolved, and the documents that fill its columns or do not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..content.counterexamples.trees import Tree, least, written
from ..descriptor.model import ANY_STEP, ColumnSpec, Descriptor, Name, Step
from ..diagnostics import Diagnostic, Report
from ..plan.columns import ColumnPlanner
from ..plan.guarantees import always_leads_on
from ..plan.keys import key_parts
from ..plan.mapping import ColumnMapping
from ..plan.paths import PathResolver, ResolvedPath
from ..plan.sources import ResolvedValue, SourcePlanner
from ..plan.tables import PendingTable, TablePlanner
from ..plan.witness import Witness, is_declared
from ..schema.model import Schema
from .conditions import (
    IMPOSSIBLE,
    Conditions,
    ConditionSolver,
    HasValue,
    along,
    failing,
    passing,
)


class Finding(NamedTuple):
    """A diagnostic, with the table and the column that it is about."""

    table: str
    column: str  # empty if it is about the rows
    diagnostic: Diagnostic
    # If it sums up several faults, each of them, so that `diff` can tell a new one.
    faults: frozenset[str] = frozenset()


class Demand(NamedTuple):
    """Conditions for a row's element, or for one of its ancestors."""

    depth: int  # the length of the path to that element
    conditions: Conditions


def steps_of(path: ResolvedPath) -> list[Step]:
    return [Step(step.node.test, step.predicates) for step in path]


@dataclass(frozen=True)
class ResolvedColumn:
    """A COLUMN, with what each of its alternatives leads to."""

    table: PendingTable
    spec: ColumnSpec
    values: Sequence[ResolvedValue]
    mapping: ColumnMapping

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.spec.name}"

    @property
    def paths(self) -> list[ResolvedPath]:
        return [path for value in self.values for path in value.paths]

    @property
    def rows(self) -> tuple[ResolvedPath, ...]:
        return self.table.row_set.paths

    @property
    def is_declared(self) -> bool:
        """Whether the schema declares every element on the way to its rows and values."""
        return all(map(is_declared, (*self.rows, *self.paths)))

    @property
    def is_key(self) -> bool:
        """Whether it is the KEY, or one of its columns."""
        key = self.table.source.row.key or ""
        is_part = self.spec.name in key.split()
        names = (column.name for column in self.table.columns)
        return self.is_whole_key or (is_part and len(key_parts(list(names), key)) > 1)

    @property
    def is_whole_key(self) -> bool:
        return self.spec.name == self.table.source.row.key

    def finding(self, diagnostic: Diagnostic, *faults: str) -> Finding:
        name = self.spec.name or ""
        return Finding(self.table.name, name, diagnostic, frozenset(faults))

    def ways(
        self, row: ResolvedPath
    ) -> Iterator[tuple[ResolvedValue, ResolvedPath, int]]:
        """Yield each value and path of this row, with the depth where the path leaves it."""
        for value in self.values:
            for path in value.paths:
                depth = value.owner.depth_of(path)
                if row[:depth] == path[:depth]:
                    yield value, path, depth

    def having(self, row: ResolvedPath) -> list[Demand]:
        """For each way in which the row can get a value, what that takes."""
        return [
            Demand(depth, along(steps_of(path[depth:]), conditions_for(value)))
            for value, path, depth in self.ways(row)
        ]

    def lacking(self, row: ResolvedPath) -> list[Demand]:
        """All that it takes for the row to get no value."""
        return list(map(opposite, self.having(row)))


def conditions_for(value: ResolvedValue) -> Conditions:
    """What the element at the end of the value's path must have."""
    if isinstance(value.what, Name):
        return (HasValue(value.what),)
    return (HasValue(),) if value.what == "text" else ()


def opposite(demand: Demand) -> Demand:
    """The opposite of a demand for one path, which has at most one condition."""
    return Demand(demand.depth, next(iter(failing(demand.conditions)), (IMPOSSIBLE,)))


class ResolvedDescriptor:
    """An expanded descriptor that compiles without errors, planned once more for analysis.

    The methods that search for documents may raise `TooLarge`.
    """

    def __init__(
        self, descriptor: Descriptor, schema: Schema, prefix: str = ""
    ) -> None:
        self.descriptor = descriptor
        self.sources = sources = SourcePlanner(PathResolver(schema, Report()))
        columns = ColumnPlanner(sources, is_drafted=False)
        planner = TablePlanner(sources, columns, prefix)
        planner.plan(descriptor)
        self.witness = Witness(sources)
        self.solver = ConditionSolver(sources.resolver.finder)
        self.tables = list(planner.pending_tables.values())
        self.columns: list[ResolvedColumn] = []
        for table in self.tables:
            mappings = {column.name: column.mapping for column in table.columns}
            for spec, values in planner.values_of(table):
                mapping = mappings.get(spec.name or "", table.name_column)
                assert isinstance(mapping, ColumnMapping)
                self.columns.append(ResolvedColumn(table, spec, values, mapping))

    def is_possible(self, row: ResolvedPath, *demands: Demand) -> bool:
        """Whether a valid document can have an element at `row` that meets the demands."""
        filtered = (depth for depth, step in enumerate(row) if step.predicates)
        top = min([len(row), *filtered, *(each.depth for each in demands)])
        is_shared = row[0].node is not self.sources.resolver.document
        return self.example(row, demands, max(top, 1 if is_shared else 2)) is not None

    def proof(self, row: ResolvedPath, *demands: Demand) -> str:
        """The smallest such document, as XML. It is empty if none is found."""
        whole = self.witness.from_document(row)
        moved = [Demand(depth + len(whole) - len(row), own) for depth, own in demands]
        return written(self.example(whole, moved, 2))

    def example(
        self, row: ResolvedPath, demands: Sequence[Demand], top: int
    ) -> Tree | None:
        """The smallest example of the element at `row[:top]`."""
        # The rows of a unit are runs of the elements so many levels further down.
        conditions = along([ANY_STEP] * row[-1].height, ())
        for depth in range(len(row), top - 1, -1):
            conditions += tuple(c for at, own in demands if at == depth for c in own)
            if depth > top:
                conditions = along(steps_of(row[depth - 1 : depth]), conditions)
        first = row[top - 1]
        conditions += passing(first.predicates)
        return least(self.solver.example(e, conditions) for e in first.node.elements)

    def rows_without_value(self, column: ResolvedColumn) -> Iterator[ResolvedPath]:
        """Yield the paths at which a valid document can have a row without this value."""
        for row in filter(is_declared, column.rows):
            is_sure = is_plainly_required(column, row)
            if not is_sure and self.is_possible(row, *column.lacking(row)):
                yield row


def is_plainly_required(column: ResolvedColumn, row: ResolvedPath) -> bool:
    """Whether the row always has the value. It spares most columns a search."""
    value = column.values[0]
    if value.what == "text" and (
        any(element.nillable for p in value.paths for element in p[-1].node.elements)
        or any(simple.or_empty for simple in value.types)
    ):
        return False
    return always_leads_on(row, list(value.paths), value.what)
