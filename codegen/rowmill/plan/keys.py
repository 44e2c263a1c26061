"""The key and join columns of a table, in any format."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..descriptor.naming import NameStyle
from ..diagnostics import Place, Report, suggest
from .mapping import Join, Serial
from .model import ColumnPlan


def free_name(name: str, columns: Sequence[ColumnPlan]) -> str:
    """Return a name for a generated column. In a clash, the data keeps its name."""
    taken = {column.name.casefold() for column in columns}
    stem, _, last = name.rpartition("_")
    while name.casefold() in taken:
        last = f"ROW_{last}"
        name = f"{stem}_{last}".lstrip("_")
    return name


def key_parts(names: Collection[str], key: str | None) -> tuple[str, ...]:
    """Return the columns that a KEY lists. One column's name may have spaces in it."""
    if key is None:
        return ()
    return (key,) if key in names or len(key.split()) < 2 else tuple(key.split())


def unique_columns(columns: Sequence[ColumnPlan], key: str | None) -> tuple[str, ...]:
    """Return the columns of a KEY that has several, and else none."""
    parts = key_parts([column.name for column in columns], key)
    return parts if len(parts) > 1 else ()


def keyed(
    columns: list[ColumnPlan], key: str | None, style: NameStyle
) -> tuple[list[ColumnPlan], str]:
    """Return the columns, and the one that children join to.

    That one is generated, unless the KEY is a single column.
    """
    parts = key_parts([column.name for column in columns], key)
    columns = [replace(c, is_nullable=False) if c.name in parts else c for c in columns]
    if len(parts) == 1:
        return columns, parts[0]
    key = free_name(style.key, columns)
    return [*columns, ColumnPlan(Serial(key), "integer", is_nullable=False)], key


def join_column(name: str, parent: str, type_: str, is_nullable: bool) -> ColumnPlan:
    return ColumnPlan(Join(name, parent), type_, f"the key of {parent}", is_nullable)


def checked_key_parts(
    names: Sequence[str], key: str | None, place: Place | None, report: Report
) -> tuple[str, ...]:
    """Return the columns that a KEY lists, and report those that are none of `names`."""
    parts = key_parts(names, key)
    for part in parts:
        if part not in names:
            message = f"KEY names no column of this table: {part}"
            meant = (key or "") if " " in "".join(names) else part
            report.error("unknown-key", message, place, suggest(meant, names))
    if len(set(parts)) < len(parts):
        report.error("contradiction", f"KEY names a column twice: {key}", place)
    return parts
