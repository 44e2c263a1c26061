"""A byte range of an XML file, read as a document: the head, the range, closing tags.

The range holds children of one element, the *holder*. Its rows are those of the whole
file if it starts between two children, which the range before it proves by ending there,
and if nothing in any range adds to the rows that the head leaves open.
"""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from ..runtime.errors import ParseError
from ..runtime.inputs.files import open_stored
from ..runtime.inputs.streams import Input, read_error
from ..runtime.inputs.window import count_lines
from ..runtime.options import Options
from ..runtime.rows.chunks import slot_of
from ..runtime.rows.raw import DOCUMENT, PLACES, target_of
from ..runtime.rows.waiting import WaitingRules
from ..runtime.xml.actions import Actions, states_after
from ..runtime.xml.driver import Driver
from ..runtime.xml.full_reader import FullReader
from ..runtime.xml.machine import DEPTH, ELEMENT, ancestry
from ..runtime.xml_program import XmlProgram, xml_reader

Stream: TypeAlias = io.BytesIO | io.FileIO

COUNTING_CHUNK = 1 << 22


class BadCut(Exception):
    """A range does not end between two children of its holder."""


class Unsplittable(Exception):
    """The rows of one range depend on what stands in another."""


class LostFile(Exception):
    """A range has a fault outside any record, for which all its file is set aside."""


class Head(NamedTuple):
    """What all ranges of a file share."""

    path: str
    end: int  # in the file
    text: bytes  # with no byte order mark; a line end is added, for lines of its own
    closers: bytes
    rows: Mapping[str, int] = {}  # by table, those that begin in it
    records: int = 0
    unmapped: Mapping[str, int] = {}  # by path


class Range(NamedTuple):
    head: Head
    start: int
    end: int
    is_last: bool = False  # then the file's own closing tags are in it

    @contextmanager
    def opened(self) -> Iterator[Input]:
        before, after = self.head.text, b"" if self.is_last else self.head.closers
        with opened_file(self.head.path) as file:
            file.seek(self.start)
            runs: list[tuple[Stream, int]] = [
                (io.BytesIO(before), len(before)),
                (file, self.end - self.start),
                (io.BytesIO(after), len(after)),
            ]
            yield Input(
                str(self.head.path), Spliced(runs), sum(size for _, size in runs)
            )

    def relocate(self, error: ParseError) -> ParseError:
        """With the line that it has in the file."""
        line, reason = self.line_in_file(error.line), error.reason
        if unclosed := re.match(r"(<\S+>, of line )([0-9]+)(.*)", reason):
            reason = f"{unclosed[1]}{self.line_in_file(int(unclosed[2]))}{unclosed[3]}"
        moved = ParseError(error.source, line, error.path, reason, error.remedy)
        moved.hint = error.hint
        return moved

    def line_in_file(self, line: int, between: int | None = None) -> int:
        """`between` are the lines from the head to the range, if they are known."""
        head = self.head
        if line <= count_lines(head.text, 0, len(head.text)):
            return line
        if between is None:
            between = lines_between(head.path, head.end, self.start)
        return line + between - 1


@contextmanager
def opened_file(path: str) -> Iterator[Any]:
    try:
        with open_stored(path) as file:
            yield file
    except OSError as error:
        raise read_error(str(path), error) from None


class Spliced:
    """So many bytes of each stream, one after another."""

    def __init__(self, runs: list[tuple[Stream, int]]) -> None:
        self.runs = [run for run in runs if run[1]]

    def readinto(self, view: memoryview) -> int:
        if not self.runs:
            return 0
        stream, left = self.runs[0]
        if not (count := stream.readinto(view[:left])):
            raise EOFError
        self.runs[:1] = [(stream, left - count)] if count < left else []
        return count


