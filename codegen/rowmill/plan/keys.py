"""The key and join columns of a table, in any format."""

from collections.abc import Sequence
from dataclasses import replace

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


def keyed(columns: list[ColumnPlan], key: str | None) -> tuple[list[ColumnPlan], str]:
    """Return the columns and their key's name. If no key is named, one is generated."""
    if key is None:
        key = free_name("ID", columns)
        return [*columns, ColumnPlan(Serial(key), "integer", is_nullable=False)], key
    return [replace(c, is_nullable=False) if c.name == key else c for c in columns], key


def join_column(name: str, parent: str, type_: str, is_nullable: bool) -> ColumnPlan:
    return ColumnPlan(Join(name, parent), type_, f"the key of {parent}", is_nullable)


def check_key_is_among(
    names: Sequence[str], key: str | None, place: Place | None, report: Report
) -> None:
    if key is not None and key not in names:
        message = f"KEY names no column of this table: {key}"
        report.error("unknown-key", message, place, suggest(key, names))
