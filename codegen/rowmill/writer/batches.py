"""The batches of columns that a writer takes, from Python's values or from Arrow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..runtime.errors import WriteError
from ..runtime.outputs.cells import spell_decimal
from ..runtime.writing.input_rows import (
    GIVEN_TWICE,
    ROWS_AT_A_TIME,
    ColumnBatch,
)

if TYPE_CHECKING:
    import pyarrow as pa

MOST_KEPT_DECIMALS = 3  # a wider scale is storage's padding, not the data's cents


def batch_of(names: Sequence[str], columns: Iterable[Sequence[Any]]) -> ColumnBatch:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise WriteError(GIVEN_TWICE, column=twice)
    return dict(zip(names, columns, strict=True))


def header_batch(names: Sequence[str]) -> ColumnBatch:
    """A batch of no rows, so that the columns of an empty input are checked too."""
    return batch_of(names, [()] * len(names))


def sole_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return found


def arrow_batches(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[ColumnBatch]:
    yield header_batch(schema.names)
    for batch in batches:
        for start in range(0, len(batch), ROWS_AT_A_TIME):
            columns = batch.slice(start, ROWS_AT_A_TIME).columns
            yield batch_of(schema.names, map(named_values, schema, columns))


def named_values(field: pa.Field, values: pa.Array) -> list[Any]:
    from ..destinations.fitting import WITH_ZEROS, marks_of

    name = field.name
    if marks_of(field) == WITH_ZEROS:  # they were in the input's text
        return list(values.to_pylist())
    try:
        return python_values(values)
    except OverflowError:
        reason = "a date is outside the years 1 to 9999: select it as text"
        raise WriteError(reason, column=name) from None
    except (ValueError, TypeError, KeyError) as error:
        reason = f"its values cannot be read ({error}): select it as text"
        raise WriteError(reason, column=name) from None


def python_values(values: pa.Array) -> list[Any]:
    """An Arrow array as a list. What Python's types would round or pad comes as text."""
    import pyarrow as pa

    type_, types = values.type, pa.types
    if types.is_map(type_):
        entries = values.cast(pa.list_(pa.struct([type_.key_field, type_.item_field])))
        pairs = zip(*map(python_values, entries.flatten().flatten()), strict=True)
        return cut_like(entries, pairs, sole_keys)
    if types.is_list(type_) or types.is_large_list(type_):
        return cut_like(values, iter(python_values(values.flatten())), list)
    if types.is_timestamp(type_) and type_.unit == "ns":
        values = values.cast(pa.timestamp("ns", type_.tz and "UTC"))
        return [t and t.replace(" ", "T") for t in values.cast(pa.string()).to_pylist()]
    if types.is_float32(type_):
        return [t and float(t) for t in values.cast(pa.string()).to_pylist()]
    if types.is_time64(type_) and type_.unit == "ns":
        values = values.cast(pa.string())
    if types.is_interval(type_):
        raise ValueError("an interval has no single spelling")
    if types.is_decimal(type_):  # by way of text is the quicker
        numbers = [t and Decimal(t) for t in values.cast(pa.string()).to_pylist()]
        if type_.scale <= MOST_KEPT_DECIMALS:
            return numbers
        return [None if number is None else spell_decimal(number) for number in numbers]
    found: list[Any] = values.to_pylist()
    return found


def cut_like(
    lists: pa.Array, items: Iterator[Any], make: Callable[[list[Any]], Any]
) -> list[Any]:
    sizes = lists.value_lengths().to_pylist()
    return [None if size is None else make(list(islice(items, size))) for size in sizes]
