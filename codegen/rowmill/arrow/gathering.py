"""The kernels that turn an arena's rows into Arrow's buffers."""

from typing import Any

from numpy import uint64 as u

from .simd import copy, kernel
from .tables import FRAME_BITS, HEADER, LENGTH, OUTSIDE

FRAME_MASK = (1 << FRAME_BITS) - 1


@kernel
def accept(
    cells: Any,
    row: int,
    stop: int,
    shapes: Any,
    targets: Any,
    counts: Any,
    current: Any,
    position: int,
    offset: int,
    rows: Any,
    sizes: Any,
    filled: Any,
) -> None:
    """Number the rows of a run, resolve their links and positions, and measure them.

    `counts` and `current` are the machine's; `position` and `offset` place the run.
    """
    while row < stop:
        frame = u(cells[u(row)] & FRAME_MASK)
        shape = shapes[frame]
        counts[frame] += 1
        rows[frame] += 1
        cells[u(row)] += offset << FRAME_BITS
        cells[u(row + 1)] = counts[frame]
        for cell in range(HEADER, shape.texts):
            value, target = cells[u(row + cell)], targets[u(shape.column + cell)]
            if target < 0:
                value = position - value if value < 0 else value
            elif value:
                value = current[u(target)] if value == OUTSIDE else cells[u(value + 1)]
            cells[u(row + cell)] = value
        for cell in range(shape.texts, shape.width):
            value = cells[u(row + cell)]
            sizes[u(shape.column + cell)] += value & LENGTH
            filled[u(shape.column + cell)] += value > 0
        row += shape.width


@kernel
def gather(
    cells: Any,
    stop: int,
    heap: Any,
    shapes: Any,
    places: Any,
    rows: Any,
    numbers: Any,
    offsets: Any,
    validity: Any,
    texts: Any,
) -> None:
    """Write each cell into its column, whose start in each buffer `places` has."""
    row = HEADER
    while row < stop:
        frame = u(cells[u(row)] & FRAME_MASK)
        shape = shapes[frame]
        nth = rows[frame]
        rows[frame] += 1
        cells[u(row)] >>= FRAME_BITS
        for cell in range(shape.texts):
            numbers[u(places[u(shape.column + cell)].slots + nth)] = cells[
                u(row + cell)
            ]
        for cell in range(shape.texts, shape.width):
            place = places[u(shape.column + cell)]
            if place.slots >= 0:
                value = cells[u(row + cell)]
                size, length = place.size, value & LENGTH
                copy(texts, place.text + size, heap, value >> 32 & LENGTH >> 1, length)
                place.size = size + length
                offsets[u(place.slots + nth + 1)] = size + length
                validity[u(place.validity + (nth >> 3))] |= (value > 0) << (nth & 7)
        row += shape.width
