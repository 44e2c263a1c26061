"""The scanner lane: it takes what was scanned ahead, or else scans now."""

import re
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..runtime.inputs.decoding import TranscodedStream
from ..runtime.inputs.window import Window
from ..runtime.rows.chunks import ChunkedRows
from ..runtime.xml.driver import WORTH_A_CALL
from ..runtime.xml.lanes import Lane, ScanRequest, ScanResult
from ..runtime.xml.mending import MendedStream
from .arena import TextColumns
from .blocks import BlockPool
from .layout import MOST_DEPTH
from .native import Kernel, PackedArguments
from .read_ahead import (
    ChildGuess,
    ReadAhead,
    ReadAheadWindow,
    ScannedBlock,
)
from .scanned_rows import AcceptedRun, GatheredRows
from .transcoding import quickly_as_utf8
from .worker import ScannedRun, ScanSettings, Workers

accept = Kernel("gathering.accept")
count_rows = Kernel("gathering.count_rows")

FIRST_WINDOW = 1 << 20  # small, since other threads wait for its guess
NAME = re.compile(rb"[^\s/>]*+")


class Scanner(Lane):
    """The lane that reads runs of sibling elements with the compiled kernel.

    It takes only whole children, and gives exactly the rows that the machine would. In
    `orders`, one call of `take` reads all the `order` elements that are left in a block.
    """

    name = "scanner"
    block_size = 4 << 20
    largest = 1 << 19
    call_cost = 70
    reads_whole_windows = True

    def __init__(self, workers: Workers, threads: int) -> None:
        self.workers, self.shapes = workers, workers.shapes
        self.packed_shapes = PackedArguments(self.shapes.tables, self.shapes.targets)
        self.worker = workers.take()
        self.arena = self.worker.arena
        self.arena.clear()
        self.blocks = BlockPool()
        self.stopped_at = -1  # in the input
        self.runs: list[AcceptedRun] = []
        self.accepted_blocks: dict[TextColumns, tuple[Any, list[AcceptedRun]]] = {}
        self.read_ahead = ReadAhead(workers, threads) if threads > 1 else None
        self.guessed_bytes = 0  # those that fitted the guess, less those that did not

    def first_window_size(self, input_size: int | None) -> int:
        is_one_block = input_size and input_size < self.block_size
        return self.block_size if is_one_block else FIRST_WINDOW

    def equipped(self, window: Window) -> Window:
        """The same window, set up to read ahead and to transcode by the kernel."""
        window.allocate = self.blocks.take
        if isinstance(stream := window.input.stream, MendedStream):
            stream.chunk_size, stream = self.largest, stream.file.stream
        if isinstance(stream, TranscodedStream):
            stream.chunk_size, stream.shortcut = self.largest, quickly_as_utf8
        if not self.read_ahead or window.is_last or isinstance(window, ReadAheadWindow):
            return window
        return ReadAheadWindow(window, self.read_ahead)

    def close(self) -> None:
        self.workers.idle.append(self.worker)
        if self.read_ahead:
            self.read_ahead.pool.close()

    def take(self, request: ScanRequest, raw: ChunkedRows) -> ScanResult | None:
        if self.was_declined(request):
            return None
        settings = ScanSettings(
            request.parent,
            request.declared,
            min(request.depth, MOST_DEPTH),
            request.largest,
            request.takes_one,
        )
        block, stop = self.next_scanned_ahead(request, settings)
        run: ScannedRun | None
        if block and stop == request.start:
            run = block.runs.popleft()
            runs = self.accepted_blocks.setdefault(block.texts, (block.cells, []))[1]
            runs.append(AcceptedRun(run.start, request, run.end - run.start))
            self.accept(block.cells, run, request, raw, offset=0)
        else:
            for limit in dict.fromkeys([stop, request.end]):  # a child may cross `stop`
                if run := self.scan(settings, request, limit):
                    break
            if not run:
                return None
            origin = self.runs[-1].origin + self.runs[-1].size if self.runs else 0
            self.runs.append(AcceptedRun(origin, request, run.end - run.start))
            self.accept(self.arena.cells, run, request, raw, offset=origin - run.start)
            self.last_run = run
        if self.read_ahead:
            self.update_guess(self.read_ahead, settings, request, run)
        end = request.start + run.end - run.start
        self.stopped_at = request.offset + end if run.is_cut_short else -1
        return ScanResult(end, run.lines, run.children)

    def scan(
        self, settings: ScanSettings, request: ScanRequest, stop: int
    ) -> ScannedRun | None:
        return self.worker.run(settings, request.data, request.start, stop, request.end)

    def rows_before(self, starts: Sequence[int]) -> dict[str, list[int]]:
        """A bundle is never scanned ahead, so its rows are in this lane's own arena."""
        run, shapes = self.last_run, self.shapes
        origins = np.array(starts, np.int64) + (self.runs[-1].origin - run.start)
        rows = np.zeros((len(shapes.names), len(starts)), np.int64)
        cells = self.arena.cells, run.first_cell, run.last_cell
        count_rows(cells, shapes.tables, origins, rows.ravel())
        return dict(zip(shapes.names, (rows.cumsum(1) - rows).tolist(), strict=True))

    def was_declined(self, request: ScanRequest) -> bool:
        """Whether this is the child that ended the last run."""
        stop, self.stopped_at = self.stopped_at - request.offset, -1
        return (
            0 <= stop <= request.start
            and not request.data[stop : request.start].strip()
        )

    def next_scanned_ahead(
        self, request: ScanRequest, settings: ScanSettings
    ) -> tuple[ScannedBlock | None, int]:
        """The block with the next run that was scanned ahead, and where that run starts."""
        blocks = self.read_ahead.scanned_blocks if self.read_ahead else None
        while blocks:
            block, shift = blocks[0], blocks[0].offset - request.offset
            while block.runs and block.runs[0].start + shift < request.start:
                block.runs.popleft()
            if block.runs:
                if (
                    block.settings == settings
                    and block.runs[0].end + shift <= request.end
                ):
                    return block, block.runs[0].start + shift
                break
            blocks.popleft()
        return None, request.end

    def update_guess(
        self,
        read_ahead: ReadAhead,
        settings: ScanSettings,
        request: ScanRequest,
        run: ScannedRun,
    ) -> None:
        """Guesses that the kind of child that had most of the recent bytes will go on."""
        size, guess = run.end - run.start, read_ahead.guess
        is_as_guessed = guess is not None and guess.settings == settings
        self.guessed_bytes += size if is_as_guessed else -size
        if self.guessed_bytes < 0 or (is_as_guessed and size >= WORTH_A_CALL):
            tag = NAME.match(
                request.data, request.start + run.last_child - run.start + 1
            )
            read_ahead.guess = tag and ChildGuess(settings, bytes(tag[0]))
        self.guessed_bytes = min(abs(self.guessed_bytes), self.block_size)

    def accept(
        self,
        cells: Any,
        run: ScannedRun,
        request: ScanRequest,
        raw: ChunkedRows,
        offset: int,
    ) -> None:
        tables = self.shapes.names
        counts = array("q", map(raw.counts.__getitem__, tables))
        accept(
            cells,
            run.first_cell,
            run.last_cell,
            self.packed_shapes,
            counts,
            array("q", map(raw.current, tables)),
            request.position,
            offset,
        )
        raw.counts.update(zip(tables, counts, strict=True))

    def hand_over(self, raw: ChunkedRows) -> None:
        arena, shapes = self.arena, self.shapes
        if self.runs:
            self.accepted_blocks[TextColumns(arena, shapes)] = (
                arena.cells[: arena.used],
                self.runs,
            )
        for texts, (cells, runs) in self.accepted_blocks.items():
            GatheredRows(cells, shapes, texts, runs).add_to(raw)
        arena.clear()
        self.runs, self.accepted_blocks = [], {}
