"""Which fields the records of some samples have, and the columns that take them all."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ....descriptor.naming import AS_WRITTEN, DistinctNames
from ....drafting.readings import InferredType
from ....drafting.spellings import Context, Spellings, with_inferred_type
from ....runtime.errors import ParseError
from ....runtime.inputs.characters import TEXT_BLOCK, Decoded, decoded_blocks
from ....runtime.inputs.streams import Input
from ....runtime.options import Options
from ....runtime.text.columns import FieldReader, FieldSet
from ....runtime.text.delimiters import TextFault
from ....runtime.text.fields import NAMELESS, ByPattern, ByPlace, FieldFinder
from ....runtime.text.sections import RecordBuffer, RecordFilter
from ....runtime.text.tags import ByTag
from ..descriptor import TextColumn, TextTable, spelled_name
from ..splitting import TextRules
from .headers import group_names, lines_above_header, with_surroundings
from .known import LISTS_OF_LINES, QIF_NAMES, WEB_OF_SCIENCE
from .trials import TextHead, rows_of

MOST_FIELDS = 20_000
DAY_NUMBER = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?")
DATE_NAME = re.compile(r"(?i)(?<![a-z])(?:date|datum|fecha)|(?-i:Date)")
WHOLE_RECORD = TextColumn(name="text")  # of records that have no fields


def head_of(input: Input, encoding: str, size: int = TEXT_BLOCK) -> TextHead:
    """The text of about the first `size` bytes, which stay in the input to be read."""
    data = input.peek(size + 2 * TEXT_BLOCK)
    is_whole = len(data) <= size
    copy = Input(input.name, io.BytesIO(data))
    blocks = decoded_blocks(copy, encoding, False)
    most = None if is_whole else size // TEXT_BLOCK
    text = "".join(block.text for block in islice(blocks, most))
    if "\0" in text:
        reason = (
            "this line has a NUL byte, so this is not text, is damaged, or needs its"
            " encoding named with --encoding"
        )
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ParseError(input.name, line, "", reason)
    return TextHead(input.name, text, is_whole)


@dataclass
class SampledField:
    """The values of one field."""

    name: str | int  # as it was first spelled; a position, if it has none
    nth: int = 0  # among those of that name in a header
    group: str = ""  # the name above it, if its own does not tell it from others
    spellings: Spellings = field(default_factory=Spellings)
    repeats: bool = False
    has_value: bool = False
    # All are numbers like those that a spreadsheet has for the days from 1954 to 2091.
    may_be_days: bool = True

    def add(self, values: Iterable[str | None]) -> None:
        for value in filter(None, dict.fromkeys(values)):
            self.spellings.add(value)
            self.has_value = True
            self.may_be_days = self.may_be_days and bool(DAY_NUMBER.fullmatch(value))


class FieldSurvey:
    """Collects the fields of one table's sample records, and drafts a column for each."""

    def __init__(
        self, table: TextTable, keeps_returns: bool, is_guessed: bool = False
    ) -> None:
        self.table = table
        self.keeps_returns = keeps_returns
        self.has_guessed_header = is_guessed and table.fields.header
        self.last_title: list[str] = []  # the cells of the line above a header
        self.fields: dict[object, SampledField] = {}
        self.patterns = {c: SampledField("") for c in table.columns if not c.outer}
        self.in_all_headers: set[str] | None = None
        self.repeated_header = ""  # a record that equals the header, as it is written

    @property
    def finder(self) -> FieldFinder:
        return TextRules(self.table, self.keeps_returns).finder

    def change_fields(self, **settings: Any) -> None:
        self.table = replace(self.table, fields=replace(self.table.fields, **settings))

    def start(self, input: Input, encoding: str, options: Options) -> None:
        skip = 0
        if self.has_guessed_header or self.table.fields.titles:
            skip = self.look_around_header(head_of(input, encoding))
        rules = TextRules(self.table, self.keeps_returns)
        section = rules.section(self.table.name or "records", "")
        section = section._replace(
            skip=skip or section.skip,
            header_names=(),
            has_footer=section.has_footer or self.has_guessed_header,
        )
        self.buffer = RecordBuffer(section, input.name, options)
        self.filter = RecordFilter(section)

    def look_around_header(self, head: TextHead) -> int:
        """Give the table what this input needs. Returns the lines above its header."""
        names = (seen.name for seen in self.fields.values())
        folded = {name.casefold() for name in names if isinstance(name, str)}
        fields = self.table.fields
        lines = replace(self.table, fields=fields.without_header())
        if skip := lines_above_header(head, lines, folded):
            self.change_fields(titles=True)
            titles = "\n".join(head.text.split("\n")[:skip])
            above = replace(head, text=titles, is_whole=True)
            self.last_title = (rows_of(lines, above.texts(lines)) or [[]])[-1]
        if self.has_guessed_header:
            boundary = replace(self.table.boundary, skip=skip)
            below = with_surroundings(head, replace(self.table, boundary=boundary))
            self.table = replace(self.table, fields=below.fields)
        return skip

    def push(self, block: Decoded) -> None:
        for passage, cut in self.buffer.push(block):
            try:
                texts = [text.lstrip("\r\n") for text in self.filter.records(cut).texts]
            except TextFault as fault:
                raise self.buffer.error(passage, fault) from None
            if "footer" in self.filter.left_out:
                self.change_fields(footer=True)
            self.add_fields(texts, self.filter.header)
            self.look_for_header(texts, self.filter.header)
            for column, seen in self.patterns.items():
                reader = reader_of(ByPattern(column.pattern or ""), texts)
                seen.add(reader.values(range(len(texts))))
            if len(self.fields) > MOST_FIELDS:
                reason = f"there are over {MOST_FIELDS:,} names of fields; list columns"
                raise self.buffer.error(passage, TextFault(0, reason))

    def look_for_header(self, texts: list[str], header: list[str]) -> None:
        for text in texts if len(header) > 1 else ():
            if header[0] in text and header[-1] in text:
                cells = self.finder.find([text], ()).values
                if [cell.strip() for cell in cells] == header:
                    self.repeated_header = text

    def add_fields(self, texts: list[str], header: Sequence[str]) -> None:
        reader = reader_of(self.finder, texts)
        places = reader.entries.places if texts else {}
        if header:
            names = set(filter(None, header))
            shared = self.in_all_headers
            self.in_all_headers = names if shared is None else names & shared
            counts, totals = Counter[str](), Counter(header)
            groups = group_names(self.last_title, header)
            for at, name in enumerate(header, 1):
                counts[name] += 1
                key = (name, counts[name]) if name else at
                nth = counts[name] if name and totals[name] > 1 else 0
                group = groups[at - 1] if nth or not name else ""
                seen = self.fields.setdefault(key, SampledField(name or at, nth, group))
                seen.add(reader.values(places.get(at, ())))
            return
        owners: dict[object, list[int]] = {}
        for own, found in places.items():
            if own != NAMELESS:
                folded = own.casefold() if isinstance(own, str) else own
                seen = self.fields.setdefault(folded, SampledField(own))
                seen.add(reader.values(found))
                owners.setdefault(folded, []).extend(reader.owners(found))
        for alike, rows in owners.items():
            self.fields[alike].repeats |= len(set(rows)) < len(rows)

    def context(self, is_partial: bool) -> Context:
        """Where a comma is the decimal mark, spreadsheets put semicolons between fields."""
        context = Context(is_partial=is_partial, is_text=True)
        types = (seen.spellings.simple(context) for seen in self.fields.values())
        has_commas = any(isinstance(t, InferredType) and t.decimal for t in types)
        has_commas |= self.table.fields.separator == ";"
        return context._replace(has_decimal_commas=has_commas)

    def columns(self, is_partial: bool) -> Iterator[TextColumn]:
        names, table, context = DistinctNames(), self.table, self.context(is_partial)

        def typed(column: TextColumn, seen: SampledField) -> TextColumn:
            if column.lines:
                return column
            inferred = seen.spellings.simple(context._replace(name=column.name or ""))
            return with_inferred_type(column, inferred)

        for column in table.columns:
            names.take(column.name or "")
            yield column if column.outer else typed(column, self.patterns[column])
        is_whole = isinstance(self.finder, ByPlace) and not self.finder.separator
        if is_whole and not table.fields.header:
            if not table.columns:
                yield WHOLE_RECORD
            return
        for seen in self.fields.values():
            is_kept = isinstance(seen.name, str) and not isinstance(self.finder, ByTag)
            if seen.has_value or (is_kept and seen.name != "ER"):
                yield typed(self.column(seen, names), seen)

    def column(self, seen: SampledField, names: DistinctNames) -> TextColumn:
        if isinstance(seen.name, int):
            name = names.first_free(plain_name(seen.group or f"column_{seen.name}"))
            return TextColumn(name=name, index=seen.name)
        wish = QIF_NAMES.get(seen.name) if self.table.fields.namewidth else None
        name = names.first_free(plain_name(seen.group, wish or seen.name))
        column = TextColumn(name=name, is_list=seen.repeats or None)
        is_web_of_science = self.table.boundary == WEB_OF_SCIENCE.boundary
        if is_web_of_science and seen.name in LISTS_OF_LINES:
            return replace(column, field=seen.name, is_list=True, lines=True)
        if isinstance(self.finder, ByTag):
            return replace(column, tag=seen.name)
        spelled = spelled_name(seen.name) + (f"[{seen.nth}]" if seen.nth else "")
        # Headers with nothing in common are of other tables, or no headers at all.
        usual = self.in_all_headers or {seen.name}
        return replace(column, field=spelled, optional=seen.name not in usual)

    def numbered_dates(self) -> list[str]:
        """The fields that are named like dates, and hold a spreadsheet's numbers of days."""
        found = (f for f in self.fields.values() if f.has_value and f.may_be_days)
        return [str(seen.name) for seen in found if DATE_NAME.search(str(seen.name))]

    def expanded(self, is_partial: bool) -> TextTable:
        if is_partial and self.has_guessed_header:  # the end has not been seen
            self.change_fields(footer=True)
        columns = tuple(self.columns(is_partial))
        return replace(self.table, columns=columns, takes_all=False)


def plain_name(*words: str) -> str:
    shown = ("".join(c if c.isprintable() else " " for c in word) for word in words)
    return AS_WRITTEN.column([*filter(None, map(str.strip, shown))] or ["field"])


def reader_of(finder: FieldFinder, texts: list[str]) -> FieldReader:
    return FieldReader(FieldSet(finder, ()), texts)
