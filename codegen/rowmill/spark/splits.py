"""One task's split of the input, and its rows: keys of their own, in Spark's types."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple, Self, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from ..arrow.conversion import ColumnKey, Converter
from ..arrow.input_rows import NumberedName
from ..arrow.nesting import tables_of
from ..arrow.restarts import attempts
from ..arrow.stream import ArrowBatch, ArrowStream, Widened
from ..compiler.programs import program_from
from ..destinations.fitting import (
    another_type,
    item_type,
    may_become,
    recast,
    with_items,
)
from ..loading.empty_columns import EmptyColumns
from ..runtime.errors import DestinationError
from ..runtime.full_program import MeasuredSplitter, Program
from ..runtime.inputs.sources import Selection
from ..runtime.inputs.streams import Input
from ..runtime.inputs.tracking import TrackedInput
from ..runtime.mends import Mend
from ..runtime.options import Options, Reject
from ..runtime.rows.chunks import ChunkedRows
from ..runtime.rows.run import BatchPolicy
from ..runtime.tables import Table
from ..runtime.xml_program import XmlProgram
from .keys import with_taken_keys
from .ranges import Range, RangeReader
from .tallies import Tallies

KEYS_PER_SPLIT = 1 << 40  # the generated keys of split n follow n times this
MOST_SPLITS = (1 << 63) // KEYS_PER_SPLIT

# An input's name, and from 1 which of that name it is: an archive may repeat one.
InputKey: TypeAlias = tuple[str, int]

cached_program = lru_cache(maxsize=8)(program_from)  # Spark reuses its workers


class InputSplit(NamedTuple):
    """The input of one task: whole files, or a range of one."""

    number: int  # in input order; from 0, or after those of the stored parts
    paths: tuple[str, ...]
    range: Range | None = None
    first: int = 0  # the number of the split that has the rows of the range's head
    taken_keys: Mapping[str, set[str]] = {}  # by table, those that earlier splits have


@dataclass(frozen=True)
class TaskSettings:
    """What every task is sent."""

    source: str  # of the parser
    options: Options
    type_indexes: Mapping[ColumnKey, int] = field(default_factory=dict)
    checks_paths: bool = False  # whether to look for columns that no data fills
    nested: bool = False
    compression: str | None = None
    has_rejects: bool = False
    may_draft_again: bool = False
    stored_schemas: Mapping[str, pa.Schema] = field(default_factory=dict)  # by table
    skipped: frozenset[InputKey] = frozenset()  # members of archives, stored already

    @property
    def program(self) -> Program:
        return cached_program(self.source)


class TallyingStream(ArrowStream):
    tallies: Tallies  # of the last pass

    def batches_from(
        self, splitter: MeasuredSplitter, documents: Iterable[Input]
    ) -> Iterator[ArrowBatch]:
        yield from super().batches_from(splitter, documents)
        assert isinstance(splitter.raw, ChunkedRows)
        mends = Counter[Mend](getattr(splitter, "mends", ()))
        self.tallies = Tallies(mends, splitter.raw.unmapped)


class SplitReader:
    """Reads one split. A range repeats its file's head, whose rows only the first keeps."""

    def __init__(
        self,
        settings: TaskSettings,
        split: InputSplit,
        warns: bool = False,
        rejects: Callable[[Reject], object] | None = None,
    ) -> None:
        """`warns`: text in no record is a Python warning, and not one of the notices."""
        self.program, self.split = settings.program, split
        self.notices: list[str] = []
        self.is_nested, self.settings = settings.nested, settings
        self.names_met: Counter[str] = Counter()
        self.sources = Selection(split.paths)
        self.sources.admits = self.admits
        options = settings.options._replace(
            notices=None if warns else self.notices.append, rejects=rejects
        )
        self.tables = tables_of(self.program, settings.nested)
        builders = self.tables.builders
        if taken := split.taken_keys:
            builders = {n: with_taken_keys(b, taken) for n, b in builders.items()}
        policy = BatchPolicy(
            builders=builders, may_draft_again=settings.may_draft_again
        )
        self.stream = TallyingStream(self.program, options, policy, threads=1)
        self.converter: Converter = self.stream.converter
        self.converter.type_indexes.update(settings.type_indexes)
        self.declared = {table.row: table for table in self.program.tables.values()}
        self.empty = EmptyColumns(self.program, settings.checks_paths)
        self.stream.on_texts = self.empty.note_texts if self.empty.tables else None
        self.head_rows = split.range.head.rows if split.range else {}
        self.child_groups: list[int] = []  # as the last pass over a range found them
        is_later = split.number != split.first
        self.repeated_head = split.range.head if split.range and is_later else None

    @classmethod
    def probing(cls, settings: TaskSettings, paths: Sequence[str]) -> Self:
        """For a look at the start of the input, which is not worth the scanner.

        It sets nothing aside, since rows would then wait for the end of their file.
        """
        options = settings.options._replace(engine="patterns", reject_files=False)
        return cls(replace(settings, options=options), InputSplit(0, tuple(paths)))

    def admits(self, input: TrackedInput) -> bool:
        self.names_met[input.name] += 1
        input.name = name = NumberedName(input.name)
        name.number = self.names_met[name]
        return (name, name.number) not in self.settings.skipped

    def remarks(self) -> tuple[list[str], Tallies]:
        """After a pass: the notices that stand alone, and the counts to add up."""
        tallies, head = self.stream.tallies, self.repeated_head
        counted = tallies.notices()
        unmapped = tallies.unmapped - Counter(head.unmapped if head else {})
        others = [notice for notice in self.notices if notice not in counted]
        return others, Tallies(tallies.mends, unmapped)

    def batches(self) -> Generator[ArrowBatch, None, None]:
        """One pass. Raises Widened if it has to be made again."""
        with closing(self.flat_batches()) as flat:
            yield from self.tables.batches(flat)

    def flat_batches(self) -> Generator[ArrowBatch, None, None]:
        self.notices.clear()
        self.names_met.clear()
        head = self.repeated_head
        repeated = Counter(head.rows if head else {})
        repeated_records = head.records if head else 0
        for table, rows, records in self.as_parsed():
            in_head = min(repeated_records, records)
            repeated_records -= in_head
            records -= in_head
            self.empty.note_rows(table, len(rows))
            dropped = min(repeated[table.name], len(rows))
            repeated[table.name] -= dropped
            yield ArrowBatch(table, self.for_spark(table, rows[dropped:]), records)

    def as_parsed(self) -> Iterator[ArrowBatch]:
        stream, range = self.stream, self.split.range
        if range is None:
            yield from stream.batches(self.sources)
            return
        assert isinstance(self.program, XmlProgram)
        with range.opened() as input, ExitStack() as cleanup:
            reader = RangeReader(self.program, stream.options, range)
            driver = stream.driver(self.program, reader, cleanup)
            reader.watch(driver)
            self.child_groups = reader.child_groups
            yield from stream.batches_from(driver, [input])

    def for_spark(self, table: Table, rows: pa.RecordBatch) -> pa.RecordBatch:
        columns, tables = [], self.program.tables
        joins = self.declared[table.row].joins  # as the data may name `table`'s parents
        for column, values in zip(table.columns, rows.columns, strict=True):
            if column == table.key and table.is_key_generated:
                values = self.own_keys(values, table.name)
            elif column in joins and tables[joins[column]].is_key_generated:
                values = self.own_keys(values, table.joins[column])
            if spark_lacks(values.type):
                self.converter.notices[table.name, column] = (
                    f"{table.name}.{column} is stored as its exact text,"
                    f" as Spark has no {values.type}"
                )
                whole = pa.concat_arrays([values])  # `recast` takes no slice of a list
                values = recast(whole, with_items(values.type, pa.string()))
            columns.append(values)
        return pa.RecordBatch.from_arrays(columns, names=table.columns)

    def own_keys(self, serials: pa.Array, table: str) -> pa.Array:
        split = self.split
        base = split.number * KEYS_PER_SPLIT
        if in_head := self.head_rows.get(table):
            is_shared = pc.less_equal(serials, in_head)
            base = pc.if_else(is_shared, split.first * KEYS_PER_SPLIT, base)
        return pc.add(serials, base)

    def first_schemas(self, awaited: str = "") -> dict[str, pa.Schema]:
        """Of the first batch of each table, which widens columns as far as it needs.

        It reads on for an `awaited` table, as the data may name one late.
        """
        wanted = {
            *(self.tables.tables if self.is_nested else self.program.tables),
            awaited,
        } - {""}
        for attempt in attempts(Widened):
            schemas: dict[str, pa.Schema] = {}
            with attempt, closing(self.batches()) as batches:
                for table, rows, _ in batches:
                    if table.name in schemas and awaited in ("", *schemas):
                        break
                    schemas[table.name] = rows.schema
                    if schemas.keys() == wanted:
                        break
        return schemas


