"""Rewrites XML 1.1, and XML with mendable faults, as the XML 1.0 that the engines read.

It works on UTF-8 bytes as they stream by. It changes nothing that is legal, and it neither
adds nor removes a line. Faults that only a parser can recognize are left to `repairing`.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from xml.parsers import expat

from ..errors import ParseError
from ..inputs.streams import ChunkStream, Input
from ..mends import Mend
from ..options import Limits
from .doctype import Doctype
from .stand_ins import CONTROL_RUN, stand_in

# These are compiled only when they are used, to keep a module's start quick.
XML_NAME = rb"[A-Za-z_:\x80-\xff][\w.:\x80-\xff-]*+"
XML_1_1 = rb"""\s*+<\?xml\s++version\s*+=\s*+["']1\.1["']"""
# A CDATA section, a comment or a processing instruction: `&` and `<` are plain text there.
XML_SECTION = (
    rb"<(?:!\[CDATA\[[^\]]*+(?>(?:\](?!\]>)[^\]]*+)*)\]\]>"
    rb"|!--[^-]*+(?>(?:-(?!->)[^-]*+)*)-->"
    rb"|\?(?!xml\s)[A-Za-z_:\x80-\xff][^?]*+(?>(?:\?(?!>)[^?]*+)*)\?>)"
)
SECTION_OPENING = rb"<(?:!\[CDATA\[|!--|\?[A-Za-z_:\x80-\xff])"
# Text and markup, for as long as each `<` begins a section or something shaped like a tag.
SOUND_MARKUP = (
    rb"(?>(?:[^<]*+(?:<[/A-Za-z_:\x80-\xff][\w.:/\x80-\xff-]*+(?:>|\s[^<>]*+>)|%b))*)"
    % XML_SECTION
)
# A tag that is sound but for a `<` in a value. A value that ends in `=` lacks its quote.
TAG_WITH_LESS_THAN = (
    rb"""<%b(?:\s++%b\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|"[^"]*+(?<!=)"|'[^']*+(?<!=)'))+\s*+/?>"""
    % (XML_NAME, XML_NAME)
)
# It may be a damaged tag, which must not turn into text.
TAG_LOOKALIKE = (
    rb"""</|< ?[^\s<>"']+(?:(?:\s++%b\s*+)?=\s*+["']|\s*+/>)|<%b\s*+<[^/]"""
    % (XML_NAME, XML_NAME)
)
UNDECLARED_BY_1_1 = rb"""\sxmlns:%b\s*+=\s*+(?:""|'')""" % XML_NAME
LOW_SURROGATE = rb"0*+5(?:63[2-9]|6[4-9]\d|7\d\d)\d|x0*+[dD][c-fC-F][0-9a-fA-F]{2}"
UNUSUAL_REFERENCE = (
    rb"&(?!(?:amp|lt|gt|quot|apos);)"
    rb"(?:(?P<name>%b);|#(?P<code>[0-9]++|x[0-9a-fA-F]++);"
    rb"(?P<next>&#(?:%b);)?)?" % (XML_NAME, LOW_SURROGATE)
)
ENTITY_NAMES = rb"!ENTITY\s++(%b)" % XML_NAME
ILLEGAL_BYTES = bytes({*range(32)} - {*b"\t\n\r"})
LOOKAHEAD = 1 << 16  # bytes after a `<` that can decide what it is


def doctype_length(data: bytes | bytearray, start: int, is_last: bool) -> int | None:
    """The bytes from a DOCTYPE, even a broken one, to the root. None if more are needed."""
    literal = rb""""[^"<]*+"|'[^'<]*+'|(?:"[^"]*+"|'[^']*+')(?=\s*+(?:[>\[]|NDATA))"""
    if not is_last:
        literal += rb"""|(?:"[^"]*+"?|'[^']*+'?)\s*+\Z|(?s:%b.*+)""" % SECTION_OPENING
    pattern = rb"<(?>(?:%b|%b|[^<]|<(?![A-Za-z_:\x80-\xff]))*)" % (XML_SECTION, literal)
    end = match_end(pattern, data, start)
    return end - start if is_last or end < len(data) else None


def match_end(pattern: bytes, data: bytes | bytearray, start: int) -> int:
    """Where a match at `start` ends; `start` itself if there is none."""
    found = re.compile(pattern).match(data, start)
    return found.end() if found else start


def is_xml_1_1(data: bytes | bytearray, start: int = 0) -> bool:
    return match_end(XML_1_1, data, start) > start


def declared_entities(doctype: bytes, dtd: bytes) -> set[bytes]:
    """The names of entities, as far as they can be told, also in a broken DOCTYPE."""
    text, parsed = doctype + dtd, Doctype(dtd)
    if b"%" in text:  # parameter entities can put a declaration together
        with suppress(expat.ExpatError):
            parsed.read(doctype, True, Limits().entities)
    return {*re.findall(ENTITY_NAMES, text), *parsed.entities}


def code_in(reference: bytes) -> int:
    """The code of `65` or `x41`. One with absurdly many digits is just out of range."""
    digits = reference.lstrip(b"x0")[:8] or b"0"
    return int(digits, 16 if reference.startswith(b"x") else 10)


class Mender:
    """Mends inputs, a block at a time. Without `repairs`, it only reads XML 1.1.

    A `shortcut` finds how far a block needs no change, more quickly than the patterns do. It
    is given the data, a start, and the entities that the document declares.
    """

    shortcut: Callable[[bytearray, int, frozenset[bytes]], int] | None = None

    def __init__(
        self, repairs: bool, entities: Collection[bytes] = (), dtd: bytes = b""
    ) -> None:
        """`entities` and those of the `dtd` are declared for every document."""
        self.mends, self.repairs, self.dtd = Counter[Mend](), repairs, dtd
        if repairs and dtd:
            entities = declared_entities(b"<!DOCTYPE _>", dtd).union(entities)
        self.entities = self.common_entities = frozenset(entities)
        self.is_1_1 = self.has_stand_ins = False

    def forget_document(self) -> None:
        self.is_1_1, self.entities = False, self.common_entities

    def mended(self, data: bytearray, is_last: bool) -> tuple[bytes | memoryview, int]:
        """The start of the data, as far as it can be judged, and how many bytes that was."""
        parts: list[bytes | bytearray] = []
        at = copied = 0  # the bytes between these two stay as they are
        while at < len(data):
            if self.shortcut and not self.is_1_1:
                at = self.shortcut(data, at, self.entities)
            if not (step := self.next_piece(data, at, is_last)):
                break
            piece, end = step
            if len(piece) != end - at or not data.startswith(piece, at):
                parts += data[copied:at], piece
                copied = end
            at = end
        rest = memoryview(data)[copied:at]
        return b"".join([*parts, rest]) if parts else rest, at

    def next_piece(
        self, data: bytearray, at: int, is_last: bool
    ) -> tuple[bytes, int] | None:
        """What the next bytes become, and where they end. None if more are needed."""
        end = match_end(SOUND_MARKUP, data, at)
        if (less_than := data.find(b"<", end)) >= 0:
            end = less_than
        elif is_last or data[-1] in ILLEGAL_BYTES:  # padding may go on for long
            end = len(data)
        if end > at:
            return self.content(bytes(data[at:end])), end
        if less_than < 0:
            return None
        if data[at : at + 9].upper() == b"<!DOCTYPE":
            length = doctype_length(data, at, is_last)
            return None if length is None else self.doctype(data, at, at + length)
        if (end := match_end(rb"<\?xml\s[^<>]*+[<>]", data, at)) > at:
            self.forget_document()
            self.is_1_1, end = is_xml_1_1(data, at), at + len(b"<?xml")
        elif match_end(SECTION_OPENING, data, at) > at:  # that is not closed
            end = len(data) if is_last else at
        elif is_last or (len(data) - at > LOOKAHEAD and data.find(b"<", at + 1) > 0):
            return self.odd_markup(data, at)
        return (bytes(data[at:end]), end) if end > at else None

    def doctype(self, data: bytearray, start: int, end: int) -> tuple[bytes, int]:
        """Only control characters are mended here: the values of entities may have them."""
        text = bytes(data[start:end])
        dtd = self.dtd if b"%" in text else b""  # which may change what that declares
        self.entities = self.common_entities | declared_entities(text, dtd)
        pattern = XML_SECTION + rb"|&#(?P<code>[0-9]++|x[0-9a-fA-F]++);(?P<next>)"
        text = re.sub(pattern, self.character, self.with_line_feeds(text))
        return self.without_controls(text), end

    def odd_markup(self, data: bytearray, at: int) -> tuple[bytes, int]:
        """For a `<` that does not begin a sound tag."""
        end = at + LOOKAHEAD
        if self.repairs:
            tag = re.compile(TAG_WITH_LESS_THAN).match(data, at, end)
            if tag and (count := tag[0].count(b"<") - 1):
                self.mends[Mend.LESS_THAN] += count
                return self.content(b"<" + tag[0][1:].replace(b"<", b"&lt;")), tag.end()
            if not re.compile(TAG_LOOKALIKE).match(data, at, end):
                self.mends[Mend.LESS_THAN] += 1
                return b"&lt;", at + 1
        return b"<", at + 1

    def content(self, text: bytes) -> bytes:
        """Mends text, tags and whole sections."""
        text = self.with_line_feeds(text)
        if self.is_1_1 and re.search(UNDECLARED_BY_1_1, text):
            tags = XML_SECTION + rb"""|(<(?>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*)>)"""
            text = re.sub(tags, without_undeclarations, text)
        if b"&" in text and re.search(UNUSUAL_REFERENCE, text):
            has_sections = b"<!" in text or b"<?" in text
            pattern = (XML_SECTION + b"|") * has_sections + UNUSUAL_REFERENCE
            text = re.sub(pattern, self.reference, text)
        return self.without_controls(text)

    def with_line_feeds(self, text: bytes) -> bytes:
        """XML 1.1 has two more line ends, NEL and LS. Only NEL pairs up with a CR."""
        if not self.is_1_1 or text.isascii():
            return text
        text = text.replace(b"\r\xe2\x80\xa8", b"\r\n\n")
        return text.replace(b"\xe2\x80\xa8", b"\n").replace(b"\xc2\x85", b"\n")

    def without_controls(self, text: bytes) -> bytes:
        if not self.repairs or len(text.translate(None, ILLEGAL_BYTES)) == len(text):
            return text
        pattern = CONTROL_RUN.encode()
        return re.sub(pattern, lambda run: self.control(run[0][0], len(run[0])), text)

    def control(self, code: int, count: int, is_legal: bool = False) -> bytes:
        self.mends[Mend.CONTROL] += 0 if is_legal else count
        self.has_stand_ins = True
        return stand_in(code, count).encode()

    def reference(self, found: re.Match[bytes]) -> bytes:
        if found["code"] or not self.repairs:
            return self.character(found)
        if found[0] == b"&":
            self.mends[Mend.AMPERSAND] += 1
            return b"&amp;"
        if found["name"] and found["name"] not in self.entities:
            from html.entities import html5

            if text := html5.get(found[0][1:].decode("latin-1")):
                self.mends[Mend.HTML_ENTITY] += 1
                return b"".join(b"&#%d;" % ord(each) for each in text)
        return found[0]

    def character(self, found: re.Match[bytes]) -> bytes:
        """For a numeric reference. `next` is a second one, if that may be a low surrogate."""
        if not found["code"]:
            return found[0]
        code, following = code_in(found["code"]), found["next"] or b""
        is_legal = self.is_1_1 and code > 0
        if code < 32 and code in ILLEGAL_BYTES and (is_legal or self.repairs):
            return self.control(code, 1, is_legal) + following
        high, low = code - 0xD800, code_in(following[2:-1]) - 0xDC00
        if self.repairs and 0 <= high < 0x400 and 0 <= low < 0x400:
            self.mends[Mend.SURROGATES] += 1
            return b"&#x%X;" % (0x10000 + 0x400 * high + low)
        return found[0]


def without_undeclarations(found: re.Match[bytes]) -> bytes:
    """A tag without `xmlns:p=""`, by which XML 1.1 says that no name below uses `p`."""
    if not found[1]:
        return found[0]

    def blank(attribute: re.Match[bytes]) -> bytes:
        return attribute[1] or re.sub(rb"\S", b"", attribute[0])

    return re.sub(rb"""("[^"]*+"|'[^']*+')|""" + UNDECLARED_BY_1_1, blank, found[0])


class MendedStream(ChunkStream):
    """An input in UTF-8, as its mender rewrites it."""

    def __init__(self, input: Input, mender: Mender, size: int, longest: int) -> None:
        self.file, self.mender, self.chunk_size = input, mender, size
        mender.forget_document()
        self.longest = max(longest, Limits().value)
        self.waiting = bytearray()  # what cannot be judged until more is read
        self.unread = bytearray()  # what comes before the rest of the file
        self.failure: ParseError | None = None  # met in reading on from there
        self.is_last = self.is_paused = False

    @property
    def fault(self) -> str:
        """Why the input's decoding ended early, if it did."""
        return getattr(self.file.stream, "fault", "")

    def pause(self) -> int:
        """Pass the input on as it is. Returns how many mended bytes still come first."""
        self.unread[:0], self.waiting = self.waiting, bytearray()
        self.is_paused = True
        return len(self._ready)

    def resume(self, unmended: bytearray, failure: ParseError | None) -> None:
        """Mend again, beginning with these bytes, which are the last that it passed on."""
        self.unread[:0], self.failure = unmended, self.failure or failure
        self.is_paused = self.is_last = False

    def readinto(self, view: memoryview) -> int:
        if self._ready or not self.is_paused:
            return super().readinto(view)
        return self.read_unmended(view)

    def read_unmended(self, view: memoryview) -> int:
        if count := min(len(view), len(self.unread)):
            view[:count] = self.unread[:count]
            del self.unread[:count]
            return count
        if self.failure:
            raise self.failure
        return int(self.file.readinto(view))

    def next_chunk(self, size: int) -> bytes | memoryview:
        while not self.is_last:
            if (kept := len(self.waiting)) > self.longest:
                reason = (
                    f"a value or tag is longer than {self.longest:,} bytes;"
                    " if that is meant, raise the limit (--max-value-bytes, Limits.value)"
                )
                raise ParseError(self.file.name, 0, "", reason)
            data = bytearray(kept + max(kept, self.chunk_size))
            data[:kept] = self.waiting
            reads_file = not self.unread
            end = kept + self.read_unmended(memoryview(data)[kept:])
            self.is_last = reads_file and end < len(data)
            del data[end:]
            mended, used = self.mender.mended(data, self.is_last)
            self.waiting = data[used:]
            if mended:
                return mended
        return b""
