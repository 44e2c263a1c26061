"""An example document as a tree of declarations, and as XML."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from lxml import etree

from ...runtime.names import (
    XML,
    XSI,
    XSI_NIL,
    XSI_TYPE,
    local_name,
    namespace_of,
)
from ...schema.model import Element, Type
from .values import example

MOST_ELEMENTS = 5_000
MOST_DEPTH = 250


@dataclass(frozen=True, eq=False)
class Tree:
    """An element of an example, with one declaration and one type.

    Its children satisfy that type. Texts and required attributes that are not given are
    made up when it is written.
    """

    element: Element
    type: Type
    children: tuple[Tree, ...] = ()
    text: str | None = None
    attributes: Mapping[str, str | None] = field(default_factory=dict)
    is_nil: bool = False

    @cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @property
    def label(self) -> str:
        return local_name(self.element.name)

    @property
    def type_name(self) -> str:
        return "" if self.type is self.element.type else self.type.name

    @property
    def attribute_names(self) -> list[str]:
        declared = self.type.attributes.items()
        return [n for n, each in declared if each.required or n in self.attributes]

    def walk(self) -> Iterator[Tree]:
        waiting = [self]
        while waiting:
            yield (tree := waiting.pop())
            waiting += reversed(tree.children)


def least(trees: Iterable[Tree | None]) -> Tree | None:
    """The smallest of the trees, or None if there is none."""
    return min(filter(None, trees), key=lambda tree: tree.size, default=None)


def written(root: Tree | None) -> str:
    """The XML on one line; empty if there is no tree, it is huge or a value is lacking."""
    if root is None or root.size > MOST_ELEMENTS:
        return ""
    prefixes, serials = prefixes_for(root), count(1)
    spaces = {prefix or None: space for space, prefix in prefixes.items()}
    top = etree.Element(root.element.name, nsmap=spaces)  # type: ignore[arg-type]

    def fill(node: etree._Element, tree: Tree, depth: int = 1) -> bool:
        values: dict[str, str | None] = {}
        if name := tree.type_name:
            prefix = prefixes.get(namespace_of(name), "")
            values[XSI_TYPE] = f"{prefix}:{local_name(name)}".lstrip(":")
        for name in tree.attribute_names:
            attribute = tree.type.attributes[name]
            values[name] = first_given(
                tree.attributes.get(name),
                attribute.default,
                example(attribute.type, next(serials)),
            )
        text: str | None = tree.text or ""
        if tree.is_nil:
            values[XSI_NIL] = "true"
        elif tree.type.text:
            made_up = example(tree.type.text, next(serials))
            text = first_given(tree.text, tree.element.default, made_up)
        node.text = text or None
        for name, value in values.items():
            node.set(name, value or "")
        is_sound = depth <= MOST_DEPTH and None not in (text, *values.values())
        return is_sound and all(
            fill(etree.SubElement(node, child.element.name), child, depth + 1)
            for child in tree.children
        )

    return etree.tostring(top, encoding="unicode") if fill(top, root) else ""


def first_given(*values: str | None) -> str | None:
    return next((value for value in values if value is not None), None)


def prefixes_for(root: Tree) -> dict[str, str]:
    """The prefix of each namespace. The root's is the default if every name has one."""
    trees = list(root.walk())
    names = [name for t in trees for name in (t.element.name, t.type_name) if name]
    attributes = [name for tree in trees for name in tree.attribute_names]
    spaces = dict.fromkeys(map(namespace_of, names + attributes))
    prefixes = {
        space: f"n{number}"
        for number, space in enumerate(filter(None, spaces), 1)
        if space != XML
    }
    own = namespace_of(root.element.name)
    if all(map(namespace_of, names)) and own not in map(namespace_of, attributes):
        prefixes[own] = ""
    if any(tree.type_name or tree.is_nil for tree in trees):
        prefixes[XSI] = "xsi"
    return prefixes
