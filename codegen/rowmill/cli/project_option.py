"""What `generate` and `check` work on: the command line's parser, or a project's."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import NOTHING_GIVEN

if TYPE_CHECKING:
    from ..project.settings import Project, ProjectParser

project_option = click.option(
    "--project",
    "pyproject",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="A pyproject.toml that lists parsers. With no -s, -d or --sample: the nearest.",
)


def project_for(
    given: ProjectParser, pyproject: Path | None, needs_outputs: bool
) -> Project:
    from ..compiler.options import CompileOptions
    from ..project.settings import (
        Project,
        ProjectParser,
        nearest_pyproject,
        read_project,
    )

    options = given.options
    unsampled = replace(options, samples=options.samples or None)  # click gives ()
    is_bare = replace(given, options=unsampled) == ProjectParser(CompileOptions())
    if pyproject and not is_bare:
        raise click.UsageError("with --project, a parser's options go in that file")
    if options.schema or options.descriptor or options.samples:
        return Project((given,))
    file = pyproject or nearest_pyproject()
    project = read_project(file, needs_outputs) if file and is_bare else None
    if project is None and pyproject:
        raise click.UsageError(f"{pyproject} has no [tool.rowmill]")
    if project is None:
        raise click.UsageError(
            f"{NOTHING_GIVEN}; or list parsers, with their options,"
            " under [tool.rowmill] in pyproject.toml"
        )
    return project
