"""Seeded random values, made a column at a time, as they are written in XML."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SYLLABLES = "ba ce di fo gu ha in jo ka le mi no or pa qui re st ta um ver wa ex y th"
ACCENTED = ("é", "ü", "ñ", "ø", "ça")  # all within Latin-1
ESCAPED = (
    "&amp;",
    "&lt;ref&gt;",
    "&quot;so&quot;",
    "&#8212;",
    "&#x20AC;",
    "東京",
    "so.\nThen",
)


class Dice:
    def __init__(self) -> None:
        self.random = np.random.default_rng(1)
        self.issued: Counter[object] = Counter()

    def between(self, low: int, high: int, count: int) -> Any:
        return self.random.integers(low, high, count, endpoint=True)

    def next_numbers(self, series: object, count: int) -> Any:
        self.issued[series] += count
        return np.arange(self.issued[series] - count, self.issued[series])


class Values(NamedTuple):
    type: str  # as a descriptor's TYPE spells it
    draw: Callable[[Dice, int], pa.Array]


def as_text(values: Any) -> pa.Array:
    return pa.array(values).cast(pa.string())


def concatenated(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def joined_in_runs(items: pa.Array, lengths: Any, separator: str) -> pa.Array:
    offsets = pa.array(np.append(0, lengths.cumsum()), pa.int32())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items), separator)


def serial(prefix: str = "") -> Values:
    """Never the same twice, so that no two records are alike."""

    def draw(dice: Dice, count: int) -> pa.Array:
        return concatenated(prefix, as_text(100_000 + dice.next_numbers(draw, count)))

    return Values("string" if prefix else "integer", draw)


def integers(low: int, high: int) -> Values:
    return Values("integer", lambda dice, n: as_text(dice.between(low, high, n)))


def fractions(type: str, low: int, high: int, places: int) -> Values:
    def draw(dice: Dice, count: int) -> pa.Array:
        digits = as_text(dice.between(0, 10**places - 1, count))
        whole = as_text(dice.between(low, high - 1, count))
        return concatenated(whole, ".", pc.utf8_lpad(digits, places, "0"))

    return Values(type, draw)


def one_of(choices: str, type: str = "string") -> Values:
    listed = pa.array(choices.split())
    return Values(
        type, lambda dice, n: listed.take(dice.between(0, len(listed) - 1, n))
    )


def _moments(unit: str, zone: Any) -> Callable[[Dice, int], pa.Array]:
    def draw(dice: Dice, count: int) -> pa.Array:
        moments = dice.between(15 * 10**11, 18 * 10**11, count).astype("datetime64[ms]")
        return as_text(np.datetime_as_string(moments.astype(unit), timezone=zone))

    return draw


BOOLEANS = one_of("true false", "boolean")
DATES = Values("date", _moments("datetime64[D]", "naive"))
TIMESTAMPS = Values("datetime", _moments("datetime64[ms]", "UTC"))


@cache
def _vocabulary(is_escaped: bool) -> pa.Array:
    """One word in fifty is accented; if escaped, one in thirty is a reference or the like."""
    random, syllables = np.random.default_rng(2), SYLLABLES.split()
    plain = ["".join(random.choice(syllables, n)) for n in random.integers(1, 5, 5000)]
    accented = [word + accent for word in plain[:20] for accent in ACCENTED]
    return pa.array([*plain, *accented, *ESCAPED * 25 * is_escaped])


def words(fewest: int, most: int, is_escaped: bool = False) -> Values:
    def draw(dice: Dice, count: int) -> pa.Array:
        vocabulary, lengths = _vocabulary(is_escaped), dice.between(fewest, most, count)
        chosen = vocabulary.take(dice.between(0, len(vocabulary) - 1, lengths.sum()))
        return joined_in_runs(chosen, lengths, " ")

    return Values("string", draw)
