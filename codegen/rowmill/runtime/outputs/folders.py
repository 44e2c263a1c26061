"""Files that appear together, complete, or not at all."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import RawIOBase
from typing import Any, Literal, Protocol, Self, TypeAlias

from ..errors import DestinationError
from ..options import Reject
from .cells import spell_json

IfExists: TypeAlias = Literal["fail", "replace", "append"]

_LONGEST_FILE_STEM = 200  # bytes; file systems allow 255 for the whole name
_UNSAFE_IN_FILE_STEM = (
    r'[\x00-\x1f\x7f-\x9f\ud800-\udfff/\\:*?"<>|%~]|^[. ]|[. ]\Z'
    r"|^(?=(?i:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\.|\Z))."  # devices on Windows
)


class TableFileNames:
    """A file name for each table, of its own and inside the folder on any system."""

    def __init__(self, extension: str) -> None:
        self._extension = extension
        self._taken: set[str] = set()

    def assign(self, table: str) -> str:
        import unicodedata

        stem = re.sub(_UNSAFE_IN_FILE_STEM, _percent_escape, table)
        # Some file systems ignore case, and how an accented letter is composed.
        folded = unicodedata.normalize("NFD", stem.upper().casefold())
        if folded in self._taken or not 0 < len(stem.encode()) <= _LONGEST_FILE_STEM:
            import hashlib

            start = stem.encode()[:_LONGEST_FILE_STEM].decode(errors="ignore")
            stem = f"{start}~{hashlib.sha256(stem.encode()).hexdigest()[:16]}"
        self._taken.add(folded)
        return stem + self._extension


def _percent_escape(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode("utf-8", "surrogatepass"))


@contextmanager
def writing_to(target: str) -> Iterator[None]:
    """Turn the system's refusals into one line that names the target."""
    try:
        yield
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if number else error
        raise DestinationError(f"cannot write {target}: {cause}") from error


class ByteSink(Protocol):
    def write(self, data: bytes, /) -> object: ...


def write_all(sink: ByteSink, data: bytes) -> None:
    """An unbuffered file may take only a part; or none, if it is set not to block."""
    while data:
        taken = sink.write(data)
        if taken is None and isinstance(sink, RawIOBase):
            import select

            select.select([], [sink], [])
        elif taken == 0:
            raise OSError("the file takes no more bytes")
        else:
            data = data[taken:] if type(taken) is int else b""


def append_to_file(path: str, data: Any) -> None:
    """Nothing stays open, so any number of files can grow at once."""
    with open(path, "ab") as file:
        file.write(data)


@contextmanager
def claimed_stage(stage: str) -> Iterator[bool]:
    """Whether this process now holds its lock, which ends with the process at the latest."""
    with open(os.path.join(stage, "lock"), "ab") as lock:
        is_locked = False
        with suppress(ImportError, OSError):  # Windows and some file systems have none
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_locked = True
        yield is_locked


def clear_abandoned_stages(folder: str) -> None:
    """Those of runs that were killed. A file that one had only moved aside is put back."""
    import glob
    import shutil

    for name in glob.glob(".rowmill-" + "[0-9a-f]" * 12, root_dir=folder):
        stage = os.path.join(folder, name)
        old = os.path.join(stage, "old")
        if os.path.realpath(old) != old or not os.path.isdir(old):
            continue
        with suppress(OSError), claimed_stage(stage) as is_abandoned:
            if is_abandoned:
                for file in os.listdir(old):
                    if not os.path.lexists(final := os.path.join(folder, file)):
                        os.rename(os.path.join(old, file), final)
                shutil.rmtree(stage)


