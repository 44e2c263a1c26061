"""Reading and scanning ahead of the driver, on other threads.

Each block is cut, and scanned, on the guess that what the scanner took last goes on. A
run counts only if the driver then arrives at its first byte in the same setting, so the
rows never depend on the guess or on the number of threads.
"""

import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from ..runtime.inputs.window import PADDING, Window
from .arena import Arena, Shapes, Texts
from .worker import Scanned, Setting, Worker

MOST_THREADS = 8  # more would only wait for the one that makes the tables
MOST_VAIN_TRIES = 256

Spare = TypeVar("Spare")


def spare_or(spares: deque[Spare], new: Callable[[], Spare]) -> Spare:
    try:
        return spares.pop()
    except IndexError:
        return new()


class Guess(NamedTuple):
    setting: Setting
    name: bytes  # of the children, as written

    def next_start(self, data: bytearray, start: int, end: int) -> int:
        found = re.compile(b"<" + re.escape(self.name) + rb"[\s/>]").search(
            data, start, end
        )
        return found.start() if found else -1

    def last_start(self, data: bytearray, end: int) -> int:
        least = max(0, end - self.setting.largest)
        while (end := data.rfind(b"<" + self.name, least, end)) > 0:
            if data[end + 1 + len(self.name)] in b" \t\r\n/>":
                return end
        return -1


class Foreseen(NamedTuple):
    setting: Setting
    offset: int  # of its block in the input
    runs: deque[Scanned]
    arena: Arena
    texts: Texts


class Block(NamedTuple):
    data: bytearray
    end: int
    is_last: bool
    foreseen: "Future[Foreseen] | None"


class Lookout:
    """The threads of one pass."""

    def __init__(self, shapes: Shapes, threads: int, workers: deque[Worker]) -> None:
        self.shapes = shapes
        self.threads = min(threads, MOST_THREADS)
        self.reader = ThreadPoolExecutor(1, "rowmill-read")
        self.scanners = ThreadPoolExecutor(self.threads, "rowmill-scan")
        self.idle_workers = workers
        self.spare_arenas: deque[Arena] = deque()
        self.guess: Guess | None = None
        self.foreseen: deque[Foreseen] = deque()  # of the blocks in the driver's window
        self.window: AheadWindow | None = None

    def close(self) -> None:
        if self.window:
            self.window.close()
        self.reader.shutdown()
        self.scanners.shutdown(cancel_futures=True)

    def foresee(self, guess: Guess, data: bytearray, end: int, offset: int) -> Foreseen:
        worker = spare_or(self.idle_workers, lambda: Worker(self.shapes))
        arena = spare_or(self.spare_arenas, Arena)
        arena.clear()
        runs: deque[Scanned] = deque()
        at = vain_tries = 0
        while (
            vain_tries < MOST_VAIN_TRIES
            and (at := guess.next_start(data, at, end)) >= 0
        ):
            run = worker.run(arena, guess.setting, data, at, end, end)
            runs.extend([run] if run else [])
            vain_tries += not run or run.end - at < 1024
            at = run.end if run else at + 1
        self.idle_workers.append(worker)
        return Foreseen(guess.setting, offset, runs, arena, Texts(arena, self.shapes))


class AheadWindow(Window):
    """Goes on as that window would, until there is a guess to go on."""

    def __init__(self, plain: Window, lookout: Lookout) -> None:
        vars(self).update(vars(plain))
        self.lookout, lookout.window = lookout, self
        self.coming: deque[Future[Block]] = deque()
        self.carry = bytearray()  # read, but after the last block's cut
        self.carry_offset = 0
        self.is_exhausted = self.is_cancelled = False

    def close(self) -> None:
        self.is_cancelled = True
        for future in self.coming:
            future.exception()  # waits, since the input is about to be closed
        self.coming.clear()
        self.lookout.foreseen.clear()

    def extend(self) -> bool:
        if self.is_last or not (self.coming or self.lookout.guess):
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
        self.data = (
            bytearray().join([*parts, bytes(PADDING)]) if parts[1:] else blocks[0].data
        )
        self.at, self.offset = self.at - start, self.offset + start
        self.end, self.is_last = sum(map(len, parts)), blocks[-1].is_last
        return True

    def next_block(self) -> Block:
        while len(self.coming) <= self.lookout.threads:
            self.coming.append(self.lookout.reader.submit(self.read_block))
        block = self.coming.popleft().result()
        if block.foreseen:
            self.lookout.foreseen.append(block.foreseen.result())
        return block

    def read_block(self) -> Block:
        if self.is_exhausted or self.is_cancelled:
            return Block(bytearray(PADDING), 0, True, None)
        guess, kept, offset = self.lookout.guess, len(self.carry), self.carry_offset
        data = self.new_buffer(kept + self.size + PADDING)
        data[:kept] = self.carry
        self.is_exhausted = True  # also if reading fails
        end = kept + self.input.readinto(memoryview(data)[kept : kept + self.size])
        self.is_exhausted = is_last = end < kept + self.size
        assert guess
        last = -1 if is_last else guess.last_start(data, end)
        cut = data.rfind(b">", 0, max(0, last)) + 1 or end
        self.carry, self.carry_offset = data[cut:end], offset + cut
        data[cut : cut + PADDING] = bytes(PADDING)
        scanning = self.lookout.scanners.submit(
            self.lookout.foresee, guess, data, cut, offset
        )
        return Block(data, cut, is_last, scanning)
