"""rowmill against lxml, pygixml and xml2arrow. The run that checks the rows also warms both up."""

import gzip
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import xmlschema
from lxml import etree

import rowmill

from ..agreement import NamedRows, check_arrow, check_rows
from ..inputs.files import Input, ShapeFiles
from ..inputs.mapping import lineages
from ..peers import arrow as arrow_peer
from ..peers.arrow import ArrowPeer
from ..report.results import Comparison, Finding, Note, Timing
from ..timing import Failure, Usage, best_of, drain, seconds_of, usage_of

ONE_THREAD = Comparison("to_arrow(threads=1)", "xml2arrow", 6, 3)
TWO_THREADS = Comparison("to_arrow(threads=2)", "xml2arrow", 9, 4)
ROWS = Comparison("generated rows()", "lxml.iterparse", 3, 1.5)
MACHINE = Comparison('generated rows(engine="machine")', "lxml.iterparse", 0.8)
PYGIXML = Comparison("generated rows()", "pygixml", 1)
STRICT_ARROW = Comparison("strict to_arrow(threads=1)", "plain to_arrow", 0.5, 0.33)
STRICT = Comparison("generated rows(), --strict", "lxml.iterparse(schema=)", 2, 1)
TO_DICT = Comparison("generated rows(), --strict", "xmlschema's to_dict", 10)
LOAD = Comparison(
    "rowmill load, whole process", "xml2arrow and pyarrow's writer", 2, 1.2
)


class RunSettings(NamedTuple):
    size: float  # in MB; each contest says what multiple of it it reads
    repeat: int


def timed(
    comparison: Comparison,
    case: ShapeFiles,
    input: Input,
    ours: float,
    theirs: float,
    **details: str,
) -> Timing:
    shape = case.shape
    return Timing(
        comparison, shape.name, shape.is_core, input.megabytes, ours, theirs, details
    )


def arrow(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    input, peer = case.input(settings.size), ArrowPeer(case.arrow_config)
    parser = rowmill.compile(case.schema, case.arrow_descriptor)
    expected, shares = peer.parse(input.path), []
    parser.to_arrow(input.path, engine="scanner")  # waits for the kernels
    for threads in (1, 2):
        check_arrow(case.arrow_tables, parser.to_arrow(input.path, threads), expected)
        shares.append(engine_shares(parser.engine_bytes))
    del expected
    one, two, *theirs = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: parser.to_arrow(input.path, threads=1)),
        lambda: seconds_of(lambda: parser.to_arrow(input.path, threads=2), cores=2),
        lambda: seconds_of(lambda: peer.parse(input.path)),
        lambda: seconds_of(lambda: peer.parse(input.path, in_memory=True)),
    )
    yield timed(ONE_THREAD, case, input, one, min(theirs), Engines=shares[0])
    yield timed(TWO_THREADS, case, input, two, min(theirs), Engines=shares[1])
    yield from _xml2arrow_notes(case)


