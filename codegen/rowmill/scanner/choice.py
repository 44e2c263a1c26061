"""Gives a driver the scanner as its lane, once that is worth its start-up."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.xml.driver import Driver
from ..runtime.xml.lanes import Lane
from ..runtime.xml_program import WORTH_COMPILING, XmlProgram
from .background import compilation

if TYPE_CHECKING:
    from .lane import Scanner

WORTH_COMPILING_KERNELS = 8 << 20  # bytes of input, over all runs of a parser
WORTH_WAITING_FOR_KERNELS = 512 << 20  # where they cannot be kept for the next process


@cache
def is_compiled() -> bool:
    from .native import are_all_kept

    return are_all_kept()


def are_kernels_ready(size: int) -> bool:
    """For a large input, they are compiled while the patterns read its start."""
    if is_compiled() or size <= WORTH_COMPILING_KERNELS:
        return is_compiled()
    if compiling := compilation():
        return not compiling.is_alive()
    return size > WORTH_WAITING_FOR_KERNELS


def can_run_kernels(options: Options) -> bool:
    """Loads them. If that fails, the user is told why."""
    from .native import kernel_failure

    if notice := kernel_failure():
        if options.notices:
            options.notices(notice)
        else:
            warnings.warn(notice, RuntimeWarning, stacklevel=1)
    return not notice


class KernelChoice:
    """Loads the kernels for JSON or text, once the input has `least` bytes."""

    def __init__(self, options: Options, least: int) -> None:
        self.options, self.least = options, least
        self.are_loaded: bool | None = None  # until they have been tried

    def load_if_worth(self, size: int) -> bool:
        engine = self.options.engine
        if self.are_loaded is None and (
            engine == "scanner"
            or (engine == "auto" and size >= self.least and are_kernels_ready(size))
        ):
            self.are_loaded = can_run_kernels(self.options)
        return bool(self.are_loaded)


class ScannerChoice:
    """Chooses a driver's lane: its own at first, and the scanner if the kernels can run."""

    def __init__(
        self,
        driver: Driver,
        program: XmlProgram,
        options: Options,
        new: Callable[[], Scanner],
        has_fallback: bool,
    ) -> None:
        """With `has_fallback`, the driver's own lane gets what the scanner declines."""
        self.program, self.options, self.new = program, options, new
        self.choose_other, driver.choose_lane = driver.choose_lane, self.choose
        self.scanner: Scanner | None = None
        self.least = WORTH_COMPILING  # bytes of input
        self.has_fallback = has_fallback
        self.mender = driver.reader.mender
        self.has_tried = False

    def choose(self, consumed: int, input_size: int) -> Lane | None:
        other = self.choose_other(consumed, input_size)
        size = self.program.bytes_seen
        if not self.has_tried and (
            self.options.engine == "scanner"
            or (size > self.least and are_kernels_ready(size))
        ):
            self.has_tried, self.scanner = True, self.new_scanner()
        if self.scanner and self.has_fallback:
            self.scanner.fallback = other
        return self.scanner or other

    def new_scanner(self) -> Scanner | None:
        if not can_run_kernels(self.options):
            return None
        from .mending import quickly_past_sound_xml

        self.mender.shortcut = quickly_past_sound_xml
        return self.new()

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
