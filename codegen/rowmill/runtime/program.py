"""A parser: states and recipes, and the ways to get rows from them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from math import inf
from threading import local
from typing import Any, Unpack

from .inputs.names import XML_EXTENSIONS
from .inputs.plain import Source
from .inputs.sources import inputs
from .inputs.streams import Input
from .options import Options, ReadOptions
from .patterns.lane import PatternLane
from .patterns.learning import PatternCache
from .rows.assembly import Batch
from .rows.mapping import Column, Needs, Recipe
from .rows.reading import BatchPolicy, Reading, Splitter
from .rows.vectors import ListVectors
from .rows.view import FILE
from .states import State
from .xml.bundles import bundled
from .xml.contexts import ResolvedElement, StateLayout
from .xml.lanes import Driver, Lane

WORTH_COMPILING = 1 << 17  # bytes of input


class Program:
    """What all formats share."""

    extensions: tuple[str, ...]

    def __init__(self, recipes: Sequence[Recipe], needs: Needs) -> None:
        self.recipes = {recipe.table.name: recipe for recipe in recipes}
        self.tables = {recipe.table.name: recipe.table for recipe in recipes}
        self.needs = needs

    def options(self, keywords: ReadOptions) -> Options:
        return Options(**keywords)

    def splitter(self, options: Options) -> Splitter:
        raise NotImplementedError

    def joined(
        self, documents: Iterable[Input], options: Options, size: int
    ) -> Iterable[Input]:
        """The same documents, some perhaps joined into inputs of about that size."""
        return documents

    def run(
        self, source: Source, pace: BatchPolicy, options: Options
    ) -> Iterator[tuple[str, Iterator[Any]]]:
        splitter = self.splitter(options)
        reading = Reading(
            self.recipes, self.needs, splitter, ListVectors(), options, pace
        )
        documents = self.joined(inputs(source, self.extensions), options, 1 << 17)
        return map(named_rows, reading.batches(documents))

    def batches(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[tuple[str, list[Any]]]:
        lazy = self.run(source, BatchPolicy(), self.options(options))
        return ((name, batch) for name, rows in lazy if (batch := list(rows)))

    def rows(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> Iterator[tuple[str, Any]]:
        batches = self.run(source, BatchPolicy(), self.options(options))
        return chain.from_iterable(zip(repeat(name), rows) for name, rows in batches)

    def read(
        self, source: Source, **options: Unpack[ReadOptions]
    ) -> dict[str, list[Any]]:
        tables: dict[str, list[Any]] = {
            name: [] for name, recipe in self.recipes.items() if not recipe.name_around
        }
        pace = BatchPolicy(patience=inf, checks_keys=True)
        for name, rows in self.run(source, pace, self.options(options)):
            tables.setdefault(name, []).extend(rows)
        return tables


def named_rows(batch: Batch) -> tuple[str, Iterator[Any]]:
    """Made as they are asked for, which spares the garbage collector."""
    cells = zip(*batch.columns, strict=True)
    return batch.table.name, map(tuple.__new__, repeat(batch.table.row), cells)


class XmlProgram(Program):
    extensions = XML_EXTENSIONS
    is_strict = False

    def __init__(
        self, states: Mapping[str, State], recipes: Sequence[Recipe], needs: Needs
    ) -> None:
        super().__init__(recipes, needs)
        self.states = states
        self.lessons = PatternCache()
        self.per_thread = local()

    @cached_property
    def document(self) -> ResolvedElement:
        return ResolvedElement(StateLayout(self.states))

    def splitter(self, options: Options) -> Driver:
        if options.engine not in ("auto", "machine", "patterns"):
            raise ValueError(
                f"engine is auto, machine or patterns, not {options.engine!r}"
            )
        return self.driver(options)

    def joined(
        self, documents: Iterable[Input], options: Options, size: int
    ) -> Iterable[Input]:
        columns = (
            column for recipe in self.recipes.values() for column in recipe.columns
        )
        names_files = any(
            isinstance(c, Column) and c.picks[0].field == FILE for c in columns
        )
        if (
            names_files
            or options.rejects
            or options.dtd
            or options.block_size
            or options.engine == "machine"
        ):
            return documents
        return bundled(documents, size)

    def driver(self, options: Options) -> Driver:
        return Driver(self.document, options, self.lane_choice(options.engine))

    def lane_choice(
        self, engine: str, patterns: Callable[[PatternCache], PatternLane] = PatternLane
    ) -> Callable[[int], Lane | None]:
        """PatternLane take time to compile, so by default they wait for enough input."""
        lessons = self.lessons
        lane, earlier = patterns(lessons), lessons.bytes_seen

        def choose(consumed: int) -> Lane | None:
            lessons.bytes_seen = earlier + consumed
            is_worth_it = engine == "patterns" or lessons.bytes_seen > WORTH_COMPILING
            return lane if is_worth_it and engine != "machine" else None

        return choose
