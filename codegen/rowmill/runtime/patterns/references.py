"""References, decoded for a whole block before it is matched.

A decoded character must not pass for markup. So those that markup is made of get a
*stand-in*, a control character that XML cannot hold, until they are safe in a value.
"""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache

from ..conversion.values import NOT_IN_XML
from ..rows.vectors import gather
from ..xml.scopes import is_xml_name

# No pattern matches this, so matching stops at the record that has it.
UNSOUND = b"<!"
# Stands for each `>` of a comment or CDATA section. Patterns take it only between tags.
SECTION_STAND_IN = "\f"
# Goes before any other character that could be part of a tag.
REFERENCE_MARK = "\x0e"
STAND_INS = dict(zip("<>\"'\t\n\r", "\1\2\3\4\5\6\7", strict=True))
ORIGINALS = {stand_in: character for character, stand_in in STAND_INS.items()} | {
    SECTION_STAND_IN: "",
    REFERENCE_MARK: "",
}
AS_MARKUP = {"&": "&amp;"} | {key: c and f"&#{ord(c)};" for key, c in ORIGINALS.items()}
PREDEFINED = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}
REFERENCE = re.compile(rb"&([^;]*+;?)")
CHARACTER_NUMBER = rb"#(?:([0-9]{1,12})|x([0-9a-fA-F]{1,12}));"
MOST_REMEMBERED = 1 << 14


def stand_in_for(character: str) -> bytes:
    may_be_in_tag = character in " /=" or is_xml_name(f"a{character}")
    return STAND_INS.get(character, REFERENCE_MARK * may_be_in_tag + character).encode()


class References(dict[bytes, bytes]):
    """Maps what follows an `&`, such as `amp;`, to the bytes that replace it."""

    def __init__(self, letters: Iterable[tuple[str, str]]) -> None:
        for name, character in (*letters, *PREDEFINED.items()):
            self[f"{name};".encode()] = stand_in_for(character)

    def __missing__(self, reference: bytes) -> bytes:
        number = re.fullmatch(CHARACTER_NUMBER, reference)
        code = 0 if not number else int(number[1]) if number[1] else int(number[2], 16)
        if code > sys.maxunicode or re.match(NOT_IN_XML, chr(code)):
            return UNSOUND + reference
        found = stand_in_for(chr(code))
        if len(self) < MOST_REMEMBERED:
            self[reference] = found
        return found

    def decode(self, data: bytes) -> bytes:
        parts = REFERENCE.split(data)
        parts[1::2] = gather(self, parts[1::2])
        return b"".join(parts)


references_with = lru_cache(maxsize=8)(References)
