"""Gives extracted rows their ordinals, and their links to the rows around them."""

from itertools import chain
from typing import Any, NamedTuple

from ..rows.raw import RawRows
from ..rows.vectors import gather
from .extraction import NIL, RowExtractor
from .matches import MatchedRows


class NumberedRows(NamedTuple):
    """The rows that one block adds to one raw table."""

    ordinals: range
    fields: dict[str, list[Any]]


def numbered_rows(extractor: RowExtractor, raw: RawRows) -> dict[str, NumberedRows]:
    """By raw table, the extracted rows. They are added to the counts of `raw`."""
    counts, numbered = raw.counts, {}
    for table, groups in extractor.tables.items():
        first = counts[table] + 1
        for rows in groups:
            counts[table] += rows.items.size
        ordinals = range(first, counts[table] + 1)
        if len(groups) == 1:
            groups[0].ordinals = ordinals
            numbered[table] = NumberedRows(ordinals, groups[0].fields)
        else:
            number_in_document_order(groups, ordinals)
            numbered[table] = NumberedRows(ordinals, {})
    for table, groups in extractor.tables.items():
        for rows in groups:
            if rows.links:
                resolve_links(rows, raw)
            if len(groups) > 1:
                interleave(rows, numbered[table])
        if extractor.has_nils:
            fields = numbered[table].fields
            for field, cells in fields.items():
                if NIL in cells:
                    fields[field] = [None if cell == NIL else cell for cell in cells]
    return numbered


def number_in_document_order(groups: list[MatchedRows], ordinals: range) -> None:
    """For a raw table whose rows several kinds of element open."""
    keys = [[(*key, rows.rank) for key in rows.items.keys] for rows in groups]
    numbered = dict(zip(sorted(chain.from_iterable(keys)), ordinals, strict=True))
    for rows, own in zip(groups, keys, strict=True):
        rows.ordinals = gather(numbered, own)


def resolve_links(rows: MatchedRows, raw: RawRows) -> None:
    for field, table, targets, index in rows.links:
        if targets is None:
            rows.fields[field] = [raw.current(table)] * rows.items.size
        else:
            ordinals = list(targets.ordinals)
            rows.fields[field] = ordinals if index is None else gather(ordinals, index)


def interleave(rows: MatchedRows, into: NumberedRows) -> None:
    for field, column in rows.fields.items():
        cells = into.fields.setdefault(field, [None] * len(into.ordinals))
        for ordinal, value in zip(rows.ordinals, column, strict=True):
            cells[ordinal - into.ordinals.start] = value
