"""The elements that a writer can write, as one tree for the whole descriptor."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..descriptor.model import UP, Equals, Name, Path, TableSpec
from ..diagnostics import Place, Report
from ..plan.paths import PathResolver, ResolvedPath, shown
from ..runtime.names import local_name, namespace_of, qualified
from ..runtime.writing.write_plan import InputColumn, ValueTemplate
from ..schema.model import Element, Schema, Type, types_of


@dataclass(eq=False)
class OutputNode:
    """One element of the output, with what the descriptor's columns put into it.

    Paths that lead to the same element share a node: `price` and `price/@currency` give
    one node, with a text and an attribute.
    """

    resolved: ResolvedPath
    parent: OutputNode | None = None
    place: Place | None = None
    children: dict[object, OutputNode] = field(default_factory=dict)
    attributes: dict[str, ValueTemplate] = field(default_factory=dict)
    text: ValueTemplate | None = None
    table: TableSpec | None = None  # the table for each of whose rows it is written
    columns: dict[str, str] = field(default_factory=dict)  # by ElementTemplate's field
    lists: list[str] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
    required: list[InputColumn] = field(default_factory=list)  # of a header table
    is_forced: bool = False

    def __str__(self) -> str:
        return shown(self.resolved[1:])

    @property
    def elements(self) -> list[Element]:
        return self.resolved[-1].node.elements

    @property
    def test(self) -> Name:
        return self.resolved[-1].node.test

    @property
    def has_chosen_name(self) -> bool:
        """Whether a column says what its name is."""
        return "name_column" in self.columns or "markup" in self.columns

    @property
    def nth(self) -> int:
        first = self.resolved[-1].predicates[:1]
        return first[0] if first and isinstance(first[0], int) else 0

    def lineage(self) -> Iterator[OutputNode]:
        """Itself, then its ancestors."""
        node: OutputNode | None = self
        while node:
            yield node
            node = node.parent

    def below(self) -> Iterator[OutputNode]:
        for child in self.children.values():
            yield child
            yield from child.below()

    @property
    def owner(self) -> TableSpec | None:
        """The table whose row it is a part of; None for the document."""
        return next((node.table for node in self.lineage() if node.table), None)


class OutputTree:
    """The tree of OutputNodes. It grows as paths are followed from `document`."""

    def __init__(self, schema: Schema | None, report: Report) -> None:
        self.report = report
        # Faults in paths were reported when the descriptor was planned for reading.
        self.resolver = PathResolver(schema, Report())
        self.has_schema = schema is not None and not schema.inferred
        self.document = OutputNode(self.resolver.start)

    def at(
        self,
        node: OutputNode,
        path: Path,
        place: Place | None,
        undeclared: bool = False,
    ) -> OutputNode:
        """The node at the end of a path, which is created if it is new."""
        for step in path:
            if step == UP:
                node = node.parent or node
                continue
            walk = partial(self.resolver.walk, [node.resolved], (step,), place)
            [resolved] = walk(undeclared) or walk(undeclared=True)
            end = resolved[-1].node
            key = tuple(end.elements) or end, step.predicates
            if key not in node.children:
                node.children[key] = child = OutputNode(resolved, node, place)
                for test in step.predicates:
                    if isinstance(test, Equals):
                        self.pin(child, test)
            node = node.children[key]
        return node

    def pin(self, node: OutputNode, test: Equals) -> None:
        """Write what a predicate tests, so that it holds."""
        for step in test.target.path:
            node = self.at(node, (step,), node.place)
            node.is_forced = True
        if test.value is None:
            message = f"a predicate such as [@a] does not say what to write for {node}"
            hint = 'give it a value, or drop it and give the COLUMN REQUIRED="true"'
            self.report.error("cannot-write", message, node.place, hint)
        self.fill(node, test.target.attribute, fixed=test.value)

    def fill(
        self, node: OutputNode, attribute: Name | None, *columns: str, **changes: Any
    ) -> None:
        """Add sources to one attribute of a node, or with None, to its text."""
        old = node.text or ValueTemplate()
        if attribute is None:
            node.text = old._replace(columns=old.columns + columns, **changes)
            return
        found = self.resolver.attributes([node.resolved], attribute, node.place, True)
        written = qualified(attribute.namespace or "", attribute.local)
        name = found[0].name if found else written
        is_required = self.has_schema and bool(found and found[0].required)
        old = node.attributes.get(name, ValueTemplate(is_required=is_required))
        node.attributes[name] = old._replace(columns=old.columns + columns, **changes)

    def may_repeat(self, node: OutputNode) -> bool:
        is_root = node.parent in (self.document, None)
        is_known = self.has_schema and node.elements
        return not (is_root or node.nth) and (node.resolved[-1].repeats or not is_known)

    def names(self, node: OutputNode, may_vary: bool) -> tuple[str, ...]:
        """The names that it may have: just one, unless a column chooses (`may_vary`)."""
        names = tuple(dict.fromkeys(element.name for element in node.elements))
        is_open = node.test.local == "*" and node.resolved[-1].node.is_lenient
        if may_vary and (names or is_open):
            return () if is_open else names
        if not names and not is_open:
            namespace = node.test.namespace
            if namespace is None and node.parent and node.parent is not self.document:
                around = self.names(node.parent, True)
                namespace = namespace_of(around[0]) if around else ""
            return (qualified(namespace or "", node.test.local),)
        exact = tuple(n for n in names if local_name(n) == node.test.local) or names
        if len(exact) != 1:
            self.report.error(
                "unnamed-element",
                f"{node} stands for several elements, and nothing says which to write",
                node.place,
                'name one, or add a COLUMN with META="element"',
            )
        return exact[:1]

    def types(self, node: OutputNode) -> list[Type]:
        """The types that it may have: any, if a column chooses; else the first to fit."""
        if not self.has_schema or "markup" in node.columns:
            return []
        names = self.names(node, node.has_chosen_name)
        elements = [element for element in node.elements if element.name in names]
        if "type_column" in node.columns or len(elements) != 1:
            return list(dict.fromkeys(types_of(elements)))
        declared = {name for type_ in elements[0].types for name in type_.attributes}
        fitting = (
            type_
            for type_ in elements[0].types
            if not type_.abstract
            and declared & node.attributes.keys() <= type_.attributes.keys()
            and all(
                any(e.name in type_.children for e in child.elements) or type_.wildcards
                for child in node.children.values()
                if child.elements
            )
        )
        return [next(fitting, elements[0].type)]
