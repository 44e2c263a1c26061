"""The column lane: from a run of parsed JSON values to raw rows, a whole column at a time.

It gives exactly the raw rows that the machine would, or declines.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, repeat
from operator import is_, is_not
from types import NoneType
from typing import Any, NamedTuple

from ..rows.chunks import ChunkedRows, Slot
from ..rows.raw import Location, target_of
from ..rows.vectors import Index, Values, Vectors, gather
from .states import JsonBranch, JsonStateSet
from .values import JsonKey, JsonValue, compact_json, scalar_text

# Labels say where each value stands. They are numbers, to differ from raw tables.
KEY_LABEL = -1
PLACE_LABEL = -2  # among the members of an object or an array
REPEAT_LABEL = -3  # the same, but 1 for a value that is not in a repeat
MEMBER_LABEL = -4  # which of the run's members a value is in, if that is asked for


class JsonDeclined(Exception):
    """The machine has to read this run."""


class JsonColumn:
    """All the values at one path, such as each `sku` of a run.

    Value `n` is within value `index[n]` of the column `above`, or else within value `n`.
    """

    def __init__(
        self,
        values: list[Any],
        above: "JsonColumn | None" = None,
        index: Sequence[int] | None = None,
    ) -> None:
        self.values = values
        self.above = above
        self.index = index
        # By raw table, the ordinal of each value's open row; and each one's labels.
        self.known: dict[int | str, Sequence[Any] | None] = {}

    def __len__(self) -> int:
        return len(self.values)

    def look_up(self, what: int | str) -> Sequence[Any] | None:
        if what not in self.known:
            found = self.above.look_up(what) if self.above is not None else None
            if found is not None and self.index is not None:
                found = self.gathered(found, self.index)
            self.known[what] = found
        return self.known[what]

    def gathered(self, labels: Sequence[Any], index: Sequence[int]) -> Sequence[Any]:
        return gather(list(labels), index)

    def copy(self) -> "JsonColumn":
        """The same values, at which more can become known."""
        return JsonColumn(self.values, self)

    def types(self) -> set[type]:
        return set(map(type, self.values))

    def texts(self, types: set[type]) -> Sequence[Any]:
        """Each scalar's text, and None for any other value."""
        if types <= {str, NoneType}:
            return self.values
        return [
            None if type(v) in (dict, list) else scalar_text(v) for v in self.values
        ]

    def keys(self) -> Iterable[str]:
        """All the keys that these objects have."""
        return set().union(*self.values)

    def at_key(self, key: JsonKey) -> "JsonColumn":
        return JsonColumn(list(map(dict.get, self.values, repeat(key))), self)

    def where(self, mask: Iterable[object]) -> "JsonColumn":
        index = list(compress(range(len(self.values)), mask))
        return JsonColumn(gather(self.values, index), self, index)

    def only(self, value_type: type, types: set[type]) -> "JsonColumn":
        return self if len(types) == 1 else self.of_type(value_type)

    def of_type(self, value_type: type, is_wanted: bool = True) -> "JsonColumn":
        """The values of that type; or if it is not wanted, all the others."""
        test = is_ if is_wanted else is_not
        return self.where(map(test, map(type, self.values), repeat(value_type)))

    def spread(self, groups: Sequence[Any], items: Iterable[Any]) -> "JsonColumn":
        """The items of each value's group."""
        index = [row for row, group in enumerate(groups) for _ in group]
        return JsonColumn(list(items), self, index)


def places_in(groups: Iterable[Any]) -> list[int]:
    return [place for group in groups for place in range(1, len(group) + 1)]


class JsonChunk(NamedTuple):
    raw_table: str
    ordinals: Index
    fields: dict[str, Any]
    vectors: Vectors
    locator: Callable[[Slot, int], Location]

    def texts(self, field: str) -> Values:
        return self.vectors.texts(self.fields.get(field) or [None] * len(self.ordinals))

    def numbers(self, field: str) -> Index:
        numbers: Index = self.fields.get(field, ())
        if not len(numbers):
            numbers = [0] * len(self.ordinals)
        if not isinstance(numbers, list):
            return numbers
        return self.vectors.index(
            [n or 0 for n in numbers] if None in numbers else numbers
        )

    def locate(self, row: int, field: str) -> Location:
        return self.locator(Slot(self.raw_table, field), row)


