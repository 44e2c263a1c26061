"""Feeds XML to expat: documents one after another, DOCTYPEs, limits and errors."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Protocol
from xml.parsers import expat

from ..errors import ParseError
from ..inputs.decoding import decoding_fault, xml_as_utf8
from ..inputs.streams import Input
from ..inputs.window import Window, count_lines
from ..options import Limits
from .doctype import ENTITY_REFERENCE, Doctype

FEED_SIZE = 1 << 16
PARSER_LIFETIME = 1 << 18  # bytes; see XmlReader.renew_parser
QUOTABLE = 1 << 10  # bytes on either side of a fault that its message may draw on
AMPLIFICATION_ERROR = 43
PREDEFINED_ENTITIES = (b"amp", b"lt", b"gt", b"quot", b"apos")
EVENTS = ("StartElement", "EndElement", "CharacterData", "ProcessingInstruction")
PROLOG = re.compile(
    rb"((?:[ \t\r\n]++|\xef\xbb\xbf)*)((?:[ \t\r\n]++|<\?.*?\?>|<!--.*?-->)*)"
    rb"([^<]|<[^!?]|<![^-].{6})?",  # what follows, once it is known to be no more prolog
    re.DOTALL,
)
NEXT_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf\s*)?<(?:\?xml\s|!DOCTYPE|[^!?/\s])")


class XmlHandler(Protocol):
    """Takes expat's events. It sees names as they are written."""

    @property
    def has_ended(self) -> bool:
        """Whether the document's root element has been closed."""
        ...

    def begin(self, source: str) -> None:
        """An input of this name is about to be read."""

    def attach(self, parser: expat.XMLParserType) -> None:
        """Set the handlers of a new document's parser."""

    def open_names(self) -> list[str]: ...

    def pause(self) -> None: ...


