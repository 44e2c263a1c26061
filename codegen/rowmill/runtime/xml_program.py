"""The program of an XML module: the machine, with the patterns as its lane."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .errors import ParseError
from .full_program import Program
from .inputs.names import XML_EXTENSIONS
from .inputs.plain import Source
from .inputs.streams import Input
from .options import Options
from .rows.builders import TableBatch, TableBuilder
from .rows.chunks import ChunkedRows
from .rows.run import BatchPolicy, FlushRules
from .xml.allowance import Allowance
from .xml.caches import ELEMENT_SIZE, Caches
from .xml.states import StateMachine

# The engines are imported when they first run, to keep a program's start quick.
if TYPE_CHECKING:
    from .patterns.learning import PatternCache
    from .xml.actions import LaneElement
    from .xml.driver import Driver, LaneChooser
    from .xml.full_reader import FullReader
    from .xml.lanes import Lane
    from .xml.reader import XmlReader

WORTH_COMPILING = 1 << 17  # bytes of input
USUAL_OPTIONS = Options(), Options(engine="patterns")


def xml_reader(options: Options, has_records: bool = True) -> "FullReader":
    """A reader for a handler that sets bad records aside, or that knows of no records."""
    from .xml.full_reader import FullReader

    dtd = b""
    if options.dtd is not None:
        try:
            with open(options.dtd, "rb") as file:
                dtd = file.read()
        except OSError as error:
            raise ParseError(str(options.dtd), 0, "", str(error.strerror)) from None
    if not options.repair:
        return FullReader(options, dtd)
    from .xml.recovery import RecoveringReader, SkippingReader
    from .xml.repairing import RepairingReader

    if not options.rejects or options.reject_files:
        return RepairingReader(options, dtd)
    return (RecoveringReader if has_records else SkippingReader)(options, dtd)


class XmlProgram(Program):
    """What it learns of names and patterns outlasts a run, so many small calls are quick."""

    extensions = XML_EXTENSIONS
    validates = False

    def __init__(
        self,
        states: StateMachine,
        builders: Iterable[TableBuilder],
        rules: FlushRules,
        has_file_columns: bool = False,
        counted_links: Iterable[str] = (),
    ) -> None:
        """`counted_links` lead to the parents among whose children `[n]` counts."""
        super().__init__(builders, rules)
        self.states = states
        self.has_file_columns = has_file_columns
        self.counted_links = tuple(counted_links)
        # Both bounds leave room for all that the mapping itself names.
        names = 2 * sum(len(table.columns) for table in self.tables.values())
        self.caches = Caches((1 << 24) + 4 * ELEMENT_SIZE * names)
        self.allowance = Allowance(100_000 + 2000 * names)
        self.bytes_seen = 0  # over all runs
        self.has_plain_patterns = False  # which do not validate, and have been used

    def element_class(self) -> "type[LaneElement]":
        from .xml.actions import LaneElement

        return LaneElement

    @cached_property
    def document(self) -> "LaneElement":
        document = self.element_class()(self.states, self.caches)
        document.allowance = self.allowance
        return document

    @cached_property
    def per_thread(self) -> Any:
        """For lanes that are not the runtime's own."""
        from threading import local

        return local()

    @cached_property
    def patterns(self) -> "PatternCache":
        from .patterns.learning import PatternCache

        return PatternCache()

    @cached_property
    def read_small(self) -> "Callable[[Source, BatchPolicy], list[TableBatch] | None]":
        from .patterns.documents import SmallDocuments

        return SmallDocuments(
            self.document, self.patterns, self.builders, self.rules
        ).read

    def run(
        self, source: Source, policy: BatchPolicy, keywords: Mapping[str, Any]
    ) -> Iterator[TableBatch]:
        is_usual = not keywords or self.options(keywords) in USUAL_OPTIONS
        if (
            is_usual
            and self.has_plain_patterns
            and not self.has_file_columns
            and (tables := self.read_small(source, policy)) is not None
        ):
            return iter(tables)
        return super().run(source, policy, keywords)

    def splitter(self, options: Options) -> "Driver":
        if options.engine not in ("auto", "machine", "patterns"):
            raise ValueError(
                f"engine is auto, machine or patterns, not {options.engine!r}"
            )
        return self.driver(options, xml_reader(options))

    def driver(self, options: Options, reader: "XmlReader") -> "Driver":
        from .xml.machine import locate_element

        raw = ChunkedRows(locate_element)
        return self.driver_with(options, reader, raw, self.new_lane)

    def new_lane(self) -> "Lane":
        from .patterns.lane import PatternLane

        self.has_plain_patterns = True
        return PatternLane(self.patterns)

    def driver_with(
        self,
        options: Options,
        reader: "XmlReader",
        raw: ChunkedRows,
        new_lane: "Callable[[], Lane]",
    ) -> "Driver":
        from .xml.driver import Driver
        from .xml.full_reader import FullReader
        from .xml.machine import Machine

        machine: Machine
        if options.rejects and not options.reject_files:
            from .xml.records import RecordMachine

            machine = RecordMachine(self.document, reader, raw)
        else:
            machine = Machine(self.document, reader, raw)
        assert isinstance(reader, FullReader)
        reader.serve(machine, raw)
        reader.restores_text = self.validates
        choose = self.chooser(new_lane, options.engine)
        return Driver(machine, raw, choose, self.allowance, options.block_size)

    def chooser(self, new_lane: "Callable[[], Lane]", engine: str) -> "LaneChooser":
        """Patterns take time to compile, so by default they wait for enough input."""
        earlier = self.bytes_seen
        lane: Lane | None = None

        def choose(consumed: int, size: int) -> "Lane | None":
            nonlocal lane
            self.bytes_seen = earlier + max(consumed, size)
            is_worth_it = engine == "patterns" or self.bytes_seen > WORTH_COMPILING
            if not lane and is_worth_it and engine != "machine":
                lane = new_lane()
            return lane

        return choose

    def joined(
        self, documents: Iterable[Input], options: Options, size: int
    ) -> Iterable[Input]:
        from .xml.bundles import bundled

        needs_each = options.rejects or options.dtd or options.encoding
        if needs_each or options.block_size or options.engine == "machine":
            return documents
        return bundled(documents, size)
