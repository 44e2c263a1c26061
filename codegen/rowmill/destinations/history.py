"""What a destination remembers of its loads, and how a new load changes that.

The rules are all here. A destination only shows what it holds, and stores the outcome.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import IfExists
from ..runtime.tables import Table

RECORD_FORMAT = 1
RECORD_PREFIX = "_rowmill"
PARENT_COLUMN = "PARENT_ID"


class StoredInput(NamedTuple):
    name: str
    size: int  # unpacked, like the digests
    digest: str
    start_digest: str  # of its first bytes, which tell most new inputs at once


@dataclass(frozen=True)
class HistoryEntry:
    """Tables go by the names that they have in the destination."""

    number: int = 0
    time: str = ""
    descriptor: str | None = None  # None where a later load has it
    settings: dict[str, str] = field(default_factory=dict)  # the options that shaped it
    row_paths: list[list[str]] = field(default_factory=list)  # pairs of name and path
    rows: dict[str, int] = field(default_factory=dict)  # by table
    parents: dict[str, list[str]] = field(default_factory=dict)  # by table
    inputs: tuple[StoredInput, ...] = ()


def entry_for(tables: Mapping[str, Table], rows: Mapping[str, int]) -> HistoryEntry:
    """One that ends now."""
    return HistoryEntry(
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        rows={name: rows[name] for name in tables},
        parents={name: sorted({*t.joins.values()}) for name, t in tables.items()},
    )


class StoredTables(Protocol):
    """What a destination holds now."""

    @property
    def tables(self) -> Collection[str]: ...

    def recorded_loads(self) -> list[HistoryEntry]: ...

    def columns(self, table: str) -> Collection[str]: ...

    def has_rows(self, table: str) -> bool: ...

    def possible_parents(self, table: str, recorded: Collection[str]) -> set[str]:
        """What the PARENT_ID of a table may join to, where no record says."""


class PlacedTable(NamedTuple):
    """A table of the new load, as the destination names it."""

    name: str
    columns: Collection[str]


class HistoryChange(NamedTuple):
    loads: list[HistoryEntry]  # the record to store
    obsolete: list[str]  # tables to remove in the same transaction

    @property
    def notices(self) -> list[str]:
        reason = "its old rows would join to the new ones"
        return [f"{table} is removed, since {reason}" for table in self.obsolete]


def check_format(number: int, where: str) -> None:
    if number > RECORD_FORMAT:
        raise DestinationError(
            f"{where} was written by a newer rowmill: its record of loads has format"
            f" {number}, and this one reads format {RECORD_FORMAT}; upgrade rowmill"
        )


@contextmanager
def reading_record(where: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError) as error:
        raise DestinationError(
            f"the record of loads in {where} is damaged: restore it, or remove it to"
            " let the destination forget which inputs it holds"
        ) from error


def remembered_loads(holdings: StoredTables) -> list[HistoryEntry]:
    """The record, without the inputs of loads whose tables were dropped or emptied."""
    loads = holdings.recorded_loads()
    named = {table for load in loads for table in load.rows}
    gone = named.difference(holdings.tables)
    empty = {table for table in named - gone if not holdings.has_rows(table)}
    kept = []
    for load in loads:
        if any(load.rows[table] for table in load.rows.keys() & (gone | empty)):
            load = replace(load, inputs=())
        rows = {t: 0 if t in empty else n for t, n in load.rows.items()}
        kept.append(_without(replace(load, rows=rows), gone))
    return [load for load in kept if load.rows]


def _without(load: HistoryEntry, tables: Collection[str]) -> HistoryEntry:
    rows = {t: count for t, count in load.rows.items() if t not in tables}
    return replace(load, rows=rows, parents={t: load.parents[t] for t in rows})


@dataclass(frozen=True)
class PendingLoad:
    """A load that is about to be stored."""

    load: HistoryEntry  # with its tables under the load's own names
    if_exists: IfExists
    is_first_draft: bool = False  # its tables follow its data, and no stored descriptor
    # Is shown the record once it is locked, and raises if the load may not be stored.
    confirm: Callable[[Sequence[HistoryEntry]], None] = lambda _: None

    def outcome(
        self, holdings: StoredTables, placed: Mapping[str, PlacedTable]
    ) -> HistoryChange:
        """Call it within the transaction, before any table is changed."""
        earlier = remembered_loads(holdings)
        self.confirm(earlier)
        load = self._as_placed(placed, 1 + max((e.number for e in earlier), default=0))
        for table in load.rows:
            if table.lower().startswith((f"{RECORD_PREFIX}_", f"{RECORD_PREFIX}.")):
                raise DestinationError(
                    f"the name {table} is kept for rowmill's record of loads: give the"
                    " table another NAME, or use --table-prefix"
                )
        if self.if_exists == "append":
            if self.is_first_draft:
                _require_same_shape(holdings, earlier, placed.values())
            return HistoryChange([*(_succeeded(e, load) for e in earlier), load], [])
        # One that was dropped counts too, since its children may still be there.
        replaced = set(load.rows if self.if_exists == "replace" else ())
        children = _children(holdings, earlier, replaced, refuses_doubt=True)
        lost = replaced | children
        earlier = [_forgotten(e, lost) if lost & e.rows.keys() else e for e in earlier]
        return HistoryChange([*(e for e in earlier if e.rows), load], sorted(children))

    def _as_placed(
        self, placed: Mapping[str, PlacedTable], number: int
    ) -> HistoryEntry:
        own = self.load
        rows = {placed[table].name: own.rows[table] for table in own.rows}
        parents = {
            placed[table].name: [placed[p].name for p in parents if p in placed]
            for table, parents in own.parents.items()
        }
        return replace(own, number=number, rows=rows, parents=parents)


def _forgotten(load: HistoryEntry, lost: Collection[str]) -> HistoryEntry:
    """All that stays of a replaced load is which of its tables are left."""
    return replace(_without(load, lost), descriptor=None, row_paths=[], inputs=())


def _succeeded(earlier: HistoryEntry, load: HistoryEntry) -> HistoryEntry:
    """Of loads into the same tables with one descriptor, only the last keeps it."""
    if not earlier.rows.keys() <= load.rows.keys():
        return earlier
    if not load.settings["descriptor"]:  # so it has the stored one, perhaps widened
        return replace(earlier, descriptor=None, row_paths=load.row_paths)
    is_same = earlier.descriptor == load.descriptor
    return replace(earlier, descriptor=None) if is_same else earlier


def _children(
    holdings: StoredTables,
    loads: list[HistoryEntry],
    tables: set[str],
    refuses_doubt: bool,
) -> set[str]:
    """The other tables that join to these, at any depth."""
    if not tables:
        return set()
    parents: dict[str, set[str]] = {}
    for load in loads:
        for table, own in load.parents.items():
            parents.setdefault(table, set()).update(own)
    guesses = {
        table: holdings.possible_parents(table, parents)
        for table in set(holdings.tables) - parents.keys() - tables
    }
    reached = set(tables)
    while (
        more := (
            {t for t, own in parents.items() if own & reached}
            | {
                t
                for t, own in guesses.items()
                if own and own <= reached - parents.keys()
            }
        )
        - reached
    ):
        reached |= more
    for table in sorted(guesses.keys() - reached) if refuses_doubt else ():
        if doubtful := guesses[table] & reached:
            raise DestinationError(
                f"cannot replace {min(doubtful)}: {table} may join to its rows by"
                f" {PARENT_COLUMN}, and is no part of this load; remove it, move it"
                " elsewhere, or load it as well"
            )
    return reached - tables


def _require_same_shape(
    holdings: StoredTables, loads: list[HistoryEntry], placed: Collection[PlacedTable]
) -> None:
    """Without the descriptor that made them, only equal names suggest equal meanings."""
    names = {table.name for table in placed}
    shared = names.intersection(holdings.tables)
    if not shared:
        return
    differences = [f"{name} is not stored" for name in sorted(names - shared)]
    for name in sorted(_children(holdings, loads, shared, refuses_doubt=False)):
        differences.append(f"the draft has no table {name}")
    for name, columns in placed:
        if name in shared and (odd := set(columns) ^ set(holdings.columns(name))):
            differences.append(f"only one of the two has {min(odd)} in {name}")
    if differences:
        raise DestinationError(
            f"cannot append: {min(shared)} has no record of a descriptor that suits this"
            f" load, and the draft from these inputs differs ({differences[0]})."
            " Pass with -d the descriptor that made the stored tables;"
            " `rowmill init --sample` drafts it again from the earlier inputs"
        )
