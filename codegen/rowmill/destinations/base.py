"""What the loader asks of a destination."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol, Self

from ..runtime.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from .history import HistoryEntry, PendingLoad


class RowTaker(Protocol):
    """What one pass over the inputs needs of a destination."""

    def expect(self, names: Mapping[str, Table]) -> None:
        """Check these tables, and refuse before any input is read what cannot be stored."""

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        """Store rows. The batch may be held, so its buffers must not be reused."""

    def restart(self) -> None:
        """Drop all that was written; tables may then come with other columns."""


class Destination(RowTaker, Protocol):
    """Where one load stores its tables. It commits on a clean exit, and else rolls back.

    A load calls `history`, `expect`, `write` for each batch, and last `record`. For
    `orders`, `write` gets batches of `orders` and `lines` in any order. All batches of
    one table have one schema, until `restart`.
    """

    notices: list[str]  # what it could not store as given; complete after the exit

    def __enter__(self) -> Self: ...

    def __exit__(self, failure: object, /, *details: object) -> None: ...

    def history(self) -> list[HistoryEntry]:
        """The loads that it remembers, oldest first."""

    def record(self, load: PendingLoad) -> None:
        """Have the commit remember this load, in the same transaction as its rows."""
