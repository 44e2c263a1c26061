"""The kernels that turn an arena's rows into Arrow's buffers."""

from typing import Any

from numpy import uint64 as u

from ..layout import (
    HEADER,
    LENGTH,
    OUTSIDE,
    TABLE_BITS,
    Bytes,
    Offsets,
    Places,
    TableShapes,
    Words,
)
from .simd import copy, inlined

TABLE_MASK = (1 << TABLE_BITS) - 1
STRETCH_CELLS = 1024


@inlined
def same_table_rows(
    cells: Any, row: int, stop: int, shapes: Any
) -> tuple[Any, int, int]:
    """Rows of one table that follow one another: the table, their count and end.

    They are gone through a column at a time, so there are few enough to stay in the cache.
    """
    table = cells[u(row)] & TABLE_MASK
    shape = shapes[u(table)]
    count, end, stop = 1, row + shape.width, min(stop, row + STRETCH_CELLS)
    while end < stop and cells[u(end)] & TABLE_MASK == table:
        count, end = count + 1, end + shape.width
    return u(table), count, end


def measure(
    cells: Words,
    stop: int,
    shapes: TableShapes,
    rows: Words,
    sizes: Words,
    filled: Words,
) -> None:
    """Count each table's rows, and each text column's bytes and values."""
    row = HEADER
    while row < stop:
        table, count, end = same_table_rows(cells, row, stop, shapes)
        shape = shapes[table]
        column, width = shape.column, shape.width
        rows[table] += count
        for cell in range(shape.texts, width):
            size, values, at = 0, 0, row + cell
            while at < end:
                value = cells[u(at)]
                size, values = size + (value & LENGTH), values + (value > 0)
                at += width
            sizes[u(column + cell)] += size
            filled[u(column + cell)] += values
        row = end


def gather_texts(
    cells: Words,
    stop: int,
    heap: Bytes,
    shapes: TableShapes,
    places: Places,
    rows: Words,
    offsets: Offsets,
    validity: Bytes,
    texts: Bytes,
) -> None:
    """Write each text into its column, whose start in each buffer `places` has."""
    row = HEADER
    while row < stop:
        table, count, end = same_table_rows(cells, row, stop, shapes)
        shape = shapes[table]
        column, width, first = shape.column, shape.width, rows[table]
        rows[table] = first + count
        for cell in range(shape.texts, width):
            place = places[u(column + cell)]
            bounds, bits = place.offsets, place.validity
            text, size = place.text, place.size
            at, nth = row + cell, first
            while at < end and bounds >= 0:
                value = cells[u(at)]
                length = value & LENGTH
                copy(texts, text + size, heap, value >> 32 & LENGTH >> 1, length)
                if bits >= 0:
                    validity[u(bits + (nth >> 3))] |= (value > 0) << (nth & 7)
                at, nth, size = at + width, nth + 1, size + length
                offsets[u(bounds + nth)] = size
            place.size = size
        row = end


def accept(
    cells: Words,
    row: int,
    stop: int,
    shapes: TableShapes,
    targets: Words,
    counts: Words,
    current: Words,
    position: int,
    offset: int,
) -> None:
    """Number the rows of a run, and resolve their links and positions.

    `counts` and `current` are the machine's; `position` and `offset` place the run.
    """
    while row < stop:
        table, _, end = same_table_rows(cells, row, stop, shapes)
        shape = shapes[table]
        column, texts, width = shape.column, shape.texts, shape.width
        ordinal = counts[table]
        while row < end:
            ordinal += 1
            cells[u(row)] += offset << TABLE_BITS
            cells[u(row + 1)] = ordinal
            for cell in range(HEADER, texts):
                value, target = cells[u(row + cell)], targets[u(column + cell)]
                if target < 0:
                    value = position - value if value < 0 else value
                elif value:
                    value = (
                        current[u(target)] if value == OUTSIDE else cells[u(value + 1)]
                    )
                cells[u(row + cell)] = value
            row += width
        counts[table] = ordinal


def gather_numbers(
    cells: Words,
    stop: int,
    shapes: TableShapes,
    starts: Words,
    rows: Words,
    numbers: Words,
) -> None:
    """Write out each row's origin, ordinal and numbers. Its ordinal is given just once."""
    row = HEADER
    while row < stop:
        table, count, end = same_table_rows(cells, row, stop, shapes)
        shape = shapes[table]
        column, width, first = shape.column, shape.width, rows[table]
        rows[table] = first + count
        for cell in range(shape.texts):
            at, to = row + cell, starts[u(column + cell)] + first
            while at < end:
                numbers[u(to)] = cells[u(at)] >> (0 if cell else TABLE_BITS)
                at, to = at + width, to + 1
        while row < end:
            cells[u(row + 1)], row = 0, row + width


def count_rows(
    cells: Words, row: int, stop: int, shapes: TableShapes, origins: Words, out: Words
) -> None:
    """For each table, count its rows from each of these origins up to the next."""
    child = 0
    while row < stop:
        table, origin = cells[u(row)] & TABLE_MASK, cells[u(row)] >> TABLE_BITS
        while child + 1 < len(origins) and origins[u(child + 1)] <= origin:
            child += 1
        out[u(table * len(origins) + child)] += 1
        row += shapes[u(table)].width
