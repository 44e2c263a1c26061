"""The elements that a writer can write, as one tree for the whole descriptor."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

from ..descriptor.model import UP, Equals, Name, Path, Step, Table
from ..diagnostics import Place, Report
from ..plan.paths import PathResolver, ResolvedPath, shown
from ..runtime.names import local_name, namespace_of, qualified
from ..runtime.writing.write_plan import ValueTemplate
from ..schema.model import Element, Group, Particle, Schema, Type, Wildcard, types_of


@dataclass(eq=False)
class OutputNode:
    resolved: ResolvedPath
    parent: OutputNode | None = None
    place: Place | None = None
    children: dict[object, OutputNode] = field(default_factory=dict)
    attributes: dict[str, ValueTemplate] = field(default_factory=dict)
    text: ValueTemplate | None = None
    table: Table | None = None  # it is written once for each row of this
    columns: dict[str, str] = field(default_factory=dict)  # by Stencil's field
    lists: list[str] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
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
    def owner(self) -> Table | None:
        """The table whose row it is a part of; None for the document."""
        return next((node.table for node in self.lineage() if node.table), None)


class Requirements(NamedTuple):
    """What a content model requires of a slot's children."""

    added: list[Element]  # which need no data
    lacking: list[str]  # even so


class MappedChildren(NamedTuple):
    """Which particles of a content model a slot's children fill."""

    names: Set[str] = frozenset()
    fills_wildcards: bool = False

    def has(self, particle: Particle) -> bool:
        term = particle.term
        if isinstance(term, Group):
            return self != MappedChildren() and any(map(self.has, term.particles))
        if isinstance(term, Wildcard):
            return self.fills_wildcards
        return term.name in self.names


def mapped_in(node: OutputNode) -> MappedChildren:
    children = node.children.values()
    declared = {name for type_ in types_of(node.elements) for name in type_.children}
    has_others = any(
        child.test.local == "*" or declared.isdisjoint(e.name for e in child.elements)
        for child in children
    )
    return MappedChildren(
        {e.name for child in children for e in child.elements}, has_others
    )


