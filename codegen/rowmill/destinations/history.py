"""What a destination remembers of its loads, and how a new load changes that.

The rules are all here. A destination shows what it holds as `StoredTables`, and stores
the `HistoryChange` that `PendingLoad.change` gives, in the transaction of the rows.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import IfExists
from ..runtime.tables import Table
from .merging import Removal, TableJoin, not_keyed

RECORD_FORMAT = 1
RECORD_PREFIX = "_rowmill"
PARENT_COLUMN = "PARENT_ID"
GENERATED_KEYS = {"ID", "ROW_ID"}
NESTED = {"nested": "true"}  # among the settings of a load with --nested


class StoredInput(NamedTuple):
    """An input whose rows were stored."""

    name: str
    size: int  # unpacked, like the digests
    digest: str
    start_digest: str  # of its first bytes, which tell most new inputs at once
    rows: dict[str, int]  # by table, where it gave any


@dataclass(frozen=True)
class HistoryEntry:
    """One load. Once it is stored, its tables have the destination's names for them.

    For `orders` in a database, `rows` has the keys "orders" and "lines", and
    `joins["lines"]` says which of its columns refers to "orders".
    """

    number: int = 0
    time: str = ""
    descriptor: str | None = None  # None where a later load has it
    settings: dict[str, str] = field(default_factory=dict)  # the options that shaped it
    row_paths: list[list[str]] = field(default_factory=list)  # pairs of name and path
    rows: dict[str, int] = field(default_factory=dict)  # by table
    joins: dict[str, dict[str, str]] = field(default_factory=dict)  # by table, column
    inputs: tuple[StoredInput, ...] = ()
    keys: dict[str, str] = field(default_factory=dict)  # by table, what others join to

    @property
    def is_merge(self) -> bool:
        return self.settings.get("if_exists") == "merge"


def entry_for(tables: Mapping[str, Table], rows: Mapping[str, int]) -> HistoryEntry:
    """The entry of a load that ends now."""
    return HistoryEntry(
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        rows={name: rows[name] for name in tables},
        joins={name: dict(table.joins) for name, table in tables.items()},
        # A nested table may have no key.
        keys={name: table.key for name, table in tables.items() if table.key},
    )


class StoredTables(Protocol):
    """What a destination holds now."""

    @property
    def tables(self) -> Collection[str]: ...

    def recorded_loads(self) -> list[HistoryEntry]: ...

    def columns(self, table: str) -> Collection[str]: ...

    def has_rows(self, table: str) -> bool: ...

    def largest(self, table: str, column: str) -> int:
        """The column's largest integer, or 0 if it has none."""

    def possible_parents(self, table: str, recorded: Collection[str]) -> set[str]:
        """What the PARENT_ID of a table may join to, where no record says."""


class DestinationTable(NamedTuple):
    """A table of the new load, as the destination names it."""

    name: str
    columns: Mapping[str, str]  # the stored name of each
    is_key_generated: bool


def placed_as(name: str, table: Table) -> DestinationTable:
    """Where columns keep their names."""
    return DestinationTable(name, {c: c for c in table.columns}, table.is_key_generated)


class HistoryChange(NamedTuple):
    """What a commit must do besides storing the rows."""

    loads: list[HistoryEntry]  # the history to store
    obsolete: list[str]  # tables to remove
    # By the load's tables: the largest generated key that a stored row joins to.
    # New keys must follow it, even if the row that had it was deleted.
    joined_keys: dict[str, int]
    # For a merge, by their stored names: each stored table that may lose rows, with its
    # key; and the joins between those.
    merged: Mapping[str, str] = {}
    joins: Sequence[TableJoin] = ()

    def with_emptied(self, has_rows: Callable[[str], bool]) -> HistoryChange:
        """Where a merge leaves no row, it must not seem later that a user emptied the table."""
        emptied = {table: 0 for table in self.merged if not has_rows(table)}
        loads = [
            replace(e, rows={t: emptied.get(t, count) for t, count in e.rows.items()})
            for e in self.loads
        ]
        return self._replace(loads=loads)

    @property
    def notices(self) -> list[str]:
        reason = "its old rows would join to the new ones"
        return [f"{table} is removed, since {reason}" for table in self.obsolete]


