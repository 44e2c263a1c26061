"""rowmill against lxml and xml2arrow. The run that checks the rows also warms both up."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import xmlschema
from lxml import etree

import rowmill

from . import arrow_peer
from .agreement import check_arrow, check_rows
from .arrow_peer import ArrowPeer
from .inputs import Case, Input
from .mapping import lineages
from .results import Finding, Lap, Note, Race
from .timing import Usage, best_of, drain, seconds_of, usage_of

ONE_THREAD = Race("to_arrow(threads=1)", "xml2arrow", 3.5, 2)
TWO_THREADS = Race("to_arrow(threads=2)", "xml2arrow", 6, 3)
ROWS = Race("generated rows()", "lxml.iterparse", 3, 1.2)
STRICT = Race("generated rows(), --strict", "lxml.iterparse(schema=)", 2, 1)
TO_DICT = Race("generated rows(), --strict", "xmlschema's to_dict", 10)
LOAD = Race("rowmill load, whole process", "xml2arrow and pyarrow's writer", 2.5, 1.5)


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
        shares.append(_shares(parser.engine_bytes))
    del expected
    one, two, *theirs = best_of(
        effort.repeat,
        lambda: seconds_of(lambda: parser.to_arrow(input.path, threads=1)),
        lambda: seconds_of(lambda: parser.to_arrow(input.path, threads=2), cores=2),
        lambda: seconds_of(lambda: peer.parse(input.path)),
        lambda: seconds_of(lambda: peer.parse(input.path, in_memory=True)),
    )
    yield lap(ONE_THREAD, case, input, one, min(theirs), Engines=shares[0])
    yield lap(TWO_THREADS, case, input, two, min(theirs), Engines=shares[1])
    yield from _xml2arrow_notes(case)


def rows(case: Case, effort: Effort) -> Iterator[Finding]:
    yield _against_lxml(ROWS, case, effort, case.module, None)


def strict(case: Case, effort: Effort) -> Iterator[Finding]:
    if not case.shape.is_valid:
        yield Note(f"strict skips {case.shape.name}: no XSD is given that it meets.")
    else:
        module = case.generate("strict_parser", "--strict")
        schema = etree.XMLSchema(file=str(case.schema))
        yield _against_lxml(STRICT, case, effort, module, schema)
        yield _against_xmlschema(case, effort, module)


def load(case: Case, effort: Effort) -> Iterator[Finding]:
    input = case.input(effort.size * 10)

    def peer_usage() -> Usage:
        script = [sys.executable, "-P", arrow_peer.__file__]
        return usage_of(
            [*script, case.arrow_config, input.path, case.new_output("peer")]
        )

    load_usage(case, input)
    peer_usage()
    stored = (parquet_tables(case.output(side)) for side in ("rowmill", "peer"))
    check_arrow(case.arrow_tables, *stored)
    ours, theirs = best_of(effort.repeat, lambda: load_usage(case, input), peer_usage)
    peaks = {
        "rowmill, peak MB": f"{ours.peak_megabytes:,.0f}",
        "Peer, peak MB": f"{theirs.peak_megabytes:,.0f}",
    }
    yield lap(LOAD, case, input, ours.seconds, theirs.seconds, **peaks)
    yield from _xml2arrow_notes(case)


def load_usage(case: Case, input: Input) -> Usage:
    command = case.command("load", case.arrow_descriptor)
    return usage_of([*command, input.path, "-o", case.new_output("rowmill")])


def parquet_tables(folder: Path) -> dict[str, pa.Table]:
    return {file.stem: pq.read_table(file) for file in folder.glob("*.parquet")}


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


def _against_xmlschema(case: Case, effort: Effort, module: ModuleType) -> Lap:
    """On a small input. It makes no rows, so it only has to find the input valid."""
    input = case.input(effort.size / 20)
    schema = xmlschema.XMLSchema(str(case.schema), allow="local")

    def to_dict() -> None:
        for path in input.path.iterdir() if input.path.is_dir() else [input.path]:
            data = path.read_bytes()
            schema.to_dict(gzip.decompress(data) if path.suffix == ".gz" else data)

    ours, theirs = best_of(
        effort.repeat,
        lambda: seconds_of(lambda: drain(module.rows(input.path))),
        lambda: seconds_of(to_dict),
    )
    return lap(TO_DICT, case, input, ours, theirs)


def _shares(engine_bytes: dict[str, int]) -> str:
    total = sum(engine_bytes.values())
    return ", ".join(f"{name} {n / total:.1%}" for name, n in engine_bytes.items())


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
