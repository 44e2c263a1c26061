"""Records that tasks set aside: each task writes a file, and the driver joins those."""

import io
import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from ..runtime.inputs.files import open_stored
from ..runtime.inputs.streams import read_error
from ..runtime.options import Reject
from .ranges import Range, lines_between
from .rounds import Spread, TaskOutput


def rejects_of(outputs: Sequence[TaskOutput], spread: Spread) -> Iterator[Reject]:
    """In input order, each with the line that it has in its file."""
    lines_before = _lines_before(outputs, spread)
    for each in outputs:
        range = each.split.range
        for reject in _stored_rejects(each.rejects) if each.rejects else ():
            if range:
                line = range.line_in_file(reject.line, lines_before[each.split.number])
                reject = reject._replace(line=line)
            yield reject


def _stored_rejects(path: str) -> Iterator[Reject]:
    try:
        with io.BufferedReader(open_stored(path)) as lines:
            yield from (Reject(*json.loads(line)) for line in lines)
    except OSError as error:
        raise read_error(path, error) from None


def _lines_before(outputs: Sequence[TaskOutput], spread: Spread) -> dict[int, int]:
    """By split, the lines from its file's head to its range. Tasks count them."""
    files: list[list[TaskOutput]] = []
    ranged = (each for each in outputs if each.split.range)
    for _, group in groupby(ranged, lambda each: each.split.first):
        own = list(group)
        while own and not own[-1].rejects:
            own.pop()
        files.append(own)
    earlier = [each.split for own in files for each in own[:-1]]
    counts = spread(_lines_in, [split.range for split in earlier]) if earlier else []
    lines = dict(zip((split.number for split in earlier), counts, strict=True))
    before: dict[int, int] = {}
    for own in files:
        numbers = [each.split.number for each in own]
        totals = accumulate((lines[number] for number in numbers[:-1]), initial=0)
        before |= zip(numbers, totals, strict=False)
    return before


def _lines_in(range: Range) -> int:
    return lines_between(range.head.path, range.start, range.end)
