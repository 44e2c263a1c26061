"""`rowmill validate`: every violation of a schema, printed as it is found."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator

import click

from ..compiler.options import CompileOptions
from ..diagnostics import Report
from ..runtime.errors import ParseError
from .check import annotation
from .help import GroupedCommand
from .options import with_compile_options
from .output import (
    StandardOutput,
    counted,
    printable,
    say,
    show_diagnostics,
    show_notices,
)

NOT_FOR_VALIDATE = "descriptor samples root record_unit row columns names strict table_prefix predicates"


@click.command(cls=GroupedCommand)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@with_compile_options(without=NOT_FOR_VALIDATE)
@click.option(
    "--format",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="For people (the default), for programs, or as annotations in GitHub Actions.",
)
def validate(options: CompileOptions, inputs: tuple[str, ...], format: str) -> None:
    """List every place where XML breaks its schema.

    It needs -s, and no descriptor. The status is 1 if there is a violation.
    """
    from ..arrow.lanes import error_finding_driver
    from ..compiler.error_finders import error_finder_for

    if not options.schema:
        raise click.UsageError("give the schema with -s")
    report = Report()
    finder = error_finder_for(options, report)
    show_diagnostics(report.diagnostics)
    keywords = options.read_options._asdict()
    keywords["notices"] = lambda notice: show_notices([notice])
    count = 0

    def errors() -> Iterator[ParseError]:
        nonlocal count
        for error in finder.errors(inputs, keywords, error_finding_driver):
            count += 1
            yield error

    output = StandardOutput()
    for text in PRINTERS[format](errors()):
        output.write(text.encode(errors="backslashreplace"))
    if format == "text":
        say(f"invalid: {counted(count, 'violation')}" if count else "valid")
    sys.exit(count > 0)


def as_text(errors: Iterable[ParseError]) -> Iterator[str]:
    return (f"{printable(str(error))}\n" for error in errors)


def as_json(errors: Iterable[ParseError]) -> Iterator[str]:
    """An array with an object on each line."""
    separator = "\n"
    yield "["
    for error in errors:
        where = {"source": error.source, "line": error.line, "path": error.path}
        yield f"{separator}  {json.dumps({**where, 'reason': error.reason_and_hint})}"
        separator = ",\n"
    yield "]\n" if separator == "\n" else "\n]\n"


def as_annotations(errors: Iterable[ParseError]) -> Iterator[str]:
    from ..analysis.sample_errors import diagnostic_of

    return (f"{printable(annotation(diagnostic_of(error)))}\n" for error in errors)


PRINTERS = {"text": as_text, "json": as_json, "github": as_annotations}
