"""`rowmill init`: a descriptor to start from."""

from dataclasses import replace

import click

from ..compiler.options import CompileOptions
from ..runtime.outputs.folders import IfExists
from .cell_options import documents_of, with_cell_options
from .options import (
    SamplingCommand,
    compiler_for,
    if_exists_option,
    output_option,
    with_compile_options,
)
from .output import show_diagnostics, write_files


@click.command(cls=SamplingCommand)
@with_compile_options(without="descriptor strict table_prefix")
@with_cell_options
@output_option
@if_exists_option
def init(
    options: CompileOptions,
    output: str | None,
    if_exists: IfExists,
    **cells: str | None,
) -> None:
    """Draft a descriptor that names every table and column, to edit and commit."""
    samples = documents_of(options.samples or (), **cells)
    compiler = compiler_for(replace(options, samples=samples))
    descriptor, plan = compiler.compile()
    show_diagnostics(plan.diagnostics)
    write_files(output, compiler.format.text(descriptor), if_exists)
