"""What goes wrong while reading."""


class ParseError(ValueError):
    """An input that cannot be read exactly: where, and why."""

    # Whether a descriptor drafted from more of the input might read it.
    wants_wider_draft = False

    def __init__(self, source: str, line: int, path: str, reason: str) -> None:
        super().__init__(source, line, path, reason)
        self.source = source
        self.line = line
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        where = f"{self.source}:{self.line}" if self.line else self.source
        return ": ".join(part for part in (where, self.path, self.reason) if part)
