"""Raw tables: the texts that a splitter has found and that are not yet in a table.

A raw table has a row for each element of some kind. In `orders` there are four: `orders`
(the root), `order`, `tag` and `line`. A row's *ordinal* is its number in its raw table,
from 1, in the order in which the rows begin. A row has *fields*, and each is one of these:

- a text, named after its path from the row's element, such as `price/@currency`;
- a position among siblings;
- a *link*, such as `in_order`: the ordinal of the row of `order` that encloses this row.

Where two fields would have one name, the second ends in `#2`.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from ..errors import ParseError, Remedy
from ..inputs.streams import Input
from .vectors import Index, Values, Vectors

DOCUMENT = "document"  # the raw table of one row that encloses all others

# A row has its fields, and these: its ordinal, where each field was found ("" is the row
# itself), and the open row of the same raw table that it stands in.
RawRow: TypeAlias = dict[str, Any]
ORDINAL = "(ordinal)"
PLACES = "(places)"
OUTER = "(outer)"


class Problem(NamedTuple):
    """What is wrong with the input, before it is known where."""

    reason: str
    remedy: Remedy = ""
    is_fatal: bool = False  # for the whole input, and not just for one record


class Location(NamedTuple):
    source: str
    line: int
    path: str
    record: Any = None  # the Record around it, where records can be set aside

    def error(self, reason: str, remedy: Remedy = "") -> ParseError:
        return ParseError(self.source, self.line, self.path, reason, remedy)


class InputFile(NamedTuple):
    input: Input
    before: Mapping[str, int]  # by raw table, the rows of all earlier inputs


def target_of(link: str) -> str:
    """The raw table that a link points into."""
    return link.removeprefix("in_").partition("#")[0]


def second_value(value: object) -> Problem:
    reason = f"a second value, {value!r:.80}, for a column that holds one"
    return Problem(f'{reason}; give its COLUMN LIST="true"', "widen")


class RawRows:
    """All the raw tables of one run.

    A splitter keeps `place` up to date, and opens, fills and closes rows. The rows that are
    *held* are those that have not been released; an index counts them from 0.
    """

    def __init__(self, locate_place: Callable[[Any, str], Location]) -> None:
        self.locate_place = locate_place  # given a place, and the field found there
        self.place: Any = None
        self.vectors = Vectors()  # a run may bring others
        self.counts: dict[str, int] = defaultdict(int)
        self.released: dict[str, int] = defaultdict(int)
        self.rows: dict[str, list[RawRow]] = defaultdict(list)
        self.innermost: dict[str, Any] = {}  # the open row, or None
        self.files: list[InputFile] = []
        self.record: Any = None  # the open Record, where records can be set aside
        self.open(DOCUMENT, {})

    def open(self, table: str, row: RawRow) -> None:
        """Begin a row that has these fields so far."""
        row[ORDINAL] = self.counts[table] = self.counts[table] + 1
        row[PLACES], row[OUTER] = {"": self.place}, self.innermost.get(table)
        self.innermost[table] = row
        self.rows[table].append(row)

    def current(self, table: str) -> int:
        """The ordinal of the innermost open row, or 0."""
        row = self.innermost.get(table)
        return row[ORDINAL] if row else 0

    def store(self, table: str, field: str, value: object) -> None:
        """Put a value in the innermost open row."""
        row = self.innermost[table]
        if field in row:
            self.refuse(second_value(value), field)
        else:
            row[field], row[PLACES][field] = value, self.place

    def close(self, table: str) -> None:
        self.innermost[table] = self.innermost[table][OUTER]

    def refuse(self, problem: Problem, field: str = "") -> None:
        """Report a problem at the current place."""
        raise self.locate_place(self.place, field).error(problem.reason, problem.remedy)

    def closed_counts(self) -> dict[str, int]:
        """By raw table, how many rows come before its first open one."""
        counts = defaultdict(int, self.counts)
        for table, row in self.innermost.items():
            while row:
                counts[table], row = row[ORDINAL] - 1, row[OUTER]
        return counts

    def size(self, table: str) -> int:
        return self.counts[table] - self.released[table]

    def texts(self, table: str, field: str) -> Values:
        return self.vectors.texts(list(map(dict.get, self.rows[table], repeat(field))))

    def given_fields(self, table: str) -> set[str] | None:
        """The fields that any held row has, or None if that is not known."""
        rows = self.rows[table]
        return set().union(*rows) if len(rows) == self.size(table) else None

    def numbers(self, table: str, field: str) -> Index:
        """A link or a position for each held row, with 0 for none."""
        return self.vectors.index([row.get(field, 0) for row in self.rows[table]])

    def locate(self, table: str, row: int, field: str) -> Location:
        places = self.rows[table][row][PLACES]
        return self.locate_place(places.get(field) or places[""], field)

    def file_number(self, table: str, row: int) -> int:
        """Which of `files` a held row came from."""
        ordinal = self.released[table] + row + 1
        after = bisect_left(self.files, ordinal, key=lambda f: f.before.get(table, 0))
        return max(0, after - 1)

    def release(self, counts: Mapping[str, int]) -> None:
        """Forget so many rows of each raw table, counted from the start of the run."""
        for table, rows in self.rows.items():
            del rows[: bisect_left(rows, counts[table] + 1, key=lambda r: r[ORDINAL])]
        self.released.update(counts)
        del self.files[:-1]
