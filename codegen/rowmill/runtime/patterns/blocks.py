"""A block of bytes as text that patterns can match: checked, and with only tags for markup."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ..inputs.window import count_lines

# Stands for each `>` of a comment or CDATA section. Patterns take it only between tags.
SECTION_MARK = "\f"
SECTION = re.compile(r"<!(?:--(?>.*?--)>|\[CDATA\[(.*?)\]\]>|(.*))", re.DOTALL)
# These look for one character first, which is faster than `in` with several.
SECTION_BANG = re.compile("!(?<=<!)")
CDATA_END = re.compile(r">(?<=\]\]>)")
OTHER_REFERENCE = re.compile("&(?!amp;|lt;|gt;|quot;|apos;)[^;&<]{0,12}+;?")
REFERENCE = re.compile("(&[^;&<]{0,12}+;?)")
NAMED_REFERENCES = {
    "&lt;": "<",
    "&gt;": ">",
    "&quot;": '"',
    "&apos;": "'",
    "&amp;": "&",
}
NO_CONTROL_OR_LINE_END = b"\t" + bytes(range(32, 256))


@lru_cache(maxsize=4096)
def character_of(reference: str) -> str:
    """Empty for one that is wrong, or that needs a DTD."""
    number = re.fullmatch("&#(?:([0-9]+)|x([0-9a-fA-F]+));", reference)
    if not number:
        return NAMED_REFERENCES.get(reference, "")
    code = int(number[1]) if number[1] else int(number[2], 16)
    is_legal = code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code < 0xFFFE
    return chr(code) if is_legal or 0x10000 <= code <= 0x10FFFF else ""


def plain_section(section: re.Match[str]) -> str:
    marks = SECTION_MARK * section[0].count(">")
    if section[2] is not None:  # unfinished or wrong, so the usable text ends here
        return "<!" + marks
    text = (section[1] or "").replace("&", "&amp;")
    return marks + text.replace("<", "&lt;").replace(">", "&gt;")


class Block:
    """`text` starts after the first `<`, and ends before anything that is not sound."""

    def __init__(self, data: bytearray) -> None:
        self.data = data
        self.left_out = 0  # how many `>` follow the text
        text = self.legal_text()
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.has_sections = "!" in text and bool(SECTION_BANG.search(text))
        self.text = SECTION.sub(plain_section, text) if self.has_sections else text
        if "]" in text and (stray := CDATA_END.search(self.text)):
            self.end_at(stray.start() - 2)
        self.references: dict[str, str] = {}
        if "&" in self.text:
            found = {*NAMED_REFERENCES, *OTHER_REFERENCE.findall(self.text)}
            self.references = {
                reference: character_of(reference) for reference in found
            }
            if not all(self.references.values()):
                wrong = (
                    r for r in REFERENCE.finditer(self.text) if not character_of(r[0])
                )
                self.end_at(next(wrong).start())
        self.text = self.text.lstrip(" \t\n" + SECTION_MARK)[1:] + "<"

    def legal_text(self) -> str:
        """Up to the first character that XML cannot hold."""
        data, text = self.data, ""
        controls = data.translate(None, NO_CONTROL_OR_LINE_END)
        self.line_feeds = None if 13 in controls else len(controls)
        wrong = [bytes([byte]) for byte in set(controls.translate(None, b"\n\r"))]
        try:
            text = data.decode()
            wrong += [
                character.encode() for character in "\ufffe\uffff" if character in text
            ]
            end = len(data)
        except UnicodeDecodeError as error:
            end = error.start
        if end == len(data) and not wrong:
            return text
        end = min([end, *map(data.index, wrong)])
        self.data = data[:end]
        return self.legal_text()

    def end_at(self, place: int) -> None:
        self.left_out += tag_ends(self.text[place:])
        self.text = self.text[:place] + "<!"

    def size_before(self, rest: str) -> int:
        """The bytes up to the last tag before this end of the text."""
        return len(self.data.rsplit(b">", self.left_out + tag_ends(rest) + 1)[0]) + 1

    def lines_before(self, size: int) -> int:
        if self.line_feeds is None:
            return count_lines(self.data, 0, size)
        return self.line_feeds - self.data.count(10, size)

    def value(self, text: str) -> str:
        if self.has_sections:
            text = text.replace(SECTION_MARK, "")
        if "&" not in text:
            return text
        parts = REFERENCE.split(text)
        parts[1::2] = map(self.references.__getitem__, parts[1::2])
        return "".join(parts)

    def values(self, column: list[Any]) -> list[Any]:
        """What a column of matched texts, or None, stands for."""
        if self.references or self.has_sections:
            if len(column) < 256:  # perhaps long ones, not worth a copy
                return each(self.value, column)
            joined = "".join(filter(None, column))
            if "&" in joined or SECTION_MARK in joined:
                return each(self.value, column)
        return column


def tag_ends(text: str) -> int:
    return text.count(">") + text.count(SECTION_MARK)


def each(change: Callable[[str], str], column: list[Any]) -> list[Any]:
    return [None if text is None else change(text) for text in column]
