"""The part of a JSON input that is in memory, as text."""

import json
import re
from collections.abc import Iterator

from ..inputs.characters import codec_name, decoded_blocks
from ..inputs.streams import Input

JSON_SPACE = re.compile(r"[ \t\n]*+")


class JsonWindow:
    """`text[at:]` is unread. Every line end in it is a line feed."""

    def __init__(self, chunk_size: int, encoding: str | None) -> None:
        self.chunk_size = chunk_size
        self.encoding = encoding and codec_name(encoding)
        self.source = self.text = ""
        self.chunks: Iterator[str] = iter(())
        self.is_last = True  # the text reaches the end of the input
        self.at = self.offset = 0  # in the text; of the text, over all inputs
        self.line = 1  # and where it starts, as far as they are counted
        self.line_start = self.counted = 0

    def begin(self, input: Input) -> None:
        self.source, self.chunks = input.name, self.decoded(input)
        self.offset = self.line_start = self.offset + len(self.text)
        self.text, self.is_last = "", False
        self.line, self.at, self.counted = 1, 0, 0

    def decoded(self, input: Input) -> Iterator[str]:
        encoding = self.encoding or json.detect_encoding(input.peek(4))
        advice = "save the file as UTF-8, or name its encoding with --encoding"
        for block in decoded_blocks(
            input, encoding, False, lambda: self.chunk_size, advice
        ):
            yield block.text

    def fill(self, size: int) -> None:
        """Read on until that much text is unread, or the input ends."""
        if self.is_last or len(self.text) - self.at >= size:
            return
        parts = [self.text[self.at :]]
        while size > 0 and not self.is_last:
            size -= len(parts[-1])
            chunk = next(self.chunks, None)
            self.is_last = chunk is None
            parts.append(chunk or "")
        self.drop_text()
        self.text = "".join(parts)

    def drop_text(self) -> None:
        """Called just before the text that precedes `at` is dropped."""
        self.count_lines()
        self.offset += self.at
        self.at = self.counted = 0

    def count_lines(self, known: int = 0) -> None:
        """Count up to `at`. A lane may already know how many more lines end before it."""
        if (last := self.text.rfind("\n", self.counted, self.at)) >= 0:
            self.line += known or self.text.count("\n", self.counted, self.at)
            self.line_start = self.offset + last + 1
        self.counted = self.at

    def next_char(self) -> str:
        """Skip white space, and return the next character, or "" at the end."""
        while True:
            space = JSON_SPACE.match(self.text, self.at)
            self.at = space.end() if space else self.at
            if self.at < len(self.text) or self.is_last:
                return self.text[self.at : self.at + 1]
            self.fill(1)
