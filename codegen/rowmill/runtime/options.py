"""What a caller can say about one reading."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypedDict


class Limits(NamedTuple):
    """Past one of these an input is refused."""

    depth: int = 10_000  # of nested elements
    value: int = 128 << 20  # bytes in one value or tag
    entities: int = 16 << 20  # bytes that entities add, beyond ten times the input


class Reject(NamedTuple):
    """A record that was set aside; `record` is its text, or None for a whole file."""

    source: str
    line: int
    path: str
    reason: str
    record: str | None


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `rows`, `batches` and `read`."""

    engine: str
    dtd: str | os.PathLike[str] | None
    encoding: str | None
    repair: bool
    limits: Limits
    rejects: Callable[[Reject], object] | None
    reject_files: bool
    block_size: int | None
    predicates: Mapping[str, Callable[[str], object]]
    notices: Callable[[str], object] | None


class Options(NamedTuple):
    """`ReadOptions`, with the defaults filled in."""

    engine: str = "auto"
    dtd: str | os.PathLike[str] | None = None
    limits: Limits = Limits()
    rejects: Callable[[Reject], object] | None = None
    reject_files: bool = False
    block_size: int | None = None  # bytes read at a time; never changes the rows
    predicates: Mapping[str, Callable[[str], object]] = {}  # for text, by PREDICATE
    notices: Callable[[str], object] | None = None  # gets remarks that are no errors
    encoding: str | None = None  # overrules all but a byte order mark
    repair: bool = False
