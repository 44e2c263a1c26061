"""Where tables go. Every destination takes Arrow batches, and keeps all or none.

`open_destination` picks one by the target's name. A new one goes here:

    a file format   a `TableFile` (files/folder.py) in files/
    a database      a `Database` and a `Dialect` in databases/
    anything else   a `Destination` (base.py), most easily a `SpooledDestination`

Each gets a case in `open_destination`. One that is a file also gets its name in
`OUTPUT_FORMATS`, which makes `.name` its extension.

What they share:

    history    what a destination remembers of its loads
    merging    which stored rows a merge takes out
    spool      rows that wait on disk until the input has ended
    fitting    new rows cast to stored columns; widening: stored columns made wider
    spelling   values as exact text
    names      table and column names that a store does not take as they are
    urls       database URLs, and their passwords kept out of messages
    locks      loads into one folder take turns
"""

import os
import re
from functools import partial

from ..extras import require
from ..runtime.errors import DestinationError
from ..runtime.inputs.names import is_store_url
from ..runtime.outputs.folders import IfExists
from ..runtime.outputs.formulas import Formulas
from .base import Destination
from .urls import is_postgresql, refuse_connection_string, shown

OUTPUT_FORMATS = ("parquet", "csv", "jsonl", "xlsx", "sqlite", "duckdb")

_FORMAT_OF_EXTENSION = {f".{name}": name for name in OUTPUT_FORMATS} | {
    ".ndjson": "jsonl",
    ".sqlite3": "sqlite",
    ".ddb": "duckdb",
}
_OTHER_KIND_OF_TARGET = re.compile(
    r"^-?\Z|\.(arrow|avro|bz2|feather|gz|json|orc|sql|tar|tsv|txt|xls|xml|xz|zip|zst)\Z",
    re.IGNORECASE,
)
_WHAT_TO_GIVE = (
    "give a folder, a postgresql://, s3://, gs://, abfs:// or hdfs:// URL, or a file"
    " that ends in"
    f" .{', .'.join(OUTPUT_FORMATS[:-1])} or .{OUTPUT_FORMATS[-1]}"
)


def open_destination(
    target: str,
    format: str | None = None,
    if_exists: IfExists = "fail",
    formulas: Formulas = "mark",
    compression: str | None = None,
) -> Destination:
    """A folder with a file a table, one file, or the URL of a store or a database."""
    format, is_folder = kind_of(target, format)
    keeps_rows = if_exists in ("append", "merge")
    if keeps_rows and format in ("csv", "jsonl", "xlsx"):
        raise DestinationError(
            f"cannot {'merge into' if if_exists == 'merge' else 'append to'} {format}, which keeps no column types:"
            " use parquet or a database"
        )
    if is_store_url(target):
        from .files.store import StoreDestination

        open_local = partial(
            open_destination,
            format=format,
            if_exists=if_exists,
            compression=compression,
        )
        return StoreDestination(target, if_exists, not is_folder, open_local)
    from .files import folder, parquet, text

    files = partial(folder.FolderDestination, target, if_exists, not is_folder)
    single = os.path.join(target, f"tables.{format}") if is_folder else target
    match format:
        case "parquet" if keeps_rows:
            from .files.parquet_append import ParquetAppend

            return ParquetAppend(target, not is_folder, compression)
        case "parquet":
            return files(parquet.parquet_file_class(compression))
        case "csv":
            return files(
                text.CsvFile if formulas == "mark" else text.CsvFileWithFormulas
            )
        case "jsonl":
            return files(text.JsonLinesFile)
        case "xlsx":
            require("xlsx", "xlsxwriter")
            from .files.workbook import WorkbookDestination

            return WorkbookDestination(single, if_exists)
    from .databases.destination import DatabaseDestination

    match format:
        case "sqlite":
            from .databases.sqlite import SqliteDatabase

            return DatabaseDestination(SqliteDatabase, single, if_exists)
        case "duckdb":
            require("duckdb", "duckdb")
            from .databases.duckdb import DuckDatabase

            return DatabaseDestination(DuckDatabase, single, if_exists)
        case "postgresql":
            require("postgresql", "psycopg")
            from .databases.postgresql import PostgresDatabase

            return DatabaseDestination(PostgresDatabase, single, if_exists)
    raise NotImplementedError(format)


def kind_of(target: str, format: str | None) -> tuple[str, bool]:
    """The format, and whether the target is a folder."""
    if format not in (None, *OUTPUT_FORMATS):
        raise DestinationError(
            f"unknown format {format!r}: use {', '.join(OUTPUT_FORMATS)}"
        )
    if is_store_url(target):
        return "parquet", _is_store_folder(shown(target), format)
    if not (url := re.match(r"[A-Za-z][\w+.-]+://", target)):
        refuse_connection_string(target)
    extension = os.path.splitext(target)[1].lower()
    implied: str | None
    if is_postgresql(target):
        implied = "postgresql"
    elif url:
        # The rest of a URL may hold a password.
        raise DestinationError(f"cannot write to {url[0]}...: {_WHAT_TO_GIVE}")
    elif os.path.isdir(target):
        implied = None
    elif extension not in _FORMAT_OF_EXTENSION and _OTHER_KIND_OF_TARGET.search(target):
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


def _is_store_folder(url: str, format: str | None) -> bool:
    """Raises unless the URL and the format both stand for Parquet."""
    path = url.partition("://")[2].partition("/")[2]  # a bucket's name may have dots
    extension = os.path.splitext(path)[1].lower()
    named = _FORMAT_OF_EXTENSION.get(extension, "parquet")
    is_other = extension == ".db" or (path and _OTHER_KIND_OF_TARGET.search(path))
    if is_other or {named, format or "parquet"} != {"parquet"}:
        raise DestinationError(f"cannot write to {url}: only Parquet goes to a store")
    return extension != ".parquet"
