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
from .flattening import RecordFlattener
from .given_records import GivenRecords, Writable
from .grouping import Grouper, nested_tables
from .input_rows import (
    ColumnBatch,
    InputConverter,
    column_batches,
    constant_cells,
    supplied_columns,
)
from .joining import Joiner
from .regrouping import regrouped_document
from .rendering import Renderer
from .scratch import TextSpill
from .write_plan import InputColumn, WritePlan

Output: TypeAlias = str | os.PathLike[str] | ByteSink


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
    decimal_comma: bool = False  # in the texts of flat rows and records

    def write(self, rows: GivenRecords | Writable, out: Output) -> None:
        """Write what `recognized` has made of the caller's input."""
        if isinstance(rows, GivenRecords):
            self.records(rows, out)
        elif isinstance(rows, Mapping):
            given: Any = rows
            known = self.for_tables().write_plan.tables
            orders = {name: list(known[name].stored_columns) for name in known}
            tables = {
                name: column_batches(given[name], name, orders.get(name, ()))
                for name in given
            }
            self.tables(tables, out)
        else:
            self.flat(column_batches(rows), out)

    def flat(self, batches: Iterable[ColumnBatch], out: Output) -> None:
        def assemble(renderer: Renderer, stack: ExitStack) -> Cells:
            tables = [table for _, table, _ in nested_tables(renderer)]
            inputs = self.as_given(c for table in tables for c in table.inputs)
            by_table = renderer.constants.values()
            constants = {k: v for each in by_table for k, v in each.items()}
            converter = InputConverter(inputs, constants)
            cells = filter(lambda some: some.size, map(converter.cells, batches))
            if self.regroup:
                return regrouped_document(renderer, cells, stack)
            return Grouper(renderer, stack).document(cells)

        self.write_document(assemble, out)

    def tables(self, tables: Mapping[str, Iterable[ColumnBatch]], out: Output) -> None:
        writer = self.for_tables()
        names = writer.write_plan.tables.keys()
        if odd := sorted(tables.keys() ^ names):
            lacks = "the descriptor" if odd[0] in tables else "the input"
            raise WriteError(f"{lacks} has no table {odd[0]}")
        batches = ((name, batch) for name in names for batch in tables[name])
        writer._replace(decimal_comma=False).joined(batches, out, from_load=True)

    def records(self, given: GivenRecords, out: Output) -> None:
        if given.may_be_flat and self.takes_as_flat(given):
            (rows,) = given.by_table.values()
            return self.flat(column_batches(rows), out)
        writer = self.for_tables()
        batches = RecordFlattener(given, writer.write_plan).batches()
        writer.joined(batches, out, from_load=False)

    def takes_as_flat(self, given: GivenRecords) -> bool:
        """Flat rows need no inner values if VALUE and `set` fill the inner tables."""
        tables = self.write_plan.tables
        constants = constant_cells(tables.values(), self.set)
        inner = tables.keys() - given.by_table.keys()
        needed = (
            supplied_columns(tables[name].inputs, constants[name]) for name in inner
        )
        is_needed = any(column.role != "position" for own in needed for column in own)
        return not self.write_plan.not_flat and (given.is_empty or not is_needed)

    def for_tables(self) -> "DocumentWriter":
        """The same writer, with a plan in which every table has rows of its own."""
        write_plan = self.write_plan
        if write_plan.not_tables:
            raise WriteError(write_plan.not_tables)
        if write_plan.for_tables:
            write_plan = write_plan.for_tables._replace(rules=write_plan.rules)
        return self._replace(write_plan=write_plan)

    def joined(
        self, batches: Iterable[tuple[str, ColumnBatch]], out: Output, from_load: bool
    ) -> None:
        def assemble(renderer: Renderer, stack: ExitStack) -> Cells:
            converters = {}
            for name, table in self.write_plan.tables.items():
                inputs = self.as_given(table.stored_columns.values())
                constants = renderer.constants[name]
                converters[name] = InputConverter(inputs, constants, name, from_load)
            return Joiner(renderer, converters, stack).document(batches)

        self.write_document(assemble, out)

    def as_given(self, inputs: Iterable[InputColumn]) -> list[InputColumn]:
        """The columns, with the decimal separator that the caller's texts have."""
        return list(map(with_decimal_comma, inputs) if self.decimal_comma else inputs)

    def write_document(
        self, assemble: Callable[[Renderer, ExitStack], Cells], out: Output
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
