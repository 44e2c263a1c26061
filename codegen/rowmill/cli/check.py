"""`rowmill check`: diagnostics for people, for programs and for GitHub's annotations."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..compiler.options import CompileOptions
from ..diagnostics import Diagnostic
from .options import SamplingCommand, with_compile_options
from .output import counted, printable, say, show_diagnostics
from .project_option import project_for, project_option

if TYPE_CHECKING:
    from ..plan import Plan

LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
IN_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_PROPERTY = IN_TEXT | str.maketrans({":": "%3A", ",": "%2C"})


@click.command(cls=SamplingCommand)
@with_compile_options()
@click.option(
    "--format",
    type=click.Choice(["text", "json", "github"]),
    help="For people (the default), for programs, or as annotations in GitHub Actions.",
)
@click.option("--deny-warnings", is_flag=True, help="Exit 1 on a warning, too.")
@click.option("--coverage", is_flag=True, help="List the data that no column takes.")
@click.option("--writer", is_flag=True, help="Check that it can write, too.")
@project_option
def check(
    options: CompileOptions,
    format: str | None,
    deny_warnings: bool,
    coverage: bool,
    writer: bool,
    pyproject: Path | None,
) -> None:
    """Check a descriptor against its schema, reading no data.

    With no descriptor, say which record units suit the schema. With no schema
    either, check every parser under [tool.rowmill] in pyproject.toml.
    """
    from ..analysis.sample_errors import check_with_samples
    from ..plan.model import JsonSplitting, XmlSplitting
    from ..project.settings import ProjectParser

    given = ProjectParser(options)
    project = project_for(given, pyproject, needs_outputs=False)
    format = format or project.format
    found: list[Diagnostic] = []
    has_failed = False
    for parser in project.parsers:
        checked = check_with_samples(
            parser.options, coverage or parser.coverage, writer or parser.writer
        )
        found += checked.diagnostics
        warnings = sum(each.severity == "warning" for each in checked.diagnostics)
        is_denied = (deny_warnings or parser.deny_warnings) and warnings > 0
        has_errors = any(each.severity == "error" for each in checked.diagnostics)
        has_failed |= has_errors or is_denied
        if format == "text":
            show(checked.diagnostics, format)
        if format == "text" and checked.plan and not has_errors:
            schemas = ", ".join(map(str, parser.options.schema))
            name = parser.output or parser.options.descriptor or schemas
            label = f"{name}: " if name and parser is not given else ""
            verdict = "denied" if is_denied else "ok"
            say(f"{label}{verdict}: {summary(checked.plan, warnings)}")
            if (
                isinstance(checked.plan.splitting, XmlSplitting | JsonSplitting)
                and parser.options.has_unchecked_paths
            ):
                say("its paths are not checked without a schema or --sample")
    if format != "text":
        show(found, format)
    sys.exit(has_failed)


def summary(plan: Plan, warnings: int) -> str:
    columns = sum(len(table.columns) for table in plan.tables)
    text = f"{counted(len(plan.tables), 'table')}, {counted(columns, 'column')}"
    return f"{text}, {counted(warnings, 'warning')}" if warnings else text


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
