"""What goes wrong while reading, storing and writing."""

from typing import Literal, TypeAlias

# What a new draft could do about a fault: "widen" takes more of the input, in more columns,
# and "retype" takes a column as text.
Remedy: TypeAlias = Literal["", "widen", "retype"]


class ParseError(ValueError):
    """An input that cannot be read exactly: where, and why."""

    hint = (
        ""  # an option that gets past it, or a likely cause; a lean module gives none
    )

    def __init__(
        self, source: str, line: int, path: str, reason: str, remedy: Remedy = ""
    ) -> None:
        super().__init__(source, line, path, reason)
        self.source = source
        self.line = line
        self.path = path
        self.reason = reason
        self.remedy: Remedy = remedy

    def __str__(self) -> str:
        where = f"{self.source}:{self.line}" if self.line else self.source
        steps = self.path.split("/")
        if len(steps) > 40:
            steps[11:-10] = ["..."]
        return ": ".join(filter(None, (where, "/".join(steps), self.reason_and_hint)))

    @property
    def reason_and_hint(self) -> str:
        return f"{self.reason}; {self.hint}" if self.hint else self.reason


def reworded(error: ParseError, reason: str) -> ParseError:
    """The same error, changed to give this reason."""
    error.reason, error.args = reason, (*error.args[:3], reason)
    return error


class DestinationError(Exception):
    """Rows cannot be stored where they were sent."""


def namesake_tables(name: str) -> DestinationError:
    return DestinationError(f"two different tables are named {name!r}")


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
