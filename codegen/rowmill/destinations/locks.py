"""Loads into one file or folder take turns."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..runtime.outputs.folders import writing_to


@contextmanager
def locked_folder(folder: str) -> Iterator[None]:
    """The folder is what is locked, since its files may be replaced or not yet exist."""
    with ExitStack() as held:
        with writing_to(folder):
            os.makedirs(folder, exist_ok=True)
            if sys.platform != "win32":
                import fcntl

                handle = os.open(folder, os.O_RDONLY)
                held.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
