"""`rowmill load`: inputs into a destination."""

from __future__ import annotations

import atexit
import gc
import os
import platform
import sys
from typing import TYPE_CHECKING, Any

import click

from ..destinations import OUTPUT_FORMATS, shown
from ..extras import require
from .options import with_compile_options
from .output import show_diagnostics
from .spark import load_on_spark

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions

inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)


def settle_libraries() -> None:
    """Process-wide choices, which a command may make and a library may not."""
    atexit.register(gc.freeze)  # or Python would search their objects for cycles
    # numpy would start threads for linear algebra, which spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's usual allocator holds on to a third more memory. Not all builds have jemalloc.
    has_jemalloc = (sys.platform, platform.machine()) == ("linux", "x86_64")
    pool = "jemalloc" if has_jemalloc else "system"
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", pool)


@click.command()
@inputs_argument
@with_compile_options()
@click.option(
    "-o",
    "--output",
    metavar="DEST",
    required=True,
    help="A folder, a .sqlite, .duckdb or .xlsx file, or a postgresql:// URL.",
)
@click.option("--format", type=click.Choice(OUTPUT_FORMATS), help="Default: parquet.")
@click.option(
    "--if-exists",
    type=click.Choice(["fail", "replace", "append"]),
    default="fail",
    show_default=True,
    help="What to do when a table is already there.",
)
@click.option(
    "--reload", is_flag=True, help="Append also the inputs that are stored already."
)
@click.option(
    "--formulas",
    type=click.Choice(["mark", "keep"]),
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
    "--threads", type=click.IntRange(min=1), metavar="N", help="Default: all cores."
)
@click.option(
    "--engine",
    type=click.Choice(["auto", "machine", "patterns", "scanner"]),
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
def load(
    job: CompileOptions,
    inputs: tuple[str, ...],
    reject_files: bool,
    threads: int | None,
    engine: str,
    spark: str | None,
    split_bytes: int | None,
    **storing: Any,
) -> None:
    """Read files, folders, archives or - (standard input), and store their tables."""
    output, if_exists = storing["output"], storing["if_exists"]
    if reject_files and not storing["rejects"]:
        raise click.UsageError("--reject-files needs --rejects FILE")
    if spark:
        return load_on_spark(job, inputs, output, if_exists, spark, split_bytes)
    if split_bytes is not None:
        raise click.UsageError("--split-bytes needs --spark MASTER")
    require("load", "pyarrow", "numba")
    settle_libraries()
    from ..arrow.stream import usable_cores
    from ..compiler.compiler import Compiler
    from ..loading.storing import load_into
    from ..loading.target import LoadTarget
    from .progress import ProgressBar, show_summary

    compiler, threads = Compiler(job).read(), threads or usable_cores()
    options = job.read_options._replace(engine=engine, reject_files=reject_files)
    target = LoadTarget(**storing)
    with ProgressBar() as progress:
        summary, set_aside = load_into(
            target, compiler, inputs, options, progress, threads
        )
    show_diagnostics(summary.diagnostics)
    show_summary(summary, shown(output), progress, set_aside)
    sys.exit(3 if set_aside and set_aside.count else 0)
