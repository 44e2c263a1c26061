"""Frames and fields, numbered."""

from collections.abc import Iterable
from typing import NamedTuple

from ..states import DOCUMENT, Open, frame_of


class Slot(NamedTuple):
    """Where a field is: its frame, and its place in a row, from 1."""

    frame: int
    field: int


class Opening(NamedTuple):
    frame: int
    links: tuple[tuple[int, int], ...]  # (field, target frame)


class Layout:
    def __init__(self) -> None:
        self.frames = {DOCUMENT: 0}
        self.fields: list[list[str]] = [[]]
        self.slots: dict[str, Slot] = {}
        self.targets: dict[str, int] = {}  # a link -> the frame that it points into
        self.positions: set[str] = set()

    def frame(self, name: str) -> int:
        if name not in self.frames:
            self.frames[name] = len(self.fields)
            self.fields.append([])
        return self.frames[name]

    def slot(self, field: str) -> Slot:
        if field not in self.slots:
            frame = self.frame(frame_of(field))
            self.fields[frame].append(field)
            self.slots[field] = Slot(frame, len(self.fields[frame]))
        return self.slots[field]

    def slots_of(self, fields: Iterable[str]) -> tuple[Slot, ...]:
        return tuple(map(self.slot, fields))

    def opening(self, opened: Open) -> Opening:
        frame = self.frame(opened.frame)
        for link, target in opened.links.items():
            self.targets[link] = self.frame(target)
        links = ((self.slot(link).field, self.targets[link]) for link in opened.links)
        return Opening(frame, tuple(links))

    def is_number(self, field: str) -> bool:
        return field in self.targets or field in self.positions
