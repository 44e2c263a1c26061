"""From what the user names (files, folders, globs, archives, bytes) to byte streams."""

import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeAlias

from ..errors import DestinationError, ParseError


class BinaryFile(Protocol):
    def read(self, size: int, /) -> bytes: ...


OneSource: TypeAlias = str | os.PathLike[str] | bytes | BinaryFile
Source: TypeAlias = OneSource | Iterable[OneSource]

XML_EXTENSIONS = (".xml", ".atom", ".gml", ".gpx", ".kml", ".osm", ".rss", ".xbrl")

_COMPRESSED_EXTENSIONS = (".gz", ".bz2", ".xz", ".zst")
_ARCHIVE_EXTENSIONS = (".zip", ".kmz", ".tar", ".tgz", ".tbz2", ".txz")
_MOST_PACKING_LAYERS = 8  # an archive can be made to hold itself
_TAR_BLOCK = 512
_PACKING_MAGIC = re.compile(  # a group is named after its format's module
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<lzma>\xfd7zXZ\0)"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<tar>.{257}ustar(?:  )?\0|\0{512})"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<sevenzip>7z\xbc\xaf\x27\x1c)|(?P<rar>Rar!\x1a\x07)"
    rb"|(?P<tables>PAR1\x15|SQLite format 3\0|.{8}DUCK.\0{7})",
    re.DOTALL,
)


