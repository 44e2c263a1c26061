"""`rowmill ddl`: the tables that `load` would make, as SQL."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..extras import require
from ..runtime.outputs.folders import IfExists
from .options import (
    SamplingCommand,
    compiler_for,
    if_exists_option,
    output_option,
    with_compile_options,
)
from .output import show_diagnostics, show_notices, write_files

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions


@click.command(cls=SamplingCommand)
@with_compile_options(without="strict")
@click.option(
    "--dialect", type=click.Choice(["sqlite", "duckdb", "postgresql"]), required=True
)
@output_option
@if_exists_option
def ddl(
    options: CompileOptions, dialect: str, output: str | None, if_exists: IfExists
) -> None:
    """Print the SQL that creates the tables, as `load` would."""
    require("load", "pyarrow", "numba")
    from ..api import Parser
    from ..destinations.databases.dialects import DIALECTS
    from ..destinations.databases.sql import Statements, changes

    parser = Parser(compiler_for(options))
    show_diagnostics(parser.diagnostics)
    schemas = {name: rows.schema for name, rows in parser.to_arrow([]).items()}
    statements = Statements(DIALECTS[dialect])
    layout = statements.lay_out((parser.TABLES[n], s) for n, s in schemas.items())
    absent = (name for name in parser.TABLES if name not in schemas)
    show_notices(f"{n} is left out, since the data names its tables" for n in absent)
    for table in layout:
        show_notices(changes(table, schemas[table.table.name], statements.dialect))
    write_files(output, statements.script(layout), if_exists)
