"""`<TABLE DELETES="t">`, in any format: which of its columns name a KEY of `t`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..diagnostics import Place, Report, suggest
from .mapping import ColumnMapping
from .model import ColumnPlan, TablePlan


class Deletes(NamedTuple):
    """A DELETES attribute."""

    target: str  # as the descriptor names it, without the table prefix
    place: Place | None


class BadDeletes(Exception):
    """It has a message and a hint."""


def with_deletes(
    tables: Sequence[TablePlan],
    written: Mapping[str, Deletes],
    prefix: str,
    report: Report,
) -> tuple[TablePlan, ...]:
    """Complete the plans of the tables that have a DELETES, which `written` lists."""
    plans = {table.name: table for table in tables}
    for name, (target, place) in written.items():
        if prefix + target not in plans:
            hint = suggest(target, (each.removeprefix(prefix) for each in plans))
            report.error("unknown-table", f"no table is named {target}", place, hint)
            continue
        try:
            if prefix + target in written:
                raise BadDeletes(
                    f"{target} has DELETES itself, so it keeps no rows", ""
                )
            if any(name in table.joins.values() for table in tables):
                raise BadDeletes("a TABLE with DELETES can hold no other table", "")
            plans[name] = deleting_from(plans[prefix + target], plans[name])
        except BadDeletes as error:
            report.error("cannot-delete", error.args[0], place, error.args[1])
    report.stop_on_errors()
    return tuple(plans.values())


def deleting_from(target: TablePlan, table: TablePlan) -> TablePlan:
    if target.name_around or table.name_around:
        raise BadDeletes("DELETES cannot join tables that are named from the data", "")
    if not (key := target.data_key):
        raise BadDeletes(f"{target.name} has no KEY to delete by", "give its ROW one")
    own = {c.name: c for c in table.columns if isinstance(c.mapping, ColumnMapping)}
    names = tuple(own) if len(own) == len(key) == 1 else key
    for name, part in zip(names, key, strict=True):
        if name not in own:
            message = f"{table.name} has no column {name}, of the KEY of {target.name}"
            raise BadDeletes(message, "give a COLUMN that NAME")
        own[name] = typed_like(target.columns[target.names.index(part)], own[name])
    columns = tuple(own.get(column.name, column) for column in table.columns)
    return replace(table, columns=columns, deletes=target.name, deleted_key=names)


def typed_like(key: ColumnPlan, column: ColumnPlan) -> ColumnPlan:
    """The column, whose values must compare with the key's. Plain text takes its type."""
    assert isinstance(key.mapping, ColumnMapping)
    assert isinstance(column.mapping, ColumnMapping)
    if column.type.partition("(")[0] == key.type.partition("(")[0]:
        return column
    if column.type.startswith(("list", "map")):
        message = f"{column.name} can have several values, and a row deletes one KEY"
        raise BadDeletes(message, "put the ROW on the element that repeats")
    wanted, own = key.mapping.conversion, column.mapping.conversion
    is_plain = not (own.steps or wanted.steps or key.mapping.is_position)
    if column.type != "string" or own.default is not None or not is_plain:
        message = (
            f"{column.name} is {column.type}, and the KEY that it names is {key.type}"
        )
        raise BadDeletes(message, "give both the same TYPE")
    mapping = column.mapping._replace(conversion=wanted._replace(default=None))
    return replace(column, mapping=mapping, type=key.type, literals=())