def refuse_nested(loads: Iterable[HistoryEntry]) -> None:
    """Flat rows that were added to a nested table would seem to have empty lists."""
    for load in loads:
        if NESTED.items() <= load.settings.items():
            raise DestinationError(
                f"{next(iter(load.rows))} was loaded with --nested, so nothing can be"
                " added to it: pass --if-exists replace, or write elsewhere"
            )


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


def remembered_loads(stored: StoredTables) -> list[HistoryEntry]:
    """The record, without the inputs of loads whose tables were dropped or emptied."""
    loads = stored.recorded_loads()
    named = {table for load in loads for table in load.rows}
    gone = named.difference(stored.tables)
    empty = {table for table in named - gone if not stored.has_rows(table)}
    kept, restarted = [], set[str]()
    for load in loads:
        has_lost = any(load.rows[table] for table in load.rows.keys() & (gone | empty))
        # If earlier inputs are merged again, so must those be that revised their rows.
        if has_lost or (load.is_merge and restarted & load.rows.keys()):
            load = replace(load, inputs=())
            restarted.update(load.rows)
        rows = {t: 0 if t in empty else n for t, n in load.rows.items()}
        kept.append(_without(replace(load, rows=rows), gone))
    return [load for load in kept if load.rows]


def _without(load: HistoryEntry, tables: Collection[str]) -> HistoryEntry:
    rows = {t: count for t, count in load.rows.items() if t not in tables}
    keys = {t: key for t, key in load.keys.items() if t in rows}
    return replace(load, rows=rows, joins={t: load.joins[t] for t in rows}, keys=keys)


