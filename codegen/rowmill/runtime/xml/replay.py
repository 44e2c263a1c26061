"""Where a bad value stands, once the lane that took it has moved on."""

from collections.abc import Mapping

from ..inputs.streams import in_memory
from ..inputs.window import count_lines
from ..options import Limits
from ..rows.chunks import ChunkedRows, Slot
from ..rows.raw import Location
from .lanes import ScanRequest
from .machine import ELEMENT, ancestry, locate_element
from .reader import XmlReader
from .records import RecordMachine

WRAPPER = b"<_>"  # stands for the children's parent
NO_LIMITS = Limits(depth=1 << 62, value=1 << 62)  # the lane has kept to the caller's


class Replay:
    """The raw rows that the machine makes of some children that a lane took."""

    def __init__(
        self, request: ScanRequest, start: int, end: int, before: Mapping[str, int]
    ) -> None:
        """`before` has the count of each raw table's rows at `start`."""
        raw = self.raw = ChunkedRows(locate_element)
        raw.on_fault = lambda *_: None
        text = WRAPPER + request.data[start:end]
        reader = XmlReader(NO_LIMITS, len(text) + 1)
        machine = RecordMachine(ancestry(request.place)[0][ELEMENT], reader, raw)
        reader.open(in_memory("", text))
        raw.place, raw.record = request.place, request.record
        for table, count in before.items():
            # This stands for a row that is open around the children.
            raw.open(table, {})
            raw.rows[table].clear()
            raw.counts[table] = raw.released[table] = count
        reader.window.offset = request.offset + start - len(WRAPPER)
        reader.new_parser(
            request.line + count_lines(request.data, request.start, start)
        )
        letters = request.declared.letters
        entities = "".join(f'<!ENTITY {name} "{text}">' for name, text in letters)
        reader.say(f"<!DOCTYPE _ [{entities}]>".encode())
        reader.feed(len(WRAPPER))
        machine.attach(reader.parser)
        reader.feed(reader.window.end)
        machine.end_run(request.place)

    def locate(self, slot: Slot, ordinal: int) -> Location:
        row = ordinal - 1 - self.raw.released[slot.table]
        return self.raw.locate(slot.table, row, slot.field)
