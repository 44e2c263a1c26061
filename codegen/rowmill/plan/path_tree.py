"""The descriptor's paths as one tree, and the raw tables and fields that they fill."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..descriptor.model import Name
from ..diagnostics import Place
from ..runtime.rows.raw import DOCUMENT
from ..schema.model import Element, SimpleType, by_version, types_of
from ..schema.names import UniqueNames

CaptureKind = Literal[
    "text",
    "own_text",
    "markup",
    "present",
    "name",
    "namespace",
    "type_name",
    "position",
    "attributes",
    "undeclared_attributes",
]


@dataclass(frozen=True)
class Capture:
    """An instruction to store something of an element, such as its text, in a field."""

    what: CaptureKind | Name  # a Name stands for the attribute of that name
    field: str
    type: SimpleType | None = None  # the schema type that the column expects


@dataclass(eq=False)
class PathNode:
    """The elements that one path reaches, if its predicates are ignored.

    Paths that begin alike share their nodes. The planners add to the nodes, and
    `StateBuilder` reads them only after that. In `orders`, the columns
    `customer/company` and `customer/postcode` share the node `customer`, and each of
    its two children has a capture for its text.
    """

    test: Name
    elements: list[Element]  # those that the schema declares
    place: Place | None
    repeats: bool = False
    is_lenient: bool = False  # the schema does not say what is in it
    undeclared_only: bool = False
    edges: dict[Hashable, PathNode] = field(default_factory=dict)
    # For each table that REF sends these elements to, the node that has its columns.
    bodies: list[PathNode] = field(default_factory=list)
    # The raw tables in which each element opens a row, each with its links.
    opens: dict[str, dict[str, str]] = field(default_factory=dict)
    # The same for unit 2 or 3, where each run of its children opens a row.
    unit_opens: dict[str, dict[str, str]] = field(default_factory=dict)
    captures: dict[Capture, None] = field(default_factory=dict)  # an ordered set
    # The raw tables of ancestors whose fields are filled by paths through this node.
    inside: set[str] = field(default_factory=set)
    is_record: bool = False
    is_closed: bool = False  # an empty COLUMNLIST claims it, so new content is an error
    has_one_child: bool = False
    # Of several versions, those that do not declare its elements but may have them.
    undeclared_in: set[int] = field(default_factory=set)

    @property
    def versions(self) -> set[int]:
        """The versions of the schema in which a path can lead here."""
        return {element.version for element in self.elements} | self.undeclared_in

    @cached_property
    def versions_without_text(self) -> set[int]:
        """Those in which it holds only elements, while in another it holds a value."""
        types = {v: types_of(own) for v, own in by_version(self.elements).items()}
        with_text = {v for v in types if any(t.may_hold_text for t in types[v])}
        nesting = {v for v in types if any(t.children or t.wildcards for t in types[v])}
        return nesting - with_text if with_text else set()


def field_name(path: Iterable[str], what: CaptureKind | Name) -> str:
    """A field is named after its path, as in `price/@currency` or `name()`."""
    steps = [re.sub(r"[^\w.*-]", "_", step) for step in path]
    if isinstance(what, Name):
        steps.append("@" + re.sub(r"[^\w.-]", "_", what.local))
    elif what != "text":
        steps.append(f"{what}()")
    return "/".join(steps) or "."


class RawTables:
    """Names the raw tables and their fields, and records them on the path nodes.

    A raw table has a row for each element at certain nodes. Its fields hold untyped
    text, or links, which are the numbers of enclosing rows. Asking twice for the same
    thing gives the same name, so nothing is stored twice.
    """

    def __init__(self) -> None:
        self.named: dict[Hashable, str] = {}
        self.names = UniqueNames("_", [DOCUMENT])
        self.field_names = UniqueNames("#")
        self.links: list[str] = []

    def name(self, purpose: Hashable, preferred: str) -> str:
        """Return the name of the raw table for a purpose."""
        if purpose not in self.named:
            word = re.sub(r"\W+", "_", preferred).strip("_") or "any"
            self.named[purpose] = self.names.first_free(word)
        return self.named[purpose]

    def field(self, raw_table: str, purpose: Hashable, preferred: str) -> str:
        if (key := (raw_table, purpose)) not in self.named:
            self.named[key] = self.field_names.first_free(f"{raw_table}.{preferred}")
        return self.named[key]

    def at(self, nodes: Iterable[PathNode]) -> str:
        """Return the raw table that has a row for each element at these nodes."""
        nodes = list(nodes)
        if (purpose := frozenset(nodes)) not in self.named:
            raw_table = self.name(purpose, nodes[0].test.local)
            for node in nodes:
                node.opens[raw_table] = {}
        return self.named[purpose]

    def link(self, raw_table: str, nodes: Iterable[PathNode], target: str) -> str:
        """Return a field that links the rows at these nodes to the `target` around."""
        nodes = list(nodes)
        link = self.field(raw_table, (frozenset(nodes), "in", target), f"in_{target}")
        self.links.append(link)
        for node in nodes:
            raw_tables = node.unit_opens if raw_table in node.unit_opens else node.opens
            raw_tables.setdefault(raw_table, {})[link] = target
        return link

    def capture(
        self,
        raw_table: str,
        nodes: Iterable[PathNode],
        what: CaptureKind | Name,
        path: Iterable[str],
        type: SimpleType | None = None,
    ) -> str:
        """Return the field that stores `what` of the elements at these nodes.

        `path` has the names of the steps to them from the raw table's own element.
        """
        nodes = list(nodes)
        name = self.field(raw_table, (frozenset(nodes), what), field_name(path, what))
        for node in nodes:
            node.captures.setdefault(Capture(what, name, type))
        return name
