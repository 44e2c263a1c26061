"""The work of `rowmill diff`: what a new version of a schema does to one descriptor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..compiler.options import CompileOptions
from ..descriptor.model import all_tables
from ..diagnostics import CompileError, Diagnostic, Place
from ..formats.options import File
from ..plan import Plan
from ..plan.mapping import ColumnMapping
from ..plan.model import ColumnPlan
from .column_changes import ColumnInVersion, column_changes
from .differences import Difference, differences
from .fitting import Fit, Fitter
from .resolved import Finding
from .routing import ColumnName

MOST_SHOWN = 4  # of the causes of one finding


class Effect(StrEnum):
    BREAKS = "breaks the parser"
    WRITER = "breaks the writer"
    TABLES = "changes the tables"
    UNTAKEN = "adds data that no column takes"
    HARMLESS = "harmless"

    @property
    def rank(self) -> int:
        return list(Effect).index(self)

    @property
    def is_serious(self) -> bool:
        return self.rank <= Effect.TABLES.rank


# The effect of a diagnostic that only the new schema gives. Any other means that the
# descriptor does not compile, or that a valid document fails.
EFFECTS = {
    "unit-glues": Effect.TABLES,
    "never-filled": Effect.TABLES,
    "half-a-choice": Effect.TABLES,
    "other-spelling": Effect.TABLES,
    "idle-alternative": Effect.TABLES,
    "unfilled": Effect.WRITER,
    "unnamed-element": Effect.WRITER,
    "loop-cannot-repeat": Effect.WRITER,
    "cannot-write": Effect.WRITER,
    "rows-wait": Effect.HARMLESS,
    "not-validated": Effect.HARMLESS,
}


@dataclass(frozen=True)
class Change:
    """One finding: about a column, about a table, or else about the whole parser."""

    effect: Effect
    message: str
    table: str = ""
    column: str = ""
    place: Place | None = None
    hint: str = ""
    proof: str = ""
    causes: tuple[str, ...] = ()  # what changed in the schema

    def __str__(self) -> str:
        notes = [("schema:", cause) for cause in self.causes[:MOST_SHOWN]]
        if (more := len(self.causes) - MOST_SHOWN) > 0:
            notes.append(("schema:", f"and {more} more"))
        notes += ("at:", str(self.place or "")), ("example:", self.proof)
        notes.append(("hint:", self.hint))
        lines = (f"{label} {text}" for label, text in notes if text)
        return "\n  ".join([f"{self.effect}: {self.message}", *lines])


def schema_changes(
    options: CompileOptions, old: File, new: File, writer: bool
) -> list[Change]:
    """Return what the change from one schema to another does, the most serious first.

    Raises CompileError if a schema is unreadable, or the descriptor does not fit the
    old one.
    """
    fitter = Fitter(options, old, writer)
    before = fitter.fit(has_versions := len(options.schema) > 1)
    if before.set_aside and not has_versions:
        before = fitter.fit(has_versions := True)
    columns = (c for t in all_tables(fitter.written.tables) for c in t.row.columns)
    optional = {column.place for column in columns if column.optional}
    faults = [each.diagnostic for each in before.set_aside]
    errors = [each for each in faults if each.place not in optional]
    if writer:
        others = (each.diagnostic for each in before.findings)
        errors += (
            d for d in others if d.severity == "error" and d.code != "never-holds"
        )
    if errors or not before.plan:
        raise CompileError(errors or faults)
    after = Fitter(options, new, writer).fit(has_versions)
    return SchemaComparison(before, after, options.strict, writer).changes()


class SchemaComparison:
    """Compares what becomes of one descriptor under two versions of a schema."""

    def __init__(self, old: Fit, new: Fit, strict: bool, writer: bool) -> None:
        self.old, self.new, self.strict = old, new, strict
        self.set_aside = {(f.table, f.column) for f in (*old.set_aside, *new.set_aside)}
        self.differences: list[Difference] = []
        if old.plan and new.plan:
            found = differences(old.schema, old.plan, new.schema, new.plan, writer)
            self.differences += found

    def changes(self) -> list[Change]:
        found = [*self.in_diagnostics(), *self.in_tables(), *self.in_values()]
        found += self.in_reading()
        found += self.in_writing(found)
        changes = self.with_causes(one_for_each(found))
        return sorted(changes, key=lambda change: change.effect.rank)

    def in_diagnostics(self) -> Iterator[Change]:
        known: dict[tuple[str, str, str], set[str]] = {}
        for each in (*self.old.set_aside, *self.old.findings):
            key = each.table, each.column, each.diagnostic.code
            known.setdefault(key, set()).update(each.faults)
        for each in (*self.new.set_aside, *self.new.findings):
            found = each.diagnostic
            faults = known.get((each.table, each.column, found.code))
            is_new = faults is None or not each.faults <= faults
            is_about_xsd = found.code.startswith("schema-")
            is_advice = is_about_xsd and found.severity != "error"
            if is_new and not (is_advice or found.severity == "note"):
                yield replace(change_for(each), causes=self.tested_by(found))

    def tested_by(self, found: Diagnostic) -> tuple[str, ...]:
        """If a diagnostic is about a predicate, the changes of the value that it tests."""
        return tuple(
            each.text
            for each in self.differences
            if found.code in ("never-holds", "other-spelling")
            and each.is_value
            and each.holder_place is found.schema_place
        )

    def in_tables(self) -> Iterator[Change]:
        """Yield the tables and columns that come or go, or get another type."""
        if not (self.old.plan and self.new.plan):
            return
        before, after = self.types_in(self.old.plan), self.types_in(self.new.plan)
        is_partial = any(not column for _, column in self.set_aside)
        for table in before | after:
            if table in before and table in after:
                yield from changes_of_columns(table, before[table], after[table])
            elif table in after or not is_partial:  # else its parent may be set aside
                verb = "added" if table in after else "dropped"
                yield Change(Effect.TABLES, f"the table {table} is {verb}", table)

    def types_in(self, plan: Plan) -> dict[str, dict[str, str]]:
        """The columns' types. A generated one may depend on a KEY that was set aside."""
        return {
            table.name: {
                column.name: stored_type(column)
                for column in table.columns
                if (table.name, column.name) not in self.set_aside
                and (isinstance(column.mapping, ColumnMapping) or not self.set_aside)
            }
            for table in plan.tables
        }

    def in_values(self) -> Iterator[Change]:
        old, new = self.old.resolved, self.new.resolved
        if not (old and new and self.differences):
            return
        olds = {column.name: ColumnInVersion(old, column) for column in old.columns}
        for column in (each for each in new.columns if each.name in olds):
            pair = olds[column.name], ColumnInVersion(new, column)
            for what, is_error, hint, proof in column_changes(*pair):
                yield Change(
                    Effect.BREAKS if is_error else Effect.TABLES,
                    f"{column.name} {what}",
                    column.table.name,
                    column.spec.name or "",
                    column.spec.place,
                    hint,
                    proof,
                )

    def of_kind(self, kind: str) -> list[Difference]:
        return [each for each in self.differences if each.kind == kind]

    def in_reading(self) -> Iterator[Change]:
        """Yield what follows from the differences themselves."""
        again = "generate the parser again"
        for each in self.of_kind("moved")[:1]:
            yield Change(Effect.BREAKS, each.text, place=each.place, hint=again)
        refused: dict[str, list[Difference]] = {}
        for each in self.of_kind("refused"):
            refused.setdefault(each.table, []).append(each)
        for table, own in refused.items():
            message = f"{table or 'the parser'} refuses new data that no column takes"
            hint = 'add columns for it, or leave out UNMAPPED="error"'
            yield replace(summary(message, hint, own), table=table)
        wider = [d for d in self.differences if d.allows_more and d.kind != "moved"]
        if self.strict and wider:
            message = "the strict parser refuses documents that are valid now"
            yield summary(message, again, wider)
        for each in self.of_kind("values"):
            yield from about_columns(each, Effect.TABLES, "can get other values")
        columns = self.new.resolved.columns if self.new.resolved else ()
        converted = {
            (column.table.name, column.spec.name)
            for column in columns
            if column.mapping.conversion.steps or not column.mapping.conversion.is_text
        }
        for each in self.of_kind("unchecked"):
            what = "cannot hold every text that is valid now"
            found = about_columns(each, Effect.BREAKS, what)
            yield from (c for c in found if (c.table, c.column) in converted)

    def in_writing(self, known: Sequence[Change]) -> list[Change]:
        """What a writer may write that is invalid now, unless it is reported already."""
        unfilled = {
            id(each.diagnostic.schema_place)
            for each in self.new.findings
            if each.diagnostic.code == "unfilled"
        }
        broken = {(c.table, c.column) for c in known if c.effect is Effect.BREAKS}
        what, found = "can be written in a way that is invalid now", list[Change]()
        for each in self.differences:
            if not each.hurts_writer or each.kind == "moved":
                continue
            if each.is_value and each.columns:
                found += about_columns(each, Effect.WRITER, what)
            elif id(each.holder_place) not in unfilled:
                message = f"{each.table or 'the document'} {what}"
                change = summary(message, "generate the writer again", [each])
                found.append(replace(change, effect=Effect.WRITER, table=each.table))
        return [c for c in found if not (c.column and (c.table, c.column) in broken)]

    def with_causes(self, found: list[Change]) -> list[Change]:
        """Name each difference in the findings that it bears on, or else by itself."""
        serious = {(c.table, c.column) for c in found if c.effect.is_serious}
        causes: dict[ColumnName, list[str]] = {}
        named = {text for change in found for text in (change.message, *change.causes)}
        rest = []
        for each in self.differences:
            subjects = [
                name if name in serious else (name[0], "") for name in each.columns
            ]
            affected = [name for name in subjects if name in serious]
            if each.kind == "moved":
                continue  # one finding stands for all
            if affected and (each.is_value or affected == subjects):
                for name in affected:
                    causes.setdefault(name, []).append(each.text)
            elif each.text not in named:
                effect = Effect.UNTAKEN if each.kind == "untaken" else Effect.HARMLESS
                rest.append(Change(effect, each.text, place=each.place))
        for number, change in enumerate(found):
            if change.effect.is_serious:
                own = *change.causes, *causes.get((change.table, change.column), ())
                found[number] = replace(change, causes=tuple(dict.fromkeys(own)))
        return found + rest