@dataclass(frozen=True)
class PendingLoad:
    """A load that is about to be stored."""

    load: HistoryEntry  # with its tables under the load's own names
    if_exists: IfExists
    is_first_draft: bool = False  # its tables follow its data, and no stored descriptor
    # It is shown the history once that is locked, and raises if the load may not be stored.
    confirm: Callable[[Sequence[HistoryEntry]], None] = lambda _: None
    removals: Mapping[str, Removal] = field(default_factory=dict)  # of a merge

    def change(
        self, stored: StoredTables, placed: Mapping[str, DestinationTable]
    ) -> HistoryChange:
        """Call it within the transaction, before any table is changed."""
        earlier = remembered_loads(stored)
        self.confirm(earlier)
        load = self._as_placed(placed, 1 + max((e.number for e in earlier), default=0))
        if self.if_exists not in ("fail", "replace"):
            refuse_nested(e for e in earlier if e.rows.keys() & load.rows.keys())
        for table in load.rows:
            if table.lower().startswith((f"{RECORD_PREFIX}_", f"{RECORD_PREFIX}.")):
                raise DestinationError(
                    f"the name {table} is kept for rowmill's record of loads: give the"
                    " table another NAME, or use --table-prefix"
                )
        if self.if_exists in ("append", "merge"):
            if self.is_first_draft:
                _require_same_shape(stored, earlier, placed.values())
            keys = self._joined_keys(stored, [*earlier, load], placed)
            loads = [*(_superseded(e, load) for e in earlier), load]
            if self.if_exists == "append":
                return HistoryChange(loads, [], keys)
            self._check_merge(stored, loads, placed)
            return HistoryChange(loads, [], keys, *_merged_tables(stored, loads))
        if self.if_exists == "fail":
            self._joined_keys(stored, earlier, placed)
        # One that was dropped counts too, since its children may still be there.
        replaced = set(load.rows if self.if_exists == "replace" else ())
        lost = replaced | _former_parents(earlier, load, replaced)
        lost |= _children(stored, earlier, lost, refuses_doubt=True)
        earlier = [_forgotten(e, lost) if lost & e.rows.keys() else e for e in earlier]
        return HistoryChange(
            [*(e for e in earlier if e.rows), load], sorted(lost - replaced), {}
        )

    def _check_merge(
        self,
        stored: StoredTables,
        loads: list[HistoryEntry],
        placed: Mapping[str, DestinationTable],
    ) -> None:
        """Raises if the stored rows have other keys, or rows below them cannot be found."""
        recorded = {table: key for e in loads[:-1] for table, key in e.keys.items()}
        for name, table in placed.items():
            if table.name not in stored.tables:
                continue
            key, columns = self.load.keys[name], stored.columns(table.name)
            named = self.removals[name].key if name in self.removals else (key,)
            needed = {table.columns[part].casefold() for part in (key, *named)}
            was_generated = GENERATED_KEYS.intersection(columns).difference(
                table.columns
            )
            old_key = recorded.get(table.name) or min(was_generated, default="")
            if old_key.casefold() not in ("", table.columns[key].casefold()) or (
                not needed <= set(map(str.casefold, columns))
            ):
                raise not_keyed(table.name, named)
        known = {table for load in loads for table in load.rows}
        for other in sorted(set(stored.tables) - known):
            if (
                parents := stored.possible_parents(other, recorded)
                & loads[-1].rows.keys()
            ):
                raise DestinationError(
                    f"cannot merge into {min(parents)}: {other} may join to its rows by"
                    f" {PARENT_COLUMN}, and is no part of this load; remove it, move it"
                    " elsewhere, or load it as well"
                )

    def _joined_keys(
        self,
        stored: StoredTables,
        loads: list[HistoryEntry],
        placed: Mapping[str, DestinationTable],
    ) -> dict[str, int]:
        """Raises if rows have lost their parents, and new keys cannot avoid theirs."""
        own_names = {table.name: name for name, table in placed.items()}
        joins = {
            (child, column, parent)
            for load in loads
            for child in load.joins.keys() & stored.tables
            for column, parent in load.joins[child].items()
            if parent in own_names
        }
        keys: dict[str, int] = {}
        for child, column, parent in sorted(joins):
            name = own_names[parent]
            if column not in stored.columns(child):
                continue
            if self.if_exists != "fail" and placed[name].is_key_generated:
                keys[name] = max(keys.get(name, 0), stored.largest(child, column))
            elif stored.has_rows(child) and not (
                parent in stored.tables and stored.has_rows(parent)
            ):
                raise DestinationError(
                    f"{parent} was dropped or emptied, and the old rows of {child}"
                    " would join to its new ones: remove those too, or pass"
                    " --if-exists replace"
                )
        return keys

    def _as_placed(
        self, placed: Mapping[str, DestinationTable], number: int
    ) -> HistoryEntry:
        def renamed(rows: Mapping[str, int]) -> dict[str, int]:
            return {placed[t].name: count for t, count in rows.items() if t in placed}

        own = self.load
        joins = {
            placed[table].name: {
                placed[table].columns[column]: placed[parent].name
                for column, parent in parents.items()
                if parent in placed
            }
            for table, parents in own.joins.items()
        }
        keys = {placed[t].name: placed[t].columns[key] for t, key in own.keys.items()}
        inputs = tuple(input._replace(rows=renamed(input.rows)) for input in own.inputs)
        return replace(
            own,
            number=number,
            rows=renamed(own.rows),
            joins=joins,
            inputs=inputs,
            keys=keys,
        )


