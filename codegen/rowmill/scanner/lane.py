"""The scanner lane: it takes what was scanned ahead, or else scans now."""

import ctypes
import re
from collections import deque
from functools import partial
from typing import Any

from ..runtime.inputs.decoding import TranscodedStream
from ..runtime.inputs.window import Window
from ..runtime.rows.layout import Layout
from ..runtime.rows.raw import Raw
from ..runtime.rows.vectors import Vectors
from ..runtime.xml.lanes import WORTH_A_CALL, ScanRequest, ScanResult
from .arena import RowShapes, TextColumns
from .layout import MOST_DEPTH
from .native import Kernel, PackedArguments
from .read_ahead import ChildGuess, ReadAhead, ReadAheadWindow, ScannedBlock, spare_or
from .scanned_rows import AcceptedRun, GatheredRows
from .transcoding import quickly_as_utf8
from .worker import ScannedRun, ScanSettings, ScanWorker

accept = Kernel("gathering.accept")

NAME = re.compile(rb"[^\s/>]*+")

# bytearray(size) would write to every page first, and hold the GIL for it.
unfilled_bytearray = partial(
    ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_char_p, ctypes.c_ssize_t)(
        ("PyByteArray_FromStringAndSize", ctypes.pythonapi)
    ),
    None,
)


class Scanner:
    name = "scanner"
    block_size = 4 << 20
    largest = 1 << 19
    call_cost = 70

    def __init__(self, layout: Layout, threads: int, workers: deque[ScanWorker]) -> None:
        """`workers` are idle ones, which know the names that earlier runs met."""
        self.idle_workers = workers
        self.shapes = RowShapes(layout)
        self.packed_shapes = PackedArguments(self.shapes.frames, self.shapes.targets)
        self.worker = spare_or(workers, lambda: ScanWorker(self.shapes))
        self.arena = self.worker.arena
        self.arena.clear()
        self.stopped_at = -1  # in the input
        self.runs: list[AcceptedRun] = []
        self.adopted: dict[TextColumns, tuple[Any, list[AcceptedRun]]] = {}
        self.lookout = ReadAhead(self.shapes, threads, workers) if threads > 1 else None
        self.guessed_bytes = 0  # taken under the lookout's guess, less all others

    def equipped(self, window: Window) -> Window:
        """The same window, reading in the quickest way."""
        window.allocate = unfilled_bytearray
        if isinstance(stream := window.input.stream, TranscodedStream):
            stream.chunk_size, stream.shortcut = self.largest, quickly_as_utf8
        if not self.lookout or window.is_last or isinstance(window, ReadAheadWindow):
            return window
        return ReadAheadWindow(window, self.lookout)

    def close(self) -> None:
        self.idle_workers.append(self.worker)
        if self.lookout:
            self.lookout.crew.close()

    def take(self, offer: ScanRequest, raw: Raw) -> ScanResult | None:
        if self.was_declined(offer):
            return None
        setting = ScanSettings(
            offer.parent[0],
            offer.declared,
            min(offer.depth, MOST_DEPTH),
            offer.largest,
            offer.takes_one,
        )
        foreseen, stop = self.next_foreseen(offer, setting)
        run: ScannedRun | None
        if foreseen and stop == offer.start:
            run = foreseen.runs.popleft()
            runs = self.adopted.setdefault(foreseen.texts, (foreseen.cells, []))[1]
            runs.append(AcceptedRun(run.start, offer, run.end - run.start))
            self.accept(foreseen.cells, run, offer, raw, offset=0)
        else:
            data, start = offer.data, offer.start
            for limit in dict.fromkeys([stop, offer.end]):  # a child may cross `stop`
                if run := self.worker.run(setting, data, start, limit, offer.end):
                    break
            if not run:
                return None
            origin = self.runs[-1].origin + self.runs[-1].size if self.runs else 0
            self.runs.append(AcceptedRun(origin, offer, run.end - run.start))
            self.accept(self.arena.cells, run, offer, raw, offset=origin - run.start)
        if self.lookout:
            self.weigh(self.lookout, setting, offer, run)
        end = offer.start + run.end - run.start
        self.stopped_at = offer.offset + end if run.is_cut_short else -1
        return ScanResult(end, run.lines, run.children)

    def was_declined(self, offer: ScanRequest) -> bool:
        """Whether this is the child that ended the last run."""
        stop, self.stopped_at = self.stopped_at - offer.offset, -1
        return 0 <= stop <= offer.start and not offer.data[stop : offer.start].strip()

    def next_foreseen(
        self, offer: ScanRequest, setting: ScanSettings
    ) -> tuple[ScannedBlock | None, int]:
        """The block with the next run that was scanned ahead, and where that run starts."""
        blocks = self.lookout.foreseen if self.lookout else None
        while blocks:
            block, shift = blocks[0], blocks[0].offset - offer.offset
            while block.runs and block.runs[0].start + shift < offer.start:
                block.runs.popleft()
            if block.runs:
                if block.setting == setting and block.runs[0].end + shift <= offer.end:
                    return block, block.runs[0].start + shift
                break
            blocks.popleft()
        return None, offer.end

    def weigh(
        self, lookout: ReadAhead, setting: ScanSettings, offer: ScanRequest, run: ScannedRun
    ) -> None:
        """ChildGuess the setting that has carried most of the recent bytes, and its last child."""
        size, guess = run.end - run.start, lookout.guess
        is_as_guessed = guess is not None and guess.setting == setting
        self.guessed_bytes += size if is_as_guessed else -size
        if self.guessed_bytes < 0 or (is_as_guessed and size >= WORTH_A_CALL):
            tag = NAME.match(offer.data, offer.start + run.last_child - run.start + 1)
            lookout.guess = tag and ChildGuess(setting, bytes(tag[0]))
        self.guessed_bytes = min(abs(self.guessed_bytes), self.block_size)

    def accept(
        self, cells: Any, run: ScannedRun, offer: ScanRequest, raw: Raw, offset: int
    ) -> None:
        accept(
            cells,
            run.first_cell,
            run.last_cell,
            self.packed_shapes,
            raw.counts,
            raw.current,
            offer.position,
            offset,
        )

    def hand_over(self, raw: Raw, vectors: Vectors) -> None:
        arena, shapes = self.arena, self.shapes
        if self.runs:
            self.adopted[TextColumns(arena, shapes)] = arena.cells[: arena.used], self.runs
        for texts, (cells, runs) in self.adopted.items():
            GatheredRows(cells, shapes, texts, runs).add_to(raw)
        arena.clear()
        self.runs, self.adopted = [], {}
