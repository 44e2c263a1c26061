"""What generated modules are made of. Standard library only.

A module imports these files, or holds the definitions that it uses in its own one file.
So a top-level name is unique across this package, and its files import names from one
another, never whole modules: `from .errors import ParseError`.

- `inputs`: files, archives and encodings. `outputs`: a module's command line.
- `xml`, `json`, `text`: from an input of that format to raw rows.
- `xml_unmapped`: counts what no column takes, under UNMAPPED="warn".
- `patterns`: a faster way through XML that repeats itself.
- `rows`, `conversion`: from raw rows to tables, and from texts to values.
- `strict`: validation against the schema. `writing`: from rows to XML.

A vendored copy has only the folders and files that its modules need.
"""

VERSION = "0.1.0"


def require_version(version: str, module: str, found: str = VERSION) -> None:
    """A module calls this first, since it fits only the runtime it was generated with."""
    if version != found:
        raise ImportError(
            f"{module} was generated for rowmill's runtime {version}, but {__name__}"
            f" is {found}: generate it again"
        )
