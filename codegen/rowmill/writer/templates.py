"""Turns the finished output tree into the templates of a WritePlan."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count
from math import inf
from typing import Any

from ..plan.mapping import ColumnMapping, Join, Origin, Serial
from ..plan.model import TablePlan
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
from .output_tree import OutputNode
from .placement import PlacedTable, Placement


class TemplateBuilder:
    """Makes the templates, and gathers the namespaces that their names need."""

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
        needs_prefix = "" in self.element_spaces or default in self.attribute_spaces
        prefixes = {default: ""} if default and not needs_prefix else {}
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
        joins = placed.plan.joins
        join = next((name for name in joins if joins[name] == parent), "")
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
    kind = key.conversion.kind if isinstance(key, ColumnMapping) else INTEGER
    return Conversion(kind)
