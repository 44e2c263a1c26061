"""A byte range of an XML file, read as a document: the head, the range, closing tags.

The range holds children of one element, the *holder*. Its rows are those of the whole
file if it starts between two children, which the range before it proves by ending there,
and if nothing in any range adds to the rows that the head leaves open.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeAlias

from ..runtime.errors import ParseError
from ..runtime.inputs.streams import Input
from ..runtime.inputs.window import count_lines
from ..runtime.options import Options
from ..runtime.program import XmlProgram
from ..runtime.rows.mapping import Nth, Pick
from ..runtime.states import DOCUMENT
from ..runtime.xml.machine import Element, ancestry
from ..scanner.driver import ScanningDriver

Stream: TypeAlias = io.BytesIO | io.FileIO

COUNTING_CHUNK = 1 << 22


class BadCut(Exception):
    """A range does not end between two children of its holder."""


class Unsplittable(Exception):
    """The rows of one range depend on what stands in another."""


class Head(NamedTuple):
    """What all ranges of a file share."""

    path: str
    end: int  # in the file
    text: bytes  # with no byte order mark; a line end is added, for lines of its own
    closers: bytes
    rows: Mapping[str, int] = {}  # by table, those that begin in it


class Range(NamedTuple):
    head: Head
    start: int
    end: int
    is_last: bool = False  # then the file's own closing tags are in it

    @contextmanager
    def opened(self) -> Iterator[Input]:
        before, after = self.head.text, b"" if self.is_last else self.head.closers
        with io.FileIO(self.head.path) as file:
            file.seek(self.start)
            runs: list[tuple[Stream, int]] = [
                (io.BytesIO(before), len(before)),
                (file, self.end - self.start),
                (io.BytesIO(after), len(after)),
            ]
            yield Input(self.head.path, Spliced(runs), sum(size for _, size in runs))

    def relocate(self, error: ParseError) -> ParseError:
        """With the line that it has in the file."""
        head, line = self.head, error.line
        if line > count_lines(head.text, 0, len(head.text)):
            line += lines_between(head.path, head.end, self.start) - 1
        return ParseError(error.source, line, error.path, error.reason, error.remedy)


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
    with open(path, "rb") as file:
        file.seek(start)
        while data := file.read(min(COUNTING_CHUNK, end - file.tell())):
            lines += count_lines(data, 0, len(data)) - (last + data[:1] == b"\r\n")
            last = data[-1:]
    return lines


def gathering_links(part: object) -> Iterator[str]:
    """The links along which a recipe gathers rows, or counts them."""
    if isinstance(part, Nth):
        yield part.parent
    elif isinstance(part, Pick):
        yield from (route.link for route in part.routes)
    if isinstance(part, tuple):
        for inner in part:
            yield from gathering_links(inner)


class RangeDriver(ScanningDriver):
    """Raises BadCut or Unsplittable unless the range is as described above."""

    def __init__(
        self, program: XmlProgram, options: Options, range: Range, cleanup: ExitStack
    ) -> None:
        size = range.end - range.start
        super().__init__(program, options, 1, cleanup)
        self.head_size = len(range.head.text)
        self.edge = None if range.is_last else self.head_size + size
        self.links = set(gathering_links(tuple(program.recipes.values())))
        self.late = {self.raw.layout.frames[name] for name in program.needs.late}
        # The holder and its ancestors, while they are open, with what they had at first.
        self.spine: list[tuple[Element, object]] = []

    def begin_input(self) -> bool:
        while self.window.end < self.head_size and self.window.extend():
            pass
        self.begin_document(line=1)
        self.feed(self.head_size - self.window.offset)
        self.holder, elements = self.element, ancestry(self.element)[1:]
        opened = {opening.frame for each in elements for opening in each[0].opens}
        if (
            self.collecting
            or self.counts_children()
            or any(each[0].unit for each in elements)
            or opened & self.late
        ):
            raise Unsplittable
        self.spine = [(each, self.gathered_by(each)) for each in elements]
        return False

    def counts_children(self) -> bool:
        holder, states = self.holder[0], self.document.layout.states
        children = [states[name] for name in holder.choices.values() if name in states]
        children += [states[name] for c in children for name in c.by_type.values()]
        return holder.state.has_one_child or any(child.position for child in children)

    def gathered_by(self, element: Element) -> object:
        """The values in its open rows, and the counts of rows that they may gather."""
        raw, layout = self.raw, self.raw.layout
        frames = {opening.frame for opening in element[0].opens}
        if element[1][0] is self.document:
            frames.add(layout.frames[DOCUMENT])
        rows = (row for frame in frames for _, row in raw.open_rows[frame])
        links = (link for link in self.links if layout.targets[link] in frames)
        return (
            [row[:] for row in rows if row and row[0] is element],
            [raw.counts[layout.slot(link).frame] for link in links],
        )

    def feed(self, cut: int, is_last: bool = False) -> None:
        window = self.window
        if self.edge is not None and cut > (edge := self.edge - window.offset):
            self.edge = None
            if window.at < edge:
                super().feed(edge)
            if (
                window.at != edge
                or self.element is not self.holder
                or self.in_cdata
                or self.fed != self.parser.CurrentByteIndex
            ):
                raise BadCut
        super().feed(cut, is_last)

    def end(self, name: str) -> None:
        if self.spine and self.element is self.spine[-1][0]:
            element, at_first = self.spine.pop()
            if self.gathered_by(element) != at_first:
                raise Unsplittable
            if self.edge is not None:
                raise BadCut
        super().end(name)
