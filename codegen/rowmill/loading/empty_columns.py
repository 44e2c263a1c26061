"""Tables and columns that no data fills: without a schema, the only sign of a mistyped path."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ..arrow.conversion import Converter
from ..runtime.program import Program
from ..runtime.rows.mapping import Column

MOST_NAMED = 8
ADVICE = "if one should, look for a typo in the descriptor"


def has_values(values: pa.Array) -> bool:
    if pa.types.is_nested(values.type):
        return bool(values.offsets[0] != values.offsets[-1])
    return bool(values.null_count < len(values))


def is_all_default(values: pa.Array, column: Column) -> bool:
    """A flag that says whether an element is present counts as having the default false."""
    if column.form.default is None or column.shape != "one":
        return False
    null = pa.nulls(1, pa.string())
    default = Converter().convert(null, column.form, (column.name,))[0][0].as_py()
    first = values[0].as_py()
    if first != default and str(first) != str(default):  # NaN is not equal to itself
        return False
    if pa.types.is_nested(values.type):
        return all(each == default for each in values.to_pylist())
    return len(pc.unique(values)) == 1


def first_few(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


class EmptyColumns:
    """Watches a load's batches, unless a schema has checked the paths already."""

    def __init__(self, program: Program, has_unchecked_paths: bool) -> None:
        self.recipes = program.recipes if has_unchecked_paths else {}
        # For each table that has rows: the names of its columns without a value so far.
        self.unfilled: dict[str, set[str]] = {}

    def update(self, table: str, rows: pa.RecordBatch) -> None:
        for name in self.recipes_of(table, rows) if len(rows) else ():
            self.unfilled[name] = {
                column.name
                for column in self.unfilled_columns(name)
                if not has_values(values := rows[column.name])
                or is_all_default(values, column)
            }

    def merge(self, unfilled: Mapping[str, set[str]]) -> None:
        """Take in what was found in another part of the input."""
        for table, names in unfilled.items():
            self.unfilled[table] = names & self.unfilled.get(table, names)

    def unfilled_columns(self, table: str) -> list[Column]:
        names = self.unfilled.get(table)
        columns = (c for c in self.recipes[table].columns if isinstance(c, Column))
        return [column for column in columns if names is None or column.name in names]

    def recipes_of(self, table: str, rows: pa.RecordBatch) -> list[str]:
        """A table that is named from the data is known by its columns."""
        if table in self.recipes:
            return [table]
        return [
            name
            for name, recipe in self.recipes.items()
            if recipe.name_around and list(recipe.table.columns) == rows.schema.names
        ]

    def notices(self) -> list[str]:
        tables = [name for name in self.recipes if name not in self.unfilled]
        columns = [
            (f"{name}.{column.name}", column.form.default is not None)
            for name in self.unfilled
            for column in self.unfilled_columns(name)
        ]
        findings = {
            "no row was found for": tables,
            "no row has a value in": [
                n for n, has_default in columns if not has_default
            ],
            "no row has a value but the default in": [
                name for name, has_default in columns if has_default
            ],
        }
        return [
            f"{finding} {first_few(names)}; {ADVICE}"
            for finding, names in findings.items()
            if names
        ]
