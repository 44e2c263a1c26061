"""What a database would refuse at the end of a load, found as early as it can be."""

import os
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.errors import DestinationError
from .dialects import Dialect

# PostgreSQL moves a longer value out of its row, so none takes more of the row than this.
_MOST_BYTES_IN_ROW = 24


def check_column_count(dialect: Dialect, table: str, count: int) -> None:
    if dialect.most_columns and count > dialect.most_columns:
        raise DestinationError(
            f"the table {table} would have {count:,} columns, and {dialect.title}"
            f" takes at most {dialect.most_columns:,}: choose fewer in a descriptor,"
            " or load into DuckDB or Parquet"
        )


def doubtful_row(dialect: Dialect, batch: pa.RecordBatch) -> tuple[int, pa.RecordBatch]:
    """The widest row with its estimated size, which is 0 if it surely fits."""
    limit = dialect.longest_row
    if not (limit and len(batch)) or batch.num_columns * _MOST_BYTES_IN_ROW < limit:
        return 0, batch
    sizes = reduce(pc.add, map(_bytes_in_row, batch.columns))
    widest = pc.max(sizes).as_py()
    row = batch.slice(pc.index(sizes, widest).as_py(), 1)
    # Half the limit, since the estimate leaves out the row's header and padding.
    return widest if widest > limit // 2 else 0, row


def _bytes_in_row(values: pa.Array) -> pa.Array:
    """An estimate for each value."""
    if pa.types.is_string(values.type) or pa.types.is_binary(values.type):
        with_header = pc.add(pc.binary_length(values), 1).fill_null(0)
        return pc.min_element_wise(with_header, _MOST_BYTES_IN_ROW)
    is_nested = pa.types.is_nested(values.type)
    size = _MOST_BYTES_IN_ROW if is_nested else max(values.type.bit_width // 8, 1)
    return pc.if_else(values.is_valid(), size, 0)


def check_writable(path: str) -> None:
    """A database's journal is made beside it, so its folder must be writable too."""
    folder = os.path.dirname(os.path.realpath(path))
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise DestinationError(f"cannot write {path}: {folder} is not a folder")
    for each in filter(os.path.exists, (path, folder)):
        if not os.access(each, os.W_OK):
            raise DestinationError(f"cannot write {path}: {each} is read-only")
