"""`--cells`, and the options that go with it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from .options import Command

if TYPE_CHECKING:
    from ..runtime.inputs.plain import Source

CELL_OPTIONS = (
    click.option(
        "--cells",
        metavar="COLUMN",
        help="The documents are in this column of Parquet, CSV or JSON Lines.",
    ),
    click.option(
        "--cell-name",
        metavar="COLUMN",
        help='The column that names them, for META="file" and in errors.',
    ),
    click.option(
        "--query",
        metavar="SQL",
        help="The cells come from SQLite, DuckDB or a postgresql:// URL.",
    ),
)


def with_cell_options(command: Command) -> Command:
    for option in reversed(CELL_OPTIONS):
        command = option(command)
    return command


def documents_of(
    source: Source, cells: str | None, cell_name: str | None, query: str | None
) -> Source:
    """The source itself, or the documents in the column that these options name."""
    if cells is not None:
        from ..loading.cells import stored_cells

        return stored_cells(source, cells, cell_name, query)
    if cell_name is not None or query is not None:
        raise click.UsageError(f"{'--query' if query else '--cell-name'} needs --cells")
    return source