class OutputTree:
    def __init__(self, schema: Schema | None, report: Report) -> None:
        self.report = report
        self.resolver = PathResolver(
            schema, Report()
        )  # the reading plan has reported on paths
        self.has_schema = schema is not None and not schema.inferred
        self.document = OutputNode(self.resolver.start)

    def at(
        self,
        node: OutputNode,
        path: Path,
        place: Place | None,
        undeclared: bool = False,
    ) -> OutputNode:
        for step in path:
            if step == UP:
                node = node.parent or node
                continue
            walk = partial(self.resolver.walk, [node.resolved], (step,), place)
            [resolved] = walk(undeclared) or walk(undeclared=True)
            key = (
                tuple(resolved[-1].node.elements) or resolved[-1].node,
                step.predicates,
            )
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
        self.fill(node, test.target.attribute, fixed=test.value)

    def fill(
        self, node: OutputNode, attribute: Name | None, *columns: str, **changes: Any
    ) -> None:
        def changed(old: ValueTemplate) -> ValueTemplate:
            return old._replace(columns=old.columns + columns, **changes)

        if attribute is None:
            node.text = changed(node.text or ValueTemplate())
            return
        found = self.resolver.attributes([node.resolved], attribute, node.place, True)
        written = qualified(attribute.namespace or "", attribute.local)
        name = found[0].name if found else written
        is_required = self.has_schema and bool(found and found[0].required)
        node.attributes[name] = changed(
            node.attributes.get(name, ValueTemplate(is_required=is_required))
        )

    def may_repeat(self, node: OutputNode) -> bool:
        is_root = node.parent is self.document
        is_known = self.has_schema and node.elements
        return not (is_root or node.nth) and (node.resolved[-1].repeats or not is_known)

    def names(self, node: OutputNode, may_vary: bool) -> tuple[str, ...]:
        """`may_vary`: a column chooses among them."""
        names = tuple(dict.fromkeys(element.name for element in node.elements))
        is_open = node.test.local == "*" and node.resolved[-1].node.is_lenient
        if may_vary and (names or is_open):
            return () if is_open else names
        if not names and not is_open:
            namespace = node.test.namespace
            if namespace is None and node.parent and node.parent is not self.document:
                namespace = "".join(
                    map(namespace_of, self.names(node.parent, True)[:1])
                )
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

    def candidates(self, node: OutputNode) -> list[Element]:
        may_vary = "name_column" in node.columns or "markup" in node.columns
        names = self.names(node, may_vary)
        return [element for element in node.elements if element.name in names]

    def types(self, node: OutputNode) -> list[Type]:
        """Those that it may be written with: any, if a column says; else the first that fits."""
        if not self.has_schema or "markup" in node.columns:
            return []
        elements = self.candidates(node)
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

    def complete(self, node: OutputNode) -> None:
        """Add what the schema requires and can supply itself; report what it cannot."""
        types = [] if node.table and node.table.ref else self.types(node)
        for type_ in types:
            added, lacking = self.needs(type_.content, mapped_in(node))
            if not node.children and any(each.nillable for each in node.elements):
                lacking = []  # it is written nil
            for element in added:
                step = Step(Name(local_name(element.name), namespace_of(element.name)))
                child = self.at(node, (step,), node.place)
                if element.default is not None:
                    child.text = ValueTemplate(fixed=element.default)
            for name, attribute in type_.attributes.items():
                if not attribute.required or name in node.attributes:
                    continue
                if attribute.default is None:
                    lacking.append(f"the attribute {local_name(name)}")
                elif len(types) == 1:
                    node.attributes[name] = ValueTemplate(fixed=attribute.default)
            element = node.elements[0]
            may_be_empty = (
                not type_.text or type_.text.kind == "string" or type_.text.or_empty
            )
            if not (may_be_empty or node.text or element.default or element.nillable):
                lacking.append("a value")
            if lacking and len(types) == 1:
                message = f"{node} requires {', '.join(dict.fromkeys(lacking))}, which no COLUMN fills"
                hint = 'add a COLUMN for each; VALUE="..." makes it a constant'
                self.report.error("unfilled", message, node.place, hint, element.place)
        for child in list(node.children.values()):
            self.complete(child)

    def needs(
        self,
        particle: Particle | None,
        mapped: MappedChildren,
        within: tuple[Element, ...] = (),
    ) -> Requirements:
        if particle is None or not (particle.least or mapped.has(particle)):
            return Requirements([], [])
        term = particle.term
        if isinstance(term, Group):
            if term.kind == "choice":
                found = self.needs_of_choice(term, mapped, within)
            else:
                found = [self.needs(part, mapped, within) for part in term.particles]
            added = [element for each in found for element in each.added]
            lacking = [what for each in found for what in each.lacking]
            return Requirements(added, lacking if particle.least else [])
        if mapped.has(particle):
            return Requirements([], [])
        if isinstance(term, Wildcard):
            return Requirements([], ["an element for its xs:any"])
        if self.needs_no_data(term, within):
            return Requirements([term], [])
        return Requirements([], [f"the element {local_name(term.name)}"])

    def needs_of_choice(
        self, choice: Group, mapped: MappedChildren, within: tuple[Element, ...]
    ) -> list[Requirements]:
        """Of the mapped branches that lack nothing; or else of the first that does."""
        every = [self.needs(part, mapped, within) for part in choice.particles]
        filled = list(compress(every, map(mapped.has, choice.particles)))
        sound = [each for each in filled if not each.lacking]
        sound = sound or [each for each in every if not each.lacking][:1]
        if sound or not every:
            return sound
        return [
            Requirements([], [" or ".join(each.lacking[0] for each in filled or every)])
        ]

    def needs_no_data(self, element: Element, within: tuple[Element, ...]) -> bool:
        type_ = element.type
        return (
            element not in within
            and not type_.abstract
            and (type_.text is None or element.default is not None)
            and all(
                a.default is not None or not a.required
                for a in type_.attributes.values()
            )
            and not self.needs(
                type_.content, MappedChildren(), (*within, element)
            ).lacking
        )
