"""The tables of a plan as code: a function for each, which yields its columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..plan.mapping import (
    FILE,
    AwaitedValues,
    ColumnMapping,
    Equal,
    Join,
    Nth,
    Origin,
    ParentLink,
    Serial,
    StepFilter,
    TableEntry,
    ValueSource,
)
from ..plan.model import ColumnPlan, Plan, TablePlan
from ..runtime.conversion.values import STRING, Conversion
from ..runtime.rows.chunks import slot_of
from ..runtime.rows.raw import target_of
from .literals import Code, Identifiers, call, literal, snake_case


class Line(NamedTuple):
    code: str
    remark: str = ""


@dataclass
class Function:
    """A function of the generated module. Its one parameter is some rows."""

    name: str
    rows: str
    rows_type: str
    returns: str
    summary: str
    body: list[Line]


class BuilderEmitter:
    """Writes a plan's conversions, functions, table builders and flush rules.

    A method that returns Code gives an expression, and adds the definitions that it needs
    to `conversions` and `functions`. `rows` is always the expression for the rows at hand.
    """

    def __init__(self, plan: Plan, names: Identifiers) -> None:
        self.names = names
        self.conversions: dict[str, Code] = {}  # the name of each, by its source
        self.functions: list[Function] = []
        self.filters: dict[object, Code] = {}  # the function for each step's predicates
        self.variables: dict[str, Code] = {}  # what a raw table's rows are called
        self.counted_links: dict[str, None] = {}  # among whose rows `[n]` counts
        self.has_file_columns = False
        routes = [e.route for t in plan.tables for e in t.entries if e.route]
        self.has_filtered_rows = any(route.filters for route in routes)
        self.builders = [self.builder(table) for table in plan.tables]
        self.flush_rules = self.flush_rules_of(plan)

    def variable(self, raw_table: str) -> Code:
        if raw_table not in self.variables:
            wish = snake_case(raw_table) or "any"
            self.variables[raw_table] = self.names.new(wish, f"{wish}_rows")
        return self.variables[raw_table]

    def builder(self, table: TablePlan) -> Code:
        key = self.key_function(table)
        build = self.build_function(table)
        if table.unique:
            build = call("with_unique_key", build)
        parts = Code(f"TABLES[{literal(table.name)}]"), table.raw_table, build
        first, *others = table.entries
        # If predicates leave any rows out, the rows inside those are left out too.
        is_routed = self.has_filtered_rows or table.is_shared or others
        if not (is_routed or table.name_around):
            return call("TableBuilder", *parts, key=key, is_record=first.is_record)
        entries = tuple(map(self.entry, table.entries))
        if not table.name_around:
            return call("RoutedTable", *parts, key=key, entries=entries)
        prefix, suffix = table.name_around
        naming = {"name": self.name_function(table), "prefix": prefix, "suffix": suffix}
        return call("NamedTables", *parts, key=key, entries=entries, **naming)

    def entry(self, entry: TableEntry) -> Code:
        route = entry.route and self.route(entry.route)
        return call("Entry", **entry._asdict() | {"route": route})

    def build_function(self, table: TablePlan) -> Code:
        rows, body = self.variable(table.raw_table), []
        for column in table.columns:
            values = self.column(table, column, rows)
            spellings = literal(column.name), literal(f"@{column.name}")
            is_name_shown = any(f".column({each}" in values for each in spellings)
            body.append(Line(f"yield {values}", "" if is_name_shown else column.name))
        summary = f"{table.name}: a row for each {table.source}"
        if table.type_label:
            summary += f" ({table.type_label})"
        name = self.names.new(f"build_{stem_of(table)}")
        self.functions.append(
            Function(name, rows, "TableRows", "Columns", summary, body)
        )
        return name

    def key_function(self, table: TablePlan) -> Code | None:
        key = next(column for column in table.columns if column.name == table.key)
        if not isinstance(key.mapping, ColumnMapping):
            return None
        summary = f"The KEY of {table.name}: {key.source}"
        return self.field_function(table, "key", key.mapping, summary)

    def name_function(self, table: TablePlan) -> Code | None:
        if table.name_column is None:
            return None
        summary = f"The name of the table for a row of {table.name}."
        return self.field_function(table, "name", table.name_column, summary)

    def field_function(
        self, table: TablePlan, purpose: str, column: ColumnMapping, summary: str
    ) -> Code:
        name = self.names.new(f"{stem_of(table)}_{purpose}")
        rows = self.variable(table.raw_table)
        body = [Line(f"return {self.field(column, rows)}")]
        self.functions.append(Function(name, rows, "Rows", "Field", summary, body))
        return name

    def column(self, table: TablePlan, column: ColumnPlan, rows: Code) -> Code:
        """The values of any column."""
        mapping = column.mapping
        if isinstance(mapping, Join):
            entries = (e for e in table.entries if e.parent == mapping.table)
            routes = [self.route(entry.route) for entry in entries if entry.route]
            return call(f"{rows}.key_of", mapping.table, *routes)
        if isinstance(mapping, Origin):
            return call("entry_paths", rows)
        if isinstance(mapping, Serial):
            return call(f"{rows}.key")
        if column.name == table.key:
            return call(f"{rows}.checked_key")
        if mapping.shape == "one":
            return self.single_values(mapping, rows)
        return self.lists_or_maps(mapping, rows)

    def single_values(self, column: ColumnMapping, rows: Code) -> Code:
        source, *alternatives = column.sources
        if column.is_required:
            return call("required", rows, self.field(column, rows))
        if alternatives or source.routes or source.field == FILE:
            return call(f"{self.field(column, rows)}.values")
        return call(f"{owner(source, rows)}.column", *self.reading(column, source))

    def lists_or_maps(self, column: ColumnMapping, rows: Code) -> Code:
        (source,) = column.sources
        items, reading = self.items(source, rows), self.reading(column, source)
        if column.keys:
            key = Code(f"lambda item: {self.field(column.keys, Code('item'))}")
            return call("map_of", items, key, *reading, is_required=column.is_required)
        if column.is_required:
            return call("required_list", items, *reading)
        return call(f"{items}.list_of", *reading)

    def field(self, column: ColumnMapping, rows: Code) -> Code:
        """The Field that has the texts of a column of single values."""
        fields = []
        for source in column.sources:
            name, *conversion = self.reading(column, source)
            if source.field == FILE:
                self.has_file_columns = True
                fields.append(call(f"{rows}.file_name", *conversion))
            elif source.routes:
                fields.append(call("only", self.items(source, rows), name, *conversion))
            else:
                fields.append(call(f"{owner(source, rows)}.field", name, *conversion))
        return call("FirstOf", *fields) if len(fields) > 1 else fields[0]

    def items(self, source: ValueSource, rows: Code) -> Code:
        """The rows that hold a source's values."""
        table, field = slot_of(source.field)
        routes = map(self.route, source.routes)
        items = call(f"{owner(source, rows)}.items", table, *routes)
        return call(f"{items}.having", field) if source.may_be_absent else items

    def reading(self, column: ColumnMapping, source: ValueSource) -> list[str]:
        """The arguments that say which field to read, and how to convert it."""
        field = slot_of(source.field).field
        if column.is_position:
            return [field, Code("AS_POSITION")]
        return [field, *self.conversion(column.conversion)]

    def conversion(self, conversion: Conversion) -> list[Code]:
        """The argument that names a conversion. Plain text needs none."""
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
            tested = target_of(at) if at else table
            code = call("where", code, self.filter_function(tested, step), at=at)
        return code

    def filter_function(self, raw_table: str, step: StepFilter) -> Code:
        """The function that tests one step's predicates."""
        if (key := (raw_table, step.tests)) not in self.filters:
            rows = self.variable(raw_table)
            texts = (
                str(t.n) if isinstance(t, Nth) else t.text or "" for t in step.tests
            )
            wish = snake_case(f"is {raw_table} {' '.join(texts):.30}")
            name = self.filters[key] = self.names.new(wish)
            body, summary = list(self.filter_body(step, rows)), f"Which are {step.path}"
            self.functions.append(Function(name, rows, "Rows", "Index", summary, body))
        return self.filters[key]

    def filter_body(self, step: StepFilter, rows: Code) -> Iterator[Line]:
        """Each test is made among the rows that passed the one before."""
        among = None
        for test in step.tests[:-1]:
            yield Line(f"passed = {self.test(test, rows, among)}")
            among = Code("passed")
        yield Line(f"return {self.test(step.tests[-1], rows, among)}")

    def test(self, test: Nth | Equal, rows: Code, among: Code | None) -> Code:
        if isinstance(test, Nth):
            self.counted_links[test.parent] = None
            return call("is_nth", rows, test.n, slot_of(test.parent).field, among=among)
        items, field = self.items(test.source, rows), slot_of(test.source.field).field
        if test.text is None:
            return call("has_attribute", items, field, among=among)
        conversion = self.conversion(test.conversion)
        return call("has_text", items, field, test.text, *conversion, among=among)

    def flush_rules_of(self, plan: Plan) -> Code:
        links, held, late, early, claims, envelope = plan.flush
        if not (late or early or claims or envelope):
            return call("FlushRules", links=links, held=held)
        routes = {table: tuple(map(self.route, own)) for table, own in claims.items()}
        waits: dict[str, object] = {
            "late": awaited(late),
            "early": awaited(early),
            "claims": routes,
        }
        if claims and plan.counts_unmapped:
            waits["unclaimed"] = Code("count_unclaimed")
        if envelope:
            return call("EnvelopeRules", *envelope, links=links, held=held, **waits)
        return call("WaitingRules", links=links, held=held, **waits)


def stem_of(table: TablePlan) -> str:
    return snake_case(table.name) or "table"


def owner(source: ValueSource, rows: Code) -> Code:
    """The rows themselves, or their ancestors if the source's path has `..`."""
    return call(f"{rows}.enclosing", slot_of(source.up).field) if source.up else rows


def awaited(by_table: Mapping[str, AwaitedValues]) -> dict[str, Code]:
    return {
        table: call(
            "Awaited", fields=tuple(slot_of(f).field for f in fields), links=links
        )
        for table, (fields, links) in by_table.items()
    }


def conversion_name(conversion: Conversion) -> str:
    """Such as AS_TOKEN, AS_INT32 or AS_DECIMAL_12_2."""
    name = conversion.kind.name
    if conversion.kind is STRING:
        name = "token" if conversion.whitespace == "collapse" else "string"
    elif conversion.digits:
        name = "decimal_{}_{}".format(*conversion.digits)
    elif name == "integer" and conversion.bits < 64:
        name = f"int{conversion.bits}"
    if conversion.is_list:
        name += "_list"
    if conversion.default is not None:
        name += "_or_default"
    return f"AS_{name.upper()}"
