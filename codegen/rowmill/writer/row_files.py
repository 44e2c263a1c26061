"""CSV, JSON Lines and Parquet files, as the column batches that a writer takes."""

from __future__ import annotations

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from io import StringIO, TextIOWrapper
from itertools import chain, islice, tee
from operator import ne
from pathlib import Path
from typing import Any

from ..extras import require
from ..runtime.errors import WriteError
from ..runtime.inputs.names import has_extension
from ..runtime.inputs.sources import inputs
from ..runtime.outputs.folders import TableFileNames
from ..runtime.outputs.formulas import Formulas, unmarked_formula
from ..runtime.writing.input_rows import (
    ROWS_AT_A_TIME,
    ColumnBatch,
    SparseBatch,
)
from .batches import arrow_batches, batch_of, header_batch, sole_keys

FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
EMPTY_TEXT = "\ud800"  # stands for `""`; no decoder yields it


@dataclass(frozen=True)
class RowFiles:
    """Reads files of rows, with the options of `rowmill write`."""

    format: str | None = None  # else by each file's name
    encoding: str = "utf-8"
    formulas: Formulas = "mark"  # whether a CSV file has marks to undo
    unmarked: Counter[Path] = field(default_factory=Counter)  # such cells, by file

    def batches(self, path: Path) -> Iterator[ColumnBatch]:
        readers = {"csv": self.csv, "jsonl": self.json_lines, "parquet": self.parquet}
        by_name = (
            format
            for suffix, format in FORMAT_OF_SUFFIX.items()
            if has_extension(path.name, (suffix,))
        )
        format = self.format or next(by_name, None)
        if format is None:
            raise WriteError(
                f"{path}: give --format, or --query if it is a database;"
                f" known by name are {', '.join(FORMAT_OF_SUFFIX)}"
            )
        return readers[format](path)

    def tables(
        self, folder: Path, names: Iterable[str]
    ) -> dict[str, Iterator[ColumnBatch]]:
        """A file for each table, named as `load` names them."""
        files: dict[str, list[Path]] = {}
        try:
            listed = sorted(folder.iterdir())
        except OSError as error:
            raise WriteError(f"{folder}: {error.strerror}") from None
        for path in listed:
            format = FORMAT_OF_SUFFIX.get(path.suffix.lower())
            if format and self.format in (None, format):
                # Spark's folders spell a first underscore as %5F.
                files.setdefault(re.sub("^%5F", "_", path.stem), []).append(path)
        stems, found = TableFileNames(""), {}
        for name in names:
            paths = files.pop(stems.assign(name), [])
            if len(paths) != 1:
                fault = "several files: give --format" if paths else "no file"
                raise WriteError(f"for the table {name}, {folder} has {fault}")
            found[name] = self.batches(paths[0])
        for path, *_ in files.values():
            if not path.name.startswith(("_rowmill", ".")):
                raise WriteError(
                    f"the descriptor has no table for {path}: move it away"
                )
        return found

    @contextmanager
    def text(self, path: Path, newline: str) -> Iterator[Iterator[str]]:
        """The lines of a file, unpacked and without a byte order mark."""
        found = inputs(path, tuple(FORMAT_OF_SUFFIX))
        try:
            unpacked: Any = next(found)
            file = TextIOWrapper(unpacked, self.encoding, newline=newline)
            yield chain([file.readline().removeprefix("\ufeff")], file)
            if next(found, None):
                raise WriteError(f"{path} stands for several files: give one")
        except (UnicodeError, LookupError) as error:
            hint = "give --input-encoding, as in cp1252"
            reason = f"{path} is not {self.encoding} ({error})"
            raise WriteError(f"{reason}: {hint}") from None

    def csv(self, path: Path) -> Iterator[ColumnBatch]:
        csv.field_size_limit(2**31 - 1)
        with self.text(path, "") as lines:
            first = next(lines)
            if declared := re.fullmatch(r"sep=(.)\s*", first):
                separator = declared[1]
            else:
                separator = max(",;\t|", key=re.sub('"[^"]*"', "", first).count)
                lines = chain([first], lines)
            batches = csv_batches(lines, separator, path)
            self.unmarked[path] = 0
            has_marks = self.formulas == "mark"
            for batch in batches:
                yield self.without_marks(batch, path) if has_marks else batch

    def without_marks(self, batch: ColumnBatch, path: Path) -> ColumnBatch:
        """Without the apostrophes that keep a spreadsheet from running a text."""

        def unmarked(texts: Sequence[Any]) -> Sequence[Any]:
            if "'" not in "".join(filter(None, texts)):
                return texts
            plain = [text and unmarked_formula(text) for text in texts]
            self.unmarked[path] += sum(map(ne, texts, plain))
            return plain

        names = [unmarked_formula(name) for name in batch]
        return batch_of(names, [*map(unmarked, batch.values())])

    def json_lines(self, path: Path) -> Iterator[ColumnBatch]:
        """A key that a line lacks is null there, so only the end tells the columns."""
        names: dict[str, Any] = {}
        rows: list[dict[str, Any]] = []
        with self.text(path, "\n") as lines:
            first = 1
            while some := list(islice(lines, ROWS_AT_A_TIME)):
                rows += json_objects(some, path, first)
                first += len(some)
                if set().union(*rows) - names.keys():
                    names |= dict.fromkeys(chain.from_iterable(rows))
                if names:  # else the rows could not be counted
                    yield SparseBatch({n: [row.get(n) for row in rows] for n in names})
                    rows = []
        if names or rows:
            yield header_batch(list(names))

    def parquet(self, path: Path) -> Iterator[ColumnBatch]:
        require("load", "pyarrow")
        import pyarrow as pa
        import pyarrow.parquet as pq

        if path.is_dir():  # as `load --spark` writes a table
            if not (parts := sorted(path.glob("[!_.]*.parquet"))):
                raise WriteError(f"{path} holds no Parquet file")
            yield from chain.from_iterable(map(self.parquet, parts))
            return
        try:
            with path.open("rb") as stored:
                file = pq.ParquetFile(stored, buffer_size=1 << 20, pre_buffer=False)
                batches = file.iter_batches(ROWS_AT_A_TIME, use_threads=False)
                yield from arrow_batches(file.schema_arrow, batches)
        except (pa.ArrowException, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise WriteError(f"{path}: {cause}") from None


def json_objects(lines: list[str], path: Path, first: int) -> list[dict[str, Any]]:
    """The object on each line. The slower second pass finds the line at fault."""
    with suppress(ValueError, ArithmeticError, RecursionError):
        rows = list(map(json.JSONDecoder(parse_float=Decimal).decode, lines))
        # No key was repeated if there are as many as anything that could be one.
        keys = len(re.findall(r'"\s*:', "".join(lines)))
        if set(map(type, rows)) == {dict} and sum(map(len, rows)) == keys:
            return rows
    decoder = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=sole_keys)
    rows = []
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        try:
            rows.append(decoder.decode(line))
        except (ValueError, ArithmeticError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise WriteError(f"{path}:{number}: not JSON: {reason}") from None
        if not isinstance(rows[-1], dict):
            raise WriteError(f"{path}:{number}: a line must hold one object")
    return rows


def csv_batches(
    lines: Iterator[str], separator: str, path: Path
) -> Iterator[ColumnBatch]:
    """An empty field is null and `""` is empty text, which `csv` cannot tell apart."""
    lines, raw = tee(lines)
    reader = csv.reader(lines, delimiter=separator, strict=True)
    quoted = re.compile(rf'(?<![^{re.escape(separator)}\r\n])"[^"]*+(?>""[^"]*+)*"')
    count = 0
    try:
        names = [name.strip() for name in next(reader, ())]
        yield header_batch(list(filter(None, names)))
        done = len(list(islice(raw, reader.line_num)))
        while rows := list(islice(reader, ROWS_AT_A_TIME)):
            text, done = "".join(islice(raw, reader.line_num - done)), reader.line_num
            if has_quotes := '""' in text:
                text = quoted.sub(lambda f: EMPTY_TEXT if f[0] == '""' else f[0], text)
                rows = list(csv.reader(StringIO(text, newline=""), delimiter=separator))
            rows = list(filter(any, rows))  # a spreadsheet leaves rows of separators
            if set(map(len, rows)) - {len(names)}:
                rows = [row for row in rows if row[1:] or row[0].strip()]
                for number, row in enumerate(rows, count + 1):
                    if len(row) != len(names):
                        reason = f"{len(row)} fields, but the header has {len(names)}"
                        raise WriteError(f"{path}: row {number} has {reason}")
            if rows:
                yield named_fields(names, rows, has_quotes, path)
            count += len(rows)
    except csv.Error as error:
        raise WriteError(f"{path}:{reader.line_num}: not CSV: {error}") from None


def named_fields(
    names: list[str], rows: list[list[str]], has_quotes: bool, path: Path
) -> ColumnBatch:
    """A spreadsheet may leave columns with no name and nothing in them."""
    meaning = {"": None, EMPTY_TEXT: ""}.get
    batch: dict[str, Sequence[Any]] = {}
    columns = zip(names, zip(*rows, strict=True), strict=True)
    for number, (name, fields) in enumerate(columns, 1):
        if name:
            is_plain = all(fields) and not has_quotes
            batch[name] = fields if is_plain else list(map(meaning, fields, fields))
        elif set(fields) - {"", EMPTY_TEXT}:
            raise WriteError(f"{path}: column {number} has values, but no name")
    return batch
