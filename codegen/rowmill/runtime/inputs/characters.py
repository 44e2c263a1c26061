"""An input as text, a block at a time, for the formats that are not read as bytes."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import ParseError
from .decoding import as_utf8, decoding_fault, line_ends_in, marked_encoding
from .streams import Input

TEXT_BLOCK = 3 << 15  # bytes
NAME_THE_ENCODING = (
    "name the encoding, such as cp1252, with ENCODING in the descriptor or --encoding"
)
LOOKS_BINARY = (
    "it has NUL bytes, so it is a binary file, or else UTF-16 with no byte order mark"
    " (--encoding utf-16-le)"
)
OFX_CHARSET = rb"\s*+OFXHEADER:[^<]*?ENCODING: *+USASCII\s[^<]*?CHARSET: *+([\w-]++)"
OFX_2_ENCODING = rb"""\s*+<\?xml\s[^>]*?encoding=["']([\w-]++)[^<]*+<\?OFX"""


def codec_name(encoding: str) -> str:
    """Python's own name for an encoding of text."""
    try:
        " ".encode(encoding)  # which refuses a codec such as base64
    except (LookupError, ValueError):
        advice = "try utf-8, cp1252 or utf-16"
        raise ValueError(f"unknown encoding {encoding!r}: {advice}") from None
    return codecs.lookup(encoding).name


def ofx_encoding(input: Input) -> str | None:
    """The encoding that an OFX file declares, if this is one and it does."""
    head = input.peek(1024)
    found = re.match(OFX_CHARSET, head) or re.match(OFX_2_ENCODING, head)
    if not found or (name := found[1].decode().upper()) in ("NONE", "UTF-16"):
        return None
    try:
        return codec_name({"8859-1": "latin-1"}.get(name, name))
    except ValueError:
        reason = f"declares the unknown encoding {name!r}; {NAME_THE_ENCODING}"
        raise ParseError(input.name, 0, "", reason) from None


class Decoded(NamedTuple):
    """One block of an input, as text."""

    text: str
    size: int  # in bytes; 0 for the last block alone
    last_line: int


def read_after(left: bytearray, input: Input, size: int) -> bytearray:
    """What was left over, and so many more bytes, which are not copied."""
    data = bytearray(len(left) + min(size, input.size or size))
    data[: len(left)] = left
    count = input.readinto(memoryview(data)[len(left) :])
    del data[len(left) + count :]
    return data


def decoded_blocks(
    input: Input,
    encoding: str,
    keeps_returns: bool,
    size: Callable[[], int] = lambda: TEXT_BLOCK,
    advice: str = NAME_THE_ENCODING,
    shortcut: Callable[[bytearray], tuple[int, int]] | None = None,
) -> Iterator[Decoded]:
    """With an empty `encoding`, the input is in the one that it declares, or in UTF-8.

    A `shortcut` is offered each block as UTF-8, and returns how many bytes and lines it
    took from its start. Those make a block without text, and the rest begins the next.
    """
    encoding = marked_encoding(input) or encoding or ofx_encoding(input) or "utf-8"
    input = as_utf8(input, encoding)
    utf8 = codecs.getincrementaldecoder("utf-8")()
    decoder = io.IncrementalNewlineDecoder(utf8, translate=not keeps_returns)
    line, left, is_last = 1, bytearray(), False
    while not is_last:
        data, left = read_after(left, input, size()), bytearray()
        is_last = not data
        if shortcut and data and decoder.getstate() == (b"", 0):
            taken, lines = shortcut(data)
            if taken:
                line, left = line + lines, data[taken:]
                yield Decoded("", taken, line)
                continue
        try:
            text = decoder.decode(data, is_last)
        except UnicodeDecodeError as error:
            held_back = "\r" if decoder.getstate()[1] & 1 else ""
            line += line_ends_in(held_back + error.object[: error.start].decode())
            culprit = error.object[error.start : error.end]
            if b"\0" in data.rstrip(b"\0"):
                advice = LOOKS_BINARY
            reason = decoding_fault(input, culprit) or (
                f"the bytes {culprit.hex(' ').upper()} are not valid UTF-8; {advice}"
            )
            raise ParseError(input.name, line, "", reason) from None
        line += line_ends_in(text)
        yield Decoded(text, len(data), line)
