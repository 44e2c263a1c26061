"""Splits delimited text into fields, and gathers a column of them.

It stops before a record that is cut off, has another number of fields, a carriage return
without a line feed, or a quote that does not open a field, close it or double another.
Zero bytes follow the data. A function that fails returns BAD for the position.
"""

from numpy import uint64 as u

from ..layout import WIDTH, Bytes, FieldBuffers, Offsets
from .lexing import BAD, CR, LF
from .simd import copy, copy_vector, differences, first, inlined, mask_of, signed

line_breaks = mask_of(lambda look: look(0).among(b"\n\r"))
returns = mask_of(lambda look: look(0).among(b"\r"))


@inlined
def read_plain(buffers: FieldBuffers, at: int, top: int) -> tuple[int, int]:
    """Copy up to a separator, a quote or a line's end. Returns the new `at` and `top`."""
    data, marks = buffers.data, buffers.marks
    while True:
        copy_vector(buffers.heap, top, data, at)
        others = differences(data, at, marks, 0) & differences(data, at, marks, WIDTH)
        step = first(~others | line_breaks(data, at))
        at, top = at + step, top + step
        if step < WIDTH:
            return at, top


@inlined
def read_quoted(buffers: FieldBuffers, at: int, top: int, end: int) -> tuple[int, int]:
    """Copy from after an opening quote, and move past the closing one."""
    data, heap, marks = buffers.data, buffers.heap, buffers.marks
    while at < end:
        copy_vector(heap, top, data, at)
        step = first(~differences(data, at, marks, WIDTH) | returns(data, at))
        at, top = at + step, top + step
        if step == WIDTH:
            continue
        found, after = data[u(at)], data[u(at + 1)]
        if after != (LF if found == CR else found):
            return (BAD if found == CR else at + 1), top
        heap[u(top)] = after
        at, top = at + 2, top + 1
    return BAD, top


def split_fields(buffers: FieldBuffers, end: int, quote: int) -> int:
    """Where the last regular record ends. The data has a line feed just before `end`."""
    data, offsets, sizes = buffers.data, buffers.offsets, buffers.sizes
    separator = buffers.marks[0]
    at = top = field = done = place = offsets[0] = 0
    while at < end:
        start = top
        if data[u(at)] == quote:
            at, top = read_quoted(buffers, at + 1, top, end)
            if at < 0:
                break
        elif data[u(at)] != separator:
            at, top = read_plain(buffers, at, top)
        sizes[u(place)] += top - start
        field, place = field + 1, place + 1
        offsets[u(field)] = top
        if place < len(sizes):
            if data[u(at)] != separator:
                break
        else:
            at += data[u(at)] == CR
            if data[u(at)] != LF:
                break
            done, place, buffers.count[0] = at + 1, 0, field
        at += 1
    return done


def gather_fields(
    buffers: FieldBuffers, place: int, out: Bytes, bounds: Offsets
) -> None:
    """The texts of one column end to end, with their bounds."""
    offsets, top = buffers.offsets, 0
    bounds[0] = 0
    for row in range(1, len(bounds)):
        start = signed(offsets[u(place)])
        length = signed(offsets[u(place + 1)]) - start
        copy(out, top, buffers.heap, start, length)
        top, place = top + length, place + len(buffers.sizes)
        bounds[u(row)] = top
