"""`rowmill report`: the tables, for people to look at."""

import os

import click

from ..compiler.options import CompileOptions
from ..diagnostics import CompileError
from ..runtime.outputs.folders import IfExists
from .options import (
    SamplingCommand,
    if_exists_option,
    output_option,
    require_something,
    with_compile_options,
)
from .output import show_diagnostics, write_files

MERMAID_EXTENSIONS = (".mmd", ".mermaid")


@click.command(cls=SamplingCommand)
@with_compile_options(without="strict")
@output_option
@click.option(
    "--format",
    type=click.Choice(["html", "mermaid"]),
    help="Default: html, or mermaid for a FILE named *.mmd.",
)
@if_exists_option
def report(
    options: CompileOptions, output: str | None, format: str | None, if_exists: IfExists
) -> None:
    """Draw the tables, with each column's source, type and documentation."""
    from ..analysis.checking import check_parser
    from ..analysis.report.mermaid import diagram
    from ..analysis.report.page import page

    require_something(options)
    checked = check_parser(options)
    warnings = [found for found in checked.diagnostics if found.severity != "note"]
    if checked.plan is None:
        raise CompileError(warnings)
    show_diagnostics(warnings)
    is_named_mermaid = (output or "").endswith(MERMAID_EXTENSIONS)
    if format == "mermaid" or (not format and is_named_mermaid):
        text = diagram(checked.plan)
    else:
        files = [
            os.path.basename(f) for f in (options.descriptor, *options.schema) if f
        ]
        text = page(checked.plan, checked.schema, files, warnings)
    write_files(output, text, if_exists)