class StagedFolder:
    """Files for a folder, kept in a hidden one until a clean exit moves them in."""

    def __init__(self, folder: str, if_exists: IfExists) -> None:
        self._shown = folder
        self._folder = os.path.realpath(folder)
        self._if_exists = if_exists
        # Renaming works only within one file system, so stage as close as possible.
        self._nearest = self._folder
        while not os.path.lexists(self._nearest) and os.path.basename(self._nearest):
            self._nearest = os.path.dirname(self._nearest)
        self._stage = os.path.join(self._nearest, f".rowmill-{os.urandom(6).hex()}")
        self._new = os.path.join(self._stage, "new")
        self._old = os.path.join(self._stage, "old")
        self._claim = ExitStack()

    def __enter__(self) -> Self:
        if os.path.isfile(self._nearest):
            raise DestinationError(f"{self._nearest} is a file, not a folder")
        try:
            with writing_to(self._shown or os.curdir):
                clear_abandoned_stages(self._nearest)
                os.makedirs(self._new)
                self._claim.enter_context(claimed_stage(self._stage))
                os.mkdir(self._old)  # last, since it shows that the claim was made
        except BaseException:
            self._remove_stage()
            raise
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            if failure is None:
                with writing_to(self._shown or os.curdir):
                    self._commit()
        finally:
            self._remove_stage()

    def path_for(self, name: str) -> str:
        """Where to write this file for now, provided that its final place is free."""
        with writing_to(os.path.join(self._shown, name)):
            self._check_free(name)
        return os.path.join(self._new, name)

    def restart(self) -> None:
        """Drop every file written so far."""
        with writing_to(self._shown or os.curdir):
            for name in os.listdir(self._new):
                os.remove(os.path.join(self._new, name))

    def _check_free(self, name: str) -> None:
        try:
            mode = os.lstat(os.path.join(self._folder, name)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return
        shown = os.path.join(self._shown, name)
        self._check_kind(os.path.join(self._folder, name), mode, shown)
        if self._if_exists == "fail":
            raise DestinationError(
                f"{shown} already exists: pass --if-exists replace, or write elsewhere"
            )

    def _check_kind(self, path: str, mode: int, shown: str) -> None:
        if not stat.S_ISREG(mode):
            raise DestinationError(f"{shown} is in the way, and is not a plain file")

    def _discard(self, path: str) -> None:
        os.remove(path)

    def _commit(self) -> None:
        if not os.path.lexists(self._folder):
            os.makedirs(os.path.dirname(self._folder), exist_ok=True)
            os.rename(self._new, self._folder)
            return
        names = os.listdir(self._new)
        try:
            for name in names:
                self._check_free(name)
                new, final, old = self._places(name)
                with suppress(FileNotFoundError):
                    os.rename(final, old)
                os.rename(new, final)
        except BaseException:
            for new, final, old in map(self._places, names):
                if not os.path.lexists(new):
                    self._discard(final)
                if os.path.lexists(old):
                    os.replace(old, final)
            raise
        for name in os.listdir(self._old):
            self._discard(os.path.join(self._old, name))

    def _places(self, name: str) -> list[str]:
        return [os.path.join(at, name) for at in (self._new, self._folder, self._old)]

    def _remove_stage(self) -> None:
        import shutil

        shutil.rmtree(self._new, ignore_errors=True)
        # A file left in `old` could not be put back, and is the only copy there is.
        with self._claim, suppress(OSError):
            with suppress(FileNotFoundError):
                os.rmdir(self._old)
            self._claim.close()
            shutil.rmtree(self._stage)


class RejectsFile(StagedFolder):
    """A callable that stores rejects as JSON Lines, all or nothing.

    Enter it before the tables' destination, so that it is kept only if they are.
    """

    def __init__(self, path: str, if_exists: IfExists) -> None:
        folder, name = os.path.split(path)
        super().__init__(folder, if_exists)
        self.path = path
        self.count = self.files = 0
        if not name:
            raise DestinationError(f"rejects go to a file, and {path!r} names none")
        if os.path.isfile(path):  # an input, if the file's name was forgotten
            with writing_to(path), open(path, "rb") as file:
                if file.read(10) not in (b"", b'{"source":'):
                    raise DestinationError(
                        f"{path} exists and holds no rejects: name another file"
                    )
        self._staged = self.path_for(name)

    def __call__(self, reject: Reject) -> None:
        line = spell_json(reject._asdict()) + "\n"
        with writing_to(self.path):
            append_to_file(self._staged, line.encode("utf-8", "backslashreplace"))
        self.count += 1
        self.files += reject.record is None

    def restart(self) -> None:
        super().restart()
        self.count = self.files = 0

    def _commit(self) -> None:
        append_to_file(self._staged, b"")  # no rejects still replace an earlier run's
        if self._if_exists == "append" and os.path.exists(self.path):
            with open(self._staged, "rb") as lines:
                for line in lines:  # each whole, beside another run's
                    append_to_file(self.path, line)
        else:
            super()._commit()


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Let a kill or a closed terminal unwind like Ctrl-C, so that staged files go."""
    import signal
    import threading

    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) == signal.SIG_DFL:
                    handlers.callback(signal.signal, number, signal.SIG_DFL)
                    signal.signal(number, signal.default_int_handler)
        yield
