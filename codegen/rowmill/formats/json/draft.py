"""Tables and columns that take every value of sample JSON."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ...descriptor.model import HERE, Column, Descriptor, Path, Row, Table, Target
from ...descriptor.naming import Names, Rivals, column_name, table_name
from .descriptor import OWN_KEY, key_of, key_step
from .samples import JsonSample, Shape, categories, is_keyed_by_data, merged

ANY = key_step(None)


def is_tabular(shape: Shape) -> bool:
    """Whether columns can take its values, without falling back on JSON text."""
    kinds = categories(shape)
    if kinds <= {str}:
        return True
    is_hollow = kinds == {dict} and not (shape.members or shape.any)
    return len(kinds) == 1 and not (shape.is_opaque or is_hollow)


def any_member(shape: Shape) -> Shape:
    return shape.any or merged(shape.members.values())


def typed_column(path: Path, type_: str) -> Column:
    return Column((path,), type=type_, exact=type_ not in ("string", "json"))


@dataclass
class Sheet:
    """The columns and child tables of one table. Paths are from its row."""

    claimed: Sequence[Path] = ()  # by tables that the descriptor lists
    columns: list[Column] = field(default_factory=list)
    tables: list[tuple[Path, Sheet]] = field(default_factory=list)

    def column(self, path: Path, type_: str, is_list: bool = False) -> None:
        self.columns.append(replace(typed_column(path, type_), is_list=is_list))

    def table(self, path: Path, shape: Shape, is_keyed: bool = False) -> None:
        sheet = Sheet(
            [own[len(path) :] for own in self.claimed if own[: len(path)] == path]
        )
        if is_keyed:
            sheet.columns.append(Column(meta="element"))
        sheet.take_value(shape, ())
        self.tables.append((path, sheet))

    def take_value(self, shape: Shape, path: Path) -> None:
        """Values that stand alone: an array among them is no repeat."""
        kinds = categories(shape)
        if not is_tabular(shape):
            self.column(path, "json")
        elif kinds <= {str}:
            self.column(path, shape.scalar_type)
        elif kinds == {list}:
            self.take_repeat(shape.items or Shape(), (*path, ANY))
        elif is_keyed_by_data(shape):
            self.take_keyed(any_member(shape), (*path, ANY))
        else:
            self.take_members(shape, path)

    def take_members(self, shape: Shape, path: Path) -> None:
        for key, member in shape.members.items():
            inner, each = (*path, key_step(key)), member.each()
            if inner in self.claimed:
                continue
            if not member.kinds[list]:
                self.take_value(member, inner)
                is_optional = member.kinds[dict] < shape.kinds[dict]
                if dict in member.empties and is_optional and is_tabular(member):
                    self.columns.append(Column((inner,), meta="present"))
            elif is_tabular(each) or categories(each) == {dict}:
                self.take_repeat(each, inner)
            else:
                self.column(inner, "json")

    def take_repeat(self, each: Shape, path: Path) -> None:
        if path in self.claimed:
            return
        if categories(each) <= {str}:
            self.column(path, each.scalar_type, is_list=True)
        elif is_tabular(each):
            self.table(path, each)
        else:
            self.column(path, "json", is_list=True)

    def take_keyed(self, member: Shape, path: Path) -> None:
        if path in self.claimed:
            return
        each, is_plain = member.each(), categories(member) <= {str}
        # As rows, a key whose array is empty would have none.
        is_awkward = list in member.empties or not is_tabular(each)
        if is_awkward or (is_plain and len(path) > 1):
            type_ = "json" if is_awkward else member.scalar_type
            column = typed_column(path, type_)
            self.columns.append(replace(column, map_key=Target((), OWN_KEY)))
        else:
            self.table(path, each, is_keyed=True)


def words(path: Path) -> list[str]:
    """A name holds only what can be printed, and `*` adds nothing to it."""
    named = (step.name.local for step in path if key_of(step).key is not None)
    shown = ("".join(c if c.isprintable() else "_" for c in word) for word in named)
    return [word.strip() or "blank" for word in shown]


def named_columns(columns: Sequence[Column]) -> tuple[Column, ...]:
    """In a clash, data comes first, and the nearest to the row."""

    def wish(column: Column) -> str:
        last = {"element": ["key"], "present": ["present"]}.get(column.meta or "", [])
        return column_name([*words(column.node[0]), *last] or ["value"])

    names, wishes = Names(), list(map(wish, columns))
    ranks = [(bool(column.meta), len(column.node[0])) for column in columns]
    order = sorted(range(len(columns)), key=ranks.__getitem__)
    given = {at: wishes[at] for at in order if names.take(wishes[at])}
    return tuple(
        replace(column, name=given.get(at) or names.first_free(wishes[at]))
        for at, column in enumerate(columns)
    )


def named_tables(sheet: Sheet, above: list[str], names: Names) -> tuple[Table, ...]:
    paths = [
        [re.sub(r"[^\w-]+", "_", word).strip("_") or "blank" for word in words(path)]
        or ["items" if above else "records"]
        for path, _ in sheet.tables
    ]
    tables, rivals = [], Rivals(paths)
    for own, (path, inner) in zip(paths, sheet.tables, strict=True):
        lineage = [*above, *rivals.telling_words(own)]
        name = names.first_free(table_name(lineage))
        children = named_tables(inner, lineage, names)
        row = Row((path,), columns=named_columns(inner.columns), tables=children)
        tables.append(Table(row, name=name))
    return tuple(tables)


def sheet_of(seen: JsonSample, shape: Shape, claimed: Iterable[Path] = ()) -> Sheet:
    sheet = Sheet(list(claimed))
    is_by_place = shape is seen.records and categories(shape) == {list}
    if is_by_place and seen.places.members and categories(shape.item()) != {dict}:
        sheet.take_members(seen.places, ())
    else:
        sheet.take_value(shape, ())
    return sheet


def draft_json(seen: JsonSample) -> Descriptor:
    """A single root that only holds records gets no table."""
    sheet, names = sheet_of(seen, seen.records), Names()
    is_single = seen.records.count == 1
    if is_single and not sheet.columns:
        return Descriptor(named_tables(sheet, [], names), unmapped="error")
    name = names.first_free("root" if is_single else "records")
    row = Row(
        HERE,
        columns=named_columns(sheet.columns),
        tables=named_tables(sheet, [], names),
    )
    return Descriptor((Table(row, name=name),), unmapped="error")
