"""Compressed files and archives, known by their first bytes."""

import io
import re
from collections.abc import Iterator
from typing import Any

from .files import is_wanted_member
from .streams import DamagedStream, Input

_MOST_PACKING_LAYERS = 8  # an archive can be made to hold itself
_TAR_BLOCK = 512
_PACKING_MAGIC = re.compile(  # a group is named after its format's module
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<lzma>\xfd7zXZ\0)"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<tar>.{257}ustar(?:  )?\0|\0{512})"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<sevenzip>7z\xbc\xaf\x27\x1c)|(?P<rar>Rar!\x1a\x07)"
    rb"|(?P<tables>PAR1\x15|SQLite format 3\0|.{8}DUCK.\0{7})",
    re.DOTALL,
)


def unpacked_inputs(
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
            yield from unpacked_inputs(inner, extensions, gzip, depth + 1)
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
            if is_wanted_member(member.filename, extensions):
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
            if member.isdir() or not is_wanted_member(member.name, extensions):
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
