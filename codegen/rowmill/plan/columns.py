"""One COLUMN, planned."""

from dataclasses import replace

from ..descriptor import model as descriptor
from ..descriptor.model import Name, Path
from ..runtime.conversion import value_types as kinds
from ..runtime.conversion.values import Conversion
from ..runtime.names import local_name
from ..runtime.rows.mapping import Column, Pick
from ..runtime.rows.view import FILE
from ..schema.model import SimpleType, types_of
from .conversions import common_type, form_of, type_label
from .model import ColumnPlan
from .path_tree import What
from .paths import ResolvedPath, elements_at, ends, shown, shown_with_predicates
from .sources import Level, Picks, Value

INTEGER = SimpleType("xs:integer", "integer")
BOOLEAN = SimpleType("xs:boolean", "boolean")
METAS: dict[str, tuple[What, SimpleType]] = {
    "position": ("position", INTEGER),
    "element": ("name", SimpleType()),
    "type": ("type_name", SimpleType()),
    "present": ("present", BOOLEAN),
}


class Columns:
    def __init__(self, picks: Picks, is_drafted: bool) -> None:
        self.picks = picks
        self.report = picks.report
        self.is_drafted = is_drafted
        schema = picks.walker.schema
        self.is_guessed = is_drafted and schema is not None and schema.inferred

    def plan(
        self,
        column: descriptor.Column,
        row: Level,
        is_closed: bool = False,
        is_needed_early: bool = False,
    ) -> ColumnPlan | None:
        """`is_needed_early`: by child rows, while its own row is open."""
        name = column.name or ""
        if column.meta == "file":
            form = form_of(column, SimpleType(), False, self.report)
            return ColumnPlan(
                Column(name, (Pick(FILE),), form), type_label(form, column), "the file"
            )
        values = [self.value(column, row, path) for path in column.node]
        found = [value for value in values if value]
        if len(found) < len(values):
            return None
        repeats = any(value.repeats for value in found)
        is_list = repeats if column.is_list is None else column.is_list
        as_items = is_list or column.map_key is not None
        if as_items and not (found := self.as_one(found, column)):
            return None
        picks = tuple(self.picks.pick(row, value, name, as_items) for value in found)
        for value, pick in zip(found, picks, strict=True):
            self.picks.used += value.trails
            if is_needed_early or pick.up:
                self.picks.awaits(value, pick, None if is_needed_early else row.trails)
            if is_closed and not pick.up:
                for hop in value.hops:
                    hop.mark.is_closed = True
            if self.is_guessed and not as_items:
                self.refuse_second_wrappers(value)
        simple = common_type([type_ for value in found for type_ in value.types])
        form = self.form(column, found[0], simple, as_items)
        recipe, label = Column(name, picks, form), type_label(form, column)
        source = " | ".join(dict.fromkeys(source_of(value) for value in found))
        if column.map_key is not None:
            return self.as_map(column, recipe, found[0], label, source)
        if is_list:
            return ColumnPlan(
                recipe._replace(shape="list"), f"list<{label}>", source, False
            )
        return ColumnPlan(recipe, label, source, form.default is None)

    def refuse_second_wrappers(self, value: Value) -> None:
        """Only samples say that they are single, and two would merge into one row."""
        for trail in value.trails:
            for hop in value.owner.below(trail)[:-1]:
                if not hop.height:
                    self.picks.frames.capture(
                        value.owner.frame, [hop.mark], "present", hop.mark.test.local
                    )

    def form(
        self,
        column: descriptor.Column,
        value: Value,
        simple: SimpleType,
        as_items: bool,
    ) -> Conversion:
        if value.what in ("attributes", "undeclared_attributes"):
            return Conversion(kinds.ATTRIBUTES, default="{}")
        if value.what == "position":
            return Conversion(kinds.INTEGER, is_position=True)
        if value.what == "present" and not as_items and column.default is None:
            column = replace(column, default="false")
        return form_of(column, simple, self.is_drafted, self.report)

    def value(self, column: descriptor.Column, row: Level, path: Path) -> Value | None:
        owner, trails = self.picks.reach(row, path, column.place, column.undeclared)
        if not trails:
            return None
        if column.meta:
            what, simple = METAS[column.meta]
            return Value(owner, tuple(trails), what, (simple,))
        if column.attribute and column.attribute.local == "*":
            what = "undeclared_attributes" if column.undeclared else "attributes"
            return Value(owner, tuple(trails), what)
        if column.type == "xml" and not column.attribute:
            return Value(owner, tuple(trails), "markup")
        value = self.picks.value(
            owner, trails, column.attribute, column.place, column.undeclared
        )
        if value is None or value.types or value.what != "text" or column.undeclared:
            return value
        return self.without_text(column, owner, trails)

    def without_text(
        self, column: descriptor.Column, owner: Level, trails: list[ResolvedPath]
    ) -> Value | None:
        elements = elements_at(trails)
        types = types_of(elements)
        if not any(type_.children or type_.wildcards for type_ in types):
            schema = self.picks.walker.schema
            is_inferred = schema and schema.inferred
            if column.type == "boolean" or not (column.type or is_inferred):
                return Value(owner, tuple(trails), "present", (BOOLEAN,))
            return Value(owner, tuple(trails), "text", (SimpleType(),))
        inner = list(dict.fromkeys(local_name(n) for t in types for n in t.children))
        example = f"a path to one of them ({', '.join(inner[:6])}), " if inner else ""
        self.report.error(
            "not-a-value",
            f"{shown(trails[0])} holds only elements, so it has no value for a column",
            column.place,
            f'use {example}a child TABLE, or TYPE="xml"',
            elements[0].place,
        )
        return None

    def as_one(self, values: list[Value], column: descriptor.Column) -> list[Value]:
        """Alternatives as a single source of items, in document order."""
        first = values[0]
        if len({(value.owner.frame, value.what) for value in values}) > 1:
            self.report.error(
                "mixed-alternatives",
                "the alternatives of a list or map must start from the same element",
                column.place,
                "give each the same number of `..`, or a COLUMN of its own",
            )
            return []
        trails = tuple(dict.fromkeys(trail for v in values for trail in v.trails))
        types = tuple(type_ for value in values for type_ in value.types)
        return [replace(first, trails=trails, types=types)]

    def as_map(
        self,
        column: descriptor.Column,
        recipe: Column,
        value: Value,
        label: str,
        source: str,
    ) -> ColumnPlan | None:
        assert column.map_key
        items = Level(self.picks.frames.at(ends(value.trails)), value.trails)
        key = descriptor.Column(
            (column.map_key.path,),
            column.map_key.attribute,
            f"{recipe.name} key",
            type="string",
            is_list=False,
            undeclared=column.undeclared,
            place=column.place,
        )
        keys = self.plan(key, items)
        if keys is None or not isinstance(keys.recipe, Column):
            return None
        picks = (recipe.picks[0]._replace(may_be_absent=False),)
        recipe = recipe._replace(picks=picks, shape="map", keys=keys.recipe)
        return ColumnPlan(recipe, f"map<{label}>", source, False)


def source_of(value: Value) -> str:
    path = shown_with_predicates(value.trails[0])
    if isinstance(value.what, Name):
        return f"{path}/@{value.what.local}"
    return path if value.what == "text" else f"{path} ({value.what.replace('_', ' ')})"
