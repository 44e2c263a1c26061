"""Raw Arrow columns to typed ones: by casts where they serve, else by the runtime."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.conversion.numbers import Digits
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
from .casts import cast, with_whitespace, without_blanks, without_spare_zeros
from .storage import (
    TEXT,
    notice,
    roomy_type_index,
    storage_types,
    stored,
    with_room_for_sums,
)

ColumnKey = tuple[str, ...]
SMALLEST_PART = 256


class DistinctTexts:
    """A column's different values, which are all that Python needs to see."""

    def __init__(self, texts: pa.Array) -> None:
        encoded = texts.dictionary_encode(null_encoding="encode")
        self.texts: list[str | None] = encoded.dictionary.to_pylist()
        self.rows = encoded.indices

    def spread(self, faults: Sequence[ValueFault]) -> list[ValueFault]:
        if not faults:
            return []
        errors, rows = dict(faults), self.rows.to_numpy()
        faulty = np.flatnonzero(np.isin(rows, list(errors))).tolist()
        return [ValueFault(row, errors[rows[row]]) for row in faulty]


def is_spelled(texts: pa.Array, spelling: str) -> bool:
    return not pc.match_substring_regex(texts, f"^(?:{spelling})?$").false_count


class Converter:
    """Converts columns of texts, and remembers how far each had to be widened.

    It tries the decimal kernel, then Arrow's casts, then the runtime's parsers, which
    alone find faults. A column's type only moves on through its `storage_types`, so no
    value is rounded. In `orders`, a quantity beyond int32 makes its column int64.
    """

    def __init__(self, has_kernels: Callable[[], bool] = lambda: False) -> None:
        """`has_kernels` tells whether the scanner has loaded them: that is slow."""
        self.has_kernels = has_kernels
        # For each widened column, the index of its type among its storage types.
        self.rungs: dict[ColumnKey, int] = {}
        self.notices: dict[ColumnKey, str | None] = {}
        # Set by a reader that cannot start again with wider types.
        self.leaves_room = False

    def convert(
        self, raw: pa.Array, conversion: AnyConversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        if isinstance(conversion, PlainConversion):
            conversion = Conversion(**conversion._asdict())
        assert isinstance(conversion, Conversion)
        if conversion.is_position:
            return raw, []
        # A cast to the type of decimal(p,s) checks as much as its one step does.
        if list(map(type, conversion.steps)) == [Digits] and not conversion.spelling:
            texts = filled(without_blanks(raw), conversion)
            if (values := cast(texts, storage_types(conversion)[0])) is not None:
                return values, []
        if self.leaves_room and (type_index := roomy_type_index(conversion)):
            self.rungs.setdefault(column, type_index)
        faults: list[ValueFault] = []
        if conversion.steps or (
            conversion.spelling and not is_spelled(raw, conversion.spelling)
        ):
            distinct = DistinctTexts(raw)
            lexical, faults = lexical_all(distinct.texts, conversion)
            raw = pa.array(lexical, TEXT).take(distinct.rows)
            faults = distinct.spread(faults)
        elif conversion.kind is STRING:
            raw = with_whitespace(raw, conversion.whitespace)
        if conversion.is_list:
            return self.lists(raw, conversion, column, faults)
        if conversion.kind is STRING:
            return filled(raw, conversion), faults
        values, more = self.typed(raw, conversion, column)
        values = with_room_for_sums(values, conversion)
        return values, sorted(faults + more, key=lambda fault: fault.row)

    def lists(
        self,
        raw: pa.Array,
        conversion: Conversion,
        column: ColumnKey,
        faults: list[ValueFault],
    ) -> tuple[pa.Array, list[ValueFault]]:
        texts = pc.ascii_trim_whitespace(filled(raw, conversion))
        split = pc.ascii_split_whitespace(without_blanks(texts))  # "" would be [""]
        items, more = split.values, list[ValueFault]()
        if conversion.kind is not STRING:
            items, more = self.typed(items, conversion._replace(default=None), column)
            items = with_room_for_sums(items, conversion)
        owners = pc.list_parent_indices(split)
        faults += [ValueFault(owners[row].as_py(), error) for row, error in more]
        lists = pa.ListArray.from_arrays(split.offsets, items, mask=texts.is_null())
        return lists, faults

    def typed(
        self, texts: pa.Array, conversion: Conversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        type_ = storage_types(conversion)[self.rungs.get(column, 0)]
        is_wide = conversion.kind.name == "integer" and pa.types.is_decimal(type_)
        if is_wide and pc.match_substring(texts, ".").true_count:  # a cast takes 5.0
            return self.exactly(
                filled(without_blanks(texts), conversion), conversion, column
            )
        if len(texts) < SMALLEST_PART or not self.has_kernels():
            return self.by_casts(texts, type_, conversion, column)
        from .decimal_kernel import plain_decimals  # only loads that scan pay for this

        if not (plain := plain_decimals(filled(texts, conversion), type_)):
            return self.by_casts(texts, type_, conversion, column)
        values, is_unread = plain
        if is_unread.true_count > len(texts) // 2:
            return self.by_casts(texts, type_, conversion, column)
        if not is_unread.true_count:
            return values, []
        rest, faults = self.by_casts(texts.filter(is_unread), type_, conversion, column)
        if rest.type != type_:
            return self.typed(texts, conversion, column)
        rows = pc.indices_nonzero(is_unread)
        faults = [ValueFault(rows[row].as_py(), error) for row, error in faults]
        return pc.replace_with_mask(values, is_unread, rest), faults

    def by_casts(
        self,
        texts: pa.Array,
        type_: pa.DataType,
        conversion: Conversion,
        column: ColumnKey,
    ) -> tuple[pa.Array, list[ValueFault]]:
        if (values := cast(filled(texts, conversion), type_)) is not None:
            return values, []
        texts = filled(without_blanks(texts), conversion)
        plain = without_spare_zeros(texts) if pa.types.is_timestamp(type_) else texts
        if (values := cast(plain, type_)) is not None:
            return values, []
        # In parts, so that one odd value sends only its neighbours through Python.
        parts, faults = [], []
        cuts = range(SMALLEST_PART, len(texts), SMALLEST_PART + len(texts) // 32)
        for start, stop in pairwise([0, *cuts, len(texts)]):
            if (values := cast(plain[start:stop], type_)) is None:
                values, found = self.exactly(texts[start:stop], conversion, column)
                faults += [ValueFault(start + row, error) for row, error in found]
            if values.type != type_:
                return self.typed(texts, conversion, column)
            parts.append(values)
        return pa.concat_arrays(parts), faults

    def exactly(
        self, texts: pa.Array, conversion: Conversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        """Converts by the runtime's parsers, widening the column until all values fit."""
        types, type_index = storage_types(conversion), self.rungs.get(column, 0)
        distinct = DistinctTexts(texts)
        read, faults = convert_all(distinct.texts, PlainConversion(conversion.kind))
        out_of_range = [
            fault.row for fault in faults if isinstance(fault.error, OutOfRange)
        ]
        faults = distinct.spread(
            [f for f in faults if not isinstance(f.error, OutOfRange)]
        )
        while types[type_index] != TEXT:
            if (
                not out_of_range
                and (values := stored(read, types[type_index])) is not None
            ):
                return values.take(distinct.rows), faults
            culprit = (
                out_of_range[0]
                if out_of_range
                else first_misfit(read, types[type_index])
            )
            type_index = self.rungs[column] = type_index + 1
            text = distinct.texts[culprit] or ""
            self.notices[column] = notice(
                ".".join(column), conversion, types[type_index], text
            )
        return texts, faults


def filled(texts: pa.Array, conversion: Conversion) -> pa.Array:
    if conversion.default is None or not texts.null_count:
        return texts
    return texts.fill_null(conversion.default)


def first_misfit(values: Sequence[Any], type_: pa.DataType) -> int:
    return next(n for n, value in enumerate(values) if stored([value], type_) is None)
