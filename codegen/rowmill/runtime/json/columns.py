"""The column lane: from a run of parsed JSON values to sheets, a whole column at a time.

It gives exactly the raw rows that the machine would, or declines.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, repeat
from operator import is_, is_not
from types import NoneType
from typing import Any, NamedTuple

from ..rows.layout import Slot
from ..rows.raw import Location, Raw
from ..rows.vectors import Index, Values, Vectors, gather
from .states import JsonBranch, JsonSpot
from .values import JsonKey, JsonValue, compact_json, scalar_text

KEY_LABEL = -1
PLACE_LABEL = -2  # among the members of an object or an array
REPEAT_LABEL = -3  # the same, but 1 for a value that is not in a repeat
MEMBER_LABEL = -4  # which of the run's members a value is in, if that is asked for


class JsonDeclined(Exception):
    """The machine has to read this run."""


class JsonPart:
    """Values of one path, each with the row of the part above that it came from."""

    def __init__(
        self,
        values: list[Any],
        above: "JsonPart | None" = None,
        index: Sequence[int] | None = None,
    ) -> None:
        self.values = values
        self.above = above
        self.index = index
        # By frame, the ordinal of each value's open row; and each one's labels.
        self.known: dict[int, Sequence[Any] | None] = {}

    def look_up(self, what: int) -> Sequence[Any] | None:
        if what not in self.known:
            found = self.above.look_up(what) if self.above else None
            if found is not None and self.index is not None:
                found = gather(list(found), self.index)
            self.known[what] = found
        return self.known[what]

    def where(self, mask: Iterable[object]) -> "JsonPart":
        index = list(compress(range(len(self.values)), mask))
        return JsonPart(gather(self.values, index), self, index)

    def only(self, kind: type, kinds: set[type]) -> "JsonPart":
        if len(kinds) == 1:
            return self
        return self.where(map(is_, map(type, self.values), repeat(kind)))

    def spread(self, groups: Sequence[Any], items: Iterable[Any]) -> "JsonPart":
        """The items of each value's group."""
        index = [row for row, group in enumerate(groups) for _ in group]
        return JsonPart(list(items), self, index)


def places_in(groups: Iterable[Any]) -> list[int]:
    return [place for group in groups for place in range(1, len(group) + 1)]


class JsonSheet(NamedTuple):
    frame: int
    ordinals: Index
    fields: dict[int, Any]
    vectors: Vectors
    locator: Callable[[Slot, int], Location]

    def texts(self, field: int) -> Values:
        return self.vectors.texts(self.fields.get(field) or [None] * len(self.ordinals))

    def numbers(self, field: int) -> Index:
        numbers = self.fields.get(field) or [0] * len(self.ordinals)
        if isinstance(numbers, range):
            return numbers
        return self.vectors.index(
            [n or 0 for n in numbers] if None in numbers else numbers
        )

    def locate(self, row: int, field: int) -> Location:
        return self.locator(Slot(self.frame, field), row)


