"""Text that stands in for control characters on their way through expat, which refuses them.

A stand-in is a marker, the character's code, and how often it is repeated. The marker is
drawn at random in each process, like the boundary of a MIME message. Its 96 bits are in no
input, however that spells its text, so the input's own text needs no escaping.
"""

import os
import re
from collections.abc import Callable

STAND_IN_MARKER = f"~{os.urandom(12).hex()}"
STAND_IN = STAND_IN_MARKER + r"([01][0-9a-f])([0-9]+)~"
CONTROL_CHARACTERS = r"\x00-\x08\x0b\x0c\x0e-\x1f"  # those that XML 1.0 lacks
CONTROL_RUN = rf"([{CONTROL_CHARACTERS}])\1*+"


def stand_in(code: int, count: int = 1) -> str:
    return f"{STAND_IN_MARKER}{code:02x}{count}~"


def with_stand_ins(text: str) -> str:
    return re.sub(CONTROL_RUN, lambda run: stand_in(ord(run[1]), len(run[0])), text)


def without_stand_ins(text: str, spell: Callable[[int], str] = chr) -> str:
    """The text with its control characters back, each spelled from its code."""
    if STAND_IN_MARKER not in text:
        return text
    return re.sub(
        STAND_IN, lambda found: spell(int(found[1], 16)) * int(found[2]), text
    )


def readable_reason(reason: str) -> str:
    """A message with escapes for its stand-ins. One that a quotation cuts off is dropped."""
    if STAND_IN_MARKER[:4] not in reason:
        return reason

    def shown(found: re.Match[str]) -> str:
        if whole := re.fullmatch(STAND_IN, found[0]):
            return f"\\x{whole[1]}" * min(int(whole[2]), 20)
        return "" if STAND_IN_MARKER.startswith(found[0][:25]) else found[0]

    return re.sub(f"{STAND_IN_MARKER[:4]}[0-9a-f]*~?", shown, reason)
