"""`spark.read.format("rowmill")`: one table, as Arrow batches."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from ..arrow.restarts import attempts
from ..arrow.stream import Widened
from ..compiler.compiler import Compiler
from ..compiler.options import CompileOptions
from ..emit import bare_source
from ..runtime.errors import ParseError
from ..runtime.inputs.files import FileFinder
from ..runtime.inputs.rereading import rereadable
from ..runtime.inputs.sources import Selection, inputs, passed_over_notices
from ..runtime.text.program import UnreadText
from .cutting import SPLIT_BYTES, checked_paths, paths_of, splits_of
from .keys import key_columns
from .ranges import BadCut, Unsplittable
from .splits import InputSplit, SplitReader, TaskSettings

JOB_OPTIONS = {
    "schema": "schema",
    "descriptor": "descriptor",
    "samples": "samples",
    "root": "root",
    "envelope": "envelope",
    "names": "names",
    "recordUnit": "record_unit",
    "tablePrefix": "table_prefix",
    "dtd": "dtd",
    "encoding": "encoding",
}
OPTIONS = (
    *JOB_OPTIONS,
    "strict",
    "repair",
    "table",
    "nested",
    "splitBytes",
    "checkKeys",
    "checkUnreadText",
    "path",
    "paths",
)


@dataclass
class SparkTableReader(DataSourceReader):
    settings: TaskSettings
    table: str
    schema: pa.Schema
    paths: list[str]
    split_bytes: int
    checks_keys: bool
    checks_unread_text: bool

    def partitions(self) -> list[InputPartition]:
        splits = splits_of(self.settings, self.paths, self.split_bytes)
        # A task checks only its own keys, so one more reads all of the input.
        key_check = [InputPartition(None)] if self.checks_keys and splits[1:] else []
        return [*key_check, *map(InputPartition, splits)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        split: InputSplit = partition.value or InputSplit(0, tuple(self.paths))
        try:
            with warnings.catch_warnings():
                if self.checks_unread_text:
                    warnings.simplefilter("error", UnreadText)
                for batch in self.batches(split):
                    if partition.value:
                        yield batch
        except UnreadText as notice:
            raise ValueError(
                f'{notice}; to read on all the same, set option("checkUnreadText", "false")'
            ) from None
        except ParseError as error:
            raise (split.range.relocate(error) if split.range else error) from None
        except (BadCut, Unsplittable):
            assert split.range
            reason = (
                f"bytes {split.range.start:,} to {split.range.end:,} cannot be read apart"
                ' from the rest; read the file whole, with option("splitBytes", 0)'
            )
            raise ParseError(str(split.paths[0]), 0, "", reason) from None

    def batches(self, split: InputSplit) -> Iterator[pa.RecordBatch]:
        reader, delivered = SplitReader(self.settings, split, warns=True), 0
        for attempt in attempts(Widened):  # perhaps only another table has widened
            seen = 0
            with attempt:
                for table, rows, _ in reader.batches():
                    if table.name == self.table:
                        self.check_types(rows.schema, reader)
                        if len(new := rows[max(0, delivered - seen) :]):
                            delivered += len(new)
                            yield new
                        seen += len(rows)
        warn_of_passed_over(reader.sources.passed_over)

    def check_types(self, found: pa.Schema, reader: SplitReader) -> None:
        for own, declared in zip(found, self.schema, strict=True):
            if own.type != declared.type:
                why = reader.converter.notices.get((self.table, own.name))
                reason = (
                    f"{self.table}.{own.name} is {declared.type} to Spark, by the start"
                    f" of the input, and a later value needs {own.type}. Give the"
                    " column a TYPE or ZONE, or use rowmill load --spark, which widens it"
                ) + (f" ({why})" if why else "")
                raise ParseError(", ".join(reader.split.paths[:3]), 0, "", reason)


def warn_of_passed_over(names: list[str]) -> None:
    for notice in passed_over_notices(names):
        warnings.warn(notice, stacklevel=1)


class RowmillSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "rowmill"

    def schema(self) -> StructType:
        return from_arrow_schema(self.table_reader.schema, prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> DataSourceReader:
        if schema != self.schema():
            raise ValueError("the descriptor decides the columns: leave out .schema()")
        return self.table_reader

    @cached_property
    def table_reader(self) -> SparkTableReader:
        options = self.options
        compiler, sources = Compiler(self.job()), self.sources()
        with rereadable(sources) as again:
            compiler.choose_format(again)
        format, seen = compiler.format, None
        finder = FileFinder(format.extensions)
        paths = paths_of(sources, finder)
        warn_of_passed_over(list(finder.passed_over.values()))
        if compiler.wants_sample:
            documents = inputs(Selection(paths), format.extensions)
            seen = format.sample(
                documents, compiler.options.read_options, format.first_sample
            )
        plan = compiler.plan(seen)
        settings = TaskSettings(
            bare_source(plan),
            compiler.options.read_options,
            nested=self.flag("nested", "false"),
        )
        probe, table = SplitReader.probing(settings, paths), options.get("table", "")
        probe.converter.leaves_room = True  # Spark's schema cannot widen later
        is_named_by_data = any(each.name_around for each in plan.tables)
        schemas = probe.first_schemas(table if is_named_by_data else "")
        if len(probe.tables.tables) == 1 and not is_named_by_data:
            table = table or next(iter(probe.tables.tables))
        for notice in probe.tables.notices:
            warnings.warn(notice, stacklevel=1)
        if table not in schemas:
            raise ValueError(f'option("table", ...) takes one of {", ".join(schemas)}')
        size = self.option(
            "splitBytes", str(SPLIT_BYTES), "[0-9]+", "a number of bytes"
        )
        settings = replace(settings, type_indexes=probe.converter.type_indexes)
        has_keys = any(map(key_columns, settings.program.tables.values()))
        return SparkTableReader(
            settings,
            table,
            schemas[table],
            paths,
            int(size),
            checks_keys=self.flag("checkKeys", "true") and has_keys,
            checks_unread_text=self.flag("checkUnreadText", "true"),
        )

    def job(self) -> CompileOptions:
        options, known = self.options, {name.lower() for name in OPTIONS}
        if unknown := [name for name in options if name.lower() not in known]:
            raise ValueError(f"{unknown[0]!r} is none of {', '.join(OPTIONS)}")
        given: dict[str, Any] = {
            own: options[name] for name, own in JOB_OPTIONS.items() if name in options
        }
        if given.get("schema", "").startswith('["'):  # a JSON list of versions
            given["schema"] = json.loads(given["schema"])
        if "dtd" in given:  # tasks have another working folder
            given["dtd"] = os.path.abspath(given["dtd"])
        return CompileOptions(
            **given,
            strict=self.flag("strict", "false"),
            repair=self.flag("repair", "false"),
        )

    def flag(self, name: str, default: str) -> bool:
        return self.option(name, default, "true|false", "true or false") == "true"

    def option(self, name: str, default: str, pattern: str, wanted: str) -> str:
        value: str = self.options.get(name, default).lower()
        if not re.fullmatch(pattern, value):
            raise ValueError(f'option("{name}", ...) takes {wanted}, not {value!r}')
        return value

    def sources(self) -> list[str]:
        options = self.options
        sources: list[str] = json.loads(options.get("paths", "[]"))
        sources += [options["path"]] if "path" in options else []
        if not sources:
            raise ValueError("name the input, as in load(path)")
        return checked_paths(sources)
