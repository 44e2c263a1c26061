"""From JSON to raw rows, a value at a time. It reads all JSON, and alone reports errors."""

from json.encoder import encode_basestring
from types import NoneType
from typing import Any, NamedTuple

from ..errors import ParseError, Remedy
from ..options import Options
from ..rows.chunks import ChunkedRows, Slot, Unmapped
from ..rows.raw import Location, Problem
from ..rows.rejects import Record
from .reader import JsonReader
from .states import JsonStateSet, JsonStateSets
from .values import JsonValue, compact_json, scalar_text


class JsonContext(NamedTuple):
    """What the machine knows of an open value."""

    state_set: JsonStateSet
    key: str | None = None  # of an item of a repeat, the array's
    source: str = ""
    record: Record | None = None
    first_part: int = 0


class JsonLocation(Location):
    value: JsonValue

    def error(self, reason: str, remedy: Remedy = "") -> ParseError:
        return super().error(self.value.explained(reason), remedy)


def locate_json(place: JsonValue, field: str = "") -> Location:
    location = JsonLocation(place.use.source, place.line, place.path, place.use.record)
    location.value = place
    return location


class JsonMachine(JsonReader):
    """Opens rows and stores values as each value's state set tells it to."""

    def __init__(self, state_sets: JsonStateSets, options: Options) -> None:
        has_markup = any(state.markup for state in state_sets.states.values())
        # `strip` is the quickest call that hands a number's text back.
        super().__init__(options, str.encode if has_markup else str.strip)
        self.state_sets = state_sets
        self.raw = ChunkedRows(locate_json)
        self.top.use = JsonContext(state_sets.document)
        self.parts: list[str] = []  # of the JSON text that columns want
        self.capturing = 0
        self.record_value: JsonValue | None = None
        self.record_parts: list[str] = []  # of its text that has left the window

    def holds_records(self, first_item: str) -> bool:
        root = self.state_sets.root
        if root.listed and not root.takes_any and int not in map(type, root.listed):
            return True
        wants_items = bool(root.children) and not (root.text or root.markup)
        return not self.has_lines and not (wants_items and first_item not in "[]{n")

    def fault(self, error: ParseError) -> None:
        if not (self.raw.on_fault and self.raw.record):
            raise error
        self.raw.on_fault(error, self.raw.record)

    def sets_line_aside(self, error: ParseError) -> bool:
        value = self.record_value
        if not (self.raw.record and value and value.above is self.top):
            return False
        self.fault(error)
        return True

    def faulty_record(self, error: ParseError) -> JsonValue | None:
        if not (self.raw.record and self.record_value and self.record_value.closer):
            return None
        self.fault(error)
        return self.record_value

    def enter(self, value: JsonValue, value_type: type) -> None:
        assert value.above
        above, key = value.above.use, value.key
        branch = above.state_set.branch(key)
        by_type = {list: branch.array, NoneType: branch.null}
        state_set = by_type.get(value_type, branch.plain)
        is_lone_root = value.above is self.top and not self.has_lines
        is_record = state_set.is_record and not (self.raw.record or is_lone_root)
        if is_record and self.raw.on_fault:
            self.raw.record = Record(self.raw.counts.copy(), self.offset + self.at)
            self.record_value, self.record_parts = value, []
        if self.capturing:
            self.parts.append("," if value.above.count > 1 else "")
            self.parts.append(f"{encode_basestring(key)}:" if type(key) is str else "")
        is_repeated = bool(above.state_set.repeated) and type(key) is int
        name = above.key if is_repeated else str(key)
        record = self.raw.record
        value.use = JsonContext(state_set, name, self.source, record, len(self.parts))
        self.capturing += bool(state_set.markup)
        if self.capturing and value.closer:
            self.parts.append("{" if value_type is dict else "[")
        self.raw.place = value
        for opening in state_set.opens:
            self.raw.open_linked(opening)
        if value.closer:  # a plain value is first read, in case it is no JSON at all
            self.check_type(value_type)
        self.store(state_set.present, "true")
        self.store(state_set.name, name)
        for slot in state_set.position:
            is_alone = not is_repeated and slot in state_set.position_in_repeat
            self.store((slot,), 1 if is_alone else value.above.count)

    def check_type(self, value_type: type) -> None:
        value, key = self.value, self.value.key
        above, own = value.above and value.above.use.state_set, value.use.state_set
        is_refused = above and above.branch(key).is_refused
        if above and is_refused and above.only_counts:
            self.raw.count_unmapped(value.path)
        elif is_refused:
            what = f"the key {key!r:.80}" if type(key) is str else f"item [{key}]"
            self.raw.refuse(Problem(f"no column takes {what}; add a COLUMN for it"))
        elif reason := own.why_refused(value_type):
            is_counted = own.only_counts and value_type not in (dict, list)
            self.raw.refuse(Unmapped("") if is_counted else Problem(reason))

    def store(self, slots: tuple[Slot, ...], content: object) -> None:
        self.raw.place = self.value
        for table, field in slots if content is not None else ():
            self.raw.store(table, field, content)

    def take_scalar(self, scalar: Any) -> None:
        self.check_type(type(scalar))
        if self.capturing:
            self.parts.append(compact_json(scalar))
        self.store(self.value.use.state_set.text, scalar_text(scalar))

    def leave(self, value: JsonValue) -> None:
        state_set = value.use.state_set
        if self.capturing:
            self.parts.append(value.closer)
        if state_set.markup:
            text = "".join(self.parts[value.use.first_part :])
            self.store(state_set.markup, None if text == "null" else text)
            self.capturing -= 1
            if not self.capturing:
                self.parts.clear()
        for opening in state_set.opens:
            self.raw.close(opening.table)
        if (record := self.raw.record) and value is self.record_value:
            self.keep_record_text(record)
            record.text = memoryview("".join(self.record_parts).strip().encode())
            record.after = self.raw.counts.copy()
            self.raw.record = self.record_value = None

    def keep_record_text(self, record: Record) -> None:
        start = max(0, record.start - self.offset)
        self.record_parts.append(self.text[start : self.at])

    def drop_text(self) -> None:
        if self.raw.record:
            self.keep_record_text(self.raw.record)
        super().drop_text()
