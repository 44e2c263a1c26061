"""The reader for `repair`. It mends the faults that only a parser can recognize."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.parsers import expat

from ..errors import ParseError
from ..inputs.streams import Input
from ..inputs.window import count_lines
from ..mends import Mend
from ..options import Options
from .deferred_mending import DeferringReader
from .doctype import Doctype
from .machine import ELEMENT, Machine, ancestry
from .mending import doctype_length
from .stand_ins import STAND_IN_MARKER

PADDING_STAND_IN = STAND_IN_MARKER.encode() + rb"(?:00|1a)([0-9]+)~"  # NUL or Ctrl-Z


class BrokenDoctype(ParseError):
    """A DOCTYPE has a syntax error."""


class Malformed(NamedTuple):
    """What expat refused, and where that is in the input."""

    error: ParseError
    offset: int


class RepairingReader(DeferringReader):
    """Adds undeclared prefixes, broken DOCTYPEs and padding to what its `Mender` mends."""

    def __init__(self, options: Options, dtd: bytes = b"") -> None:
        super().__init__(options, dtd)
        self.own_mends: Counter[Mend] = Counter()  # the mender may be on another thread
        self.prefixes: set[str] = set()  # that the present input does not declare
        self.kept_from: int | None = None  # an offset that the window must not let go
        self.fault: Malformed | None = None  # the last one
        self.is_beginning = False
        self.is_done = False  # the end of the input has been set aside

    def mends(self) -> Counter[Mend]:
        """The mender cannot tell padding from other control characters."""
        padding = Counter({Mend.CONTROL: self.own_mends[Mend.PADDING]})
        return self.mender.mends + self.own_mends - padding

    def open(self, input: Input) -> None:
        self.prefixes, self.kept_from, self.is_done = set(), None, False
        super().open(input)

    def may_pause_mending(self) -> bool:
        is_searching = self.is_beginning or self.kept_from is not None
        return super().may_pause_mending() and not is_searching

    def read_on(self) -> bool:
        window, hold = self.window, self.window.hold
        window.hold = min(self.needed_offsets(), default=None)
        try:
            return super().read_on()
        finally:
            window.hold = hold

    def needed_offsets(self) -> list[int]:
        return [at for at in (self.window.hold, self.kept_from) if at is not None]

    def begin_document(self, line: int) -> None:
        self.is_beginning = True
        try:
            super().begin_document(line)
        finally:
            self.is_beginning = False
        self.parser.StartElementHandler = self.declaring(
            self.parser.StartElementHandler
        )

    def declaring(self, start: Any) -> Callable[[str, dict[str, str]], None]:
        """The handler of start tags, with a step before it for undeclared prefixes."""

        def declare_and_start(name: str, attributes: dict[str, str]) -> None:
            if ":" in name or (attributes and ":" in "".join(attributes)):
                self.declare_prefixes(name, attributes)
            start(name, attributes)

        return declare_and_start

    def declare_prefixes(self, name: str, attributes: dict[str, str]) -> None:
        for each in (name, *attributes):
            prefix, colon, _ = each.partition(":")
            if not (prefix and colon) or prefix in ("xml", "xmlns"):
                continue
            declaration = f"xmlns:{prefix}"
            if declaration in attributes or self.open_scope().namespace(prefix):
                continue
            self.own_mends[Mend.PREFIX] += prefix not in self.prefixes
            self.prefixes.add(prefix)
            if isinstance(self.handler, Machine):
                declare_for_all(self.handler, declaration, prefix)
            else:
                attributes[declaration] = prefix

    def bad_doctype(self, error: expat.ExpatError, doctype: Doctype) -> ParseError:
        found = super().bad_doctype(error, doctype)
        return found if doctype.reading[1:] else BrokenDoctype(*found.args)

    def read_doctype(self) -> None:
        try:
            super().read_doctype()
        except BrokenDoctype:
            self.pass_over(self.end_of_doctype(self.window.offset + self.window.at))
            if self.dtd:
                self.read_doctype()

    def end_of_doctype(self, offset: int) -> int:
        """Count the broken DOCTYPE at that offset, and find its end in the window."""
        window = self.window
        self.own_mends[Mend.DOCTYPE] += 1
        while True:
            start = offset - window.offset
            data = window.data[start : window.end]
            if (length := doctype_length(data, 0, window.is_last)) is not None:
                return start + length
            self.extend()

    def malformed(self, error: expat.ExpatError, at: int) -> ParseError:
        window, offset = self.window, self.window.offset + at
        self.kept_from = window.offset + max(0, window.data.rfind(b"<", 0, max(0, at)))
        self.fault = Malformed(super().malformed(error, at), offset)
        return self.fault.error

    def feed(self, wanted: int, is_last: bool = False) -> None:
        while not self.is_done:
            try:
                return super().feed(wanted, is_last)
            except ParseError as error:
                fault = self.fault
                if not fault or fault.error is not error or self.is_beginning:
                    raise
                if not self.gets_past(fault):
                    self.fault = None
                    raise
                self.kept_from = None
            if not is_last:
                return None
            wanted = self.window.end
        return None

    def gets_past(self, fault: Malformed) -> bool:
        """Move to where the reading can go on, if there is such a place."""
        window, end = self.window, None
        at = fault.offset - window.offset
        is_doctype = window.data[at : at + 9].upper() == b"<!DOCTYPE"
        if self.handler.has_ended:
            if padding := re.compile(PADDING_STAND_IN).match(window.data, at):
                self.own_mends[Mend.PADDING] += int(padding[1])
                end = padding.end()
        elif is_doctype and not self.handler.open_names():  # it is in lower case
            end = self.end_of_doctype(fault.offset)
        if end is not None:
            self.resume(end, self.line_at(end, fault))
        return end is not None

    def line_at(self, at: int, fault: Malformed) -> int:
        """The line of a place in the window, counted from that of the fault."""
        data, known = self.window.data, fault.offset - self.window.offset
        later, earlier = count_lines(data, known, at), count_lines(data, at, known)
        return fault.error.line + later - earlier

    def resume(self, at: int, line: int) -> None:
        """Go on with a fresh parser, within the elements that the handler has open."""
        self.window.at, self.in_cdata = at, False
        self.fed = max(0, self.parser.CurrentByteIndex)  # no token is unfinished
        self.line_shift += line - self.line
        self.renew_parser(0)


def declare_for_all(machine: Machine, declaration: str, namespace: str) -> None:
    """Declare a prefix outside the root, so that lanes can take the elements that use it."""
    from copy import copy  # slow to import

    (document, *rest), *places = ancestry(machine.raw.place)
    document = copy(document)
    document.scope = document.scope.declare([(declaration, namespace)])
    document.meaning, document.children = (None, document.scope), {}
    outer = document, *rest
    for element, _, *rest in places:
        outer = outer[ELEMENT].child(element.raw, element.specials), outer, *rest
    machine.raw.place = outer