class JsonColumns:
    """One run. Its methods raise JsonDeclined, and leave the raw rows as they were."""

    def __init__(self, raw: Raw) -> None:
        self.raw = raw
        self.ordinals: dict[int, range] = {}  # by frame
        self.fields: dict[int, dict[int, Sequence[Any]]] = {}
        self.member_labels: dict[int, Sequence[int]] = {}  # by frame

    def run(self, holder: JsonValue, keys: list[str], part: JsonPart) -> None:
        """The holder's next members."""
        places = range(holder.count + 1, holder.count + len(part.values) + 1)
        if holder.use.key is not None:
            part.known[KEY_LABEL] = [holder.use.key] * len(places)
        self.members(holder.use.spot, part, keys or places, places)

    def members(
        self,
        spot: JsonSpot,
        part: JsonPart,
        keys: Sequence[JsonKey],
        places: Sequence[int],
    ) -> None:
        """Members of the values at a spot, whatever their keys."""
        if not part.values:
            return
        listed = [key for key in spot.listed if key in keys]
        part.known[PLACE_LABEL] = places
        if spot.repeated and isinstance(keys[0], int):
            part.known[REPEAT_LABEL] = places
        else:
            part.known[KEY_LABEL], part.known[REPEAT_LABEL] = keys, [1] * len(keys)
        for key in listed:
            self.take(spot.branch(key), part.where(map(key.__eq__, keys)))
        for other in (key for key in keys if key not in spot.listed):
            if listed:
                part = part.where(key not in spot.listed for key in keys)
            return self.take(spot.branch(other), part)

    def take(self, branch: JsonBranch, part: JsonPart) -> None:
        if branch.is_refused:
            raise JsonDeclined
        plain, array, null = branch.plain, branch.array, branch.null
        if plain.is_idle:
            return
        kinds = set(map(type, part.values))
        if plain.is_leaf and null.is_idle and kinds.isdisjoint((list, dict)):
            return self.store_texts(plain, part, kinds)
        if NoneType in kinds and null is not plain:
            if not null.is_idle:
                self.visit(null, part.only(NoneType, kinds))
            part = part.where(map(is_not, part.values, repeat(None)))
            kinds.remove(NoneType)
        if list in kinds and array.is_taken and array is not plain:
            self.visit(array, part.only(list, kinds))
            part = part.where(type(value) is not list for value in part.values)
        elif list in kinds and array is not plain:
            return self.visit(plain, self.flattened(part, kinds, branch.is_labelled))
        return self.visit(plain, part, kinds - {list} if array is not plain else kinds)

    def flattened(
        self, part: JsonPart, kinds: set[type], is_labelled: bool
    ) -> JsonPart:
        """Each array as its items, and any other value as it is."""
        groups = part.values
        if len(kinds) > 1:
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
        self, spot: JsonSpot, part: JsonPart, kinds: set[type] | None = None
    ) -> None:
        if not part.values:
            return
        values, kinds = part.values, kinds or set(map(type, part.values))
        if any(map(spot.misfit, kinds)):
            raise JsonDeclined
        if spot.opens:
            part = self.open_rows(spot, JsonPart(values, part))
        if spot.text:
            self.store_texts(spot, part, kinds)
        if spot.markup:
            texts = [None if v is None else compact_json(v) for v in values]
            self.store(spot.markup, part, texts)
        if spot.present:
            self.store(spot.present, part, ["true"] * len(values))
        if spot.name and (keys := part.look_up(KEY_LABEL)):
            self.store(spot.name, part, list(map(str, keys)))
        for slot in spot.position:
            label = REPEAT_LABEL if slot in spot.position_in_repeat else PLACE_LABEL
            self.store([slot], part, part.look_up(label) or ())
        if dict in kinds:
            self.visit_objects(spot, part.only(dict, kinds))
        if list in kinds and (spot.takes_any or spot.listed or spot.is_strict):
            lists = part.only(list, kinds)
            items = lists.spread(lists.values, chain.from_iterable(lists.values))
            places = places_in(lists.values)
            self.members(spot, items, places, places)

    def visit_objects(self, spot: JsonSpot, part: JsonPart) -> None:
        objects = part.values
        if spot.takes_any:
            values = chain.from_iterable(map(dict.values, objects))
            keys = list(chain.from_iterable(objects))
            self.members(spot, part.spread(objects, values), keys, places_in(objects))
            return
        listed: Iterable[JsonKey] = spot.listed
        if spot.is_strict:
            listed = set().union(*objects)
        for key in listed:
            member = JsonPart(list(map(dict.get, objects, repeat(key))), part)
            if (branch := spot.branch(key)).is_labelled:
                member.known[KEY_LABEL] = [key] * len(objects)
                member.known[REPEAT_LABEL] = [1] * len(objects)
            self.take(branch, member)

    def open_rows(self, spot: JsonSpot, part: JsonPart) -> JsonPart:
        raw, size = self.raw, len(part.values)
        for frame, links in spot.opens:
            if frame in self.ordinals:  # its rows would not be in document order
                raise JsonDeclined
            self.fields[frame] = {
                field: part.look_up(target) or [raw.current[target]] * size
                for field, target in links
            }
            self.member_labels[frame] = part.look_up(MEMBER_LABEL) or ()
            first = raw.counts[frame] + 1
            part.known[frame] = self.ordinals[frame] = range(first, first + size)
        return part

    def store_texts(self, spot: JsonSpot, part: JsonPart, kinds: set[type]) -> None:
        texts = part.values
        if not kinds <= {str, NoneType}:
            texts = [None if type(v) in (dict, list) else scalar_text(v) for v in texts]
        self.store(spot.text, part, texts)

    def store(
        self, slots: Iterable[Slot], part: JsonPart, values: Sequence[Any]
    ) -> None:
        for frame, field in slots:
            rows = part.look_up(frame)
            if rows is None:  # of a row that the machine has open
                raise JsonDeclined
            fields, ordinals = self.fields[frame], self.ordinals[frame]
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
