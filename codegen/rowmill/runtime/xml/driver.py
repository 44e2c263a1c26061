"""The driver: runs of whole elements go to a lane, and all else to the machine.

Expat never sees the bytes that a lane takes. They are balanced, so it does not miss them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..inputs.streams import Input
from ..inputs.window import count_lines
from ..mends import Mend
from ..rows.chunks import ChunkedRows
from .actions import LaneElement
from .allowance import Allowance, count_tags
from .bundles import Bundle
from .full_reader import FullReader
from .lanes import NO_DTD, DtdFacts, Lane, ScanRequest
from .lookahead import NEXT_START_TAG, PLAIN_START, TAG, special_attributes
from .machine import DEPTH, ELEMENT, Machine, ancestry
from .reader import FEED_SIZE

SMALL_ELEMENT = 1 << 14  # the machine reads one whole, and offers none of its children
WORTH_A_CALL = 1 << 10  # a lane that keeps taking less is asked ever more rarely
STEP_COST = 15  # of looking at the next tag; see Allowance

# Given the bytes that have been read, and those that are known to follow.
LaneChooser = Callable[[int, int], Lane | None]


class Driver:
    """Reads XML with a machine, its reader, and the lane that `choose_lane` gives.

    Between two steps the machine's open element is where the input has got to, whoever
    read the bytes before. In `orders.xml` the machine reads the root's start tag, a lane
    takes all the orders in one call, and the machine reads the end tag.
    """

    def __init__(
        self,
        machine: Machine,
        raw: ChunkedRows,
        choose_lane: LaneChooser,
        allowance: Allowance,
        block_size: int | None,
    ) -> None:
        assert isinstance(machine.reader, FullReader)
        self.machine, self.reader, self.raw = machine, machine.reader, raw
        self.choose_lane = choose_lane
        self.allowance = allowance
        self.block_size = block_size  # the caller's, which overrules a lane's
        # It is shown each request before the lane is.
        self.on_request: Callable[[ScanRequest], None] | None = None
        self.offers_whole_documents = not self.reader.dtd
        self.lanes: dict[str, Lane] = {}
        self.shares: Counter[str] = Counter()  # the bytes that each lane took
        self.consumed = self.input_size = 0
        # The elements that were too large for a lane when they last came.
        self.too_large: set[LaneElement] = set()
        self.misses = 0
        self.last_taker: Lane | None = None  # until its bytes have been counted
        self.dtd_facts: tuple[object, DtdFacts] = None, NO_DTD  # with their DOCTYPE
        raw.hand_over = self.hand_over

    @property
    def mends(self) -> Counter[Mend]:
        return self.reader.mends()

    def hand_over(self) -> None:
        for lane in self.lanes.values():
            lane.hand_over(self.raw)

    def lane(self) -> Lane | None:
        if self.reader.needs_machine():
            return None
        if lane := self.choose_lane(self.consumed, self.input_size):
            self.lanes[lane.name] = lane
            self.reader.window_size = self.block_size or lane.block_size
            self.reader.has_lane = True
        return lane

    def read(self, input: Input) -> Iterator[None]:
        reader, self.input_size = self.reader, input.size or 0
        if lane := self.lane():
            reader.window_size = self.block_size or lane.first_window_size(input.size)
        reader.open(input)
        try:
            if not self.begin_input(lane):
                while reader.window.has_more():
                    self.advance()
                    while reader.may_take_rows_back() and reader.window.has_more():
                        self.step(self.lane())
                        self.count_progress()
                    if not reader.may_take_rows_back():
                        yield
                reader.feed(reader.window.end, is_last=True)
        finally:
            reader.window.close()
        self.count_progress()
        yield

    def count_progress(self) -> None:
        window, size = self.reader.window, self.reader.consumed - self.consumed
        self.consumed += size
        tags = count_tags(window.data, window.at - size, window.at)
        self.allowance.earn(tags, self.last_taker is not None)
        self.last_taker = None

    def advance(self) -> None:
        reader, lane, start = self.reader, self.lane(), self.consumed
        if lane:
            reader.window = lane.equipped(reader.window)
        self.step(lane)
        self.count_progress()
        while (
            lane
            and lane.reads_whole_windows
            and reader.window.end - reader.window.at > lane.largest
            and self.consumed - start < lane.block_size
        ):
            self.step(lane)
            self.count_progress()

    def step(self, lane: Lane | None) -> None:
        machine, reader, window = self.machine, self.reader, self.reader.window
        size = window.size = reader.window_size
        largest = min(lane.largest if lane else FEED_SIZE, size // 2)
        if window.end - window.at <= largest:
            reader.read_on()
        place = self.raw.place
        is_busy = place[ELEMENT].is_collecting or machine.parts or machine.has_ended
        if lane is None or is_busy or self.allowance.is_spent():
            return self.feed_machine(min(FEED_SIZE, size))
        self.allowance.spend(STEP_COST)
        is_between_tags = not (reader.in_cdata or reader.unparsed())
        tag = is_between_tags and NEXT_START_TAG.match(
            window.data, window.at, window.end
        )
        start = window.at
        if tag and self.offer(lane, tag, largest):
            if window.at - start >= WORTH_A_CALL or machine.has_ended:
                self.misses = 0
            return None
        self.misses += 1
        if self.misses > 16:
            self.feed_machine(min(FEED_SIZE, 64 << min(self.misses - 16, 10)))
        elif tag:
            reader.feed_to_tag_end(tag.end())
            if self.raw.place[DEPTH] > place[DEPTH]:
                self.feed_past_end_tag([self.raw.place], SMALL_ELEMENT)
        else:
            reader.feed_to_tag_end(window.at)

    def feed_machine(self, size: int) -> None:
        """Let the machine read that much, and on to the end of the record that it is in."""
        self.reader.feed_to_tag_end(self.reader.window.at + size)
        outermost = ancestry(self.raw.place)[2:18]  # but the document and the root
        records = [place for place in outermost if place[ELEMENT] not in self.too_large]
        self.feed_past_end_tag(records, min(FEED_SIZE, 16 * size))

    def feed_past_end_tag(self, places: Sequence[Any], reach: int) -> None:
        """Feed through the end tag of the first of them that seems to end within reach."""
        for place in places:
            if (
                found := self.find_end(place[ELEMENT], self.reader.window.at, reach)
            ) >= 0:
                return self.reader.feed_to_tag_end(found)

    def find_end(self, element: LaneElement, start: int, reach: int) -> int:
        window = self.reader.window
        end = min(start + reach, window.end)
        return window.data.find(f"</{element.raw}>".encode(), start, end)

    def peek(self, tag: re.Match[bytes]) -> tuple[LaneElement, re.Match[bytes]] | None:
        """What the next start tag will be to the machine, and all of its text."""
        window = self.reader.window
        if not (whole := TAG.match(window.data, tag.end(), window.end)):
            return None
        child = self.raw.place[ELEMENT].child(tag["name"].decode(errors="replace"))
        if b"xmlns" in whole[0] or b":" in whole[0][len(tag["name"]) + 1 :]:
            if (specials := special_attributes(bytes(whole[0]))) is None:
                return None
            child = child.having(specials)
        return child, whole

    def offer(self, lane: Lane, tag: re.Match[bytes], largest: int) -> bool:
        """Ask the lane to take the children from this tag on."""
        reader, raw, start, peeked = self.reader, self.raw, tag.end(), self.peek(tag)
        unit = raw.place[ELEMENT].state.unit
        if peeked is None or (unit and unit.has_one_child):
            return False
        child, whole = peeked
        # Groups and units act on the tag, which mending could yet turn into text.
        if (child.group or unit) and not reader.check_until(whole.end()):
            return False
        if child.group and self.machine.alternates(raw.place, child):
            return False
        if unit:
            if not unit.starts_record(raw, child.name):
                return False
            from .records import RecordMachine

            unit.end_record(raw)
            if isinstance(self.machine, RecordMachine):
                self.machine.end_run(raw.place)
        is_empty = whole[0].endswith(b"/>")
        if child in self.too_large and not is_empty:
            if self.find_end(child, start, largest // 4) < 0:
                return False
            self.too_large.remove(child)
        if self.dtd_facts[0] is not (doctype := reader.doctype):
            self.dtd_facts = doctype, DtdFacts.of(doctype) if doctype else NO_DTD
        self.allowance.spend(lane.call_cost)
        lines = self.ask_lane(
            lane, child, start, reader.line, largest, self.dtd_facts[1]
        )
        if lines is None:
            may_be_too_large = not is_empty and reader.window.end - start > largest
            if may_be_too_large and self.find_end(child, start, largest) < 0:
                self.too_large.add(child)
            return False
        reader.line_shift += lines
        if not raw.place[DEPTH]:
            self.pass_root()
        return True

    def ask_lane(
        self,
        lane: Lane,
        child: LaneElement,
        start: int,
        line: int,
        largest: int,
        declared: DtdFacts = NO_DTD,
    ) -> int | None:
        """Offer children to the lane. Return how many lines it took, or None if it declined.

        `line` is the line at which the window stands.
        """
        window, limits, place = self.reader.window, self.reader.limits, self.raw.place
        before = count_lines(window.data, window.at, start)
        request = ScanRequest(
            place[ELEMENT],
            place,
            child,
            window.data,
            window.offset,
            start,
            window.end,
            line + before,
            self.machine.position,
            limits.depth - place[DEPTH],
            min(largest, limits.value),
            limits.value,
            declared,
            self.raw.record,
            not place[DEPTH] and not isinstance(window.input, Bundle),
        )
        if self.on_request:
            self.on_request(request)
        while (taken := lane.take(request, self.raw)) is None:
            if not lane.fallback:
                return None
            lane = lane.fallback
            self.lanes[lane.name] = lane
            request = request._replace(largest=min(request.largest, lane.largest))
        self.last_taker = lane
        self.shares[lane.name] += taken.end - window.at
        window.at = taken.end
        self.machine.position += taken.children
        return before + taken.lines

    def pass_root(self) -> None:
        """A lane took the root element, so expat is told of one too."""
        parser = self.reader.parser
        parser.StartElementHandler = parser.EndElementHandler = None
        self.reader.say(b"<_/>")

    def begin_input(self, lane: Lane | None) -> bool:
        """True if the lane took it all. A small, plain document needs no expat at all."""
        reader, window = self.reader, self.reader.window
        reader.doctype = None
        if isinstance(window.input, Bundle):
            if lane:
                self.take_members(window.input, lane)
            return True
        if (
            lane
            and window.is_last
            and window.end <= lane.largest
            and self.offers_whole_documents
        ):
            tag = re.compile(PLAIN_START).match(window.data, 0, window.end)
            if tag and (peeked := self.peek(tag)):
                lines = self.ask_lane(
                    lane, peeked[0], tag.start("body"), 1, lane.largest
                )
                if lines is not None:
                    if not window.data[window.at : window.end].strip(b" \t\r\n"):
                        return True
                    reader.new_parser(1 + lines)
                    self.pass_root()
                    return False
        reader.begin_document(line=1)
        return False

    def take_members(self, bundle: Bundle, lane: Lane) -> None:
        window, line, bundle.counts = self.reader.window, 1, dict(self.raw.counts)
        while tag := NEXT_START_TAG.match(window.data, window.at, window.end):
            peeked = self.peek(tag)
            if not peeked or peeked[0].actions.position:
                break
            lines = self.ask_lane(lane, peeked[0], tag.end(), line, lane.largest)
            if lines is None:
                break
            line += lines
            assert self.last_taker
            bundle.note_taken(self.machine.position, self.last_taker, self.raw)