def lines_between(path: str, start: int, end: int) -> int:
    lines, last = 0, b""
    with opened_file(path) as file:
        file.seek(start)
        while data := file.read(min(COUNTING_CHUNK, end - file.tell())):
            lines += count_lines(data, 0, len(data)) - (last + data[:1] == b"\r\n")
            last = data[-1:]
    return lines


class RangeReader(FullReader):
    """Raises BadCut or Unsplittable unless the range is as described above."""

    def __init__(self, program: XmlProgram, options: Options, range: Range) -> None:
        super().__init__(options, xml_reader(options).dtd)
        self.program, self.has_rejects = program, options.rejects is not None
        self.head_size = len(range.head.text)
        self.edge = None if range.is_last else self.head_size + range.end - range.start
        self.holder: Any = None  # its place
        # The holder and its ancestors, while they are open, with what they had at first.
        self.spine: list[tuple[object, object]] = []
        self.is_first = range.start == range.head.end
        # The groups of the holder's children, which must not alternate across ranges.
        self.child_groups: list[int] = []

    def watch(self, driver: Driver) -> None:
        self.raw, self.groups_by_depth = driver.raw, driver.machine.groups
        driver.offers_whole_documents = False

    def begin_document(self, line: int) -> None:
        if self.holder:  # a later document of the file
            return super().begin_document(line)
        while self.window.end < self.head_size and self.window.extend():
            pass
        super().begin_document(line)
        self.feed(self.head_size - self.window.offset)
        self.holder, places = self.raw.place, ancestry(self.raw.place)[1:]
        opened = {o.table for place in places for o in place[ELEMENT].actions.opens}
        rules = self.program.rules
        if (
            self.holder[ELEMENT].is_collecting
            or (self.has_rejects and self.raw.record)  # it would go in all ranges
            or self.counts_children()
            or any(place[ELEMENT].actions.unit for place in places)
            or any(place[ELEMENT].state.own_text for place in places)
            or (isinstance(rules, WaitingRules) and opened & rules.late.keys())
        ):
            raise Unsplittable
        self.spine = [(place, self.gathered_by(place)) for place in places]
        self.parser.EndElementHandler = partial(self.end, self.parser.EndElementHandler)
        depth = self.holder[DEPTH]
        place, in_head = self.groups_by_depth.get(depth, (None, []))
        if self.is_first and place is self.holder:
            self.child_groups += in_head
        self.groups_by_depth[depth] = self.holder, self.child_groups

    def counts_children(self) -> bool:
        holder = self.holder[ELEMENT]
        children = states_after(holder.state.child)
        children += [each for child in children for each in states_after(child.of_type)]
        return holder.state.unit or any(Actions(c, holder).position for c in children)

    def gathered_by(self, place: Any) -> object:
        """The values in its open rows, and the counts of rows that they may gather."""
        tables = {opening.table for opening in place[ELEMENT].actions.opens}
        if place[DEPTH] == 1:
            tables.add(DOCUMENT)
        rows = (row for table in tables for row in self.raw.rows[table])
        links = map(slot_of, [*self.program.rules.held, *self.program.counted_links])
        return (
            [row.copy() for row in rows if row[PLACES][""] is place],
            [
                self.raw.counts[table]
                for table, link in links
                if target_of(link) in tables
            ],
        )

    def feed(self, wanted: int, is_last: bool = False) -> None:
        window = self.window
        if self.edge is not None and wanted > (edge := self.edge - window.offset):
            self.edge = None
            if window.at < edge:
                super().feed(edge)
            is_in_holder = window.at == edge and self.raw.place is self.holder
            if not is_in_holder or self.in_cdata or self.unparsed():
                raise BadCut
        super().feed(wanted, is_last)

    def end(self, handler: Any, name: str) -> None:
        if self.spine and self.raw.place is self.spine[-1][0]:
            place, at_first = self.spine.pop()
            if self.gathered_by(place) != at_first:
                raise Unsplittable
            if self.edge is not None:
                raise BadCut
        handler(name)
