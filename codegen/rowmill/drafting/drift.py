"""Where data breaks the type that its schema declares, the column is drafted as text."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ..descriptor.model import ColumnSpec, Descriptor, TableSpec
from ..diagnostics import Report
from ..runtime.conversion.values import AnyConversion, OutOfRange, ValueFault
from ..runtime.errors import ParseError
from ..runtime.full_program import Program
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.rows.run import BatchPolicy
from ..runtime.rows.vectors import Values, Vectors

Misfits = Mapping[tuple[str, ...], ValueError]  # by table and column


class TrialVectors(Vectors):
    """Notes the first value of each column that its type refuses, and goes on."""

    def __init__(self) -> None:
        self.misfits: dict[tuple[str, ...], ValueError] = {}

    def convert(
        self, raw: Values, conversion: AnyConversion, column: tuple[str, ...]
    ) -> tuple[Values, list[ValueFault]]:
        if column in self.misfits:
            return raw, []
        values, faults = super().convert(raw, conversion, column)
        for _, error in faults:
            if not isinstance(error, OutOfRange):
                self.misfits.setdefault(column, error)
        return values, []


def misfits_in(program: Program, samples: Iterable[Input], options: Options) -> Misfits:
    trial, splitter = TrialVectors(), program.splitter(options)
    run = program.new_run(splitter, trial, options, BatchPolicy())
    with suppress(ParseError):  # reading the data will report it
        for _ in run.batches(samples):
            pass
    return trial.misfits


def with_text_for(
    misfits: Misfits, draft: Descriptor, prefix: str, report: Report
) -> Descriptor:
    def retyped(table: TableSpec, column: ColumnSpec) -> ColumnSpec:
        if not (error := misfits.get((f"{prefix}{table.name}", column.name or ""))):
            return column
        report.warn(
            "drifted-type",
            f"{table.name}.{column.name} is drafted as text: in the data, {error}",
            hint="to keep the schema's type, set such records aside with --rejects",
        )
        return replace(column, type="string")

    return draft.with_columns(retyped)
