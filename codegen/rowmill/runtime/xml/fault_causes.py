"""What the text around a fault in XML says about its cause, and about the way on."""

import re
from collections.abc import Collection
from xml.parsers import expat

from .mending import ILLEGAL_BYTES, Mender

# The characters beyond ASCII that a name may have since the fifth edition of XML 1.0.
FIFTH_EDITION_LETTER = (
    "[\xb7\xc0-\xd6\xd8-\xf6\xf8-\u037d\u037f-\u1fff\u200c\u200d\u203f\u2040\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffc\U00010000-\U000effff]"
)
WITHIN_NAME = rb"""<[/?]?(?:(?:[^<>"']|"[^"<]*+"|'[^'<]*+')+\s)?[\w.:\x80-\xff-]*+\Z"""
REFERENCE_FAULTS = (
    expat.errors.XML_ERROR_UNDEFINED_ENTITY,
    expat.errors.XML_ERROR_BAD_CHAR_REF,
)

# What stands before a fault, what stands at it, and the rule that this breaks.
BROKEN_RULES = (
    (rb"\]\]\Z", rb">", "]]> in text must be written ]]&gt;"),
    (rb"--\Z", rb"[^>]", "a comment cannot hold --"),
    (rb"<[^<>]*=\s*\Z", rb"""[^"'\s<&]""", "an attribute's value needs quotes"),
    (rb"<[^<>]*\s[\w:-]+\s*\Z", rb"/?>", "an attribute needs a value"),
    (rb"", rb"\xef\xbf[\xbe\xbf]", "XML cannot hold U+FFFE or U+FFFF"),
    (
        rb"",
        rb"&#(?i:xd[89a-f]..|5[567]\d{3});",
        "half a surrogate pair is no character",
    ),
)


def broken_rule(before: bytes, after: bytes) -> str:
    """The cause of a fault that `repair` does not mend, if it is a usual one."""
    for ahead, at, rule in BROKEN_RULES:
        if re.match(at, after) and re.search(ahead, before):
            return rule
    return ""


def newer_name(before: bytes, after: bytes) -> str:
    """The cause, if the fault is a name that is legal but too new for expat."""
    letter = after[:4].decode(errors="replace")[:1]
    if not (re.match(FIFTH_EDITION_LETTER, letter) and re.search(WITHIN_NAME, before)):
        return ""
    return (
        f"a name has {letter!r} (U+{ord(letter):04X}), which only XML 1.1 and the fifth"
        " edition of XML 1.0 allow in names; Python's expat has the earlier editions'"
        " rules, so rename that element or attribute in the file"
    )


def is_mendable(
    problem: str, before: bytes, after: bytes, entities: Collection[bytes]
) -> bool:
    """Whether `Mender` changes the text at a fault that stands in an element."""
    if after and after[0] in ILLEGAL_BYTES:
        return True
    if problem not in (*REFERENCE_FAULTS, expat.errors.XML_ERROR_INVALID_TOKEN):
        return False
    reach = 4  # the first bytes of a reference may stay as they are
    if problem in REFERENCE_FAULTS:
        before = b""
        if after.startswith(b"<"):  # expat points at the tag that has the reference
            reach = after.find(b">")
    text = bytearray(before[max(0, before.rfind(b"<")) :] + after)
    mended = bytes(Mender(True, entities).mended(text, is_last=True)[0])
    return not mended.startswith(text[: max(0, len(text) - len(after) + reach)])
