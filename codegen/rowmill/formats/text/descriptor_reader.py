"""Reads a TEXTLOADFORMAT file, and reports all that is wrong with it."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import fields
from keyword import iskeyword
from pathlib import Path
from typing import Any

from ...descriptor.paths import BadSetting
from ...descriptor.reader import Part, Reader
from ...descriptor.settings import SETTINGS, Dialect, Setting, one_of, plain, taken_from
from ...diagnostics import Report, suggest
from ...runtime.options import ReadOptions
from ...runtime.text.tags import TAG_NAME
from .descriptor import (
    CHARACTERS,
    EMPTYLINE,
    EOL,
    Boundary,
    Fields,
    TextColumn,
    TextDescriptor,
    TextTable,
    choices_in,
)

ROOT = "TEXTLOADFORMAT"


def encoding_named(text: str) -> str:
    try:
        b"\0\0\0\0".decode(text, "ignore")
    except (LookupError, ValueError):
        raise BadSetting("unknown encoding", "try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(text).name.removesuffix("-sig")


def _mark(text: str) -> str:
    if not text:
        raise BadSetting("it cannot be empty")
    special = [EOL, EMPTYLINE, *CHARACTERS]
    for word in re.findall(r"\{[A-Za-z]{2,}\}", text):
        if word not in special and (near := suggest(word, special)).endswith("?"):
            raise BadSetting(f"{word} is no special delimiter", near)
    if text in ("\\t", "\\n", "\\r\\n"):
        raise BadSetting("a backslash escapes nothing here", "write {TAB} or {EOL}")
    return text


def _number(least: int) -> Setting:
    def read(text: str) -> int:
        if not re.fullmatch(r"\s*[0-9]{1,9}\s*", text) or int(text) < least:
            raise BadSetting(f"not a whole number from {least} up")
        return int(text)

    return plain(read)


def _characters(count: int, example: str) -> Setting:
    def read(text: str) -> str:
        if len(text) != count or len(set("".join(text.split()))) != count:
            raise BadSetting(f"it takes {example}")
        return text

    return plain(read)


def _field(text: str) -> str:
    choices = choices_in(text)
    if not choices or not all(choice.key for choice in choices):
        raise BadSetting("a name is missing")
    if re.search(r"(?<!\\)\[0+\]", text):
        raise BadSetting("occurrences are counted from 1")
    return text


def _tag(text: str) -> str:
    if not re.fullmatch(TAG_NAME, text):
        raise BadSetting("not the name of a tag", "leave out the angle brackets")
    return text


def _tags(text: str) -> str:
    for choice in choices_in(_field(text)):
        _tag(str(choice.key))
    return text


def _span(text: str) -> str:
    found = re.fullmatch(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8})?)?", text.strip())
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise BadSetting("not a span", "write 1-6, 7- or 3; characters count from 1")
    return found[0]


def _predicate(text: str) -> str:
    if not (text.isidentifier() and text.isascii()) or iskeyword(text):
        raise BadSetting(
            "not the name of a keyword argument",
            "a descriptor runs no code: pass the function when reading",
        )
    if text in (*ReadOptions.__annotations__, "source", "threads", "self"):
        raise BadSetting("reading has an argument of that name already")
    return text


_COLUMN = SETTINGS["COLUMN"]
_REGEX, _FLAG, _MARK = _COLUMN["PATTERN"], _COLUMN["LIST"], plain(_mark)


TEXT_SETTINGS: Dialect = {
    ROOT: {
        "ENCODING": plain(encoding_named),
        "UNMAPPED": SETTINGS["XMLLOADFORMAT"]["UNMAPPED"],
    },
    "TABLELIST": {},
    "TABLE": {"NAME": _COLUMN["NAME"]},
    "ROW": {
        "DELIMITER": _MARK,
        "TAG": plain(_tag),
        "STARTS": _REGEX,
        "ENDS": _REGEX,
        "PREDICATE": plain(_predicate),
        "SKIP": _number(0),
        "WHERE": _REGEX,
        "KEY": _COLUMN["NAME"],
    },
    "COLUMNLIST": {
        **SETTINGS["COLUMNLIST"],
        "SEPARATOR": _MARK,
        "ASSIGN": _MARK,
        "NAMEWIDTH": _number(1),
        "QUOTE": _characters(1, "one character"),
        "BRACES": _characters(2, "an opening and a closing character, such as {}"),
        "CONTINUES": _REGEX,
        "HEADER": _FLAG,
        "TITLES": _FLAG,
    },
    "COLUMN": {
        **taken_from(
            "COLUMN",
            "NAME TYPE EXACT LIST PATTERN FORMAT ZONE DECIMAL THOUSANDS DEFAULT",
        ),
        "META": one_of("file"),
        "FIELD": plain(_field),
        "INDEX": _number(1),
        "TAG": plain(_tags),
        "SPAN": plain(_span),
        "OUTER": _FLAG,
        "OPTIONAL": _FLAG,
    },
}


def read_text_descriptor(path: Path, report: Report) -> TextDescriptor:
    return _TextReader(path, report, TEXT_SETTINGS).text_descriptor()


def _given(part: Part | None, model: type) -> dict[str, Any]:
    settings = part.settings if part else {}
    names = (field.name for field in fields(model))
    return {name: settings[name.upper()] for name in names if name.upper() in settings}


class _TextReader(Reader):
    def text_descriptor(self) -> TextDescriptor:
        root = self._part(self.root((ROOT,)))
        tables = tuple(self._text_tables(root, is_outermost=True))
        self.report.stop_on_errors()
        if not tables:
            self._give_up("the descriptor has no TABLE", root.place)
        return TextDescriptor(tables, **_given(root, TextDescriptor))

    def _text_tables(self, holder: Part, is_outermost: bool) -> Iterator[TextTable]:
        for listing in holder.all("TABLELIST"):
            for table in listing.all("TABLE"):
                rows = table.all("ROW")
                if self._allow(table, len(rows) != 1 and "a TABLE has one ROW"):
                    name = table.settings.get("NAME")
                    yield self._text_table(rows[0], name, is_outermost)

    def _text_table(self, row: Part, name: str | None, is_outermost: bool) -> TextTable:
        listings = row.all("COLUMNLIST")
        listing = listings[0] if listings else None
        boundary = Boundary(**_given(row, Boundary))
        layout = Fields(**_given(listing, Fields))
        listed = listing.all("COLUMN") if listing else []
        cuts = [boundary.delimiter, boundary.tag, boundary.starts, boundary.predicate]
        self._allow(
            row,
            len(listings) > 1 and "a ROW has one COLUMNLIST",
            len(cuts) - cuts.count(None) > 1
            and "a ROW has just one of DELIMITER, TAG, STARTS and PREDICATE",
            bool(boundary.ends and (boundary.delimiter or boundary.tag))
            and "ENDS goes with STARTS or PREDICATE, or alone",
        )
        if listing:
            self._check_layout(listing, layout, boundary, is_outermost)
        is_clear = listing is not None and listing.sound
        columns = (self._text_column(part, layout) for part in listed if is_clear)
        return TextTable(
            boundary,
            layout,
            tuple(filter(None, columns)),
            takes_all=bool(listing and not listed),
            name=name,
            key=row.settings.get("KEY"),
            tables=tuple(self._text_tables(row, is_outermost=False)),
            place=row.place,
        )

    def _check_layout(
        self, listing: Part, layout: Fields, boundary: Boundary, is_outermost: bool
    ) -> None:
        marks = [boundary.delimiter, layout.separator, layout.assign, layout.quote]
        marks = [*filter(None, marks), *(layout.braces or "")]
        namings = layout.assign, layout.namewidth, layout.header
        self._allow(
            listing,
            sum(map(bool, namings)) > 1
            and "fields are named by just one of ASSIGN, NAMEWIDTH and HEADER",
            len(set(marks)) < len(marks)
            and "DELIMITER, SEPARATOR, ASSIGN, QUOTE and BRACES must all differ",
            layout.titles
            and not (layout.header and is_outermost)
            and 'TITLES goes with HEADER="true", on an outermost table',
            not (is_outermost or listing.parts)
            and "the COLUMNLIST of a child table must list its columns",
        )

    def _text_column(self, part: Part, layout: Fields) -> TextColumn | None:
        shared = self._column(part)
        if shared is None:
            return None
        column = TextColumn(shared, **_given(part, TextColumn))

        is_found = column.tag or shared.pattern or (column.field and layout.are_named)
        allowed = self._allow(
            part,
            column.ways > 1
            and "a COLUMN has just one of FIELD, INDEX, TAG, SPAN and META",
            bool(column.field and not (layout.are_named or layout.header))
            and 'FIELD needs ASSIGN, NAMEWIDTH or HEADER="true" on its COLUMNLIST',
            bool((column.index or 0) > 1 and not (layout.separator or layout.are_named))
            and "INDEX needs a SEPARATOR on its COLUMNLIST",
            column.outer
            and bool(not is_found or column.index or column.span or shared.meta)
            and "OUTER goes with TAG, PATTERN, or a FIELD that is not in a header",
            bool(shared.is_list and (column.outer or shared.meta))
            and "OUTER and META give one value, so they cannot go with LIST",
            shared.type == "xml" and 'text has no TYPE="xml"; leave it a string',
        )
        return column if allowed else None
