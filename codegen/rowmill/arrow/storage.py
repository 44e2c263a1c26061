"""The Arrow types that a column may be stored as, from the narrowest to its exact text."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ..runtime.conversion import kinds
from ..runtime.conversion.steps import Digits, Zone
from ..runtime.conversion.values import Form
from ..runtime.outputs.cells import spell_decimal

TEXT = pa.string()
INTEGERS = {8: pa.int8(), 16: pa.int16(), 32: pa.int32(), 64: pa.int64()}
DECIMALS = [pa.decimal128(38, scale) for scale in (18, 30, 6)]
TIMESTAMPS = [
    pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")
]
LADDERS = {
    "double": [pa.float64()],
    "boolean": [pa.bool_()],
    "date": [pa.date32()],
    "time": [pa.time64("us")],
    "datetime": TIMESTAMPS,
    "binary": [pa.binary()],
    "attributes": [pa.map_(TEXT, TEXT)],
}


def ladder(form: Form) -> list[pa.DataType]:
    """A column gets the first of these that holds all its values."""
    if form.kind is kinds.INTEGER:
        own = [INTEGERS[form.bits]] if form.bits < 64 else []
        return [*own, pa.int64(), pa.decimal128(38, 0), TEXT]
    if form.kind is kinds.DECIMAL:
        own = [pa.decimal128(*form.digits)] if form.digits else []
        return [*own, *DECIMALS, TEXT]
    if form.kind.name == "datetime" and any(isinstance(s, Zone) for s in form.steps):
        return [*(type_ for type_ in TIMESTAMPS if type_.tz), TEXT]
    return [*LADDERS.get(form.kind.name, []), TEXT]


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


def notice(column: str, form: Form, type_: pa.DataType, value: str) -> str | None:
    """Why a column is not stored as its schema says, and how to pin it."""
    if type_ == ladder(form)[0] or type_ == TIMESTAMPS[1]:
        return None
    name = "its exact text" if type_ == TEXT else str(type_)
    pin = {
        "integer": 'TYPE="decimal(38,0)" or TYPE="string"',
        "decimal": 'TYPE="decimal(p,s)", TYPE="double" or TYPE="string"',
        "datetime": 'ZONE (for values without a zone) or TYPE="string"',
    }.get(form.kind.name, 'TYPE="string"')
    return f"{column} is stored as {name}, to hold {value!r:.60}; {pin} would pin it"
