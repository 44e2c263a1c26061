"""Divide the inputs into splits. A cut in a file is a guess, until a task has read up to it."""

import io
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any
from xml.parsers import expat

from ..arrow.restarts import attempts
from ..arrow.stream import Widened
from ..runtime.errors import ParseError
from ..runtime.inputs.decoding import xml_as_utf8
from ..runtime.inputs.files import FileFinder
from ..runtime.inputs.names import is_store_url
from ..runtime.inputs.rereading import is_pipe
from ..runtime.inputs.sources import file_size, inputs, source_name
from ..runtime.inputs.streams import Input
from ..runtime.names import local_name
from ..runtime.xml.mending import is_xml_1_1
from ..runtime.xml.states import State
from ..runtime.xml_program import XmlProgram
from .ranges import BadCut, Head, Range, Unsplittable, opened_file
from .splits import InputSplit, SplitReader, TaskSettings

SPLIT_BYTES = 128 << 20
OPENING_BYTES = 256 << 10  # where the head has to end
MOST_CUT_DISTANCE = 4 << 20  # how far a cut may be from its ideal place
TRIAL_BYTES = 16 << 10
SEARCH_BYTES = 16 << 20
TRIES_PER_CUT = 8
COST_OF_A_FILE = 16 << 10  # in bytes, so that tiny files do not all go to one task


@dataclass
class OpenElement:
    """An element that is open at the end of a file's opening."""

    name: str
    starts: dict[str, int] = field(default_factory=dict)  # of each name's first child
    latest: str = ""


def checked_paths(sources: Iterable[object]) -> list[str]:
    """Raises for a source that tasks cannot open, without reading it."""
    paths = []
    for source in sources:
        path = source if isinstance(source, str) else "-"
        if path == "-" or is_pipe(path) or ("://" in path and not is_store_url(path)):
            name = source_name(source).partition("://")[0]
            reason = (
                "on Spark an input is a path that every executor can open, or an s3://,"
                " gs://, abfs:// or hdfs:// URL"
            )
            raise ParseError(name, 0, "", reason)
        paths.append(path)
    return paths


def paths_of(sources: Iterable[object], finder: FileFinder) -> list[str]:
    """Absolute, as tasks have another working folder."""
    paths = []
    for source in checked_paths(sources):
        left_out = finder.left_out
        found = list(finder.files(source))
        if not found and finder.left_out == left_out:
            next(inputs(source, finder.extensions))  # raises, and says what it holds
        paths += found
    if not paths:
        reason = "has no input but what this run itself writes"
        raise ParseError(source_name(source), 0, "", reason)
    return [path if is_store_url(path) else os.path.abspath(path) for path in paths]


def splits_of(
    settings: TaskSettings, paths: Sequence[str], split_bytes: int, start: int = 0
) -> list[InputSplit]:
    """Numbered from `start`. They depend only on the arguments and the files, as keys do."""
    splits: list[InputSplit] = []
    group: list[str] = []
    filled = 0
    for path in paths:
        size = file_size(path) or 0
        ranges = (
            ranges_of(settings, path, split_bytes) if 0 < split_bytes < size else []
        )
        if group and (ranges or filled + size > split_bytes):
            splits.append(InputSplit(start + len(splits), tuple(group)))
            group, filled = [], 0
        if ranges:
            first = start + len(splits)
            splits += [
                InputSplit(n, (path,), r, first) for n, r in enumerate(ranges, first)
            ]
        else:
            group.append(path)
            filled += size + COST_OF_A_FILE
    return [*splits, InputSplit(start + len(splits), tuple(group))] if group else splits


def ranges_of(settings: TaskSettings, path: str, split_bytes: int) -> list[Range]:
    """The list is empty if the file has to be read whole."""
    program = settings.program
    if not isinstance(program, XmlProgram) or program.validates or settings.options.dtd:
        return []
    if (
        settings.options.repair
        or settings.options.encoding
        or settings.options.reject_files
    ):
        return []
    # The task that reads it whole reports a file that cannot be read.
    with suppress(ParseError), opened_file(path) as file:
        data = FileBytes(file)
        levels = open_levels(data[:OPENING_BYTES])
        for depth, level in enumerate(levels, 1):
            if level.latest:
                with suppress(Unsplittable, BadCut, ParseError):
                    cutter = Cutter(settings, path, data, levels[:depth])
                    if ranges := cutter.ranges(split_bytes):
                        return ranges
    return []


def open_levels(opening: bytes) -> list[OpenElement]:
    """The elements that are open where the opening ends, from the root down.

    There are none unless it is XML 1.0 in UTF-8 with no DOCTYPE.
    """
    unmarked = Input("", io.BytesIO(opening.removeprefix(BOM_UTF8)))
    parser = expat.ParserCreate("utf-8")
    stack: list[OpenElement] = []
    at_last_start: list[OpenElement] = []

    def start(name: str, _: object) -> None:
        if stack:
            stack[-1].starts.setdefault(name, parser.CurrentByteIndex)
            stack[-1].latest = name
        at_last_start[len(stack) - 1 :] = stack[-1:]
        stack.append(OpenElement(name))

    def refuse(*_: object) -> None:
        raise Unsplittable

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.StartDoctypeDeclHandler = refuse
    try:
        if xml_as_utf8(unmarked).encoding not in ("utf-8", "ascii"):
            return []
        if is_xml_1_1(opening.removeprefix(BOM_UTF8)):
            return []
        parser.Parse(opening)
    except (expat.ExpatError, ParseError, Unsplittable):
        return []
    return at_last_start[:8]


