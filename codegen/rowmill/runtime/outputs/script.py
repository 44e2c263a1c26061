"""The command line of a generated module: `python parser.py INPUT... -o DIR`."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, TypeAlias

from ..errors import DestinationError, MissingPredicate, ParseError, namesake_tables
from ..inputs.characters import codec_name
from ..inputs.sources import Selection, passed_over_notices
from ..tables import Table
from .cells import csv_lines
from .folders import (
    IfExists,
    RejectsFile,
    StagedFolder,
    TableFileNames,
    append_to_file,
    termination_as_interrupt,
    writing_to,
)
from .formulas import FormulaMarker, Formulas, formula_notices

_CHARACTERS_AT_A_TIME = 4 << 20
_NamedRows: TypeAlias = Iterable[tuple[str, Sequence[tuple[Any, ...]]]]


def run_script(
    tables: Mapping[str, Table],
    batches: Callable[..., _NamedRows],
    argv: Sequence[str] | None = None,
    predicates_from: Callable[[list[str]], object] | None = None,
) -> int:
    """Write one CSV file a table; the exit status."""
    arguments = _script_arguments(argv, bool(predicates_from))
    options: dict[str, Any] = {"notices": _print_notice}
    if arguments.dtd is not None:
        options["dtd"] = arguments.dtd
    if arguments.encoding is not None:
        options["encoding"] = arguments.encoding
    if arguments.repair:
        options["repair"] = True
    if arguments.reject_files:
        options["reject_files"] = True
    rejects = None
    sources = Selection(arguments.inputs)
    try:
        with termination_as_interrupt(), ExitStack() as outputs:
            if predicates_from:
                options["predicates"] = predicates_from(arguments.predicate)
            if arguments.rejects is not None:
                rejects = RejectsFile(arguments.rejects, arguments.if_exists)
                options["rejects"] = outputs.enter_context(rejects)
            folder = _CsvFolder(
                arguments.output, arguments.if_exists, arguments.formulas
            )
            outputs.enter_context(folder)
            sources.is_output = lambda path: any(
                output and output.is_output(path) for output in (folder, rejects)
            )
            with writing_to(arguments.output):
                folder.write_all(tables, batches(sources, **options))
            if rejects and rejects.count and not any(folder.counts.values()):
                raise DestinationError(
                    "all of the input was rejected, so nothing was written:"
                    " run without --rejects to see why"
                )
    except (ParseError, DestinationError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except MissingPredicate as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    marked = folder.marker.count if folder.marker else 0
    for notice in passed_over_notices(sources.passed_over) + formula_notices(marked):
        _print_notice(notice)
    for name, count in folder.counts.items():
        print(f"{name}: {count:,} row{'' if count == 1 else 's'}", file=sys.stderr)
    if rejects and rejects.count:
        print(f"{rejects.count:,} rejected: see {rejects.path}", file=sys.stderr)
        return 3
    return 0


def _print_notice(notice: str) -> None:
    print(f"notice: {notice}", file=sys.stderr)


def _script_arguments(argv: Sequence[str] | None, has_predicates: bool) -> Any:
    import argparse

    parser = argparse.ArgumentParser(description="Write one CSV file a table.")
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for stdin")
    add("-o", "--output", required=True, metavar="DIR", help="the folder to write to")
    add("--dtd", metavar="FILE", help="definitions of the entities that inputs use")
    add("--encoding", type=codec_name, metavar="NAME", help="overrules a declared one")
    add("--repair", action="store_true", help="mend faults that have one reading")
    add("--rejects", metavar="FILE", help="set bad records aside here, and go on")
    add("--reject-files", action="store_true", help="set whole files aside")
    add(
        "--if-exists",
        choices=("fail", "replace"),
        default="fail",
        help="what to do when a file to write is already there (default: fail)",
    )
    add(
        "--formulas",
        choices=("mark", "keep"),
        default="mark",
        help="put a ' before text that a spreadsheet would run (default: mark)",
    )
    if has_predicates:
        add("--predicate", action="append", default=[], metavar="FILE.py:FUNCTION")
    arguments = parser.parse_intermixed_args(argv)
    if arguments.reject_files and arguments.rejects is None:
        parser.error("--reject-files needs --rejects FILE")
    if arguments.output in ("", "-"):
        parser.error("-o needs a folder")
    return arguments


class _CsvFolder(StagedFolder):
    def __init__(self, folder: str, if_exists: IfExists, formulas: Formulas) -> None:
        super().__init__(folder, if_exists)
        self.marker = FormulaMarker() if formulas == "mark" else None
        self._named_children: set[bytes] = set()  # headers of those that data names
        self.counts: dict[str, int] = {}
        self._file_names = TableFileNames(".csv")
        self._files: dict[str, tuple[str, tuple[str, ...]]] = {}  # path and columns

    def write_all(self, tables: Mapping[str, Table], batches: _NamedRows) -> None:
        for name, table in tables.items():
            if "@" not in name:  # else it only stands for the names in the data
                self._begin(name, table)
        table_of_row = {table.row: table for table in tables.values()}
        for name, rows in batches:
            if rows:
                self._write(name, table_of_row.get(type(rows[0])) or tables[name], rows)

    def is_output(self, path: str) -> bool:
        """Refuses an input that a table would replace, unless it has that table's header."""
        if not super().is_output(path):
            return False
        for staged, columns in self._files.values():
            if os.path.basename(staged) == os.path.basename(path):
                header = csv_lines([columns], self.marker and FormulaMarker()).encode()
                with open(path, "rb") as file:
                    if file.read(len(header)) != header:
                        raise DestinationError(
                            f"{path} is an input, and a table would be written over"
                            " it: write to another folder"
                        )
        return True

    def _move_in(self) -> None:
        """Refuses to leave a table that earlier data named, which would join wrongly."""
        import glob

        headers = tuple(self._named_children)
        for name in glob.glob("*.csv", root_dir=self._folder) if headers else ():
            path = os.path.join(self._folder, name)
            if name not in self._names and os.path.isfile(path):
                with open(path, "rb") as file:
                    if file.read(max(map(len, headers))).startswith(headers):
                        raise DestinationError(
                            f"{path} is no part of this load, and may join to its rows:"
                            " remove it, or write elsewhere"
                        )
        super()._move_in()

    def _begin(self, name: str, table: Table) -> None:
        path = self.path_for(self._file_names.assign(name))
        header = csv_lines([table.columns], self.marker).encode()
        append_to_file(path, header)
        if table.joins and name != table.name and self._if_exists == "replace":
            self._named_children.add(header)
        self._files[name] = path, table.columns
        self.counts[name] = 0

    def _write(self, name: str, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        if name not in self._files:
            self._begin(name, table)
        path, columns = self._files[name]
        if columns != table.columns:
            raise namesake_tables(name)
        with_zeros = set(map(columns.index, table.with_zeros))
        for part in _small_parts(rows):
            append_to_file(path, csv_lines(part, self.marker, with_zeros).encode())
        self.counts[name] += len(rows)


def _small_parts(rows: Sequence[tuple[Any, ...]]) -> list[Sequence[tuple[Any, ...]]]:
    """Rows may share one long value, which their text would repeat."""
    widest = sum(map(_longest_value, zip(*rows, strict=True)))
    step = max(1, _CHARACTERS_AT_A_TIME // widest)
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def _longest_value(column: Sequence[Any]) -> int:
    """About how many characters it has."""
    first = next(filter(None, column), None)
    if isinstance(first, str | bytes):
        return max(map(len, filter(None, column)))
    if isinstance(first, list | tuple | dict):  # a shared list is measured once
        distinct = {id(value): value for value in column}
        return max(map(len, map(repr, distinct.values())))
    return 16
