"""Settings of a descriptor, in any format, that do nothing or that can make a load hang."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..descriptor.model import HERE, ColumnSpec, Name, all_tables
from ..diagnostics import Diagnostic, Place
from ..formats.text.descriptor import TextColumn, TextDescriptor, TextTable
from .backtracking import explosive_text


def setting_warnings(descriptor: Any, writer: bool) -> Iterator[Diagnostic]:
    """Yield the warnings about a descriptor as it is written. They need no schema."""
    if isinstance(descriptor, TextDescriptor):
        yield from text_warnings(descriptor.tables)
        return
    for table in all_tables(descriptor.tables):
        for column in table.row.columns:
            yield from column_warnings(column, writer)


def text_warnings(tables: Sequence[TextTable]) -> Iterator[Diagnostic]:
    for table in tables:
        patterns = {
            "STARTS": table.boundary.starts,
            "ENDS": table.boundary.ends,
            "WHERE": table.boundary.where,
            "CONTINUES": table.fields.continues,
        }
        for name, pattern in patterns.items():
            yield from backtracking(name, pattern, table.place)
        for column in table.columns:
            yield from column_warnings(column, writer=False)
        yield from text_warnings(table.tables)


def column_warnings(column: ColumnSpec, writer: bool) -> Iterator[Diagnostic]:
    yield from backtracking("PATTERN", column.pattern, column.place)
    for message, hint in idle_settings(column, writer):
        yield Diagnostic("warning", "no-effect", message, column.place, hint)


def backtracking(
    name: str, pattern: str | None, place: Place | None
) -> Iterator[Diagnostic]:
    if pattern and (text := explosive_text(pattern)):
        yield Diagnostic(
            "warning",
            "pattern-may-hang",
            f"{name} can backtrack without end: it can match repeats of {text!r} in"
            " ever more ways, and tries them all if what follows does not match",
            place,
            "let each part of a text match in one way only, as (a+,)* does and (a+,?)*"
            " does not; or make the inner repeat possessive: (a++,?)*",
        )


def idle_settings(column: ColumnSpec, writer: bool) -> Iterator[tuple[str, str]]:
    """Yield a message and a hint for each setting that has no effect."""
    has_path = column.node != HERE or column.attribute or column.meta
    fillers = {"VALUE": column.value, "COUNT": column.count, "SUM": column.sum}
    for name, given in fillers.items():
        if given is not None and not (has_path or writer):
            yield (
                f"{name} has no effect unless XML is written: in reading, this column"
                " takes the text of its row's element",
                "remove it, or check with --writer if this descriptor is for writing",
            )
    if column.places and not column.exact:
        yield "PLACES has no effect without EXACT", 'for a scale, use TYPE="decimal(p,s)"'
    is_number = not column.type and (column.decimal or column.thousands)
    if is_number and (column.formats or column.zone):
        yield (
            "FORMAT and ZONE have no effect here: DECIMAL or THOUSANDS makes it a number",
            "remove one or the other",
        )
    is_refused = column.required and column.default is None
    if is_refused and column.optional and not isinstance(column, TextColumn):
        yield "OPTIONAL has no effect: REQUIRED makes a null an error", "remove one"
    is_never_null = column.meta in ("file", "position") or column.attribute == Name("*")
    if is_never_null and column.default is not None:
        yield "DEFAULT has no effect: this column is never null", "remove DEFAULT"
