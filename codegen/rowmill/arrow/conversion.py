"""Raw Arrow columns to typed ones: by casts where they serve, else by the runtime."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.conversion.numbers import Digits, Separators
from ..runtime.conversion.values import (
    STRING,
    AnyConversion,
    Conversion,
    OutOfRange,
    PlainConversion,
    ValueFault,
    convert_all,
    lexical_all,
)
from .casts import TextBytes, cast, with_whitespace, without_blanks, without_spare_zeros
from .storage import (
    TEXT,
    notice,
    roomy_type_index,
    storage_types,
    stored,
    with_room_for_sums,
)

ColumnKey = tuple[str, ...]
Converted = tuple[pa.Array, list[ValueFault]]
SMALLEST_PART = 256


class DistinctTexts:
    """A column's different values, which are all that Python needs to see."""

    def __init__(self, texts: pa.Array) -> None:
        encoded = texts.dictionary_encode(null_encoding="encode")
        self.texts: list[str | None] = encoded.dictionary.to_pylist()
        self.places = encoded.indices.to_numpy()


def faults_by_row(errors: Mapping[int, ValueError], places: Any) -> list[ValueFault]:
    """From the errors of distinct texts, and each row's place among those texts."""
    faulty = np.flatnonzero(np.isin(places, list(errors))).tolist() if errors else []
    return [ValueFault(row, errors[places[row]]) for row in faulty]


def is_spelled(texts: pa.Array, spelling: str) -> bool:
    """One match of them all is far quicker than one of each. No spelling takes a NUL."""
    if not spelling:
        return True
    texts, each = texts.drop_null(), f"(?:{spelling})?"
    if not TextBytes(texts).own.all():
        return False
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\0")
    return not pc.match_substring_regex(joined, rf"^{each}(?:\x00{each})*$").false_count


def without_separators(texts: pa.Array, conversion: Conversion) -> pa.Array | None:
    """The texts after DECIMAL and THOUSANDS, if that is the one step and all are usual."""
    step = conversion.steps[0] if len(conversion.steps) == 1 else None
    if not isinstance(step, Separators):
        return None
    if not (is_spelled(texts, step.usual) and is_spelled(texts, conversion.spelling)):
        return None
    for gap in step.gaps:
        texts = pc.replace_substring(texts, gap, "")
    return pc.replace_substring(texts, step.decimal, ".")


class Converter:
    """Converts columns of texts, and remembers how far each had to be widened.

    It tries the kernels for numbers, then Arrow's casts, then the runtime's parsers, which
    alone find faults. A column's type only moves on through its `storage_types`, so no
    value is rounded. In `orders`, a quantity beyond int32 makes its column int64.
    """

    def __init__(self, has_kernels: Callable[[], bool] = lambda: False) -> None:
        """`has_kernels` tells whether the scanner has loaded them: that is slow."""
        self.has_kernels = has_kernels
        # For each widened column, the index of its type among its storage types.
        self.type_indexes: dict[ColumnKey, int] = {}
        self.notices: dict[ColumnKey, str | None] = {}
        # Set by a reader that cannot start again with wider types.
        self.leaves_room = False

    def convert(
        self, raw: pa.Array, conversion: AnyConversion, column: ColumnKey
    ) -> Converted:
        if isinstance(conversion, PlainConversion):
            conversion = Conversion(**conversion._asdict())
        assert isinstance(conversion, Conversion)
        return ColumnConverter(self, conversion, column).convert(raw)


