"""XML as events, from expat: documents one after another, DOCTYPEs, limits and errors."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.parsers import expat

from ..errors import ParseError
from ..inputs.decoding import xml_as_utf8
from ..inputs.streams import Input
from ..inputs.window import Window, count_lines
from ..options import Options
from .doctype import ENTITY_REFERENCE, Doctype

FEED_SIZE = 1 << 16
PARSER_LIFETIME = 1 << 18  # bytes; see XmlReader.renew_parser
# Expat stops once it has put out 8 MiB, and 100 times what it was fed. Python cannot change
# that, so it is fed white space to keep it well below both, and Limits.entities decides.
SAFE_EXPANSION = 1 << 21
SAFE_AMPLIFICATION = 32
AMPLIFICATION_BREACH = 43  # expat's error code
EVENT_HANDLERS = (
    "StartElementHandler",
    "EndElementHandler",
    "CharacterDataHandler",
    "ProcessingInstructionHandler",
)
QUOTABLE = 1 << 10  # bytes on either side of a fault that its message may draw on
LINE_END = re.compile(rb"[\r\n]")
LEADING_SPACE = re.compile(rb"(?:[ \t\r\n]++|\xef\xbb\xbf)*")
PROLOG = re.compile(rb"(?:[ \t\r\n]++|<\?.*?\?>|<!--.*?-->)*", re.DOTALL)
AFTER_PROLOG = re.compile(rb"[^<]|<[^!?]|<![^-].{6}", re.DOTALL)
NEXT_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf\s*)?<(?:\?xml\s|!DOCTYPE|[^!?/\s])")
DECLARED_ENCODING = re.compile(rb"<\?xml\s(?:[^>]*?encoding\s*=\s*.([\w.-]+))?")


class XmlReader:
    """Its handlers see names as they are written, and keep `depth` and `has_ended`."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.limits = options.limits
        self.window_size = options.block_size or 1 << 18
        self.source = ""
        self.behind = b""  # the last bytes that the window let go
        self.depth = 0
        self.expanded = 0  # the bytes that DTDs have added to the input
        self.external_subset = b""
        if options.dtd is not None:
            try:
                with open(options.dtd, "rb") as file:
                    self.external_subset = file.read()
            except OSError as error:
                raise ParseError(str(options.dtd), 0, "", str(error.strerror)) from None

    def path(self) -> str:
        """Of the open element, for errors."""
        raise NotImplementedError

    def attach(self, parser: expat.XMLParserType) -> None:
        """Set the handlers of a document's parser."""
        raise NotImplementedError

    def open_names(self) -> list[str] | None:
        """Of the open elements, as written, from the root down. None if they are not kept."""
        return None

    def read(self, input: Input) -> Iterator[None]:
        """Read one input, pausing after each step."""
        self.source = input.name
        self.window = Window(xml_as_utf8(input), self.window_size)
        self.expanded, self.behind = 0, b""
        try:
            if self.begin_input():
                return
            while self.window.at < self.window.end or not self.window.is_last:
                self.advance()
                yield
            self.feed(self.window.end, is_last=True)
        finally:
            self.window.close()

    def begin_input(self) -> bool:
        """True if that was all of it."""
        self.begin_document(line=1)
        return False

    def advance(self) -> None:
        self.feed_to_tag_end(self.window.at + min(FEED_SIZE, self.window_size))

    def feed_to_tag_end(self, near: int) -> None:
        """Feed up to the first `>` from there on; expat is slow on a token cut in two."""
        window = self.window
        cut = window.data.find(b">", near, window.end) + 1
        cut = cut or window.data.rfind(b">", window.at, window.end) + 1
        if cut or window.is_last:
            self.feed(cut or window.end)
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
        gone = window.data[max(0, kept - QUOTABLE) : kept]
        self.behind = (self.behind + gone)[-QUOTABLE:]
        return window.extend()

    def unparsed(self) -> int:
        """The bytes that expat has of a token that is not yet whole."""
        return self.fed - max(0, self.parser.CurrentByteIndex)

    def new_parser(self, line: int) -> None:
        """For a new document."""
        self.doctype: Doctype | None = None
        self.subset = b""  # the DOCTYPE, as expat was told it
        self.has_ended = False
        self.create_parser(line)

    def create_parser(self, line: int) -> None:
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        if hasattr(self.parser, "SetReparseDeferralEnabled"):
            self.parser.SetReparseDeferralEnabled(False)
        self.parser.StartCdataSectionHandler = self.toggle_cdata
        self.parser.EndCdataSectionHandler = self.toggle_cdata
        self.in_cdata = False
        self.fed = 0
        self.lifetime = PARSER_LIFETIME
        self.parser_expanded = 0  # its part of `expanded`
        self.line_shift = line - 1  # the lines that this parser has not seen

    def toggle_cdata(self) -> None:
        self.in_cdata = not self.in_cdata

    def renew_parser(self, added: int) -> None:
        """Go on with a fresh parser, which can take that many bytes of expansion.

        A parser never forgets a name, and on Windows it counts bytes in 32 bits.
        """
        if (names := self.open_names()) is None:
            return
        window, old = self.window, self.parser
        tags = "<_/>" if self.has_ended else "".join(f"<{name}>" for name in names)
        tags += "<![CDATA[" * self.in_cdata
        unfinished = bytes(window.data[window.at - self.unparsed() : window.at])
        expanding = self.doctype.expansion(unfinished) if self.doctype else 0
        padding = b" " * (1 + 2 * (expanding + added) // SAFE_AMPLIFICATION)
        self.create_parser(old.CurrentLineNumber + self.line_shift)
        self.say(padding + self.subset + tags.encode() + unfinished)
        self.lifetime += 8 * self.fed  # so that saying it all again costs little
        self.parser_expanded = expanding
        for handler in EVENT_HANDLERS:
            setattr(self.parser, handler, getattr(old, handler))

    def begin_document(self, line: int) -> None:
        window = self.window
        self.new_parser(line)
        while True:
            start = skip(LEADING_SPACE, window.data, window.at, window.end)
            end = skip(PROLOG, window.data, start, window.end)
            if AFTER_PROLOG.match(window.data, end, window.end) or not self.extend():
                break
        self.depth = 0
        self.attach(self.parser)
        if window.offset + window.at:
            self.check_encoding(DECLARED_ENCODING.match(window.data, start, end))
        self.pass_over(start)
        self.feed(window.data.rfind(b">", start, end) + 1 or start)
        if window.data.startswith(b"<!DOCTYPE", end):
            self.pass_over(end)
            self.read_doctype()
        elif self.external_subset:
            self.read_doctype(b"<!DOCTYPE _>")

    def check_encoding(self, declaration: re.Match[bytes] | None) -> None:
        """A later document of the input was decoded as the first one."""
        # A byte order mark, which a text stream is given, overrules every declaration.
        if declaration and not self.window.input.has_byte_order_mark:
            declared = (declaration[1] or b"utf-8").decode()
            actual = self.window.input.encoding
            try:
                name = codecs.lookup(declared).name
            except LookupError:
                name = declared
            if name not in (actual, "ascii", actual[:6]):
                raise self.error(
                    f"this document is in {declared} but the file starts in {actual};"
                    " put it in a file of its own"
                )

    def read_doctype(self, stand_in: bytes = b"") -> None:
        window, length, padding = self.window, None, 0
        while length is None:
            doctype = Doctype(self.external_subset)
            data = b" " * padding + (stand_in or window.data[window.at : window.end])
            try:
                length = doctype.read(data, window.is_last)
            except expat.ExpatError as error:
                if error.code != AMPLIFICATION_BREACH:
                    reason = f"cannot read the DOCTYPE or DTD: {error}"
                    raise self.error(reason) from None
                # Expat allows 100 times the padding.
                enough = (self.allowed(window.at) + len(self.external_subset)) // 100
                if padding >= enough:
                    raise self.too_expanded(window.at) from None
                padding = min(enough, 4 * padding + SAFE_EXPANSION // 8)
                continue
            if length is None:
                self.extend()
        if not stand_in:
            self.pass_over(window.at + length - padding)
        if doctype.declarations:
            self.doctype = doctype
        self.subset = doctype.internal_subset()
        self.say(self.subset)

    def say(self, markup: bytes) -> None:
        """Tell expat something that is not in the input."""
        self.fed += len(markup)
        try:
            self.parser.Parse(markup)
        except expat.ExpatError as error:
            raise self.malformed(error, self.window.at) from None

    def pass_over(self, end: int) -> None:
        """Move on without expat."""
        window = self.window
        self.line_shift += count_lines(window.data, window.at, end)
        window.at = end

    def feed(self, cut: int, is_last: bool = False) -> None:
        window = self.window
        start, wanted = window.at, cut
        cut, added = self.within_entity_limit(cut)
        safe = max(SAFE_EXPANSION, SAFE_AMPLIFICATION * self.fed)
        if self.fed > self.lifetime or self.parser_expanded + added > safe:
            self.renew_parser(added)
        self.expanded += added
        self.parser_expanded += added
        data = memoryview(window.data)[start:cut]
        window.at = cut
        self.fed += len(data)
        try:
            self.parser.Parse(data, is_last and cut == wanted)
        except expat.ExpatError as error:
            at = cut - self.fed + self.parser.ErrorByteIndex
            if not (self.has_ended and NEXT_DOCUMENT.match(window.data, at, wanted)):
                raise self.malformed(error, at) from None
            window.at = max(0, at)
            if self.doctype:  # the rest is counted with the document that it is in
                self.expanded -= self.doctype.expansion(data[max(0, at - start) :])
            self.begin_document(error.lineno + self.line_shift)
            if is_last:
                self.feed(window.end, is_last)
        else:
            if cut < wanted and not self.has_ended:
                raise self.too_expanded(cut)
            if cut < wanted:  # what follows is not this DOCTYPE's to expand
                self.doctype = None
                self.feed(wanted, is_last)
        if self.fed - self.parser.CurrentByteIndex > self.limits.value and not is_last:
            raise self.too_long()

    def allowed(self, at: int) -> int:
        """The bytes that a DTD may add to the input, up to that place in the window."""
        return self.limits.entities + 10 * (self.window.offset + at)

    def within_entity_limit(self, cut: int) -> tuple[int, int]:
        """How far towards `cut` the limit lets expat read, and the bytes that this adds."""
        if not self.doctype:
            return cut, 0
        start = self.window.at
        data = memoryview(self.window.data)[start:cut]
        try:
            added = self.doctype.expansion(data)
        except RecursionError:
            raise self.error("its entities are nested too deeply") from None
        if self.expanded + added > self.allowed(start):
            added = 0
            for at, size in self.doctype.additions(data):
                if self.expanded + added + size > self.allowed(start + at):
                    return start + at, added
                added += size
        return cut, added

    def too_expanded(self, at: int) -> ParseError:
        return self.error(
            f"entities and attribute defaults add more than {self.allowed(at):,} bytes;"
            " if that is meant, raise the limit (--max-entity-bytes, Limits.entities)"
        )

    def error(self, reason: str) -> ParseError:
        line = self.parser.CurrentLineNumber + self.line_shift
        return ParseError(self.source, line, self.path(), reason)

    def too_deep(self) -> ParseError:
        return self.error(
            f"elements are nested more than {self.limits.depth:,} deep; if that is"
            " meant, raise the limit (--max-depth, Limits.depth)"
        )

    def too_long(self) -> ParseError:
        return self.error(
            f"a value or tag is longer than {self.limits.value:,} bytes; if that is"
            " meant, raise the limit (--max-value-bytes, Limits.value)"
        )

    def malformed(self, error: expat.ExpatError, at: int) -> ParseError:
        """What it quotes does not depend on where the window happens to be."""
        window, offset = self.window, self.window.offset + at
        with suppress(ParseError):
            while window.offset + window.end < offset + QUOTABLE and self.read_on():
                pass
        text = self.behind + window.data[: window.end]
        at = max(0, offset - window.offset + len(self.behind))
        before = LINE_END.split(text[max(0, at - 30) : at])[-1]
        after = text[at : at + QUOTABLE]
        is_empty = not (self.depth or self.has_ended or after)
        reason = "it holds no XML" if is_empty else explain(error, before, after)
        line = error.lineno + self.line_shift
        return ParseError(self.source, line, self.path(), reason)


def skip(pattern: re.Pattern[bytes], data: bytearray, start: int, end: int) -> int:
    found = pattern.match(data, start, end)
    return found.end() if found else start


def explain(error: expat.ExpatError, before: bytes, after: bytes) -> str:
    """Expat's complaint, with the likely cause and the text around it."""
    problem = expat.ErrorString(error.code)
    near = (before + LINE_END.split(after[:30])[0]).decode(errors="replace").strip()
    if problem.startswith(("no element found", "unclosed", "partial")):
        return "the input ends before the document does; is the file cut short?"
    if problem == expat.errors.XML_ERROR_UNDEFINED_ENTITY:
        known = (b"amp", b"lt", b"gt", b"quot", b"apos")
        names = (
            name for name in ENTITY_REFERENCE.findall(after[:200]) if name not in known
        )
        shown = "".join(f" &{name.decode(errors='replace')};" for name in names)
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
