"""`rowmill diff`: what a new version of a schema does to a descriptor."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..compiler.options import CompileOptions
from .help import GroupedCommand
from .options import COMPILE_OPTIONS
from .output import counted, printable, say

if TYPE_CHECKING:
    from ..project.settings import ProjectParser

NO_DESCRIPTOR = (
    "give a descriptor (-d), or list it with its schema under [tool.rowmill] in"
    " pyproject.toml; `rowmill init` drafts one"
)
schema_dirs_option = COMPILE_OPTIONS["schema_dirs"]
table_prefix_option = COMPILE_OPTIONS["table_prefix"]


@click.command(cls=GroupedCommand)
@click.argument("old", metavar="OLD.xsd")
@click.argument("new", metavar="NEW.xsd")
@click.option(
    "-d",
    "--descriptor",
    metavar="FILE",
    help="The tables and columns. Default: those that [tool.rowmill] has for this schema.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="The parser is strict, so it refuses what only NEW.xsd allows.",
)
@click.option(
    "--writer",
    is_flag=True,
    help="XML is written too, so it must not be what only OLD.xsd allows.",
)
@schema_dirs_option
@table_prefix_option
@click.option("--all", "shows_all", is_flag=True, help="List harmless changes too.")
@click.option(
    "--format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="For people (the default), or for programs.",
)
@click.option(
    "--project",
    "pyproject",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="A pyproject.toml that lists parsers. With no -d: the nearest.",
)
def diff(
    old: str,
    new: str,
    descriptor: str | None,
    strict: bool,
    writer: bool,
    schema_dirs: tuple[str, ...],
    table_prefix: str,
    shows_all: bool,
    format: str,
    pyproject: Path | None,
) -> None:
    """Say which columns and tables a new schema breaks or alters.

    Exits 1 if there is one.
    """
    from ..analysis.changes import schema_changes
    from ..project.settings import ProjectParser

    if descriptor and pyproject:
        raise click.UsageError("with --project, the descriptor goes in that file")
    given = [ProjectParser(CompileOptions(descriptor=descriptor))]
    parsers = given if descriptor else parsers_for(old, new, pyproject)
    objects: list[dict[str, object]] = []
    has_failed = False
    for parser in parsers:
        own = replace(
            parser.options,
            samples=None,
            strict=strict or parser.options.strict,
            schema_dirs=(*schema_dirs, *parser.options.schema_dirs),
            table_prefix=table_prefix or parser.options.table_prefix,
        )
        changes = schema_changes(own, old, new, writer or parser.writer)
        serious = [change for change in changes if change.effect.is_serious]
        shown = changes if shows_all else serious
        has_failed |= bool(serious)
        objects += ({"descriptor": own.descriptor, **asdict(each)} for each in shown)
        if format == "text":
            for change in shown:
                click.echo(printable(str(change)))
            label = "" if descriptor else f"{own.descriptor}: "
            say(label + verdict(len(serious), len(changes) - len(serious), shows_all))
    if format == "json":
        click.echo(json.dumps(objects, indent=2))
    sys.exit(has_failed)


def verdict(serious: int, harmless: int, shows_all: bool) -> str:
    if not harmless:
        return counted(serious, "finding") if serious else "no changes"
    found = counted(serious, "finding") if serious else "nothing breaks"
    hint = "" if shows_all else ", which --all lists"
    return f"{found}; {counted(harmless, 'other change')}{hint}"


def parsers_for(old: str, new: str, pyproject: Path | None) -> list[ProjectParser]:
    """The project's parsers for either schema; or else its only one with any schema."""
    from ..project.settings import nearest_pyproject, read_project

    file = pyproject or nearest_pyproject()
    project = read_project(file, needs_outputs=False) if file else None
    parsers = [
        parser
        for parser in (project.parsers if project else ())
        if parser.options.schema and parser.options.descriptor
    ]
    if not parsers:
        raise click.UsageError(NO_DESCRIPTOR)
    compared = {Path(old).resolve(), Path(new).resolve()}
    own = [
        parser
        for parser in parsers
        if any(Path(schema).resolve() in compared for schema in parser.options.schema)
    ]
    if not own and len({parser.options.schema for parser in parsers}) > 1:
        message = f"no parser in {file} has {old} or {new} as its schema"
        raise click.UsageError(f"{message}: give a descriptor (-d)")
    return own or parsers
