"""The members of zip and tar archives, which are known by their first bytes."""

import io
import re
import stat
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .binary import refuse_binary, refuse_office_file
from .compression import MOST_LAYERS, decompressed
from .names import (
    ARCHIVE_EXTENSIONS,
    OPENING,
    has_extension,
    is_hidden,
    lacks_extension,
    opens_like,
)
from .tracking import TrackedInput, damaged

_TAR_BLOCK = 512
_ARCHIVE_MAGIC = re.compile(
    rb"(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<tar>.{257}ustar(?:  )?\0|\0{512})",
    re.DOTALL,
)


class Unpacker:
    """Finds the inputs inside compressed files and archives, however they are nested.

    An input that cannot be unpacked is still yielded, and fails when it is read.
    """

    def __init__(
        self, extensions: tuple[str, ...], gzip: str, pass_over: Callable[[str], object]
    ) -> None:
        self.extensions = extensions
        self.gzip = gzip
        self.pass_over = pass_over

    def inputs(
        self, packed: TrackedInput, depth: int = 0, by_opening: bool = False
    ) -> Iterator[TrackedInput]:
        """With `by_opening`, it is passed over unless it opens like the format."""
        try:
            packed.peek(_TAR_BLOCK)  # one read serves all the checks below
            input = decompressed(packed, self.gzip)
            if by_opening and not opens_like(input.peek(OPENING), self.extensions):
                self.pass_over(input.name)
            elif magic := _ARCHIVE_MAGIC.match(opening := input.peek(_TAR_BLOCK)):
                if depth == MOST_LAYERS:
                    raise ValueError(f"it is packed more than {depth} layers deep")
                for member in self.members(input, magic.lastgroup):
                    is_unnamed = lacks_extension(member.name)
                    yield from self.inputs(member, depth + 1, is_unnamed)
            else:
                refuse_binary(opening)
                yield input
        except Exception as error:  # noqa: BLE001 (each library has its own classes)
            yield damaged(packed.name, error)

    def members(
        self, archive: TrackedInput, kind: str | None
    ) -> Iterator[TrackedInput]:
        return self.zip_members(archive) if kind == "zip" else self.tar_members(archive)

    def may_be_input(self, path: str) -> bool:
        if any(map(is_hidden, path.split("/"))):
            return False
        wanted = self.extensions + ARCHIVE_EXTENSIONS
        return has_extension(path, wanted) or lacks_extension(path)

    def zip_members(self, archive: TrackedInput) -> Iterator[TrackedInput]:
        import shutil
        import tempfile
        import zipfile

        if not archive.seekable():  # a zip's directory is at its end
            with tempfile.TemporaryFile() as spool:
                shutil.copyfileobj(archive, spool)
                spool.flush()
                with io.FileIO(spool.fileno(), closefd=False) as file:
                    copy = TrackedInput(archive.name, file, spool.tell())
                    copy.seek(0)
                    yield from self.zip_members(copy)
            return
        try:
            reader = zipfile.ZipFile(archive)
        except zipfile.BadZipFile as error:
            raise EOFError from error
        with reader:
            refuse_office_file(reader.namelist())
            members = (m for m in reader.infolist() if not m.filename.endswith("/"))
            for member in sorted(members, key=lambda m: m.filename.split("/")):
                name = f"{archive.name}/{member.filename}"
                is_link = stat.S_ISLNK(member.external_attr >> 16)
                if is_link or not self.may_be_input(member.filename):
                    self.pass_over(name)
                    continue
                try:
                    if member.flag_bits & 1:
                        raise ValueError("it is encrypted")
                    stream = reader.open(member)
                except Exception as error:  # noqa: BLE001 (zipfile raises many kinds)
                    yield damaged(name, error)
                else:
                    with stream:
                        input = TrackedInput(name, stream, member.file_size)
                        input.unpack_again = partial(reader.open, member)
                        yield input

    def tar_members(self, archive: TrackedInput) -> Iterator[TrackedInput]:
        """In stored order: a tar has no directory, and may be too large to spool."""
        for member, stream in _tar_entries(archive):
            if member is None:
                reason = "the archive is damaged: a member's header is not valid"
                yield damaged(archive.name, ValueError(reason))
            elif not member.isdir():
                name = f"{archive.name}/{member.name.removeprefix('./')}"
                if stream and self.may_be_input(member.name):
                    yield TrackedInput(name, stream, member.size)
                else:
                    self.pass_over(name)


def _tar_entries(archive: TrackedInput) -> Iterator[tuple[Any, Any]]:
    """Each member, with its stream if it is a file. A damaged one is given as None."""
    from tarfile import HeaderError, TarFile, TarInfo

    class Header(TarInfo):
        """Notes what `ignore_zeros` makes tarfile skip on its way to a valid header."""

        met_damage = met_end = False

        @classmethod
        def fromtarfile(cls, tarfile: Any) -> Any:
            try:
                return super().fromtarfile(tarfile)
            except HeaderError as error:
                kind = type(error).__name__  # tarfile does not export these classes
                cls.met_damage |= kind == "InvalidHeaderError"
                cls.met_end |= kind == "EOFHeaderError"
                raise

    reader: Any
    with TarFile.open(None, "r|", archive, tarinfo=Header, ignore_zeros=True) as reader:
        while True:
            member = reader.next()
            reader.members.clear()
            if Header.met_damage:
                yield None, None
            if member is None:
                break
            Header.met_damage = Header.met_end = False
            yield member, reader.extractfile(member) if member.isfile() else None
    if not Header.met_end:
        raise EOFError
