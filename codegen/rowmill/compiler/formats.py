"""Lists the input formats, and chooses one by the descriptor or by the data."""

from contextlib import suppress

from ..descriptor.files import descriptor_file
from ..descriptor.reader import root_of
from ..diagnostics import Report
from ..formats.base import AnyFormat
from ..formats.json.format import JsonFormat
from ..formats.text.format import TextFormat
from ..formats.xml import XmlFormat
from ..runtime.errors import ParseError
from ..runtime.inputs.rereading import Rereadable
from ..runtime.inputs.sources import inputs
from ..runtime.inputs.streams import Input
from .options import CompileOptions

# In order of preference: an opening of b"" goes last, and takes all that is left.
FORMATS: tuple[type[AnyFormat], ...] = (XmlFormat, JsonFormat, TextFormat)
BLANKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # with byte order marks, and wide encodings


def format_of_options(options: CompileOptions, report: Report) -> type[AnyFormat]:
    """Return the format that the descriptor's root names, or XML if there is none."""
    chosen: type[AnyFormat] = XmlFormat
    if options.picks and (options.descriptor is not None or options.record_unit):
        other = "--record-unit" if options.record_unit else "a descriptor"
        message = f"--row and --column say which table to make, and so does {other}"
        report.give_up("contradiction", message, hint="give only one of the two")
    if options.descriptor is not None:
        by_root = {format.root: format for format in FORMATS}
        chosen = by_root[
            root_of(descriptor_file(options.descriptor), report, tuple(by_root))
        ]
    if options.schema and chosen is not XmlFormat:
        message = f"an XSD is for XML, and the descriptor is a {chosen.root}"
        report.give_up("needless-schema", message, hint="leave the schema out")
    if options.strict and not options.schema:
        message = "--strict checks XML against an XSD, and none is given"
        report.give_up("strict-needs-schema", message, hint="give one with -s")
    return chosen


def format_of_source(source: Rereadable) -> type[AnyFormat]:
    """Return the format of the first readable input. A folder is searched for each."""
    for wanted in FORMATS:
        with suppress(ParseError):  # reading it will report that
            for input in inputs(source.from_start(), wanted.extensions):
                with suppress(ParseError):
                    if format := format_of_input(input):
                        return format
    return XmlFormat


def format_of_input(input: Input) -> type[AnyFormat] | None:
    """Return the input's format, or None if it is blank and its name says nothing."""
    opening = input.peek(1 << 16).lstrip(BLANKS)
    by_name = [f for f in FORMATS if f.owns(input.name, opening)]
    by_opening = [f for f in FORMATS if opening and opening.startswith(f.openings)]
    return next(iter(by_name + by_opening), None)
