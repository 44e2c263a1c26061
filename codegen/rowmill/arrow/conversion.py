"""Raw Arrow columns to typed ones: by casts where they serve, else by the runtime."""

import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.conversion.numbers import Digits
from ..runtime.conversion.values import (
    STRING,
    Conversion,
    OutOfRange,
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
    """Remembers how far each column had to be widened."""

    def __init__(self) -> None:
        self.rungs: dict[ColumnKey, int] = {}
        self.notices: dict[ColumnKey, str | None] = {}
        # Set by a reader that cannot start again with wider types.
        self.leaves_room = False

    def convert(
        self, raw: pa.Array, form: Conversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        if form.is_position:
            return raw, []
        # A cast to the type of decimal(p,s) checks as much as its one step does.
        if list(map(type, form.steps)) == [Digits] and not form.spelling:
            texts = filled(without_blanks(raw), form)
            if (values := cast(texts, storage_types(form)[0])) is not None:
                return values, []
        if self.leaves_room and (rung := roomy_type_index(form)):
            self.rungs.setdefault(column, rung)
        faults: list[ValueFault] = []
        if form.steps or (form.spelling and not is_spelled(raw, form.spelling)):
            distinct = DistinctTexts(raw)
            lexical, faults = lexical_all(distinct.texts, form)
            raw = pa.array(lexical, TEXT).take(distinct.rows)
            faults = distinct.spread(faults)
        elif form.kind is STRING:
            raw = with_whitespace(raw, form.whitespace)
        if form.is_list:
            return self.lists(raw, form, column, faults)
        if form.kind is STRING:
            return filled(raw, form), faults
        values, more = self.typed(raw, form, column)
        values = with_room_for_sums(values, form)
        return values, sorted(faults + more, key=lambda fault: fault.row)

    def lists(
        self,
        raw: pa.Array,
        form: Conversion,
        column: ColumnKey,
        faults: list[ValueFault],
    ) -> tuple[pa.Array, list[ValueFault]]:
        texts = pc.ascii_trim_whitespace(filled(raw, form))
        split = pc.ascii_split_whitespace(without_blanks(texts))  # "" would be [""]
        items, more = split.values, list[ValueFault]()
        if form.kind is not STRING:
            items, more = self.typed(items, form._replace(default=None), column)
            items = with_room_for_sums(items, form)
        owners = pc.list_parent_indices(split)
        faults += [ValueFault(owners[row].as_py(), error) for row, error in more]
        lists = pa.ListArray.from_arrays(split.offsets, items, mask=texts.is_null())
        return lists, faults

    def typed(
        self, texts: pa.Array, form: Conversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        type_ = storage_types(form)[self.rungs.get(column, 0)]
        is_wide = form.kind.name == "integer" and pa.types.is_decimal(type_)
        if is_wide and pc.match_substring(texts, ".").true_count:  # a cast takes 5.0
            return self.exactly(filled(without_blanks(texts), form), form, column)
        # Kernels are not worth their start-up, unless the scanner has paid for it.
        if "rowmill.scanner.lane" not in sys.modules or len(texts) < SMALLEST_PART:
            return self.by_casts(texts, type_, form, column)
        from .value_kernels import read_plain

        plain = read_plain(filled(texts, form), type_)
        if plain is None or (count := plain.others.true_count) > len(texts) // 2:
            return self.by_casts(texts, type_, form, column)
        if not count:
            return plain.values, []
        values, faults = self.by_casts(texts.filter(plain.others), type_, form, column)
        if values.type != type_:
            return self.typed(texts, form, column)
        rows = pc.indices_nonzero(plain.others)
        faults = [ValueFault(rows[row].as_py(), error) for row, error in faults]
        return pc.replace_with_mask(plain.values, plain.others, values), faults

    def by_casts(
        self, texts: pa.Array, type_: pa.DataType, form: Conversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        if (values := cast(filled(texts, form), type_)) is not None:
            return values, []
        texts = filled(without_blanks(texts), form)
        plain = without_spare_zeros(texts) if pa.types.is_timestamp(type_) else texts
        if (values := cast(plain, type_)) is not None:
            return values, []
        # In parts, so that one odd value sends only its neighbours through Python.
        parts, faults = [], []
        cuts = range(SMALLEST_PART, len(texts), SMALLEST_PART + len(texts) // 32)
        for start, stop in pairwise([0, *cuts, len(texts)]):
            if (values := cast(plain[start:stop], type_)) is None:
                values, found = self.exactly(texts[start:stop], form, column)
                faults += [ValueFault(start + row, error) for row, error in found]
            if values.type != type_:
                return self.typed(texts, form, column)
            parts.append(values)
        return pa.concat_arrays(parts), faults

    def exactly(
        self, texts: pa.Array, form: Conversion, column: ColumnKey
    ) -> tuple[pa.Array, list[ValueFault]]:
        """By the runtime's converters, widening the column until all values fit."""
        types, rung = storage_types(form), self.rungs.get(column, 0)
        distinct = DistinctTexts(texts)
        read, faults = convert_all(distinct.texts, Conversion(form.kind))
        unfit = [fault.row for fault in faults if isinstance(fault.error, OutOfRange)]
        faults = distinct.spread(
            [f for f in faults if not isinstance(f.error, OutOfRange)]
        )
        while types[rung] != TEXT:
            if not unfit and (values := stored(read, types[rung])) is not None:
                return values.take(distinct.rows), faults
            culprit = unfit[0] if unfit else first_misfit(read, types[rung])
            rung = self.rungs[column] = rung + 1
            text = distinct.texts[culprit] or ""
            self.notices[column] = notice(".".join(column), form, types[rung], text)
        return texts, faults


def filled(texts: pa.Array, form: Conversion) -> pa.Array:
    if form.default is None or not texts.null_count:
        return texts
    return texts.fill_null(form.default)


def first_misfit(values: Sequence[Any], type_: pa.DataType) -> int:
    return next(n for n, value in enumerate(values) if stored([value], type_) is None)
