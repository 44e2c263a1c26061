"""From an input's own encoding to UTF-8, by what it says of itself."""

import codecs
import os
import re
from collections.abc import Callable

from ..errors import ParseError
from .streams import Input

_DECODING_CHUNK = 1 << 16
_BYTE_ORDER_MARKS = {  # UTF-32's mark begins with UTF-16's, so it goes first
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_UNMARKED_OPENINGS = {  # XML 1.0, appendix F
    b"<\0\0\0": "utf-32-le",
    b"\0\0\0<": "utf-32-be",
    b"<\0?\0": "utf-16-le",
    b"\0<\0?": "utf-16-be",
}
_EBCDIC_OPENING = b"\x4c\x6f\xa7\x94"
_ENCODING_DECLARATION = re.compile(
    r"""\s*+(<\?xml\s[^>]*?encoding\s*+=\s*+)["']([^"'>]*+)["']""", re.ASCII
)


def marked_encoding(input: Input) -> str | None:
    """What its byte order mark says, which is then read away."""
    opening = input.peek(4)
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if opening.startswith(mark):
            input.read(len(mark))
            input.has_byte_order_mark = True
            input.size = input.size and input.size - len(mark)
            return encoding
    return None


def xml_as_utf8(input: Input) -> Input:
    """The same document in UTF-8, with no BOM. Its declaration is left as it is."""
    shown = marked_encoding(input) or _UNMARKED_OPENINGS.get(input.peek(4))
    return as_utf8(input, shown or _declared_encoding(input))


def as_utf8(input: Input, encoding: str) -> Input:
    """`encoding` is a codec's own name. UTF-8 is left for the reader to check."""
    if encoding not in ("utf-8", "ascii"):
        size = input.size
        input = Input(input.name, TranscodedStream(input, encoding))
        if size is not None and size < _DECODING_CHUNK:
            input.size = len(input.peek(4 * size))
    input.encoding = encoding
    return input


def _declared_encoding(input: Input) -> str:
    length = 256
    head = input.peek(length)
    while len(head) == length < 16 * _DECODING_CHUNK and b">" not in head:
        length *= 2
        head = input.peek(length)
    text = head.decode("cp037" if head.startswith(_EBCDIC_OPENING) else "latin-1")
    declaration = _ENCODING_DECLARATION.match(text)
    if not declaration or declaration[2] in ("UTF-8", "utf-8"):
        return "utf-8"
    name = declaration[2]
    try:
        if head[slice(*declaration.span(1))].decode(name, "replace") == declaration[1]:
            return codecs.lookup(name).name
        reason = f"declares the encoding {name!r} but is not saved in it"
    except (LookupError, ValueError):
        reason = f"declares the unknown encoding {name!r}"
    line = 1 + line_ends_in(text[: declaration.start(2)])
    raise ParseError(input.name, line, "", f"{reason}: correct the XML declaration")


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_ends_in(text: str) -> int:
    return (with_plain_line_ends(text) if "\r" in text else text).count("\n")


class TranscodedStream:
    def __init__(self, stored: Input, encoding: str) -> None:
        self._stored = stored
        self._encoding = encoding
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._ready = memoryview(b"")
        self._ended = False
        self.chunk_size = _DECODING_CHUNK
        # For a chunk and its encoding; it may decline, and then the codec takes it.
        self.shortcut: Callable[[bytes, str], memoryview | None] = lambda *_: None
        self._lines = 0  # so far, if the input cannot be read again to count them

    def readinto(self, view: memoryview) -> int:
        while not self._ready and not self._ended:
            chunk = self._stored.read(self.chunk_size) or b""
            self._ended = len(chunk) < self.chunk_size
            quickly = self._stored.seekable() and self.shortcut(chunk, self._encoding)
            # A lone surrogate goes through, for the reader to refuse in its place.
            self._ready = quickly or memoryview(
                self._text_of(chunk).encode("utf-8", "surrogatepass")
            )
        count = min(len(view), len(self._ready))
        view[:count] = self._ready[:count]
        self._ready = self._ready[count:]
        return count

    def _text_of(self, chunk: bytes) -> str:
        try:
            text = self._decoder.decode(chunk, self._ended)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(self._encoding, "replace")
            culprit = error.object[error.start : error.end].hex(" ").upper()
            raise ParseError(
                self._stored.name,
                self._lines_before(chunk) + line_ends_in(before) + 1,
                "",
                f"the bytes {culprit} are not valid in the encoding {self._encoding} "
                f"({error.reason}): the file is damaged, or saved in another encoding",
            ) from None
        if not self._stored.seekable():
            self._lines += line_ends_in(text)
        return text

    def _lines_before(self, chunk: bytes) -> int:
        if self._stored.seekable():
            left = self._stored.seek(-len(chunk), os.SEEK_CUR) - self._stored.seek(0)
            self._decoder = codecs.getincrementaldecoder(self._encoding)("replace")
            for done in range(0, left, _DECODING_CHUNK):
                data = self._stored.read(min(_DECODING_CHUNK, left - done)) or b""
                self._lines += line_ends_in(self._decoder.decode(data))
        return self._lines
