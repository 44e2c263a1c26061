"""Gives a driver the scanner that suits its program: the plain or the validating one."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ..runtime.options import Options
from ..runtime.xml.actions import all_fields
from ..runtime.xml.driver import Driver
from ..runtime.xml_program import XmlProgram
from ..scanner.choice import ScannerChoice

if TYPE_CHECKING:
    from ..scanner.lane import Scanner


def offer_scanner(
    driver: Driver, program: XmlProgram, options: Options, threads: int
) -> ScannerChoice | None:
    """None where the schema has keys or assertions, which only the patterns can check."""
    handler: Any = driver.reader.handler
    validator = handler.validator if program.validates else None
    if validator and validator.compiled.rules.watchers:
        return None
    new = partial(new_scanner, program, threads, validator)
    return ScannerChoice(driver, program, options, new)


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
