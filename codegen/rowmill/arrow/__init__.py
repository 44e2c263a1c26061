"""Builds typed Arrow columns from raw tables.

Columns of texts come in from any lane, and record batches go out to a destination.

    stream.py         a whole source as Arrow batches
    vectors.py        the runtime's column operations, on Arrow arrays
    deferred.py       columns that are too large to be built at once
    keys.py           finds repeated keys
    conversion.py     `Converter`: from texts to values, widening a type where it must
    storage.py        the Arrow types that a column may have
    casts.py          Arrow's casts, guarded so that they read exactly what XSD allows
    plain_numbers.py  a quicker way for plainly spelled numbers
    lanes.py          gives a driver the scanner, plain or validating
    facets.py         validates a column of texts against a simple type
    input_rows.py     counts the rows that each input gives each table
    grids.py          regular lines of delimited text, by Arrow's CSV reader
    text_lane.py      the same by a kernel, and the choice between the two
    json_lane.py      runs of JSON objects, by a kernel
    json_tape.py      what that kernel has read, a column at a time
    buffers.py        large arrays for those kernels
"""
