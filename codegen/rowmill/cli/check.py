"""`rowmill check`: diagnostics for people, for programs and for GitHub's annotations."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from ..diagnostics import Diagnostic
from .build import require_something
from .options import SamplingCommand, job_options
from .output import counted, printable, say, show_diagnostics

if TYPE_CHECKING:
    from ..compiler import Job

LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
IN_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_PROPERTY = IN_TEXT | str.maketrans({":": "%3A", ",": "%2C"})


@click.command(cls=SamplingCommand)
@job_options(strict=True)
@click.option(
    "--format",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    show_default=True,
    help="For people, for programs, or as annotations in GitHub Actions.",
)
@click.option("--deny-warnings", is_flag=True, help="Exit 1 on a warning, too.")
@click.option("--coverage", is_flag=True, help="List the data that no column takes.")
@click.option("--writer", is_flag=True, help="Check that it can write, too.")
def check(
    job: Job, format: str, deny_warnings: bool, coverage: bool, writer: bool
) -> None:
    """Check a descriptor against its schema, reading no data.

    With no descriptor, say which record units suit the schema.
    """
    from ..checking import check_job

    require_something(job)
    checked = check_job(job, coverage, writer)
    show(checked.diagnostics, format)
    warnings = sum(found.severity == "warning" for found in checked.diagnostics)
    is_denied = deny_warnings and warnings > 0
    if checked.plan and format == "text":
        tables = checked.plan.tables
        counts = [
            counted(len(tables), "table"),
            counted(sum(len(table.columns) for table in tables), "column"),
            *[counted(warnings, "warning")] * bool(warnings),
        ]
        say(f"{'denied' if is_denied else 'ok'}: {', '.join(counts)}")
    sys.exit(checked.plan is None or is_denied)


def show(diagnostics: Sequence[Diagnostic], format: str) -> None:
    if format == "json":
        click.echo(json.dumps([asdict(found) for found in diagnostics], indent=2))
        return
    for found in diagnostics:
        if format == "github":
            click.echo(printable(annotation(found)))
        elif found.severity == "note":
            click.echo(printable(str(found)))
        else:
            show_diagnostics([found])


def annotation(found: Diagnostic) -> str:
    """A workflow command, which GitHub shows at that line of a pull request."""
    file, line = (found.place.file, found.place.line) if found.place else ("", 0)
    properties = ",".join(
        f"{name}={str(value).translate(IN_PROPERTY)}"
        for name, value in {"file": file, "line": line, "title": found.code}.items()
        if value
    )
    text = "\n".join([found.message, *found.notes])
    return f"::{LEVELS[found.severity]} {properties}::{text.translate(IN_TEXT)}"
