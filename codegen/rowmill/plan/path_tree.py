"""The descriptor's paths as one tree of marks, and the frames and fields that they fill."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from ..descriptor.model import Name
from ..diagnostics import Place
from ..runtime.states import DOCUMENT
from ..schema.model import Element, SimpleType
from ..schema.names import UniqueNames

What = Literal[
    "text",
    "markup",
    "present",
    "name",
    "type_name",
    "position",
    "attributes",
    "undeclared_attributes",
]


@dataclass(frozen=True)
class Capture:
    """A value of an element that goes into a field."""

    what: What | Name  # a Name is an attribute's
    field: str
    type: SimpleType | None = None  # that it is read as, where that is the schema's


@dataclass(eq=False)
class PathNode:
    """The elements that one path without predicates reaches."""

    test: Name
    elements: list[Element]  # those that the schema declares
    place: Place | None
    repeats: bool = False
    is_lenient: bool = False  # the schema does not say what is in it
    undeclared_only: bool = False
    edges: dict[Hashable, PathNode] = field(default_factory=dict)
    bodies: list[PathNode] = field(
        default_factory=list
    )  # of the shared tables it feeds
    opens: dict[str, dict[str, str]] = field(default_factory=dict)  # frame -> its links
    run: dict[str, dict[str, str]] = field(default_factory=dict)  # the same, for a unit
    captures: dict[Capture, None] = field(default_factory=dict)  # an ordered set
    inside: set[str] = field(default_factory=set)  # frames above it that its paths fill
    is_record: bool = False
    is_closed: bool = False  # under an empty COLUMNLIST
    has_one_child: bool = False


class Frames:
    """Gives out frames and fields, one for each distinct purpose."""

    def __init__(self) -> None:
        self.named: dict[Hashable, str] = {}
        self.names = UniqueNames("_", [DOCUMENT])

    def name(self, purpose: Hashable, wish: str, frame: str = "") -> str:
        if purpose not in self.named:
            word = re.sub(r"\W+", "_", wish).strip("_") or "any"
            stem = f"{frame}.{word}" if frame else word
            self.named[purpose] = self.names.first_free(stem)
        return self.named[purpose]

    def at(self, marks: Iterable[PathNode], wish: str = "") -> str:
        """The frame that these marks open."""
        marks = list(marks)
        if (purpose := frozenset(marks)) not in self.named:
            frame = self.name(purpose, wish or marks[0].test.local)
            for mark in marks:
                mark.opens[frame] = {}
        return self.named[purpose]

    def link(self, frame: str, marks: Iterable[PathNode], target: str) -> str:
        """A field of the rows that these marks open, which points to the open `target`."""
        marks = list(marks)
        wish = "in_" + ("document" if target == DOCUMENT else target)
        link = self.name((frame, frozenset(marks), target), wish, frame)
        for mark in marks:
            frames = mark.run if frame in mark.run else mark.opens
            frames.setdefault(frame, {})[link] = target
        return link

    def capture(
        self,
        frame: str,
        marks: Iterable[PathNode],
        what: What | Name,
        wish: str,
        type: SimpleType | None = None,
    ) -> str:
        marks = list(marks)
        name = self.name((frame, frozenset(marks), what, "value"), wish, frame)
        capture = Capture(what, name, type)
        for mark in marks:
            mark.captures.setdefault(capture)
        return name
