"""What a lane is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from ..inputs.window import Window
from ..rows.chunks import ChunkedRows
from .actions import LaneElement
from .doctype import Doctype


class DtdFacts(NamedTuple):
    """What a lane has to know of a DTD."""

    # The elements that it gives defaults, and each "element attribute" that it trims.
    altered: frozenset[str] = frozenset()
    # Entities like uuml, and their text.
    letters: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, doctype: Doctype) -> Self:
        altered = {
            *map(bytes.decode, doctype.defaults),
            *map(" ".join, doctype.trimmed),
        }
        texts = (
            (name.decode(), text.decode()) for name, text in doctype.entities.items()
        )
        letters = (
            (name, text)
            for name, text in texts
            if len(text) == 1 and not text.isascii()
        )
        return cls(frozenset(altered), frozenset(letters))


NO_DTD = DtdFacts()


class ScanRequest(NamedTuple):
    """Where a lane may start: `data[start]` begins a child of `parent`, or comments before one."""

    parent: LaneElement
    place: Any  # the parent's, as the machine has it
    child: LaneElement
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
    record: Any  # the open Record, if there is one
    takes_one: bool  # as a document has one root


class ScanResult(NamedTuple):
    end: int
    lines: int
    children: int


class Lane:
    """A fast reader of runs of whole elements.

    A lane takes children of the machine's open element, and adds exactly the raw rows that
    the machine would have, or it declines. It never reports an error. In `orders.xml` it is
    asked at the first `order`, and takes all the orders that are whole in the window.
    It stops at a child of another `group` than the first, since the machine notes those.
    """

    name: str
    block_size: int  # the bytes that it likes a window to have
    largest: int  # the most bytes in one child
    call_cost: int  # see Allowance
    # Whether a batch should have just the rows of one window.
    reads_whole_windows = False
    fallback: "Lane | None" = None  # is asked for what this lane declines

    def take(self, request: ScanRequest, raw: ChunkedRows) -> ScanResult | None:
        """Take children and count their rows in `raw`, or decline."""
        raise NotImplementedError

    def rows_before(self, starts: Sequence[int]) -> Mapping[str, Sequence[int]]:
        """By raw table, how many rows of its last take stand before each child.

        It is asked only about a bundle, whose members begin at `starts` in the data.
        """
        raise NotImplementedError

    def hand_over(self, raw: ChunkedRows) -> None:
        """Add the rows that this lane has taken to `raw`, as chunks."""
        raise NotImplementedError

    def first_window_size(self, input_size: int | None) -> int:
        return self.block_size

    def equipped(self, window: Window) -> Window:
        """The same window, reading in the way that suits this lane."""
        return window
