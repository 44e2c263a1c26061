"""Turns what the user names (paths, bytes, open files) into inputs that readers read.

Every parser needs these files:

- streams.py: `Input`, a named stream of bytes whose every failure is a ParseError.
- plain.py: `plain_inputs`, which opens files, bytes and streams just as they are.
- decoding.py: finds an input's encoding, and converts the input to UTF-8.
- window.py: `Window`, the part of an XML input that is in memory.

A lean module leaves out the rest:

- sources.py: `inputs`, which adds folders, globs, stdin, compression and archives.
- files.py, names.py: which files a folder or a glob stands for.
- compression.py, archives.py: unpacking.
- binary.py: names the binary files that cannot be read.
- tracking.py: `TrackedInput`, which reports progress and can seek.
- rereading.py: reading a source twice, even if it is a pipe.
- characters.py: an input as blocks of text, for JSON and text formats.
"""
