"""`preview`: the first rows of each table, from the start of the input alone."""

from dataclasses import dataclass
from typing import Any

from .compiler import Compiler
from .diagnostics import Diagnostic
from .parser import program_of
from .rereading import rereadable
from .runtime.reading import Pace, Reading
from .runtime.sources import Source, inputs
from .runtime.tables import Table
from .runtime.vectors import ListVectors

START = 1 << 19  # bytes


@dataclass(frozen=True)
class Preview:
    tables: list[tuple[Table, list[tuple[Any, ...]]]]
    is_whole: bool  # whether all the input was read
    diagnostics: tuple[Diagnostic, ...]


def first_rows(compiler: Compiler, source: Source, count: int) -> Preview:
    options, seen = compiler.job.options, None
    with rereadable(source) as again:
        compiler.choose_format(again)
        extensions = compiler.format.extensions
        if compiler.wants_sample:
            seen = compiler.format.sample(
                inputs(again.from_start(), extensions), options, 2 * START
            )
            if seen.complete:
                compiler.try_types(inputs(again.from_start(), extensions), seen)
        plan = compiler.plan(seen)
        program = program_of(plan)
        splitter = program.splitter(options)
        pace = Pace(patience=START)
        reading = Reading(
            program.recipes, program.needs, splitter, ListVectors(), options, pace
        )
        tables: dict[str, tuple[Table, list[tuple[Any, ...]]]] = {}
        is_whole = True
        for table, columns, _ in reading.batches(
            inputs(again.from_start(), extensions)
        ):
            rows = tables.setdefault(table.name, (table, []))[1]
            rows += zip(
                *(column[: count - len(rows)] for column in columns), strict=True
            )
            if (
                splitter.consumed > START
                and table.row is list(program.tables.values())[-1].row
            ):
                is_whole = False
                break
    return Preview(list(tables.values()), is_whole, plan.diagnostics)
