"""Trying a way to read a text on its first records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import mean

from ....runtime.errors import ParseError
from ....runtime.inputs.characters import Decoded
from ....runtime.options import Options
from ....runtime.text.delimiters import TextFault
from ....runtime.text.fields import NAMELESS, Entries
from ....runtime.text.sections import RecordBuffer, RecordFilter
from ..descriptor import Boundary, FieldLayout, TextTable
from ..splitting import TextRules

TRIED = 200  # records


@dataclass(frozen=True)
class TextHead:
    """The start of an input, with plain line ends."""

    source: str
    text: str
    is_whole: bool

    @property
    def lines(self) -> list[str]:
        """Those that are not blank."""
        return list(filter(str.strip, self.text.split("\n")))

    def records(
        self, table: TextTable, options: Options = Options()  # noqa: B008
    ) -> list[tuple[int, str]]:
        """Each with its offset; none, if the text cannot be cut that way."""
        section = TextRules(table).section("", "")
        buffer = RecordBuffer(section, self.source, options)
        record_filter = RecordFilter(section)
        found: list[tuple[int, str]] = []
        block = Decoded(self.text, int(not self.is_whole), 1)
        try:
            for passage, cut in buffer.push(block):
                texts, starts = record_filter.records(cut)
                found += zip(map(passage.offset.__add__, starts), texts, strict=False)
        except (ParseError, TextFault):
            return []
        return found

    def texts(self, table: TextTable) -> list[str]:
        return [text.lstrip("\n") for _, text in self.records(table)]


def entries_of(table: TextTable, texts: list[str]) -> Entries:
    return TextRules(table).finder.find(texts, ())


def rows_of(table: TextTable, texts: list[str]) -> list[list[str]]:
    entries = entries_of(table, texts)
    rows: list[list[str]] = [[] for _ in texts]
    for place, value in enumerate(entries.values):
        row = place // entries.width if entries.width else entries.owners[place]
        rows[row].append(value.strip())
    return rows


def is_name(name: str) -> bool:
    words = name.split()
    plain = name.translate(dict.fromkeys(map(ord, " _-./#"), "a"))
    return plain.isalnum() and name[0].isalpha() and len(words) < 5 and len(name) < 41


def regularity(entries: Entries, count: int) -> float:
    """From 0 to 1: how far `count` records look like the same named fields each time."""
    names = {
        name: [entries.owners[place] for place in places]
        for name, places in entries.places.items()
        if is_name(str(name))
    }
    named = sum(map(len, names.values()))
    if named < 1.5 * count or entries.faults:
        return 0
    nameless = entries.places.get(NAMELESS, ())
    loose = sum(bool(entries.values[at].strip()) for at in nameless)
    odd = sum(len(at) for n, at in entries.places.items() if n and n not in names)
    presence = Counter({name: len(set(owners)) for name, owners in names.items()})
    first = next(iter(names))
    # A first field that comes again in a record is a sign of several records in one.
    singleness = len(set(names[first])) / len(names[first])
    steadiness = mean(times for _, times in presence.most_common(2)) / count
    return named / (named + loose + odd) * steadiness * singleness


def named_layouts(text: str) -> Iterator[FieldLayout]:
    for assign in filter(text.__contains__, "=:"):
        quotes = ['"', None] if f'{assign}"' in text.replace(" ", "") else [None]
        for quote in quotes:
            for separator in filter(text.__contains__, ",;|\t& "):
                spelled = separator.replace("\t", "{TAB}")
                yield FieldLayout(spelled, assign, quote=quote)
            yield FieldLayout("{EOL}", assign, quote=quote)
        yield FieldLayout("{EOL}", assign, continues=r"[ \t]")


def best_named(head: TextHead, boundary: Boundary) -> tuple[float, TextTable]:
    """The most regular way to find named fields in those records."""
    best = 0.0, TextTable(boundary)
    texts_by_quote: dict[str | None, list[str]] = {}
    for fields in named_layouts(head.text):
        marks = fields.separator, fields.assign, fields.quote
        if boundary.delimiter and boundary.delimiter in marks:
            continue
        table = replace(best[1], fields=fields)
        if fields.quote not in texts_by_quote:
            texts_by_quote[fields.quote] = head.texts(table)[: TRIED // 4]
        if texts := texts_by_quote[fields.quote]:
            entries = entries_of(table, texts)
            score = regularity(entries, len(texts)) * completeness(entries, fields)
            if score > best[0] + 1e-9:
                best = score, table
    return best


def completeness(entries: Entries, fields: FieldLayout) -> float:
    """Lower where a value seems to hold further fields, which a better separator finds."""
    names = [f"{n}{fields.assign}" for n in entries.places if is_name(str(n))]
    is_crowded = [
        any(name in value for name in names) or value.rstrip().endswith(",")
        for value in entries.values
    ]
    return 1 - mean(is_crowded) / 4
