"""The block driver, with the scanner as its lane once that is worth its start-up."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.program import WORTH_COMPILING, XmlProgram
from ..runtime.rows.vectors import Vectors
from ..runtime.xml.contexts import ResolvedElement
from ..runtime.xml.lanes import Driver, Lane
from .excerpts import Excerpts

if TYPE_CHECKING:
    from .lane import Scanner

WORTH_COMPILING_KERNELS = 8 << 20  # bytes of input, over all runs
FIRST_WINDOW = 1 << 20  # small, since other threads wait for its guess


@cache
def is_compiled() -> bool:
    from .worker import scan

    return scan.kept_code() is not None


def is_worth_scanning(size: int) -> bool:
    return size > WORTH_COMPILING and (size > WORTH_COMPILING_KERNELS or is_compiled())


class ScanningDriver(Driver):
    read_before = 0  # bytes, in this process

    def __init__(
        self,
        program: XmlProgram,
        options: Options,
        threads: int,
        cleanup: ExitStack,
        excerpts: Excerpts | None = None,
    ) -> None:
        self.excerpts = excerpts
        self.scanner: Scanner | None = None
        self.has_tried_kernels = False
        self.foreseeable = 0  # the bytes of the input in hand, where they are known
        self.handed_over = 0
        until_then = program.lane_choice(options.engine)
        earlier = ScanningDriver.read_before

        def choose_lane(consumed: int) -> Lane | None:
            ScanningDriver.read_before = earlier + consumed
            if not self.has_tried_kernels and (
                options.engine == "scanner"
                or is_worth_scanning(earlier + consumed + self.foreseeable)
            ):
                from .native import kernel_failure

                self.has_tried_kernels = True
                if not (notice := kernel_failure()):
                    from .lane import Scanner

                    workers = vars(program.per_thread).setdefault("workers", deque())
                    self.scanner = Scanner(program.document.layout, threads, workers)
                    cleanup.callback(self.scanner.close)
                elif options.notices:
                    options.notices(notice)
                else:
                    warnings.warn(notice, RuntimeWarning, stacklevel=1)
            return self.scanner or until_then(consumed)

        super().__init__(program.document, options, choose_lane)

    def scanned_ahead(self, inputs: Iterable[Input]) -> Iterator[Input]:
        rest = iter(inputs)
        for input in rest:
            if self.scanner and (lookout := self.scanner.lookout):
                from .prefetch import scanned_ahead

                largest = self.scanner.block_size
                yield from scanned_ahead(chain([input], rest), lookout, largest)
            else:
                yield input

    def read(self, input: Input) -> Iterator[None]:
        self.foreseeable = input.size or 0
        self.use_lane()
        if self.scanner and not self.options.block_size:
            is_one_block = input.size and input.size < self.scanner.block_size
            self.window_size = self.scanner.block_size if is_one_block else FIRST_WINDOW
        return super().read(input)

    def advance(self) -> None:
        if not (scanner := self.scanner):
            return super().advance()
        self.window_size = self.options.block_size or scanner.block_size
        window = self.window = scanner.equipped(self.window)
        super().advance()
        # On to the window's end, so that a batch has all of a block's rows and no others.
        while (
            window.end - window.at > scanner.largest
            and self.consumed - self.handed_over < 2 * scanner.block_size
        ):
            super().advance()

    def hand_to(
        self, lane: Lane, child: ResolvedElement, start: int, *rest: Any
    ) -> int | None:
        if self.excerpts:
            self.excerpts.note(self.doctype, self.element, self.window, start)
        return super().hand_to(lane, child, start, *rest)

    def hand_over(self, vectors: Vectors) -> None:
        self.handed_over = self.consumed
        if self.excerpts:
            self.excerpts.are_in_a_batch = True
        super().hand_over(vectors)
