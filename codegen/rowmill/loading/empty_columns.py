"""Tables and columns that no data fills: without a schema, the only sign of a mistyped path."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ..arrow.conversion import Converter
from ..runtime.rows.mapping import Column, Recipe

MOST_NAMED = 8
ADVICE = "if one should, look for a typo in the descriptor"


def has_values(values: pa.Array) -> bool:
    if pa.types.is_nested(values.type):
        return bool(values.offsets[0] != values.offsets[-1])
    return bool(values.null_count < len(values))


def is_all_default(values: pa.Array, column: Column) -> bool:
    """A presence flag's default is false."""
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
    def __init__(self, recipes: Mapping[str, Recipe]) -> None:
        self.recipes = recipes
        # By recipe, once it has rows: its columns that have no value yet.
        self.unfilled: dict[str, list[Column]] = {}

    def update(self, table: str, rows: pa.RecordBatch) -> None:
        for name in self.recipes_of(table, rows) if len(rows) else ():
            own = (c for c in self.recipes[name].columns if isinstance(c, Column))
            self.unfilled[name] = [
                column
                for column in self.unfilled.get(name, own)
                if not has_values(values := rows[column.name])
                or is_all_default(values, column)
            ]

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
            for name, own in self.unfilled.items()
            for column in own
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
