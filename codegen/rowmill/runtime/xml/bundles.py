"""Small documents, joined so that a lane takes many of them in one call.

A member begins with its root's start tag, ends with the only such end tag in it, and has no
comment or CDATA to hide another. So no element can reach from one member into the next, and
each child that a lane takes is exactly one member.
"""

import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..errors import ParseError
from ..inputs.streams import DamagedStream, Input, in_memory
from ..inputs.window import count_lines
from ..rows.raw import InputFile, RawRows
from .lanes import Lane
from .lookahead import MEMBER_START

LARGEST_MEMBER = 1 << 15


class Member(NamedTuple):
    """A small document, whole, that can be joined to others with the same root."""

    name: str
    data: bytes
    start: int  # after its declaration
    root: bytes


class Bundle(Input):
    """Several members as one input, with a line feed between each and the next."""

    def __init__(self, members: list[Member]) -> None:
        self.members = members
        self.taken = 0  # members that a lane took; the rest are read one by one
        self.counts: dict[str, int] = {}  # of the raw rows before the rest
        bodies = [member.data[member.start :] for member in members]
        self.starts = [0, *accumulate(len(body) + 1 for body in bodies)]
        data = b"\n".join(bodies)
        super().__init__(members[0].name, io.BytesIO(data), len(data))

    def note_taken(self, count: int, lane: Lane, raw: RawRows) -> None:
        """The lane has just taken members, up to this count. Each becomes an input."""
        members = self.members[self.taken : count]
        befores = [self.counts.copy() for _ in members]
        for table, counts in lane.rows_before(self.starts[self.taken : count]).items():
            first = self.counts.get(table, 0)
            for before, rows in zip(befores, counts, strict=False):
                before[table] = first + rows
        inputs = [TakenMember(member.name, self) for member in members]
        raw.files += map(InputFile, inputs, befores)
        self.taken, self.counts = count, dict(raw.counts)

    def relocate(self, error: ParseError) -> ParseError:
        line, name = error.line, self.name
        for member in self.members:
            name, data = member.name, member.data
            lines = count_lines(data + b"\n", 0, len(data) + 1)
            if line <= lines:
                break
            line -= lines
        return ParseError(name, line, error.path, error.reason, error.remedy)


class TakenMember(Input):
    """Stands for a member among a run's inputs. Its lines are counted in the bundle."""

    def __init__(self, name: str, bundle: Bundle) -> None:
        self.name, self.bundle = name, bundle

    def relocate(self, error: ParseError) -> ParseError:
        return self.bundle.relocate(error)


@lru_cache(maxsize=16)
def end_tag_of(name: bytes) -> re.Pattern[bytes]:
    return re.compile(b"</" + re.escape(name) + rb"[\s>]")


def member_of(input: Input) -> Member | None:
    """The input as a member, if it can be one. Nothing of it is consumed."""
    if input.size is None or input.size > LARGEST_MEMBER:
        return None
    data = input.peek(input.size + 1)
    start = re.match(MEMBER_START, data)
    if not start or len(data) > input.size or (b"!" in data and b"<!" in data):
        return None
    end = end_tag_of(start["root"]).search(data)
    if not end or end[0][-1:] != b">" or data[end.end() :].strip(b" \t\r\n"):
        return None
    return Member(input.name, data, start.start("body"), start["root"])


def bundled(inputs: Iterable[Input], size: int) -> Iterator[Input]:
    """The same documents, with runs of small ones joined up to about that many bytes."""
    members: list[Member] = []
    joined = 0

    def release() -> Iterator[Input]:
        nonlocal members, joined
        rest, members, joined = members, [], 0
        if rest[1:]:
            yield (bundle := Bundle(rest))
            rest = rest[bundle.taken :]
        for name, data, _, _ in rest:
            yield in_memory(name, data)

    for input in inputs:
        try:
            member = member_of(input)
        except ParseError as error:
            member, input = None, Input(input.name, DamagedStream(error))
        if members and (not member or member.root != members[0].root or joined > size):
            yield from release()
        if member:
            joined += len(member.data)
            members.append(member)
        else:
            yield input
    yield from release()
