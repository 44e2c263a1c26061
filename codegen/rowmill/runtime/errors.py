"""What goes wrong while reading, storing and writing."""

from typing import Literal, TypeAlias

Remedy: TypeAlias = Literal["", "widen", "retype"]


class ParseError(ValueError):
    """An input that cannot be read exactly: where, and why."""

    # What a draft could do about it: cover more of the input, or take a column as text.
    remedy: Remedy = ""

    def __init__(self, source: str, line: int, path: str, reason: str) -> None:
        super().__init__(source, line, path, reason)
        self.source = source
        self.line = line
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        where = f"{self.source}:{self.line}" if self.line else self.source
        steps = self.path.split("/")
        path = "/".join(
            [*steps[:11], "...", *steps[-10:]] if len(steps) > 40 else steps
        )
        return ": ".join(part for part in (where, path, self.reason) if part)


class DestinationError(Exception):
    """Rows cannot be stored where they were sent."""


class MissingPredicate(TypeError):
    """The function that a descriptor's PREDICATE names is not at hand."""


class WriteError(ValueError):
    """Rows that cannot be written: which, and why. Rows count from 1."""

    def __init__(
        self, reason: str, table: str = "", row: int = 0, column: str = ""
    ) -> None:
        super().__init__(reason, table, row, column)
        self.reason = reason
        self.table = table
        self.row = row
        self.column = column

    def __str__(self) -> str:
        places = {"table": self.table, "row": self.row, "column": self.column}
        where = ", ".join(f"{label} {name}" for label, name in places.items() if name)
        return f"{where}: {self.reason}" if where else self.reason
