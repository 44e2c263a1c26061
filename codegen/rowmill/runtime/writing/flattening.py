"""Takes records apart into tables with keys, which `Joiner` then writes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from ..errors import WriteError
from ..options import Limits
from .given_records import GivenRecords
from .input_rows import ROWS_AT_A_TIME, SparseBatch
from .write_plan import WritePlan, table_slots_in


class UnreadRecords(NamedTuple):
    """The records of one table that are still to come, within some rows of one parent."""

    table: str
    pairs: Iterator[tuple[Any, Any]]  # of the parent's key and a record
    parent: str = ""
    depth: int = 0


class RecordFlattener:
    """Numbers the records of each table, and gives each the key of the one around it."""

    def __init__(self, given: GivenRecords, write_plan: WritePlan) -> None:
        self.form, self.by_table = given.form, given.by_table
        self.write_plan = write_plan
        self.counts: Counter[str] = Counter()

    def batches(self) -> Iterator[tuple[str, SparseBatch]]:
        """Each batch with its table, parents first. Records may nest deeper than calls can."""
        for name in sorted(self.form.joined & self.by_table.keys()):
            parents = ", ".join(self.form.nestings[name].table.joins.values())
            reason = (
                f"its records are written inside those of {parents}: give only these"
            )
            raise WriteError(reason, name)
        tables = reversed(list(self.by_table.items()))
        stack = [UnreadRecords(name, zip(repeat(None), own)) for name, own in tables]
        while stack:
            table, pairs, parent, depth = stack[-1]
            if not (some := list(islice(pairs, ROWS_AT_A_TIME))):
                stack.pop()
                continue
            first = self.counts[table] + 1
            self.counts[table] += len(some)
            if depth > Limits().depth:
                reason = "it is nested too deeply: does a record contain itself?"
                raise WriteError(reason, table, first)
            parent_keys, records = zip(*some, strict=True)
            batch = self.columns_of(records, table, first)
            own, _, lists = self.form.nestings[table]
            if own.is_key_generated:
                batch[own.key] = range(first, first + len(records))
            keys = batch.setdefault(own.key, [None] * len(records))
            batch |= {c: parent_keys for c, to in own.joins.items() if to == parent}
            if parent:
                self.settle_paths(batch, table, parent, first)
            for child, label in reversed(lists.items()):
                if label in batch:
                    inner = inner_records(batch.pop(label), keys, table, first, label)
                    stack.append(UnreadRecords(child, inner, table, depth + 1))
            yield table, batch

    def columns_of(self, records: Sequence[Any], table: str, first: int) -> SparseBatch:
        """The columns and lists that any of the records has."""
        names, fields = self.form.nestings[table].names, self.form.fields[table]
        types = set(map(type, records))
        if all(getattr(each, "_fields", None) == fields for each in types):
            return SparseBatch(zip(names, zip(*records, strict=True), strict=True))
        known = dict(zip(map(str.casefold, fields), names, strict=True))
        known |= {name.casefold(): name for name in names}
        columns: dict[str, list[Any]] = {}
        for index, record in enumerate(records):
            items = record._asdict() if hasattr(record, "_asdict") else record
            if not isinstance(items, Mapping):
                reason = (
                    f"a record is a mapping from column to value, not {record!r:.60}"
                )
                raise WriteError(reason, table, first + index)
            for key, value in items.items():
                if (name := known.get(str(key).casefold())) is None:
                    raise WriteError(unknown_field(key, names), table, first + index)
                if name not in columns:
                    columns[name] = [None] * len(records)
                if columns[name][index] is not None:
                    raise WriteError(
                        "the record has it twice", table, first + index, name
                    )
                columns[name][index] = value
        return SparseBatch(columns)

    def settle_paths(
        self, batch: SparseBatch, table: str, parent: str, first: int
    ) -> None:
        """PARENT_PATH may be left out where the parent has only one place for the table."""
        tables = self.write_plan.tables
        for column in (c.name for c in tables[table].links if c.role == "origin"):
            slots = table_slots_in(tables[parent].template)
            paths = [slot.path for slot, _ in slots if slot.table == table]
            given = batch.get(column) or [None] * (self.counts[table] - first + 1)
            if len(paths) == 1:
                given = [paths[0] if path is None else path for path in given]
            for number, path in enumerate(given, first):
                if path not in paths:
                    reason = f"within {parent} it is one of {paths}, not {path!r:.60}"
                    raise WriteError(reason, table, number, column)
            batch[column] = given


def inner_records(
    lists: Sequence[Any], keys: Sequence[Any], table: str, first: int, label: str
) -> Iterator[tuple[Any, Any]]:
    """Each record of these lists, with the key of the record that has the list."""

    def checked(number: int, records: Any) -> Iterable[Any]:
        is_one = isinstance(records, Mapping | str | bytes) or hasattr(
            records, "_fields"
        )
        if is_one or not (records is None or isinstance(records, Iterable)):
            reason = f"it takes a list of records, not {records!r:.60}"
            raise WriteError(reason, table, number, label)
        return () if records is None else records

    numbers = range(first, first + len(lists))
    return chain.from_iterable(
        map(zip, map(repeat, keys), map(checked, numbers, lists))
    )


def unknown_field(key: object, names: list[str]) -> str:
    from difflib import get_close_matches

    similar = get_close_matches(str(key), names, 1)
    hint = (
        f"did you mean {similar[0]}?" if similar else f"it has {', '.join(names):.400}"
    )
    return f"no column or list of this table is named {key!r:.60}; {hint}"
