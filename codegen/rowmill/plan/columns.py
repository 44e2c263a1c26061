"""Plans one COLUMN: where its values come from, its shape and its type."""

from dataclasses import replace

from ..descriptor.model import ColumnSpec, Name, Path
from ..runtime.conversion import value_types
from ..runtime.conversion.values import Conversion
from ..runtime.names import local_name
from ..schema.model import SimpleType, types_of
from .comments import comment_of
from .conversions import common_type, conversion_of, type_label
from .guarantees import Guarantees
from .mapping import FILE, ColumnMapping, ValueSource
from .model import ColumnPlan
from .path_tree import CaptureKind
from .paths import ResolvedPath, elements_at, end_nodes, shown, shown_with_predicates
from .sources import ResolvedValue, RowSet, SourcePlanner

INTEGER = SimpleType("xs:integer", "integer")
BOOLEAN = SimpleType("xs:boolean", "boolean")
METAS: dict[str, tuple[CaptureKind, SimpleType]] = {
    "position": ("position", INTEGER),
    "element": ("name", SimpleType()),
    "namespace": ("namespace", SimpleType()),
    "type": ("type_name", SimpleType()),
    "text": ("own_text", SimpleType()),
    "present": ("present", BOOLEAN),
}


class ColumnPlanner:
    """Makes a `ColumnPlan` of each COLUMN. JSON overrides some of its methods."""

    def __init__(
        self, sources: SourcePlanner, is_drafted: bool, is_strict: bool = False
    ) -> None:
        self.sources = sources
        self.report = sources.report
        self.is_drafted = is_drafted
        # By the id of a row set: its columns, with what their paths lead to.
        self.values: dict[int, list[tuple[ColumnSpec, list[ResolvedValue]]]] = {}
        schema = sources.resolver.schema
        self.is_inferred = bool(schema and schema.inferred)
        self.has_versions = bool(schema and schema.parts)
        self.guarantees = Guarantees(
            schema if is_strict and not self.is_inferred else None
        )

    def plan(
        self,
        column: ColumnSpec,
        row: RowSet,
        is_closed: bool = False,
        is_needed_early: bool = False,
    ) -> ColumnPlan | None:
        """Return the column's plan, or None if an error was reported.

        `is_closed` says that an empty COLUMNLIST made the column. `is_needed_early`
        says that child rows need the value while its own row is still open.
        """
        if column.meta == "file":
            conversion = conversion_of(column, SimpleType(), False, self.report)
            mapping = ColumnMapping(column.name or "", (ValueSource(FILE),), conversion)
            return column_plan(column, mapping, "the file", conversion.is_text)
        values = [self.value(column, row, path) for path in column.node]
        found = [value for value in values if value]
        if len(found) < len(values):
            return None
        self.values.setdefault(id(row), []).append((column, found))
        repeats = any(value.repeats for value in found)
        is_list = repeats if column.is_list is None else column.is_list
        as_items = is_list or column.map_key is not None
        if as_items and not (found := self.merged(found, column)):
            return None
        sources = tuple(self.sources.source(row, value, as_items) for value in found)
        for value, source in zip(found, sources, strict=True):
            self.sources.used += value.paths
            if is_needed_early or source.up:
                waiting_rows = None if is_needed_early else row.paths
                self.sources.note_wait(value, source, waiting_rows)
            for step in value.steps if is_closed and not source.up else ():
                step.node.is_closed = True
            is_single = not (as_items or value.has_predicates)
            if self.is_drafted and self.is_inferred and is_single:
                self.refuse_second_wrappers(value)
        types = [type_ for value in found for type_ in value.types]
        simple = common_type(as_decimals(types) if self.has_versions else types)
        conversion = self.conversion(column, found[0], simple, as_items)
        mapping = ColumnMapping(column.name or "", sources, conversion)
        mapping = mapping._replace(is_position=found[0].what == "position")
        if column.map_key:
            if not (keys := self.map_keys(column, found[0])):
                return None
            sources = (sources[0]._replace(may_be_absent=False),)
            mapping = mapping._replace(sources=sources, shape="map", keys=keys)
        elif is_list:
            mapping = mapping._replace(shape="list")
        paths = " | ".join(dict.fromkeys(map(source_of, found)))
        planned = column_plan(column, mapping, paths, self.has_no_nulls(found, mapping))
        literals = self.guarantees.literals(found, conversion)
        return replace(planned, literals=literals, comment=comment_of(found[0]))

    def has_no_nulls(self, values: list[ResolvedValue], mapping: ColumnMapping) -> bool:
        """Of a list or a map: whether none of its items can be null."""
        guarantees, what = self.guarantees, values[0].what
        if not all(guarantees.is_never_null(v, mapping.conversion) for v in values):
            return False
        if mapping.shape == "one":
            is_alike = all(value.what == what for value in values)
            return is_alike and guarantees.is_in_every_row(values)
        # A list leaves out an attribute that is absent, but a map has a null for it.
        return mapping.shape == "list" or not values[0].may_be_absent

    def refuse_second_wrappers(self, value: ResolvedValue) -> None:
        """Make it an error if an element on the way to the value occurs twice.

        Only the samples say that it is single, and two would merge into one row.
        """
        raw_tables, owner = self.sources.raw_tables, value.owner
        steps = (step for path in value.paths for step in owner.below(path)[:-1])
        for node in (step.node for step in steps if not step.height):
            raw_tables.capture(owner.raw_table, [node], "present", [node.test.local])

    def conversion(
        self,
        column: ColumnSpec,
        value: ResolvedValue,
        simple: SimpleType,
        as_items: bool,
    ) -> Conversion:
        if value.what in ("attributes", "undeclared_attributes"):
            return Conversion(value_types.ATTRIBUTES, default="{}")
        if value.what == "position":
            return Conversion(value_types.INTEGER)
        if value.what == "present" and not as_items and column.default is None:
            column = replace(column, default="false")
        return conversion_of(column, simple, self.is_drafted, self.report)

    def value(
        self, column: ColumnSpec, row: RowSet, written: Path
    ) -> ResolvedValue | None:
        place, undeclared = column.place, column.undeclared
        owner, paths = self.sources.resolve(row, written, place, undeclared)
        if not paths:
            return None
        if column.meta:
            what, simple = METAS[column.meta]
            return ResolvedValue(owner, tuple(paths), what, (simple,))
        if column.attribute and column.attribute.local == "*":
            what = "undeclared_attributes" if column.undeclared else "attributes"
            return ResolvedValue(owner, tuple(paths), what)
        if column.type == "xml" and not column.attribute:
            return ResolvedValue(owner, tuple(paths), "markup")
        value = self.sources.value(owner, paths, column.attribute, place, undeclared)
        if value is None or value.types or value.what != "text" or column.undeclared:
            return value
        return self.without_text(column, owner, paths)

    def without_text(
        self, column: ColumnSpec, owner: RowSet, paths: list[ResolvedPath]
    ) -> ResolvedValue | None:
        """Read an empty element as a flag or as text, and refuse one that has children."""
        elements = elements_at(paths)
        types = types_of(elements)
        if not any(type_.children or type_.wildcards for type_ in types):
            if column.type == "boolean" or not (column.type or self.is_inferred):
                return ResolvedValue(owner, tuple(paths), "present", (BOOLEAN,))
            return ResolvedValue(owner, tuple(paths), "text", (SimpleType(),))
        inner = list(dict.fromkeys(local_name(n) for t in types for n in t.children))
        example = f"a path to one of them ({', '.join(inner[:6])}), " if inner else ""
        self.report.error(
            "not-a-value",
            f"{shown(paths[0])} holds only elements, so it has no value for a column",
            column.place,
            f'use {example}a child TABLE, or TYPE="xml"',
            elements[0].place,
        )
        return None

    def merged(
        self, values: list[ResolvedValue], column: ColumnSpec
    ) -> list[ResolvedValue]:
        """Merge the alternatives of a list or map into one source, in document order."""
        first = values[0]
        if len({(value.owner.raw_table, value.what) for value in values}) > 1:
            self.report.error(
                "mixed-alternatives",
                "the alternatives of a list or map must start from the same element",
                column.place,
                "give each the same number of `..`, or a COLUMN of its own",
            )
            return []
        paths = tuple(dict.fromkeys(path for v in values for path in v.paths))
        types = tuple(type_ for value in values for type_ in value.types)
        return [replace(first, paths=paths, types=types)]

    def map_keys(
        self, column: ColumnSpec, value: ResolvedValue
    ) -> ColumnMapping | None:
        assert column.map_key
        items = RowSet(self.sources.raw_tables.at(end_nodes(value.paths)), value.paths)
        key = ColumnSpec(
            (column.map_key.path,),
            column.map_key.attribute,
            f"{column.name or ''} key",
            type="string",
            is_list=False,
            undeclared=column.undeclared,
            place=column.place,
        )
        keys = self.plan(key, items)
        self.values.pop(id(items), None)  # it is no table's column
        mapping = keys and keys.mapping
        return mapping if isinstance(mapping, ColumnMapping) else None


def as_decimals(types: list[SimpleType]) -> list[SimpleType]:
    """An integer that another version makes a decimal is a decimal in all."""
    if {type_.kind for type_ in types} != {"integer", "decimal"}:
        return types
    return [replace(type_, kind="decimal") for type_ in types]


def column_plan(
    column: ColumnSpec, mapping: ColumnMapping, source: str, has_no_nulls: bool
) -> ColumnPlan:
    """The plan of a column of data, in any format, with what REQUIRED and DEFAULT say."""
    mapping = mapping._replace(is_required=column.required)
    label = type_label(mapping.conversion, column)
    has_no_nulls |= column.required or mapping.conversion.default is not None
    if mapping.shape == "one":
        return ColumnPlan(mapping, label, source, not has_no_nulls)
    label = f"{mapping.shape}<{label}>"
    return ColumnPlan(mapping, label, source, False, not has_no_nulls)


def source_of(value: ResolvedValue) -> str:
    path = shown_with_predicates(value.paths[0])
    if isinstance(value.what, Name):
        return f"{path}/@{value.what.local}"
    return path if value.what == "text" else f"{path} ({value.what.replace('_', ' ')})"