class XmlReader:
    """Reads inputs through a window, and feeds them to expat for its `handler`.

    Expat may be told markup that is not in the input, and lanes may take input that it is not
    told, so `line_shift` has the lines of the input that its own count lacks.
    """

    handler: XmlHandler
    open_line: Callable[[], int]  # of the handler's innermost open element
    window: Window

    def __init__(
        self, limits: Limits, window_size: int | None = None, dtd: bytes = b""
    ) -> None:
        self.limits, self.window_size = limits, window_size or 1 << 18
        self.dtd = dtd  # stands for every external DTD
        self.earlier = 0  # the bytes of the inputs that are done
        self.doctype: Doctype | None = None

    @property
    def consumed(self) -> int:
        return self.earlier + self.window.offset + self.window.at

    def read(self, input: Input) -> Iterator[None]:
        """Read one input, pausing after each step."""
        self.open(input)
        self.begin_document(line=1)
        while self.window.has_more():
            self.feed_to_tag_end(self.window.at + min(FEED_SIZE, self.window_size))
            yield
        self.feed(self.window.end, is_last=True)

    def open(self, input: Input) -> None:
        self.handler.begin(input.name)
        self.earlier = self.consumed if hasattr(self, "window") else 0
        self.source = input.name
        self.behind = b""  # the last bytes that the window let go
        self.expanded = 0  # the bytes that DTDs have added to the input
        self.window = Window(self.decoded(input), self.window_size)

    def decoded(self, input: Input) -> Input:
        return xml_as_utf8(input)

    def feed_to_tag_end(self, near: int) -> None:
        """Feed up to the first `>` from there on; expat is slow on a token cut in two."""
        window = self.window
        cut = window.data.find(b">", near, window.end) + 1
        if window.is_last:
            self.feed(cut or window.end)
        elif cut := cut or window.data.rfind(b">", window.at, window.end) + 1:
            self.feed(cut)
        else:
            self.extend()

    def extend(self) -> bool:
        if self.window.end - self.window.at > self.limits.value:
            raise self.too_long()
        return self.read_on()

    def read_on(self) -> bool:
        """Move the window, keeping what a record's text or a message may still need."""
        window = self.window
        if window.is_last:
            return False
        window.unparsed = self.unparsed()
        kept = window.first_kept()
        leaving = window.data[max(0, kept - QUOTABLE) : kept]
        self.behind = (self.behind + leaving)[-QUOTABLE:]
        return window.extend()

    def unparsed(self) -> int:
        """The bytes that expat has of a token that is not yet whole."""
        return self.fed - max(0, self.parser.CurrentByteIndex)

    def new_parser(self, line: int) -> None:
        self.parser = parser = expat.ParserCreate("utf-8", intern=None)
        parser.buffer_text = True
        if hasattr(parser, "SetReparseDeferralEnabled"):
            parser.SetReparseDeferralEnabled(False)
        parser.StartCdataSectionHandler = self.toggle_cdata
        parser.EndCdataSectionHandler = self.toggle_cdata
        self.in_cdata, self.line_shift = False, line - 1
        self.fed, self.lifetime = 0, PARSER_LIFETIME

    def toggle_cdata(self) -> None:
        self.in_cdata = not self.in_cdata

    def renew_parser(self, added: int) -> None:
        """Go on with a fresh parser, which can take that many bytes of expansion.

        A parser never forgets a name, and on Windows it counts bytes in 32 bits. It also
        stops once it has put out 8 MiB, and 100 times what it was fed. Python cannot change
        that, so it is fed white space to keep it well below, and Limits.entities decides.
        """
        window, old, subset = self.window, self.parser, b""
        tags = "".join(f"<{name}>" for name in self.handler.open_names())
        tags += "<_/>" * self.handler.has_ended + "<![CDATA[" * self.in_cdata
        unfinished = bytes(window.data[window.at - self.unparsed() : window.at])
        if self.doctype:
            added += self.doctype.expansion(unfinished)
            subset = self.doctype.subset
        self.new_parser(self.line)
        self.say(b" " * (1 + added // 16) + subset + tags.encode() + unfinished)
        self.lifetime += 8 * self.fed  # so that saying it all again costs little
        for event in EVENTS:
            setattr(self.parser, f"{event}Handler", getattr(old, f"{event}Handler"))

    def begin_document(self, line: int) -> None:
        window, self.doctype = self.window, None
        self.new_parser(line)
        self.handler.attach(self.parser)
        while prolog := PROLOG.match(window.data, window.at, window.end):
            if prolog[3] or not self.extend():
                break
        assert prolog
        start, end = prolog.span(2)
        if window.offset + window.at and not window.input.has_byte_order_mark:
            self.check_encoding(prolog[2])
        self.pass_over(start)
        if self.dtd or window.data.startswith(b"<!DOCTYPE", end):
            self.feed(window.data.rfind(b">", start, end) + 1 or start)
            self.pass_over(end)
            self.read_doctype()

    def check_encoding(self, prolog: bytes | bytearray) -> None:
        """A later document of the input has been decoded like the first one."""
        if found := re.match(rb"<\?xml\s(?:[^>]*?encoding\s*=\s*.([\w.-]+))?", prolog):
            name = declared = (found[1] or b"utf-8").decode()
            actual = self.window.input.encoding
            with suppress(LookupError):
                name = codecs.lookup(declared).name
            if name not in (actual, "ascii", actual[:6]):
                clash = f"is in {declared} but the file starts in {actual}"
                raise self.error(f"this document {clash}; put it in a file of its own")

    def read_doctype(self) -> None:
        window = self.window
        is_there = window.data.startswith(b"<!DOCTYPE", window.at)
        while True:
            doctype, limit = Doctype(self.dtd), self.allowed(window.at)
            data = window.data[window.at : window.end] if is_there else b"<!DOCTYPE _>"
            try:
                length = doctype.read(bytes(data), window.is_last, limit)
            except expat.ExpatError as error:
                if error.code == AMPLIFICATION_ERROR:
                    raise self.too_expanded(window.at) from None
                raise self.bad_doctype(error, doctype) from None
            if length is not None:
                break
            self.extend()
        self.pass_over(window.at + length * is_there)
        self.doctype = doctype
        self.say(doctype.subset)

    def bad_doctype(self, error: expat.ExpatError, doctype: Doctype) -> ParseError:
        reason = f"cannot read the DOCTYPE: {expat.ErrorString(error.code)}"
        return self.error(reason, self.line + error.lineno - 1)

    def say(self, markup: bytes) -> None:
        """Tell expat something that is not in the input."""
        self.fed += len(markup)
        try:
            self.parser.Parse(markup)
        except expat.ExpatError as error:
            raise self.malformed(error, self.window.at) from None

    def pass_over(self, end: int) -> None:
        """Move on without expat."""
        self.line_shift += count_lines(self.window.data, self.window.at, end)
        self.window.at = end

    def feed(self, wanted: int, is_last: bool = False) -> None:
        """Give expat the window's bytes up to there.

        It stops early where another document begins, or where entities pass their limit.
        """
        window, start = self.window, self.window.at
        cut, added = self.within_entity_limit(wanted)
        self.expanded += added
        self.lifetime -= added
        if self.fed > self.lifetime:
            self.renew_parser(added)
        data, window.at = memoryview(window.data)[start:cut], cut
        self.fed += len(data)
        try:
            self.parser.Parse(data, is_last)
        except expat.ExpatError as error:
            at = cut - self.fed + self.parser.ErrorByteIndex
            follows = NEXT_DOCUMENT.match(window.data, at, wanted)
            if not (follows and self.handler.has_ended):
                raise self.malformed(error, at) from None
            window.at = max(0, at)
            if self.doctype:  # the rest is counted with the document that it is in
                self.expanded -= self.doctype.expansion(data[max(0, at - start) :])
            self.begin_document(error.lineno + self.line_shift)
            if is_last:
                self.feed(window.end, is_last)
        if self.unparsed() > self.limits.value and not is_last:
            raise self.too_long()
        self.handler.pause()

    def allowed(self, at: int) -> int:
        """The bytes that a DTD may add to the input, up to that place in the window."""
        return self.limits.entities + 10 * (self.window.offset + at)

    def within_entity_limit(self, cut: int) -> tuple[int, int]:
        """How far towards `cut` the limit lets expat read, and the bytes that this adds."""
        if self.doctype and self.handler.has_ended:
            self.doctype = None  # what follows is not this DOCTYPE's to expand
        if not self.doctype:
            return cut, 0
        start, added = self.window.at, 0
        data = memoryview(self.window.data)[start:cut]
        try:
            for at, size in self.doctype.additions(data):
                if self.expanded + added + size > self.allowed(start + at):
                    if at == 0:
                        raise self.too_expanded(start)
                    return start + at, added
                added += size
        except RecursionError:
            raise self.error("its entities are nested too deeply") from None
        return cut, added

    @property
    def line(self) -> int:
        return self.parser.CurrentLineNumber + self.line_shift

    def error(self, reason: str, line: int = 0) -> ParseError:
        path = path_of(self.handler.open_names())
        return ParseError(self.source, line or self.line, path, reason)

    def past_limit(self, what: str, option: str, field: str) -> ParseError:
        advice = f"if that is meant, raise the limit (--max-{option}, Limits.{field})"
        return self.error(f"{what}; {advice}")

    def too_expanded(self, at: int) -> ParseError:
        most = self.allowed(at)
        what = f"entities and attribute defaults add more than {most:,} bytes"
        return self.past_limit(what, "entity-bytes", "entities")

    def too_deep(self) -> ParseError:
        what = f"elements are nested more than {self.limits.depth:,} deep"
        return self.past_limit(what, "depth", "depth")

    def too_long(self) -> ParseError:
        what = f"a value or tag is longer than {self.limits.value:,} bytes"
        return self.past_limit(what, "value-bytes", "value")

    def malformed(self, error: expat.ExpatError, at: int) -> ParseError:
        """What it quotes does not depend on where the window happens to be."""
        window, offset = self.window, self.window.offset + at
        with suppress(ParseError):
            while window.offset + window.end < offset + QUOTABLE and self.read_on():
                pass
        text = self.behind + window.data[: window.end]
        at = max(0, offset - window.offset + len(self.behind))
        before, after = text[max(0, at - QUOTABLE) : at], text[at : at + QUOTABLE]
        line = error.lineno + self.line_shift
        if not (after or self.handler.has_ended or self.handler.open_names()):
            return self.error("it holds no XML", line)
        if reason := decoding_fault(window.input, after):
            return self.error(reason, line)
        return self.explained(error, before, after)

    def explained(
        self, error: expat.ExpatError, before: bytes, after: bytes
    ) -> ParseError:
        reason, names = explain(error, before[-30:], after), self.handler.open_names()
        if names and reason.startswith(("the input ends", "malformed XML: mismatched")):
            opened = f"<{names[-1]}>, of line {self.open_line()}"
            reason = f"{opened}, is never closed: {reason}"
        return self.error(reason, error.lineno + self.line_shift)


def path_of(written_names: list[str]) -> str:
    return "".join(f"/{name.rpartition(':')[2]}" for name in written_names)


def explain(error: expat.ExpatError, before: bytes, after: bytes) -> str:
    """Expat's complaint, with the likely cause and the text around it."""
    problem, before = expat.ErrorString(error.code), re.split(rb"[\r\n]", before)[-1]
    line = before + re.split(rb"[\r\n]", after[:30])[0]
    near = line.decode(errors="replace").strip()
    if problem.startswith(("no element found", "unclosed", "partial")):
        return "the input ends before the document does; is the file cut short?"
    if problem == expat.errors.XML_ERROR_UNDEFINED_ENTITY:
        names = re.findall(ENTITY_REFERENCE, after[:200])
        unknown = (b" &%b;" % name for name in names if name not in PREDEFINED_ENTITIES)
        shown = b"".join(unknown).decode(errors="replace")
        return (
            f"undefined entity{shown}: nothing outside the file is read unasked, so"
            " supply the DTD that defines it (--dtd FILE)"
        )
    if after[:4].decode(errors="replace").startswith("\ufffd"):
        return (
            f"byte 0x{after[0]:02X} is not UTF-8, near {near!r}; declare the real"
            ' encoding, as in <?xml version="1.0" encoding="windows-1252"?>'
        )
    if re.search(rb"&[^;<>\s]*$", before):
        problem = "a bare & must be written &amp;"
    elif after and after[0] < 32 and after[0] not in b"\t\n\r":
        problem = f"XML cannot hold the control character U+{after[0]:04X}"
    return f"malformed XML: {problem}, near {near!r}"