def rows(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    input, shape, module = case.input(settings.size), case.shape, case.module
    readers: list[Callable[[], NamedRows]] = [
        lambda: shape.loop(input.path, None),
        lambda: module.rows(input.path),
        lambda: module.rows(input.path, engine="machine"),
    ]
    if shape.is_core and find_spec("pygixml"):
        from ..peers import pygixml_shapes

        readers.append(lambda: pygixml_shapes.rows(shape.name, input.path))
    elif shape.is_core:
        yield Note("rows leaves out pygixml, which is not installed.")
    lxml_rows, our_rows, machine_rows, *pygixml_rows = readers
    check_rows(machine_rows(), lxml_rows())
    for peer_rows in (lxml_rows, *pygixml_rows):
        check_rows(our_rows(), peer_rows())
    lxml, ours, machine, *pygixml = best_of(
        settings.repeat, *(partial(_seconds_to_drain, read) for read in readers)
    )
    yield timed(ROWS, case, input, ours, lxml)
    yield timed(MACHINE, case, input, machine, lxml)
    for seconds in pygixml:
        yield timed(PYGIXML, case, input, ours, seconds)


def strict(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    if not case.shape.is_valid:
        yield Note(f"strict skips {case.shape.name}: no XSD is given that it meets.")
    else:
        module = case.generate("strict_parser", "--strict")
        schema = etree.XMLSchema(file=str(case.schema))
        yield _against_validating_lxml(case, settings, module, schema)
        yield _against_xmlschema(case, settings, module)


def strict_arrow(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    if not case.shape.is_valid:
        yield Note(f"strict-arrow skips {case.shape.name}: it meets no given XSD.")
        return
    input = case.input(settings.size)
    parsers = [
        rowmill.compile(case.schema, case.descriptor, strict=is_strict)
        for is_strict in (True, False)
    ]
    reads = [partial(parser.to_arrow, input.path, threads=1) for parser in parsers]
    parsers[0].to_arrow(input.path, engine="scanner")  # waits for the kernels
    checked, plain = (read() for read in reads)
    for name, table in plain.items():
        if checked[name].columns != table.columns:
            raise Failure(f"the strict parser gives other rows of {name}")
    del checked, plain
    ours, theirs = best_of(settings.repeat, *(partial(seconds_of, r) for r in reads))
    shares = engine_shares(parsers[0].engine_bytes)
    yield timed(STRICT_ARROW, case, input, ours, theirs, Engines=shares)


def load(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    input = case.input(settings.size * 10)

    def peer_usage() -> Usage:
        script = [sys.executable, "-P", arrow_peer.__file__]
        return usage_of(
            [*script, case.arrow_config, input.path, case.new_output("peer")]
        )

    load_usage(case, input)
    peer_usage()
    stored = (parquet_tables(case.output(side)) for side in ("rowmill", "peer"))
    check_arrow(case.arrow_tables, *stored)
    ours, theirs = best_of(settings.repeat, lambda: load_usage(case, input), peer_usage)
    peaks = {
        "rowmill, peak MB": f"{ours.peak_megabytes:,.0f}",
        "Peer, peak MB": f"{theirs.peak_megabytes:,.0f}",
    }
    cpu = {"CPU s": f"{ours.processor_seconds:.2f}, {theirs.processor_seconds:.2f}"}
    yield timed(LOAD, case, input, ours.seconds, theirs.seconds, **peaks, **cpu)
    yield from _xml2arrow_notes(case)


def load_usage(case: ShapeFiles, input: Input) -> Usage:
    command = case.command("load", case.arrow_descriptor)
    return usage_of([*command, input.path, "-o", case.new_output("rowmill")])


def parquet_tables(folder: Path) -> dict[str, pa.Table]:
    return {file.stem: pq.read_table(file) for file in folder.glob("*.parquet")}


def _seconds_to_drain(read: Callable[[], NamedRows]) -> float:
    return seconds_of(lambda: drain(read()))


def _against_validating_lxml(
    case: ShapeFiles, settings: RunSettings, module: ModuleType, schema: etree.XMLSchema
) -> Timing:
    input, loop = case.input(settings.size), case.shape.loop
    check_rows(module.rows(input.path), loop(input.path, schema))
    ours, theirs = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: drain(module.rows(input.path))),
        lambda: seconds_of(lambda: drain(loop(input.path, schema))),
    )
    return timed(STRICT, case, input, ours, theirs)


def _against_xmlschema(
    case: ShapeFiles, settings: RunSettings, module: ModuleType
) -> Timing:
    """On a small input. It makes no rows, so it only has to find the input valid."""
    input = case.input(settings.size / 20)
    schema = xmlschema.XMLSchema(str(case.schema), allow="local")

    def to_dict() -> None:
        for path in input.path.iterdir() if input.path.is_dir() else [input.path]:
            data = path.read_bytes()
            schema.to_dict(gzip.decompress(data) if path.suffix == ".gz" else data)

    ours, theirs = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: drain(module.rows(input.path))),
        lambda: seconds_of(to_dict),
    )
    return timed(TO_DICT, case, input, ours, theirs)


def engine_shares(engine_bytes: dict[str, int]) -> str:
    total = sum(engine_bytes.values())
    return ", ".join(f"{name} {n / total:.1%}" for name, n in engine_bytes.items())


def _xml2arrow_notes(case: ShapeFiles) -> Iterator[Note]:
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