def require_columns(table: str, columns: Iterable[str], stored: pa.Schema) -> None:
    if odd := set(columns) ^ set(stored.names):
        raise DestinationError(
            f"cannot append to {table} with --spark: only one of the stored table and"
            f" this load has the column {min(odd)}; load all with --if-exists replace"
        )


def as_stored(table: str, rows: pa.RecordBatch, stored: pa.Schema) -> pa.RecordBatch:
    """All parts of a table need one schema, so stored columns are never widened."""
    require_columns(table, rows.schema.names, stored)
    columns = []
    for column in stored:
        values = pa.concat_arrays([rows[column.name]])  # as `recast` takes no slice
        if not may_become(values.type, column):
            raise another_type(table, column.name, column.type, values.type)
        if values.null_count and not column.nullable:
            raise another_type(table, column.name, "required", "a row without it")
        try:
            columns.append(recast(values, column.type))
        except pa.ArrowInvalid:
            own = f"a value that does not fit it, as {values.type}"
            raise another_type(table, column.name, column.type, own) from None
    return pa.RecordBatch.from_arrays(columns, schema=stored)


def spark_lacks(data_type: pa.DataType) -> bool:
    item = item_type(data_type)
    is_too_fine = pa.types.is_timestamp(item) and item.unit == "ns"
    return bool(is_too_fine or pa.types.is_time(item))
