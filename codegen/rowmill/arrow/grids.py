"""Regular lines of text as columns, by Arrow's CSV reader."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..runtime.text.grids import Grid, GridLane
from .casts import TextBytes

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what str.strip takes
SPACE = ord(" ")


def has_regular_quotes(grid: Grid, data: bytes) -> bool:
    """Whether each quote opens a field, closes it, or is doubled. Arrow takes more."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord(grid.quote))
    # Before the first byte, this finds the last one, which is a line feed.
    outside = codes.take(np.append(quotes[::2] - 1, quotes[1::2] + 1))
    allowed = f"{grid.separator}{grid.quote}\n".encode()
    return len(quotes) % 2 == 0 and not outside.tobytes().translate(None, allowed)


def arrow_columns(grid: Grid, lines: str) -> list[pa.Array] | None:
    data, names = lines.encode(), list(map(str, range(grid.width)))
    has_quotes = bool(grid.quote) and grid.quote in lines
    if lines[0] == "\ufeff" or (has_quotes and not has_regular_quotes(grid, data)):
        return None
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
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                check_utf8=False, column_types=wanted, include_columns=list(wanted)
            ),
        )
    except pa.ArrowInvalid:
        return None
    [rows] = table.combine_chunks().to_batches()
    columns = [trimmed_or_null(rows[names[at]]) for at in grid.places.values()]
    may_have_blanks = all(column.null_count for column in columns)
    return None if may_have_blanks and grid.has_blank_line(lines) else columns


def may_need_trimming(texts: pa.Array) -> bool:
    """Whether a text begins or ends with a space, a control character or no ASCII."""
    found = TextBytes(texts)
    if found.own.view(np.int8).min(initial=SPACE + 1) > SPACE:
        return False
    found.drop_empty()
    edges = found.at(np.append(found.starts, found.ends - 1))
    return bool(edges.view(np.int8).min() <= SPACE)


def trimmed_or_null(texts: pa.Array) -> pa.Array:
    if may_need_trimming(texts):
        texts = pc.utf8_trim(texts, SPACES)
    found = TextBytes(texts)
    is_filled = found.starts != found.ends
    if is_filled.all():
        return texts
    validity = pa.py_buffer(np.packbits(is_filled, bitorder="little"))
    buffers = [validity, *texts.buffers()[1:]]
    return pa.Array.from_buffers(texts.type, len(texts), buffers)


ARROW_GRIDS = GridLane(arrow_columns, 1 << 20)
