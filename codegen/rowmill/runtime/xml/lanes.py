"""The block driver: runs of whole elements go to a fast lane, all else to the machine.

A lane takes children of the machine's open element. Expat never sees those bytes, and
as they are balanced, it does not miss them.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ..inputs.window import count_lines
from ..options import Options
from ..rows.raw import Raw, Record
from ..rows.vectors import Vectors
from .bundles import Bundle
from .contexts import ResolvedElement
from .doctype import DtdFacts
from .lookahead import NEXT_START_TAG, PLAIN_START, TAG, special_attributes
from .machine import Element, Machine, ancestry
from .markup import FEED_SIZE

SMALL_ELEMENT = 1 << 14  # the machine reads one whole, and offers none of its children
WORTH_A_CALL = 1 << 10  # a lane that keeps taking less is asked ever more rarely
STEP_COST = 15  # of looking at the next tag; see Allowance
TEXT_PER_TAG = 400  # bytes of text that the machine reads in the time of one tag


class ScanRequest(NamedTuple):
    """Where a lane may start: `data[start]` begins a child of `parent`, or comments before one."""

    parent: Element
    child: ResolvedElement
    data: bytearray
    offset: int  # of `data` in the input
    start: int
    end: int
    line: int
    position: int  # the parent's children so far
    depth: int  # how much deeper elements may nest
    largest: int  # the most bytes in one child
    longest_value: int
    declared: DtdFacts
    record: Record | None
    takes_one: bool  # as a document has one root


class ScanResult(NamedTuple):
    end: int
    lines: int
    children: int


class Lane(Protocol):
    name: str
    block_size: int
    largest: int
    call_cost: int  # see Allowance

    def take(self, offer: ScanRequest, raw: Raw) -> ScanResult | None:
        """Add raw rows just as the machine would, or decline."""

    def hand_over(self, raw: Raw, vectors: Vectors) -> None:
        """Make sheets of all that it took."""


class Driver(Machine):
    def __init__(
        self,
        document: ResolvedElement,
        options: Options,
        choose_lane: Callable[[int], Lane | None],
    ) -> None:
        super().__init__(document, options)
        self.choose_lane = choose_lane  # given the bytes so far
        self.lanes: dict[str, Lane] = {}
        self.shares: Counter[str] = Counter()
        self.consumed = 0
        self.bulky: set[ResolvedElement] = (
            set()
        )  # whose last element was too large for a lane
        self.misses = 0
        self.allowance = document.layout.allowance
        self.use_lane()

    def use_lane(self) -> Lane | None:
        lane = self.choose_lane(self.consumed)
        if lane and lane.name not in self.lanes:
            self.lanes[lane.name] = lane
            self.window_size = self.options.block_size or lane.block_size
        return lane

    def hand_over(self, vectors: Vectors) -> None:
        for lane in self.lanes.values():
            lane.hand_over(self.raw, vectors)

    def feed(self, cut: int, is_last: bool = False) -> None:
        self.consumed += cut - self.window.at
        self.allowance.earn(self.machine_time(cut) // 3)
        super().feed(cut, is_last)

    def machine_time(self, end: int) -> int:
        """To read on up to there, in the units of Allowance."""
        data, start = self.window.data, self.window.at
        size = end - start
        # In a long run, the first part stands for the rest.
        tags = data.count(b"<", start, min(end, start + FEED_SIZE))
        return tags * max(1, size // FEED_SIZE) + size // TEXT_PER_TAG

    def advance(self) -> None:
        window, lane = self.window, self.use_lane()
        window.size = self.window_size
        largest = min(lane.largest if lane else FEED_SIZE, self.window_size // 2)
        if window.end - window.at <= largest:
            self.read_on()
        if lane is None or self.collecting or self.parts or self.has_ended:
            return self.stride(min(FEED_SIZE, self.window_size))
        if self.allowance.is_spent():
            return self.stride(min(FEED_SIZE, self.window_size))
        self.allowance.spend(STEP_COST)
        tag = NEXT_START_TAG.match(window.data, window.at, window.end)
        is_between_tags = not (self.in_cdata or self.unparsed())
        if tag and is_between_tags:
            start = window.at
            if self.offer(lane, tag, largest):
                if window.at - start >= WORTH_A_CALL or self.has_ended:
                    self.misses = 0
                return None
        self.misses += 1
        if self.misses > 16:
            self.stride(min(FEED_SIZE, 64 << min(self.misses - 16, 10)))
        elif tag and is_between_tags:
            depth = self.depth
            self.feed_to_tag_end(tag.end())
            if self.depth > depth:
                self.leave([self.element], SMALL_ELEMENT)
        else:
            self.feed_to_tag_end(window.at)

    def stride(self, size: int) -> None:
        """Let the machine read that much, and on to the end of the record that it is in."""
        self.feed_to_tag_end(self.window.at + size)
        if self.depth:
            outermost = ancestry(self.element)[2:18]  # but the document and the root
            records = [each for each in outermost if each[0] not in self.bulky]
            self.leave(records, min(FEED_SIZE, 16 * size))

    def leave(self, elements: Sequence[Element], reach: int) -> None:
        """Feed through the end tag of the first of them that seems to end within reach."""
        for element in elements:
            if (found := self.find_end(element[0], self.window.at, reach)) >= 0:
                return self.feed_to_tag_end(found)

    def find_end(self, context: ResolvedElement, start: int, reach: int) -> int:
        end = min(start + reach, self.window.end)
        return self.window.data.find(f"</{context.raw}>".encode(), start, end)

    def peek(self, tag: re.Match[bytes]) -> tuple[ResolvedElement, bool] | None:
        """What the next start tag will be to the machine, and whether it closes itself."""
        whole = TAG.match(self.window.data, tag.end(), self.window.end)
        if not whole:
            return None
        child = self.element[0].child(tag["name"].decode(errors="replace"))
        if b"xmlns" in whole[0] or b":" in whole[0][len(tag["name"]) + 1 :]:
            if (specials := special_attributes(bytes(whole[0]))) is None:
                return None
            child = child.having(specials)
        return child, whole[0].endswith(b"/>")

    def offer(self, lane: Lane, tag: re.Match[bytes], largest: int) -> bool:
        window, start, peeked = self.window, tag.end(), self.peek(tag)
        if peeked is None or self.element[0].state.has_one_child:
            return False
        child, is_empty = peeked
        if self.depth in self.runs:
            if child.name not in self.runs[self.depth]:
                return False
            self.end_run()
        if child in self.bulky and not is_empty:
            if self.find_end(child, start, largest // 4) < 0:
                return False
            self.bulky.remove(child)
        line = self.parser.CurrentLineNumber + self.line_shift
        declared = self.doctype.declared if self.doctype else DtdFacts()
        self.allowance.spend(lane.call_cost)
        lines = self.hand_to(lane, child, start, line, largest, declared)
        if lines is None:
            may_be_bulky = not is_empty and window.end - start > largest
            if may_be_bulky and self.find_end(child, start, largest) < 0:
                self.bulky.add(child)
            return False
        self.line_shift += lines
        if not self.depth:
            self.pass_root()
        return True

    def hand_to(
        self,
        lane: Lane,
        child: ResolvedElement,
        start: int,
        line: int,
        largest: int,
        declared: DtdFacts,
    ) -> int | None:
        """`line` is the window's. Returns the lines that it moved on, if the lane took any."""
        window, limits = self.window, self.limits
        before = count_lines(window.data, window.at, start)
        offer = ScanRequest(
            self.element,
            child,
            window.data,
            window.offset,
            start,
            window.end,
            line + before,
            self.position,
            limits.depth - self.depth,
            min(largest, limits.value),
            limits.value,
            declared,
            self.record,
            not self.depth and not isinstance(window.input, Bundle),
        )
        if (taken := lane.take(offer, self.raw)) is None:
            return None
        self.shares[lane.name] += taken.end - window.at
        self.consumed += taken.end - window.at
        self.allowance.earn(self.machine_time(taken.end))
        window.at = taken.end
        self.position += 0 if offer.takes_one else taken.children
        return before + taken.lines

    def pass_root(self) -> None:
        self.parser.StartElementHandler = self.parser.EndElementHandler = None
        self.say(b"<_/>")
        self.has_ended = True

    def begin_input(self) -> bool:
        """A small, plain document goes to the lane whole, and needs no expat at all."""
        window, lane, self.depth = self.window, self.use_lane(), 0
        if isinstance(window.input, Bundle):
            window.input.taken = self.take_members(lane) if lane else 0
            return True
        is_small = lane and window.is_last and window.end <= lane.largest
        if not (lane and is_small) or self.external_subset:
            return super().begin_input()
        tag = PLAIN_START.match(window.data, 0, window.end)
        if tag and (peeked := self.peek(tag)):
            lines = self.hand_to(
                lane, peeked[0], tag.start("body"), 1, lane.largest, DtdFacts()
            )
            if lines is not None:
                if not window.data[window.at : window.end].strip(b" \t\r\n"):
                    return True
                self.new_parser(1 + lines)
                self.pass_root()
                return False
        return super().begin_input()

    def take_members(self, lane: Lane) -> int:
        window, line = self.window, 1
        while tag := NEXT_START_TAG.match(window.data, window.at, window.end):
            peeked = self.peek(tag)
            if not peeked or peeked[0].position:
                break
            lines = self.hand_to(
                lane, peeked[0], tag.end(), line, lane.largest, DtdFacts()
            )
            if lines is None:
                break
            line += lines
        return self.position
