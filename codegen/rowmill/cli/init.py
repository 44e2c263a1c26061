"""`rowmill init`: a descriptor to start from."""

import click

from ..compiler.options import CompileOptions
from ..runtime.outputs.folders import IfExists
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
@output_option
@if_exists_option
def init(options: CompileOptions, output: str | None, if_exists: IfExists) -> None:
    """Draft a descriptor that names every table and column, to edit and commit."""
    compiler = compiler_for(options)
    descriptor, plan = compiler.compile()
    show_diagnostics(plan.diagnostics)
    write_files(output, compiler.format.text(descriptor), if_exists)
