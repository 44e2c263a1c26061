"""The scanner lane: the kernel, and the vocabulary that it learns as it goes."""

from typing import Any

import numpy as np

from ..runtime.lanes import Offer, Taken
from ..runtime.layout import Layout
from ..runtime.raw import Raw
from . import tables as t
from .arena import Arena
from .lexing import survey
from .scanning import HEAP_PADDING, scan
from .vocabulary import Shapes, Vocabulary


class Scanner:
    name = "scanner"
    block_size = 4 << 20
    largest = 1 << 19

    def __init__(self, layout: Layout) -> None:
        self.shapes = Shapes(layout)
        self.arena = Arena(self.shapes)
        self.vocabularies: dict[frozenset[str], Vocabulary] = {}

    def take(self, offer: Offer, raw: Raw) -> Taken | None:
        arena, data = self.arena, np.frombuffer(offer.data, np.uint8)
        used, top, stop = arena.used, arena.top, offer.end
        while True:
            end, children = self.scan(offer, data, stop)
            stop, lines = survey(data, offer.start, end)
            if stop == end:
                break
            arena.used, arena.top = used, top
        if not children:
            return None
        counts, current = (
            np.frombuffer(array, np.int64) for array in (raw.counts, raw.current)
        )
        arena.accept(used, arena.used, offer, end, counts, current)
        return Taken(end, lines, children)

    def scan(self, offer: Offer, data: Any, stop: int) -> tuple[int, int]:
        """Where the last whole child ends, and how many there are."""
        if offer.altered not in self.vocabularies:
            self.vocabularies[offer.altered] = Vocabulary(self.shapes, offer.altered)
        words, arena, parent = (
            self.vocabularies[offer.altered],
            self.arena,
            offer.parent[0],
        )
        at, children, room = offer.start, 0, 1 << 12
        while True:
            arena.make_room(room, room + offer.end - at + HEAP_PADDING)
            node = words.element(parent)
            (
                why,
                at,
                children,
                arena.used,
                arena.top,
                words.stamp,
                owner,
                name,
                length,
                bucket,
            ) = scan(
                data,
                at,
                stop,
                offer.end,
                node,
                min(offer.depth, t.MOST_DEPTH),
                offer.largest,
                parent.parent is None,
                children,
                words.stamp,
                words.arrays(),
                arena.cells,
                arena.used,
                arena.heap,
                arena.top,
            )
            if why == t.FULL:
                room = max(4 * room, arena.used)
            elif why == t.STOPPED or not words.learn(
                owner, data[name : name + length].tobytes(), bucket
            ):
                return at, children

    def hand_over(self, raw: Raw) -> None:
        self.arena.hand_over(raw)
