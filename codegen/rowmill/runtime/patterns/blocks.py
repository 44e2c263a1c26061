"""Checks a block of XML, and decodes it to text whose only markup is tags."""

import re
from collections.abc import Callable
from typing import Any, Self

from ..conversion.values import NOT_IN_XML
from ..inputs.window import count_lines
from ..xml.lanes import NO_DTD, DtdFacts, ScanRequest
from .references import (
    AS_MARKUP,
    ORIGINALS,
    SECTION_STAND_IN,
    STAND_INS,
    UNSOUND,
    references_with,
)

SECTION = (
    rb"<!(?:--((?>[^-]*+(?:-[^-]++)*)-->)"
    rb"|\[CDATA\[((?>[^\]]*+(?:\](?!\]>)[^\]]*+)*))\]\]>|((?s:.*)))"
)
NO_CONTROL_OR_LINE_END = b"\t" + bytes(range(32, 256))
# `in` takes far less time to begin a search for a number than for bytes.
CARRIAGE_RETURN, AMPERSAND = b"\r&"
STAND_IN_CODES = "".join(ORIGINALS).encode()


def sections_as_text(data: bytes) -> bytes:
    """Comments and CDATA as plain text, up to one that is unfinished or wrong."""
    parts = re.split(SECTION, data)
    mark, less_than = SECTION_STAND_IN.encode(), STAND_INS["<"].encode()
    parts[1::4] = [mark * text.count(b">") if text else mark for text in parts[1::4]]
    parts[2::4] = [
        text and text.replace(b"&", b"&amp;").replace(b"<", less_than)
        for text in parts[2::4]
    ]
    if len(parts) > 1 and parts[-2] is not None:
        parts[-4:-2] = b"", UNSOUND
    return b"".join(filter(None, parts))


def holds(data: bytes, wanted: bytes, rare: int) -> bool:
    """As `in`, but a search for the one byte at index `rare` is many times faster."""
    if wanted[rare] not in data:
        return False
    at = -1
    for _ in range(1 + (len(data) >> 10)):
        if (at := data.find(wanted[rare], at + 1)) < 0:
            return False
        if data.startswith(wanted, at - rare):
            return True
    return bool(re.compile(re.escape(wanted)).search(data, at - rare))


def legal_text(data: bytes | memoryview) -> str:
    text = str(data, "utf-8")
    if "\ufffe" in text or "\uffff" in text:
        raise ValueError
    return text


class Block:
    """A stretch of the input, as text that patterns can match.

    `text` starts after the first `<` and has one more at its end, so `<sku>A1</sku>`
    becomes `sku>A1</sku><`. It stops before any character that XML cannot hold.
    """

    def __init__(
        self,
        data: bytes | bytearray,
        start: int,
        end: int,
        declared: DtdFacts = NO_DTD,
    ) -> None:
        self.data = b"".join([memoryview(data)[start:end], b"<"])
        self.declared = declared
        self.is_cut_short = False
        try:
            self.read()
        except ValueError:
            text = self.data.decode(errors="surrogateescape")
            self.data = re.split(NOT_IN_XML, text, maxsplit=1)[0].encode() + b"<"
            self.is_cut_short = True
            self.read()

    @classmethod
    def of(cls, request: ScanRequest, end: int) -> Self:
        return cls(request.data, request.start, end, request.declared)

    def read(self) -> None:
        """Raises a ValueError if there is a character that XML cannot hold."""
        data = self.data
        if CARRIAGE_RETURN in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        line_ends = data.translate(None, NO_CONTROL_OR_LINE_END)
        self.lines = line_ends.count(b"\n")
        if self.lines < len(line_ends):
            raise ValueError
        plain = data
        if holds(data, b"<!", 1):
            legal_text(data)  # comments too
            data = sections_as_text(data)
        if holds(data, b"]]>", 0):
            data = data.replace(b"]]>", UNSOUND + b">")
        if AMPERSAND in data:
            data = references_with(self.declared.letters).decode(data)
        self.is_verbatim = data is self.data
        self.stand_ins = ""
        if data is not plain:
            self.stand_ins = bytes(filter(data.__contains__, STAND_IN_CODES)).decode()
        self.text = legal_text(memoryview(data)[data.index(b"<") + 1 :])

    def size_before(self, rest: str) -> int:
        """How many bytes were matched, if `rest` is the text that was left over."""
        data = self.data
        if self.is_verbatim:
            return data.rfind(b">", 0, len(data) - len(rest.encode())) + 1
        # Decoding shortens, so the rest mostly starts a little before there.
        near = max(0, len(data) - len(rest))
        tag_ends = rest.count(">") + rest.count(SECTION_STAND_IN)
        if (surplus := tag_ends - data.count(b">", near)) < 0:
            near, surplus = len(data), tag_ends
        if not surplus:
            return data.rfind(b">", 0, near) + 1
        return len(data[:near].rsplit(b">", surplus + 1)[0]) + 1

    def lines_before(self, size: int) -> int:
        return self.lines - count_lines(self.data, size, len(self.data))

    def values(self, column: list[Any]) -> list[Any]:
        """A column of matched texts (or None), with its stand-ins restored."""
        if self.stand_ins:
            joined = "".join(filter(None, column))
            for key in filter(joined.__contains__, self.stand_ins):
                column = replaced(column, key, ORIGINALS[key])
        return column

    def markups(self, column: list[Any]) -> list[Any]:
        """A column of matched elements, or None, as XML again."""
        for key in ("&", *self.stand_ins):
            column = replaced(column, key, AS_MARKUP[key])
        # A reference or a section may have been all that kept these apart.
        return replaced(column, "]]>", "]]&gt;")


def replaced(column: list[Any], old: str, new: str) -> list[Any]:
    return [text and text.replace(old, new) for text in column]


def each(change: Callable[[str], str], column: list[Any]) -> list[Any]:
    return [None if text is None else change(text) for text in column]