class FileBytes:
    """Slices of a file or an object, each read when it is asked for."""

    def __init__(self, file: Any) -> None:
        self.file, self.size = file, file.seek(0, os.SEEK_END)

    def __len__(self) -> int:
        return int(self.size)

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self.size)
        self.file.seek(start)
        return bytes(self.file.read(max(0, stop - start)))

    def find(self, text: bytes, start: int) -> int:
        for offset in range(start, self.size, SEARCH_BYTES):
            found = self[offset : offset + SEARCH_BYTES + len(text)].find(text)
            if found >= 0:
                return offset + found
        return -1


class Cutter:
    """Looks for places between the children of the last of these levels."""

    def __init__(
        self,
        settings: TaskSettings,
        path: str,
        data: FileBytes,
        levels: list[OpenElement],
    ) -> None:
        self.settings, self.data, self.levels = settings, data, levels
        parent = levels[-1]
        text = data[: parent.starts[parent.latest]].rstrip(b" \t\r\n")
        closers = "".join(f"</{level.name}>" for level in reversed(levels))
        own = text.removeprefix(BOM_UTF8) + b"\n"
        self.head = Head(path, len(text), own, closers.encode())
        names = b"|".join(re.escape(name.encode()) for name in self.record_names())
        self.before_record = re.compile(rb">(?=\s*+<(?:%b)[\s/>])" % names)

    def record_names(self) -> Iterator[str]:
        """The child that the opening ends in, and the other records beside it."""
        program, latest = self.settings.program, self.levels[-1].latest
        assert isinstance(program, XmlProgram)
        yield latest
        names = [level.name.rpartition(":")[2] for level in self.levels]
        machine, state = program.states, program.states.start

        def children() -> dict[str, State | None]:
            return {
                local_name(n): machine.child(state, n) for n in machine.children(state)
            }

        for name in names:
            if not (child := children().get(name)):
                return
            state = child
        prefix = "".join(latest.rpartition(":")[:2])
        yield from (
            prefix + n for n, child in children().items() if child and child.is_record
        )

    def ranges(self, split_bytes: int) -> list[Range]:
        size = len(self.data)
        head = self.counted(Range(self.head, self.head.end, self.head.end))
        tables = self.settings.program.tables.values()
        if self.settings.nested and any(
            head.rows[p] for t in tables for p in t.joins.values()
        ):
            raise Unsplittable  # a row of the head may hold the rows of every range
        count = -(-size // split_bytes)
        places = (size * n // count for n in range(1, count))
        guesses = [place for place in places if place > head.end]
        if not any(self.cut_after(guess, size) for guess in guesses[:2]):
            return []
        limit = size
        if len(self.levels) > 1:  # a root's end is the file's
            closer = f"</{self.levels[-1].name}>".encode()
            if (found := self.data.find(closer, head.end)) >= 0:
                limit = found
        cuts = sorted({self.tried_cut(guess, limit) for guess in guesses} - {0})
        # The end is tried too, for values that an ancestor gets after its rows.
        last = size - limit < MOST_CUT_DISTANCE and self.tried_cut(
            limit - TRIAL_BYTES, limit
        )
        if last:
            with suppress(ParseError):
                self.counted(Range(self.head, last, size, is_last=True))
        edges = pairwise([head.end, *cuts, size] if cuts else [])
        return [Range(head, start, end, end == size) for start, end in edges]

    def cut_after(self, place: int, limit: int) -> int:
        start = max(place, self.head.end)
        for reach in TRIAL_BYTES, MOST_CUT_DISTANCE:  # most cuts are near
            ahead = self.data[start : min(limit, start + reach)]
            if found := self.before_record.search(ahead):
                return start + found.end()
        return 0

    def tried_cut(self, place: int, limit: int) -> int:
        """A cut after which the next few records are well-formed, or 0 if none is near."""
        for _ in range(TRIES_PER_CUT):
            if not (place := self.cut_after(place, limit)):
                break
            end = self.cut_after(place + TRIAL_BYTES, limit)
            ahead = self.data[place : end or min(limit, place + TRIAL_BYTES)]
            if b"-->" not in ahead.partition(b"<!--")[0] and self.is_nested_well(ahead):
                return place
        return 0

    def is_nested_well(self, ahead: bytes) -> bool:
        try:
            expat.ParserCreate("utf-8").Parse(self.head.text + ahead)
        except expat.ExpatError:
            return False
        return True

    def counted(self, range: Range) -> Head:
        """The head, with the counts of what is found in it and in the range."""
        reader = SplitReader(self.settings, InputSplit(0, (self.head.path,), range))
        for attempt in attempts(Widened):
            rows, records = Counter[str](), 0
            with attempt:
                for batch in reader.as_parsed():
                    rows[batch.table.name] += len(batch.rows)
                    records += batch.records
        unmapped = reader.stream.tallies.unmapped
        return self.head._replace(rows=rows, records=records, unmapped=unmapped)
