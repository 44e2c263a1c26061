"""A parser that is compiled in memory: a generated module's own source, run in place."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from math import inf
from typing import TYPE_CHECKING, Any, Unpack

from .emit import bare_source
from .extras import require
from .plan import Plan
from .rereading import rereadable
from .runtime.options import Options, ReadOptions, Reject
from .runtime.program import Program
from .runtime.reading import Pace
from .runtime.sources import Source

if TYPE_CHECKING:
    import pyarrow as pa


class WidenedColumn(UserWarning):
    """A column is stored in a wider type than its schema's, to hold its values."""


@cache
def runtime_names() -> dict[str, Any]:
    modules = ("canonical", "kinds", "mapping", "program", "states", "steps")
    return {
        name: value
        for module in modules
        for name, value in vars(
            import_module(f"{__package__}.runtime.{module}")
        ).items()
    }


def program_of(plan: Plan) -> Program:
    namespace: dict[str, Any] = runtime_names() | {"__name__": "rowmill.compiled"}
    exec(compile(bare_source(plan), "<rowmill>", "exec", dont_inherit=True), namespace)
    program: Program = namespace["make_program"]()
    return program


class Parser:
    def __init__(self, plan: Plan, defaults: Options) -> None:
        self.program = program_of(plan)
        self.TABLES = self.program.tables
        self.diagnostics = plan.diagnostics
        self.defaults = ReadOptions(dtd=defaults.dtd, limits=defaults.limits)
        self.engine_bytes: dict[str, int] = {}  # what each took in the last `to_arrow`

    def rows(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[tuple[str, Any]]:
        """Each row with its table's name, as the source is read."""
        return self.program.rows(source, **self.defaults | options)

    def batches(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[tuple[str, list[Any]]]:
        """The same rows, many of one table at a time."""
        return self.program.batches(source, **self.defaults | options)

    def read(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> dict[str, list[Any]]:
        """Every table, whole. A repeated key is an error."""
        return self.program.read(source, **self.defaults | options)

    def to_arrow(
        self, source: Source, threads: int | None = None, **options: Unpack[ReadOptions]
    ) -> dict[str, pa.Table]:
        """Every table, whole. A column that had to be widened gets a warning."""
        require("load", "pyarrow", "numba")
        import pyarrow as pa

        from .arrow.stream import ArrowStream, Widened

        rejects: list[Reject] = []
        given = Options(**self.defaults | options)
        own = given._replace(rejects=given.rejects and rejects.append)
        with rereadable(source) as again:
            stream = ArrowStream(self.program, own, Pace(patience=inf), threads)
            while True:
                batches = defaultdict(list)
                try:
                    for table, rows, _ in stream.batches(again.from_start()):
                        batches[table.name].append(rows)
                    break
                except Widened:
                    rejects.clear()
        self.engine_bytes = dict(+stream.shares)
        for reject in rejects:
            given.rejects(reject)  # type: ignore[misc]
        for notice in stream.notices:
            warnings.warn(notice, WidenedColumn, stacklevel=2)
        return {name: pa.Table.from_batches(parts) for name, parts in batches.items()}
