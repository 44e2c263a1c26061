"""A load whose tables stay in memory, which is what `rowmill.read_table` runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa

from ..compiler.compiler import Compiler
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from ..runtime.inputs.sources import passed_over_notices
from ..runtime.tables import Table
from .load import Load, LoadInputs
from .local import LocalRunner
from .summary import NoProgress


class BatchLists:
    """Takes rows as a destination does, and keeps them."""

    def __init__(self) -> None:
        self.batches: dict[str, list[pa.RecordBatch]] = defaultdict(list)

    def expect(self, names: Mapping[str, Table]) -> None:
        """Memory takes any table."""

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        self.batches[table.name].append(batch)

    def restart(self) -> None:
        self.batches.clear()


def picked_rows(
    compiler: Compiler, source: Source, threads: int | None
) -> tuple[pa.Table, list[str]]:
    """The table of `--row`, with its child tables nested and no generated keys; and notices."""
    kept, options = BatchLists(), compiler.options.read_options
    with rereadable(source) as again:
        compiler.choose_format(again)
        runner = LocalRunner(compiler, kept, options, None, threads, nested=True)
        inputs = LoadInputs(again, NoProgress())
        summary = Load(compiler, inputs, options, runner).run()
    (picked,) = compiler.last_descriptor.tables
    table = summary.tables[picked.name]
    if others := [name for name in summary.tables if name != picked.name]:
        raise ValueError(
            f"{', '.join(others)} cannot be nested in one table with {picked.name}:"
            " name the columns, or use rowmill.compile for several tables"
        )
    own = {column.name for column in picked.row.columns}
    wanted = [
        name
        for name, type_ in zip(table.columns, table.types, strict=True)
        if name in own or type_.startswith("list<")
    ]
    rows = pa.Table.from_batches(kept.batches[picked.name]).select(wanted)
    # Rows within rows are meant to be rows of this table, so that needs no notice.
    notices = [
        n for n in summary.notices if not n.startswith(f"{picked.name} stays a table")
    ]
    notices += map(str, summary.diagnostics)
    return rows, notices + passed_over_notices(again.items.passed_over)
