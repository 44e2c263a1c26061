"""Readers that go on after XML that cannot be mended, for `repair` with `rejects`.

A parser is of no use after a fault, so the end of what holds the fault is found by the look
of the tags. Where that fails, the fault costs the whole input, as it does without `repair`.
"""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from ..errors import ParseError
from ..inputs.streams import Input
from ..options import Options
from ..rows.chunks import ChunkedRows
from ..rows.rejects import Record
from .machine import DEPTH, Machine
from .mending import SECTION_OPENING, XML_NAME, XML_SECTION
from .reader import FEED_SIZE, NEXT_DOCUMENT, path_of
from .records import RecordMachine
from .repairing import Malformed, RepairingReader

LARGEST_DOCUMENT = 8 << 20  # bytes of one that can be set aside by itself
# An element with a fault must end within this many later tags of its name.
MOST_NAMESAKES = 1000
LOOSE_TAG_REST = rb"""(?>(?:[^<>"']++|"[^<"]*+"|'[^<']*+'|["'])*)>?"""
SOUND_TAG_REST = rb"""(?>(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*)(>?)"""
XML_DECLARATION_START = rb"<\?xml\s"


class FoundTag(NamedTuple):
    start: int  # in the input
    end: int
    text: bytes


class ElementEnd(NamedTuple):
    offset: int
    # If it has no end tag: the later start tags that have none either.
    unclosed: list[FoundTag]


def ends_in_comment(text: bytearray) -> bool:
    """A `<!--` in CDATA or in a processing instruction opens none."""
    return b"<!--" in text and b"<!--" in re.sub(XML_SECTION, b"", text)


class SkippingReader(RepairingReader):
    """For samples: it passes over the rest of the element that has a fault."""

    def gets_past(self, fault: Malformed) -> bool:
        if super().gets_past(fault):
            return True
        self.parser.buffer_text = False  # which hands over the text before the fault
        is_decoded = not self.window.input.stream.fault  # or its rest cannot be read
        return is_decoded and self.skips(fault)

    def skips(self, fault: Malformed) -> bool:
        names = self.handler.open_names()
        if tag := self.broken_start_tag(fault):
            if not (end := self.element_end(tag.start, tag.text, names, fault)):
                return False
            self.go_on(end.offset, len(names), fault)
            return True
        if not names:
            return self.skips_to_document(fault.offset + 1, fault)
        closers = [b"</%b>" % name.encode() for name in names]
        pattern = b"|".join([*map(re.escape, {*closers}), XML_DECLARATION_START])
        for tag in self.found_tags(pattern, self.kept_from or 0, self.limits.value):
            if tag.text not in closers:
                self.go_on(tag.start, 0, fault)
            elif tag.end > fault.offset:
                self.go_on(
                    tag.end, len(names) - 1 - closers[::-1].index(tag.text), fault
                )
            else:
                continue
            return True
        return False

    def skips_to_document(self, offset: int, fault: Malformed) -> bool:
        tag = next(
            self.found_tags(NEXT_DOCUMENT.pattern, offset, self.limits.value), None
        )
        if tag:
            self.window.at = tag.start - self.window.offset
            self.begin_document(self.line_at(self.window.at, fault))
        return bool(tag)

    def go_on(self, offset: int, depth: int, fault: Malformed) -> None:
        """Close the elements below that depth, and read on from the offset."""
        self.close_to(depth)
        at = offset - self.window.offset
        self.resume(at, self.line_at(at, fault))

    def close_to(self, depth: int) -> None:
        end: Any = self.parser.EndElementHandler
        for name in reversed(self.handler.open_names()[depth:]):
            end(name)

    def broken_start_tag(self, fault: Malformed) -> FoundTag | None:
        """The start and the name of the start tag that has the fault, if one has."""
        data, offset = self.window.data, self.window.offset
        at = fault.offset - offset
        if self.in_cdata or ends_in_comment(data[max(0, at - FEED_SIZE) : max(0, at)]):
            return None
        start_tag = re.compile(rb"<(%b)%b" % (XML_NAME, SOUND_TAG_REST))
        tag = start_tag.match(data, max(0, data.rfind(b"<", 0, max(0, at))))
        if not tag or (tag[2] and tag.end() <= at):
            tag = start_tag.match(data, at)  # expat points there for a bad reference
        if not tag or self.handler.has_ended:
            return None
        return FoundTag(offset + tag.start(), offset + tag.end(), bytes(tag[1]))

    def found_tags(self, pattern: bytes, offset: int, reach: int) -> Iterator[FoundTag]:
        """The matches from an offset on, outside CDATA and comments. It reads on for them."""
        window, limit = self.window, offset + reach
        self.kept_from = min(
            offset, offset if self.kept_from is None else self.kept_from
        )
        tokens = re.compile(b"%b|(%b)|(%b)" % (XML_SECTION, pattern, SECTION_OPENING))
        while True:
            for found in tokens.finditer(
                window.data, offset - window.offset, window.end
            ):
                may_be_cut = window.data.find(b"<", found.end(), window.end) < 0
                if (may_be_cut or found[2]) and not window.is_last:
                    break
                offset = window.offset + found.end()
                if found[1]:
                    yield FoundTag(
                        window.offset + found.start(), offset, bytes(found[1])
                    )
            if window.offset + window.end > limit or not self.read_on():
                return

    def element_end(
        self, start: int, name: bytes, around: list[str], fault: Malformed
    ) -> ElementEnd | None:
        """Where the element at `start` ends. With no end tag, that is at its next namesake.

        There is no end if its document is cut short.
        """
        own = rb"</?%b(?![\w.:\x80-\xff-])%b" % (re.escape(name), LOOSE_TAG_REST)
        parent = [rb"</%b\s*+>" % re.escape(each.encode()) for each in around[-1:]]
        pattern = b"|".join([own, *parent, XML_DECLARATION_START])
        reach = max(0, fault.offset - start) + self.limits.value
        opened: list[FoundTag] = []
        second, later = None, 0
        for tag in self.found_tags(pattern, start, reach):
            later += tag.start > fault.offset
            if tag.text.startswith(b"<?"):
                return None
            if opened:
                second = second or tag
            if later > MOST_NAMESAKES or not re.match(own, tag.text):
                inner = [each for each in opened[1:] if each.start < fault.offset]
                return ElementEnd((second or tag).start, inner)
            if tag.text.startswith(b"</"):
                del opened[-1:]
            elif not tag.text.endswith(b"/>"):
                opened.append(tag)
            if not opened:
                return ElementEnd(tag.end, [])
        return None


