"""The command line."""

import json
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import click

from .contests import databases, documents, other_libraries, overheads, xml
from .contests.drafting import drafting
from .contests.frames import frames
from .contests.json import json_contest
from .contests.load_costs import digests, first_load
from .contests.merging import merging
from .contests.records import records
from .contests.spark import spark
from .contests.text import text
from .contests.validation import validate
from .contests.writing import writing, writing_memory
from .contests.xml import RunSettings
from .inputs.corpus import corpus_shapes
from .inputs.files import Shape, ShapeFiles, saved
from .inputs.shapes import ONE_PARENT, SHAPES
from .report.chart import chart
from .report.results import Finding, Note, Results, markdown, this_machine
from .timing import Failure, write_bytecode


class Contest(NamedTuple):
    run: Callable[[ShapeFiles, RunSettings], Iterator[Finding]]
    usual: Collection[str] = ()  # the shapes that it takes unasked; all, if none
    possible: Collection[str] = ()  # those that --shapes may give it; likewise


ONE_TABLE = ("flat", "attributes", "text")
CORE = [shape.name for shape in SHAPES if shape.is_core]
SMALL_DOCUMENTS = (*CORE, "camt053", "pain001", "ubl")
CONTESTS = {
    "arrow": Contest(xml.arrow),
    "rows": Contest(xml.rows),
    "documents": Contest(documents.documents, SMALL_DOCUMENTS, SMALL_DOCUMENTS),
    "strict": Contest(xml.strict),
    "validate": Contest(validate),
    "strict-arrow": Contest(xml.strict_arrow),
    "load": Contest(xml.load),
    "drafting": Contest(drafting),
    "first-load": Contest(first_load, ("flat",)),
    "digests": Contest(digests, CORE),
    "memory": Contest(overheads.memory, ("flat", ONE_PARENT.name)),
    "others": Contest(other_libraries.others, ONE_TABLE, ONE_TABLE),
    "frames": Contest(frames, ONE_TABLE, ONE_TABLE),
    "databases": Contest(databases.databases, ONE_TABLE, ONE_TABLE),
    "merging": Contest(merging, ("flat",), ("flat",)),
    "spark": Contest(spark, ("flat",), ONE_TABLE),
    "text": Contest(text, ("flat",), ("flat",)),
    "json": Contest(json_contest, ("nested",), ("nested",)),
    "records": Contest(records, ("nested",), ("nested",)),
    "writing": Contest(writing, ("nested",), ("nested",)),
    "writing-memory": Contest(writing_memory, ("nested",), ("nested",)),
    "repair": Contest(overheads.repair, CORE),
    "overheads": Contest(overheads.overheads, ("flat",), CORE),
}
FILE = click.Path(dir_okay=False, path_type=Path)


def chosen(option: str, given: str | None, known: Collection[str]) -> list[str]:
    names = given.split(",") if given else []
    for name in names:
        if name not in known:
            raise click.UsageError(f"{option}: {name!r} is none of {', '.join(known)}")
    return names


def known_shapes(corpus: Path | None) -> dict[str, Shape]:
    real = corpus_shapes(corpus) if corpus else ()
    for shape in real:
        if not shape.document.is_file():
            raise click.UsageError(f"--corpus: {shape.document} is missing")
    return {shape.name: shape for shape in (*SHAPES, ONE_PARENT, *real)}


