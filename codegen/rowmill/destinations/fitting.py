"""Rows made to fit columns that are already there: keys moved on, and exact casts."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.errors import DestinationError
from ..runtime.tables import Table
from .spelling import decimals_with_zeros, spelled
from .spool import SpooledTable

# Tells a later append that the column is text only because some value did not fit.
WIDENED = "widened to exact text"
_WIDENED_METADATA = {b"rowmill": WIDENED.encode()}
WITH_ZEROS = {b"rowmill": b"written with its zeros"}
_OPEN_DIGITS = {b"rowmill": b"digits chosen to suit the values"}
_COMMENT = b"comment"
_MAY_WIDEN = ("integer", "decimal", "double", "date", "time")
_WHAT_TO_DO = "give the column a TYPE or ZONE that matches, or change the stored one"


def item_type(data_type: pa.DataType) -> pa.DataType:
    """What lists and maps hold in the end; any other type is its own."""
    if pa.types.is_map(data_type):
        return item_type(data_type.item_type)
    return item_type(data_type.value_type) if pa.types.is_list(data_type) else data_type


def has_items(values: pa.Array) -> bool:
    """Whether it holds anything but nulls and empty lists or maps."""
    if pa.types.is_map(values.type):
        return has_items(values.items)
    if pa.types.is_list(values.type):
        return has_items(values.flatten())
    return bool(values.null_count < len(values))


def with_items(data_type: pa.DataType, item: pa.DataType) -> pa.DataType:
    if pa.types.is_map(data_type):
        return pa.map_(data_type.key_type, with_items(data_type.item_type, item))
    if pa.types.is_list(data_type):
        return pa.list_(with_items(data_type.value_type, item))
    return item


def marks_of(field: pa.Field) -> dict[bytes, bytes]:
    """Its metadata, without its comment."""
    return {k: v for k, v in (field.metadata or {}).items() if k != _COMMENT}


def with_comments(table: Table, schema: pa.Schema) -> pa.Schema:
    """The schema with each column's comment in its metadata, as Parquet keeps it."""

    def commented(field: pa.Field) -> pa.Field:
        if comment := table.comments.get(field.name):
            return field.with_metadata(marks_of(field) | {_COMMENT: comment.encode()})
        return field

    return pa.schema(map(commented, schema))


def widened(field: pa.Field) -> pa.Field:
    text = with_items(field.type, pa.string())
    return field.with_type(text).with_metadata(_WIDENED_METADATA)


def is_widened(field: pa.Field) -> bool:
    return bool(marks_of(field) == _WIDENED_METADATA)


def with_open_digits(field: pa.Field) -> pa.Field:
    return field.with_metadata(_OPEN_DIGITS)


def has_open_digits(field: pa.Field) -> bool:
    """Whether a decimal's precision comes from its values, so that others may need more."""
    return marks_of(field) in (_OPEN_DIGITS, WITH_ZEROS)


def with_its_zeros(values: pa.Array, field: pa.Field) -> pa.Array:
    """For a store that keeps a decimal as it is spelled: an inferred 1.10 as that text."""
    return decimals_with_zeros(values) if marks_of(field) == WITH_ZEROS else values


def marked_schema(table: Table, schema: pa.Schema) -> pa.Schema:
    """The schema, with metadata on widened text, open digits and zeros that are kept."""
    declared = dict(zip(table.columns, table.types, strict=False))

    def marked(field: pa.Field) -> pa.Field:
        if field.name in table.with_zeros and pa.types.is_decimal(field.type):
            return field.with_metadata(WITH_ZEROS)
        data_type = declared.get(field.name, "").rpartition("<")[2]
        is_open = data_type.rstrip(">") == "decimal" or data_type.startswith(
            "decimal(38,"
        )
        if is_open and pa.types.is_decimal(item_type(field.type)):
            return with_open_digits(field)
        is_text = item_type(field.type) == pa.string()
        return widened(field) if is_text and data_type.startswith(_MAY_WIDEN) else field

    return pa.schema(map(marked, schema))


def differ_in_zone_or_unit(own: pa.DataType, stored: pa.DataType) -> bool:
    """A timestamp column that has no values yet has only a guess for a type."""
    return all(map(pa.types.is_timestamp, (own, stored))) and own != stored


def may_become(own: pa.DataType, stored: pa.Field) -> bool:
    """Whether the two differ only as two loads of one column can."""
    ours, theirs = item_type(own), item_type(stored.type)
    if with_items(own, theirs) != stored.type:
        return False
    if ours == theirs or is_widened(stored) or differ_in_zone_or_unit(ours, theirs):
        return True
    is_whole = pa.types.is_integer(ours) or getattr(ours, "scale", None) == 0
    if pa.types.is_decimal(theirs):
        return is_whole or pa.types.is_decimal(ours)
    return is_whole and pa.types.is_integer(theirs)


def another_type(table: str, column: str, stored: object, own: object) -> Exception:
    return DestinationError(
        f"cannot append to {table}: its column {column} is {stored},"
        f" and this load has {own}; {_WHAT_TO_DO}"
    )


def another_key(table: str, key: str) -> Exception:
    return DestinationError(
        f"cannot append to {table}: its key is not {key}, the key of this load"
    )


class FittedRows(NamedTuple):
    """A spooled table's rows in the stored types, with keys that follow the stored ones."""

    source: SpooledTable
    schema: pa.Schema  # as stored, in the order of the source's columns
    last_keys: Mapping[str, int]  # by table; generated keys follow them

    def batches(self, size: int) -> Iterator[pa.RecordBatch]:
        table = self.source.table
        owners = {table.key: table.name, **table.joins}
        for batch in self.source.batches(size):
            columns = []
            given = zip(batch.schema.names, batch.columns, strict=True)
            for (name, values), field in zip(given, self.schema, strict=True):
                try:
                    if name in owners and (last := self.last_keys.get(owners[name])):
                        values = pc.add_checked(values, last)
                    columns.append(recast(values, field.type))
                except pa.ArrowInvalid:
                    own = f"a value that does not fit it, as {values.type}"
                    raise another_type(table.name, name, field.type, own) from None
            yield pa.RecordBatch.from_arrays(columns, schema=self.schema)


def recast(values: pa.Array, data_type: pa.DataType) -> pa.Array:
    """Raises ArrowInvalid rather than change a value."""
    if values.type == data_type:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), data_type)
    if pa.types.is_map(data_type):
        items, nulls = recast(values.items, data_type.item_type), values.is_null()
        return pa.MapArray.from_arrays(values.offsets, values.keys, items, mask=nulls)
    if pa.types.is_list(data_type):
        items = recast(values.values, data_type.value_type)
        return pa.ListArray.from_arrays(values.offsets, items, mask=values.is_null())
    if pa.types.is_struct(data_type):
        columns = map(recast, values.flatten(), (field.type for field in data_type))
        return pa.StructArray.from_arrays(list(columns), fields=list(data_type))
    if data_type == pa.string():
        return spelled(values)
    if pa.types.is_timestamp(data_type) and data_type.tz != values.type.tz:
        raise pa.ArrowInvalid("a zone is neither invented nor dropped")
    if pa.types.is_integer(values.type) and pa.types.is_decimal(data_type):
        values = values.cast(pa.decimal128(38, 0))  # else Arrow judges by type alone
    cast = values.cast(data_type)
    if cast.cast(values.type) != values:
        raise pa.ArrowInvalid("the cast does not come back the same")
    return cast