def _merged_tables(
    stored: StoredTables, loads: list[HistoryEntry]
) -> tuple[dict[str, str], list[TableJoin]]:
    """The last load's stored tables and all below them, each with its key; and their joins."""
    keys = {t: key for e in loads for t, key in e.keys.items() if t in stored.tables}
    joins = {
        TableJoin(child, column, parent)
        for load in loads
        for child in load.joins.keys() & keys
        for column, parent in load.joins[child].items()
    }
    joins = {join for join in joins if join.column in stored.columns(join.child)}
    tables = loads[-1].rows.keys() & keys
    while found := {join.child for join in joins if join.parent in tables} - tables:
        tables |= found
    own = sorted(join for join in joins if join.parent in tables)
    return {table: keys[table] for table in sorted(tables)}, own


def _forgotten(load: HistoryEntry, lost: Collection[str]) -> HistoryEntry:
    """All that stays of a replaced load is which of its tables are left."""
    return replace(_without(load, lost), descriptor=None, row_paths=[], inputs=())


def _superseded(earlier: HistoryEntry, load: HistoryEntry) -> HistoryEntry:
    """Of loads into the same tables with one descriptor, only the last keeps it."""
    if not earlier.rows.keys() <= load.rows.keys():
        return earlier
    if not load.settings["descriptor"]:  # so it has the stored one, perhaps widened
        return replace(earlier, descriptor=None, row_paths=load.row_paths)
    is_same = earlier.descriptor == load.descriptor
    return replace(earlier, descriptor=None) if is_same else earlier


def _former_parents(
    loads: list[HistoryEntry], load: HistoryEntry, replaced: set[str]
) -> set[str]:
    """The stored tables that a join column of the replaced tables used to refer to."""
    return {
        parent
        for earlier in loads
        for table in replaced & earlier.joins.keys()
        for column, parent in earlier.joins[table].items()
        if column in load.joins[table] and parent in earlier.rows
    }


def _children(
    stored: StoredTables,
    loads: list[HistoryEntry],
    tables: set[str],
    refuses_doubt: bool,
) -> set[str]:
    """The other tables that join to these, at any depth."""
    if not tables:
        return set()
    parents: dict[str, set[str]] = {}
    for load in loads:
        for table, own in load.joins.items():
            parents.setdefault(table, set()).update(own.values())
    guesses = {
        table: stored.possible_parents(table, parents)
        for table in set(stored.tables) - parents.keys() - tables
    }
    reached, count = set(tables), 0
    while count < len(reached):
        count, unrecorded = len(reached), reached - parents.keys()
        reached |= {table for table, own in parents.items() if own & reached}
        reached |= {
            table for table, own in guesses.items() if own and own <= unrecorded
        }
    for table in sorted(guesses.keys() - reached) if refuses_doubt else ():
        if doubtful := guesses[table] & reached:
            raise DestinationError(
                f"cannot replace {min(doubtful)}: {table} may join to its rows by"
                f" {PARENT_COLUMN}, and is no part of this load; remove it, move it"
                " elsewhere, or load it as well"
            )
    return reached - tables


def _require_same_shape(
    stored: StoredTables,
    loads: list[HistoryEntry],
    placed: Collection[DestinationTable],
) -> None:
    """Without the descriptor that made them, only equal names suggest equal meanings."""
    names = {table.name for table in placed}
    shared = names.intersection(stored.tables)
    if not shared:
        return
    differences = [f"{name} is not stored" for name in sorted(names - shared)]
    for name in sorted(_children(stored, loads, shared, refuses_doubt=False)):
        differences.append(f"the draft has no table {name}")
    for name, columns, _ in placed:
        if name in shared and (
            odd := set(columns.values()) ^ set(stored.columns(name))
        ):
            differences.append(f"only one of the two has {min(odd)} in {name}")
    if differences:
        raise DestinationError(
            f"cannot append: {min(shared)} has no record of a descriptor that suits this"
            f" load, and the draft from these inputs differs ({differences[0]})."
            " Pass with -d the descriptor that made the stored tables;"
            " `rowmill init --sample` drafts it again from the earlier inputs"
        )
