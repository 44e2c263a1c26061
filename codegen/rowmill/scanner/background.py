"""Compiles the kernels in another process, so that the first large load need not wait.

That process goes on for some seconds after a short load has ended, and the next load finds
the machine code in its files.
"""

import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cache
from threading import Thread

from ..compiler.cache import cache_folder
from ..runtime.outputs.stages import folder_turn


def is_compiling() -> bool:
    """The first call starts the process."""
    return compilation().is_alive()


@cache
def compilation() -> Thread:
    thread = Thread(target=run_process, daemon=True)
    thread.start()
    return thread


def run_process() -> None:
    """If it fails, the scanner compiles the kernels itself, or says why it cannot."""
    # In a frozen or embedding application, the executable is that application.
    if os.path.basename(sys.executable or "").lower().startswith("python"):
        with suppress(OSError):
            subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                check=False,
            )


def compile_kernels() -> None:
    """Processes take turns, so that of many loads only the first one compiles."""
    with ExitStack() as held:
        if folder := cache_folder("kernels"):
            with suppress(OSError):
                held.enter_context(folder_turn(str(folder)))
        from .native import kernel_failure

        kernel_failure()


if __name__ == "__main__":
    compile_kernels()
