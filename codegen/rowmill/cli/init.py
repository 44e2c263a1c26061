"""`rowmill init`: a descriptor to start from."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..runtime.outputs.folders import IfExists
from .options import (
    SamplingCommand,
    compiler_for,
    if_exists_option,
    output_option,
    with_compile_options,
)
from .output import show_diagnostics, write_files

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions


@click.command(cls=SamplingCommand)
@with_compile_options(without="descriptor strict table_prefix")
@output_option
@if_exists_option
def init(options: CompileOptions, output: str | None, if_exists: IfExists) -> None:
    """Draft a descriptor, fully spelled out, to edit and commit."""
    compiler = compiler_for(options)
    descriptor, plan = compiler.compile()
    show_diagnostics(plan.diagnostics)
    write_files(output, compiler.format.text(descriptor), if_exists)
