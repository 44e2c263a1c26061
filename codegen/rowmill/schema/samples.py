"""What sample documents hold, by element path. Names are `{namespace}local`."""

from __future__ import annotations

from dataclasses import dataclass, field

from .spellings import Spellings


@dataclass(eq=False, slots=True)
class SeenAttribute:
    count: int = 0  # it is optional if this is less than its element's count
    values: Spellings = field(default_factory=Spellings)


@dataclass(eq=False, slots=True)
class Seen:
    """All the elements at one path. The tree is as deep as the documents are."""

    name: str
    count: int = 0
    parents: int = 0  # that hold it; it is optional if its parent's count is greater
    interleaves: bool = False  # within one parent, it came back after another name
    follows: set[str] = field(default_factory=set)  # other names seen just before it
    children: dict[str, Seen] = field(default_factory=dict)  # in order of first sight
    # Without xmlns, xsi:type, xsi:nil and the schema locations.
    attributes: dict[str, SeenAttribute] = field(default_factory=dict)
    xsi_types: set[str] = field(default_factory=set)
    nils: int = 0
    empties: int = 0  # with no child and no text, and not nil
    bare: bool = False  # one had no child, attribute or text but whitespace
    has_text: bool = False  # one had more than whitespace, as a leaf or among children
    mixed: bool = False  # one had both children and more than whitespace
    # Of those with no children that are neither empty nor nil, whitespace included.
    text: Spellings = field(default_factory=Spellings)
    texts: int = 0  # how many those are

    @property
    def repeats(self) -> bool:
        """Whether one parent held it twice."""
        return self.count > self.parents


@dataclass(frozen=True)
class Sample:
    roots: dict[str, Seen]
    complete: bool = True  # every input was read to its end
