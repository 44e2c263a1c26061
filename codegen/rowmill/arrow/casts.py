"""Conversion by Arrow's casts, for the columns that they read exactly as XSD does."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.conversion.values import XML_SPACE

SPACE, PLUS, DASH, NINE, COLON, LETTER_T, LETTER_Z = b" +-9:TZ"
FIRST_DAY, LAST_DAY = -719162, 2932896  # 0001-01-01 and 9999-12-31
A_DAY = 86_400_000_000  # microseconds


class TextBytes:
    """A string array's bytes, and where each value starts and ends in them."""

    def __init__(self, texts: pa.Array) -> None:
        _, offsets, data = texts.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
        self.all = np.frombuffer(data or b"", np.uint8)
        self.own = self.all[bounds[0] : bounds[-1]]
        self.starts, self.ends = bounds[:-1], bounds[1:]
        self.values = len(texts) - texts.null_count

    def drop_empty(self) -> bool:
        """Keep only values that have bytes. False if others but nulls had none."""
        is_filled = self.starts != self.ends
        count = np.count_nonzero(is_filled)
        if count < len(is_filled):
            kept = np.flatnonzero(is_filled)
            self.starts, self.ends = self.starts.take(kept), self.ends.take(kept)
        return bool(count == self.values)

    def within(self, least: int, most: int) -> bool:
        return bool(self.own.min() >= least and self.own.max() <= most)

    def at(self, places: Any) -> Any:
        return self.all.take(places)


def is_collapsed(texts: pa.Array) -> bool:
    found = TextBytes(texts)
    least = found.own.min(initial=SPACE + 1)
    if least != SPACE:
        return bool(least > SPACE)
    found.drop_empty()
    is_space = found.own == SPACE
    edges = (found.at(found.starts) == SPACE) | (found.at(found.ends - 1) == SPACE)
    return not (edges.any() or (is_space[1:] & is_space[:-1]).any())


def with_whitespace(texts: pa.Array, whitespace: str) -> pa.Array:
    if whitespace == "replace" and TextBytes(texts).own.min(initial=SPACE) < SPACE:
        return pc.replace_substring_regex(texts, r"[\t\r\n]", " ")
    if whitespace == "collapse" and not is_collapsed(texts):
        texts = pc.ascii_trim(texts, XML_SPACE)
        if not is_collapsed(texts):
            return pc.replace_substring_regex(texts, r"[ \t\r\n]{2,}|[\t\r\n]", " ")
    return texts


def without_blanks(texts: pa.Array) -> pa.Array:
    trimmed = pc.ascii_trim(texts, XML_SPACE)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def two_digits(tens: Any, units: Any) -> Any:
    return tens.astype(np.int16) * 10 + units - 11 * ord("0")


def looks_like_datetimes(found: TextBytes, has_zone: bool) -> bool:
    """Arrow would also take a space for the T, no seconds, or a zone like +0200."""
    if (found.ends - found.starts).min() < 19:
        return False
    fits = found.at(found.starts + 10) == LETTER_T
    fits &= found.at(found.starts + 16) == COLON
    if has_zone and not (is_utc := found.at(found.ends - 1) == LETTER_Z).all():
        sign, tens, units, colon = (found.at(found.ends - n) for n in (6, 5, 4, 3))
        is_near = two_digits(tens, units) < 14
        is_signed = (sign == PLUS) | (sign == DASH)
        fits &= is_utc | ((colon == COLON) & is_signed & is_near)
    return bool(fits.all())


def is_safe_to_cast(found: TextBytes, type_: pa.DataType) -> bool:
    """Whether Arrow will either read these as XSD does, or refuse them."""
    if pa.types.is_integer(type_) or pa.types.is_date(type_):
        return found.within(DASH, NINE)
    if pa.types.is_decimal(type_):
        # Beyond 38 digits, before or after scaling, Arrow's arithmetic wraps around.
        longest = (found.ends - found.starts).max()
        return found.within(PLUS, NINE) and (
            longest + type_.scale <= 38 or has_room(found, type_)
        )
    if pa.types.is_floating(type_):
        return found.within(PLUS, ord("e")) and (found.ends - found.starts).max() < 300
    if pa.types.is_boolean(type_):
        return bool(np.bitwise_and.reduce(found.own) & 0x20)  # no capital letters
    return pa.types.is_timestamp(type_) and looks_like_datetimes(found, bool(type_.tz))


def has_room(found: TextBytes, type_: pa.DataType) -> bool:
    """Whether each decimal has at most 38 digits, both as written and once scaled."""
    starts, ends = found.starts, found.ends
    points = np.append(np.flatnonzero(found.own == ord(".")) + starts[0], ends[-1])
    wholes = np.minimum(points[np.searchsorted(points, starts)], ends) - starts
    return bool((ends - starts).max() <= 38 and wholes.max() + type_.scale <= 38)


def is_as_xsd_says(values: pa.Array, texts: pa.Array, found: TextBytes) -> bool:
    """Whether a cast that succeeded has kept each value, within Python's range."""
    type_ = values.type
    if pa.types.is_floating(type_) and found.own.max() > NINE:  # an exponent, or INF
        if not pc.all(pc.is_finite(values)).as_py():
            return False
        zeros = texts.filter(pc.equal(values, 0.0))
        if len(zeros):  # none may be a number that is too small
            return not pc.match_substring_regex(zeros, "^[^eE]*[1-9]").true_count
    if pa.types.is_date(type_):
        return bool(pc.min(values).value >= FIRST_DAY)
    if pa.types.is_timestamp(type_):
        return is_within_range(values, texts, found)
    return True


def is_within_range(moments: pa.Array, texts: pa.Array, found: TextBytes) -> bool:
    centuries = two_digits(found.at(found.starts), found.at(found.starts + 1))
    if moments.type.unit == "ns":  # beyond these, Arrow's arithmetic may wrap around
        return bool(centuries.min() >= 17 and centuries.max() <= 21)
    if centuries.min() > 0 and centuries.max() < 99:
        return True
    first, last = pc.min_max(moments.view(pa.int64())).as_py().values()
    is_held = first >= FIRST_DAY * A_DAY and last < (LAST_DAY + 1) * A_DAY
    return bool(is_held and pc.min(texts).as_py() >= "0001")


def without_spare_zeros(texts: pa.Array) -> pa.Array:
    """Datetimes with no zeros after their microseconds: Arrow refuses those."""
    is_padded = pc.match_substring_regex(texts, r"^[ -~]{19}\.[0-9]{6}0+(?:$|[Z+-])")
    if not is_padded.true_count:
        return texts
    head = pc.utf8_slice_codeunits(texts, 0, 26)
    zone = pc.ascii_ltrim(pc.utf8_slice_codeunits(texts, 26), "0")
    return pc.if_else(is_padded, pc.binary_join_element_wise(head, zone, ""), texts)


def cast(texts: pa.Array, type_: pa.DataType) -> pa.Array | None:
    """The texts as that type, or None if any is unusual, invalid or too large."""
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), type_)
    found = TextBytes(texts)
    if not (found.drop_empty() and is_safe_to_cast(found, type_)):
        return None
    try:
        pc.cast(texts[:16], type_)  # refusing each of many values is slow
        values = pc.cast(texts, type_)
    except pa.ArrowInvalid:
        return None
    return values if is_as_xsd_says(values, texts, found) else None
