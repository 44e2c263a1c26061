"""Flat rows to XML, against hand-written lxml.etree.xmlfile writers."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ..inputs.files import ShapeFiles
from ..inputs.writing_jobs import WRITING_JOBS, WritingJob
from ..report.results import Comparison, Finding, Measurement, Note, Timing
from ..timing import ROWMILL, Failure, best_of, run, seconds_of, usage_of
from .xml import RunSettings

WRITE = Comparison("generated write()", "lxml.etree.xmlfile", 3, 3)
MEMORY_ROWS_PER_MB = 200_000  # 20 million at the usual size


def writing(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    for name, job in WRITING_JOBS.items():
        yield _against_lxml(name, job, case, settings)
    yield Note("Only rowmill checks what it writes against the XSD.")


def _against_lxml(
    name: str, job: WritingJob, case: ShapeFiles, settings: RunSettings
) -> Timing:
    folder = case.new_output("writing")
    folder.mkdir()
    source = case.folder / f"{name}.py"
    run([*ROWMILL, "generate", *job.options, "--writer", "-o", source])
    module, ours, theirs = case.imported(name), folder / "a.xml", folder / "b.xml"
    rows = list(job.rows(range(max(1, int(settings.size * job.rows_per_mb)))))
    xmlfile: Any = vars(etree)["xmlfile"]

    def write_by_hand() -> None:
        with xmlfile(str(theirs), encoding="utf-8") as out:
            out.write_declaration()
            job.by_hand(rows, out)

    seconds = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: module.write(rows, ours, indent=False)),
        lambda: seconds_of(write_by_hand),
    )
    if _root_in(ours) != _root_in(theirs):
        raise Failure(f"rowmill and lxml wrote different documents for {name}")
    return Timing(WRITE, name, True, ours.stat().st_size / 1e6, seconds[0], seconds[1])


def _root_in(path: Path) -> bytes:
    return path.read_bytes().partition(b"?>")[2].strip()


def writing_memory(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    folder, count = case.new_output("writing"), int(settings.size * MEMORY_ROWS_PER_MB)
    folder.mkdir()
    job, table = WRITING_JOBS["catalog"], folder / "rows.csv"
    orders = {
        "sorted": [range(count)],
        "unsorted": [range(0, count, 2), range(1, count, 2)],
    }
    for order, parts in orders.items():
        with open(table, "w", encoding="utf-8", newline="") as file:
            lines = csv.writer(file)
            lines.writerow(next(job.rows([0])))
            lines.writerows(row.values() for part in parts for row in job.rows(part))
        output = ("-o", folder / "out.xml", "--if-exists", "replace")
        usage = usage_of([*ROWMILL, "write", *job.options, table, *output])
        what = f"Peak memory of rowmill write, {count:,} {order} rows"
        yield Measurement(what, "catalog", usage.peak_megabytes, "MB", at_most=500)