class RecoveringReader(SkippingReader):
    """Sets aside the record that has a fault, or else its document in a run of documents."""

    machine: RecordMachine
    raw: ChunkedRows

    def __init__(self, options: Options, dtd: bytes = b"") -> None:
        super().__init__(options, dtd)
        self.document: Record | None = None  # the present one, until it is too large
        # Start tags ahead that are known to lack an end tag. Expat would notice each only at
        # the parent's end, and all that follows it would be read once more.
        self.unclosed: deque[FoundTag] = deque()

    def serve(self, machine: Machine, raw: ChunkedRows) -> None:
        assert isinstance(machine, RecordMachine)
        super().serve(machine, raw)
        self.machine, self.raw, raw.survives_malformed = machine, raw, True

    def open(self, input: Input) -> None:
        self.document = None
        self.unclosed.clear()
        super().open(input)

    def begin_document(self, line: int) -> None:
        self.document = self.new_record(self.window.offset + self.window.at)
        super().begin_document(line)

    def new_record(self, start: int) -> Record:
        return Record(dict(self.raw.counts), start)

    def small_document(self) -> Record | None:
        reached = self.window.offset + self.window.at
        if self.document and reached - self.document.start > LARGEST_DOCUMENT:
            self.document = None
        return self.document

    def needed_offsets(self) -> list[int]:
        document = self.small_document()
        return super().needed_offsets() + ([document.start] if document else [])

    def may_take_rows_back(self) -> bool:
        return bool(self.raw.place[DEPTH] and self.small_document())

    def feed(self, wanted: int, is_last: bool = False) -> None:
        window = self.window
        while self.unclosed and self.unclosed[0].end <= window.offset + window.at:
            self.unclosed.popleft()
        if self.unclosed and (end := self.unclosed[0].end - window.offset) <= wanted:
            tag = self.unclosed[0]
            super().feed(end)
            if self.raw.record and self.machine.element_start == tag.start:
                self.sets_record_aside(Malformed(self.error(""), tag.end))
                self.kept_from = None
            if is_last:
                self.feed(window.end, is_last)
        else:
            super().feed(wanted, is_last)

    def skips(self, fault: Malformed) -> bool:
        if tag := self.broken_start_tag(fault):
            self.open_broken(tag, fault)
        is_in_record = (
            self.raw.record and self.raw.place[DEPTH] >= self.machine.record_depth
        )
        return (is_in_record and self.sets_record_aside(fault)) or (
            self.sets_document_aside(fault)
        )

    def open_broken(self, tag: FoundTag, fault: Malformed) -> None:
        """Show the machine an element whose start tag has the fault: it may be a record."""
        machine, depth = self.machine, self.raw.place[DEPTH]
        if not depth or (self.raw.record and depth >= machine.record_depth):
            return
        start: Any = self.parser.StartElementHandler
        # The machine takes the tag's place from the parser.
        self.window.at = tag.start - self.window.offset
        self.fed = self.parser.CurrentByteIndex
        try:
            with self.faults_unheard():
                start(tag.text.decode(errors="replace"), {})
        except ParseError as error:
            if error.remedy != "widen":  # it is not just that no column takes the name
                raise

    def sets_record_aside(self, fault: Malformed) -> bool:
        machine, record = self.machine, self.raw.record
        *around, name = self.handler.open_names()[: machine.record_depth]
        start = machine.element_start
        if not (end := self.element_end(start, name.encode(), around, fault)):
            return False
        self.unclosed = self.unclosed or deque(end.unclosed)
        error = fault.error
        if end.offset <= fault.offset or not error.reason:
            line = self.line_at(start - self.window.offset, fault)
            reason = f"malformed XML: <{name}> is never closed"
            error = ParseError(self.source, line, path_of([*around, name]), reason)
        assert self.raw.on_fault
        self.raw.on_fault(error, record)
        with self.faults_unheard():
            self.go_on(end.offset, len(around), fault)
        if not machine.is_run:
            record.text = self.text_of(record, end.offset)
        return True

    def sets_document_aside(self, fault: Malformed) -> bool:
        """What stands between documents is set aside too, as if it were one."""
        window, raw = self.window, self.raw
        has_ended = self.handler.has_ended
        record = self.new_record(fault.offset) if has_ended else self.small_document()
        end = (
            fault.offset + 1
            if has_ended
            else record and self.document_end(record, fault)
        )
        if not (record and end and raw.on_fault):
            return False
        following = self.found_tags(NEXT_DOCUMENT.pattern, end, LARGEST_DOCUMENT)
        starts = [tag.start for tag in islice(following, 1)]
        if not (starts or (window.is_last and (record.start or has_ended))):
            return False
        end = starts[0] if starts else window.offset + window.end
        if raw.record:
            self.machine.end_record(end - window.offset)
        # Inside a record that is set aside, what the open elements lack is no fault.
        raw.record = record
        with self.faults_unheard():
            self.close_to(0)
        raw.record = window.hold = None
        record.text, record.after = self.text_of(record, end), dict(raw.counts)
        raw.on_fault(fault.error, record)
        window.at, self.is_done = end - window.offset, not starts
        if starts:
            self.begin_document(self.line_at(window.at, fault))
        return True

    def document_end(self, document: Record, fault: Malformed) -> int | None:
        """An offset after which the next start of a document is not a part of this one."""
        opening = XML_DECLARATION_START + b"|<" + XML_NAME
        first = next(self.found_tags(opening, document.start, LARGEST_DOCUMENT), None)
        if not first:
            return None
        if first.text.startswith(b"<?"):
            later = self.found_tags(XML_DECLARATION_START, first.end, LARGEST_DOCUMENT)
            end = next((tag.start for tag in later), None)
        else:
            root = self.element_end(first.start, first.text[1:], [], fault)
            end = root.offset if root else None
        is_last_of_several = document.start and self.window.is_last
        return end or (
            self.window.offset + self.window.end if is_last_of_several else None
        )

    def text_of(self, record: Record, end: int) -> memoryview:
        window = self.window
        text = window.data[record.start - window.offset : end - window.offset]
        return memoryview(text.strip())

    @contextmanager
    def faults_unheard(self) -> Iterator[None]:
        """For made-up tags, in a record that is set aside anyway."""
        on_fault, self.raw.on_fault = self.raw.on_fault, lambda *_: None
        try:
            yield
        finally:
            self.raw.on_fault = on_fault
