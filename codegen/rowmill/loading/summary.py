"""What a load reports while it runs, and when it is done."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from ..destinations.merging import Removal
from ..diagnostics import Diagnostic
from ..runtime.tables import Table
from .result import LoadResult


class Progress(Protocol):
    def begin(self, activity: str, total: Callable[[], int | None]) -> None:
        """`total` lists and sizes every input, so it is called only if it is shown."""

    def advance(self, count: int, /) -> None: ...


class NoProgress:
    def begin(self, activity: str, total: Callable[[], int | None]) -> None:
        return

    def advance(self, count: int, /) -> None:
        return


@dataclass
class Summary:
    """What a load did. For `orders`, `rows` counts the tables orders and lines."""

    diagnostics: tuple[Diagnostic, ...]
    tables: dict[str, Table] = field(default_factory=dict)
    rows: Counter[str] = field(default_factory=Counter)
    removals: dict[str, Removal] = field(default_factory=dict)  # by table, of a merge
    # By an input's number among those loaded, and then by table.
    input_rows: dict[int, Counter[str]] = field(default_factory=dict)
    records: int = 0
    notices: list[str] = field(default_factory=list)
    engine_bytes: dict[str, int] = field(default_factory=dict)
    # Names of inputs.
    loaded: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    # What was set aside: records and whole files, how many are files, and where they are.
    rejected: int = 0
    rejected_files: int = 0
    rejects_path: str | None = None

    @property
    def deleted(self) -> dict[str, int]:
        """For each table that a DELETES names, the stored rows that it took out."""
        return {
            n: each.deleted_rows for n, each in self.removals.items() if each.deleted
        }

    def result(self) -> LoadResult:
        """The part that is public. The compiler's warnings count as notices."""
        return LoadResult(
            rows={name: self.rows[name] for name in self.tables},
            deleted=self.deleted,
            loaded=self.loaded,
            skipped=self.skipped,
            passed_over=self.passed_over,
            rejected=self.rejected,
            notices=[*map(str, self.diagnostics), *self.notices],
        )
