"""Load descriptors, the files that say which tables and columns to load.

A file comes in, and a `Descriptor` goes out, or the other way. No schema is consulted.

    model           the descriptor as data
    settings        every attribute: how it is read and written, and its field in the model
    paths           the path language of NODE, ATTR and MAP
    date_formats    the checks on a FORMAT
    files           a descriptor's file, or a text in its place
    reader, writer  from a file to the model, and from the model to text
    naming          automatic names for tables and columns
"""
