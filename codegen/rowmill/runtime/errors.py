"""What goes wrong while reading and storing."""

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
