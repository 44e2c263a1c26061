"""Gives a driver the scanner that suits its program: the plain or the validating one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ..runtime.options import Options
from ..runtime.xml.actions import all_fields
from ..runtime.xml.driver import Driver
from ..runtime.xml.reader import XmlReader
from ..runtime.xml_program import XmlProgram, xml_reader
from ..scanner.choice import ScannerChoice

if TYPE_CHECKING:
    from ..scanner.lane import Scanner


NEEDED = ("pyarrow", "numba")
WORTH_IMPORTING = 2 << 20  # bytes of input, where nothing else needs pyarrow


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def scanning_driver(
    program: XmlProgram, options: Options, reader: XmlReader, threads: int
) -> tuple[Driver, ScannerChoice]:
    engine = options.engine.replace("scanner", "patterns")
    driver = program.driver(options._replace(engine=engine), reader)
    validator = getattr(reader.handler, "validator", None)
    new = partial(new_scanner, program, threads, validator)
    # The scanner declines what a key concerns, and the patterns can take that.
    needs_patterns = bool(validator and validator.compiled.rules.watchers)
    return driver, ScannerChoice(driver, program, options, new, needs_patterns)


@contextmanager
def error_finding_driver(program: XmlProgram, options: Options) -> Iterator[Driver]:
    """A driver for `ErrorFinder`, with the scanner if its libraries are installed."""
    if options.engine not in ("auto", "scanner") or not all(map(find_spec, NEEDED)):
        yield program.splitter(options)
        return
    reader = xml_reader(options)
    driver, choice = scanning_driver(program, options, reader, usable_cores())
    choice.least = WORTH_IMPORTING
    with closing(choice):
        yield driver


def new_scanner(program: XmlProgram, threads: int, validator: Any) -> Scanner:
    """The imports are slow, and a small input never needs them."""
    from ..scanner.arena import RowShapes
    from ..scanner.lane import Scanner
    from ..scanner.worker import ScanWorker, Workers

    kept = program.per_thread
    if not validator:
        if not hasattr(kept, "workers"):
            kept.workers = Workers(RowShapes(all_fields(program.states)), ScanWorker)
        return Scanner(kept.workers, threads)

    from ..scanner.validating_lane import ValidatingScanner
    from ..scanner.validating_worker import ValidatingWorker
    from .facets import accepts_column

    if not hasattr(kept, "workers"):
        new_worker = partial(ValidatingWorker, accepts_column=accepts_column)
        kept.workers = Workers(RowShapes(all_fields(program.states)), new_worker)
    return ValidatingScanner(kept.workers, threads, validator)
