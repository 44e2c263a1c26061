"""Where tables go. Every destination takes Arrow batches, and keeps all or none.

`open_destination` picks one by the target's name. A new one goes here:

    a file format   a `TableFile` (files/folder.py) in files/, named in `_file_kind`
    a database      a `Database` and a `Dialect` in databases/, named in `_database`
    anything else   a `Destination` (base.py), most easily a `SpooledDestination`

What they share:

    history    what a destination remembers of its loads
    spool      rows that wait on disk until the input has ended
    fitting    new rows cast to stored columns; widening: stored columns made wider
    spelling   values as exact text
    names      table and column names that a store does not take as they are
    urls       database URLs, and their passwords kept out of messages
    locks      loads into one folder take turns
"""

import os
import re
from typing import TYPE_CHECKING

from ..extras import require
from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import IfExists
from ..runtime.outputs.formulas import Formulas
from .base import Destination
from .urls import is_postgresql, refuse_connection_string, shown

if TYPE_CHECKING:
    from .databases.database import Database
    from .files.folder import TableFile

__all__ = ["FORMATS", "Destination", "DestinationError", "open_destination", "shown"]

FORMATS = ("parquet", "csv", "jsonl", "xlsx", "sqlite", "duckdb")

_FORMAT_OF_EXTENSION = {f".{name}": name for name in FORMATS} | {
    ".ndjson": "jsonl",
    ".sqlite3": "sqlite",
    ".ddb": "duckdb",
}
_OTHER_KIND_OF_TARGET = re.compile(
    r"^-?\Z|\.(arrow|avro|bz2|feather|gz|json|orc|sql|tar|tsv|txt|xls|xml|xz|zip|zst)\Z",
    re.IGNORECASE,
)
_WHAT_TO_GIVE = (
    "give a folder, a postgresql:// URL, or a file that ends in"
    f" .{', .'.join(FORMATS[:-1])} or .{FORMATS[-1]}"
)


def open_destination(
    target: str,
    format: str | None = None,
    if_exists: IfExists = "fail",
    threads: int = 1,
    formulas: Formulas = "mark",
) -> Destination:
    """A folder with a file a table, one file, or a database's URL."""
    format, is_folder = kind_of(target, format)
    if format in ("parquet", "csv", "jsonl"):
        return _table_files(target, format, if_exists, not is_folder, threads, formulas)
    if is_folder:
        target = os.path.join(target, f"tables.{format}")
    if format == "xlsx":
        _refuse_append(format, if_exists)
        require("xlsx", "xlsxwriter")
        from .files.workbook import WorkbookDestination

        return WorkbookDestination(target, if_exists)
    from .databases.destination import DatabaseDestination

    return DatabaseDestination(_database(format), target, shown(target), if_exists)


def kind_of(target: str, format: str | None) -> tuple[str, bool]:
    """The format, and whether the target is a folder."""
    if format not in (None, *FORMATS):
        raise DestinationError(f"unknown format {format!r}: use {', '.join(FORMATS)}")
    if not re.match(r"[A-Za-z][\w+.-]+://", target):
        refuse_connection_string(target)
    extension = os.path.splitext(target)[1].lower()
    implied: str | None
    if is_postgresql(target):
        implied = "postgresql"
    elif url := re.match(r"[A-Za-z][\w+.-]+://", target):
        # The rest of a URL may hold a password.
        raise DestinationError(f"cannot write to {url[0]}...: {_WHAT_TO_GIVE}")
    elif os.path.isdir(target):
        implied = None
    elif _OTHER_KIND_OF_TARGET.search(target):
        raise DestinationError(f"cannot write to {target!r}: {_WHAT_TO_GIVE}")
    elif extension == ".db":
        implied = "duckdb" if format == "duckdb" else "sqlite"
    else:
        implied = _FORMAT_OF_EXTENSION.get(extension)
    if implied and format not in (None, implied):
        raise DestinationError(
            f"{shown(target)} is named as {implied}; the format is {format}"
        )
    return implied or format or "parquet", not implied


def _refuse_append(format: str, if_exists: IfExists) -> None:
    if if_exists == "append":
        raise DestinationError(
            f"cannot append to {format}, which keeps no column types:"
            " use parquet or a database"
        )


def _table_files(
    target: str,
    format: str,
    if_exists: IfExists,
    single_file: bool,
    threads: int,
    formulas: Formulas,
) -> Destination:
    if (format, if_exists) == ("parquet", "append"):
        from .files.parquet_append import ParquetAppend

        return ParquetAppend(target, single_file)
    _refuse_append(format, if_exists)
    from .files.folder import FolderDestination

    return FolderDestination(
        target, _file_kind(format, formulas), if_exists, single_file, threads
    )


def _file_kind(format: str, formulas: Formulas) -> "type[TableFile]":
    if format == "parquet":
        from .files.parquet import ParquetFile

        return ParquetFile
    from .files.text import CsvFile, CsvFileWithFormulas, JsonLinesFile

    if format == "jsonl":
        return JsonLinesFile
    return CsvFile if formulas == "mark" else CsvFileWithFormulas


def _database(name: str) -> "type[Database]":
    if name == "postgresql":
        require("postgresql", "psycopg")
        from .databases.postgresql import PostgresDatabase

        return PostgresDatabase
    if name == "duckdb":
        require("duckdb", "duckdb")
        from .databases.duckdb import DuckDatabase

        return DuckDatabase
    from .databases.sqlite import SqliteDatabase

    return SqliteDatabase
