"""`preview`: the first rows of each table, from the start of the input alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from ..compiler.compiler import Compiler
from ..compiler.programs import program_of
from ..diagnostics import Diagnostic
from ..formats.text.descriptor import TextDescriptor, TextTable
from ..formats.text.drafting.splits import Split, likely_splits
from ..formats.text.drafting.survey import head_of
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from ..runtime.inputs.sources import inputs, passed_over_notices
from ..runtime.inputs.streams import Input
from ..runtime.mends import report_mends
from ..runtime.options import Options
from ..runtime.rows.run import BatchPolicy
from ..runtime.rows.vectors import Vectors
from ..runtime.tables import Table

START = 1 << 19  # bytes
COUNTED = 1 << 22  # bytes of text in which the records of each split are counted
MOST_SPLITS = 6
LONGEST_MARK = 8  # characters before a record, on its line, that are shown with it


@dataclass(frozen=True)
class TextPreview:
    splits: list[Split]
    is_whole: bool  # whether their counts are of all the first input
    records: list[tuple[int, str]]  # the first table's first, each with its line


@dataclass(frozen=True)
class Preview:
    tables: list[tuple[Table, list[tuple[Any, ...]]]]
    is_whole: bool  # whether all the input was read
    diagnostics: tuple[Diagnostic, ...]
    notices: list[str]
    text: TextPreview | None


def as_drafted(table: TextTable) -> TextTable:
    """With TITLES for its count of title lines, which holds for this input alone."""
    fields = replace(table.fields, titles=bool(table.boundary.skip))
    return replace(table, boundary=replace(table.boundary, skip=0), fields=fields)


def text_preview(
    descriptor: TextDescriptor, documents: Iterator[Input], options: Options, count: int
) -> TextPreview:
    first = next(documents)
    splits = likely_splits(head_of(first, descriptor.encoding))[:MOST_SPLITS]
    head = head_of(first, descriptor.encoding, COUNTED)
    splits = [
        replace(s, count=len(head.records(s.table)), table=as_drafted(s.table))
        for s in splits
    ]
    records, done = [], 0
    for start, text in head.records(descriptor.tables[0], options)[:count]:
        end, start = start + len(text), start + len(text) - len(text.lstrip("\n"))
        mark = head.text[done:start].rpartition("\n")[2]  # such as its delimiter
        if len(mark) <= LONGEST_MARK:
            start -= len(mark)
        records.append((head.text.count("\n", 0, start) + 1, head.text[start:end]))
        done = end
    return TextPreview(splits, head.is_whole, records)


def first_rows(compiler: Compiler, source: Source, count: int) -> Preview:
    notices: list[str] = []
    options, seen = compiler.options.read_options._replace(notices=notices.append), None
    with rereadable(source) as again:
        compiler.choose_format(again)
        extensions = compiler.format.extensions
        if compiler.wants_sample:
            seen = compiler.format.sample(
                inputs(again.from_start(), extensions), options, 2 * START
            )
            if seen.complete:
                compiler.try_types(inputs(again.from_start(), extensions), seen)
        descriptor, plan = compiler.compile(seen)
        program = program_of(plan)
        splitter = program.splitter(options)
        policy = BatchPolicy(max_wait_bytes=START, has_empty_tables=True)
        run = program.new_run(splitter, Vectors(), options, policy)
        tables: dict[str, tuple[Table, list[tuple[Any, ...]]]] = {}
        is_whole = True
        *_, last = program.tables.values()
        documents = inputs(again.from_start(), extensions)
        for table, columns, _ in run.batches(documents):
            rows = tables.setdefault(table.name, (table, []))[1]
            rows += islice(zip(*columns, strict=True), count - len(rows))
            if splitter.consumed > START and table.row is last.row:
                is_whole = False
                break
        report_mends(splitter, notices.append)
        text = None
        if isinstance(descriptor, TextDescriptor):
            documents = inputs(again.from_start(), extensions)
            text = text_preview(descriptor, documents, options, count)
    notices += passed_over_notices(again.items.passed_over)
    return Preview(list(tables.values()), is_whole, plan.diagnostics, notices, text)
