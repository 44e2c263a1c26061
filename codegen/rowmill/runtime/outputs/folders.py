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
from .permissions import close_like, copy_permissions
from .stages import (
    WRITING_STAGE,
    claimed_stage,
    clear_abandoned_stages,
    folder_turn,
    missing_folders,
    new_stage_path,
    settle_stage,
    turn_stage,
)

IfExists: TypeAlias = Literal["fail", "replace", "append", "merge"]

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


class StagedFolder:
    """Files for a folder, kept in a hidden one until a clean exit moves them in."""

    def __init__(self, folder: str, if_exists: IfExists) -> None:
        self._shown = folder
        self._folder = os.path.realpath(folder)
        self._if_exists = if_exists
        # Renaming works only within one file system, so stage as close as possible.
        missing = missing_folders(self._folder)
        self._nearest = os.path.dirname(missing[-1]) if missing else self._folder
        self._stage = new_stage_path(self._nearest, WRITING_STAGE)
        self._new = os.path.join(self._stage, "new")
        self._names: set[str] = set()
        self._removed: set[str] = set()
        self._claim = ExitStack()

    def __enter__(self) -> Self:
        if os.path.isfile(self._nearest):
            raise DestinationError(f"{self._nearest} is a file, not a folder")
        with writing_to(self._shown or os.curdir), ExitStack() as claim:
            clear_abandoned_stages(self._nearest)
            with suppress(OSError):  # of a run that made the folder, and was killed
                clear_abandoned_stages(os.path.dirname(self._nearest))
            claim.enter_context(claimed_stage(self._stage))
            os.mkdir(self._new)
            self._claim = claim.pop_all()
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        with self._claim:
            if failure is None:
                with writing_to(self._shown or os.curdir):
                    self._commit()

    def path_for(self, name: str) -> str:
        """Where to write this file for now, provided that its final place is free."""
        self._names.add(name)
        with writing_to(os.path.join(self._shown, name)):
            if self._check_place(name):
                self._guard(os.path.join(self._folder, name))
        return os.path.join(self._new, name)

    def is_output(self, path: str) -> bool:
        """Whether this real path is the stage, or a place that it has a file for."""
        folder, name = os.path.split(path)
        return path == self._stage or (folder == self._folder and name in self._names)

    def remove(self, name: str) -> None:
        """Let the commit take this file out of the folder, if it is there."""
        self._removed.add(name)

    def restart(self) -> None:
        """Drop every file written so far, and forget what was to be removed."""
        self._removed.clear()
        with writing_to(self._shown or os.curdir):
            for name in os.listdir(self._new):
                os.remove(os.path.join(self._new, name))

    def _check_place(self, name: str) -> bool:
        """Whether a file is there. Raises if that may not be replaced."""
        try:
            mode = os.lstat(os.path.join(self._folder, name)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return False
        shown = os.path.join(self._shown, name)
        self._check_kind(os.path.join(self._folder, name), mode, shown)
        if self._if_exists == "fail":
            raise DestinationError(
                f"{shown} already exists: pass --if-exists replace, or write elsewhere"
            )
        return True

    def _check_kind(self, path: str, mode: int, shown: str) -> None:
        if not stat.S_ISREG(mode):
            raise DestinationError(f"{shown} is in the way, and is not a plain file")

    def _guard(self, old: str) -> None:
        """Keep what is being written from those who cannot read what it replaces."""
        with suppress(FileNotFoundError):  # another run's commit may have moved it
            close_like(old, self._stage)

    def _keep_permissions(self, old: str, new: str) -> None:
        copy_permissions(old, new)

    def _commit(self) -> None:
        if not os.path.lexists(self._folder):
            os.makedirs(os.path.dirname(self._folder), exist_ok=True)
            with suppress(OSError):  # another run may just have made it
                os.rename(self._new, self._folder)
                return
        with folder_turn(self._folder):
            self._move_in()

    def _move_in(self) -> None:
        names = sorted(os.listdir(self._new))
        replaced = list(filter(self._check_place, names))
        for name in replaced:
            self._keep_permissions(*_paths_in(name, self._folder, self._new))
        if len(names) == 1 and not self._removed:
            new, final = _paths_in(names[0], self._new, self._folder)
            if not (os.path.isdir(new) or os.path.isdir(final)):
                os.replace(new, final)
                return
        removed = self._removed.intersection(os.listdir(self._folder))
        with turn_stage(self._folder) as stage:
            self._exchange(stage, names, sorted(removed.union(replaced)))

    def _exchange(self, stage: str, coming: list[str], going: list[str]) -> None:
        """All the old files go before a new one comes, so no reader sees a mixture."""
        old, ready = os.path.join(stage, "old"), os.path.join(stage, "ready")
        try:
            for name in going:
                with suppress(FileNotFoundError):  # two names, where case is ignored
                    os.rename(*_paths_in(name, self._folder, old))
            os.rename(self._new, ready)
            for name in coming:
                os.rename(*_paths_in(name, ready, self._folder))
        except BaseException:
            if os.path.isdir(ready):
                for name in set(coming).difference(os.listdir(ready)):
                    os.rename(*_paths_in(name, self._folder, ready))
                os.rename(ready, self._new)
            raise
        finally:
            settle_stage(stage)


def _paths_in(name: str, first: str, second: str) -> tuple[str, str]:
    return os.path.join(first, name), os.path.join(second, name)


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

    def __enter__(self) -> Self:
        """Fails now if the file cannot be written: later the tables are stored."""
        with ExitStack() as staged, writing_to(self.path):
            super().__enter__()
            staged.callback(self._claim.close)
            self._staged = self.path_for(os.path.basename(self.path))
            append_to_file(self._staged, b"")
            if self._extends_file():
                append_to_file(self.path, b"")
            staged.pop_all()
        return self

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
        if self._extends_file():
            with open(self._staged, "rb") as lines:
                for line in lines:  # each whole, beside another run's
                    append_to_file(self.path, line)
        else:  # one file, which need not wait for a load into the same folder
            os.makedirs(self._folder, exist_ok=True)
            self._move_in()

    def _extends_file(self) -> bool:
        return self._if_exists == "append" and os.path.exists(self.path)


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