class Input(io.RawIOBase):
    """One named run of bytes. Read through it, never from its stream."""

    def __init__(
        self,
        name: str,
        stream: Any,
        size: int | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        self.name = name
        self.stream = stream
        self.size = size  # of all its bytes, where that is known beforehand
        self.encoding = "utf-8"  # as it was stored
        self._progress = progress
        self._peeked = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        """Fill the buffer, unless the input ends first."""
        view = memoryview(buffer)
        filled = min(len(self._peeked), len(view))
        if filled:
            view[:filled] = self._peeked[:filled]
            self._peeked = self._peeked[filled:]
        while filled < len(view):
            try:
                count = self.stream.readinto(view[filled:])
            except DestinationError:  # no fault of the input, so never a reject
                raise
            except Exception as error:  # each decompressor has classes of its own
                raise _read_error(self.name, error) from error
            if not count:
                break
            filled += count
            if self._progress:
                self._progress(count)
        return filled

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or all that are left, without consuming them."""
        if len(self._peeked) < count:
            self._peeked = self.read(count) or b""
        return self._peeked[:count]

    def relocate(self, error: ParseError) -> ParseError:
        """An error about these bytes, with the name and line that the user knows."""
        return error

    def seekable(self) -> bool:
        # Decompressors also claim to seek, but do it by starting again.
        return self.size is not None and type(self.stream) in (io.FileIO, io.BytesIO)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_CUR:
            offset -= len(self._peeked)
        self._peeked = b""
        return int(self.stream.seek(offset, whence))


def in_memory(
    name: str, data: bytes, progress: Callable[[int], object] | None = None
) -> Input:
    return Input(name, io.BytesIO(data), len(data), progress)


class _BorrowedStream:
    """A caller's file. It may have nothing but `read`, and is theirs to close."""

    def __init__(self, file: BinaryFile) -> None:
        self._file = file

    def readinto(self, view: memoryview) -> int:
        data = self._file.read(len(view))
        view[: len(data)] = data
        return len(data)


class DamagedStream:
    """Fails when it is read, so that a reader can set it aside and go on."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def readinto(self, view: memoryview) -> int:
        raise self._error


def inputs(
    source: Source,
    extensions: tuple[str, ...],
    progress: Callable[[int], object] | None = None,
    gzip: str = "gzip",
) -> Iterator[Input]:
    """Each input of a source, unpacked, and open only until the next is asked for.

    `progress` is called with the count of each run of stored bytes that is read.
    `gzip` names the module that opens such files.
    """
    for item in source_items(source):
        empty = True
        for stored in _stored_inputs(item, extensions, progress):
            for unpacked in _unpacked_inputs(stored, extensions, gzip):
                empty = False
                yield unpacked
        if empty:
            reason = f"holds no file that ends in {', '.join(extensions)}"
            raise ParseError(source_name(item), 0, "", reason)


def stored_size(source: Source, extensions: tuple[str, ...]) -> int | None:
    """The bytes that `inputs` will report as progress; None if a stream is among them."""
    sizes: list[int | None] = []
    for item in source_items(source):
        if isinstance(item, str) and item != "-":
            for path in files_named(item, extensions):
                sizes.append(_file_size(path))
        else:
            sizes.append(len(item) if isinstance(item, bytes) else None)
    return None if None in sizes else sum(filter(None, sizes))


def _file_size(file: str | int) -> int | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def source_items(source: object) -> Iterator[Any]:
    """The paths (as str), bytes and binary files of a source."""
    if isinstance(source, str | os.PathLike):
        yield os.fsdecode(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        yield bytes(source)
    elif hasattr(source, "read"):
        if isinstance(source.read(0), str):
            raise TypeError(
                f"{source_name(source)} is open in text mode: "
                'pass its path, bytes, or a binary file (mode "rb")'
            )
        yield source
    elif isinstance(source, Iterable):
        for item in source:
            yield from source_items(item)
    else:
        raise TypeError(
            "a source is a path, bytes, a binary file, or a list of these, "
            f"not {type(source).__name__}"
        )


def source_name(item: object) -> str:
    if isinstance(item, str):
        return "<stdin>" if item == "-" else item
    if isinstance(item, bytes):
        return "<bytes>"
    name = getattr(item, "name", None)
    return name if name and isinstance(name, str) else "<stream>"


def _stored_inputs(
    item: Any, extensions: tuple[str, ...], progress: Callable[[int], object] | None
) -> Iterator[Input]:
    if isinstance(item, bytes):
        yield in_memory(source_name(item), item, progress)
    elif not isinstance(item, str) or item == "-":
        borrowed = _BorrowedStream(sys.stdin.buffer if item == "-" else item)
        yield Input(source_name(item), borrowed, None, progress)
    else:
        for path in files_named(item, extensions):
            try:
                file = io.FileIO(path)
            except OSError as error:
                raise _read_error(path, error) from error
            with file:
                yield Input(path, file, _file_size(file.fileno()), progress)


def files_named(path: str, extensions: tuple[str, ...]) -> list[str]:
    """The files that a path, a folder or a glob stands for."""
    try:
        mode = os.stat(path).st_mode
    except PermissionError as error:
        raise _read_error(path, error) from error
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
        raise _read_error(folder, error) from error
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


def _is_wanted_member(path: str, extensions: tuple[str, ...]) -> bool:
    hidden = any(map(_is_hidden, path.split("/")))
    return not hidden and has_extension(path, extensions + _ARCHIVE_EXTENSIONS)


def _unpacked_inputs(
    packed: Input, extensions: tuple[str, ...], gzip: str, depth: int = 0
) -> Iterator[Input]:
    try:
        magic = _PACKING_MAGIC.match(packed.peek(_TAR_BLOCK))
        if not magic:
            yield packed
            return
        if depth == _MOST_PACKING_LAYERS:
            raise ValueError(f"it is packed more than {depth} layers deep")
        for inner in _packed_contents(packed, magic.lastgroup, extensions, gzip):
            yield from _unpacked_inputs(inner, extensions, gzip, depth + 1)
    except Exception as error:  # noqa: BLE001 (each decompressor has its own classes)
        yield Input(packed.name, DamagedStream(error))


def _packed_contents(
    packed: Input, packing: str | None, extensions: tuple[str, ...], gzip: str
) -> Iterator[Input]:
    if packing == "zip":
        yield from _zip_members(packed, extensions)
    elif packing == "tar":
        yield from _tar_members(packed, extensions)
    elif packing in ("gzip", "bz2", "lzma"):
        import importlib

        module = importlib.import_module(gzip if packing == "gzip" else packing)
        with module.open(packed) as stream:
            yield Input(packed.name, stream)
    elif packing == "tables":
        raise ValueError("it is Parquet or a database, not XML, JSON or text")
    else:
        raise ValueError("only gzip, bzip2, xz, zip and tar are read; unpack it first")


def _zip_members(archive: Input, extensions: tuple[str, ...]) -> Iterator[Input]:
    import shutil
    import tempfile
    import zipfile

    if not archive.seekable():  # a zip's directory is at its end
        with tempfile.TemporaryFile() as spool:
            shutil.copyfileobj(archive, spool)
            spool.flush()
            with io.FileIO(spool.fileno(), closefd=False) as file:
                copy = Input(archive.name, file, spool.tell())
                yield from _zip_members(copy, extensions)
        return
    try:
        reader = zipfile.ZipFile(archive)
    except zipfile.BadZipFile as error:
        raise EOFError from error
    with reader:
        for member in sorted(reader.infolist(), key=lambda m: m.filename.split("/")):
            if _is_wanted_member(member.filename, extensions):
                name = f"{archive.name}/{member.filename}"
                if member.flag_bits & 1:
                    yield Input(name, DamagedStream(ValueError("it is encrypted")))
                    continue
                with reader.open(member) as stream:
                    yield Input(name, stream, member.file_size)


def _tar_members(archive: Input, extensions: tuple[str, ...]) -> Iterator[Input]:
    """In stored order: a tar has no directory, and may be too large to spool."""
    import tarfile

    reader: Any
    with tarfile.open(fileobj=archive, mode="r|") as reader:
        while member := reader.next():
            reader.members.clear()
            if member.isdir() or not _is_wanted_member(member.name, extensions):
                continue
            name = f"{archive.name}/{member.name.removeprefix('./')}"
            if member.isfile():
                with reader.extractfile(member) as stream:
                    yield Input(name, stream, member.size)
            else:
                reason = "it is a link or a device; unpack the archive first"
                yield Input(name, DamagedStream(ValueError(reason)))
        # tarfile takes a damaged header for the end, where only zeros may follow.
        padding = reader.fileobj.read(_TAR_BLOCK)
        if len(padding) < _TAR_BLOCK:
            raise EOFError
        while padding:
            if padding.strip(b"\0"):
                raise ValueError("the archive is damaged")
            padding = reader.fileobj.read(tarfile.RECORDSIZE)


def _read_error(name: str, error: Exception) -> ParseError:
    if isinstance(error, ParseError):
        return ParseError(*error.args)
    if isinstance(error, EOFError):
        return ParseError(name, 0, "", "the file is cut short (truncated) or damaged")
    cause = getattr(error, "strerror", None) or error
    return ParseError(name, 0, "", f"cannot be read: {cause}")
