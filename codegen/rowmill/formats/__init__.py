"""The input formats, and which of them a job or a source has."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from ..descriptor.reader import root_of
from ..diagnostics import Report
from ..rereading import Rereadable
from ..runtime.errors import ParseError
from ..runtime.inputs.sources import inputs
from .base import Format
from .json import Json
from .text import Text
from .xml import Xml

AnyFormat = Format[Any, Any]

# In order of preference: an opening of b"" goes last, and takes all that is left.
FORMATS: tuple[type[AnyFormat], ...] = (
    Xml,
    Json,
    Text,
)
BLANKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # with byte order marks, and wide encodings


def format_of_descriptor(path: str | PathLike[str], report: Report) -> type[AnyFormat]:
    by_root = {format.root: format for format in FORMATS}
    return by_root[root_of(Path(path), report, tuple(by_root))]


def format_of_source(source: Rereadable) -> type[AnyFormat]:
    """That of its first input; in a folder, the first format that has a file there."""
    for wanted in FORMATS:
        with suppress(ParseError):  # reading it will report that
            for first in inputs(source.from_start(), wanted.extensions):
                opening = first.peek(1 << 16).lstrip(BLANKS)
                for format in FORMATS:
                    if format.owns(first.name, opening):
                        return format
                fitting = (f for f in FORMATS if opening.startswith(f.openings))
                return next(fitting, Xml) if opening else Xml
    return Xml
