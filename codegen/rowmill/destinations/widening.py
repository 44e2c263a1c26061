"""The type that a stored column takes when an append has values that it cannot hold."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from .fitting import item_type, recast, with_items
from .spool import SpooledTable

# Arrow multiplies decimals of 18 digits, and adds those of up to 37.
_PRECISIONS = (18, 28, 37, 38)


def holds(data_type: pa.DataType, columns: Iterable[pa.Array]) -> bool:
    """Whether every value is the same in that type."""
    try:
        for values in columns:
            recast(values, data_type)
    except pa.ArrowInvalid:
        return False
    return True


def wide_enough(
    stored: pa.Field,
    source: SpooledTable,
    name: str,
    holds_stored: Callable[[pa.DataType], bool],
) -> pa.Field:
    """The stored field, or a wider one if only that holds the source's column too.

    `holds_stored` says whether a type holds the values that are already there.
    """
    own = source.schema.field(name).type
    ours, theirs = item_type(own), item_type(stored.type)
    if ours == theirs or with_items(own, theirs) != stored.type:
        return stored
    for item in _candidates(theirs, ours):
        data_type = with_items(own, item)
        new_values = (batch[name] for batch in source.batches())
        if holds(data_type, new_values) and (item == theirs or holds_stored(data_type)):
            return stored.with_type(data_type)
    return stored


def _candidates(stored: pa.DataType, own: pa.DataType) -> Iterator[pa.DataType]:
    """The stored type comes first, since most appends need no other."""
    both = stored, own
    if all(map(pa.types.is_timestamp, both)):
        if stored.tz == own.tz and own.unit == "ns":
            yield from both
    elif all(map(pa.types.is_integer, both)):
        yield from both
    elif all(
        pa.types.is_integer(data_type) or pa.types.is_decimal(data_type)
        for data_type in both
    ):
        scales = {getattr(data_type, "scale", 0) for data_type in both}
        if pa.types.is_decimal(stored) or scales == {0}:
            yield stored
        # A column gives up decimal places only where no precision has room for them.
        for scale in sorted(scales, reverse=True):
            least = max(scale, getattr(stored, "precision", 0))
            yield from (pa.decimal128(p, scale) for p in _PRECISIONS if p >= least)
