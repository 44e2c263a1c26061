"""One thread's use of the kernel, with the names that it learns as it goes."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..runtime.xml.actions import LaneElement
from ..runtime.xml.lanes import DtdFacts
from . import layout as t
from .arena import Arena, RowShapes
from .native import Kernel
from .node_table import NodeTable

scan = Kernel("scanning.scan")
check_and_count_lines = Kernel("lexing.check_and_count_lines")

NODE_TABLE_SIZE = 1 << 18  # bytes, roughly, before it has learned anything
# In the units of Allowance: learning one name, and the bytes that are scanned in one unit.
NAME_COST = 150
SCANNED_PER_UNIT = 500


class ScanSettings(NamedTuple):
    """All that a scan depends on, besides the bytes."""

    parent: LaneElement
    declared: DtdFacts
    depth: int
    largest: int
    takes_one: bool


class ScannedRun(NamedTuple):
    """Sibling elements that were scanned: their bytes, and their cells in the arena."""

    start: int
    end: int
    lines: int
    children: int
    last_child: int  # where it starts
    first_cell: int
    last_cell: int
    is_cut_short: bool  # by a child that it declines, and not by the end of the data
    open_checks: Any = None  # of a run that is validated


class ScanWorker:
    new_node_table = NodeTable

    def __init__(self, shapes: RowShapes) -> None:
        self.shapes = shapes
        self.arena = Arena()
        self.node_tables: dict[DtdFacts, NodeTable] = {}
        # Only nodes that have a rule write into the trace.
        self.trace, self.traced = np.empty(0, np.uint8), 0

    def run(
        self, settings: ScanSettings, data: bytearray, start: int, stop: int, end: int
    ) -> ScannedRun | None:
        """The whole children from `start` that end by `stop`; zeros follow `end`."""
        arena = self.arena
        used, top = arena.used, arena.top
        while True:
            at, children, last = self.scan(settings, data, start, stop, end)
            if not children:
                return None
            if (lines := check_and_count_lines(data, start, at)) >= 0:
                is_short = stop - at > settings.largest and not settings.takes_one
                return ScannedRun(
                    start, at, lines, children, last, used, arena.used, is_short
                )
            forbidden_at = ~lines  # scan again, and stop before that byte
            stop, arena.used, arena.top = forbidden_at, used, top

    def scan(
        self, settings: ScanSettings, data: bytearray, at: int, stop: int, end: int
    ) -> tuple[int, int, int]:
        """Where the last whole child ends, how many there are, and where that one starts."""
        parent, declared, depth, largest, takes_one = settings
        caches, allowance = parent.caches, parent.allowance
        if not (nodes := self.node_tables.get(declared)):
            nodes = self.new_node_table(self.shapes, declared)
            caches.keep(self.node_tables, declared, nodes, NODE_TABLE_SIZE)
            allowance.spend(NAME_COST)
        if parent not in nodes.elements:
            allowance.spend(NAME_COST)
        arena, room, self.node_table = self.arena, 1 << 12, nodes
        state = nodes.state
        # The first fields of STATE, in order. Setting them by name would be slower.
        state[:9] = at, 0, arena.used, arena.top, 0, at, stop, end, largest
        while True:
            arena.make_room(room + (end - at) // 16, room + end - at + t.HEAP_PADDING)
            node = nodes.element(parent)
            buffers = data, arena.cells, arena.heap, self.trace, nodes.packed_arrays()
            scan(buffers, node, depth, takes_one)
            *done, last, _, _, _, why = state[:10].tolist()
            at, children, arena.used, arena.top, self.traced = done
            if why == t.FULL:
                room = max(4 * room, arena.used)
                continue
            if why == t.STOPPED or allowance.is_spent():
                return at, children, last
            # The child that has the new name is then scanned again from its start.
            name_at = int(state.view(t.STATE)["name"][0])
            allowance.spend(NAME_COST + (name_at - at) // SCANNED_PER_UNIT)
            if not nodes.learn(data):
                return at, children, last


class Workers:
    """The idle workers of one parser, which know the names that earlier runs met."""

    def __init__(
        self, shapes: RowShapes, new: Callable[[RowShapes], ScanWorker]
    ) -> None:
        self.shapes, self.new = shapes, new
        self.idle: deque[ScanWorker] = deque()

    def take(self) -> ScanWorker:
        try:
            return self.idle.pop()
        except IndexError:
            return self.new(self.shapes)
