"""Tables and columns that take every value of sample JSON."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...descriptor.model import (
    ColumnSpec,
    Descriptor,
    Path,
    Row,
    Step,
    TableSpec,
    Target,
)
from ...descriptor.naming import (
    DistinctNames,
    NameStyle,
    RivalPaths,
    with_distinct_names,
)
from ...drafting.draft_table import DraftTable, StoredAs
from .descriptor import OWN_KEY, key_of, key_step
from .samples import JsonSample
from .shapes import JsonShape, categories, is_keyed_by_data, merged

ANY = key_step(None)
JsonTable = DraftTable[JsonShape]
Claims = Sequence[Path]  # from a value to the rows of tables that the descriptor lists


def is_tabular(shape: JsonShape) -> bool:
    """Whether columns can take its values, without falling back on JSON text."""
    kinds = categories(shape)
    if kinds <= {str}:
        return True
    is_always_empty = kinds == {dict} and not (shape.members or shape.any)
    return len(kinds) == 1 and not (shape.is_opaque or is_always_empty)


def _json_column(path: Path) -> ColumnSpec:
    return ColumnSpec((path,), type="json", is_list=False)


def _claims_below(claims: Claims, step: Step) -> Claims:
    return [path[1:] for path in claims if path[:1] == (step,)]


def _contents(
    shape: JsonShape, claims: Claims, is_row: bool, key: str = ""
) -> JsonTable:
    """The columns and child tables that take all of these values."""
    table, kinds = DraftTable(shape), categories(shape)
    if not is_tabular(shape):
        table.columns.append(_json_column(()))
    elif kinds <= {str}:
        table.columns.append(shape.scalar_column(key))
    elif kinds == {dict} and not is_keyed_by_data(shape):
        _add_members(table, claims)
    elif (ANY,) in claims:
        pass
    elif kinds == {list}:
        _add(table, ANY, shape.items or JsonShape(), claims, repeats=True)
    else:
        _add_data_keys(table, claims, is_row)
    return table


def _add(
    table: JsonTable, step: Step, shape: JsonShape, claims: Claims, repeats: bool
) -> None:
    is_one_value = categories(shape) <= {str} or not is_tabular(shape)
    stored_as = StoredAs.choose(repeats, is_one_value)
    is_row = stored_as is StoredAs.TABLE
    inner = _contents(shape, _claims_below(claims, step), is_row, step.name.local)
    table.add(step, inner, stored_as)


def _add_members(table: JsonTable, claims: Claims) -> None:
    for key, member in table.node.members.items():
        step, each = key_step(key), member.each()
        if (step,) in claims:
            continue
        if not member.kinds[list]:
            _add(table, step, member, claims, repeats=False)
            is_optional = member.kinds[dict] < table.node.kinds[dict]
            if dict in member.empties and is_optional and is_tabular(member):
                table.columns.append(ColumnSpec(((step,),), meta="present"))
        elif is_tabular(each) or categories(each) == {dict}:
            _add(table, step, each, claims, repeats=True)
        else:
            table.columns.append(_json_column((step,)))


def _add_data_keys(table: JsonTable, claims: Claims, is_row: bool) -> None:
    """An object whose keys are data becomes a map, or a table with a row for each key."""
    member = table.node.any or merged(table.node.members.values())
    each = member.each()
    # As rows, a key whose array is empty would have none.
    needs_json = list in member.empties or not is_tabular(each)
    if needs_json or (categories(member) <= {str} and not is_row):
        column = _json_column(()) if needs_json else member.scalar_column("")
        by_key = Target((), OWN_KEY)
        table.columns.append(
            replace(column, node=((ANY,),), is_list=None, map_key=by_key)
        )
    else:
        inner = _contents(each, _claims_below(claims, ANY), is_row=True)
        inner.columns.insert(0, ColumnSpec(meta="element"))
        table.add(ANY, inner, StoredAs.TABLE)


def words(path: Path) -> list[str]:
    """The words of a name: only what can be printed, and nothing for `*`."""
    named = (step.name.local for step in path if key_of(step).key is not None)
    shown = ("".join(c if c.isprintable() else "_" for c in word) for word in named)
    return [word.strip() or "blank" for word in shown]


def named_columns(
    columns: Sequence[ColumnSpec], style: NameStyle
) -> tuple[ColumnSpec, ...]:
    """Names each after its path. In a clash, data wins, and then the nearest to the row."""

    def wanted_name(column: ColumnSpec) -> str:
        last = {"element": ["key"], "present": ["present"]}.get(column.meta or "", [])
        return style.column([*words(column.node[0]), *last] or ["value"])

    wanted = list(map(wanted_name, columns))
    ranks = [(bool(column.meta), len(column.node[0])) for column in columns]
    return with_distinct_names(columns, wanted, ranks, lambda at: [wanted[at]])


def table_word(word: str) -> str:
    return re.sub(r"[^\w-]+", "_", word).strip("_") or "blank"


def named_tables(
    drafted: JsonTable, above: list[str], names: DistinctNames
) -> tuple[TableSpec, ...]:
    unnamed = ["items" if above else "records"]
    paths = [list(map(table_word, words(c.path))) or unnamed for c in drafted.children]
    tables, rivals = [], RivalPaths(paths)
    for own, inner in zip(paths, drafted.children, strict=True):
        lineage = [*above, *rivals.distinguishing_words(own)]
        name = names.first_free(names.style.table(lineage))
        children = named_tables(inner, lineage, names)
        row = Row(
            (inner.path,),
            columns=named_columns(inner.columns, names.style),
            tables=children,
        )
        tables.append(TableSpec(row, name=name))
    return tuple(tables)


def table_of(seen: JsonSample, shape: JsonShape, claims: Claims = ()) -> JsonTable:
    """The table whose rows are these values. Records that are arrays get a column a place."""
    is_by_place = shape is seen.records and categories(shape) == {list}
    if is_by_place and seen.places.members and categories(shape.item()) != {dict}:
        table = DraftTable(seen.places)
        _add_members(table, claims)
        return table
    return _contents(shape, claims, is_row=True)


def draft_json(seen: JsonSample, style: NameStyle) -> Descriptor:
    """A descriptor for the samples. A single root that only holds records gets no table."""
    drafted, names = table_of(seen, seen.records), DistinctNames(style)
    is_single = seen.is_one_document
    if is_single and not drafted.columns:
        return Descriptor(
            named_tables(drafted, [], names), unmapped="error", names=style.word
        )
    name = names.first_free("root" if is_single else "records")
    tables = named_tables(drafted, [], names)
    row = Row(columns=named_columns(drafted.columns, style), tables=tables)
    return Descriptor((TableSpec(row, name=name),), unmapped="error", names=style.word)
