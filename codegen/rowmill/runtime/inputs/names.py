"""What a file's name, or else its first bytes, say of its format."""

import re

XML_EXTENSIONS = (".xml", ".atom", ".gml", ".gpx", ".kml", ".osm", ".rss", ".xbrl")
ARCHIVE_EXTENSIONS = (".zip", ".kmz", ".tar", ".tgz", ".tbz2", ".txz")
OPENING = 1 << 12  # bytes that are looked at

_COMPRESSED_EXTENSIONS = (".gz", ".bz2", ".xz", ".zst")
# Not every dot starts an extension: "report.20310102" and "example.org!1!2" have none.
_ANY_EXTENSION = r"\.\d?[a-z][\w~-]*\Z"
_BLANKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # with byte order marks, and wide encodings
_OPENINGS = {  # without blanks; text has no opening of its own
    ".xml": rb"<[?!_A-Za-z\x80-\xff]|\x4c\x6f\xa7\x94",
    ".json": rb'\{["}]|\[(?:[\[\]{"]|[-\w.]+,|[\d.]+\]\Z)',
}


def is_store_url(name: str) -> bool:
    return name.startswith(("s3://", "gs://", "abfs://", "abfss://", "hdfs://"))


def has_password(url: str) -> bool:
    """A secret key may have a slash in it. A port is no password."""
    return bool(re.match(r"\w+://[^/:]*:(?!\d+/).*@", url))


def shown_url(url: str) -> str:
    """Without what may be secret: a password, and the options."""
    return url.partition("//")[0] + "//..." if has_password(url) else url.split("?")[0]


def is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _uncompressed(name: str) -> str:
    name = name.lower()
    return name.rpartition(".")[0] if name.endswith(_COMPRESSED_EXTENSIONS) else name


def has_extension(name: str, extensions: tuple[str, ...]) -> bool:
    """Whether the name has one of them, perhaps followed by one such as `.gz`."""
    return _uncompressed(name).endswith(extensions)


def lacks_extension(name: str) -> bool:
    return not re.search(_ANY_EXTENSION, _uncompressed(name))


def opens_like(opening: bytes, extensions: tuple[str, ...]) -> bool:
    """Whether these first bytes are of the format that has those extensions."""
    dense = opening.translate(None, _BLANKS)
    return any(re.match(_OPENINGS[e], dense) for e in extensions if e in _OPENINGS)
