"""Faults of a descriptor that only some valid documents would bring out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product

from ..content.counterexamples.finder import Wish, usable_types
from ..content.counterexamples.search import TooLarge
from ..content.counterexamples.trees import Tree, least
from ..content.counterexamples.values import MOMENTS, examples
from ..descriptor.model import ColumnSpec, Descriptor, Name
from ..diagnostics import Diagnostic, Report
from ..plan import mapping
from ..plan.columns import ColumnPlanner, source_of
from ..plan.paths import PathResolver, ResolvedPath, elements_at, shown
from ..plan.sources import ResolvedValue, SourcePlanner
from ..plan.tables import PendingTable, TablePlanner
from ..plan.witness import Witness, is_declared
from ..runtime.conversion.values import Conversion
from ..schema.model import NUMBERS, Element, Schema, SimpleType

MOST_EXAMPLES = 1_000


def findings(descriptor: Descriptor, schema: Schema) -> tuple[Diagnostic, ...]:
    """Return warnings about an expanded descriptor that compiles without errors."""
    sources = SourcePlanner(PathResolver(schema, Report()))
    tables = TablePlanner(sources, ColumnPlanner(sources, is_drafted=False), "")
    tables.plan(descriptor)
    report, witness = Report(), Witness(sources)
    for pending in tables.pending_tables.values():
        for column in pending.source.row.columns:
            with suppress(TooLarge):  # these are advice; the parser stays exact
                for found in ColumnCheck(tables, pending, column, witness).findings():
                    report.add(found)
    return report.diagnostics


class ColumnCheck:
    """Searches for valid documents in which one column fails, stays empty or waits."""

    def __init__(
        self,
        tables: TablePlanner,
        pending: PendingTable,
        column: ColumnSpec,
        witness: Witness,
    ) -> None:
        self.tables = tables
        self.pending = pending
        self.column = column
        self.witness = witness
        self.name = f"{pending.name}.{column.name}"
        written = () if column.meta == "file" else column.node
        values = [
            tables.columns.value(column, pending.row_set, each) for each in written
        ]
        self.values = [v for v in values if v and all(map(is_declared, v.paths))]
        self.is_known = bool(values) and len(self.values) == len(values)

    def findings(self) -> Iterator[Diagnostic]:
        if not self.is_known:
            return
        yield from islice(self.misfits(), 1)
        row_set = self.pending.row_set
        if any(path[-1].unit for path in row_set.paths):
            return  # its rows are runs, which these documents do not show
        if all(value.owner != row_set for value in self.values):
            yield from self.never_filled()
        is_key = self.column.name == self.pending.source.row.key
        if is_key and all(value.owner == row_set for value in self.values):
            yield from islice(self.absent_key(), 1)
        elif is_key and len(self.values) == 1:
            yield from islice(self.shared_key(), 1)
        children = (
            d for d in self.tables.pending_tables.values() if d.parent is self.pending
        )
        for rows in (self.pending, *(children if is_key else ())):
            yield from islice(self.waits(rows), 1)

    def warning(
        self, code: str, message: str, hint: str, path: ResolvedPath, proof: str
    ) -> Diagnostic:
        place = path[-1].node.elements[0].place
        return Diagnostic(
            "warning", code, message, self.column.place, hint, place, proof
        )

    def forks(
        self, value: ResolvedValue, rows: PendingTable
    ) -> Iterator[tuple[ResolvedPath, ResolvedPath, ResolvedPath]]:
        """Yield the path to the value's owner, and from there to a row and to the
        value.
        """
        for row, path in product(rows.row_set.paths, value.paths):
            depth = value.owner.depth_of(path)
            if row[:depth] == path[:depth] and not row[depth - 1].unit:
                yield path[:depth], row[depth:], path[depth:]

    def exists(self, owner: ResolvedPath, wish: Wish) -> bool:
        """Whether an element at the end of `owner` can be valid and meet the condition."""
        return any(map(wish, elements_at([owner])))

    def never_filled(self) -> Iterator[Diagnostic]:
        witness, any_row = self.witness, self.witness.finder.smallest
        forks = [
            (v, *fork) for v in self.values for fork in self.forks(v, self.pending)
        ]
        for value, owner, row, own in forks:
            goals = (row, any_row), (own, witness.having(value.what))
            is_on_the_way = all(
                a.node is b.node for a, b in zip(row, own, strict=False)
            )
            if (
                is_on_the_way
                or not all(self.exists(owner, witness.below(*goal)) for goal in goals)
                or self.exists(owner, witness.in_turn(*goals))
                or self.exists(owner, witness.in_turn(*reversed(goals)))
            ):
                return
        for value, owner, row, own in forks[:1]:
            yield self.warning(
                "never-filled",
                f"{self.name} can never have a value: no valid {shown(owner)} holds"
                f" both its row, {shown(row)}, and {shown(own)}",
                f"take {source_of(value)} in a TABLE of its own",
                own,
                witness.proof(owner + row, any_row),
            )

    def waits(self, rows: PendingTable) -> Iterator[Diagnostic]:
        witness = self.witness
        for value in self.values:
            for owner, row, own in self.forks(value, rows):
                any_row, has_value = witness.finder.smallest, witness.having(value.what)
                wish = witness.in_turn((row, any_row), (own, has_value))
                if any(step.repeats for step in row) and self.exists(owner, wish):
                    yield self.warning(
                        "rows-wait",
                        f"the rows of {rows.name} wait in memory for {self.name}:"
                        f" {shown(own)} can come after them in {shown(owner)}",
                        "for a stream, keep that value in a parent TABLE with no KEY,"
                        " and join on PARENT_ID",
                        own,
                        witness.proof(owner, wish, row, own),
                    )

    def absent_key(self) -> Iterator[Diagnostic]:
        column, row_set = self.column, self.pending.row_set
        is_read = all(v.what == "text" or isinstance(v.what, Name) for v in self.values)
        if column.default is not None or not is_read:
            return
        for row in filter(is_declared, row_set.paths):
            paths = [t for v in self.values for t in v.paths if t[: len(row)] == row]
            ways = [path[len(row) :] for path in paths]
            wish = partial(self.witness.lacking, paths=ways, attribute=column.attribute)
            if self.exists(row, wish):
                yield self.warning(
                    "key-may-be-absent",
                    f"a valid {shown(row)} can lack the KEY {column.name},"
                    " and a null key is an error",
                    "choose a required value, or leave KEY out for a generated ID",
                    paths[0] if paths else row,
                    self.witness.proof(row, wish),
                )

    def shared_key(self) -> Iterator[Diagnostic]:
        (value,), witness = self.values, self.witness
        for owner, row, own in self.forks(value, self.pending):
            goal = row, witness.finder.smallest
            wish = witness.in_turn(goal, goal)
            if any(step.repeats for step in row) and self.exists(owner, wish):
                yield self.warning(
                    "key-is-shared",
                    f"the KEY {self.column.name} is a value of {shown(owner)}, which can"
                    f" hold several rows of {self.pending.name}; a repeated key is an error",
                    "choose a value of the row itself, or leave KEY out for a generated ID",
                    owner + own,
                    witness.proof(owner, wish, row),
                )

    def misfits(self) -> Iterator[Diagnostic]:
        column = self.column
        if column.type in (None, "string", "xml"):
            return
        planned = next(c.mapping for c in self.pending.columns if c.name == column.name)
        assert isinstance(planned, mapping.ColumnMapping)
        for value in self.values:
            for path, simple in product(value.paths, value.types):
                for text, reason in misfits_of(simple, planned.conversion, column):
                    wish = partial(self.with_value, value.what, simple, text)
                    if self.exists(path, wish):
                        yield self.warning(
                            "type-misfit",
                            f"{self.name} cannot hold every value of {source_of(value)},"
                            f" which is {simple.label}: {reason}",
                            "leave TYPE out to take the schema's",
                            path,
                            self.witness.proof(path, wish),
                        )

    def with_value(
        self, what: object, simple: SimpleType, text: str, element: Element
    ) -> Tree | None:
        trees: list[Tree | None] = []
        for type_ in usable_types(element):
            tree = self.witness.finder.smallest_of_type(element, type_)
            if tree and isinstance(what, Name):
                trees += (
                    replace(tree, attributes={attribute.name: text})
                    for attribute in what.attributes_of([type_])
                    if attribute.type == simple and not attribute.is_fixed
                )
            elif tree and what == "text" and type_.text == simple:
                trees.append(None if element.is_fixed else replace(tree, text=text))
        return least(trees)


def misfits_of(
    simple: SimpleType, conversion: Conversion, column: ColumnSpec
) -> Sequence[tuple[str, str]]:
    """Return valid values that a column refuses, each with the reason.

    On text, TYPE says what the schema could not. It is trusted, unless the schema lists
    the values, or has a pattern that allows no number.
    """
    is_listed = bool(simple.facets.enumeration)
    is_text = simple.kind == "string" and simple.built_in not in MOMENTS
    is_for_number = conversion.kind.name in NUMBERS
    if not is_listed and (column.pattern or column.formats):
        return []
    if is_text and not is_listed and not (simple.facets.patterns and is_for_number):
        return []
    texts, refused = list(islice(examples(simple), MOST_EXAMPLES)), []
    for text in texts:
        try:
            conversion.value(text)
        except ValueError as error:
            refused.append((text, str(error)))
    return refused if is_listed or not is_text or len(refused) == len(texts) else []
