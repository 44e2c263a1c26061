"""From JSON to raw rows, a value at a time. It reads all JSON, and alone reports errors."""

from collections.abc import Callable
from json.encoder import encode_basestring
from types import NoneType
from typing import Any, NamedTuple

from ..errors import ParseError, Remedy
from ..options import Options
from ..rows.layout import Slot
from ..rows.raw import Location, Raw, Record
from .reader import JsonReader
from .states import JsonSpot, JsonSpots
from .values import JsonValue, compact_json, scalar_text


class JsonUse(NamedTuple):
    """What the machine knows of an open value."""

    spot: JsonSpot
    key: str | None = None  # of an item of a repeat, the array's
    source: str = ""
    record: Record | None = None
    first_part: int = 0


class JsonLocation(Location):
    value: JsonValue

    def error(self, reason: str, remedy: Remedy = "") -> ParseError:
        return super().error(self.value.explained(reason), remedy)


def locate_json(place: JsonValue, slot: Slot | None = None) -> Location:
    location = JsonLocation(place.use.source, place.line, place.path, place.use.record)
    location.value = place
    return location


class JsonMachine(JsonReader):
    def __init__(self, spots: JsonSpots, options: Options) -> None:
        has_markup = any(state.markup for state in spots.states.values())
        # `strip` is the quickest call that hands a number's text back.
        super().__init__(options, str.encode if has_markup else str.strip)
        self.spots = spots
        self.raw = Raw(spots.layout, locate_json)
        self.top.use = JsonUse(spots.document)
        self.parts: list[str] = []  # of the JSON text that columns want
        self.capturing = 0
        self.record: Record | None = None
        self.record_value: JsonValue | None = None
        self.record_parts: list[str] = []  # of its text, which is no longer at hand
        # Set where a bad record is set aside instead of ending the run.
        self.on_fault: Callable[[ParseError, Record], None] | None = None

    def holds_records(self, first_item: str) -> bool:
        root = self.spots.root
        if root.listed and not root.takes_any and int not in map(type, root.listed):
            return True
        wants_items = bool(root.children) and not (root.text or root.markup)
        return not self.has_lines and not (wants_items and first_item not in "[]{n")

    def fault(self, error: ParseError) -> None:
        if not (self.on_fault and self.record):
            raise error
        self.on_fault(error, self.record)

    def refuse(self, reason: str) -> None:
        self.fault(locate_json(self.value).error(reason))

    def sets_line_aside(self, error: ParseError) -> bool:
        value = self.record_value
        if not (self.record and value and value.above is self.top):
            return False
        self.fault(error)
        return True

    def enter(self, value: JsonValue, kind: type) -> None:
        assert value.above
        above, key = value.above.use, value.key
        branch = above.spot.branch(key)
        spot = {list: branch.array, NoneType: branch.null}.get(kind, branch.plain)
        is_lone_root = value.above is self.top and not self.has_lines
        if spot.is_record and self.on_fault and not (self.record or is_lone_root):
            self.record = Record(self.raw.counts[:], self.offset + self.at)
            self.record_value, self.record_parts = value, []
        if self.capturing:
            self.parts.append("," if value.above.count > 1 else "")
            self.parts.append(f"{encode_basestring(key)}:" if type(key) is str else "")
        is_repeated = bool(above.spot.repeated) and type(key) is int
        name = above.key if is_repeated else str(key)
        value.use = JsonUse(spot, name, self.source, self.record, len(self.parts))
        self.capturing += bool(spot.markup)
        if self.capturing and value.closer:
            self.parts.append("{" if kind is dict else "[")
        for opening in spot.opens:
            self.raw.open(opening, value)
        if value.closer:  # a plain value is first read, in case it is no JSON at all
            self.check_kind(kind)
        self.store(spot.present, "true")
        self.store(spot.name, name)
        for slot in spot.position:
            is_alone = not is_repeated and slot in spot.position_in_repeat
            self.store((slot,), 1 if is_alone else value.above.count)

    def check_kind(self, kind: type) -> None:
        value, key = self.value, self.value.key
        if value.above and value.above.use.spot.branch(key).is_refused:
            what = f"the key {key!r:.80}" if type(key) is str else f"item [{key}]"
            self.refuse(f"no column takes {what}; add a COLUMN for it")
        elif reason := value.use.spot.misfit(kind):
            self.refuse(reason)

    def store(self, slots: tuple[Slot, ...], content: object) -> None:
        for slot in slots:
            if content is not None and not self.raw.store(slot, content, self.value):
                self.refuse(
                    f"a second value, {content!r:.80}, for a column that holds one;"
                    ' give its COLUMN LIST="true"'
                )

    def take_scalar(self, scalar: Any) -> None:
        self.check_kind(type(scalar))
        if self.capturing:
            self.parts.append(compact_json(scalar))
        self.store(self.value.use.spot.text, scalar_text(scalar))

    def leave(self, value: JsonValue) -> None:
        spot = value.use.spot
        if self.capturing:
            self.parts.append(value.closer)
        if spot.markup:
            text = "".join(self.parts[value.use.first_part :])
            self.store(spot.markup, None if text == "null" else text)
            self.capturing -= 1
            if not self.capturing:
                self.parts.clear()
        for opening in spot.opens:
            self.raw.close(opening.frame)
        if self.record and value is self.record_value:
            self.keep_record_text(self.record)
            self.record.text = memoryview("".join(self.record_parts).strip().encode())
            self.record.after = self.raw.counts[:]
            self.record = self.record_value = None

    def keep_record_text(self, record: Record) -> None:
        start = max(0, record.start - self.offset)
        self.record_parts.append(self.text[start : self.at])

    def drop_text(self) -> None:
        if self.record:
            self.keep_record_text(self.record)
        super().drop_text()
