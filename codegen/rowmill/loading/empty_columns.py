"""Tables and columns that no data fills: without a schema, the only sign of a mistyped path."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

from ..runtime.conversion.values import AnyConversion
from ..runtime.full_program import Program
from ..runtime.tables import Table

if TYPE_CHECKING:
    from ..arrow.stream import ArrowBatch

ADVICE = "if one should, look for a typo in the descriptor"


def first_few(names: list[str], most: int = 8) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


class Found(IntEnum):
    """The most that a column had in any row. A table that had a row has a `VALUE`."""

    NOTHING, DEFAULT, VALUE = range(3)


Findings = dict[tuple[str, ...], Found]  # by table and column, or by table alone


class EmptyColumns:
    """Watches a load's batches, unless a schema has checked the paths already."""

    def __init__(self, program: Program, has_unchecked_paths: bool) -> None:
        tables = program.tables if has_unchecked_paths else {}
        self.tables = {n: t for n, t in tables.items() if not t.deletes}  # may be rare
        self.names = {table.row: name for name, table in self.tables.items()}
        self.findings: Findings = {}

    def note_texts(
        self, column: tuple[str, ...], conversion: AnyConversion, has_text: bool
    ) -> None:
        otherwise = Found.NOTHING if conversion.default is None else Found.DEFAULT
        self.merge({column: Found.VALUE if has_text else otherwise})

    def note_rows(self, table: Table, count: int) -> None:
        if count and table.row in self.names:
            self.findings[self.names[table.row],] = Found.VALUE

    def noting(self, batches: Iterable["ArrowBatch"]) -> Iterator["ArrowBatch"]:
        for batch in batches:
            self.note_rows(batch.table, len(batch.rows))
            yield batch

    def merge(self, findings: Findings) -> None:
        for key, found in findings.items():
            self.findings[key] = max(found, self.findings.get(key, found))

    def notices(self) -> list[str]:
        tables = [name for name in self.tables if (name,) not in self.findings]
        columns = defaultdict(list)
        for name, table in self.tables.items():
            for column in table.columns if name not in tables else ():
                columns[self.findings.get((name, column))].append(f"{name}.{column}")
        notices = {
            "no row was found for": tables,
            "no row has a value in": columns[Found.NOTHING],
            "no row has a value but the default in": columns[Found.DEFAULT],
        }
        return [
            f"{what} {first_few(of)}; {ADVICE}" for what, of in notices.items() if of
        ]
