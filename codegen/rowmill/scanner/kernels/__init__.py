"""What numba compiles. Only `native` imports it, and only if no machine code is kept.

    scanning.py     the main loop over elements
    tags.py         start tags and their attributes
    lexing.py       characters, references and values
    actions.py      opening rows and storing values
    tracing.py      the tags and values of a scan, for validating it
    gathering.py    from rows to columns
    fields.py       from delimited text to columns
    json_values.py  from JSON to a tape of its values
    numbers.py      from texts to integers, decimals and doubles
    transcoding.py  from one-byte encodings to UTF-8
    mending.py      how far XML needs no repair
    simd.py         vector instructions
    building.py     from a kernel to LLVM's code

Throughout, `at` is a position in the data, `top` is the size of the heap so far, and a
`table` is the number of a raw table.
"""
