"""Reading and scanning ahead of the driver, on other threads.

Each block is cut, and scanned, on the guess that what the scanner took last goes on. A
run counts only if the driver then arrives at its first byte with the same settings, so the
rows never depend on the guess or on the number of threads.
"""

import re
from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack
from threading import Lock
from typing import Any, NamedTuple

from ..runtime.errors import ParseError
from ..runtime.inputs.window import PADDING, Window
from .arena import TextColumns
from .worker import ScannedRun, ScanSettings, Workers
from .worker_pool import WorkerPool, failing

MOST_THREADS = 4  # more would only wait for the one that makes the tables
MOST_FAILED_TRIES = 256
SHORT_RUN = 1024  # bytes; a try that takes fewer counts as failed


class ChildGuess(NamedTuple):
    """The elements that later blocks probably hold: in `orders`, those named `order`."""

    settings: ScanSettings
    name: bytes  # of the children, as written

    def next_start(self, data: bytearray, start: int, end: int) -> int:
        tag = re.compile(b"<" + re.escape(self.name) + rb"[\s/>]")
        found = tag.search(data, start, end)
        return found.start() if found else -1

    def last_start(self, data: bytearray, end: int) -> int:
        least = max(0, end - self.settings.largest)
        while (end := data.rfind(b"<" + self.name, least, end)) > 0:
            if data[end + 1 + len(self.name)] in b" \t\r\n/>":
                return end
        return -1


class ScannedBlock(NamedTuple):
    """The rows that a thread found in a block, before the driver has come to it."""

    settings: ScanSettings
    offset: int  # of its block in the input
    runs: deque[ScannedRun]
    cells: Any
    texts: TextColumns


class InputBlock(NamedTuple):
    data: bytearray
    end: int
    is_last: bool
    scanned: ScannedBlock | None = None


class ReadAhead:
    """The threads that scan ahead during one pass, and what they have found."""

    def __init__(self, workers: Workers, threads: int) -> None:
        self.workers = workers
        self.pool = WorkerPool(min(threads, MOST_THREADS))
        self.reach = min(threads, MOST_THREADS) + 1  # blocks ahead of the driver
        self.guess: ChildGuess | None = None
        self.scanned_blocks: deque[ScannedBlock] = deque()  # in the driver's window

    def scan_block(
        self, guess: ChildGuess, data: bytearray, end: int, offset: int
    ) -> ScannedBlock:
        worker = self.workers.take()
        arena = worker.arena
        arena.clear()
        runs: deque[ScannedRun] = deque()
        at = failed_tries = 0
        allowance = guess.settings.parent.allowance
        while failed_tries < MOST_FAILED_TRIES and not allowance.is_spent():
            if (at := guess.next_start(data, at, end)) < 0:
                break
            run = worker.run(guess.settings, data, at, end, end)
            if run:
                runs.append(run)
            failed_tries += not run or run.end - at < SHORT_RUN
            at = run.end if run else at + 1
        cells, texts = arena.copy_of_rows(), TextColumns(arena, worker.shapes)
        self.workers.idle.append(worker)
        return ScannedBlock(guess.settings, offset, runs, cells, texts)


class ReadAheadWindow(Window):
    """A window whose blocks other threads read and scan, once there is a guess."""

    def __init__(self, plain: Window, read_ahead: ReadAhead) -> None:
        vars(self).update(vars(plain))
        self.read_ahead = read_ahead
        self.coming: deque[Future[InputBlock]] = deque()
        self.reading = Lock()
        self.unread: deque[Future[InputBlock]] = deque()  # the last of those coming
        self.carry = bytearray()  # read, but after the last block's cut
        self.carry_offset = 0
        self.is_exhausted = False

    def close(self) -> None:
        with self.reading:  # waits, since the input is about to be closed
            self.is_exhausted = True
        self.coming.clear()
        self.read_ahead.scanned_blocks.clear()

    def is_reading_ahead(self) -> bool:
        return bool(self.coming)

    def take_in_read_ahead(self) -> ParseError | None:
        if not self.coming:
            return None
        blocks, failure = [InputBlock(self.data, self.end, self.is_last)], None
        for future in self.coming:
            try:
                blocks.append(self.read_ahead.pool.result(future))
            except ParseError as error:
                failure = error
        parts = [memoryview(block.data)[: block.end] for block in blocks]
        parts.append(memoryview(self.carry))
        self.data = bytearray().join([*parts, bytes(PADDING)])
        self.end = sum(map(len, parts))
        self.is_last = blocks[-1].is_last and not failure
        self.coming.clear()
        self.read_ahead.scanned_blocks.clear()
        self.is_exhausted = False
        return failure

    def extend(self) -> bool:
        if self.is_last or not (self.coming or self.read_ahead.guess):
            return super().extend()
        if not self.coming:
            self.carry, self.end = self.data[self.at : self.end], self.at
            self.carry_offset = self.offset + self.at
        start = self.first_kept()
        blocks = [self.next_block()]
        while not blocks[-1].is_last and sum(b.end for b in blocks) < self.end - start:
            blocks.append(self.next_block())
        parts = [memoryview(self.data)[start : self.end]] if start < self.end else []
        parts += [memoryview(block.data)[: block.end] for block in blocks]
        self.data = blocks[0].data
        if len(parts) > 1:
            self.data = bytearray().join([*parts, bytes(PADDING)])
        self.at, self.offset = self.at - start, self.offset + start
        self.end, self.is_last = sum(map(len, parts)), blocks[-1].is_last
        return True

    def next_block(self) -> InputBlock:
        read_ahead = self.read_ahead
        while len(self.coming) <= read_ahead.reach:
            self.coming.append(Future())
            self.unread.append(self.coming[-1])
            read_ahead.pool.submit(self.fetch)
        first = read_ahead.pool.result(self.coming.popleft())
        if first.scanned:
            read_ahead.scanned_blocks.append(first.scanned)
        return first

    def fetch(self) -> None:
        """Read a block and scan it, while it is still in this core's cache."""
        guess = self.read_ahead.guess
        assert guess
        with ExitStack() as outcome:
            with self.reading:
                future, offset = self.unread.popleft(), self.carry_offset
                outcome.enter_context(failing(future))
                data, end, is_last, _ = self.read_block(guess)
            scanned = (
                self.read_ahead.scan_block(guess, data, end, offset) if end else None
            )
            future.set_result(InputBlock(data, end, is_last, scanned))

    def read_block(self, guess: ChildGuess) -> InputBlock:
        if self.is_exhausted:
            return InputBlock(bytearray(PADDING), 0, True)
        kept = len(self.carry)
        data = self.allocate(kept + self.size + PADDING)
        data[:kept] = self.carry
        self.is_exhausted = True  # also if reading fails
        end = kept + self.input.readinto(memoryview(data)[kept : kept + self.size])
        self.is_exhausted = is_last = end < kept + self.size
        last = -1 if is_last else guess.last_start(data, end)
        cut = data.rfind(b">", 0, max(0, last)) + 1 or end
        self.carry, self.carry_offset = data[cut:end], self.carry_offset + cut
        data[cut : cut + PADDING] = bytes(PADDING)
        return InputBlock(data, cut, is_last)
