"""Finds the encoding of an input, and converts the input to UTF-8."""

import codecs
import re
from collections.abc import Callable

from ..errors import ParseError
from .streams import ChunkStream, Input
from .window import count_lines

# UTF-32's byte order mark begins with UTF-16's, so it goes first.
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_BYTE_ORDER_MARKS = {"\ufeff".encode(name): name for name in ("utf-8", *_WIDE)}
# XML begins with one of these characters, whose zero bytes show a wide encoding.
_UNMARKED_OPENINGS = {c.encode(name): name for name in _WIDE for c in "< \t\r\n"}
_ENCODING_DECLARATION = re.compile(
    r"""\s*+(<\?xml\s[^>]*?encoding\s*+=\s*+)["']([^"'>]*+)["']""", re.ASCII
)


def marked_encoding(input: Input) -> str | None:
    """The encoding that the input's byte order mark names. The mark is consumed."""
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
    input.peek(256)  # one read serves all the checks below
    shown = (
        marked_encoding(input)
        or _UNMARKED_OPENINGS.get(input.peek(4))
        or _UNMARKED_OPENINGS.get(input.peek(2))
    )
    return as_utf8(input, shown or _declared_encoding(input))


def as_utf8(input: Input, encoding: str) -> Input:
    """`encoding` is a codec's own name. UTF-8 is left for the reader to check."""
    if encoding not in ("utf-8", "ascii"):
        size = input.size
        input = Input(input.name, TranscodedStream(input, encoding))
        if size is not None and size < TranscodedStream.chunk_size:
            input.size = len(input.peek(4 * size))
    input.encoding = encoding
    return input


def _declared_encoding(input: Input) -> str:
    length = 256
    while len(head := input.peek(length)) == length < 1 << 20 and b">" not in head:
        length *= 2
    is_ebcdic = head.startswith(b"\x4c\x6f\xa7\x94")
    text = head.decode("cp037" if is_ebcdic else "latin-1")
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
    line = 1 + count_lines(text.encode("latin-1"), 0, declaration.start(2))
    raise ParseError(input.name, line, "", f"{reason}: correct the XML declaration")


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_ends_in(text: str) -> int:
    return (with_plain_line_ends(text) if "\r" in text else text).count("\n")


class TranscodedStream(ChunkStream):
    """An input as UTF-8. Where it cannot be decoded, the stream ends in the byte FF.

    No UTF-8 has that byte, so the reader, which knows the line, stops there and reports
    `fault`. A `shortcut` converts a chunk more quickly than the codec, or returns None.
    """

    chunk_size = 1 << 16
    shortcut: Callable[[bytes, str], memoryview | None] | None = None
    fault = ""

    def __init__(self, stored: Input, encoding: str) -> None:
        self.file, self._encoding = stored, encoding
        self._decoder = codecs.getincrementaldecoder(encoding)()

    def next_chunk(self, size: int) -> bytes | memoryview:
        while not self.fault:
            chunk = self.file.read(self.chunk_size)
            if converted := self.shortcut and self.shortcut(chunk, self._encoding):
                return converted
            _, state = self._decoder.getstate()
            try:
                if (text := self._decoder.decode(chunk, not chunk)) or not chunk:
                    return text.encode("utf-8", "surrogatepass")
            except UnicodeDecodeError as error:
                culprit = error.object[error.start : error.end].hex(" ").upper()
                self.fault = (
                    f"the bytes {culprit} are not valid in the encoding {self._encoding} "
                    f"({error.reason}): the file is damaged, or saved in another encoding"
                )
                self._decoder.setstate((b"", state))
                good = self._decoder.decode(error.object[: error.start])
                return good.encode("utf-8", "surrogatepass") + b"\xff"
        return b""


def decoding_fault(input: Input, culprit: bytes | bytearray) -> str:
    """Why a converted input has these bytes that are not UTF-8; empty if unknown."""
    return getattr(input.stream, "fault", "") if culprit[:1] == b"\xff" else ""
