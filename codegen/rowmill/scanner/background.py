"""Compiles the kernels in another process, so that the first large load need not wait.

That process goes on for some seconds after a short load has ended, and the next load finds
the machine code in its files. It has none of the load's pipes, nor its working folder.
"""

import faulthandler
import os
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from threading import Thread

from ..runtime.outputs.stages import folder_turn

MOST_SECONDS = 300  # in case it waits for a process that was suspended
NICENESS = 6  # on a core that it shares with the load, it gets a fifth of the time


@cache
def compilation() -> Thread | None:
    """The first call starts the process, unless no folder could keep its work."""
    from .native import writable_folder

    if not (folder := writable_folder()):
        return None
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    settings = {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(folder.absolute())}
    thread = Thread(target=run_process, args=[settings], daemon=True)
    thread.start()
    return thread


def run_process(settings: dict[str, str]) -> None:
    """If it fails, the scanner compiles the kernels itself, or says why it cannot."""
    import subprocess

    # In a frozen or embedding application, the executable is that application.
    if os.path.basename(sys.executable or "").lower().startswith("python"):
        with suppress(OSError):
            subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | settings | {"ROWMILL_CACHE_DIR": ""},
                cwd=Path(sys.executable).anchor,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                check=False,
            )


def compile_kernels() -> None:
    """Processes take turns, so that of many loads only the first one compiles."""
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    from .native import kernel_failure, writable_folder

    with ExitStack() as held:
        if folder := writable_folder():
            with suppress(OSError):
                held.enter_context(folder_turn(str(folder)))
        kernel_failure()


if __name__ == "__main__":
    compile_kernels()
