"""A schema's global definitions, how they refer to each other, and which are broken."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import tostring

from ..diagnostics import Diagnostic, suggest
from ..runtime.names import local_name, namespace_of, qualified
from .documents import Documents, tag_of
from .names import by_local_name, label_of

Key = tuple[str, str]  # the kind of definition, and its name

_KINDS = {
    "simpleType": "type",
    "complexType": "type",
    "element": "element",
    "attribute": "attribute",
    "group": "group",
    "attributeGroup": "attributeGroup",
}
SUPPLY = "put it beside the schema or under --schema-dir; nothing is fetched"


def is_true(node: Node, attribute: str) -> bool:
    return node.get(attribute) in ("true", "1")


def ways_in(block: str) -> frozenset[str]:
    return frozenset(
        block.replace("#all", "extension restriction substitution").split()
    )


def _inner_restrictions(node: Node) -> Iterator[Node]:
    """Of a simple type whose base is anonymous."""
    for inner in node.iterfind("{*}restriction/{*}simpleType"):
        yield from (*inner, *_inner_restrictions(inner))


def _references(node: Node) -> Iterator[Key]:
    for attribute, value in node.items():
        if attribute in ("type", "base", "itemType", "memberTypes"):
            yield from (("type", name) for name in value.split())
        elif attribute == "ref":
            yield tag_of(node), value
        elif attribute == "substitutionGroup":
            yield from (("element", name) for name in value.split())


class Definitions:
    """An index of the global definitions, which finds defects before xmlschema does."""

    def __init__(
        self, documents: Documents, built_in: Mapping[str, Container[str]]
    ) -> None:
        self._documents = documents
        self._built_in = built_in
        self._defects: dict[Node, str] = {}
        self._versions: dict[Key, list[Node]] = {}  # the original, then redefinitions
        self._block_defaults: dict[Node, str] = {}
        self._conflicts: list[tuple[Key, Node]] = []
        for root in documents.roots:
            for node in root:
                self._define(node, root, redefines=False)
        for root in reversed(documents.roots):
            for link in root:
                if tag_of(link) in ("redefine", "override"):
                    for node in link:
                        self._define(node, root, redefines=True)

    def _define(self, node: Node, root: Node, redefines: bool) -> None:
        if tag_of(node) not in _KINDS or "name" not in node.attrib:
            return
        name = qualified(root.get("targetNamespace", ""), node.attrib["name"])
        key = _KINDS[tag_of(node)], name
        self._block_defaults[node] = root.get("blockDefault", "")
        if redefines:
            if key in self._versions:
                self._versions[key].append(node)
        elif key not in self._versions:
            self._versions[key] = [node]
        elif tostring(node) != tostring(self._versions[key][0]):
            self._conflicts.append((key, node))

    def named(self, kind: str) -> dict[str, Node]:
        """The definitions in force, in the schema's order."""
        return {
            name: nodes[-1] for (k, name), nodes in self._versions.items() if k == kind
        }

    def derivation(self, type_name: str) -> tuple[str, str] | None:
        """A global type's base, and whether it is an extension or a restriction of it."""
        for node in reversed(self._versions["type", type_name]):
            for step in (*node, *node.iterfind("*/*"), *_inner_restrictions(node)):
                if step.get("base", type_name) != type_name:
                    return step.attrib["base"], tag_of(step)
        return None

    def blocked(self, node: Node) -> frozenset[str]:
        """The ways in which nothing may stand in for a global element or type."""
        return ways_in(node.get("block", self._block_defaults[node]))

    def defect(self, node: Node, within: tuple[Node, ...] = ()) -> str:
        """Why a definition cannot be trusted, leaving its child elements aside."""
        if node not in self._defects:
            found = filter(None, self._defects_of(node, (*within, node)))
            self._defects[node] = next(found, "")
        return self._defects[node]

    def _defects_of(self, node: Node, within: tuple[Node, ...]) -> Iterator[str]:
        if node in self._documents.faults:
            yield "{} (at {})".format(*self._documents.faults[node])
        for key in _references(node):
            kind, name = key
            has_type = len(node) or "type" in node.attrib
            if kind == "element" and "ref" not in node.attrib and has_type:
                continue  # a member of a substitution group, with a type of its own
            if self._dangles(key):
                message, hint = self._explain(key)
                where = self._documents.place(node)
                yield f"{message} (used at {where})" + (f"; {hint}" if hint else "")
            versions = self._versions.get(key, [])
            for target in versions:
                if target not in within:
                    yield self.defect(target, within)
                elif len(versions) == 1 and kind != "attributeGroup":
                    where = self._documents.place(target)
                    yield f"{kind} {label_of(name)} is defined by itself (at {where})"
        for child in node:
            if tag_of(child) != "element":
                yield self.defect(child, within)

    def problems(self) -> Iterator[Diagnostic]:
        """Missing files, faults of grammar, undefined names, names defined twice."""
        place = self._documents.place
        for link in self._documents.missing:
            message = f"cannot find {link.wanted}"
            yield Diagnostic("warning", "schema-missing", message, link.place, SUPPLY)
        for message, where in self._documents.faults.values():
            yield Diagnostic("warning", "schema-defect", message, where)
        told = {link.namespace for link in self._documents.missing}
        undefined: dict[Key, Node] = {}
        for node in self._documents.lines:
            for key in _references(node):
                if self._dangles(key) and namespace_of(key[1]) not in told:
                    undefined.setdefault(key, node)
        for key, node in undefined.items():
            message, hint = self._explain(key)
            yield Diagnostic("warning", "schema-defect", message, place(node), hint)
        for key, node in self._conflicts:
            first = place(self._versions[key][0])
            message = f"{key[0]} {label_of(key[1])} is defined twice; using {first}"
            yield Diagnostic("warning", "schema-defect", message, place(node))

    def _dangles(self, key: Key) -> bool:
        kind, name = key
        return key not in self._versions and name not in self._built_in.get(kind, ())

    def _explain(self, key: Key) -> tuple[str, str]:
        kind, name = key
        namespace, local = namespace_of(name), local_name(name)
        message = f"{kind} {label_of(name)} is not defined"
        for link in self._documents.missing:
            if link.namespace == namespace:
                return f"{message} without {link.wanted}", SUPPLY
        if ":" in local:
            return message, "its prefix is not declared"
        others = by_local_name(self.named(kind))
        if local in others:
            found = namespace_of(others[local][0]) or "no namespace"
            wanted = namespace or "no namespace"
            return f"{message} in {wanted}", f"there is one in {found}"
        return message, suggest(local, others)
