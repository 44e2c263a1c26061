"""Faults of a descriptor that only some valid documents would bring out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product

from ..content.counterexamples.automaton import TooLarge
from ..content.counterexamples.finder import Wish, usable_types
from ..content.counterexamples.trees import Tree, least
from ..content.counterexamples.values import MOMENTS, examples
from ..descriptor.model import Column, Descriptor, Name
from ..diagnostics import Diagnostic, Report
from ..plan.columns import Columns, source_of
from ..plan.paths import PathResolver, ResolvedPath, elements_at, shown
from ..plan.sources import Picks, Value
from ..plan.tables import Draft, Tables
from ..plan.witness import Witness, is_declared
from ..runtime.conversion.values import Conversion
from ..runtime.rows import mapping
from ..schema.model import NUMBERS, Element, Schema, SimpleType

MOST_EXAMPLES = 1_000


def findings(descriptor: Descriptor, schema: Schema) -> tuple[Diagnostic, ...]:
    """Warnings about a descriptor that is spelled out, and that makes a plan."""
    picks = Picks(PathResolver(schema, Report()))
    tables = Tables(picks, Columns(picks, is_drafted=False), "")
    tables.plan(descriptor)
    report, witness = Report(), Witness(picks)
    for draft in tables.drafts.values():
        for column in draft.source.row.columns:
            with suppress(TooLarge):  # these are advice; the parser stays exact
                for found in ColumnCheck(tables, draft, column, witness).findings():
                    report.add(found)
    return report.diagnostics


class ColumnCheck:
    def __init__(
        self, tables: Tables, draft: Draft, column: Column, witness: Witness
    ) -> None:
        self.tables = tables
        self.draft = draft
        self.column = column
        self.witness = witness
        self.name = f"{draft.name}.{column.name}"
        paths = () if column.meta == "file" else column.node
        values = [tables.columns.value(column, draft.level, path) for path in paths]
        self.values = [v for v in values if v and all(map(is_declared, v.trails))]
        self.is_known = bool(values) and len(self.values) == len(values)

    def findings(self) -> Iterator[Diagnostic]:
        if not self.is_known:
            return
        yield from islice(self.misfits(), 1)
        level = self.draft.level
        if any(trail[-1].unit for trail in level.trails):
            return  # its rows are runs, which these documents do not show
        if all(value.owner != level for value in self.values):
            yield from self.never_filled()
        is_key = self.column.name == self.draft.source.row.key
        if is_key and all(value.owner == level for value in self.values):
            yield from islice(self.absent_key(), 1)
        elif is_key and len(self.values) == 1:
            yield from islice(self.shared_key(), 1)
        children = (d for d in self.tables.drafts.values() if d.parent is self.draft)
        for rows in (self.draft, *(children if is_key else ())):
            yield from islice(self.waits(rows), 1)

    def warning(
        self, code: str, message: str, hint: str, trail: ResolvedPath, proof: str
    ) -> Diagnostic:
        place = trail[-1].mark.elements[0].place
        return Diagnostic(
            "warning", code, message, self.column.place, hint, place, proof
        )

    def forks(
        self, value: Value, rows: Draft
    ) -> Iterator[tuple[ResolvedPath, ResolvedPath, ResolvedPath]]:
        """The trail to the value's owner, and from there to a row and to the value."""
        for row, trail in product(rows.level.trails, value.trails):
            depth = value.owner.depth_of(trail)
            if row[:depth] == trail[:depth] and not row[depth - 1].unit:
                yield trail[:depth], row[depth:], trail[depth:]

    def exists(self, owner: ResolvedPath, wish: Wish) -> bool:
        return any(map(wish, elements_at([owner])))

    def never_filled(self) -> Iterator[Diagnostic]:
        witness, any_row = self.witness, self.witness.prover.smallest
        forks = [(v, *fork) for v in self.values for fork in self.forks(v, self.draft)]
        for value, owner, row, own in forks:
            goals = (row, any_row), (own, witness.having(value.what))
            is_on_the_way = all(
                a.mark is b.mark for a, b in zip(row, own, strict=False)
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

    def waits(self, rows: Draft) -> Iterator[Diagnostic]:
        witness = self.witness
        for value in self.values:
            for owner, row, own in self.forks(value, rows):
                any_row, has_value = witness.prover.smallest, witness.having(value.what)
                wish = witness.in_turn((row, any_row), (own, has_value))
                if any(hop.repeats for hop in row) and self.exists(owner, wish):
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
        column, level = self.column, self.draft.level
        is_read = all(v.what == "text" or isinstance(v.what, Name) for v in self.values)
        if column.default is not None or not is_read:
            return
        for row in filter(is_declared, level.trails):
            trails = [t for v in self.values for t in v.trails if t[: len(row)] == row]
            ways = [trail[len(row) :] for trail in trails]
            wish = partial(self.witness.lacking, ways=ways, attribute=column.attribute)
            if self.exists(row, wish):
                yield self.warning(
                    "key-may-be-absent",
                    f"a valid {shown(row)} can lack the KEY {column.name},"
                    " and a null key is an error",
                    "choose a required value, or leave KEY out for a generated ID",
                    trails[0] if trails else row,
                    self.witness.proof(row, wish),
                )

    def shared_key(self) -> Iterator[Diagnostic]:
        (value,), witness = self.values, self.witness
        for owner, row, own in self.forks(value, self.draft):
            goal = row, witness.prover.smallest
            wish = witness.in_turn(goal, goal)
            if any(hop.repeats for hop in row) and self.exists(owner, wish):
                yield self.warning(
                    "key-is-shared",
                    f"the KEY {self.column.name} is a value of {shown(owner)}, which can"
                    f" hold several rows of {self.draft.name}; a repeated key is an error",
                    "choose a value of the row itself, or leave KEY out for a generated ID",
                    owner + own,
                    witness.proof(owner, wish, row),
                )

    def misfits(self) -> Iterator[Diagnostic]:
        column = self.column
        if column.type in (None, "string", "xml"):
            return
        recipe = next(c.recipe for c in self.draft.columns if c.name == column.name)
        assert isinstance(recipe, mapping.Column)
        for value in self.values:
            for trail, simple in product(value.trails, value.types):
                for text, reason in misfits_of(simple, recipe.form, column):
                    wish = partial(self.with_value, value.what, simple, text)
                    if self.exists(trail, wish):
                        yield self.warning(
                            "type-misfit",
                            f"{self.name} cannot hold every value of {source_of(value)},"
                            f" which is {simple.label}: {reason}",
                            "leave TYPE out to take the schema's",
                            trail,
                            self.witness.proof(trail, wish),
                        )

    def with_value(
        self, what: object, simple: SimpleType, text: str, element: Element
    ) -> Tree | None:
        trees: list[Tree | None] = []
        for type_ in usable_types(element):
            tree = self.witness.prover.plain(element, type_)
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
    simple: SimpleType, form: Conversion, column: Column
) -> Sequence[tuple[str, str]]:
    """Valid values that a column refuses, and why.

    On text, TYPE says what the schema could not: it is taken at its word, unless the
    values are listed, or a pattern leaves no number.
    """
    is_listed = bool(simple.facets.enumeration)
    is_text = simple.kind == "string" and simple.built_in not in MOMENTS
    is_for_number = form.kind.name in NUMBERS
    if not is_listed and (column.pattern or column.formats):
        return []
    if is_text and not is_listed and not (simple.facets.patterns and is_for_number):
        return []
    texts, refused = list(islice(examples(simple), MOST_EXAMPLES)), []
    for text in texts:
        try:
            form.value(text)
        except ValueError as error:
            refused.append((text, str(error)))
    return refused if is_listed or not is_text or len(refused) == len(texts) else []
