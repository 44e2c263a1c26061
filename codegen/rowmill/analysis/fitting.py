"""Compiles as much of a descriptor as fits one version of a schema.

A column or table that is in error is set aside, so that one broken path does not hide
what the version does to all the others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..compiler.compiler import Compiler
from ..compiler.options import CompileOptions
from ..descriptor.model import Descriptor, TableSpec, all_tables
from ..diagnostics import CompileError, Diagnostic, Report
from ..drafting.expand import with_all_names
from ..formats.options import File
from ..plan import Plan
from ..plan.first_version import for_first_version
from ..plan.keys import key_parts
from ..schema.model import Schema
from .findings import findings
from .resolved import Finding, ResolvedDescriptor


@dataclass(frozen=True)
class Fit:
    """What becomes of a descriptor under one version of the schema."""

    schema: Schema
    set_aside: Sequence[Finding]  # the errors for which something was set aside
    # The plan for the rest, and the findings about it. None if nothing is left.
    plan: Plan | None = None
    resolved: ResolvedDescriptor | None = None
    findings: Sequence[Finding] = ()


class Fitter:
    """Fits the descriptor of some options to one schema.

    Raises CompileError if either cannot be read.
    """

    def __init__(self, options: CompileOptions, schema: File, writer: bool) -> None:
        self.compiler = Compiler(replace(options, schema=(schema,)))
        self.writer, self.prefix = writer, options.table_prefix
        self.format = self.compiler.format
        found = self.format.schema_for(None)
        assert found and isinstance(self.format.written, Descriptor)
        self.schema = found
        self.written: Descriptor = self.format.written

    def fit(self, has_versions: bool) -> Fit:
        """If the descriptor `has_versions`, an alternative may be for another version."""
        descriptor, set_aside = self.written, list[Finding]()
        if has_versions:
            # Names come from the first alternative, so they are given before any goes.
            named, _ = with_all_names(descriptor, Report())
            descriptor = replace(descriptor, tables=named)
            descriptor = for_first_version(descriptor, self.schema, keeps_others=False)
        while descriptor.tables:
            self.compiler.format = self.format.with_descriptor(descriptor)
            index = PlaceIndex(descriptor, self.prefix)
            try:
                expanded, plan = self.compiler.compile()
            except CompileError as error:
                errors = [d for d in error.diagnostics if d.severity == "error"]
                # A REF to a table that was set aside is no fault of its own.
                own = [
                    d for d in errors if not (set_aside and d.code == "unknown-table")
                ]
                set_aside += map(index.finding, own)
                places = {id(each.place) for each in errors}
                tables = tuple(index.without(descriptor.tables, places))
                if tables == descriptor.tables:
                    break
                descriptor = replace(descriptor, tables=tables)
            else:
                resolved = ResolvedDescriptor(expanded, self.schema, self.prefix)
                others = map(index.finding, self.diagnostics(plan))
                found = [*others, *findings(resolved)]
                return Fit(self.schema, set_aside, plan, resolved, found)
        return Fit(self.schema, set_aside)

    def diagnostics(self, plan: Plan) -> Sequence[Diagnostic]:
        try:
            return self.compiler.write_plan()[1] if self.writer else plan.diagnostics
        except CompileError as error:
            return error.diagnostics


class PlaceIndex:
    """Tells the table and column of a diagnostic, by its place in the descriptor.

    Places are told apart by identity, since two on one line can be equal.
    """

    def __init__(self, descriptor: Descriptor, prefix: str) -> None:
        self.by_place: dict[int, tuple[str, str]] = {}
        for table in all_tables(with_all_names(descriptor, Report())[0]):
            name = prefix + (table.name or table.ref or "")
            for place in (table.place, table.row.place):
                self.by_place[id(place)] = name, ""
            for column in table.row.columns:
                self.by_place[id(column.place)] = name, column.name or ""

    def finding(self, diagnostic: Diagnostic) -> Finding:
        table, column = self.by_place.get(id(diagnostic.place), ("", ""))
        is_one_of_many = diagnostic.severity == "error"
        faults = frozenset([diagnostic.message] if is_one_of_many else [])
        return Finding(table, column, diagnostic, faults)

    def without(
        self, tables: Sequence[TableSpec], places: set[int]
    ) -> Iterator[TableSpec]:
        """Yield the tables, less what stands at the places with these ids."""
        for table in tables:
            row = table.row
            if id(table.place) in places or id(row.place) in places:
                continue
            names = {self.by_place[id(c.place)][1]: c for c in row.columns}
            gone = {name for name in names if id(names[name].place) in places}
            row = replace(
                row,
                key=row.key if gone.isdisjoint(key_parts(names, row.key)) else None,
                columns=tuple(c for c in row.columns if id(c.place) not in places),
                tables=tuple(self.without(row.tables, places)),
            )
            yield replace(table, row=row)
