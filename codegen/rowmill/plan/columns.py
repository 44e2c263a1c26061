"""Plans one COLUMN: where its values come from, its shape and its type."""

from dataclasses import replace

from ..descriptor import model as descriptor
from ..descriptor.model import Name, Path
from ..runtime.conversion import value_types
from ..runtime.conversion.values import Conversion
from ..runtime.names import local_name
from ..schema.model import SimpleType, types_of
from .conversions import common_type, conversion_of, type_label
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
    "type": ("type_name", SimpleType()),
    "present": ("present", BOOLEAN),
}


class ColumnPlanner:
    """Makes a `ColumnPlan` of each COLUMN. JSON overrides `value` and `conversion`."""

    def __init__(self, sources: SourcePlanner, is_drafted: bool) -> None:
        self.sources = sources
        self.report = sources.report
        self.is_drafted = is_drafted
        schema = sources.resolver.schema
        self.is_guessed = is_drafted and schema is not None and schema.inferred

    def plan(
        self,
        column: descriptor.ColumnSpec,
        row: RowSet,
        is_closed: bool = False,
        is_needed_early: bool = False,
    ) -> ColumnPlan | None:
        """Return the column's plan, or None if an error was reported.

        `is_closed` says that an empty COLUMNLIST made the column. `is_needed_early`
        says that child rows need the value while its own row is still open.
        """
        name = column.name or ""
        if column.meta == "file":
            conversion = conversion_of(column, SimpleType(), False, self.report)
            return ColumnPlan(
                ColumnMapping(name, (ValueSource(FILE),), conversion),
                type_label(conversion, column),
                "the file",
            )
        values = [self.value(column, row, path) for path in column.node]
        found = [value for value in values if value]
        if len(found) < len(values):
            return None
        repeats = any(value.repeats for value in found)
        is_list = repeats if column.is_list is None else column.is_list
        as_items = is_list or column.map_key is not None
        if as_items and not (found := self.merged(found, column)):
            return None
        picks = tuple(self.sources.pick(row, value, as_items) for value in found)
        for value, pick in zip(found, picks, strict=True):
            self.sources.used += value.paths
            if is_needed_early or pick.up:
                self.sources.note_wait(
                    value, pick, None if is_needed_early else row.paths
                )
            if is_closed and not pick.up:
                for step in value.steps:
                    step.node.is_closed = True
            if self.is_guessed and not as_items:
                self.refuse_second_wrappers(value)
        simple = common_type([type_ for value in found for type_ in value.types])
        conversion = self.conversion(column, found[0], simple, as_items)
        mapping, label = ColumnMapping(
            name, picks, conversion, is_position=found[0].what == "position"
        ), type_label(conversion, column)
        source = " | ".join(dict.fromkeys(source_of(value) for value in found))
        if column.map_key is not None:
            return self.as_map(column, mapping, found[0], label, source)
        if is_list:
            return ColumnPlan(
                mapping._replace(shape="list"), f"list<{label}>", source, False
            )
        return ColumnPlan(mapping, label, source, conversion.default is None)

    def refuse_second_wrappers(self, value: ResolvedValue) -> None:
        """Make it an error if an element on the way to the value occurs twice.

        Only the samples say that it is single, and two would merge into one row.
        """
        for path in value.paths:
            for step in value.owner.below(path)[:-1]:
                if not step.height:
                    self.sources.raw_tables.capture(
                        value.owner.raw_table,
                        [step.node],
                        "present",
                        [step.node.test.local],
                    )

    def conversion(
        self,
        column: descriptor.ColumnSpec,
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
        self, column: descriptor.ColumnSpec, row: RowSet, written: Path
    ) -> ResolvedValue | None:
        owner, paths = self.sources.resolve(
            row, written, column.place, column.undeclared
        )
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
        value = self.sources.value(
            owner, paths, column.attribute, column.place, column.undeclared
        )
        if value is None or value.types or value.what != "text" or column.undeclared:
            return value
        return self.without_text(column, owner, paths)

    def without_text(
        self, column: descriptor.ColumnSpec, owner: RowSet, paths: list[ResolvedPath]
    ) -> ResolvedValue | None:
        """Read an empty element as a flag or as text, and refuse one that has children."""
        elements = elements_at(paths)
        types = types_of(elements)
        if not any(type_.children or type_.wildcards for type_ in types):
            schema = self.sources.resolver.schema
            is_inferred = schema and schema.inferred
            if column.type == "boolean" or not (column.type or is_inferred):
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
        self, values: list[ResolvedValue], column: descriptor.ColumnSpec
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

    def as_map(
        self,
        column: descriptor.ColumnSpec,
        mapping: ColumnMapping,
        value: ResolvedValue,
        label: str,
        source: str,
    ) -> ColumnPlan | None:
        assert column.map_key
        items = RowSet(self.sources.raw_tables.at(end_nodes(value.paths)), value.paths)
        key = descriptor.ColumnSpec(
            (column.map_key.path,),
            column.map_key.attribute,
            f"{mapping.name} key",
            type="string",
            is_list=False,
            undeclared=column.undeclared,
            place=column.place,
        )
        keys = self.plan(key, items)
        if keys is None or not isinstance(keys.mapping, ColumnMapping):
            return None
        picks = (mapping.sources[0]._replace(may_be_absent=False),)
        mapping = mapping._replace(sources=picks, shape="map", keys=keys.mapping)
        return ColumnPlan(mapping, f"map<{label}>", source, False)


def source_of(value: ResolvedValue) -> str:
    path = shown_with_predicates(value.paths[0])
    if isinstance(value.what, Name):
        return f"{path}/@{value.what.local}"
    return path if value.what == "text" else f"{path} ({value.what.replace('_', ' ')})"
