"""Reads a TEXTLOADFORMAT file, and reports all that is wrong with it."""

from collections.abc import Iterator
from dataclasses import replace

from ...descriptor.files import DescriptorFile
from ...descriptor.reader import DescriptorElement, DescriptorReader
from ...diagnostics import Report
from .descriptor import (
    EOL,
    Boundary,
    FieldLayout,
    TextColumn,
    TextDescriptor,
    TextTable,
)
from .settings import ROOT, TEXT_SETTINGS
from .splitting import TextRules


def read_text_descriptor(path: DescriptorFile, report: Report) -> TextDescriptor:
    return _TextReader(path, report, TEXT_SETTINGS).text_descriptor()


class _TextReader(DescriptorReader):
    def text_descriptor(self) -> TextDescriptor:
        root = self._part(self.root((ROOT,)))
        tables = tuple(self._text_tables(root, is_outermost=True))
        self.report.stop_on_errors()
        if not tables:
            self._give_up("the descriptor has no TABLE", root.place)
        return TextDescriptor(tables, **root.values)

    def _text_tables(
        self, holder: DescriptorElement, is_outermost: bool
    ) -> Iterator[TextTable]:
        for listing in holder.all("TABLELIST"):
            for table in listing.all("TABLE"):
                rows = table.all("ROW")
                if self._allow(table, len(rows) != 1 and "a TABLE has one ROW"):
                    name = table.values.get("name")
                    own = self._text_table(rows[0], name, is_outermost)
                    yield replace(own, deletes=table.values.get("deletes"))

    def _text_table(
        self, row: DescriptorElement, name: str | None, is_outermost: bool
    ) -> TextTable:
        listings = row.all("COLUMNLIST")
        listing = listings[0] if listings else None
        boundary = Boundary(**row.values_for(Boundary))
        layout = FieldLayout(**listing.values_for(FieldLayout) if listing else {})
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
        is_clear = listing is not None and listing.is_valid
        columns = (self._text_column(part, layout) for part in listed if is_clear)
        return TextTable(
            boundary,
            layout,
            tuple(filter(None, columns)),
            takes_all=bool(listing and not listed),
            name=name,
            key=row.values.get("key"),
            tables=tuple(self._text_tables(row, is_outermost=False)),
            place=row.place,
        )

    def _check_layout(
        self,
        listing: DescriptorElement,
        layout: FieldLayout,
        boundary: Boundary,
        is_outermost: bool,
    ) -> None:
        delimiters = [boundary.delimiter, layout.separator, layout.assign, layout.quote]
        delimiters = [*filter(None, delimiters), *(layout.braces or "")]
        is_by_line = TextRules(TextTable(boundary)).record_delimiter == EOL
        namings = layout.assign, layout.namewidth, layout.header
        self._allow(
            listing,
            sum(map(bool, namings)) > 1
            and "fields are named by just one of ASSIGN, NAMEWIDTH and HEADER",
            len(set(delimiters)) < len(delimiters)
            and "DELIMITER, SEPARATOR, ASSIGN, QUOTE and BRACES must all differ",
            layout.titles
            and not (layout.header and is_outermost)
            and 'TITLES goes with HEADER="true", on an outermost table',
            bool((layout.subheader or layout.trailing) and not layout.header)
            and 'SUBHEADER and TRAILING go with HEADER="true"',
            layout.footer
            and not (layout.header and is_outermost and is_by_line)
            and 'FOOTER goes with HEADER="true", on an outermost table of lines',
            bool(layout.excepted and not boundary.tag)
            and "EXCEPT goes with a ROW that has a TAG",
            not (is_outermost or listing.parts)
            and "the COLUMNLIST of a child table must list its columns",
        )

    def _text_column(
        self, part: DescriptorElement, layout: FieldLayout
    ) -> TextColumn | None:
        if self._column(part) is None:
            return None
        column = TextColumn(**part.values_for(TextColumn), place=part.place)
        is_found = column.tag or column.pattern or (column.field and layout.are_named)
        allowed = self._allow(
            part,
            sum(map(bool, column.source)) > 1
            and "a COLUMN has just one of FIELD, INDEX, TAG, SPAN and META",
            bool(column.field and not (layout.are_named or layout.header))
            and 'FIELD needs ASSIGN, NAMEWIDTH or HEADER="true" on its COLUMNLIST',
            bool((column.index or 0) > 1 and not (layout.separator or layout.are_named))
            and "INDEX needs a SEPARATOR on its COLUMNLIST",
            column.outer
            and bool(not is_found or column.index or column.span or column.meta)
            and "OUTER goes with TAG, PATTERN, or a FIELD that is not in a header",
            bool(column.is_list and (column.outer or column.meta))
            and "OUTER and META give one value, so they cannot go with LIST",
            column.lines and not column.is_list and 'LINES goes with LIST="true"',
            column.type == "xml" and 'text has no TYPE="xml"; leave it a string',
        )
        return column if allowed else None
