"""An Excel workbook with a sheet a table. What Excel would round is written as text."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import XlsxWriterException
from xlsxwriter.worksheet import Worksheet

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import IfExists, StagedFolder, writing_to
from ...runtime.tables import Table
from ..names import NameAssigner, NameRules
from ..spelling import spelled
from ..spool import SpooledDestination, SpooledTable

MOST_ROWS = (1 << 20) - 1  # under the header
MOST_COLUMNS = 1 << 14
MOST_CHARACTERS = (1 << 15) - 1  # in UTF-16 units
_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)  # before it, Excel's calendar is wrong
_CONTROLS = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]"
# Excel reads _x0041_ as A. An underscore that would begin such an escape needs one too.
_NEEDS_ESCAPE = re.compile(rf"{_CONTROLS}|_(?=x[0-9A-Fa-f]{{4}}(?:_|{_CONTROLS}))")
_SHEET_NAMES = NameRules(
    str.casefold,
    r"[][:*?/\\\x00-\x1f\ufffe\uffff]|^'|'\Z|(?i:(?<=^history)\Z)"
    r"|x(?=[0-9A-Fa-f]{4}_)(?<=_x)",
    31,
)
_NUMBER_FORMATS = {
    pa.date32(): "yyyy-mm-dd",
    pa.time64("us"): "hh:mm:ss",
    pa.timestamp("us"): "yyyy-mm-dd hh:mm:ss",
}
_ELSEWHERE = "use csv, parquet or a database"


class WorkbookDestination(SpooledDestination):
    def __init__(self, path: str, if_exists: IfExists) -> None:
        super().__init__()
        self._path = path
        folder, self._name = os.path.split(path)
        self._folder = StagedFolder(folder, if_exists)

    def expect(self, names: Iterable[str]) -> None:
        self._folder.path_for(self._name)

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        super().write(table, batch)
        for count, most, what in (
            (self.tables[table.name].num_rows, MOST_ROWS, "rows"),
            (batch.num_columns, MOST_COLUMNS, "columns"),
        ):
            if count > most:
                raise DestinationError(
                    f"the table {table.name} has more {what} than the {most:,}"
                    f" that an Excel sheet holds: {_ELSEWHERE}"
                )

    def store(self, tables: Mapping[str, SpooledTable]) -> None:
        with self._folder, writing_to(self._path), TemporaryDirectory() as scratch:
            options = {
                "constant_memory": True,
                "tmpdir": scratch,
                "use_zip64": True,
            }
            book = Workbook(self._folder.path_for(self._name), options)
            names = NameAssigner(_SHEET_NAMES)
            for name, source in tables.items():
                if (title := names.assign(name)) != name:
                    self.notices.append(f"the table {name} is on the sheet {title}")
                _Sheet(book, title, source).fill()
            try:
                book.close()
            except XlsxWriterException as error:
                raise DestinationError(f"cannot write {self._path}: {error}") from None


class _ExactWorksheet(Worksheet):  # type: ignore[misc]
    """XlsxWriter's own changes some texts, and offers no option against it."""

    @staticmethod
    def _escape_control_characters(value: object) -> str:
        """Its own misses escapes that share an underscore, as in _x0041_x0042_."""
        return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))

    def _xml_rich_inline_string(self, text: str, attributes: object) -> None:
        """Some versions take any text like <r>...</r> for the markup of rich text."""
        self._xml_inline_string(text, False, attributes)

    def release_file(self) -> None:
        """Each sheet holds a file open, which the workbook opens again at the end."""
        self._opt_close()


class _Sheet:
    def __init__(self, book: Workbook, title: str, source: SpooledTable) -> None:
        self.source = source
        self.sheet = book.add_worksheet(title, _ExactWorksheet)
        self.bold = book.add_format({"bold": True})
        self.text = book.add_format({"num_format": "@"})  # also once it is edited
        self.formats = {
            kind: book.add_format({"num_format": spelling})
            for kind, spelling in _NUMBER_FORMATS.items()
        }

    def fill(self) -> None:
        sheet, schema = self.sheet, self.source.schema
        formats = [self.formats.get(field.type) for field in schema]
        for column, name in enumerate(schema.names):
            self.write_text(0, column, name, self.bold)
            width = len(_NUMBER_FORMATS.get(schema.field(column).type, ""))
            sheet.set_column(column, column, min(max(len(name), width, 8), 40) + 3)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, self.source.num_rows, len(schema) - 1)
        for row, cells in enumerate(self.rows(), 1):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    self.write_text(row, column, cell, self.text)
                elif cell is not None:
                    sheet.write(row, column, cell, formats[column])
        sheet.release_file()

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.source.batches(1 << 20):
            yield from zip(*map(_cells, batch.columns), strict=True)

    def write_text(self, row: int, column: int, text: str, format: object) -> None:
        if len(text.encode("utf-16-le")) > 2 * MOST_CHARACTERS:
            raise DestinationError(
                f"{self.source.table.name}.{self.source.schema.names[column]}, row {row},"
                f" has more than the {MOST_CHARACTERS:,} characters that an Excel cell"
                f" holds: {_ELSEWHERE}"
            )
        self.sheet.write_string(row, column, text, format)


def _cells(column: pa.Array) -> list[Any]:
    kind = column.type
    if pa.types.is_boolean(kind):
        return list(column.to_pylist())
    texts: list[Any] = spelled(column).to_pylist()
    if kind in _NUMBER_FORMATS:
        pairs = zip(column.to_pylist(), texts, strict=True)
        return [value if _is_exact_moment(value) else text for value, text in pairs]
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or kind == pa.float64():
        return [text and _number_or_text(text) for text in texts]
    return texts


def _number_or_text(text: str) -> float | str:
    number = float(text)
    is_exact = Decimal(f"{number:.{_DIGITS}g}") == Decimal(text)
    return number if is_exact and (not number or 1e-307 < abs(number) < 1e308) else text


def _is_exact_moment(value: Any) -> bool:
    """A fraction of a second would be hidden, and perhaps rounded."""
    day = value.date() if isinstance(value, datetime) else value
    is_early = isinstance(day, date) and day < _FIRST_DAY
    return not (is_early or getattr(value, "microsecond", None))
