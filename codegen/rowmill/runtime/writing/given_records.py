"""Tells records from the other inputs of `write()`: flat rows, and tables with keys."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

from ..errors import WriteError
from ..rows.nesting import NestedForm

# Flat rows or records; or one record; or, by table, rows or records.
Writable: TypeAlias = (
    Iterable[Mapping[str, Any] | tuple[Any, ...]] | Mapping[str, Any] | tuple[Any, ...]
)


class GivenRecords(NamedTuple):
    form: NestedForm
    by_table: Mapping[str, Iterable[Any]]
    # Flat rows could look the same: there are none, or the first has no inner values.
    is_empty: bool = False
    may_be_flat: bool = False


def recognized(rows: Writable, form: NestedForm) -> GivenRecords | Writable:
    """The input as `GivenRecords` if it is records. The first row of a table decides."""
    roots = [name for name in form.outermost if name not in form.joined]
    given: Any = rows
    if len(roots) == 1 and is_one_record(given, form, roots[0]):
        return GivenRecords(form, {roots[0]: [given]})
    if isinstance(given, Mapping):
        return recognized_by_table(given, form, roots)
    first, given = peeked(given)
    if any(is_record(row, form, name) for row in first for name in form.outermost):
        if roots[1:] or not is_record(first[0], form, roots[0]):
            example = ", ".join(f"{name!r}: ..." for name in roots)
            raise WriteError(f"give these records by their table, as in {{{example}}}")
        return GivenRecords(form, {roots[0]: given})
    has_lists = len(roots) == 1 and form.nestings[roots[0]].lists
    if has_lists and not any(has_inner_columns(row, form, roots[0]) for row in first):
        return GivenRecords(form, {roots[0]: given}, not first, may_be_flat=True)
    flat: Writable = given
    return flat


def recognized_by_table(
    given: Mapping[str, Any], form: NestedForm, roots: list[str]
) -> GivenRecords | Writable:
    if not given.keys() <= set(form.outermost):
        return given
    firsts, tables = [], {}
    for name, rows in given.items():
        first, tables[name] = peeked([rows] if isinstance(rows, Mapping) else rows)
        firsts += [(name, row) for row in first]
    if any(
        hasattr(row, "_fields") and not is_record(row, form, n) for n, row in firsts
    ):
        return tables
    lacks_inner_tables = set(roots) <= given.keys() < form.builders.keys()
    if lacks_inner_tables or any(is_record(row, form, n) for n, row in firsts):
        return GivenRecords(form, tables)
    return tables


def peeked(rows: Iterable[Any]) -> tuple[list[Any], Iterator[Any]]:
    """A list of the first row, if there is one, and all the rows."""
    first = list(islice(rest := iter(rows), 1))
    return first, chain(first, rest)


def is_one_record(given: Any, form: NestedForm, table: str) -> bool:
    """Whether this is a record of the table, and no collection of rows."""
    if not isinstance(given, Mapping):
        return hasattr(given, "_fields") and is_record(given, form, table)
    own = folded_names([*form.nestings[table].columns, *form.fields[table]])
    if not own.isdisjoint(folded_names(given.keys() - form.builders.keys())):
        return True
    if table in given:  # a column may be named like its table
        return not isinstance(given[table], Iterable) or isinstance(given[table], str)
    return is_record(given, form, table) and given.keys().isdisjoint(form.outermost)


def is_record(row: Any, form: NestedForm, table: str) -> bool:
    """Whether it has the fields of the table's records, or is a mapping with a list."""
    if not isinstance(row, Mapping):
        return getattr(row, "_fields", None) == form.fields[table]
    _, columns, lists = form.nestings[table]
    labels = folded_names([*lists.values(), *form.fields[table][len(columns) :]])
    return any(str(k).casefold() in labels and holds_rows(v) for k, v in row.items())


def holds_rows(value: Any) -> bool:
    """A flat row may have a column that is named like its table, but that holds values."""
    if isinstance(value, list | tuple):
        return all(isinstance(item, Mapping | tuple) for item in value[:1])
    return isinstance(value, Iterator)


def has_inner_columns(row: Any, form: NestedForm, table: str) -> bool:
    if not isinstance(row, Mapping):
        return True  # whatever else it is, it is refused or taken as a flat row
    inner = (each.columns for name, each in form.nestings.items() if name != table)
    return not folded_names(row).isdisjoint(folded_names(chain.from_iterable(inner)))


def folded_names(names: Iterable[Any]) -> set[str]:
    return {str(name).casefold() for name in names}
