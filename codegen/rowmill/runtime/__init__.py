"""What generated modules are made of. Standard library only.

A module imports these files, or holds the definitions that it uses in its own one file.
So a top-level name is unique across this package, and its modules are imported from by
name only: `from .errors import ParseError`.
"""

VERSION = "0.1.0"


def require_version(version: str, module: str) -> None:
    """A module calls this first, since it fits only the runtime it was generated with."""
    if version != VERSION:
        raise ImportError(
            f"{module} was generated for rowmill's runtime {version}, but {__name__}"
            f" is {VERSION}: generate it again"
        )