@click.command(context_settings={"show_default": True})
@click.option(
    "--size",
    type=click.FloatRange(0, min_open=True),
    default=100,
    metavar="MB",
    help="Of an input. Some contests read a multiple of it.",
)
@click.option(
    "--shapes",
    "shape_names",
    metavar="A,B",
    help=f"Of {', '.join(known_shapes(None))}, and the corpus's.",
)
@click.option("--contests", "contest_names", metavar="A,B", help="Default: all.")
@click.option(
    "--repeat",
    type=click.IntRange(1),
    default=3,
    metavar="N",
    help="The best of N runs counts.",
)
@click.option(
    "--corpus",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Adds the real documents that benchmarks/inputs/corpus.py names.",
)
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/benchmarks",
    help="Keeps each shape's inputs, XSD and descriptor.",
)
@click.option("--json", "json_file", type=FILE, help="Also write the figures here.")
@click.option("--chart", "chart_file", type=FILE, help="Draw the ratios, as SVG.")
def main(
    size: float,
    shape_names: str | None,
    contest_names: str | None,
    repeat: int,
    corpus: Path | None,
    work: Path,
    json_file: Path | None,
    chart_file: Path | None,
) -> None:
    """Time rowmill and its peers, and print the figures as Markdown.

    The exit status is 1 if rows disagree or a parser fails. A missed target is only marked.

    \b
    Contest    Reads        Measures
    arrow      size         to_arrow against xml2arrow
    rows       size         a generated module and its machine, against lxml and pygixml
    documents  size / 20    read() of 2 to 20 kB a call, against lxml.fromstring
    strict     size         the same, both validating; xmlschema at size / 20
    strict-arrow size       strict to_arrow against plain
    validate   size         whole processes, against xmllint; xmlschema at size / 20
    load       size * 10    whole processes to Parquet, against xml2arrow
    drafting   size * 0.3   load with no descriptor, against load with the one that it drafts
    first-load size         load with no compiled kernels, against load on the patterns
    digests    size * 10    the time of hashing the input, as a share of load's
    memory     size * 20    peak memory of load and of a generated module
    others     size / 10    pandas, xmltodict and xsdata; xml2db at size / 2
    frames     size         read_table against pandas.read_xml, and its peak memory
    databases  size * 2     whole processes to DuckDB and PostgreSQL, against xml2db
    merging                 10,000 records into size * 50,000, and against dlt
    spark      size * 10    on a warm local Spark, against its own XML reader
    text       size / 2     CSV against pyarrow and csv, RIS against rispy; ofxparse at size / 50
    json       size / 2     JSON Lines against pyarrow; pandas.json_normalize at size / 5
    records    size         nested forms against flat tables; records() and xsdata at size / 10
    writing    size         a generated write() against lxml.etree.xmlfile
    writing-memory          peak memory of rowmill write, for size * 200,000 rows
    repair     size         repair=True on a clean file, against the plain reading
    overheads  size * 10    declined records, growth and start-up
    """
    shapes = known_shapes(corpus)
    asked = chosen("--shapes", shape_names, shapes)
    everyday = [name for name in shapes if name != ONE_PARENT.name]
    options = {
        "size": f"{size:g}",
        "repeat": repeat,
        "shapes": shape_names,
        "contests": contest_names,
        "corpus": corpus and "DIR",
    }
    flags = " ".join(f"--{name} {value}" for name, value in options.items() if value)
    write_bytecode()
    results = Results(f"python -m benchmarks {flags}", this_machine())
    for title in chosen("--contests", contest_names, CONTESTS) or CONTESTS:
        contest = CONTESTS[title]
        usual = [name for name in contest.usual if name in shapes]
        for name in asked or usual or everyday:
            if contest.possible and name not in contest.possible:
                results.add(Note(f"{title} takes only {', '.join(contest.possible)}."))
                continue
            click.echo(f"{title}: {name}", err=True)
            try:
                with closing(ShapeFiles(shapes[name], work)) as case:
                    for finding in contest.run(case, RunSettings(size, repeat)):
                        results.add(finding)
            except Exception as error:  # the other figures are still worth having
                if not isinstance(error, Failure):
                    traceback.print_exc()
                results.failures.append(f"{title}, {name}: {error}")
    click.echo(markdown(results), nl=False)
    if json_file:
        saved(json_file, json.dumps(asdict(results), indent=2) + "\n")
    if chart_file:
        saved(chart_file, chart(results))
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
