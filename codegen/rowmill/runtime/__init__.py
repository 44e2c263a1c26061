"""What generated modules are made of. Standard library only.

`rowmill.emit.lift` copies the definitions that a parser uses into one file. So a
top-level name is unique across this package, and its modules are imported from by name only:
`from .errors import ParseError`.
"""
