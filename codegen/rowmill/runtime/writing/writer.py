"""The writer's entry point. Nothing is output until the whole document is valid."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeAlias, TypedDict

from ..conversion.numbers import Separators
from ..conversion.value_types import DECIMAL, DOUBLE
from ..errors import WriteError
from ..outputs.folders import ByteSink, IfExists, StagedFolder, write_all, writing_to
from .cells import Cells
from .document_check import check_document
from .grouping import Grouper, nested_tables
from .input_rows import ColumnBatch, InputConverter, column_batches, constant_cells
from .joining import Joiner
from .regrouping import regrouped_document
from .rendering import Renderer
from .scratch import TextSpill
from .write_plan import InputColumn, WritePlan

Outlet: TypeAlias = str | os.PathLike[str] | ByteSink
# Flat rows, or else the rows of each table.
Writable: TypeAlias = Iterable[Mapping[str, Any]] | Mapping[str, Iterable[Any]]


class WriteOptions(TypedDict, total=False):
    indent: bool
    set: Mapping[str, Any]
    regroup: bool
    if_exists: IfExists
    decimal_comma: bool


class DocumentWriter(NamedTuple):
    """A write plan with the options of `write()`. It keeps nothing between documents."""

    write_plan: WritePlan
    encoding: str = "utf-8"
    indent: bool = True
    set: Mapping[str, Any] = {}  # values for columns that the rows lack
    regroup: bool = False  # else a group that comes back is an error
    if_exists: IfExists = "replace"
    decimal_comma: bool = False  # in the texts of flat rows

    def write(self, rows: Writable, out: Outlet) -> None:
        if isinstance(rows, Mapping):
            given: Any = rows
            known = self.write_plan.tables
            orders = {name: list(known[name].stored_columns) for name in known}
            tables = {
                name: column_batches(given[name], name, orders.get(name, ()))
                for name in given
            }
            self.tables(tables, out)
        else:
            self.flat(column_batches(rows), out)

    def flat(self, batches: Iterable[ColumnBatch], out: Outlet) -> None:
        def assemble(renderer: Renderer, stack: ExitStack) -> Cells:
            tables = [table for _, table, _ in nested_tables(renderer)]
            inputs = [column for table in tables for column in table.inputs]
            if self.decimal_comma:
                inputs = list(map(with_decimal_comma, inputs))
            by_table = renderer.constants.values()
            constants = {k: v for each in by_table for k, v in each.items()}
            converter = InputConverter(inputs, constants)
            cells = filter(lambda some: some.size, map(converter.cells, batches))
            if self.regroup:
                return regrouped_document(renderer, cells, stack)
            return Grouper(renderer, stack).document(cells)

        self.write_document(assemble, out)

    def tables(self, tables: Mapping[str, Iterable[ColumnBatch]], out: Outlet) -> None:
        self.write_document(lambda *tools: Joiner(*tools).document(tables), out)

    def write_document(
        self, assemble: Callable[[Renderer, ExitStack], Cells], out: Outlet
    ) -> None:
        """Write the document whose rows `assemble` renders and gathers into one row."""
        from tempfile import TemporaryFile

        label = encoding_label(self.encoding)
        constants = constant_cells(self.write_plan.tables.values(), self.set)
        with ExitStack() as stack:
            if isinstance(out, str | os.PathLike):
                path = os.fspath(out)
                folder, name = os.path.split(path)
                staged = stack.enter_context(StagedFolder(folder, self.if_exists))
                with writing_to(path):
                    out = stack.enter_context(open(staged.path_for(name), "wb"))
            spill = TextSpill(stack.enter_context(TemporaryFile()))
            renderer = Renderer(self.write_plan, constants, spill, label, self.indent)
            text = renderer.document(assemble(renderer, stack))
            compiled = renderer.resolver.rules
            if compiled.rules.watchers or not renderer.resolver.is_fully_checked:
                check_document(compiled, spill.expanded(text))
            text = f'<?xml version="1.0" encoding="{label}"?>\n{text}\n'
            for piece in transcoded(spill.expanded(text), label):
                write_all(out, piece)


def with_decimal_comma(column: InputColumn) -> InputColumn:
    if column.conversion.kind not in (DECIMAL, DOUBLE):
        return column
    conversion = column.conversion._replace(steps=(Separators(","),))
    return column._replace(conversion=conversion)


def encoding_label(encoding: str) -> str:
    """The name by which XML readers know one of Python's encodings."""
    try:
        "<".encode(encoding)
    except (LookupError, ValueError):
        raise WriteError(f"{encoding!r} is not a known text encoding") from None
    name = codecs.lookup(encoding).name
    spellings = {
        r"utf-8|utf-16|koi8-[ru]|gbk|gb18030": name.upper(),
        r"iso8859-[0-9]+": name.replace("iso", "ISO-"),
        r"cp125[0-8]": name.replace("cp", "windows-"),
        "ascii": "US-ASCII",
    }
    for pattern, label in spellings.items():
        if re.fullmatch(pattern, name):
            return label
    hint = "use UTF-8, UTF-16, US-ASCII, ISO-8859-n or windows-125n"
    raise WriteError(f"XML readers are unlikely to know {encoding}: {hint}")


def transcoded(pieces: Iterable[bytes], label: str) -> Iterator[bytes]:
    if label == "UTF-8":
        return filter(None, pieces)
    return codecs.iterencode(map(bytes.decode, pieces), label, "xmlcharrefreplace")
