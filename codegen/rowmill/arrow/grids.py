"""Regular lines of text as columns, by Arrow's CSV reader."""

import re

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..runtime.text.grids import Grid, GridLane

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what str.strip takes


def has_regular_quotes(grid: Grid, lines: str) -> bool:
    """Whether each quote opens a field, closes it, or is doubled. Arrow takes more."""
    separator, quote = re.escape(grid.separator), re.escape(grid.quote)
    field = rf"(?:{quote}[^{quote}]*{quote})+|[^{quote}{separator}\n]*"
    found = pc.match_substring_regex(
        lines.encode(), rf"^(?:(?:{field})[{separator}\n])*$"
    )
    return bool(found.as_py())


def arrow_columns(grid: Grid, lines: str) -> list[pa.Array] | None:
    has_quotes = bool(grid.quote) and grid.quote in lines
    if lines[0] == "\ufeff" or (has_quotes and not has_regular_quotes(grid, lines)):
        return None
    data, names = lines.encode(), list(map(str, range(grid.width)))
    wanted = {names[at]: pa.string() for at in grid.places.values()}
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                use_threads=False, block_size=len(data), column_names=names
            ),
            csv.ParseOptions(
                delimiter=grid.separator,
                quote_char=has_quotes and grid.quote,
                newlines_in_values=has_quotes,
            ),
            csv.ConvertOptions(
                check_utf8=False, column_types=wanted, include_columns=list(wanted)
            ),
        )
    except pa.ArrowInvalid:
        return None
    trim = pc.ascii_trim if lines.isascii() else pc.utf8_trim
    texts = (table[names[at]].combine_chunks() for at in grid.places.values())
    return [with_nulls(trim(column, SPACES)) for column in texts]


def with_nulls(texts: pa.Array) -> pa.Array:
    is_blank = pc.equal(texts, "")
    return pc.if_else(is_blank, None, texts) if is_blank.true_count else texts


ARROW_GRIDS = GridLane(arrow_columns, 1 << 20)
