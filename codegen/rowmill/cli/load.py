"""`rowmill load`: inputs into a destination."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from ..destinations import OUTPUT_FORMATS
from ..destinations.urls import shown
from ..loading.options import CHOICES, COMPRESSIONS, LoadOptions
from .cell_options import with_cell_options
from .help import GroupedCommand
from .libraries import settle_libraries, without_pandas
from .options import with_compile_options
from .output import show_diagnostics

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions

inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)


@click.command(cls=GroupedCommand)
@inputs_argument
@with_compile_options()
@with_cell_options
@click.option(
    "-o",
    "--output",
    metavar="DEST",
    required=True,
    help="A folder, a file such as x.parquet or x.sqlite, or a postgresql:// or s3:// URL.",
)
@click.option("--format", type=click.Choice(OUTPUT_FORMATS), help="Default: parquet.")
@click.option(
    "--nested", is_flag=True, help="Store child tables as lists in their parents' rows."
)
@click.option(
    "--compression",
    type=click.Choice(COMPRESSIONS),
    help="Of Parquet. Default: snappy, or in an append that of the stored file.",
)
@click.option(
    "--if-exists",
    type=click.Choice(CHOICES["if_exists"]),
    default="fail",
    show_default=True,
    help="What to do when a table is already there.",
)
@click.option(
    "--reload", is_flag=True, help="Load also the inputs that are stored already."
)
@click.option("--allow-empty", is_flag=True, help="Having no input is no error.")
@click.option(
    "--formulas",
    type=click.Choice(CHOICES["formulas"]),
    default="mark",
    show_default=True,
    help="In CSV, put a ' before text that a spreadsheet would run.",
)
@click.option(
    "--rejects", metavar="FILE", help="Set bad records aside here, and go on."
)
@click.option(
    "--reject-files", is_flag=True, help="Set the whole file of a bad record aside."
)
@click.option(
    "--max-rejects", metavar="N|N%", help="With more rejects than this, store nothing."
)
@click.option(
    "--summary", metavar="FILE", help="Write the result as JSON; - is standard output."
)
@click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Default: all cores."
)
@click.option(
    "--engine",
    type=click.Choice(CHOICES["engine"]),
    default="auto",
    help="The lane to try first. The rows are the same.",
)
@click.option("--spark", metavar="MASTER", help="Run on Spark, as in 'local[8]'.")
@click.option(
    "--split-bytes",
    type=click.IntRange(min=0),
    metavar="N",
    help="Input for one Spark task; 0 is a file each. Default: 128 MiB.",
)
def load(job: CompileOptions, inputs: tuple[str, ...], **given: Any) -> None:
    """Read files, folders, archives or - (standard input), and store their tables."""
    options = LoadOptions(**given)
    settle_libraries()
    from ..compiler.compiler import Compiler
    from ..running import run_load
    from .progress import ProgressBar, show_summary

    compiler = Compiler(job, is_for_one_load=True)
    may_need_pandas = options.spark or job.predicates
    with (
        nullcontext() if may_need_pandas else without_pandas(),
        ProgressBar() as progress,
    ):
        summary = run_load(compiler, inputs, options, progress)
    show_diagnostics(summary.diagnostics)
    show_summary(summary, shown(options.output), progress)
    sys.exit(3 if summary.rejected else 0)
