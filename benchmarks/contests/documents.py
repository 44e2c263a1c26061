"""One small document a call, as an application reads it: read() against lxml.fromstring."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..agreement import check_rows
from ..inputs.files import MB, ShapeFiles
from ..report.results import Comparison, Finding, Note, Timing
from ..timing import ROWMILL, best_of, run, seconds_of
from .xml import RunSettings

DEFAULT = Comparison("generated read(), one document", "lxml.fromstring", 0.8, 0.5)
LEAN = Comparison("generated read(), one document, --lean", "lxml.fromstring", 0.8, 0.5)


def documents(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    shape = case.shape
    document = shape.small_document(case.folder)
    calls = max(1, int(settings.size / 20 * MB / len(document)))

    def lxml_read(document: bytes) -> dict[str, list[tuple[Any, ...]]]:
        tables = defaultdict(list)
        for name, row in shape.loop(document, None):
            tables[name].append(row)
        return tables

    def call_often(read: Callable[[bytes], object]) -> None:
        for _ in range(calls):
            read(document)

    modules = {DEFAULT: case.module}
    if "--lean" in run([*ROWMILL, "generate", "--help"]):
        modules[LEAN] = case.generate("lean_parser", "--lean")
    else:
        yield Note("documents leaves out --lean, which this rowmill does not have.")
    for module in modules.values():
        tables = module.read(document)
        rows = ((name, row) for name in tables for row in tables[name])
        check_rows(rows, shape.loop(document, None))
    readers = [lxml_read, *(module.read for module in modules.values())]
    theirs, *ours = best_of(
        settings.repeat,
        *(partial(seconds_of, partial(call_often, read)) for read in readers),
    )
    megabytes = calls * len(document) / MB
    for comparison, seconds in zip(modules, ours, strict=True):
        details = {
            "Document, kB": f"{len(document) / 1000:.1f}",
            "rowmill, µs a call": f"{seconds / calls * 1e6:,.0f}",
            "Peer, µs a call": f"{theirs / calls * 1e6:,.0f}",
        }
        yield Timing(
            comparison, shape.name, shape.is_core, megabytes, seconds, theirs, details
        )
