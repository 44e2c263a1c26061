"""One thread's use of the kernel, with the vocabulary that it learns as it goes."""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.contexts import Context
from . import tables as t
from .arena import Arena, Shapes
from .lexing import survey
from .scanning import HEAP_PADDING, scan
from .vocabulary import Vocabulary


class Setting(NamedTuple):
    """All that a scan depends on, besides the bytes."""

    parent: Context
    altered: frozenset[str]
    depth: int
    largest: int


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
        self.vocabularies: dict[frozenset[str], Vocabulary] = {}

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
        parent, altered, depth, largest = setting
        if altered not in self.vocabularies:
            self.vocabularies[altered] = Vocabulary(self.shapes, altered)
        words, children, room = self.vocabularies[altered], 0, 1 << 12
        while True:
            arena.make_room(room + (end - at) // 16, room + end - at + HEAP_PADDING)
            node = words.element(parent)
            why, at, children, arena.used, arena.top, words.stamp, *unknown = scan(
                data,
                at,
                stop,
                end,
                node,
                depth,
                largest,
                parent.parent is None,
                children,
                words.stamp,
                words.arrays(),
                arena.cells,
                arena.used,
                arena.heap,
                arena.top,
            )
            if why == t.STOPPED:
                return at, children
            owner, name, length, bucket = unknown
            if why == t.FULL:
                room = max(4 * room, arena.used)
            elif not words.learn(owner, data[name : name + length].tobytes(), bucket):
                return at, children
