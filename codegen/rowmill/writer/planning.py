"""The descriptor, run backwards: a WritePlan for writing the documents that it reads."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Any

from ..descriptor.model import Descriptor
from ..diagnostics import CompileError, Diagnostic, Report, Unwritable
from ..plan.model import Plan, TablePlan
from ..plan.validation.rules import rules_for
from ..runtime.conversion.value_types import INTEGER
from ..runtime.conversion.values import Conversion
from ..runtime.names import XML, XSI, namespace_of
from ..runtime.rows.mapping import Column, Join, Origin, Serial
from ..runtime.writing.write_plan import (
    ChildTableSlot,
    ElementTemplate,
    InputColumn,
    TableTemplate,
    WritePlan,
)
from ..schema.model import Schema
from .placing import Placing, Seat
from .slots import Slot, Slots


def make_blueprint(
    descriptor: Descriptor,
    plan: Plan,
    schema: Schema | None,
    report: Report,
    table_prefix: str = "",
    is_flat: bool | None = None,
) -> WritePlan:
    """For flat rows, or for `load`'s tables; with None, for flat rows if it has one loop."""
    try:
        placing = Placing(Slots(schema, report), plan.tables, table_prefix)
        placing.seat_tables(descriptor)
        if is_flat is not False:
            placing.fold_in_singles()
        branching = list(branchings(placing))
        if is_flat is None and branching:
            return make_blueprint(descriptor, plan, schema, report, table_prefix, False)
        obstacles = branching or list(flat_faults(placing))
        for obstacle in obstacles if is_flat is not False else ():
            report.add(obstacle)
        placing.anchor_tables()
        placing.place_columns()
        placing.check_overlaps()
        [root] = placing.slots.document.children.values()
        placing.slots.complete(root)
        blueprint = Stencils(placing).blueprint(root)
        report.stop_on_errors()
        if schema and schema.named:
            for what, place in schema.named.unchecked.items():
                report.warn("not-validated", f"a writer does not check {what}", place)
            rules = rules_for(schema.named, blueprint.root.names, Report())
            blueprint = blueprint._replace(rules=rules)
    except CompileError as error:
        raise Unwritable(error.diagnostics) from None
    return blueprint._replace(
        not_flat="".join(f"{o.message}; {o.hint}" for o in obstacles[:1])
    )


def branchings(placing: Placing) -> Iterator[Diagnostic]:
    hint = "write the set of tables that `load` makes, instead of flat rows"
    for seat in placing.seats:
        first, *others = placing.children_of(seat.parent) or [seat]
        if seat in others:
            message = f"flat rows have one loop, but {first.name} and {seat.name} are side by side"
            yield Diagnostic("error", "two-loops", message, seat.table.place, hint)
        elif seat.table.ref:
            message = f"flat rows cannot fill a REF, as to {seat.name}"
            yield Diagnostic("error", "two-loops", message, seat.table.place, hint)


def flat_faults(placing: Placing) -> Iterator[Diagnostic]:
    homes: dict[str, Seat] = {}
    for seat in placing.seats:
        for column in seat.table.row.columns:
            home = homes.setdefault((column.name or "").casefold(), seat)
            if home is not seat:
                message = f"{home.name} and {seat.name} both have a column {column.name}, so flat rows cannot tell them apart"
                yield Diagnostic(
                    "error",
                    "name-clash",
                    message,
                    column.place,
                    "give one of them another NAME",
                )
    loop = [seat for seat in placing.seats if not seat.host][-1]
    outer = loop.parent
    repeats_with_parent = (
        outer is not None and not outer.table.row.group and outer.repeats
    )
    is_root = loop.row.parent is placing.slots.document
    has_header = any(seat.host is loop for seat in placing.seats)
    if not (
        loop.repeats or repeats_with_parent or is_root or (has_header and loop.parent)
    ):
        message = f"the innermost ROW is the loop, but {loop.row} cannot repeat"
        hint = "loop on an element that can, and make this one's values its columns"
        place = loop.row.elements[0].place if loop.row.elements else None
        yield Diagnostic(
            "error", "loop-cannot-repeat", message, loop.table.row.place, hint, place
        )


