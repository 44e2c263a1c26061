"""The rows that a descriptor gives, by a plain walk over lxml's tree."""

import re
from collections import defaultdict
from copy import copy
from itertools import count
from typing import NamedTuple
from xml.parsers import expat

from lxml import etree

from .schemas import XSI, Type
from .simple_types import STRING


class Fault(NamedTuple):
    """A reason to refuse an input, with the element that is to blame."""

    source: str
    line: int
    path: str
    reason: str  # a regular expression

    def is_reported_by(self, refusal):
        return refusal[:3] == self[:3] and bool(re.search(self.reason, refusal.reason))


class Refused(Exception):
    """The input must not load. `faults` has all of those in its first bad file."""

    def __init__(self, faults):
        super().__init__(*faults)
        self.faults = faults


def start_lines(document):
    """The line on which each element starts. lxml knows only where its tag ends."""
    lines, parser = [], expat.ParserCreate()
    parser.StartElementHandler = lambda *_: lines.append(parser.CurrentLineNumber)
    parser.Parse(document, True)
    return lines


def canonical(xml):
    return etree.tostring(
        xml, method="c14n", exclusive=True, with_comments=False
    ).decode()


def type_namespaces(xml):
    names = [(each, each.get(f"{{{XSI}}}type")) for each in xml.iter("*")]
    return [
        each.nsmap.get(name.rpartition(":")[0] or None) or ""
        for each, name in names
        if name
    ]


class Markup:
    """Equal to its exclusive canonical XML, plus the declarations that xsi:type needs."""

    def __init__(self, xml):
        self.text, self.namespaces = canonical(xml), type_namespaces(xml)

    def __eq__(self, text):
        if not (self.namespaces and isinstance(text, str)):
            return text == self.text
        xml = etree.fromstring(text)
        return (canonical(xml), type_namespaces(xml)) == (self.text, self.namespaces)

    def __repr__(self):
        return repr(self.text)


class Node:
    """An element, with what the schema says about it."""

    def __init__(self, xml, head, parent, position, numbers):
        self.xml, self.parent, self.position = xml, parent, position
        self.number = next(numbers)  # in document order
        self.name = etree.QName(xml).localname
        family = [head, *head.members] if head else []
        self.declared = next((e for e in family if e.name == self.name), None)
        self.path = f"{parent.path if parent else ''}/{self.name}"
        self.answers_to = {self.name, head.name if head else self.name, "*"}
        self.type = self.declared.type if self.declared else Type()
        self.xsi_type = xml.get(f"{{{XSI}}}type", "").rpartition(":")[2] or None
        for derived in self.type.derived:
            if derived.name == self.xsi_type:
                self.type = derived
        heads = {
            etree.QName(each.namespace or None, each.name).text: child
            for child in self.type.children
            for each in (child, *child.members)
        }
        self.children = [
            Node(child, heads.get(child.tag), self, position, numbers)
            for position, child in enumerate(xml.iterchildren("*"), 1)
        ]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def lexical(self, attribute=None):
        """The text of the element or of an attribute, None for null, and its type."""
        if attribute is None:
            if self.xml.get(f"{{{XSI}}}nil") in ("true", "1"):
                return None, None
            default = self.declared and self.declared.default
            text = self.xml.xpath("string()", smart_strings=False)
            return text or default or "", self.type.text or STRING
        for each in self.type.attributes:
            if each.name == attribute:
                name = etree.QName(each.namespace or None, each.name)
                return self.xml.get(name, each.default), each.type
        return None, None


def tree(schema, document, numbers=None):
    return Node(etree.fromstring(document), schema.root, None, 1, numbers or count())


def select(node, path):
    nodes = [node]
    for step in path:
        nodes = [found for each in nodes for found in follow(each, step)]
    return nodes


def follow(node, step):
    if step.name == "..":
        return [node.parent]
    nodes = [child for child in node.children if step.name in child.answers_to]
    for test in step.predicates:
        if isinstance(test, int):
            nodes = nodes[test - 1 : test]
        else:
            nodes = [each for each in nodes if passes(each, test)]
    return nodes


def passes(node, test):
    attribute = test.attribute and test.attribute.name
    texts = (each.lexical(attribute) for each in select(node, test.path))
    return any(
        text is not None and simple.whitespace(text) == test.text
        for text, simple in texts
    )


def with_children(node, children):
    narrowed = copy(node)
    narrowed.children = children
    return narrowed


def records(root, unit, rounds, refuse):
    """The root as each record of a numbered unit sees it."""
    if unit == 1:
        return [root]
    holder = root if unit == 2 else root.children[0]
    order = [particle.term.name for particle in rounds.particles]
    runs = []
    for child in holder.children:
        if not runs or child.name in [each.name for each in runs[-1]]:
            runs.append([])
        elif rounds.kind == "sequence" and (
            order.index(child.name) < order.index(runs[-1][-1].name)
        ):
            refuse(child, f"{child.name} begins the next round")
        runs[-1].append(child)
    holders = [with_children(holder, run) for run in runs]
    return holders if unit == 2 else [with_children(root, [each]) for each in holders]


