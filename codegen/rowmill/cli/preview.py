"""`rowmill preview`: the first rows of each table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from .cell_options import documents_of, with_cell_options
from .help import GroupedCommand
from .load import inputs_argument
from .options import with_compile_options
from .output import show_diagnostics

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions


@click.command(cls=GroupedCommand)
@inputs_argument
@with_compile_options()
@with_cell_options
@click.option(
    "-n",
    "--rows",
    "count",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    help="Of each table.",
)
def preview(
    job: CompileOptions, inputs: tuple[str, ...], count: int, **cells: str | None
) -> None:
    """Show the first rows of each table."""
    from ..compiler.compiler import Compiler
    from ..loading.preview import first_rows
    from .preview_rows import show_rows

    found = first_rows(Compiler(job), documents_of(inputs, **cells), count)
    show_diagnostics(found.diagnostics)
    show_rows(found)
