"""Choices for the whole process, which a command may make and a library may not."""

import atexit
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def settle_libraries() -> None:
    atexit.register(gc.freeze)  # or Python would search their objects for cycles
    # numpy would start threads for linear algebra, which spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's usual allocator holds on to a third more memory. Not all builds have jemalloc.
    has_jemalloc = (sys.platform, platform.machine()) == ("linux", "x86_64")
    pool = "jemalloc" if has_jemalloc else "system"
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", pool)


class PandasHider:
    """An import finder that makes pandas look as if it were not installed.

    A None in `sys.modules` would not do, as pyarrow takes that for the module.
    """

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """pyarrow and DuckDB import pandas only to see whether a value is one of its own.

    That takes longer than scanning a hundred megabytes.
    """
    hider = PandasHider()
    sys.meta_path.insert(0, hider)
    try:
        yield
    finally:
        sys.meta_path.remove(hider)
