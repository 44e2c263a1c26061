"""A tree of elements, described once: its XSD, its tables and its documents follow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .mapping import Column, Table, Tables
from .values import Dice, Values, concatenated, joined_in_runs

PREFIX, NAMESPACE = "tr", "urn:example:trades"
XSD_TYPES = {"integer": "long", "datetime": "dateTime"}
GAP = "\0"  # stands for the records, in the text around them


class Node:
    """An element, or an attribute if its name starts with @."""

    def __init__(
        self,
        name: str,
        *content: Values | Node,
        chance: float = 1,
        repeats: tuple[int, int] | None = None,
        table: str = "",
        column: str = "",
    ) -> None:
        self.name = name
        self.chance = chance  # of being there
        self.repeats = repeats  # the fewest and the most times
        self.table = table
        self.column = column  # once one is named in a table, only the named are loaded
        self.values = next((x for x in content if isinstance(x, Values)), None)
        self.nodes = [x for x in content if isinstance(x, Node)]
        self.attributes = [x for x in self.nodes if x.name.startswith("@")]
        self.children = [x for x in self.nodes if x not in self.attributes]


def _within_row(node: Node, path: str = "") -> Iterator[tuple[str, Node]]:
    for inner in node.nodes:
        yield path + inner.name, inner
        if not inner.table:
            yield from _within_row(inner, f"{path}{inner.name}/")


def tables_of(root: Node) -> Tables:
    def tables_in(row: Node) -> Tables:
        return tuple(
            Table(node.table, path, columns_in(node), tables_in(node))
            for path, node in _within_row(row)
            if node.table
        )

    def columns_in(row: Node) -> tuple[Column, ...]:
        nodes = dict(_within_row(row))
        takes_all = not any(node.column for node in nodes.values())
        optional = [f"{path}/" for path, node in nodes.items() if node.chance < 1]
        return tuple(
            Column(
                node.column or path.replace("@", "").replace("/", "_"),
                path,
                node.values.type,
                f"{path}/".startswith(tuple(optional)),
            )
            for path, node in nodes.items()
            if node.values and (takes_all or node.column)
        )

    return tables_in(Node("", root))


def xsd_of(root: Node, is_prefixed: bool) -> str:
    def type_of(values: Values | None) -> str:
        assert values
        return f"xs:{XSD_TYPES.get(values.type, values.type)}"

    def declare(parent: Element, node: Node) -> None:
        element = SubElement(parent, "xs:element", name=node.name)
        if node.chance < 1:
            element.set("minOccurs", "0")
        if node.repeats:
            element.set("maxOccurs", "unbounded")
        if not node.nodes:
            element.set("type", type_of(node.values))
            return
        body = SubElement(element, "xs:complexType")
        if node.values:
            content = SubElement(body, "xs:simpleContent")
            body = SubElement(content, "xs:extension", base=type_of(node.values))
        elif node.children:
            sequence = SubElement(body, "xs:sequence")
            for child in node.children:
                declare(sequence, child)
        for attribute in node.attributes:
            name, type = attribute.name[1:], type_of(attribute.values)
            use = "optional" if attribute.chance < 1 else "required"
            SubElement(body, "xs:attribute", name=name, type=type, use=use)

    schema = Element("xs:schema", {"xmlns:xs": "http://www.w3.org/2001/XMLSchema"})
    if is_prefixed:
        schema.attrib |= {
            "targetNamespace": NAMESPACE,
            "elementFormDefault": "qualified",
        }
    declare(schema, root)
    indent(schema)
    return tostring(schema, encoding="unicode") + "\n"


@dataclass
class InstanceWriter:
    """Writes many random instances of a node at once, indented as most feeds are."""

    is_prefixed: bool
    dice: Dice = field(default_factory=Dice)

    def around(self, path: list[Node], depth: int = 0) -> tuple[str, str]:
        """The text before and after the last node of a path, with its ancestors once."""
        if len(path) == 1:
            return "", ""
        before, after = self.around(path[1:], depth + 1)
        filled = self.instances(path[0], 1, depth, gap=path[1])[0].as_py()
        head, tail = filled.split(GAP)
        return head + before, after + tail

    def instances(
        self, node: Node, count: int, depth: int, gap: Node | None = None
    ) -> pa.Array:
        text = [node.values.draw(self.dice, count)] if node.values else []
        if node.name.startswith("@"):
            return concatenated(f' {node.name[1:]}="', *text, '"')
        tag = f"{PREFIX}:{node.name}" if self.is_prefixed else node.name
        margin = "\n" + "  " * depth
        start = [f"{margin}<{tag}"]
        if self.is_prefixed and not depth:
            start.append(f' xmlns:{PREFIX}="{NAMESPACE}"')
        start += [self.occurrences(each, count, depth) for each in node.attributes]
        if node.children:
            text = [
                pa.array([GAP]) if x is gap else self.occurrences(x, count, depth + 1)
                for x in node.children
            ] + [margin]
        return concatenated(*start, *([">", *text, f"</{tag}>"] if text else ["/>"]))

    def occurrences(self, node: Node, parents: int, depth: int) -> pa.Array:
        """For each parent, the node as often as it happens to stand there."""
        if not node.repeats and node.chance == 1:
            return self.instances(node, parents, depth)
        times = self.dice.between(*node.repeats or (1, 1), parents)
        times *= self.dice.random.random(parents) < node.chance
        return joined_in_runs(self.instances(node, times.sum(), depth), times, "")

    def with_instructions(self, node: Node, records: pa.Array, every: int) -> pa.Array:
        """A processing instruction inside a record makes the fast lanes decline it."""
        opened = (">", "><?audit?>")
        old, new = opened if node.children else ("/>", f"><?audit?></{node.name}>")
        numbers = self.dice.next_numbers("instructions", len(records))
        changed = pc.replace_substring(records, old, new, max_replacements=1)
        return pc.if_else(np.equal(numbers % every, every // 2), changed, records)


def path_to(table: str, node: Node) -> list[Node]:
    """From a node down to the element of a table's rows; empty if that is not there."""
    if node.table == table:
        return [node]
    paths = (path_to(table, child) for child in node.children)
    return next(([node, *path] for path in paths if path), [])
