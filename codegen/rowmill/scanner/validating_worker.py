"""A worker that keeps only the children that it can prove valid."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..runtime.strict.validators import ValueValidator
from ..runtime.xml.allowance import Allowance
from ..runtime.xml.scopes import Scope
from . import layout as t
from .arena import RowShapes, new_buffer, starts_of
from .native import Kernel
from .rule_table import EMPTY_COLUMN, RuleTable
from .worker import SCANNED_PER_UNIT, ScannedRun, ScanSettings, ScanWorker

follow = Kernel("tracing.follow")
gather_values = Kernel("tracing.gather_values")

# In the units of Allowance: learning one move, and checking a trace and each of its columns.
MOVE_COST = 30
TRACE_COST = 100
COLUMN_COST = 20
TRACED_PER_BYTE = 4  # at most: `<a/>` is two events

ColumnCheck = Callable[[ValueValidator, pa.Array, Scope], bool]


class OpenChecks(NamedTuple):
    """What is left to check of a valid run, since it depends on what stands before."""

    children: list[tuple[str, int]]  # each name, and how often it comes in a row
    identities: list[str]  # IDs, and references to them


class ValidatingWorker(ScanWorker):
    """It does not learn where a run is invalid, so it tries again with the first half."""

    node_table: RuleTable
    new_node_table = RuleTable

    def __init__(self, shapes: RowShapes, accepts_column: ColumnCheck) -> None:
        super().__init__(shapes)
        self.accepts_column = accepts_column
        # The bytes to try at once. It stays small where faults are many.
        self.reach = 1 << 24
        self.stack = np.zeros(t.MOST_DEPTH + 2, t.RULE)

    def run(
        self,
        settings: ScanSettings,
        data: bytearray,
        start: int,
        stop: int,
        end: int,
        may_follow: Callable[[ScannedRun], bool] = bool,
    ) -> ScannedRun | None:
        if len(self.trace) < (room := TRACED_PER_BYTE * (end - start) + t.HEAP_PADDING):
            self.trace = np.empty(2 * room, np.uint8)
        arena, allowance = self.arena, settings.parent.allowance
        before, limit = (arena.used, arena.top), min(stop, start + self.reach)
        run = super().run(settings, data, start, limit, end)
        if not run and limit < (wider := min(stop, start + 2 * settings.largest)):
            run = super().run(settings, data, start, wider, end)
        while run:
            run = run._replace(open_checks=self.validate(run.children, allowance))
            if run.open_checks and may_follow(run):
                self.reach = max(self.reach, 2 * (run.end - start))
                return run
            arena.used, arena.top = before
            allowance.spend((run.end - start) // SCANNED_PER_UNIT)
            self.reach = (run.end - start) // 2
            if allowance.is_spent():
                break
            run = super().run(settings, data, start, start + self.reach, end)
        return None

    def validate(self, count: int, allowance: Allowance) -> OpenChecks | None:
        """Check the trace of the last scan, which took so many children. None if it fails."""
        table, children = self.node_table, np.empty(count, np.int32)
        columns = np.zeros(EMPTY_COLUMN + 1 + len(table.columns), t.COLUMN)
        progress = np.zeros(1, t.PROGRESS)
        allowance.spend(TRACE_COST)
        while True:
            rules = table.rules, table.moves, self.stack
            result = follow(self.trace, self.traced, progress, rules, children, columns)
            if result != t.UNKNOWN_MOVE or allowance.is_spent():
                break
            allowance.spend(MOVE_COST)
            table.learn_move(progress)
        if result != t.VALID or columns[EMPTY_COLUMN]["byte"]:
            return None
        identities: list[str] = []
        for number, texts in self.values(columns):
            allowance.spend(COLUMN_COST)
            validator, scope = table.columns[number]
            if not self.accepts_column(validator, texts, scope):
                return None
            if validator.check.has_identities:
                identities += validator.identities(texts.to_pylist(), scope)
        starts = np.flatnonzero(np.diff(children, prepend=-1))
        names = map(table.names.__getitem__, children[starts].tolist())
        times = np.diff(starts, append=count).tolist()
        return OpenChecks(list(zip(names, times, strict=True)), identities)

    def values(self, columns: np.ndarray) -> Iterator[tuple[int, pa.Array]]:
        """The columns that have values, given the rows and bytes of each."""
        counts = columns["row"].tolist()
        columns["row"], offset_count = starts_of(columns["row"] + 1)
        columns["byte"], size = starts_of(columns["byte"] + t.WIDTH)
        firsts = columns["row"].tolist()
        offsets_buffer, offsets = new_buffer(offset_count, np.int32)
        offsets[firsts] = columns["byte"]
        texts = pa.allocate_buffer(size)
        gather_values(self.trace, self.traced, columns, offsets, texts)
        for number, (first, count) in enumerate(zip(firsts, counts, strict=True)):
            if count and number != EMPTY_COLUMN:
                buffers = [None, offsets_buffer.slice(4 * first, 4 * count + 4), texts]
                yield number, pa.Array.from_buffers(pa.string(), count, buffers)
