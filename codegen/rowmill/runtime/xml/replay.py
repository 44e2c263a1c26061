"""Where a bad value stands, once the lane that took it has moved on."""

import io
from collections.abc import Sequence

from ..inputs.streams import Input
from ..inputs.window import Window, count_lines
from ..options import Options
from ..rows.layout import Opening, Slot
from ..rows.raw import Location
from .lanes import ScanRequest
from .machine import Machine, ancestry, locate_element


class Replay(Machine):
    """The machine on one child that a lane took, to tell where a bad value stands."""

    def __init__(
        self, offer: ScanRequest, start: int, end: int, before: Sequence[int]
    ) -> None:
        """`before` has each frame's last ordinal at `start`."""
        super().__init__(ancestry(offer.parent)[0][0], Options())
        for frame in range(1, len(before)):
            self.raw.open(Opening(frame, ()), offer.parent)  # in the open row's place
            self.raw.counts[frame] = before[frame]
        self.before = before
        self.element, self.record = offer.parent, offer.record
        self.on_fault = lambda *_: None
        text = b"<_>" + offer.data[start:end]
        self.window = Window(Input("", io.BytesIO(text)), len(text) + 1)
        self.window.offset = offer.offset + start - len(b"<_>")
        self.new_parser(offer.line + count_lines(offer.data, offer.start, start))
        entities = "".join(
            f'<!ENTITY {name} "{text}">' for name, text in offer.declared.letters
        )
        self.say(f"<!DOCTYPE _ [{entities}]>".encode())
        self.feed(len(b"<_>"))
        self.attach(self.parser)
        self.depth = 1
        self.feed(self.window.end)
        self.end_run()

    def locate(self, slot: Slot, ordinal: int) -> Location:
        row = self.raw.rows[slot.frame][ordinal - self.before[slot.frame]]
        return locate_element(row[-slot.field] or row[0], slot)