class Stencils:
    def __init__(self, placing: Placing) -> None:
        self.placing = placing
        self.slots = placing.slots
        self.homes = {
            seat.name: seat
            for seat in placing.seats
            if not (seat.table.ref or seat.host)
        }
        self.ranks = {slot: rank for rank, slot in enumerate(placing.touched)}
        self.takers: dict[Slot, Counter[str]] = {}  # how many children have each name
        self.element_spaces: dict[str, None] = {}
        self.attribute_spaces: dict[str, None] = {}

    def blueprint(self, root: Slot) -> WritePlan:
        part = self.part(root)
        layers = {name: self.layer(seat) for name, seat in self.homes.items()}
        headers = [seat.name for seat in self.placing.seats if seat.host]
        not_tables = "".join(
            f"this writer takes flat rows, with the columns of {name} in them"
            for name in headers[:1]
        )
        return WritePlan(part, layers, self.prefixes(), not_tables=not_tables)

    def prefixes(self) -> dict[str, str]:
        """The root's namespace is the default one, unless a name could then not be spelled."""
        first = next(iter(self.element_spaces), "")
        has_default = (
            "" not in self.element_spaces and first not in self.attribute_spaces
        )
        prefixes = {first: ""} if has_default and first else {}
        for space in (*self.element_spaces, *self.attribute_spaces):
            if space not in ("", XML, *prefixes):
                prefixes[space] = "xsi" if space == XSI else f"ns{len(prefixes) + 1}"
        return prefixes

    def layer(self, seat: Seat) -> TableTemplate:
        row = seat.table.row
        links = tuple(self.links(seat))
        return TableTemplate(
            seat.name,
            self.stencil(seat.anchor),
            tuple(seat.inlets),
            row.key or "",
            links,
            seat.position,
            row.group,
        )

    def links(self, seat: Seat) -> Iterator[InputColumn]:
        for recipe in (column.recipe for column in seat.plan.columns):
            if isinstance(recipe, Serial):
                yield InputColumn(
                    recipe.name,
                    Conversion(INTEGER),
                    role="data" if seat.table.row.tables else "ignored",
                )
            elif isinstance(recipe, Join):
                [parent] = (
                    plan
                    for plan in self.placing.plans.values()
                    if plan.name == recipe.table
                )
                yield InputColumn(recipe.name, key_form(parent), role="join")
            elif isinstance(recipe, Origin):
                yield InputColumn(recipe.name, role="origin")

    def names(self, slot: Slot, body: Slot) -> tuple[str, ...]:
        names = self.slots.names(
            slot, "name_column" in body.columns or "markup" in body.columns
        )
        self.element_spaces |= dict.fromkeys(map(namespace_of, names))
        if self.slots.has_schema and any(element.nillable for element in slot.elements):
            self.attribute_spaces[XSI] = None
        return names

    def part(self, slot: Slot) -> ElementTemplate | ChildTableSlot:
        if slot.table is None:
            return self.stencil(slot)
        seat = self.placing.by_table[id(slot.table)]
        if slot.nth > 1:
            self.placing.refuse(
                f"a ROW at [{slot.nth}] can be read, but not written", slot.place
            )
        parent = seat.parent.name if seat.parent else None
        join = next(
            (name for name, table in seat.plan.joins.items() if table == parent), ""
        )
        has_origin = any(
            isinstance(column.recipe, Origin) for column in seat.plan.columns
        )
        names = self.names(slot, self.homes[seat.name].anchor)
        return ChildTableSlot(
            seat.name, names, join, seat.path * has_origin, tuple(seat.folds)
        )

    def stencil(self, slot: Slot) -> ElementTemplate:
        names, types = self.names(slot, slot), self.slots.types(slot)
        is_typed = "type_column" in slot.columns or (
            len(types) == 1
            and all(element.type is not types[0] for element in slot.elements)
        )
        type_names = tuple(type_.name for type_ in types if type_.name and is_typed)
        self.element_spaces |= dict.fromkeys(map(namespace_of, type_names))
        self.attribute_spaces |= dict.fromkeys(
            [*map(namespace_of, slot.attributes), *[XSI] * is_typed]
        )
        known = [type_ for element in slot.elements for type_ in element.types]
        declared = dict.fromkeys(name for type_ in known for name in type_.children)
        order = {name: place for place, name in enumerate(declared)}

        def rank(child: Slot) -> tuple[float, ...]:
            places = (order[e.name] for e in child.elements if e.name in order)
            place = min(places, default=inf)
            return (
                place,
                (child.nth or inf) if place < inf else 0,
                self.ranks.get(child, inf),
            )

        columns: dict[str, Any] = slot.columns
        return ElementTemplate(
            names,
            slot.attributes,
            slot.text,
            tuple(map(self.part, sorted(slot.children.values(), key=rank))),
            type_names=type_names,
            lists=tuple(slot.lists),
            maps=tuple(slot.maps),
            nth=slot.nth,
            is_required=self.is_required(slot),
            is_needed=self.is_needed(slot),
            is_pinned=slot.is_pinned,
            is_mixed=bool(slot.children)
            and (bool(slot.text) or any(type_.mixed for type_ in known)),
            **columns,
        )

    def is_required(self, slot: Slot) -> bool:
        holders = slot.parent.elements if slot.parent and self.slots.has_schema else ()
        children = (h.type.children.get(e.name) for h in holders for e in slot.elements)
        return not slot.table and any(
            child and not child.optional for child in children
        )

    def is_needed(self, slot: Slot) -> bool:
        if not (slot.parent and self.is_required(slot)):
            return False
        if slot.parent not in self.takers:
            siblings = slot.parent.children.values()
            names = (element.name for each in siblings for element in each.elements)
            self.takers[slot.parent] = Counter(names)
        takers = self.takers[slot.parent]
        return len(slot.parent.elements) == 1 and all(
            takers[element.name] == 1 for element in slot.elements
        )


def key_form(table: TablePlan) -> Conversion:
    [key] = (column.recipe for column in table.columns if column.name == table.key)
    return Conversion(key.form.kind if isinstance(key, Column) else INTEGER)
