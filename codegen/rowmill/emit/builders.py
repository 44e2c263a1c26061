"""The tables of a plan as code: a function for each, which yields its columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..plan.mapping import (
    FILE,
    AwaitedValues,
    ColumnMapping,
    Join,
    Nth,
    Origin,
    ParentLink,
    Serial,
    StepFilter,
    ValueSource,
)
from ..plan.model import ColumnPlan, Plan, TablePlan
from ..runtime.conversion.values import STRING, Conversion
from ..runtime.rows.chunks import slot_of
from ..runtime.rows.raw import target_of
from .literals import Code, Identifiers, call, literal, snake_case


@dataclass
class Function:
    """A function of some rows. Each line of its body may have a remark."""

    name: str
    rows: str  # its parameter
    rows_type: str
    returns: str
    summary: str
    body: list[tuple[str, str]] = field(default_factory=list)


class BuilderEmitter:
    """Writes a plan's conversions, functions, table builders and flush rules."""

    def __init__(self, plan: Plan, names: Identifiers) -> None:
        self.plan = plan
        self.names = names
        self.conversions: dict[str, Code] = {}  # the name of each, by its source
        self.functions: list[Function] = []
        self.filters: dict[object, Code] = {}
        self.variables: dict[str, Code] = {}
        self.counted_links: dict[str, None] = {}  # among whose rows `[n]` counts
        self.has_file_columns = False
        routes = [e.route for t in plan.tables for e in t.entries if e.route]
        self.has_filtered_rows = any(route.filters for route in routes)
        self.builders = [self.builder(table) for table in plan.tables]
        self.flush_rules = self.rules()

    def variable(self, raw_table: str) -> Code:
        if raw_table not in self.variables:
            wish = snake_case(raw_table)
            self.variables[raw_table] = self.names.new(wish, f"{wish}_rows")
        return self.variables[raw_table]

    def builder(self, table: TablePlan) -> Code:
        stem, rows = snake_case(table.name) or "table", self.variable(table.raw_table)
        key = name = None
        for column in table.columns:
            if column.name == table.key and isinstance(column.mapping, ColumnMapping):
                summary = f"The KEY of {table.name}: {column.source}"
                key = self.field_function(f"{stem}_key", table, column.mapping, summary)
        if table.name_column:
            summary = f"The name of the table for a row of {table.name}."
            name = self.field_function(
                f"{stem}_name", table, table.name_column, summary
            )
        body = [self.column_line(table, column, rows) for column in table.columns]
        summary = f"{table.name}: a row for each {table.source}"
        summary += f": {table.type_label}" * bool(table.type_label)
        build = self.names.new(f"build_{stem}")
        self.functions.append(
            Function(build, rows, "TableRows", "Columns", summary, body)
        )
        parts = Code(f"TABLES[{literal(table.name)}]"), table.raw_table, build
        if not (
            self.has_filtered_rows
            or table.is_shared
            or table.entries[1:]
            or table.name_around
        ):
            return call(
                "TableBuilder", *parts, key=key, is_record=table.entries[0].is_record
            )
        entries = tuple(
            call(
                "Entry",
                route=route and self.route(route),
                parent=parent,
                is_record=is_record,
                path=path,
            )
            for route, parent, is_record, path in table.entries
        )
        if not table.name_around:
            return call("RoutedTable", *parts, key=key, entries=entries)
        prefix, suffix = table.name_around
        return call(
            "NamedTables",
            *parts,
            key=key,
            entries=entries,
            name=name,
            prefix=prefix,
            suffix=suffix,
        )

    def field_function(
        self, wish: str, table: TablePlan, column: ColumnMapping, summary: str
    ) -> Code:
        name, rows = self.names.new(wish), self.variable(table.raw_table)
        body = [(f"return {self.field(column, rows)}", "")]
        self.functions.append(Function(name, rows, "Rows", "Field", summary, body))
        return name

    def column_line(
        self, table: TablePlan, column: ColumnPlan, rows: Code
    ) -> tuple[str, str]:
        """The remark is the column's name, where the code does not show it."""
        mapping = column.mapping
        if isinstance(mapping, Join):
            entries = (e for e in table.entries if e.parent == mapping.table)
            routes = [self.route(entry.route) for entry in entries if entry.route]
            values = call(f"{rows}.key_of", mapping.table, *routes)
        elif isinstance(mapping, Origin):
            values = call("entry_paths", rows)
        elif isinstance(mapping, Serial) or column.name == table.key:
            values = call(f"{rows}.key")
        else:
            values = self.values(mapping, rows)
        return f"yield {values}", (
            "" if f"({literal(column.name)}" in values else column.name
        )

    def values(self, column: ColumnMapping, rows: Code) -> Code:
        source, conversion = column.sources[0], self.conversion(column)
        name = slot_of(source.field).field
        if column.keys:
            key = Code(f"lambda item: {self.field(column.keys, Code('item'))}")
            return call("map_of", self.items(source, rows), key, name, *conversion)
        if column.shape == "list":
            return call(f"{self.items(source, rows)}.list_of", name, *conversion)
        if column.sources[1:] or source.routes or source.field == FILE:
            return call(f"{self.field(column, rows)}.values")
        return call(f"{self.owner(source, rows)}.column", name, *conversion)

    def field(self, column: ColumnMapping, rows: Code) -> Code:
        """An expression for the Field that has a single column's texts."""
        fields, conversion = [], self.conversion(column)
        for source in column.sources:
            name = slot_of(source.field).field
            if source.field == FILE:
                self.has_file_columns = True
                fields.append(call(f"{rows}.file_name", *conversion))
            elif source.routes:
                fields.append(call("only", self.items(source, rows), name, *conversion))
            else:
                fields.append(
                    call(f"{self.owner(source, rows)}.field", name, *conversion)
                )
        return call("FirstOf", *fields) if fields[1:] else fields[0]

    def owner(self, source: ValueSource, rows: Code) -> Code:
        return (
            call(f"{rows}.enclosing", slot_of(source.up).field) if source.up else rows
        )

    def items(self, source: ValueSource, rows: Code) -> Code:
        table, name = slot_of(source.field)
        items = call(
            f"{self.owner(source, rows)}.items", table, *map(self.route, source.routes)
        )
        return call(f"{items}.having", name) if source.may_be_absent else items

    def conversion(self, column: ColumnMapping) -> list[Code]:
        """The argument that names the column's conversion; none for plain text."""
        return (
            [Code("AS_POSITION")]
            if column.is_position
            else self.named(column.conversion)
        )

    def named(self, conversion: Conversion) -> list[Code]:
        if conversion == Conversion():
            return []
        if (source := literal(conversion.simplest())) not in self.conversions:
            self.conversions[source] = self.names.new(conversion_name(conversion))
        return [self.conversions[source]]

    def route(self, route: ParentLink) -> Code:
        table, link = slot_of(route.link)
        code = Code(literal(link))
        for step in route.filters:
            at = slot_of(step.link).field
            code = call(
                "where",
                code,
                self.predicates(target_of(at) if at else table, step),
                at=at,
            )
        return code

    def predicates(self, raw_table: str, step: StepFilter) -> Code:
        """The name of the function that tests one step's predicates."""
        if (key := (raw_table, step.tests)) not in self.filters:
            rows, texts = self.variable(raw_table), [
                str(t.n) if isinstance(t, Nth) else t.text for t in step.tests
            ]
            name = self.filters[key] = self.names.new(
                snake_case(f"is {rows} {' '.join(texts):.30}")
            )
            body = list(self.test_lines(step, rows))
            self.functions.append(
                Function(name, rows, "Rows", "Index", step.path, body)
            )
        return self.filters[key]

    def test_lines(self, step: StepFilter, rows: Code) -> Iterator[tuple[str, str]]:
        for number, test in enumerate(step.tests, 1):
            among = Code("passed") if number > 1 else None
            if isinstance(test, Nth):
                self.counted_links[test.parent] = None
                mask = call(
                    "is_nth", rows, test.n, slot_of(test.parent).field, among=among
                )
            else:
                items, name = (
                    self.items(test.source, rows),
                    slot_of(test.source.field).field,
                )
                mask = call(
                    "has_text",
                    items,
                    name,
                    test.text,
                    *self.named(test.conversion),
                    among=among,
                )
            yield (
                f"return {mask}" if number == len(step.tests) else f"passed = {mask}"
            ), ""

    def rules(self) -> Code:
        links, held, late, early, claims = self.plan.needs
        if not (late or early or claims):
            return call("FlushRules", links=links, held=held)
        return call(
            "WaitingRules",
            links=links,
            held=held,
            late=dict(awaited(late.items())),
            early=dict(awaited(early.items())),
            claims={
                table: tuple(map(self.route, own)) for table, own in claims.items()
            },
        )


def awaited(
    by_table: Iterable[tuple[str, AwaitedValues]],
) -> Iterator[tuple[str, Code]]:
    for table, (fields, links) in by_table:
        names = tuple(slot_of(field).field for field in fields)
        yield table, call("Awaited", fields=names, links=links)


def conversion_name(conversion: Conversion) -> str:
    """Such as AS_TOKEN, AS_INT32 or AS_DECIMAL_12_2."""
    name = conversion.kind.name
    if conversion.kind is STRING:
        name = "token" if conversion.whitespace == "collapse" else "string"
    elif conversion.digits:
        name = "decimal_{}_{}".format(*conversion.digits)
    elif name == "integer" and conversion.bits < 64:
        name = f"int{conversion.bits}"
    name += "_list" * conversion.is_list + "_or_default" * (
        conversion.default is not None
    )
    return f"AS_{name.upper()}"
