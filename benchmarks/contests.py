"""rowmill against lxml and xml2arrow. The run that checks the rows also warms both up."""

from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

from lxml import etree

import rowmill

from .agreement import check_arrow, check_rows
from .arrow_peer import ArrowPeer
from .inputs import Case, Input
from .mapping import lineages
from .results import Finding, Lap, Note, Race
from .timing import best_of, drain, seconds_of

ONE_THREAD = Race("to_arrow(threads=1)", "xml2arrow", 3.5, 2)
TWO_THREADS = Race("to_arrow(threads=2)", "xml2arrow", 6, 3)
ROWS = Race("generated rows()", "lxml.iterparse", 3, 1.2)


class Effort(NamedTuple):
    size: float  # in MB; each contest says what multiple of it it reads
    repeat: int


def lap(
    race: Race, case: Case, input: Input, ours: float, theirs: float, **details: str
) -> Lap:
    shape = case.shape
    return Lap(race, shape.name, shape.is_core, input.megabytes, ours, theirs, details)


def arrow(case: Case, effort: Effort) -> Iterator[Finding]:
    input, peer = case.input(effort.size), ArrowPeer(case.arrow_config)
    parser = rowmill.compile(case.schema, case.arrow_descriptor)
    expected, shares = peer.parse(input.path), []
    for threads in (1, 2):
        check_arrow(case.arrow_tables, parser.to_arrow(input.path, threads), expected)
        taken = parser.engine_bytes
        shares.append(f"{taken.get('scanner', 0) / sum(taken.values()):.1%}")
    del expected
    one, two, *theirs = best_of(
        effort.repeat,
        lambda: seconds_of(lambda: parser.to_arrow(input.path, threads=1)),
        lambda: seconds_of(lambda: parser.to_arrow(input.path, threads=2), cores=2),
        lambda: seconds_of(lambda: peer.parse(input.path)),
        lambda: seconds_of(lambda: peer.parse(input.path, in_memory=True)),
    )
    yield lap(ONE_THREAD, case, input, one, min(theirs), Scanner=shares[0])
    yield lap(TWO_THREADS, case, input, two, min(theirs), Scanner=shares[1])
    yield from _xml2arrow_notes(case)


def rows(case: Case, effort: Effort) -> Iterator[Finding]:
    yield _against_lxml(ROWS, case, effort, case.module, None)


def _against_lxml(
    race: Race,
    case: Case,
    effort: Effort,
    module: ModuleType,
    schema: etree.XMLSchema | None,
) -> Lap:
    input, loop = case.input(effort.size), case.shape.loop
    check_rows(module.rows(input.path), loop(input.path, schema))
    ours, theirs = best_of(
        effort.repeat,
        lambda: seconds_of(lambda: drain(module.rows(input.path))),
        lambda: seconds_of(lambda: drain(loop(input.path, schema))),
    )
    return lap(race, case, input, ours, theirs)


def _xml2arrow_notes(case: Case) -> Iterator[Note]:
    yield Note(
        "xml2arrow runs with its checks of end tags and attributes turned off."
        " pyarrow casts its decimals, dates and timestamps, and decompresses or"
        " transcodes its input, inside its timer."
    )
    if case.shape.arrow_tables:
        names = ", ".join(tables[-1].name for tables in lineages(case.arrow_tables))
        yield Note(
            f"{case.shape.name}: xml2arrow needs a wrapper element for each table,"
            f" so against it both sides load only {names}."
        )
