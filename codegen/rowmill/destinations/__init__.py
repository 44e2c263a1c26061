"""Where tables go. Every destination takes Arrow batches, and keeps all or none."""

import os
import re
from typing import TYPE_CHECKING

from ..runtime.folders import DestinationError, IfExists
from .base import Destination

if TYPE_CHECKING:
    from .folder import TableFile

__all__ = ["FORMATS", "Destination", "DestinationError", "open_destination"]

FORMATS = ("parquet", "csv", "jsonl")

_FORMAT_OF_EXTENSION = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl"}
_OTHER_KIND_OF_TARGET = re.compile(
    r"^-?\Z|\.(arrow|avro|bz2|db|ddb|duckdb|feather|gz|json|orc|sql|sqlite3?|tar|tsv"
    r"|txt|xlsx?|xml|xz|zip|zst)\Z",
    re.IGNORECASE,
)
_WHAT_TO_GIVE = f"give a folder for {', '.join(FORMATS[:-1])} or {FORMATS[-1]} files"


def open_destination(
    target: str, format: str | None = None, if_exists: IfExists = "fail"
) -> Destination:
    """A folder with a file a table; or, for one table, a file such as `out.csv`."""
    if format not in (None, *FORMATS):
        raise DestinationError(f"unknown format {format!r}: use {', '.join(FORMATS)}")
    if url := re.match(r"[A-Za-z][\w+.:-]+://", target):
        # The rest of a URL may hold a password.
        raise DestinationError(f"cannot write to {url[0]}...: {_WHAT_TO_GIVE}")
    implied = None
    if not os.path.isdir(target):
        if _OTHER_KIND_OF_TARGET.search(target):
            raise DestinationError(f"cannot write to {target!r}: {_WHAT_TO_GIVE}")
        implied = _FORMAT_OF_EXTENSION.get(os.path.splitext(target)[1].lower())
    if implied and format not in (None, implied):
        raise DestinationError(
            f"{target} is named as {implied}; the format is {format}"
        )

    from .folder import FolderDestination

    kind = _file_kind(implied or format or "parquet")
    return FolderDestination(target, kind, if_exists, single_file=bool(implied))


def _file_kind(format: str) -> "type[TableFile]":
    if format == "parquet":
        from .parquet import ParquetFile

        return ParquetFile
    from .text import CsvFile, JsonLinesFile

    return CsvFile if format == "csv" else JsonLinesFile
