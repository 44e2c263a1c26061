"""Each table and column of a descriptor, given its slot in the document to be written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ..descriptor.model import ANY_STEP, HERE, Column, Descriptor, Path, Table
from ..diagnostics import Place, suggest
from ..plan.model import TablePlan
from ..runtime.conversion import value_types as kinds
from ..runtime.conversion.values import Conversion
from ..runtime.rows.mapping import Column as Recipe
from ..runtime.writing.write_plan import Aggregate, InputColumn
from ..runtime.xml.canonical import Canonical
from ..schema.model import types_of
from .slots import Slot, Slots

FIELD_OF_META = {"element": "name_column", "type": "type_column", "present": "present"}


@dataclass(eq=False)
class Seat:
    """A TABLE in its place."""

    table: Table
    plan: TablePlan
    parent: Seat | None
    row: Slot
    anchor: Slot  # what is written once a row: the row's element, or one that repeats for it
    repeats: bool
    path: str  # from the parent's row
    # In flat rows, the table whose rows carry this single one's.
    host: Seat | None = None
    inlets: list[InputColumn] = field(default_factory=list)
    folds: list[Aggregate] = field(default_factory=list)
    position: str = ""

    @property
    def name(self) -> str:
        return self.plan.name


class Placing:
    def __init__(self, slots: Slots, plans: Sequence[TablePlan], prefix: str) -> None:
        self.slots = slots
        self.report = slots.report
        self.plans = {plan.name.removeprefix(prefix): plan for plan in plans}
        self.seats: list[Seat] = []
        self.touched: dict[Slot, None] = {}  # by columns, in the descriptor's order

    def refuse(self, message: str, place: Place | None, hint: str = "") -> None:
        self.report.error("cannot-write", message, place, hint)

    def seat_tables(self, descriptor: Descriptor) -> None:
        for table in descriptor.tables:
            self.seat(table, descriptor.node[0], None, False)
        if len(self.slots.document.children) > 1:
            self.refuse(
                "a document has one root element, and these tables have several",
                descriptor.place,
                "choose one with --root",
            )
        self.report.stop_on_errors()

    def seat(
        self, table: Table, lead: Path, parent: Seat | None, undeclared: bool
    ) -> None:
        row, slots = table.row, self.slots
        if row.unit in (2, 3) or table.name_attribute:
            from_data = "a table that is named from the data"
            what = from_data if table.name_attribute else f"UNIT {row.unit}"
            self.refuse(
                f"{what} can be read, but not written",
                table.place,
                "give the TABLE a NAME, and its ROW a NODE",
            )
            return
        undeclared |= row.undeclared
        path = lead + table.within[0] + table.node[0] + row.node[0]
        start = parent.row if parent else slots.document
        if row.unit and not path:
            path = (ANY_STEP,)
        slot = slots.at(start, path, row.place, undeclared)
        way = list(slot.lineage())[: len(slot.trail) - len(start.trail)]
        plan = self.plans[table.ref or table.name or ""]
        repeating = [each for each in way if slots.may_repeat(each)]

        anchor = repeating[0] if repeating and not plan.is_shared else slot
        for each in way[: way.index(anchor)] if way else ():
            each.is_pinned = True
        if plan.is_shared and slot.trail[-1].predicates:
            self.refuse(
                "a table that REF shares cannot be written with a predicate", row.place
            )
        names = "/".join(each.test.local for each in reversed(way))
        seat = Seat(table, plan, parent, slot, anchor, bool(repeating), names)
        self.seats.append(seat)
        for child in row.tables:
            self.seat(child, (), seat, undeclared)

    def children_of(self, parent: Seat | None) -> list[Seat]:
        return [seat for seat in self.seats if seat.parent is parent and not seat.host]

    def fold_in_singles(self) -> None:
        """Flat rows can carry a header: a table beside another, whose row cannot repeat."""
        for seat in reversed(self.seats):
            if seat.repeats or seat.plan.is_shared or self.children_of(seat):
                continue
            others = [s for s in self.children_of(seat.parent) if s is not seat]
            if others or (seat.parent and seat.row is seat.parent.row):
                seat.host = seat.parent or max(others, key=lambda each: each.repeats)

    def anchor_tables(self) -> None:
        for seat in self.seats:
            if seat.host:
                continue
            if seat.anchor.table:
                self.refuse(
                    f"two tables would each write {seat.anchor}",
                    seat.table.place,
                    "tell them apart with a predicate, or make them one",
                )
            seat.anchor.table = seat.table
        self.by_table = {id(seat.table): seat for seat in self.seats}
        for seat in self.seats:
            outer = self.outer(seat)
            is_in_single = (
                seat.parent is None
                and outer
                and not any(map(self.slots.may_repeat, outer.anchor.lineage()))
            )
            if not seat.host and outer is not seat.parent and not is_in_single:
                self.refuse(
                    f"the rows of {seat.name} lie within those of another table",
                    seat.table.place,
                    "make its TABLE a child of that one",
                )
        self.report.stop_on_errors()

    def owner(self, slot: Slot | None) -> Seat | None:
        return self.by_table[id(slot.owner)] if slot and slot.owner else None

    def outer(self, seat: Seat) -> Seat | None:
        return self.owner(seat.anchor.parent)

    def way_up(self, seat: Seat | None, owner: Seat | None) -> list[Seat] | None:
        """The tables through which a value passes, if `owner` holds `seat`."""
        way = []
        while seat is not owner:
            if seat is None or seat.plan.is_shared:
                return None
            way.append(seat)
            seat = self.outer(seat)
        return way

    def place_columns(self) -> None:
        for seat in self.seats:
            recipes = {column.name: column.recipe for column in seat.plan.columns}
            for column in seat.table.row.columns:
                recipe = recipes[column.name or ""]
                assert isinstance(recipe, Recipe)
                self.place(column, recipe, seat)

    def place(self, column: Column, recipe: Recipe, seat: Seat) -> None:
        name, form, host = recipe.name, recipe.form, carrier(seat)
        is_map = recipe.shape == "one" and form.kind is kinds.ATTRIBUTES
        inlet = InputColumn(
            name,
            Conversion(form.kind, is_list=form.is_list),
            "map" if is_map else recipe.shape,
            value=column.value,
        )
        if column.meta in ("file", "position"):
            is_own = (
                column.meta == "position"
                and column.node == HERE
                and host is seat
                and seat.row is seat.anchor
            )
            host.position = name if is_own else host.position
            host.inlets.append(inlet._replace(role="position" if is_own else "ignored"))
            return
        slot = self.slots.at(seat.row, column.node[0], column.place, column.undeclared)
        self.touched |= dict.fromkeys(slot.lineage())
        owner, key = self.owner(slot), name
        if column.count or column.sum:
            inlet = inlet._replace(role="total")
            key = self.total(column, seat, owner)
        elif (way := self.way_up(host, owner)) is None:
            self.refuse(
                f"{slot} is written by the rows of another table",
                column.place,
                "move the COLUMN to that table",
            )
        elif way:
            key = f"{host.name}/{name}"
            for each in way:
                each.folds.append(Aggregate(key, "same", name if each is host else key))
        part = part_of(column, form, slot)
        if part == "present" or column.type == "json":
            inlet = inlet._replace(role="present" if part else "json")
        host.inlets.append(inlet)
        if part in slot.columns:
            self.refuse(f"another COLUMN says the same of {slot}", column.place)
        elif part:
            slot.columns[part] = key
        else:
            steps = tuple(s for s in form.steps if not isinstance(s, Canonical))
            own = Conversion(
                form.kind, form.whitespace, steps, form.default, form.is_list
            )
            self.slots.fill(slot, column.attribute, key, form=own)
        if recipe.shape != "one":
            self.repeat(column, slot, key)

    def repeat(self, column: Column, slot: Slot, key: str) -> None:
        way = list(takewhile(lambda s: s.parent and not s.table, slot.lineage()))
        if not way:
            self.refuse(
                "a list or a map needs an element of its own to repeat", column.place
            )
            return
        item = next(filter(self.slots.may_repeat, way), slot)
        (item.maps if column.map_key else item.lists).append(key)
        if column.map_key:
            holder = self.slots.at(
                slot, column.map_key.path, column.place, column.undeclared
            )
            self.slots.fill(holder, column.map_key.attribute, f"{key} key")

    def total(self, column: Column, seat: Seat, owner: Seat | None) -> str:
        """The name under which COUNT or SUM reaches the row that writes it."""
        key = f"{seat.name}/{column.name}"
        choices = {
            name.casefold(): (name, each, own)
            for each in self.seats
            if not (each.host or each.table.ref)
            for own in (scalar_columns(each) if column.sum else [""])
            for name in [f"{each.table.name}/{own}" if own else each.table.name or ""]
        }
        wanted = column.sum or column.count or ""
        if wanted.casefold() not in choices:
            what = "SUM names no table/column" if column.sum else "COUNT names no table"
            self.refuse(
                f"{what}: {wanted}",
                column.place,
                suggest(wanted, (c[0] for c in choices.values())),
            )
            return key
        _, source, own = choices[wanted.casefold()]
        if not (way := self.way_up(source, owner)):
            self.refuse(
                "COUNT and SUM take a table within this ROW, and not one that REF shares",
                column.place,
            )
            return key
        source.folds.append(Aggregate(key, "sum" if own else "count", own))
        for each in way[1:]:
            each.folds.append(Aggregate(key, "sum" if own else "counts", key))
        return key

    def check_overlaps(self) -> None:
        constants = {
            f.name for seat in self.seats for f in seat.inlets if f.value is not None
        }
        for slot in self.slots.document.below():
            if not (slot.lists or slot.maps or "markup" in slot.columns):
                continue
            inner = list(slot.below())
            if "markup" in slot.columns and any(not each.is_pinned for each in inner):
                self.refuse(
                    f"{slot} is written whole from {slot.columns['markup']}, so nothing else can fill it",
                    slot.place,
                )
            if not (slot.lists or slot.maps):
                continue
            map_keys = (f"{key} key" for key in slot.maps)
            own = {*slot.lists, *slot.maps, *map_keys, *constants}
            others = [
                k for each in (slot, *inner) for k in keys_at(each) if k not in own
            ]
            others += [each.table.name or "" for each in inner if each.table]
            if others:
                self.refuse(
                    f"{slot} repeats for the items of a list, which {others[0]} is not a part of",
                    slot.place,
                    "give the element a TABLE",
                )


def carrier(seat: Seat) -> Seat:
    return carrier(seat.host) if seat.host else seat


def scalar_columns(seat: Seat) -> list[str]:
    recipes = (column.recipe for column in seat.plan.columns)
    given = {c.name for c in seat.table.row.columns if not (c.count or c.sum or c.meta)}
    return [
        r.name
        for r in recipes
        if isinstance(r, Recipe) and r.shape == "one" and r.name in given
    ]


def keys_at(slot: Slot) -> Iterator[str]:
    yield from slot.columns.values()
    for fill in filter(None, (slot.text, *slot.attributes.values())):
        yield from fill.columns


def part_of(column: Column, form: Conversion, slot: Slot) -> str:
    """The field of Stencil that names this column, if it is no text or attribute."""
    if column.meta:
        return FIELD_OF_META[column.meta]
    if column.attribute:
        return "other_attributes" if column.attribute.local == "*" else ""
    types = types_of(slot.elements)
    is_flag = types and not any(type_.may_hold_text for type_ in types)
    if is_flag and form.kind is kinds.BOOLEAN and not column.undeclared:
        return "present"
    return "markup" if column.type == "xml" else ""
