"""The scanner lane: it takes what was scanned ahead, or else scans now."""

from collections import deque
from collections.abc import Iterable

from ..runtime.inputs.sources import Input
from ..runtime.inputs.window import Window
from ..runtime.rows.layout import Layout
from ..runtime.rows.raw import Raw
from ..runtime.rows.vectors import Vectors
from ..runtime.xml.lanes import Offer, Taken
from .ahead import AheadWindow, Foreseen, Guess, Lookout, spare_or
from .arena import Arena, Shapes, Texts
from .gathering import accept
from .prefetch import scanned_ahead
from .sheets import Gathered, Run
from .tables import MOST_DEPTH
from .worker import Scanned, Setting, Worker


class Scanner:
    name = "scanner"
    block_size = 4 << 20
    largest = 1 << 19

    def __init__(self, layout: Layout, threads: int, workers: deque[Worker]) -> None:
        """`workers` are idle ones, which know the names that earlier runs met."""
        self.idle_workers = workers
        self.shapes = Shapes(layout)
        self.worker = spare_or(workers, lambda: Worker(self.shapes))
        self.arena = Arena()
        self.runs: list[Run] = []
        self.adopted: dict[Arena, tuple[Foreseen, list[Run]]] = {}
        self.lookout = Lookout(self.shapes, threads, workers) if threads > 1 else None
        self.guessed_bytes = (
            0  # taken under the lookout's guess, less those under others
        )

    def looking_ahead(self, window: Window) -> Window:
        if not self.lookout or window.is_last or isinstance(window, AheadWindow):
            return window
        return AheadWindow(window, self.lookout)

    def scanned_ahead(self, inputs: Iterable[Input]) -> Iterable[Input]:
        return (
            scanned_ahead(inputs, self.lookout, self.block_size)
            if self.lookout
            else inputs
        )

    def close(self) -> None:
        self.idle_workers.append(self.worker)
        if self.lookout:
            self.lookout.close()

    def take(self, offer: Offer, raw: Raw) -> Taken | None:
        setting = Setting(
            offer.parent[0],
            offer.declared,
            min(offer.depth, MOST_DEPTH),
            offer.largest,
            offer.takes_one,
        )
        foreseen, stop = self.next_foreseen(offer, setting)
        run: Scanned | None
        if foreseen and stop == offer.start:
            run = foreseen.runs.popleft()
            runs = self.adopted.setdefault(foreseen.arena, (foreseen, []))[1]
            runs.append(Run(run.start, offer, run.end - run.start))
            self.accept(foreseen.arena, run, offer, raw, offset=0)
        else:
            for limit in dict.fromkeys(
                [stop, offer.end]
            ):  # a child may lie across `stop`
                if run := self.worker.run(
                    self.arena, setting, offer.data, offer.start, limit, offer.end
                ):
                    break
            if not run:
                return None
            origin = self.runs[-1].origin + self.runs[-1].size if self.runs else 0
            self.runs.append(Run(origin, offer, run.end - run.start))
            self.accept(self.arena, run, offer, raw, offset=origin - run.start)
        if self.lookout:
            self.weigh(
                self.lookout,
                Guess(setting, offer.child.raw.encode()),
                run.end - run.start,
            )
        return Taken(offer.start + run.end - run.start, run.lines, run.children)

    def next_foreseen(
        self, offer: Offer, setting: Setting
    ) -> tuple[Foreseen | None, int]:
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

    def weigh(self, lookout: Lookout, guess: Guess, size: int) -> None:
        """Keep guessing whatever has carried most of the recent bytes."""
        self.guessed_bytes += size if guess == lookout.guess else -size
        if self.guessed_bytes < 0:
            lookout.guess = guess
        self.guessed_bytes = min(abs(self.guessed_bytes), self.block_size)

    def accept(
        self, arena: Arena, run: Scanned, offer: Offer, raw: Raw, offset: int
    ) -> None:
        shapes = self.shapes
        accept(
            arena.cells,
            run.first_cell,
            run.last_cell,
            shapes.frames,
            shapes.targets,
            raw.counts,
            raw.current,
            offer.position,
            offset,
        )

    def hand_over(self, raw: Raw, vectors: Vectors) -> None:
        if self.runs:
            Gathered(
                self.arena, self.shapes, Texts(self.arena, self.shapes), self.runs
            ).add_to(raw)
            self.arena.clear()
        for arena, (foreseen, runs) in self.adopted.items():
            Gathered(arena, self.shapes, foreseen.texts, runs).add_to(raw)
            if self.lookout and not foreseen.runs:
                self.lookout.spare_arenas.append(arena)
        self.runs, self.adopted = [], {}
