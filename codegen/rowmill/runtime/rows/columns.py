"""Columns that are more than one field: alternatives, maps, one of several, REQUIRED."""

from collections.abc import Callable, Iterable
from functools import reduce

from ..conversion.values import AnyConversion
from .batch import AS_TEXT, Field, Items, RowFault, Rows
from .vectors import Values


class FirstOf(Field):
    """`a|b`: for each row, the first of these fields that has a text."""

    def __init__(self, *fields: Field) -> None:
        self.fields = [field.row_by_row() for field in fields]
        first = self.fields[0]
        coalesce = first.rows.batch.vectors.coalesce
        texts = reduce(coalesce, [field.texts for field in self.fields])
        super().__init__(first.rows, first.name, texts, first.conversion)

    def fault(self, place: int, reason: str) -> RowFault:
        having = (field for field in self.fields if field.text_at(place) is not None)
        return next(having, self.fields[-1]).fault(place, reason)


def refuse_repeats(field: Field, groups: Iterable[object], reason: str) -> None:
    """A fault at each row whose group has come before. `reason` has `{}` for its text."""
    first: dict[object, int] = {}
    faults = [
        field.fault(place, reason.replace("{}", f"{field.text_at(place)!r:.80}", 1))
        for place, group in enumerate(groups)
        if first.setdefault(group, place) < place
    ]
    field.rows.batch.faults.append(faults)


def only(items: Items, field: str, conversion: AnyConversion = AS_TEXT) -> Field:
    """For each owner, the field of its one item. A second item is a fault."""
    batch, vectors, owner = items.batch, items.batch.vectors, items.owner
    places = vectors.inverse(items.owners, len(owner.index))
    if len(vectors.where(places)) < len(items.owners):
        name = " ".join(batch.column[1:])
        reason = f'a second value, {{}}, for the column {name}; give it LIST="true"'
        owners = vectors.to_list(items.owners)
        refuse_repeats(items.field(field, conversion), owners, reason)
    rows = Rows(batch, items.table, vectors.pick(items.index, places), owner.places)
    return rows.field(field, conversion)


def required(rows: Rows, field: Field) -> Values:
    """REQUIRED: the field's value for each of the rows. A null is a fault."""
    batch, vectors, values = rows.batch, rows.batch.vectors, field.values()
    present = vectors.present(values)
    if len(vectors.where(present)) < len(values):
        field, faults = field.row_by_row(), []
        reason = f"the column {batch.column[1]} is REQUIRED, but it has no value"
        for place in (n for n, is_there in enumerate(present) if is_there < 0):
            if field.text_at(place) is None:
                faults.append(RowFault(rows.table, int(rows.index[place]), "", reason))
            else:  # blank, or a bad value, whose own fault comes before this one
                faults.append(field.fault(place, reason))
        batch.faults.append(faults)
    return values


def required_list(
    items: Items, field: str, conversion: AnyConversion = AS_TEXT
) -> Values:
    """As `Items.list_of`, but a null among the items is a fault."""
    values = required(items, items.field(field, conversion))
    lists = items.batch.vectors.lists(values, items.owners, len(items.owner.index))
    return items.owner.for_descendants(lists)


def map_of(
    items: Items,
    key: Callable[[Rows], Field],
    field: str,
    conversion: AnyConversion = AS_TEXT,
    is_required: bool = False,
) -> Values:
    """For each owner, a map from the key of each of its items to that item's field."""
    batch, vectors, column = items.batch, items.batch.vectors, items.batch.column
    values = items.field(field, conversion)
    typed_values = required(items, values) if is_required else values.values()
    batch.column = *column, "key"
    keys = key(items).row_by_row()
    typed_keys, batch.column = keys.values(), column
    owners = vectors.to_list(items.owners)
    pairs = list(zip(owners, vectors.to_list(typed_keys), strict=True))
    if nulls := [place for place, (_, key) in enumerate(pairs) if key is None]:
        reason = f"the map {column[1]} has no key for this value"
        batch.faults.append([values.fault(place, reason) for place in nulls])
    elif len(set(pairs)) < len(pairs):
        refuse_repeats(keys, pairs, f"the map {column[1]} has the key {{}} twice")
    maps = vectors.maps(typed_keys, typed_values, items.owners, len(items.owner.index))
    return items.owner.for_descendants(maps)