class JsonRowExtractor:
    """Makes the rows of one run, or raises JsonDeclined. It never changes `raw`."""

    def __init__(self, raw: ChunkedRows) -> None:
        self.raw = raw
        self.ordinals: dict[str, range] = {}  # by raw table
        self.fields: dict[str, dict[str, Sequence[Any]]] = {}
        self.member_labels: dict[str, Sequence[int]] = {}  # by raw table

    def run(self, parent: JsonValue, keys: list[str], part: JsonColumn) -> None:
        """Make the rows for the next members of an open object or array."""
        places = range(parent.count + 1, parent.count + len(part.values) + 1)
        if parent.use.key is not None:
            part.known[KEY_LABEL] = [parent.use.key] * len(places)
        self.members(parent.use.state_set, part, keys or places, places)

    def members(
        self,
        state_set: JsonStateSet,
        part: JsonColumn,
        keys: Sequence[JsonKey],
        places: Sequence[int],
    ) -> None:
        """Make the rows for members of the values at a state set, whatever their keys."""
        if not part.values:
            return
        listed = [key for key in state_set.listed if key in keys]
        part.known[PLACE_LABEL] = places
        if state_set.repeated and isinstance(keys[0], int):
            part.known[REPEAT_LABEL] = places
        else:
            part.known[KEY_LABEL], part.known[REPEAT_LABEL] = keys, [1] * len(keys)
        for key in listed:
            self.take(state_set.branch(key), part.where(map(key.__eq__, keys)))
        for other in (key for key in keys if key not in state_set.listed):
            if listed:
                part = part.where(key not in state_set.listed for key in keys)
            return self.take(state_set.branch(other), part)

    def take(self, branch: JsonBranch, part: JsonColumn) -> None:
        if branch.is_refused:
            raise JsonDeclined
        plain, array, null = branch.plain, branch.array, branch.null
        if plain.is_idle:
            return
        types = part.types()
        if plain.is_leaf and null.is_idle and types.isdisjoint((list, dict)):
            return self.store(plain.text, part, part.texts(types))
        if NoneType in types and null is not plain:
            if not null.is_idle:
                self.visit(null, part.only(NoneType, types))
            part = part.of_type(NoneType, False)
            types.remove(NoneType)
        if list in types and array.is_taken and array is not plain:
            self.visit(array, part.only(list, types))
            part = part.of_type(list, False)
        elif list in types and array is not plain:
            return self.visit(plain, self.flattened(part, types, branch.is_labelled))
        return self.visit(plain, part, types - {list} if array is not plain else types)

    def flattened(
        self, part: JsonColumn, types: set[type], is_labelled: bool
    ) -> JsonColumn:
        """Each array as its items, and any other value as it is."""
        groups = part.values
        if len(types) > 1:
            groups = [value if type(value) is list else (value,) for value in groups]
        items = part.spread(groups, chain.from_iterable(groups))
        if is_labelled:
            places = items.known[REPEAT_LABEL] = places_in(groups)
            own = zip(items.index or (), places, strict=True)
            outer = part.look_up(PLACE_LABEL) or [1] * len(groups)
            items.known[PLACE_LABEL] = [
                place if type(groups[row]) is list else outer[row] for row, place in own
            ]
        return items

    def visit(
        self, state_set: JsonStateSet, part: JsonColumn, types: set[type] | None = None
    ) -> None:
        if not part:
            return
        types = types or part.types()
        if any(map(state_set.why_refused, types)):
            raise JsonDeclined
        if state_set.opens:
            part = self.open_rows(state_set, part.copy())
        if state_set.text:
            self.store(state_set.text, part, part.texts(types))
        if state_set.present:
            self.store(state_set.present, part, ["true"] * len(part))
        self.store_extras(state_set, part)
        if dict in types:
            objects = part.only(dict, types)
            if state_set.takes_any:
                self.visit_any_keys(state_set, objects)
            else:
                self.visit_listed_keys(state_set, objects)
        if list in types and (
            state_set.takes_any or state_set.listed or state_set.refuses_unmapped
        ):
            self.visit_items(state_set, part.only(list, types))

    def store_extras(self, state_set: JsonStateSet, part: JsonColumn) -> None:
        """Store each value as JSON, its key and its position, where they are wanted."""
        if state_set.markup:
            texts = [None if v is None else compact_json(v) for v in part.values]
            self.store(state_set.markup, part, texts)
        if state_set.name and (keys := part.look_up(KEY_LABEL)):
            self.store(state_set.name, part, list(map(str, keys)))
        for slot in state_set.position:
            in_repeat = slot in state_set.position_in_repeat
            label = REPEAT_LABEL if in_repeat else PLACE_LABEL
            self.store([slot], part, part.look_up(label) or ())

    def visit_items(self, state_set: JsonStateSet, lists: JsonColumn) -> None:
        items = lists.spread(lists.values, chain.from_iterable(lists.values))
        places = places_in(lists.values)
        self.members(state_set, items, places, places)

    def visit_any_keys(self, state_set: JsonStateSet, part: JsonColumn) -> None:
        objects = part.values
        values = chain.from_iterable(map(dict.values, objects))
        keys = list(chain.from_iterable(objects))
        self.members(state_set, part.spread(objects, values), keys, places_in(objects))

    def visit_listed_keys(self, state_set: JsonStateSet, objects: JsonColumn) -> None:
        for key in objects.keys() if state_set.refuses_unmapped else state_set.listed:
            member = objects.at_key(key)
            if (branch := state_set.branch(key)).is_labelled:
                member.known[KEY_LABEL] = [key] * len(objects)
                member.known[REPEAT_LABEL] = [1] * len(objects)
            self.take(branch, member)

    def open_rows(self, state_set: JsonStateSet, part: JsonColumn) -> JsonColumn:
        raw, size = self.raw, len(part)
        for raw_table, links in state_set.opens:
            if raw_table in self.ordinals:  # its rows would not be in document order
                raise JsonDeclined
            fields = self.fields[raw_table] = {}
            for link in links:
                rows = part.look_up(target := target_of(link))
                fields[link] = [raw.current(target)] * size if rows is None else rows
            self.member_labels[raw_table] = part.look_up(MEMBER_LABEL) or ()
            first = raw.counts[raw_table] + 1
            ordinals = range(first, first + size)
            part.known[raw_table] = self.ordinals[raw_table] = ordinals
        return part

    def store(
        self, slots: Iterable[Slot], part: JsonColumn, values: Sequence[Any]
    ) -> None:
        for raw_table, field in slots:
            rows = part.look_up(raw_table)
            if rows is None:  # of a row that the machine has open
                raise JsonDeclined
            fields, ordinals = self.fields[raw_table], self.ordinals[raw_table]
            if rows is ordinals and field not in fields:
                fields[field] = values
                continue
            column = fields[field] = list(fields.get(field) or [None] * len(ordinals))
            first = ordinals.start
            for row, value in zip(rows, values, strict=True):
                if value is not None:
                    if column[row - first] is not None:
                        raise JsonDeclined
                    column[row - first] = value