class ColumnConverter:
    """The Converter's work on one column of one batch."""

    def __init__(
        self, owner: Converter, conversion: Conversion, key: ColumnKey
    ) -> None:
        self.owner = owner
        self.conversion = conversion
        self.key = key
        self.types = storage_types(conversion)

    @property
    def type(self) -> pa.DataType:
        return self.types[self.owner.type_indexes.get(self.key, 0)]

    def filled(self, texts: pa.Array) -> pa.Array:
        if self.conversion.default is None or not texts.null_count:
            return texts
        return texts.fill_null(self.conversion.default)

    def convert(self, raw: pa.Array) -> Converted:
        conversion = self.conversion
        steps, spelling = conversion.steps, conversion.spelling
        # A cast to the type of decimal(p,s) checks as much as its one step does.
        if list(map(type, steps)) == [Digits] and not spelling:
            values = cast(self.filled(without_blanks(raw)), self.types[0])
            if values is not None:
                return values, []
        if self.owner.leaves_room and (type_index := roomy_type_index(conversion)):
            self.owner.type_indexes.setdefault(self.key, type_index)
        faults: list[ValueFault] = []
        if (plain := without_separators(raw, conversion)) is not None:
            raw = plain
        elif steps or not is_spelled(raw, spelling):
            distinct = DistinctTexts(raw)
            lexical, faults = lexical_all(distinct.texts, conversion)
            raw = pa.array(lexical, TEXT).take(distinct.places)
            faults = faults_by_row(dict(faults), distinct.places)
        elif conversion.kind is STRING:
            raw = with_whitespace(raw, conversion.whitespace)
        raw = self.filled(raw)
        values, more = self.lists(raw) if conversion.is_list else self.single(raw)
        return values, sorted(faults + more, key=lambda fault: fault.row)

    def lists(self, raw: pa.Array) -> Converted:
        split = pc.ascii_split_whitespace(without_blanks(pc.ascii_trim_whitespace(raw)))
        items, faults = self.single(split.values)
        owners = pc.list_parent_indices(split)
        lists = pa.ListArray.from_arrays(split.offsets, items, mask=raw.is_null())
        return lists, [ValueFault(owners[row].as_py(), error) for row, error in faults]

    def single(self, texts: pa.Array) -> Converted:
        if self.conversion.kind is STRING:
            return texts, []
        values, faults = self.typed(texts)
        return with_room_for_sums(values, self.conversion), faults

    def typed(self, texts: pa.Array) -> Converted:
        """Chooses the quickest way for the column's type, and starts again if it widens."""
        type_ = self.type
        kind = self.conversion.kind.name
        if type_ == TEXT or kind not in ("integer", "decimal", "double"):
            return self.by_casts(texts)
        is_wide_integer = kind == "integer" and pa.types.is_decimal(type_)
        if is_wide_integer and pc.match_substring(texts, ".").true_count:
            # A cast would take 5.0.
            return self.by_parser(self.filled(without_blanks(texts)))
        if len(texts) < SMALLEST_PART or not self.owner.has_kernels():
            return self.by_casts(texts)
        from .plain_numbers import plain_numbers  # only loads that scan pay for this

        if not (read := plain_numbers(texts, type_)):
            return self.by_casts(texts)
        values, is_unread = read
        if not is_unread.true_count:
            return values, []
        rest, faults = self.by_casts(texts.filter(is_unread))
        if self.type != type_:
            return self.typed(texts)
        rows = pc.indices_nonzero(is_unread)
        faults = [ValueFault(rows[row].as_py(), error) for row, error in faults]
        return pc.replace_with_mask(values, is_unread, rest), faults

    def by_casts(self, texts: pa.Array) -> Converted:
        type_ = self.type
        if (values := cast(texts, type_)) is not None:
            return values, []
        texts = self.filled(without_blanks(texts))
        plain = without_spare_zeros(texts) if pa.types.is_timestamp(type_) else texts
        if (values := cast(plain, type_)) is not None:
            return values, []
        # In parts, so that one odd value sends only its neighbours through Python.
        parts, faults = [], []
        cuts = range(SMALLEST_PART, len(texts), SMALLEST_PART + len(texts) // 32)
        for start, stop in pairwise([0, *cuts, len(texts)]):
            if (values := cast(plain[start:stop], type_)) is None:
                values, found = self.by_parser(texts[start:stop])
                faults += [ValueFault(start + row, error) for row, error in found]
            if self.type != type_:
                return self.typed(texts)
            parts.append(values)
        return pa.concat_arrays(parts), faults

    def by_parser(self, texts: pa.Array) -> Converted:
        """Converts by the runtime's parser, widening the column until all values fit."""
        distinct = DistinctTexts(texts)
        read, found = convert_all(distinct.texts, PlainConversion(self.conversion.kind))
        errors = {row: e for row, e in found if not isinstance(e, OutOfRange)}
        too_large = [row for row, _ in found if row not in errors]
        faults = faults_by_row(errors, distinct.places)
        while self.type != TEXT:
            if not too_large and (values := stored(read, self.type)) is not None:
                return values.take(distinct.places), faults
            culprit = too_large[0] if too_large else first_misfit(read, self.type)
            self.widen(distinct.texts[culprit] or "")
        return texts, faults

    def widen(self, culprit: str) -> None:
        owner, name = self.owner, ".".join(self.key)
        owner.type_indexes[self.key] = owner.type_indexes.get(self.key, 0) + 1
        owner.notices[self.key] = notice(name, self.conversion, self.type, culprit)


def first_misfit(values: Sequence[Any], type_: pa.DataType) -> int:
    return next(n for n, value in enumerate(values) if stored([value], type_) is None)
