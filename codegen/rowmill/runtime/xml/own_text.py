"""META="text": the text that an element has itself, apart from that of its children."""

from typing import NamedTuple

from ..rows.raw import RawRows


class OwnText(NamedTuple):
    """The fields (`table.field`) that take it. Its pieces are joined by spaces.

    Its state refuses text, so the lanes leave each element that has any to the machine,
    which hands the pieces to `add`. Until the end tag, they wait in the open row.
    """

    fields: tuple[str, ...]

    def add(self, raw: RawRows, piece: str) -> None:
        for name in self.fields:
            row = raw.innermost[name.partition(".")[0]]
            row.setdefault(f"({name})", []).append(piece)

    def store(self, raw: RawRows) -> None:
        for name in self.fields:
            table, _, field = name.partition(".")
            row = raw.innermost.get(table) or {}
            if pieces := row.pop(f"({name})", None):
                raw.store(table, field, " ".join(pieces))
