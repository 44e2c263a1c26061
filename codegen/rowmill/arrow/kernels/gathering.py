"""The kernels that turn an arena's rows into Arrow's buffers."""

from numpy import uint64 as u

from ..tables import (
    FRAME_BITS,
    HEADER,
    LENGTH,
    OUTSIDE,
    Bytes,
    FrameShapes,
    Offsets,
    Places,
    Words,
)
from .simd import copy

FRAME_MASK = (1 << FRAME_BITS) - 1


def measure(
    cells: Words,
    stop: int,
    shapes: FrameShapes,
    rows: Words,
    sizes: Words,
    filled: Words,
) -> None:
    """Count each frame's rows, and each text column's bytes and values."""
    row = HEADER
    while row < stop:
        frame = u(cells[u(row)] & FRAME_MASK)
        shape = shapes[frame]
        column, width = shape.column, shape.width
        rows[frame] += 1
        for cell in range(shape.texts, width):
            value = cells[u(row + cell)]
            sizes[u(column + cell)] += value & LENGTH
            filled[u(column + cell)] += value > 0
        row += width


def gather_texts(
    cells: Words,
    stop: int,
    heap: Bytes,
    shapes: FrameShapes,
    places: Places,
    rows: Words,
    offsets: Offsets,
    validity: Bytes,
    texts: Bytes,
) -> None:
    """Write each text into its column, whose start in each buffer `places` has."""
    row = HEADER
    while row < stop:
        frame = u(cells[u(row)] & FRAME_MASK)
        shape = shapes[frame]
        column, width, nth = shape.column, shape.width, rows[frame]
        rows[frame] = nth + 1
        for cell in range(shape.texts, width):
            place = places[u(column + cell)]
            if place.offsets >= 0:
                value = cells[u(row + cell)]
                size, length = place.size, value & LENGTH
                place.size = size + length
                offsets[u(place.offsets + nth + 1)] = size + length
                if place.validity >= 0:
                    validity[u(place.validity + (nth >> 3))] |= (value > 0) << (nth & 7)
                copy(texts, place.text + size, heap, value >> 32 & LENGTH >> 1, length)
        row += width


def accept(
    cells: Words,
    row: int,
    stop: int,
    shapes: FrameShapes,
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
        frame = u(cells[u(row)] & FRAME_MASK)
        shape = shapes[frame]
        counts[frame] += 1
        cells[u(row)] += offset << FRAME_BITS
        cells[u(row + 1)] = counts[frame]
        for cell in range(HEADER, shape.texts):
            value, target = cells[u(row + cell)], targets[u(shape.column + cell)]
            if target < 0:
                value = position - value if value < 0 else value
            elif value:
                value = current[u(target)] if value == OUTSIDE else cells[u(value + 1)]
            cells[u(row + cell)] = value
        row += shape.width


def gather_numbers(
    cells: Words,
    stop: int,
    shapes: FrameShapes,
    starts: Words,
    rows: Words,
    numbers: Words,
) -> None:
    """Write out each row's origin, ordinal and numbers. Its ordinal is given just once."""
    row = HEADER
    while row < stop:
        frame = u(cells[u(row)] & FRAME_MASK)
        shape = shapes[frame]
        column, nth = shape.column, rows[frame]
        rows[frame] = nth + 1
        numbers[u(starts[u(column)] + nth)] = cells[u(row)] >> FRAME_BITS
        for cell in range(1, shape.texts):
            numbers[u(starts[u(column + cell)] + nth)] = cells[u(row + cell)]
        cells[u(row + 1)] = 0
        row += shape.width
