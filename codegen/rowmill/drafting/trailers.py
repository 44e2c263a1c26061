"""The end of a large file, as a document of its own.

Totals or a signature often follow the records. A load that met them only there would have
to read everything again.
"""

import re
from collections.abc import Sequence
from xml.parsers import expat

from ..runtime.inputs.streams import Input
from ..runtime.xml.lookahead import TAG_INSIDE, TAG_NAME_BYTES

TRAILER_BYTES = 1 << 16
TAG = re.compile(b"<(?P<slash>/?)(?P<name>%b)%b>" % (TAG_NAME_BYTES, TAG_INSIDE))


def trailer_of(input: Input, ancestors: Sequence[tuple[str, str]]) -> bytes | None:
    """The last elements of a UTF-8 input, within the start tags of their ancestors.

    `ancestors` has the name and start tag of each element that is open near the input's
    start, the root first. None unless it is certain that the elements are at those paths.
    """
    if not (input.size and input.seekable()):
        return None
    input.seek(max(0, input.size - TRAILER_BYTES))
    tail = input.read(TRAILER_BYTES) or b""
    names = [name.encode() for name, _ in ancestors]
    for start, around in _runs_of_siblings(tail):
        if around and around == names[: len(around)]:
            head = "".join(tag for _, tag in ancestors[: len(around)])
            document = head.encode() + tail[start:]
            return document if _is_markup(document) else None
    return None


def _runs_of_siblings(tail: bytes) -> list[tuple[int, list[bytes]]]:
    """Where each begins whose parent began before the tail, and its ancestors' names."""
    starts: dict[int, int] = {}  # by the number of ancestors that have ended before it
    ended: list[bytes] = []
    depth = 0
    for tag in TAG.finditer(tail):
        if not tag["slash"]:
            starts.setdefault(len(ended), tag.start())
            depth += not tag[0].endswith(b"/>")
        elif depth:
            depth -= 1
        else:
            ended.append(tag["name"])
    return [(start, ended[count:][::-1]) for count, start in starts.items()]


def _is_markup(document: bytes) -> bool:
    """Whether it is well-formed, and cannot have been cut from a comment or instruction."""
    try:
        expat.ParserCreate("utf-8").Parse(document, True)
    except expat.ExpatError:
        return False
    return not re.search(rb"-->|\?>", document)