class Oracle:
    """`tables` has the rows of the documents, which map file names to bytes."""

    def __init__(self, schema, descriptor, documents):
        self.descriptor = descriptor
        self.taken = set()  # of (node number, attribute or None)
        self.found = []  # of (node, table name, table, row, {column: row it joins})
        self.places = []  # the file and the line of each node, by its number
        self.faults = []
        self.roots, numbers = [], count()
        for self.file, document in documents.items():
            self.roots.append(root := tree(schema, document, numbers))
            self.places += [(self.file, line) for line in start_lines(document)]
            for table in descriptor.tables:
                views = (
                    records(root, table.unit, schema.rounds, self.refuse)
                    if table.unit
                    else [root]
                )
                for view in views:
                    self.visit(table, view, None, None)
            if descriptor.unmapped == "error":
                self.check_all_taken(root)
        self.tables = self.keyed()
        for file in documents:
            if faults := [fault for fault in self.faults if fault.source == file]:
                raise Refused(faults)

    def refuse(self, node, reason, attribute=None):
        path = f"{node.path}/@{attribute}" if attribute else node.path
        self.faults.append(Fault(*self.places[node.number], path, reason))

    def visit(self, table, start, parent_name, parent_row):
        target = table.ref or table
        for holder in select(start, table.node):
            name = target.name
            if name == "@label":
                name, _ = holder.lexical("label")
            elif name is None:
                name = f"{parent_name}_{(table.node or table.row)[-1].name}"
            for node in select(holder, table.row):
                row = {each.name: self.cell(each, node) for each in target.columns}
                join = f"{parent_name}_ID" if table.ref else "PARENT_ID"
                joins = {} if parent_row is None else {join: parent_row}
                self.found.append((node, name, target, row, joins))
                for child in target.tables:
                    self.visit(child, node, name, row)

    def keyed(self):
        tables, keys, seen = defaultdict(list), {}, set()
        self.found.sort(key=lambda found: found[0].number)
        for node, name, table, row, _ in self.found:
            tables[name].append(row)
            if not table.key:
                row["ID"] = len(tables[name])
            key = keys[id(row)] = row[table.key or "ID"]
            if key is None:
                self.refuse(node, f"the key {table.key} .* has no value")
            elif (name, key) in seen:
                [column] = (each for each in table.columns if each.name == table.key)
                [holder] = select(node, column.paths[0])
                reason = f"the key {table.key} .*{key}.* a second time"
                self.refuse(holder, reason, column.attribute)
            seen.add((name, key))
        for _, _, table, row, joins in self.found:
            for column in self.join_columns(table):
                row[column] = keys[id(joins[column])] if column in joins else None
        return dict(tables)

    def join_columns(self, table):
        everyone = list(self.descriptor.walk())
        if table not in self.descriptor.tables:
            yield "PARENT_ID"
        for other in everyone:
            if any(child.ref is table for child in other.tables):
                yield f"{other.name}_ID"

    def cell(self, column, row):
        if column.meta == "file":
            return self.file
        if column.map_key:
            return self.mapping(column, select(row, column.paths[0]))
        alternatives = [
            [
                node
                for node in select(row, path)
                if not column.attribute or node.lexical(column.attribute)[0] is not None
            ]
            for path in column.paths
        ]
        if column.is_list:
            nodes = sorted(sum(alternatives, []), key=lambda node: node.number)
            nodes = [node for node in nodes if node.xsi_type or column.meta != "type"]
            return [self.value(column, node) for node in nodes]
        if len(alternatives) > 1:  # one that is nil gives way to the next
            alternatives = [
                [
                    node
                    for node in nodes
                    if node.lexical(column.attribute)[0] is not None
                ]
                for nodes in alternatives
            ]
        nodes = next(filter(None, alternatives), [])
        if len(nodes) > 1:
            self.refuse(nodes[1], "a second value", column.attribute)
        if column.meta == "present":
            return bool(nodes)
        value = self.value(column, nodes[0]) if nodes else None
        return column.default[1] if value is None and column.default else value

    def mapping(self, column, nodes):
        path, attribute = column.map_key
        pairs = {}
        for node in nodes:
            [holder] = select(node, path)
            text, simple = holder.lexical(attribute and attribute.name)
            pairs[simple.whitespace(text)] = self.value(column, node)
        return pairs

    def value(self, column, node):
        if column.meta:
            facts = {"element": node.name, "type": node.xsi_type, "present": True}
            return (facts | {"position": node.position})[column.meta]
        if column.type == "xml":
            self.taken |= {(each.number, "*") for each in node.walk()}
            return Markup(node.xml)
        self.taken.add((node.number, column.attribute))
        text, simple = node.lexical(column.attribute)
        return None if text is None else simple.value(text)

    def check_all_taken(self, root):
        for node in root.walk():
            names = map(etree.QName, node.xml.attrib)
            data = [name.localname for name in names if name.namespace != XSI]
            if node.type.text and node.xml.xpath("string()").strip():
                data.append(None)
            for each in data:
                if not {(node.number, each), (node.number, "*")} & self.taken:
                    what = rf"attribute (\S+:)?{re.escape(each)};" if each else "text"
                    self.refuse(node, f"no column takes the {what}")
