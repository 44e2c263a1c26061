"""Tables and columns that no data fills: without a schema, the only sign of a mistyped path."""

from ..runtime.conversion.values import AnyConversion
from ..runtime.full_program import Program
from ..runtime.tables import Table

ADVICE = "if one should, look for a typo in the descriptor"


def first_few(names: list[str], most: int = 8) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


class EmptyColumns:
    """Watches a load's batches, unless a schema has checked the paths already.

    `has_default` has every column that was made. `found` has those that had a text in some
    row, and the name alone of each table that had a row.
    """

    def __init__(self, program: Program, has_unchecked_paths: bool) -> None:
        self.tables = program.tables if has_unchecked_paths else {}
        self.names = {table.row: name for name, table in self.tables.items()}
        self.has_default: dict[tuple[str, ...], bool] = {}
        self.found: set[tuple[str, ...]] = set()

    def note_texts(
        self, column: tuple[str, ...], conversion: AnyConversion, has_text: bool
    ) -> None:
        self.has_default[column] = conversion.default is not None
        if has_text:
            self.found.add(column)

    def note_rows(self, table: Table, count: int) -> None:
        if count and self.tables:
            self.found.add((self.names[table.row],))

    def merge(
        self, has_default: dict[tuple[str, ...], bool], found: set[tuple[str, ...]]
    ) -> None:
        """Take in what was seen in another part of the input."""
        self.has_default |= has_default
        self.found |= found

    def notices(self) -> list[str]:
        tables = [name for name in self.tables if (name,) not in self.found]
        unfilled = self.has_default.keys() - self.found
        columns = [
            (f"{name}.{column}", self.has_default[name, column])
            for name, table in self.tables.items()
            for column in table.columns
            if (name,) in self.found and (name, column) in unfilled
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
