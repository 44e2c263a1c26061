"""What a text table's ROW and COLUMNLIST say, in the runtime's vocabulary."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...runtime.text.cuts import AtDelimiter, AtLines, RecordRule, scoped_regex
from ...runtime.text.delimiters import Delimiter, Quoting
from ...runtime.text.fields import ByName, ByPlace, ByPrefix, FieldFinder
from ...runtime.text.sections import Section
from ...runtime.text.tags import AtTag, ByTag
from .descriptor import (
    CHARACTERS,
    EMPTYLINE,
    EOL,
    TextTable,
    choices_in,
    spelled_name,
)

SPECIAL = re.compile(f"({'|'.join(map(re.escape, [EOL, EMPTYLINE, *CHARACTERS]))})")


def tells_line_ends_apart(tables: Iterable[TextTable]) -> bool:
    return any(
        re.search(r"\{CR\}|\{LF\}|\r", delimiter or "")
        or tells_line_ends_apart(t.tables)
        for t in tables
        for delimiter in (t.boundary.delimiter, t.fields.separator, t.fields.assign)
    )


def plain_text(delimiter: str) -> str:
    meanings = {**CHARACTERS, EOL: "\n", EMPTYLINE: "\n\n"}
    return SPECIAL.sub(lambda special: meanings[special[0]], delimiter)


@dataclass(frozen=True)
class TextRules:
    """Turns one table's delimiters and quotes into the runtime's cutters and finders."""

    table: TextTable
    keeps_returns: bool

    @property
    def record_delimiter(self) -> str | None:
        cut = self.table.boundary
        is_cut_otherwise = cut.tag or cut.starts or cut.predicate or cut.ends
        return cut.delimiter or (None if is_cut_otherwise else EOL)

    @property
    def field_delimiter(self) -> str | None:
        fields = self.table.fields
        return fields.separator or (EOL if fields.are_named else None)

    def regex(self, delimiter: str) -> str:
        end = r"(?>\r\n?|\n)" if self.keeps_returns else r"\n"
        meanings = {EOL: end, EMPTYLINE: rf"{end}(?:[^\S\r\n]*+{end})+"}
        parts = SPECIAL.split(delimiter)
        regex = "".join(meanings.get(p) or re.escape(plain_text(p)) for p in parts)
        continues = self.table.fields.continues
        if (
            continues
            and plain_text(delimiter)[-1] in "\r\n"
            and EMPTYLINE not in delimiter
        ):
            if opposite := re.fullmatch(r"\(\?!([^()]*)\)", continues):
                return f"{regex}(?={opposite[1]})"
            return f"{regex}(?!{scoped_regex(continues)})"
        return regex

    def delimiter(self, delimiter: str) -> Delimiter:
        regex, text = self.regex(delimiter), plain_text(delimiter)
        if regex.replace(r"\n", re.escape("\n")) == re.escape(text):
            return Delimiter(text)
        return Delimiter(regex, is_regex=True)

    @property
    def separator(self) -> Delimiter | None:
        return self.delimiter(self.field_delimiter) if self.field_delimiter else None

    @property
    def quoting(self) -> Quoting | None:
        fields = self.table.fields
        if not (fields.quote or fields.braces):
            return None
        delimiters = filter(
            None, (self.record_delimiter, self.field_delimiter, fields.assign)
        )
        leads = list(map(plain_text, delimiters))
        if fields.braces:
            leads.append("#")  # which joins BibTeX's strings
        if self.keeps_returns and "\n" in leads:
            leads.append("\r")
        return Quoting(fields.quote or "", fields.braces or "", tuple(leads))

    @property
    def cutting(self) -> RecordRule:
        cut = self.table.boundary
        if self.record_delimiter:
            return AtDelimiter(self.delimiter(self.record_delimiter), self.quoting)
        if cut.tag:
            return AtTag(cut.tag)
        return AtLines(cut.starts or "", cut.ends or "", cut.predicate or "")

    @property
    def by_place(self) -> ByPlace:
        return ByPlace(self.separator, self.quoting)

    def by_name(self, is_outer: bool = False) -> FieldFinder:
        fields, separator = self.table.fields, self.separator
        assert separator
        if is_outer:  # its text runs on through records and lines
            delimiters = filter(
                None, (self.field_delimiter, self.record_delimiter, EOL)
            )
            separator = Delimiter(
                "|".join(map(self.regex, dict.fromkeys(delimiters))), True
            )
        if fields.namewidth:
            return ByPrefix(separator, fields.namewidth)
        assign, line_start = plain_text(fields.assign or ""), ""
        is_by_line = self.field_delimiter == EOL and not (
            is_outer or self.keeps_returns
        )
        if is_by_line and not (self.quoting or re.compile(self.regex(EOL)).groups):
            name = rf"[^{re.escape(assign[0])}\n]*+.*?"  # in one stride, mostly
            line_start = f"{self.regex(EOL)}(?:({name}){re.escape(assign)} *+|)"
        return ByName(separator, assign, self.quoting, line_start)

    @property
    def finder(self) -> FieldFinder:
        """What finds all the fields of a record."""
        if self.table.fields.are_named:
            return self.by_name()
        is_tagged = self.table.boundary.tag and not self.field_delimiter
        return ByTag() if is_tagged else self.by_place

    @property
    def header_names(self) -> tuple[str, ...]:
        """Those of the columns' fields, case folded."""
        spelled = (
            (
                column.field
                if column.source_count
                else spelled_name(column.shared.name or "")
            )
            for column in self.table.columns
            if column.source_count or not column.shared.pattern
        )
        choices = (choice for field in spelled for choice in choices_in(field or ""))
        return tuple(dict.fromkeys(str(choice.key).casefold() for choice in choices))

    def section(self, name: str, raw_table: str) -> Section:
        """The table's Section, without its columns."""
        cut, delimiter = self.table.boundary, plain_text(self.field_delimiter or "")
        return Section(
            name,
            raw_table,
            self.cutting,
            skip=cut.skip,
            where=cut.where or "",
            header=self.by_place if self.table.fields.header else None,
            header_names=self.header_names if self.table.fields.titles else (),
            blanks=f"{delimiter} \t\r\n" if len(delimiter.strip()) == 1 else "",
        )
