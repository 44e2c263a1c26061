"""The subcommand that writes XML."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..compiler.options import CompileOptions
from ..runtime.errors import WriteError
from ..runtime.outputs.folders import IfExists, writing_to
from ..runtime.outputs.formulas import Formulas
from .help import GroupedCommand
from .options import compiler_for, if_exists_option, output_option, with_compile_options
from .output import StandardOutput, counted, say, show_diagnostics, show_notices

if TYPE_CHECKING:
    from ..runtime.writing.input_rows import ColumnBatch


def settings_in(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals or column.casefold() in settings:
            raise click.BadParameter(
                f"{pair!r}: give each column once, as COLUMN=VALUE"
            )
        settings[column.casefold()] = value
    return settings


@click.command(cls=GroupedCommand)
@click.argument("source", metavar="INPUT")
@with_compile_options(without="strict encoding repair predicates")
@output_option
@click.option(
    "--query",
    metavar="SQL",
    help="INPUT is a SQLite or DuckDB file, or a postgresql:// URL.",
)
@click.option(
    "--set",
    "settings",
    metavar="COLUMN=VALUE",
    multiple=True,
    callback=settings_in,
    help="Fills a column that the input lacks.",
)
@click.option(
    "--format",
    type=click.Choice(["csv", "jsonl", "parquet"]),
    help="Of INPUT. Default: by its name.",
)
@click.option(
    "--input-encoding",
    default="utf-8",
    show_default=True,
    help="Of CSV and JSON Lines.",
)
@click.option(
    "--formulas",
    type=click.Choice(["mark", "keep"]),
    default="mark",
    show_default=True,
    help="As given to `load`: mark takes the ' off a formula in CSV.",
)
@click.option("--decimal-comma", is_flag=True, help="The input writes 1.5 as 1,5.")
@click.option("--encoding", default="utf-8", show_default=True, help="Of the XML.")
@click.option("--compact", is_flag=True, help="No line ends or indentation.")
@if_exists_option
def write(
    options: CompileOptions,
    source: str,
    output: str | None,
    query: str | None,
    settings: dict[str, str],
    format: str | None,
    input_encoding: str,
    formulas: Formulas,
    decimal_comma: bool,
    encoding: str,
    compact: bool,
    if_exists: IfExists,
) -> None:
    """Write nested XML from flat rows, or from the tables that `load` made."""
    from ..destinations.urls import refuse_connection_string
    from ..runtime.writing.writer import DocumentWriter
    from ..writer.queries import engine_of, query_batches, stored_tables
    from ..writer.row_files import RowFiles

    refuse_connection_string(output or "")
    is_flat = query is not None or not (os.path.isdir(source) or engine_of(source))
    write_plan, diagnostics = compiler_for(options).write_plan(is_flat)
    show_diagnostics(diagnostics)
    writer = DocumentWriter(
        write_plan, encoding, not compact, settings, True, if_exists, decimal_comma
    )
    out = StandardOutput() if output in (None, "-") else Path(output or "")
    files, sizes = RowFiles(format, input_encoding, formulas), []

    def counting(batches: Iterable[ColumnBatch]) -> Iterator[ColumnBatch]:
        for batch in batches:
            sizes.append(len(next(iter(batch.values()), ())))
            yield batch

    def write_tables(tables: Mapping[str, Iterable[ColumnBatch]]) -> None:
        writer.tables({name: counting(rows) for name, rows in tables.items()}, out)

    with writing_to("the document, or its temporary files"):
        if query is not None:
            writer.flat(counting(query_batches(source, query)), out)
        elif is_flat:
            writer.flat(counting(files.batches(Path(source))), out)
        elif os.path.isdir(source):
            write_tables(files.tables(Path(source), list(write_plan.tables)))
        else:
            try:
                write_tables(stored_tables(source, write_plan.tables))
            except WriteError as error:
                if error.row:
                    raise
                hint = "unless these are the tables that `load` made, give --query"
                raise WriteError(f"{error}; {hint}") from None
    if count := files.unmarked.total():
        taken = (
            f"a ' was taken off {counted(count, 'cell')} that `load` would have marked"
        )
        show_notices([f"{taken} as a formula; --formulas keep leaves it there"])
    if isinstance(out, Path):
        say(f"wrote {counted(sum(sizes), 'row')} to {output}")
