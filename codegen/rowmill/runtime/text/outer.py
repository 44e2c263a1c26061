"""OUTER columns, whose values stand before or between the records."""

from collections.abc import Sequence

from .columns import ColumnSource, FieldReader, FieldSet

LONGEST_GAP = 1 << 20  # characters between records that an OUTER pattern can span


class OuterColumns:
    """The latest value of each OUTER column, as the text goes by."""

    def __init__(self, sets: Sequence[FieldSet]) -> None:
        self.sets = sets
        self.latest: dict[str, str | None] = {}
        self.unread = ""  # from earlier passages
        self.at = 0  # in this one

    def columns(
        self, text: str, ends: Sequence[int]
    ) -> dict[ColumnSource, list[str | None]]:
        """The value of each column, for the records that end at these offsets."""
        stretches = [text[a:b] for a, b in zip([self.at, *ends], ends, strict=False)]
        stretches[0] = self.unread + stretches[0]
        self.unread, self.at = "", ends[-1]
        columns = {}
        for fields in self.sets:
            reader = FieldReader(fields, stretches)
            for source in fields.sources:
                values, owners = reader.take_all(source)
                news = dict(zip(owners, values, strict=True))
                value = self.latest.get(source.field)
                columns[source] = [
                    value := news.get(n, value) for n in range(len(ends))
                ]
                self.latest[source.field] = value
        return columns

    def move_on(self, text: str, used: int) -> None:
        if len(self.unread) > LONGEST_GAP:
            self.columns(text, [used])
        self.unread, self.at = self.unread + text[self.at : used], 0

    def reads(self, text: str) -> bool:
        """Whether any of the columns takes a value from this text."""
        readers = ((FieldReader(fields, [text]), fields) for fields in self.sets)
        return any(
            r.take_all(t).values for r, fields in readers for t in fields.sources
        )
