"""One thread's use of the kernel, with the vocabulary that it learns as it goes."""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.xml.contexts import Context
from ..runtime.xml.doctype import DtdFacts
from . import tables as t
from .actions import HEAP_PADDING
from .arena import Arena, Shapes
from .lexing import survey
from .scanning import scan
from .vocabulary import Vocabulary


class Setting(NamedTuple):
    """All that a scan depends on, besides the bytes."""

    parent: Context
    declared: DtdFacts
    depth: int
    largest: int
    takes_one: bool


class Scanned(NamedTuple):
    start: int
    end: int
    lines: int
    children: int
    first_cell: int
    last_cell: int


class Worker:
    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.vocabularies: dict[DtdFacts, Vocabulary] = {}

    def run(
        self,
        arena: Arena,
        setting: Setting,
        buffer: bytearray,
        start: int,
        stop: int,
        end: int,
    ) -> Scanned | None:
        """The whole children from `start` that end by `stop`; zeros follow `end`."""
        data, used, top = np.frombuffer(buffer, np.uint8), arena.used, arena.top
        while True:
            at, children = self.scan(arena, setting, data, start, stop, end)
            if not children:
                return None
            stop, lines = survey(data, start, at)
            if stop == at:
                return Scanned(start, at, lines, children, used, arena.used)
            arena.used, arena.top = used, top

    def scan(
        self, arena: Arena, setting: Setting, data: Any, at: int, stop: int, end: int
    ) -> tuple[int, int]:
        parent, declared, depth, largest, takes_one = setting
        if declared not in self.vocabularies:
            self.vocabularies[declared] = Vocabulary(self.shapes, declared)
        words, room = self.vocabularies[declared], 1 << 12
        state = words.state.view(np.int64)
        state[:7] = at, 0, arena.used, arena.top, stop, end, largest
        while True:
            arena.make_room(room + (end - at) // 16, room + end - at + HEAP_PADDING)
            node = words.element(parent)
            scan(words.world(data, arena), node, depth, takes_one)
            at, children, arena.used, arena.top, *_, why = state[:8].tolist()
            if why == t.FULL:
                room = max(4 * room, arena.used)
            elif why == t.STOPPED or not words.learn(data):
                return at, children
