"""Regular lines of text as Arrow columns: by its CSV reader, or whatever else splits them."""

from codecs import BOM_UTF8
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..runtime.text.grids import Grid, GridColumns, GridLane
from .casts import TextBytes

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what str.strip takes
BLOCK_SIZE = 13 << 18  # a little more than a batch, so that no two blocks are joined
LF, CR, SPACE = b"\n\r "

# The fields, as they are written, of the records before the line end at that offset.
Split = Callable[[Grid, bytearray, int], GridColumns | None]


def has_regular_quotes(grid: Grid, codes: Any, quotes: Any) -> bool:
    """Whether each quote opens a field, closes it, or is doubled. Arrow takes more."""
    # Before the first byte, this finds the last one, which is a line feed.
    outside = codes.take(quotes[::2] - 1), codes[1:].take(quotes[1::2])
    allowed = f"{grid.separator}{grid.quote}\r\n".encode()
    return not any(each.tobytes().translate(None, allowed) for each in outside)


def has_regular_returns(codes: Any, quotes: Any) -> bool:
    """Whether each carriage return is outside quotes, and before a line feed."""
    returns = np.flatnonzero(codes == CR)
    is_quoted = np.searchsorted(quotes, returns) & 1
    return bool((codes[returns + 1] == LF).all() and not is_quoted.any())


def is_utf8(codes: Any) -> bool:
    buffers = [None, *map(pa.py_buffer, (np.array([0, len(codes)]), codes))]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def whole_records(grid: Grid, data: bytearray, end: int) -> tuple[Any, Any]:
    """The bytes up to the last line feed outside quotes, and where their quotes are."""
    codes = np.frombuffer(data, np.uint8, end)
    has_quotes = bool(grid.quote) and grid.quote.encode() in data
    quotes = np.flatnonzero(has_quotes and codes == ord(grid.quote))
    if len(quotes) % 2 == 0:
        return codes, quotes
    feeds = np.flatnonzero(codes == LF)
    end = feeds[np.searchsorted(quotes, feeds) % 2 == 0].max(initial=-1) + 1
    return codes[:end], quotes[quotes < end]


def columns_of_text(split: Split, grid: Grid, lines: str) -> list[pa.Array] | None:
    data = bytearray(lines, "utf-8")
    found = columns_of_bytes(split, grid, data, len(data))
    return found.columns if found and found.size == len(data) else None


def columns_of_bytes(
    split: Split, grid: Grid, data: bytearray, stop: int
) -> GridColumns | None:
    if not (found := split(grid, data, data.rfind(b"\n", 0, stop) + 1)):
        return None
    if not is_utf8(np.frombuffer(data, np.uint8, found.size)):
        return None
    columns = list(map(trimmed_or_null, found.columns))
    if has_empty_row(columns) and grid.has_blank_line(data[: found.size].decode()):
        return None
    return found._replace(columns=columns)


def lane_of(name: str, split: Split) -> GridLane:
    of_text, of_bytes = partial(columns_of_text, split), partial(
        columns_of_bytes, split
    )
    return GridLane(name, of_text, BLOCK_SIZE, of_bytes)


def split_by_arrow(grid: Grid, data: bytearray, end: int) -> GridColumns | None:
    codes, quotes = whole_records(grid, data, end)
    if not len(codes) or data.startswith(BOM_UTF8):
        return None
    if not has_regular_quotes(grid, codes, quotes):
        return None
    if CR in data and not has_regular_returns(codes, quotes):
        return None
    if not (columns := parsed_columns(grid, codes, len(quotes) > 0)):
        return None
    lines = np.count_nonzero(codes == LF) if len(quotes) else len(columns[0])
    return GridColumns(columns, len(codes), int(lines))


def has_empty_row(columns: list[pa.Array]) -> bool:
    if not all(column.null_count for column in columns):
        return False
    return bool(reduce(pc.or_, map(pc.is_valid, columns)).false_count)


def parsed_columns(grid: Grid, codes: Any, has_quotes: bool) -> list[pa.Array] | None:
    names = list(map(str, range(grid.width)))
    wanted = {names[at]: pa.string() for at in grid.places.values()}
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(codes)),
            csv.ReadOptions(
                use_threads=False, block_size=len(codes), column_names=names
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
    return [rows[names[at]] for at in grid.places.values()]


def may_need_trimming(found: TextBytes) -> bool:
    """Whether a text begins or ends with a space, a control character or no ASCII."""
    codes = found.own.view(np.int8)
    if codes.min(initial=SPACE + 1) > SPACE:
        return False
    # For an empty text, this finds the edges of its neighbours.
    edges = found.starts, found.ends - 1
    return any(codes.take(places, mode="clip").min() <= SPACE for places in edges)


def trimmed_or_null(texts: pa.Array) -> pa.Array:
    if may_need_trimming(found := TextBytes(texts)):
        found = TextBytes(texts := pc.utf8_trim(texts, SPACES))
    is_filled = found.starts != found.ends
    if is_filled.all():
        return texts
    validity = pa.py_buffer(np.packbits(is_filled, bitorder="little"))
    buffers = [validity, *texts.buffers()[1:]]
    return pa.Array.from_buffers(texts.type, len(texts), buffers)


ARROW_GRIDS = lane_of("arrow", split_by_arrow)
