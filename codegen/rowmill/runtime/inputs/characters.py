"""An input as text, a block at a time, for the formats that are not read as bytes."""

import codecs
import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import ParseError
from .decoding import as_utf8, decoding_fault, line_ends_in, marked_encoding
from .streams import Input

TEXT_BLOCK = 3 << 15  # bytes
NAME_THE_ENCODING = (
    "name the encoding, such as cp1252, with ENCODING in the descriptor or --encoding"
)


class Decoded(NamedTuple):
    """One block of an input, as text."""

    text: str
    size: int  # in bytes; 0 for the last block alone
    last_line: int


def decoded_blocks(
    input: Input,
    encoding: str,
    keeps_returns: bool,
    size: Callable[[], int] = lambda: TEXT_BLOCK,
    advice: str = NAME_THE_ENCODING,
) -> Iterator[Decoded]:
    input = as_utf8(input, marked_encoding(input) or encoding)
    utf8 = codecs.getincrementaldecoder("utf-8")()
    decoder = io.IncrementalNewlineDecoder(utf8, translate=not keeps_returns)
    line, data = 1, b"?"
    while data:
        data = input.read(size()) or b""
        try:
            text = decoder.decode(data, not data)
        except UnicodeDecodeError as error:
            held_back = "\r" if decoder.getstate()[1] & 1 else ""
            line += line_ends_in(held_back + error.object[: error.start].decode())
            culprit = error.object[error.start : error.end]
            reason = decoding_fault(input, culprit) or (
                f"the bytes {culprit.hex(' ').upper()} are not valid UTF-8; {advice}"
            )
            raise ParseError(input.name, line, "", reason) from None
        line += line_ends_in(text)
        yield Decoded(text, len(data), line)
