"""The descriptor, run backwards: a WritePlan for writing the documents that it reads."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import inf
from typing import Any

from ..descriptor.model import Descriptor
from ..diagnostics import CompileError, Diagnostic, Report, Unwritable
from ..plan.mapping import ColumnMapping, Join, Origin, Serial
from ..plan.model import Plan, TablePlan
from ..plan.validation.rules import rules_for
from ..runtime.conversion.value_types import INTEGER
from ..runtime.conversion.values import Conversion
from ..runtime.names import XML, XSI, namespace_of
from ..runtime.writing.write_plan import (
    ChildTableSlot,
    ElementTemplate,
    InputColumn,
    TableTemplate,
    TemplatePart,
    WritePlan,
)
from ..schema.model import Schema
from .needed_rules import needed_rules
from .output_tree import OutputNode, OutputTree
from .placement import PlacedTable, Placement
from .required import add_required


def make_write_plan(
    descriptor: Descriptor,
    plan: Plan,
    schema: Schema | None,
    report: Report,
    prefix: str,
    is_flat: bool | None,
) -> WritePlan:
    """Plan for flat rows, or for tables and records, as `is_flat` says.

    With None, it plans for all of these that the descriptor allows.
    """
    try:
        placement = Placement(OutputTree(schema, report), plan.tables, prefix)
        placement.place_tables(descriptor)
        if is_flat is not False:
            placement.attach_headers()
        loops = list(extra_loops(placement))
        obstacles = loops or list(flat_faults(placement))
        not_flat = "".join(f"{o.message}; {o.hint}" for o in obstacles[:1])
        if is_flat is None and obstacles and len(placement.tables) > 1:
            for fault in () if loops else obstacles:  # one loop suggests flat rows
                report.add(replace(fault, severity="warning"))
            write_plan = make_write_plan(
                descriptor, plan, schema, report, prefix, False
            )
            return write_plan._replace(not_flat=not_flat)
        for obstacle in obstacles if is_flat is not False else ():
            report.add(obstacle)
        placement.anchor_tables()
        placement.place_columns()
        placement.check_overlaps()
        [root] = placement.tree.document.children.values()
        add_required(placement.tree, root)
        write_plan = TemplateBuilder(placement).write_plan(
            root, dict(descriptor.prefixes)
        )
        report.stop_on_errors()
        if schema and schema.named:
            rules = rules_for(schema.named, write_plan.root.names, report)
            write_plan = write_plan._replace(rules=needed_rules(rules, write_plan))
    except CompileError as error:
        raise Unwritable(error.diagnostics) from None
    if is_flat is None and write_plan.not_tables:
        with suppress(Unwritable):  # then `not_tables` stands
            other = make_write_plan(descriptor, plan, schema, Report(), prefix, False)
            for_tables = other._replace(rules=None, not_flat="")
            write_plan = write_plan._replace(not_tables="", for_tables=for_tables)
    return write_plan._replace(not_flat=not_flat)


def extra_loops(placement: Placement) -> Iterator[Diagnostic]:
    """An error for each table that flat rows cannot fill, since they have one loop."""
    hint = "write records, or the set of tables that `load` makes, instead of flat rows"
    firsts: dict[PlacedTable | None, PlacedTable] = {}  # by their parents
    for placed in placement.tables:
        first = placed if placed.host else firsts.setdefault(placed.parent, placed)
        if first is not placed:
            message = f"flat rows have one loop, but {first.name} and {placed.name} are side by side"
            yield Diagnostic("error", "two-loops", message, placed.table.place, hint)
        elif placed.table.ref:
            message = f"flat rows cannot fill a REF, as to {placed.name}"
            yield Diagnostic("error", "two-loops", message, placed.table.place, hint)


def flat_faults(placement: Placement) -> Iterator[Diagnostic]:
    """Errors for column names that clash, and for a loop that cannot repeat."""
    definitions: dict[str, PlacedTable] = {}
    for placed in placement.tables:
        for column in placed.table.row.columns:
            first = definitions.setdefault((column.name or "").casefold(), placed)
            if first is not placed:
                message = f"{first.name} and {placed.name} both have a column {column.name}, so flat rows cannot tell them apart"
                hint = "give one of them another NAME"
                yield Diagnostic("error", "name-clash", message, column.place, hint)
    loop = [placed for placed in placement.tables if not placed.host][-1]
    outer = loop.parent
    repeats = loop.repeats or (outer and outer.repeats and not outer.table.row.group)
    is_root = loop.row.parent is placement.tree.document
    has_header = any(placed.host is loop for placed in placement.tables)
    if not (repeats or is_root or (has_header and outer)):
        message = f"the innermost ROW is the loop, but {loop.row} cannot repeat"
        hint = "loop on an element that can, and make this one's values its columns"
        place = loop.row.elements[0].place if loop.row.elements else None
        yield Diagnostic(
            "error", "loop-cannot-repeat", message, loop.table.row.place, hint, place
        )


class TemplateBuilder:
    """Turns the finished output tree into the templates of a WritePlan."""

    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self.tree = placement.tree
        self.definitions = {
            placed.name: placed
            for placed in placement.tables
            if not (placed.table.ref or placed.host)
        }
        self.plans = {plan.name: plan for plan in placement.plans.values()}
        self.ranks = {node: rank for rank, node in enumerate(placement.touched)}
        self.name_counts: dict[OutputNode, Counter[str]] = {}  # of each one's children
        self.element_spaces: dict[str, None] = {}
        self.attribute_spaces: dict[str, None] = {}

    def write_plan(self, root: OutputNode, declared: Mapping[str, str]) -> WritePlan:
        part = self.part(root)
        tables = {n: self.table_template(t) for n, t in self.definitions.items()}
        headers = [placed.name for placed in self.placement.tables if placed.host]
        not_tables = "".join(
            f"this writer takes flat rows, with the columns of {name} in them"
            for name in headers[:1]
        )
        return WritePlan(part, tables, self.prefixes(declared), not_tables=not_tables)

    def prefixes(self, declared: Mapping[str, str]) -> dict[str, str]:
        """By namespace, its prefix. `declared` has the descriptor's namespaces, by prefix.

        The default namespace is the descriptor's, or else the root's if that has no prefix.
        There is none if a name could then not be spelled. XSI's prefix is always `xsi`.
        """
        named: dict[str, str] = {}
        for prefix, space in declared.items():
            if prefix not in ("", "xsi") and space != XSI:
                named.setdefault(space, prefix)
        default = next(iter(self.element_spaces), "")
        if declared.get("") in self.element_spaces:
            default = declared[""]
        elif default in named:
            default = ""
        can_spell = (
            "" not in self.element_spaces and default not in self.attribute_spaces
        )
        prefixes = {default: ""} if default and can_spell else {}
        # Those that no name needs are declared too, for the values of QNames.
        for space in (*self.element_spaces, *self.attribute_spaces, *named):
            if space not in ("", XML, *prefixes):
                taken = {*declared, *prefixes.values()}
                numbered = (f"ns{n}" for n in count(len(prefixes) + 1))
                free = next(prefix for prefix in numbered if prefix not in taken)
                prefixes[space] = "xsi" if space == XSI else named.get(space, free)
        return prefixes

    def table_template(self, placed: PlacedTable) -> TableTemplate:
        row, template = placed.table.row, self.template(placed.anchor)
        inputs, links = tuple(placed.inputs), tuple(self.links(placed))
        unique = placed.plan.unique
        key = "" if unique else row.key or ""
        return TableTemplate(
            placed.name,
            template,
            inputs,
            key,
            links,
            placed.position,
            row.group,
            unique,
        )

    def links(self, placed: PlacedTable) -> Iterator[InputColumn]:
        """The columns that `load` adds. A generated key matters only to child rows."""
        has_children = any(node.table for node in placed.anchor.below())
        for mapping in (column.mapping for column in placed.plan.columns):
            if isinstance(mapping, Serial):
                key = InputColumn(mapping.name, Conversion(INTEGER))
                yield key if has_children else key._replace(role="ignored")
            elif isinstance(mapping, Join):
                parent = self.plans[mapping.table]
                yield InputColumn(mapping.name, key_conversion(parent), role="join")
            elif isinstance(mapping, Origin):
                yield InputColumn(mapping.name, role="origin")

    def names(self, node: OutputNode, body: OutputNode) -> tuple[str, ...]:
        names = self.tree.names(node, body.has_chosen_name)
        self.element_spaces |= dict.fromkeys(map(namespace_of, names))
        if self.tree.has_schema and any(element.nillable for element in node.elements):
            self.attribute_spaces[XSI] = None
        return names

    def part(self, node: OutputNode) -> TemplatePart:
        if node.table is None:
            return self.template(node)
        placed = self.placement.by_table[id(node.table)]
        if node.nth > 1:
            self.placement.refuse(
                f"a ROW at [{node.nth}] can be read, but not written", node.place
            )
        parent = placed.parent.name if placed.parent else ""
        join = {table: name for name, table in placed.plan.joins.items()}.get(
            parent, ""
        )
        has_origin = any(isinstance(c.mapping, Origin) for c in placed.plan.columns)
        names = self.names(node, self.definitions[placed.name].anchor)
        return ChildTableSlot(
            placed.name, names, join, placed.path * has_origin, tuple(placed.aggregates)
        )

    def template(self, node: OutputNode) -> ElementTemplate:
        names, types = self.names(node, node), self.tree.types(node)
        is_typed = "type_column" in node.columns or (
            len(types) == 1
            and all(element.type is not types[0] for element in node.elements)
        )
        type_names = tuple(type_.name for type_ in types if type_.name and is_typed)
        self.element_spaces |= dict.fromkeys(map(namespace_of, type_names))
        self.attribute_spaces |= dict.fromkeys(
            [*map(namespace_of, node.attributes), *[XSI] * is_typed]
        )
        known = [type_ for element in node.elements for type_ in element.types]
        declared = dict.fromkeys(name for type_ in known for name in type_.children)
        order = {name: place for place, name in enumerate(declared)}

        def rank(child: OutputNode) -> tuple[float, ...]:
            places = (order[e.name] for e in child.elements if e.name in order)
            place = min(places, default=inf)
            nth = (child.nth or inf) if place < inf else 0
            return place, nth, self.ranks.get(child, inf)

        columns: dict[str, Any] = node.columns
        return ElementTemplate(
            names,
            node.attributes,
            node.text,
            tuple(map(self.part, sorted(node.children.values(), key=rank))),
            type_names=type_names,
            lists=tuple(node.lists),
            maps=tuple(node.maps),
            required=tuple(node.required),
            nth=node.nth,
            is_required=self.is_required(node),
            is_always_required=self.is_always_required(node),
            is_forced=node.is_forced,
            is_mixed=bool(node.children)
            and (bool(node.text) or any(type_.mixed for type_ in known)),
            **columns,
        )

    def is_required(self, node: OutputNode) -> bool:
        parents = node.parent.elements if node.parent and self.tree.has_schema else ()
        children = (h.type.children.get(e.name) for h in parents for e in node.elements)
        return not node.table and any(c and not c.optional for c in children)

    def is_always_required(self, node: OutputNode) -> bool:
        if not (node.parent and self.is_required(node)):
            return False
        if node.parent not in self.name_counts:
            siblings = node.parent.children.values()
            names = (element.name for each in siblings for element in each.elements)
            self.name_counts[node.parent] = Counter(names)
        name_counts = self.name_counts[node.parent]
        return len(node.parent.elements) == 1 and all(
            name_counts[element.name] == 1 for element in node.elements
        )


def key_conversion(table: TablePlan) -> Conversion:
    [key] = (column.mapping for column in table.columns if column.name == table.key)
    return Conversion(
        key.conversion.kind if isinstance(key, ColumnMapping) else INTEGER
    )
