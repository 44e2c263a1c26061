"""The machine where bad records can be set aside: it notes where each begins and ends."""

from typing import Any

from ..rows.rejects import Record
from .elements import ResolvedElement
from .lookahead import TAG
from .machine import DEPTH, ELEMENT, PARENT, RECORD, Machine


class RecordMachine(Machine):
    """A record is the outermost element that is one, or a unit's run of elements.

    The window keeps the bytes of the open record, which is `raw.record`.
    """

    record_depth = 0  # of the open record's elements
    is_run = False  # whether it is a unit's
    element_start = 0  # in the input, of the last of the open record's elements

    def begin(self, source: str) -> None:
        super().begin(source)
        self.raw.record = None

    def enter(
        self, element: ResolvedElement, attributes: dict[str, str], is_plain: bool
    ) -> None:
        raw = self.raw
        unit = raw.place[PARENT][ELEMENT].state.unit
        starts_run = bool(unit and unit.starts_record(raw, element.name))
        if starts_run:
            self.end_run(raw.place[PARENT])
        if (starts_run or element.state.is_record) and not raw.record:
            start = self.reader.window.hold = (
                self.reader.window.offset + self.byte_index()
            )
            raw.record = Record(dict(raw.counts), start)
            self.record_depth, self.is_run = raw.place[DEPTH], starts_run
            raw.place = (*raw.place[:RECORD], raw.record)
            self.element_start = start
        elif raw.record and raw.place[DEPTH] == self.record_depth:
            self.element_start = self.reader.window.offset + self.byte_index()
        super().enter(element, attributes, is_plain)

    def leave(self, element: ResolvedElement) -> None:
        raw = self.raw
        if element.state.unit:
            self.end_run(raw.place)
        super().leave(element)
        if raw.record and not self.is_run and self.record_depth == raw.place[DEPTH]:
            self.end_record(self.end_of_element(raw.record))

    def end_run(self, holder: Any) -> None:
        """The record that is a run of this element's children is over."""
        if self.raw.record and self.is_run and self.record_depth == holder[DEPTH] + 1:
            # Not the space after it, which the machine may or may not have read.
            self.end_record(
                self.reader.window.data.rfind(b">", 0, self.byte_index()) + 1
            )

    def byte_index(self) -> int:
        """Where expat is, in the window."""
        reader = self.reader
        return reader.window.at - reader.fed + reader.parser.CurrentByteIndex

    def end_of_element(self, record: Record) -> int:
        window = self.reader.window
        data, tag = window.data, TAG.match(window.data, record.start - window.offset)
        if tag and not tag[0].endswith(b"/>"):
            tag = TAG.match(data, self.byte_index())
        return tag.end() if tag else data.find(b";", self.byte_index()) + 1  # an entity

    def end_record(self, end: int) -> None:
        window, record = self.reader.window, self.raw.record
        record.text = memoryview(window.data)[record.start - window.offset : end]
        record.after = dict(self.raw.counts)
        self.raw.record = window.hold = None
