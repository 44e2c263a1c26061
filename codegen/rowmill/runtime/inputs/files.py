"""Which files a path, a folder or a glob stands for."""

import os
import re
import stat
from collections.abc import Iterator

from ..errors import ParseError
from .streams import read_error

XML_EXTENSIONS = (".xml", ".atom", ".gml", ".gpx", ".kml", ".osm", ".rss", ".xbrl")

_COMPRESSED_EXTENSIONS = (".gz", ".bz2", ".xz", ".zst")
_ARCHIVE_EXTENSIONS = (".zip", ".kmz", ".tar", ".tgz", ".tbz2", ".txz")


def files_named(path: str, extensions: tuple[str, ...]) -> list[str]:
    """The files that a path, a folder or a glob stands for."""
    try:
        mode = os.stat(path).st_mode
    except PermissionError as error:
        raise read_error(path, error) from error
    except (OSError, ValueError):
        matches = _glob_matches(path)
        files = (file for match in matches for file in files_named(match, extensions))
        return list(dict.fromkeys(files))  # `**` matches a folder and what it holds
    return list(_folder_files(path, extensions)) if stat.S_ISDIR(mode) else [path]


def _glob_matches(pattern: str) -> list[str]:
    import glob

    if pattern.lstrip("\ufeff \t\r\n").startswith("<") or "\n" in pattern:
        reason = "a str is taken as a path: pass a document as bytes (text.encode())"
        raise ParseError("<str>", 0, "", reason)
    if "\0" in pattern or not re.search(r"[*?[]", pattern):
        raise ParseError(pattern, 0, "", "no such file or folder")
    matches = glob.glob(pattern, recursive=True)
    if not matches:
        raise ParseError(pattern, 0, "", "no file matches this pattern")
    for match in matches:
        if not os.path.exists(match):
            raise ParseError(match, 0, "", "is a link to nothing")
    return sorted(matches, key=lambda match: match.split(os.sep))


def _folder_files(
    folder: str, extensions: tuple[str, ...], above: tuple[str, ...] = ()
) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:  # a link back up
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise read_error(folder, error) from error
    for entry in entries:
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _folder_files(entry.path, extensions, (*above, real))
        elif has_extension(entry.name, extensions + _ARCHIVE_EXTENSIONS):
            yield entry.path


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def has_extension(name: str, extensions: tuple[str, ...]) -> bool:
    """Compressed or not."""
    name = name.lower()
    if name.endswith(_COMPRESSED_EXTENSIONS):
        name = name.rpartition(".")[0]
    return name.endswith(extensions)


def is_wanted_member(path: str, extensions: tuple[str, ...]) -> bool:
    hidden = any(map(_is_hidden, path.split("/")))
    return not hidden and has_extension(path, extensions + _ARCHIVE_EXTENSIONS)
