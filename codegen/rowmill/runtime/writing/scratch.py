"""Temporary storage, for what would outgrow memory."""

import marshal
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import IO, Any

LOG_BYTES_IN_MEMORY = 1 << 20  # bytes, which need no file
ROWS_TO_A_STATEMENT = 100
LONGEST_HELD_TEXT = 8192


@contextmanager
def scratch_database() -> Iterator[Any]:
    """SQLite keeps it in a temporary file, as far as it outgrows a small cache."""
    import sqlite3

    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000"
            )
            yield database
    except sqlite3.Error as error:
        raise OSError(f"the temporary database failed: {error}") from error


def insert_columns(database: Any, table: str, *columns: Iterable[Any]) -> None:
    """A statement takes many rows, since running one costs more than a row does."""
    values = list(chain.from_iterable(zip(*columns, strict=True)))
    row, width = f"({', '.join('?' * len(columns))})", len(columns)
    step = width * ROWS_TO_A_STATEMENT
    for start in range(0, len(values), step):
        some = values[start : start + step]
        rows = ", ".join([row] * (len(some) // width))
        database.execute(f"INSERT INTO {table} VALUES {rows}", some)


def row_blobs(*columns: Iterable[Any]) -> Iterator[bytearray]:
    """Each row as one value to store. sqlite3 binds a bytearray faster than bytes."""
    return map(bytearray, map(marshal.dumps, zip(*columns, strict=True)))


def blob_columns(blobs: Iterable[bytes]) -> Iterator[tuple[Any, ...]]:
    return zip(*map(marshal.loads, blobs), strict=True)


class BatchLog:
    """A temporary log of values that `marshal` takes, to be read back once, in order."""

    def __init__(self, stack: ExitStack) -> None:
        from tempfile import SpooledTemporaryFile

        file = SpooledTemporaryFile(LOG_BYTES_IN_MEMORY)  # noqa: SIM115
        self.file = stack.enter_context(file)
        self.sizes: list[int] = []

    def append(self, value: Any) -> None:
        self.sizes.append(self.file.write(marshal.dumps(value)))

    def clear(self) -> None:
        self.file.seek(0)
        self.sizes = []

    def replay(self) -> Iterator[Any]:
        sizes = self.sizes
        self.clear()
        return map(marshal.loads, map(self.file.read, sizes))


class TextSpill:
    """Keeps long texts in a file, so that the document need not fit in memory.

    A marker of offset and size takes the place of each. It stands between two NULs,
    which XML cannot hold.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = 0

    def clear(self) -> None:
        self.size = self.file.seek(0)

    def spilled(self, texts: Iterable[str]) -> str:
        text = "".join(texts)
        if len(text) <= LONGEST_HELD_TEXT:
            return text
        start = self.size
        self.size += self.file.write(text.encode())
        return f"\0{start} {self.size - start}\0"

    def expanded(self, text: str) -> Iterator[bytes]:
        """The text in pieces of UTF-8, with its markers replaced, to any depth."""
        waiting = [enumerate(text.encode().split(b"\0"))]
        while waiting:
            for index, piece in waiting[-1]:
                if index % 2 == 0:
                    yield piece
                    continue
                start, size = map(int, piece.split())
                self.file.seek(start)
                data = self.file.read(size)
                waiting.append(enumerate(data.split(b"\0") if 0 in data else [data]))
                break
            else:
                waiting.pop()
