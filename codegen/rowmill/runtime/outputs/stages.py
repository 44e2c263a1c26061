"""Hidden folders in which a run prepares files, and what becomes of them if it is killed.

A stage holds these:

    lock    shows whether the run is still alive
    old/    files that were moved out of the way; made last, once the lock is held
    ready/  new files; if this exists, all the old ones are out of the way
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import IO

WRITING_STAGE = ".rowmill-"
TURN_STAGE = ".rowmill-turn-"
_LONGEST_BLIND_WAIT = 600  # seconds, for a run that may have died unnoticed
_HELD_TURNS: ContextVar[tuple[str, ...]] = ContextVar("held_turns", default=())


def new_stage_path(folder: str, prefix: str) -> str:
    return os.path.join(folder, prefix + os.urandom(6).hex())


@contextmanager
def claimed_stage(stage: str) -> Iterator[None]:
    """Make the stage, and show other runs that it is in use."""
    import platform

    try:
        os.makedirs(stage)
        with open(os.path.join(stage, "lock"), "wb", buffering=0) as lock:
            try:
                _lock_file(lock, is_shared=False)
            except OSError:  # some file systems have no locks
                lock.write(f"{os.getpid()} {platform.node()}".encode())
            os.mkdir(os.path.join(stage, "old"))
            yield
    finally:
        _remove_stage(stage)


def _lock_file(file: IO[bytes], is_shared: bool) -> None:
    """Fails at once if another holds the lock. Closing the file releases it."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        kind = fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX
        fcntl.flock(file, kind | fcntl.LOCK_NB)


def _is_stage_in_use(stage: str) -> bool | None:
    """None if its run may be alive, but no lock can tell."""
    import platform

    try:
        with open(os.path.join(stage, "lock"), "rb") as lock:
            if not os.fstat(lock.fileno()).st_size:
                try:
                    _lock_file(lock, is_shared=True)
                except (BlockingIOError, PermissionError):
                    return True
                return False
            process, _, host = lock.read().decode().partition(" ")
        if host == platform.node() and sys.platform != "win32":
            os.kill(int(process), 0)  # only asks whether it exists
    except (FileNotFoundError, ProcessLookupError):
        return False
    except (OSError, ValueError):
        return None
    return None


def _stages_in(folder: str, prefix: str) -> dict[str, bool | None]:
    """Each stage, and whether it is in use."""
    import glob

    stages = {}
    for name in glob.glob(prefix + "[0-9a-f]" * 12, root_dir=folder):
        stage = os.path.join(folder, name)
        old = os.path.join(stage, "old")
        if os.path.realpath(old) == old and os.path.isdir(old):
            stages[stage] = _is_stage_in_use(stage)
    return stages


def _names_within(stage: str, part: str) -> list[str]:
    path = os.path.join(stage, part)
    with suppress(FileNotFoundError):
        return [] if os.path.islink(path) else sorted(os.listdir(path))
    return []


def settle_stage(stage: str) -> None:
    """Finish its commit if the new files were ready, and else put the old ones back."""
    import shutil

    is_ready = os.path.isdir(os.path.join(stage, "ready"))
    kept = "ready" if is_ready else "old"
    for name in _names_within(stage, kept):
        final = os.path.join(os.path.dirname(stage), name)
        if not os.path.lexists(final):
            os.rename(os.path.join(stage, kept, name), final)
    with suppress(OSError):  # the folder is whole by now, and the next run tries again
        for part in ("old", "ready"):
            for name in _names_within(stage, part):
                path = os.path.join(stage, part, name)
                (shutil.rmtree if os.path.isdir(path) else os.remove)(path)


def _remove_stage(stage: str) -> None:
    """Unless its commit is unsettled: it may then hold the only copy of a file."""
    import shutil

    with suppress(OSError):
        if not (_names_within(stage, "old") or _names_within(stage, "ready")):
            shutil.rmtree(stage, ignore_errors=True)


def clear_abandoned_stages(folder: str) -> None:
    """Settle and remove the stages of runs that were killed."""
    if False in _stages_in(folder, TURN_STAGE).values():
        with folder_turn(folder):
            pass  # taking a turn settles the earlier ones
    for stage, is_in_use in _stages_in(folder, WRITING_STAGE).items():
        if is_in_use is False:
            with suppress(OSError):
                settle_stage(stage)
                _remove_stage(stage)


@contextmanager
def folder_turn(folder: str) -> Iterator[None]:
    """Wait until no other run changes the folder, and settle a commit that was killed.

    A run makes a stage, and has the turn if it then sees no other in use. So no lock
    is ever broken, and no file stays behind. Within a turn, another begins at once.
    """
    import random
    import time

    folder = os.path.realpath(folder)
    if folder in _HELD_TURNS.get():
        yield
        return
    with ExitStack() as turn:
        for missing in reversed(missing_folders(folder)):
            turn.callback(_remove_if_empty, missing)
        while True:
            _await_other_turns(folder)
            with ExitStack() as attempt:
                own = attempt.enter_context(turn_stage(folder))
                others = _stages_in(folder, TURN_STAGE)
                others.pop(own, None)
                if all(is_in_use is False for is_in_use in others.values()):
                    turn.enter_context(attempt.pop_all())
                    break
            time.sleep(random.SystemRandom().uniform(0, 0.05))
        for stage in others:
            settle_stage(stage)
            _remove_stage(stage)
        turn.callback(_HELD_TURNS.reset, _HELD_TURNS.set((*_HELD_TURNS.get(), folder)))
        yield


@contextmanager
def turn_stage(folder: str) -> Iterator[str]:
    """A stage that keeps other runs waiting, those of other users too."""
    stage = new_stage_path(folder, TURN_STAGE)
    with claimed_stage(stage):
        with suppress(OSError):
            for name, access in (("lock", 0o444), ("old", 0o555), ("", 0o555)):
                path = os.path.join(stage, name)
                os.chmod(path, os.stat(path).st_mode | access)
        yield stage


def _await_other_turns(folder: str) -> None:
    import time

    deadline = time.monotonic() + _LONGEST_BLIND_WAIT
    while True:
        stages = _stages_in(folder, TURN_STAGE)
        unknown = [stage for stage, is_in_use in stages.items() if is_in_use is None]
        if not unknown and True not in stages.values():
            return
        if unknown and time.monotonic() > deadline:
            locks = " and ".join(os.path.join(stage, "lock") for stage in unknown)
            raise TimeoutError(
                f"another load has not finished there; if it has died, remove {locks}"
            )
        time.sleep(0.05)


def missing_folders(folder: str) -> list[str]:
    """The folder and those above it, as far as they do not exist."""
    missing = []
    while not os.path.lexists(folder) and os.path.basename(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    return missing


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)
