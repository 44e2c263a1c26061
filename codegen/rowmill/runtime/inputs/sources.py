"""From what the user names (files, folders, globs, archives, bytes) to byte streams."""

import os
import re
import stat
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..errors import ParseError
from .archives import Unpacker
from .files import FileFinder, NoInput
from .names import is_store_url, shown_url
from .plain import OneSource, Source, opened, source_items
from .streams import Input, read_error
from .tracking import TrackedInput

IS_COROUTINE = 0x80  # inspect.CO_COROUTINE; that module is slow to import
CHUNKS_HINT = (
    "each item of an iterator is a whole input; if these are chunks of one, join them,"
    " or give an object with a read method, such as response.raw"
)


class FilesPassedOver(UserWarning):
    """A folder or an archive holds files that were not taken for inputs."""


class Selection:
    """A source whose caller chooses among its inputs, and reports those passed over."""

    def __init__(self, items: Iterable[OneSource]) -> None:
        self.items = items
        # Asked of the real path of each file, and of each folder inside a folder.
        self.is_output: Callable[[str], bool] | None = None
        # Asked of each unpacked input before it is read. False skips it.
        self.admits: Callable[[TrackedInput], bool] = lambda _: True
        # The files and members that the last pass did not take for inputs.
        self.passed_over: list[str] = []

    def __iter__(self) -> Iterator[OneSource]:
        return iter(self.items)


def inputs(
    source: Source,
    extensions: tuple[str, ...],
    progress: Callable[[int], object] | None = None,
    gzip: str = "gzip",
    notices: Callable[[str], object] | None = None,
) -> Iterator[TrackedInput]:
    """Each input of a source, unpacked, and open only until the next is asked for.

    `progress` is called with the size of each read of stored bytes. `gzip` names the
    module that opens such files. Files that are passed over are noted in a Selection;
    for any other source they are named to `notices`, or else in a warning.
    """
    selection = source if isinstance(source, Selection) else None
    finder = FileFinder(extensions, selection.is_output if selection else None)
    passed_over = finder.passed_over
    unpacker = Unpacker(extensions, gzip, lambda n: passed_over.setdefault(n, n))
    found, item = 0, None
    for item in readable_items(source):
        met_before, passed_before = found + finder.left_out, len(passed_over)
        for stored in _stored_inputs(item, finder, progress):
            for input in unpacker.inputs(stored):
                if selection and not found:  # a caller may stop at the first input
                    selection.passed_over = list(passed_over.values())
                found += 1
                if not selection or selection.admits(input):
                    yield input
        if selection and not found:
            selection.passed_over = list(passed_over.values())
        if found + finder.left_out == met_before and not is_column(item):
            others = list(passed_over.values())[passed_before:]
            raise _no_inputs(source_name(item), extensions, others)
    if finder.left_out and not found:
        reason = "has no input but what this run itself writes"
        raise NoInput(source_name(item), 0, "", reason)
    if selection:
        selection.passed_over = list(passed_over.values())
    elif passed_over:
        report_passed_over(list(passed_over.values()), notices)


def readable_items(source: Source) -> Iterator[Any]:
    """As `source_items`, but it refuses what can only be read with `await`."""
    is_async = hasattr(source, "__aiter__") and not isinstance(source, Iterable)
    for item in [source] if is_async else source_items(source):
        code = getattr(getattr(item, "read", None), "__code__", None)
        if is_async or (code and code.co_flags & IS_COROUTINE):
            raise TypeError(
                f"{type(item).__name__} is read with await, and a parser cannot do that:"
                " give the bytes of `await source.read()`, or save them to a file first"
            )
        yield item


@contextmanager
def explaining_chunks(source: Source) -> Iterator[None]:
    """Add to an error that each item of an iterator is an input, and not a piece of one."""
    try:
        yield
    except ParseError as error:
        is_text = not error.line and re.search(r'[<{"\n]', error.source)
        is_iterator = isinstance(source, Iterator) and not hasattr(source, "read")
        if is_iterator and (is_text or error.source == "<bytes>"):
            error.hint = CHUNKS_HINT
        raise


def passed_over_notices(names: Sequence[str]) -> list[str]:
    """One notice about the files that were not taken for inputs, if there are any."""
    files = "1 file" if len(names) == 1 else f"{len(names):,} files"
    listed = ", ".join(map(repr, names[:5])) + (", ..." if names[5:] else "")
    return [f"passed over {files}: {listed}"] if names else []


def report_passed_over(
    names: Sequence[str], notices: Callable[[str], object] | None = None
) -> None:
    for notice in passed_over_notices(names):
        if notices:
            notices(notice)
        else:
            warnings.warn(notice, FilesPassedOver, stacklevel=2)


def _no_inputs(name: str, extensions: tuple[str, ...], others: list[str]) -> NoInput:
    reason = f"holds no file that ends in {', '.join(extensions)}"
    if others:
        reason += f"; to read another, such as {others[0]}, name it"
    return NoInput(name, 0, "", reason)


def stored_size(source: Source, extensions: tuple[str, ...]) -> int | None:
    """The bytes that `inputs` will report as progress; None if a stream is among them."""
    sizes: list[int | None] = []
    finder = FileFinder(extensions, getattr(source, "is_output", None))
    for item in source_items(source):
        if isinstance(item, str) and item != "-":
            sizes += map(file_size, finder.files(item))
        else:
            sizes.append(len(item) if isinstance(item, bytes) else None)
    return None if None in sizes else sum(filter(None, sizes))


def file_size(file: Any) -> int | None:
    if is_store_url(file):
        return int(file.size)
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def is_column(item: object) -> bool:
    """Whether it is a column of documents, as from `rowmill.cells`. It may have none."""
    return hasattr(item, "documents")


def source_name(item: Any) -> str:
    if is_column(item):
        return str(item.name)
    if isinstance(item, str) and is_store_url(item):
        return shown_url(item)
    if isinstance(item, str):
        return "<stdin>" if item == "-" else item
    return next(opened(item)).name


def _stored_inputs(
    item: Any, finder: FileFinder, progress: Callable[[int], object] | None
) -> Iterator[TrackedInput]:
    """The inputs that one item of a source stands for, before they are unpacked."""
    is_path = isinstance(item, str)
    is_stdin = is_path and item == "-"
    if is_stdin:
        found: list[Any] = [sys.stdin.buffer]
    else:
        found = list(finder.files(item)) if is_path else [item]
    is_object = is_path and is_store_url(item)
    for each in found:
        for plain in _opened_object(each) if is_object else opened(each):
            name = source_name(item) if is_stdin else plain.name
            input = TrackedInput(name, plain.stream, plain.size)
            input.progress = progress
            input.peek_if_small()
            yield input


def _opened_object(place: Any) -> Iterator[Input]:
    try:
        file = place.open()
    except OSError as error:
        raise read_error(str(place), error) from None
    with file:
        yield Input(str(place), file, file.size)
