"""What a text table's ROW and COLUMNLIST say, in the runtime's vocabulary."""

import re
from collections.abc import Iterable

from ...runtime.text.cuts import AtDelimiter, AtLines, RecordRule, scoped_regex
from ...runtime.text.delimiters import Delimiter, Quoting
from ...runtime.text.fields import ByName, ByPlace, ByPrefix, FieldFinder
from ...runtime.text.sections import Section
from ...runtime.text.tags import AtTag, ByTag
from .descriptor import CHARACTERS, EMPTYLINE, EOL, TextTable, choices_in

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


class TextRules:
    """Turns one table's delimiters and quotes into the runtime's cutters and finders."""

    def __init__(self, table: TextTable, keeps_returns: bool = False) -> None:
        self.table, self.keeps_returns = table, keeps_returns
        cut, fields = table.boundary, table.fields
        is_cut_otherwise = cut.tag or cut.starts or cut.predicate or cut.ends
        self.record_delimiter = cut.delimiter or ("" if is_cut_otherwise else EOL)
        between = fields.separator or (EOL if fields.are_named else "")
        self.field_delimiter = between
        self.separator = self.delimiter(between) if between else None
        self.quoting = self.enclosures() if fields.quote or fields.braces else None
        self.by_place = ByPlace(self.separator, self.quoting)
        self.by_tag = ByTag(fields.excepted)
        unnamed = self.by_tag if cut.tag and not between else self.by_place
        self.finder = self.by_name() if fields.are_named else unnamed  # of all fields

    def regex(self, delimiter: str) -> str:
        end = r"(?>\r\n?|\n)" if self.keeps_returns else r"\n"
        meanings = {EOL: end, EMPTYLINE: rf"{end}(?:[^\S\r\n]*+{end})+"}
        parts = SPECIAL.split(delimiter)
        regex = "".join(meanings.get(p) or re.escape(plain_text(p)) for p in parts)
        continues = self.table.fields.continues
        ends_line = plain_text(delimiter)[-1] in "\r\n" and EMPTYLINE not in delimiter
        if continues and ends_line:
            if opposite := re.fullmatch(r"\(\?!([^()]*)\)", continues):
                return f"{regex}(?={opposite[1]})"
            return f"{regex}(?!{scoped_regex(continues)})"
        return regex

    def delimiter(self, delimiter: str) -> Delimiter:
        regex, text = self.regex(delimiter), plain_text(delimiter)
        if regex.replace(r"\n", re.escape("\n")) == re.escape(text):
            return Delimiter(text)
        return Delimiter(regex, is_regex=True)

    def enclosures(self) -> Quoting:
        fields = self.table.fields
        delimiters = self.record_delimiter, self.field_delimiter, fields.assign
        leads = [plain_text(each) for each in delimiters if each]
        if fields.braces:
            leads.append("#")  # which joins BibTeX's strings
        if self.keeps_returns and "\n" in leads:
            leads.append("\r")
        return Quoting(fields.quote or "", fields.braces or "", tuple(leads))

    def cutting(self) -> RecordRule:
        cut = self.table.boundary
        if self.record_delimiter:
            return AtDelimiter(self.delimiter(self.record_delimiter), self.quoting)
        if cut.tag:
            return AtTag(cut.tag)
        return AtLines(cut.starts or "", cut.ends or "", cut.predicate or "")

    def by_name(self, is_outer: bool = False) -> FieldFinder:
        fields, separator = self.table.fields, self.separator
        assert separator
        if is_outer:  # its text runs on through records and lines
            delimiters = dict.fromkeys(
                [self.field_delimiter, self.record_delimiter, EOL]
            )
            regexes = (self.regex(each) for each in delimiters if each)
            separator = Delimiter("|".join(regexes), is_regex=True)
        if fields.namewidth:
            return ByPrefix(separator, fields.namewidth)
        assign, line_start = plain_text(fields.assign or ""), ""
        is_plain = not (is_outer or self.keeps_returns or self.quoting)
        is_by_line = is_plain and self.field_delimiter == EOL
        if is_by_line and not re.compile(self.regex(EOL)).groups:
            name = rf"[^{re.escape(assign[0])}\n]*+.*?"  # in one stride, mostly
            line_start = f"{self.regex(EOL)}(?:({name}){re.escape(assign)} *+|)"
        return ByName(separator, assign, self.quoting, line_start)

    def header_names(self) -> tuple[str, ...]:
        """Those of the columns' fields, case folded."""
        columns = map(self.table.with_default_source, self.table.columns)
        choices = (choice for c in columns for choice in choices_in(c.field or ""))
        return tuple(dict.fromkeys(str(choice.key).casefold() for choice in choices))

    def section(self, name: str, raw_table: str) -> Section:
        """The table's Section, without its columns."""
        cut, delimiter = self.table.boundary, plain_text(self.field_delimiter)
        return Section(
            name,
            raw_table,
            self.cutting(),
            skip=cut.skip,
            where=cut.where or "",
            header=self.by_place if self.table.fields.header else None,
            header_names=self.header_names() if self.table.fields.titles else (),
            subheader=self.table.fields.subheader or "",
            has_footer=self.table.fields.footer,
            blanks=f"{delimiter} \t\r\n" if len(delimiter.strip()) == 1 else "",
        )