def change_for(finding: Finding) -> Change:
    table, column, found, _ = finding
    name = f"{table}.{column}" if column else table
    is_named = found.message.startswith(f"{name} ") or not name
    message = found.message if is_named else f"{name}: {found.message}"
    effect = EFFECTS.get(found.code, Effect.BREAKS)
    return Change(effect, message, table, column, found.place, found.hint, found.proof)


def summary(message: str, hint: str, causes: Sequence[Difference]) -> Change:
    texts = tuple(each.text for each in causes)
    return Change(Effect.BREAKS, message, "", "", causes[0].place, hint, "", texts)


def about_columns(cause: Difference, effect: Effect, what: str) -> Iterator[Change]:
    for table, column in cause.columns:
        yield Change(effect, f"{table}.{column} {what}", table, column, cause.place)


def stored_type(column: ColumnPlan) -> str:
    mapping = column.mapping
    bits = mapping.conversion.bits if isinstance(mapping, ColumnMapping) else 64
    return column.type.replace("integer", f"int{bits}")


def changes_of_columns(
    table: str, before: dict[str, str], after: dict[str, str]
) -> Iterator[Change]:
    """Compare the types of a table's columns, by their names."""
    for name in before | after:
        old, new = before.get(name), after.get(name)
        what = "is dropped" if old else "is added"
        if old and new:
            what = f"becomes {new}, not {old}"
        if old != new:
            yield Change(Effect.TABLES, f"{table}.{name} {what}", table, name)
    if [n for n in before if n in after] != [n for n in after if n in before]:
        yield Change(Effect.TABLES, f"the columns of {table} change their order", table)


def one_for_each(changes: Iterable[Change]) -> list[Change]:
    """Merge the serious changes of each column or table into the most serious of them."""
    groups: dict[object, list[Change]] = {}
    for change in sorted(changes, key=lambda change: change.effect.rank):
        is_merged = change.table and change.effect.is_serious
        key = (change.table, change.column) if is_merged else change.message
        groups.setdefault(key, []).append(change)
    return [
        replace(
            group[0],
            message="; ".join(dict.fromkeys(change.message for change in group)),
            place=next((c.place for c in group if c.place), None),
            causes=tuple(cause for change in group for cause in change.causes),
        )
        for group in groups.values()
    ]
