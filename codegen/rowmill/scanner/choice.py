"""Gives a driver the scanner as its lane, once that is worth its start-up."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.xml.actions import all_fields
from ..runtime.xml.driver import Driver
from ..runtime.xml.lanes import Lane
from ..runtime.xml_program import WORTH_COMPILING, XmlProgram

if TYPE_CHECKING:
    from .lane import Scanner

WORTH_COMPILING_KERNELS = 8 << 20  # bytes of input, over all runs of a parser


@cache
def is_compiled() -> bool:
    from .worker import scan

    return scan.kept_code() is not None


def is_worth_scanning(size: int) -> bool:
    return size > WORTH_COMPILING and (size > WORTH_COMPILING_KERNELS or is_compiled())


class ScannerChoice:
    """Chooses a driver's lane: its own at first, and the scanner if the kernels can run."""

    def __init__(
        self, driver: Driver, program: XmlProgram, options: Options, threads: int
    ) -> None:
        self.program, self.options, self.threads = program, options, threads
        self.choose_other, driver.choose_lane = driver.choose_lane, self.choose
        self.scanner: Scanner | None = None
        self.has_tried = False

    def choose(self, consumed: int, input_size: int) -> Lane | None:
        other = self.choose_other(consumed, input_size)
        if not self.has_tried and (
            self.options.engine == "scanner"
            or is_worth_scanning(self.program.bytes_seen)
        ):
            self.has_tried, self.scanner = True, self.new_scanner()
        return self.scanner or other

    def new_scanner(self) -> Scanner | None:
        from .native import kernel_failure

        if notice := kernel_failure():
            if self.options.notices:
                self.options.notices(notice)
            else:
                warnings.warn(notice, RuntimeWarning, stacklevel=1)
            return None
        from .arena import RowShapes
        from .lane import Scanner

        kept = self.program.per_thread
        if not hasattr(kept, "shapes"):
            kept.shapes = RowShapes(all_fields(self.program.states))
            kept.workers = deque()
        return Scanner(kept.shapes, self.threads, kept.workers)

    def close(self) -> None:
        if self.scanner:
            self.scanner.close()

    def scanned_ahead(self, inputs: Iterable[Input]) -> Iterator[Input]:
        """The same inputs. Once there is a scanner, other threads begin on the small ones."""
        rest = iter(inputs)
        for input in rest:
            if self.scanner and (read_ahead := self.scanner.read_ahead):
                from .prefetch import scanned_ahead

                largest = self.scanner.block_size
                yield from scanned_ahead(chain([input], rest), read_ahead, largest)
            else:
                yield input
