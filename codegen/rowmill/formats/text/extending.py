"""A stored text descriptor, with the columns and tables that only a new draft has."""

from dataclasses import replace

from ..extending import merged_columns
from .descriptor import TextDescriptor, TextTable


def extended_text(stored: TextDescriptor, drafted: TextDescriptor) -> TextDescriptor:
    """Tables are paired by their TAG. Only drafts of OFX have more than one."""
    tags = [table.boundary.tag for table in stored.tables]
    new = {table.boundary.tag: table for table in drafted.tables}
    if (
        stored.unmapped != "error"
        or len(set(tags)) < len(tags)
        or not new.keys() & tags
    ):
        return stored
    tables = [
        _extended_table(table, new.pop(tag)) if tag in new else table
        for tag, table in zip(tags, stored.tables, strict=True)
    ]
    return replace(stored, tables=(*tables, *new.values()))


def _extended_table(table: TextTable, new: TextTable) -> TextTable:
    """A field that only one of the two has need not be in every header."""
    # Around their rows, these inputs may have what the earlier ones had not.
    fields = replace(
        table.fields,
        titles=new.fields.titles,
        subheader=new.fields.subheader,
        footer=new.fields.footer,
        trailing=new.fields.trailing,
        excepted=new.fields.excepted,
    )
    if fields != new.fields:
        return table
    excepted = tuple(dict.fromkeys(table.fields.excepted + fields.excepted))
    old = {column.source for column in table.columns}
    always = old & {column.source for column in new.columns if not column.optional}
    redrafted = {column.source: column for column in new.columns}
    pairs = ((column, redrafted.get(column.source)) for column in table.columns)
    added = (column for column in new.columns if column.source not in old)
    columns = tuple(
        (
            c
            if c.source in always
            else replace(c, optional=bool(fields.header and c.field))
        )
        for c in merged_columns(pairs, added)
    )
    return replace(table, fields=replace(fields, excepted=excepted), columns=columns)
