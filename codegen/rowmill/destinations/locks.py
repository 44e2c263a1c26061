"""Loads into one file or folder take turns."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..runtime.outputs.folders import writing_to
from ..runtime.outputs.stages import folder_turn


@contextmanager
def locked_folder(folder: str) -> Iterator[None]:
    """The folder is what is locked, since its files may be replaced or not yet exist."""
    with ExitStack() as held:
        with writing_to(folder):
            held.enter_context(folder_turn(folder))
        yield
