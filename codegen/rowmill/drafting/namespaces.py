"""The namespaces of a descriptor's names, where there is no schema to supply them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..descriptor.model import (
    UP,
    ColumnSpec,
    Descriptor,
    Equals,
    Name,
    Node,
    Path,
    Step,
    TableSpec,
    Target,
)
from ..runtime.names import namespace_of
from ..schema.model import Element, Schema, types_of

# The elements at each step of a path, from the document down. Empty for the document.
Lineage = tuple[Sequence[Element], ...]


def with_namespaces(draft: Descriptor, inferred: Schema) -> Descriptor:
    """A draft that says which namespace each name had in the samples.

    The root's becomes its NAMESPACE, so that only names from elsewhere need a prefix.
    """
    home = namespace_of(next(iter(inferred.roots)))
    pinned = _FromSamples(home, inferred.roots.values()).descriptor(draft)
    return replace(pinned, namespace=home)


def in_own_namespace(descriptor: Descriptor) -> Descriptor:
    """With its NAMESPACE written into each name that has no prefix."""
    if descriptor.namespace is None:
        return descriptor
    return _Qualifier(descriptor.namespace).descriptor(descriptor)


@dataclass
class _Qualifier:
    """Rewrites every name of a descriptor that leaves its namespace open."""

    home: str

    def element(self, name: Name, above: Lineage) -> tuple[Name, Sequence[Element]]:
        return _within(name, self.home), ()

    def attribute(self, name: Name, owner: Lineage) -> Name:
        return _within(name, "")

    def descriptor(self, descriptor: Descriptor) -> Descriptor:
        node, lineage = self.node(descriptor.node, ())
        tables = tuple(self.table(table, lineage) for table in descriptor.tables)
        return replace(descriptor, node=node, tables=tables)

    def table(self, table: TableSpec, above: Lineage) -> TableSpec:
        within, lineage = self.node(table.within, above)
        node, lineage = self.node(table.node, lineage)
        named = table.name_attribute and self.attribute(table.name_attribute, lineage)
        row_node, lineage = self.node(table.row.node, lineage)
        columns = tuple(self.column(each, lineage) for each in table.row.columns)
        tables = tuple(self.table(each, lineage) for each in table.row.tables)
        row = replace(table.row, node=row_node, columns=columns, tables=tables)
        return replace(table, within=within, node=node, name_attribute=named, row=row)

    def column(self, column: ColumnSpec, row: Lineage) -> ColumnSpec:
        node, lineage = self.node(column.node, row)
        attribute = column.attribute and self.attribute(column.attribute, lineage)
        map_key = column.map_key and self.target(column.map_key, lineage)
        return column.changed(node=node, attribute=attribute, map_key=map_key)

    def node(self, node: Node, above: Lineage) -> tuple[Node, Lineage]:
        """With the lineage of its first alternative: a draft has no others."""
        found = [self.path(path, above) for path in node]
        return tuple(path for path, _ in found), found[0][1]

    def path(self, path: Path, lineage: Lineage) -> tuple[Path, Lineage]:
        steps = []
        for step in path:
            if step == UP:
                steps.append(step)
                lineage = lineage[:-1]
                continue
            name, elements = self.element(step.name, lineage)
            lineage = (*lineage, elements)
            predicates = tuple(self.predicate(p, lineage) for p in step.predicates)
            steps.append(Step(name, predicates))
        return tuple(steps), lineage

    def predicate(self, test: int | Equals, above: Lineage) -> int | Equals:
        if isinstance(test, int):
            return test
        return Equals(self.target(test.target, above), test.value)

    def target(self, target: Target, above: Lineage) -> Target:
        path, lineage = self.path(target.path, above)
        attribute = target.attribute and self.attribute(target.attribute, lineage)
        return Target(path, attribute)


@dataclass
class _FromSamples(_Qualifier):
    """Gives a namespace only to the names that would get another from NAMESPACE."""

    roots: Collection[Element]

    def element(self, name: Name, above: Lineage) -> tuple[Name, Sequence[Element]]:
        if above:
            found = [child.element for child in name.children_of(types_of(above[-1]))]
        else:
            found = [root for root in self.roots if name.matches(root.name)]
        namespace = namespace_of(found[0].name) if found else self.home
        return (name if namespace == self.home else _within(name, namespace)), found

    def attribute(self, name: Name, owner: Lineage) -> Name:
        found = name.attributes_of(types_of(owner[-1]))
        namespace = namespace_of(found[0].name) if found else ""
        return _within(name, namespace) if namespace else name


def _within(name: Name, namespace: str) -> Name:
    is_open = name.namespace is None and name.local != "*"
    return Name(name.local, namespace) if is_open else name
