"""The spellings of `runtime.outputs.cells`, a whole Arrow column at a time.

Arrow's casts do the bulk; values that they would spell otherwise go to `cells`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.outputs.cells import (
    CSV_SPECIALS,
    spell_binary,
    spell_decimal,
    spell_double,
    spell_json,
    spell_with_zeros,
)
from ..runtime.outputs.formulas import FORMULA_PATTERN, FORMULA_SIGNS, FormulaMarker

_JSON_SPECIALS = '\\"' + "".join(map(chr, range(32)))  # the backslash is escaped first


def csv_fields(values: pa.Array, marker: FormulaMarker | None = None) -> pa.Array:
    """Nulls stay null."""
    texts = spelled(values)
    if _is_number(values.type) or pa.types.is_temporal(values.type):
        return texts
    needs_quotes = pc.equal(pc.binary_length(texts), 0)
    present = _characters_present(texts, CSV_SPECIALS + FORMULA_SIGNS)
    specials = present.rstrip(FORMULA_SIGNS)
    if marker and specials != present:
        is_formula = pc.match_substring_regex(texts, FORMULA_PATTERN)
        if is_formula.true_count:
            marker.count += is_formula.true_count
            texts = pc.if_else(is_formula, concatenated("'", texts), texts)
    if specials:
        has_special = pc.match_substring_regex(texts, f"[{specials}]")
        needs_quotes = pc.or_(needs_quotes, has_special)
    if not needs_quotes.true_count:
        return texts
    escaped = pc.replace_substring(texts, '"', '""') if '"' in specials else texts
    return pc.if_else(needs_quotes, concatenated('"', escaped, '"'), texts)


def decimals_with_zeros(values: pa.Array) -> pa.Array:
    texts = values.cast(pa.string())
    return _respelled(texts, values, pc.match_substring(texts, "E"), spell_with_zeros)


def json_values(values: pa.Array) -> pa.Array:
    texts = spelled(values)
    if pa.types.is_floating(values.type):
        texts = _respelled(texts, values, pc.invert(pc.is_finite(values)), spell_json)
    elif not (_is_number(values.type) or pa.types.is_nested(values.type)):
        for special in _characters_present(texts, _JSON_SPECIALS):
            texts = pc.replace_substring(texts, special, spell_json(special)[1:-1])
        texts = concatenated('"', texts, '"')
    return texts.fill_null("null")


def json_object_parts(
    names: Sequence[str], columns: Sequence[pa.Array]
) -> Iterator[pa.Array | str]:
    """What `concatenated` makes a JSON object of, for each row."""
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        yield f"{',' if index else '{'}{spell_json(name)}:"
        yield json_values(column)
    yield "}"


def concatenated(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def as_key(values: pa.Array) -> pa.Array:
    """As in a database, -0 is the same key as 0."""
    return pc.add(values, 0.0) if pa.types.is_floating(values.type) else values


def key_texts(columns: Sequence[pa.Array]) -> pa.Array:
    """For each row, a text that is the same just if all these values are, in any width."""
    *others, last = (spelled(as_key(values)) for values in columns)
    sizes = [pc.binary_length(texts).cast(pa.string()) for texts in others]
    return pc.binary_join_element_wise(*sizes, *others, last, " ")


def text_bytes(texts: pa.Array) -> pa.Buffer:
    """All the strings of an array, end to end."""
    if not len(texts):
        return pa.py_buffer(b"")
    _, offsets, data = texts.buffers()
    bounds = pa.Array.from_buffers(
        pa.int32(), len(texts) + 1, [None, offsets], offset=texts.offset
    )
    return data[bounds[0].as_py() : bounds[-1].as_py()]


def _is_number(data_type: pa.DataType) -> bool:
    """Booleans count: like numbers, they are never quoted."""
    types = pa.types
    tests = (types.is_integer, types.is_decimal, types.is_floating, types.is_boolean)
    return any(test(data_type) for test in tests)


def _characters_present(texts: pa.Array, characters: str) -> str:
    others = bytes(set(range(256)) - set(characters.encode()))
    found = text_bytes(texts).to_pybytes().translate(None, others)
    return "".join(character for character in characters if ord(character) in found)


def spelled(values: pa.Array) -> pa.Array:
    data_type = values.type
    if pa.types.is_struct(data_type):
        return concatenated(*json_object_parts(data_type.names, values.flatten()))
    if pa.types.is_nested(data_type):
        return _spelled_collections(values)
    if pa.types.is_binary(data_type):
        blobs = values.to_pylist()
        texts = [None if blob is None else spell_binary(blob) for blob in blobs]
        return pa.array(texts, pa.string())
    if pa.types.is_decimal(data_type):
        return _spelled_decimals(values)
    if pa.types.is_floating(data_type):
        return _spelled_doubles(values)
    if pa.types.is_timestamp(data_type):
        return _spelled_timestamps(values)
    if pa.types.is_time(data_type):
        return pc.replace_substring(values.cast(pa.string()), ".000000", "")
    return values.cast(pa.string())


def _spelled_collections(values: pa.Array) -> pa.Array:
    offsets = values.offsets
    start, end = offsets[0], offsets[-1]
    items = values.values[start.as_py() : end.as_py()]
    if pa.types.is_map(values.type):
        brackets = "{}"
        keys, items = items.flatten()
        texts = concatenated(json_values(keys), ":", json_values(items))
    else:
        brackets = "[]"
        texts = json_values(items)
    lists = pa.ListArray.from_arrays(
        pc.subtract(offsets, start), texts, mask=values.is_null()
    )
    return concatenated(brackets[0], pc.binary_join(lists, ","), brackets[1])


def _spelled_decimals(values: pa.Array) -> pa.Array:
    texts = values.cast(pa.string())
    if values.type.scale > 0:
        texts = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    if not _characters_present(texts, "E"):
        return texts
    texts = pc.if_else(pc.starts_with(texts, "0E"), "0", texts)
    return _respelled(texts, values, pc.match_substring(texts, "E"), spell_decimal)


def _spelled_doubles(values: pa.Array) -> pa.Array:
    texts = values.cast(pa.string())
    is_whole = pc.equal(pc.floor(values), values)
    if is_whole.true_count:
        texts = pc.if_else(is_whole, concatenated(texts, ".0"), texts)
    # Between these bounds neither Arrow nor Python uses an exponent.
    size = pc.abs(values)
    is_plain = pc.and_(pc.greater_equal(size, 1e-4), pc.less(size, 1e10))
    is_odd = pc.invert(pc.or_(is_plain, pc.equal(size, 0.0)))
    return _respelled(texts, values, is_odd, spell_double)


def _spelled_timestamps(values: pa.Array) -> pa.Array:
    texts = values.view(pa.timestamp(values.type.unit)).cast(pa.string())
    texts = pc.binary_replace_slice(texts, 10, 11, "T")
    if values.type.unit == "ns":
        in_microseconds = pc.binary_replace_slice(texts, 26, 29, "")
        texts = pc.if_else(pc.ends_with(texts, "000"), in_microseconds, texts)
    is_whole = pc.ends_with(texts, ".000000")
    texts = pc.if_else(is_whole, pc.binary_replace_slice(texts, 19, 26, ""), texts)
    return concatenated(texts, "+00:00") if values.type.tz else texts


def _respelled(
    texts: pa.Array, values: pa.Array, chosen: pa.Array, spell: Callable[[Any], str]
) -> pa.Array:
    if not chosen.true_count:
        return texts
    spellings = list(map(spell, values.filter(chosen).to_pylist()))
    return pc.replace_with_mask(texts, chosen, pa.array(spellings, pa.string()))
