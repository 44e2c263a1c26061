"""One thread's use of the kernel, with the vocabulary that it learns as it goes."""

from typing import NamedTuple

from ..runtime.xml.contexts import ResolvedElement
from ..runtime.xml.doctype import DtdFacts
from . import layout as t
from .arena import Arena, RowShapes
from .native import Kernel
from .node_table import NodeTable

scan = Kernel("scanning.scan")
check_and_count_lines = Kernel("lexing.survey")

NODE_TABLE_SIZE = 1 << 18  # bytes, roughly, before it has learned anything
# In the units of Allowance: learning one name, and the bytes that are scanned in one unit.
NAME_COST = 150
SCANNED_PER_UNIT = 500


class ScanSettings(NamedTuple):
    """All that a scan depends on, besides the bytes."""

    parent: ResolvedElement
    declared: DtdFacts
    depth: int
    largest: int
    takes_one: bool


class ScannedRun(NamedTuple):
    start: int
    end: int
    lines: int
    children: int
    last_child: int  # where it starts
    first_cell: int
    last_cell: int
    is_cut_short: bool  # by a child that it declines, and not by the end of the data


class ScanWorker:
    def __init__(self, shapes: RowShapes) -> None:
        self.shapes = shapes
        self.arena = Arena()
        self.vocabularies: dict[DtdFacts, NodeTable] = {}

    def run(
        self, setting: ScanSettings, data: bytearray, start: int, stop: int, end: int
    ) -> ScannedRun | None:
        """The whole children from `start` that end by `stop`; zeros follow `end`."""
        arena = self.arena
        used, top = arena.used, arena.top
        while True:
            at, children, last = self.scan(setting, data, start, stop, end)
            if not children:
                return None
            if (lines := check_and_count_lines(data, start, at)) >= 0:
                is_short = stop - at > setting.largest and not setting.takes_one
                return ScannedRun(
                    start, at, lines, children, last, used, arena.used, is_short
                )
            stop, arena.used, arena.top = ~lines, used, top

    def scan(
        self, setting: ScanSettings, data: bytearray, at: int, stop: int, end: int
    ) -> tuple[int, int, int]:
        parent, declared, depth, largest, takes_one = setting
        caches, allowance = parent.layout.caches, parent.layout.allowance
        if not (words := self.vocabularies.get(declared)):
            words = NodeTable(self.shapes, declared)
            caches.keep(self.vocabularies, declared, words, NODE_TABLE_SIZE)
            allowance.spend(NAME_COST)
        if parent not in words.elements:
            allowance.spend(NAME_COST)
        arena, room = self.arena, 1 << 12
        state = words.state
        state[:8] = at, 0, arena.used, arena.top, at, stop, end, largest
        while True:
            arena.make_room(room + (end - at) // 16, room + end - at + t.HEAP_PADDING)
            node = words.element(parent)
            world = data, arena.cells, arena.heap, words.packed_tables()
            scan(world, node, depth, takes_one)
            at, children, arena.used, arena.top, last, *_, why = state[:9].tolist()
            if why == t.FULL:
                room = max(4 * room, arena.used)
                continue
            if why == t.STOPPED or allowance.is_spent():
                return at, children, last
            # The child that has the new name is then scanned again from its start.
            name_at = int(state.view(t.STATE)["name"][0])
            allowance.spend(NAME_COST + (name_at - at) // SCANNED_PER_UNIT)
            if not words.learn(data):
                return at, children, last
