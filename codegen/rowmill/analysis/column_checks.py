"""Columns that fail for some valid document, by their KEY or TYPE, or make rows wait."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, product

from ..content.counterexamples.finder import Need, usable_types
from ..content.counterexamples.trees import Tree, least
from ..content.counterexamples.values import MOMENT_FORMS, examples
from ..descriptor.model import ColumnSpec, Name
from ..diagnostics import Diagnostic
from ..plan.columns import source_of
from ..plan.paths import ResolvedPath, elements_at, shown
from ..plan.sources import ResolvedValue
from ..plan.tables import PendingTable
from ..runtime.conversion.values import Conversion
from ..schema.model import NUMBERS, Element, SimpleType
from .resolved import ResolvedColumn, ResolvedDescriptor

MOST_EXAMPLES = 1_000


class ColumnCheck:
    """Searches for valid documents in which one column fails, or makes rows wait."""

    def __init__(self, resolved: ResolvedDescriptor, column: ResolvedColumn) -> None:
        self.resolved = resolved
        self.witness = resolved.witness
        self.column = column

    def findings(self) -> Iterator[Diagnostic]:
        column, table = self.column, self.column.table
        yield from islice(self.misfits(), 1)
        if any(path[-1].unit for path in column.rows):
            return  # its rows are runs, which these documents do not show
        if column.is_key:
            yield from islice(self.absent_key(), 1)
        is_borrowed = column.values[0].owner != table.row_set
        if column.is_whole_key and is_borrowed and len(column.values) == 1:
            yield from islice(self.shared_key(), 1)
        children = (each for each in self.resolved.tables if each.parent is table)
        for rows in (table, *(children if column.is_whole_key else ())):
            yield from islice(self.waits(rows), 1)

    def warning(
        self, code: str, message: str, hint: str, path: ResolvedPath, proof: str
    ) -> Diagnostic:
        place = path[-1].node.elements[0].place
        return Diagnostic(
            "warning", code, message, self.column.spec.place, hint, place, proof
        )

    def forks(
        self, value: ResolvedValue, rows: PendingTable
    ) -> Iterator[tuple[ResolvedPath, ResolvedPath, ResolvedPath]]:
        """Yield the path to the value's owner, and on to a row and to the value."""
        for row, path in product(rows.row_set.paths, value.paths):
            depth = value.owner.depth_of(path)
            if row[:depth] == path[:depth] and not row[depth - 1].unit:
                yield path[:depth], row[depth:], path[depth:]

    def exists(self, owner: ResolvedPath, need: Need) -> bool:
        """Whether an element at the end of `owner` can be valid and meet the condition."""
        return any(map(need, elements_at([owner])))

    def waits(self, rows: PendingTable) -> Iterator[Diagnostic]:
        witness = self.witness
        for value in self.column.values:
            for owner, row, own in self.forks(value, rows):
                any_row, has_value = witness.finder.smallest, witness.having(value.what)
                need = witness.in_turn((row, any_row), (own, has_value))
                if any(step.repeats for step in row) and self.exists(owner, need):
                    yield self.warning(
                        "rows-wait",
                        f"the rows of {rows.name} wait in memory for {self.column.name}:"
                        f" {shown(own)} can come after them in {shown(owner)}",
                        "for a stream, keep that value in a parent TABLE with no KEY,"
                        " and join on PARENT_ID",
                        own,
                        witness.proof(owner, need, row, own),
                    )

    def absent_key(self) -> Iterator[Diagnostic]:
        column = self.column
        if column.spec.default is not None or column.values[0].what == "present":
            return
        for row in self.resolved.rows_without_value(column):
            yield self.warning(
                "key-may-be-absent",
                f"a valid {shown(row)} can lack the KEY {column.spec.name},"
                " and a null key is an error",
                "choose a required value, or leave KEY out for a generated ID",
                column.paths[0],
                self.resolved.proof(row, *column.lacking(row)),
            )

    def shared_key(self) -> Iterator[Diagnostic]:
        (value,), witness = self.column.values, self.witness
        for owner, row, own in self.forks(value, self.column.table):
            goal = row, witness.finder.smallest
            need = witness.in_turn(goal, goal)
            if any(step.repeats for step in row) and self.exists(owner, need):
                yield self.warning(
                    "key-is-shared",
                    f"the KEY {self.column.spec.name} is a value of {shown(owner)}, which can"
                    f" hold several rows of {self.column.table.name}; a repeated key is an error",
                    "choose a value of the row itself, or leave KEY out for a generated ID",
                    owner + own,
                    witness.proof(owner, need, row),
                )

    def misfits(self) -> Iterator[Diagnostic]:
        column, conversion = self.column.spec, self.column.mapping.conversion
        if column.type in (None, "string", "xml") and not column.pattern:
            return
        hint = "leave TYPE out to take the schema's"
        hint = "let PATTERN match it, or name it in NULL" if column.pattern else hint
        for value in self.column.values:
            for path, simple in product(value.paths, value.types):
                for text, reason in misfits_of(simple, conversion, column):
                    need = partial(self.with_value, value.what, simple, text)
                    if self.exists(path, need):
                        yield self.warning(
                            "type-misfit",
                            f"{self.column.name} cannot hold every value of {source_of(value)},"
                            f" which is {simple.label}: {reason}",
                            hint,
                            path,
                            self.witness.proof(path, need),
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
    is_text = simple.kind == "string" and simple.built_in not in MOMENT_FORMS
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
