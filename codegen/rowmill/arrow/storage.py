"""The Arrow types that a column may be stored as, from the narrowest to its exact text."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ..runtime.conversion import value_types
from ..runtime.conversion.numbers import Digits
from ..runtime.conversion.values import Conversion
from ..runtime.conversion.zones import Zone
from ..runtime.outputs.cells import spell_decimal

TEXT = pa.string()
INTEGERS = {8: pa.int8(), 16: pa.int16(), 32: pa.int32(), 64: pa.int64()}
# Arrow multiplies two decimals, or one and an int64, only if they have about 18 digits
# each, and adds only below 38. DuckDB keeps such a product in 18 digits, so spare decimal
# places make it overflow, while Polars rounds it to the places of its factors. So a column
# gets four places while its values are small enough for any product, and else few.
SMALL_DECIMAL = pa.decimal128(9, 4)
COMPUTABLE_DECIMALS = [
    *(pa.decimal128(18, scale) for scale in (2, 4, 6, 8)),
    *(pa.decimal128(19, scale) for scale in (12, 16)),
    pa.decimal128(28, 6),
    pa.decimal128(37, 18),
]
LARGEST_DECIMALS = [
    pa.decimal128(*digits) for digits in ((38, 18), (37, 30), (38, 30), (38, 6))
]
TIMESTAMPS = [
    pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")
]
STORAGE_TYPES = {
    "double": [pa.float64()],
    "boolean": [pa.bool_()],
    "date": [pa.date32()],
    "time": [pa.time64("us")],
    "datetime": TIMESTAMPS,
    "binary": [pa.binary()],
    "attributes": [pa.map_(TEXT, TEXT)],
}


def storage_types(conversion: Conversion) -> list[pa.DataType]:
    """The types that a column may have. It gets the first that holds all its values."""
    if conversion.kind is value_types.INTEGER:
        own = [INTEGERS[conversion.bits]] if conversion.bits < 64 else []
        return [*own, pa.int64(), pa.decimal128(38, 0), TEXT]
    if conversion.kind is value_types.DECIMAL:
        finer = finer_decimals(conversion)
        return [*usual_decimals(conversion), *finer, *LARGEST_DECIMALS, TEXT]
    if conversion.kind.name == "datetime" and any(
        isinstance(s, Zone) for s in conversion.steps
    ):
        return [*(type_ for type_ in TIMESTAMPS if type_.tz), TEXT]
    return [*STORAGE_TYPES.get(conversion.kind.name, []), TEXT]


def usual_decimals(conversion: Conversion) -> list[pa.DataType]:
    """The types that a decimal column may get without a notice."""
    open_types = [SMALL_DECIMAL, *COMPUTABLE_DECIMALS, LARGEST_DECIMALS[0]]
    if not conversion.digits:
        return open_types
    precision, scale = conversion.digits
    if precision < 38 or any(isinstance(step, Digits) for step in conversion.steps):
        return [pa.decimal128(precision, scale)]
    # Only the places are known. An inferred column keeps them, to be spelled as it was.
    if conversion.spelling or scale <= SMALL_DECIMAL.scale:
        return [pa.decimal128(digits, scale) for digits in (18, 28, 38)]
    return [*open_types, pa.decimal128(precision, scale)]


def finer_decimals(conversion: Conversion) -> list[pa.DataType]:
    """For a later value with more than PLACES. All are padded alike, so by few places."""
    if not (conversion.spelling and conversion.digits):
        return []
    return [pa.decimal128(18, scale) for scale in range(conversion.digits[1] + 1, 10)]


def roomy_type_index(conversion: Conversion) -> int:
    """Which of its storage types a column starts with, if that cannot change later."""
    is_decimal = conversion.kind is value_types.DECIMAL
    return len(usual_decimals(conversion)) - 1 if is_decimal else 0


def with_room_for_sums(values: pa.Array, conversion: Conversion) -> pa.Array:
    """Small decimals are declared with 18 digits, since a total may keep their type."""
    if values.type == SMALL_DECIMAL and conversion.digits != (9, 4):
        return values.view(pa.decimal128(18, SMALL_DECIMAL.scale))
    return values


def stored(values: Sequence[Any], type_: pa.DataType) -> pa.Array | None:
    """These Python values as that type, or None if it would change one."""
    try:
        if pa.types.is_decimal(type_):
            texts = [None if v is None else spell_decimal(Decimal(v)) for v in values]
            Digits(type_.precision, type_.scale).each(list(filter(None, texts)))
            return pa.array(texts, TEXT).cast(type_)
        if pa.types.is_timestamp(type_):
            ticks = [None if v is None else ticks_of(v, type_) for v in values]
            return pa.array(ticks, pa.int64()).cast(type_)
        if pa.types.is_time(type_) and any(v and v.tzinfo for v in values):
            return None
        return pa.array(values, type_)
    except (ValueError, OverflowError):
        return None


def ticks_of(moment: datetime, type_: pa.DataType) -> int:
    finer, extra = getattr(moment, "finer", ""), 3 if type_.unit == "ns" else 0
    if len(finer) > extra or (moment.tzinfo is None) != (type_.tz is None):
        raise ValueError
    if moment.tzinfo:
        moment.astimezone(UTC)  # overflows where readers of the table would
    epoch = datetime(1970, 1, 1, tzinfo=moment.tzinfo and UTC)
    ticks: int = (moment - epoch) // timedelta(microseconds=1) * 10**extra
    return ticks + int(finer.ljust(extra, "0") or 0)


def notice(
    column: str, conversion: Conversion, type_: pa.DataType, value: str
) -> str | None:
    """Why a column is not stored as its schema says, and how to pin it."""
    if type_ == storage_types(conversion)[0] or type_ == TIMESTAMPS[1]:
        return None
    if conversion.kind is value_types.DECIMAL and type_ in usual_decimals(conversion):
        return None
    name = "its exact text" if type_ == TEXT else str(type_)
    pin = {
        "integer": 'TYPE="decimal(38,0)" or TYPE="string"',
        "decimal": 'TYPE="decimal(p,s)", TYPE="double" or TYPE="string"',
        "datetime": 'ZONE (for values without a zone) or TYPE="string"',
    }.get(conversion.kind.name, 'TYPE="string"')
    return f"{column} is stored as {name}, to hold {value!r:.60}; {pin} would pin it"
