"""Spares a sound input the mender's pass over every byte.

A lane takes only well-formed XML, which the mender would leave as it is. So while no fault
turns up, mending is paused and the bytes reach the window as they are stored. Only those
that expat or the driver is about to act on are checked. If the mender would change them,
or cannot yet tell, all unread bytes go back to it.
"""

import re
from xml.parsers import expat

from ..errors import ParseError
from ..inputs.streams import Input
from ..inputs.window import PADDING
from .full_reader import FullReader
from .mending import MendedStream, Mender
from .reader import FEED_SIZE

SLACK = 1 << 12  # bytes to check beyond a feed, which may end inside a text or comment
# The reader's own mender must see these, since they say how to mend what follows.
DECLARATION_OR_DOCTYPE = rb"(?i)<\?xml|<!DOCTYPE"


class DeferringReader(FullReader):
    """Pauses the mending of an input for as long as a lane finds nothing to mend."""

    # The offset up to which the input is mended or checked. None unless mending is paused.
    sound_until: int | None = None
    # Mending pauses after a window that needed none. This is the mender's count from before
    # the window, or None if mending resumed within it.
    earlier_mends: int | None = 0

    def open(self, input: Input) -> None:
        self.sound_until, self.earlier_mends = None, self.mender.mends.total()
        if self.has_lane:  # the first window is always mended, so keep it small
            self.window_size = min(self.window_size, FEED_SIZE)
        super().open(input)

    def may_pause_mending(self) -> bool:
        return self.has_lane and not self.mender.is_1_1

    def read_on(self) -> bool:
        window, stream = self.window, self.window.input.stream
        if isinstance(stream, MendedStream) and not (
            stream.is_paused or window.is_last or window.is_reading_ahead()
        ):
            mends = self.mender.mends.total()
            if mends == self.earlier_mends and self.may_pause_mending():
                self.sound_until = window.offset + window.end + stream.pause()
            self.earlier_mends = mends
        return super().read_on()

    def resume_mending(self) -> None:
        """Give the bytes that are neither read nor checked back to the mender."""
        if self.sound_until is None:
            return
        window = self.window
        failure = window.take_in_read_ahead()
        cut = min(self.first_unchecked(), window.end)
        window.input.stream.resume(window.data[cut : window.end], failure)
        # Whoever keeps this buffer keeps it for bytes that have been read, before the cut.
        window.data[cut : cut + PADDING] = bytes(PADDING)
        window.end, window.is_last = cut, window.is_last and cut == window.end
        self.sound_until = self.earlier_mends = None

    def first_unchecked(self) -> int:
        assert self.sound_until is not None
        return max(self.sound_until - self.window.offset, self.window.at)

    def check_until(self, wanted: int) -> bool:
        if self.sound_until is None or wanted <= (start := self.first_unchecked()):
            return True
        window = self.window
        end = min(wanted + SLACK, window.end)
        data, is_last = window.data[start:end], window.is_last and end == window.end
        if re.search(DECLARATION_OR_DOCTYPE, data):
            return False
        mended, size = Mender(True, self.mender.entities).mended(data, is_last)
        is_unchanged = len(mended) == size and data.startswith(mended)
        if not is_unchanged or start + size < wanted:
            return False
        self.sound_until = window.offset + start + size
        return True

    def feed(self, wanted: int, is_last: bool = False) -> None:
        if is_last or not self.check_until(wanted):
            self.resume_mending()
        super().feed(min(wanted, self.window.end), is_last)

    def begin_document(self, line: int) -> None:
        self.resume_mending()  # a DOCTYPE is read without being fed
        super().begin_document(line)

    def malformed(self, error: expat.ExpatError, at: int) -> ParseError:
        self.resume_mending()  # what follows the fault is quoted, and may be searched
        return super().malformed(error, at)
