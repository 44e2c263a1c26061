"""A parser that refuses what the XSD refuses: the machine, with a validator beside it."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from sys import intern
from typing import Any
from xml.parsers import expat

from ..errors import ParseError
from ..options import Options
from ..patterns.blocks import Block
from ..patterns.extraction import RowExtractor
from ..patterns.lane import MatchedSpan, PatternLane
from ..patterns.learning import PatternCache
from ..rows.builders import TableBuilder
from ..rows.chunks import ChunkedRows
from ..rows.raw import Location, Problem
from ..rows.run import FlushRules
from ..xml.actions import LaneElement
from ..xml.driver import Driver, LaneChooser
from ..xml.lanes import Lane
from ..xml.machine import PARENT, RECORD, Machine, locate_element
from ..xml.reader import XmlReader
from ..xml.states import StateMachine
from ..xml_program import XmlProgram
from .extraction import ValidatedElement, ValidatingExtractor
from .rules import Rules, Structure
from .validation import Validator
from .validators import CompiledRules
from .versions import compiled_rules_of
from .watching import WatchedExtractor, WatchedValidator

BYTES_PER_UNIT = 16  # of input, for each unit that the lanes' allowance grows by


class ValidatedRows(ChunkedRows):
    """What the schema has against a start tag says more than what the mapping has."""

    # Of the start tag that is being read: its parent's place, the fault, and the attribute.
    violation: tuple[object, Problem, str] | None = None

    def refuse(self, problem: Problem, field: str = "") -> None:
        if (
            self.violation
            and self.violation[0] is self.place[PARENT]
            and not problem.is_fatal
        ):
            (_, problem, field), self.violation = self.violation, None
        super().refuse(problem, field)

    def location(self) -> Location:
        """Of the open element. It may be kept for long, so it has no record."""
        source, line, path, _ = self.locate_place(self.place, "")
        return Location(source, line, intern(path))

    def refuse_element(self, error: ParseError) -> None:
        """Refuse the open element, for a fault that may stand anywhere within it."""
        if not (self.on_fault and self.place[RECORD]):
            raise error
        self.on_fault(error, self.record)


class ValidatingHandler:
    """Takes a machine's place at its reader, and shows each event to a validator first."""

    def __init__(
        self, machine: Machine, raw: ValidatedRows, validator: Validator
    ) -> None:
        self.machine, self.raw, self.validator = machine, raw, validator
        machine.reader.handler = self

    @property
    def has_ended(self) -> bool:
        return self.machine.has_ended

    def begin(self, source: str) -> None:
        self.machine.begin(source)
        self.validator.reset()
        self.raw.violation = None

    def attach(self, parser: expat.XMLParserType) -> None:
        self.machine.attach(parser)
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.text

    def open_names(self) -> list[str]:
        return self.machine.open_names()

    def start(self, name: str, attributes: dict[str, str]) -> None:
        raw = self.raw
        if reason := self.validator.start(name, attributes):
            attribute = self.validator.attribute.rpartition(":")[2]
            raw.violation = raw.place, Problem(reason), attribute and f"@{attribute}"
        self.machine.start(name, attributes)
        if raw.violation:
            raw.refuse(raw.violation[1])

    def text(self, data: str) -> None:
        self.machine.parts.append(data)
        if reason := self.validator.text(data):
            self.raw.refuse(Problem(reason))

    def end(self, name: str) -> None:
        if reason := self.validator.end():
            self.raw.refuse(Problem(reason))
        self.machine.end(name)

    def pause(self) -> None:
        self.machine.pause()
        if sum(map(len, self.validator.parts)) > self.machine.max_value:
            raise self.machine.reader.too_long()


class WatchingHandler(ValidatingHandler):
    """Also refuses what identity constraints and assertions find at an end tag."""

    validator: WatchedValidator

    def end(self, name: str) -> None:
        if reason := self.validator.end():
            self.raw.refuse(Problem(reason))
        if self.validator.found:
            self.raw.refuse_element(self.validator.take_found()[0])
        self.machine.end(name)


class StrictPatterns(PatternLane):
    """The patterns lane, which takes only what it can show to be valid."""

    def __init__(self, validator: Validator, cache: PatternCache) -> None:
        super().__init__(cache)
        self.validator = validator

    def new_extractor(self, block: Block) -> RowExtractor:
        if isinstance(self.validator, WatchedValidator):
            return WatchedExtractor(block, self.validator)
        return ValidatingExtractor(block, self.validator)

    def keep(
        self, extractor: RowExtractor, span: MatchedSpan, raw: ChunkedRows
    ) -> None:
        assert isinstance(extractor, ValidatingExtractor)
        extractor.commit()
        super().keep(extractor, span, raw)


class StrictProgram(XmlProgram):
    """`schema_rules` gives the XSD's rules. They are made at the first read."""

    validates = True

    def __init__(
        self,
        states: StateMachine,
        builders: Iterable[TableBuilder],
        rules: FlushRules,
        schema_rules: Callable[[], Rules],
        **facts: Any,
    ) -> None:
        super().__init__(states, builders, rules, **facts)
        self.schema_rules = schema_rules
        self.first_allowance = self.allowance.most

    def element_class(self) -> type[ValidatedElement]:
        return ValidatedElement

    @cached_property
    def compiled_rules(self) -> CompiledRules:
        return compiled_rules_of(self.schema_rules(), self.caches)

    @cached_property
    def largest_allowance(self) -> int:
        """The lanes learn unmapped elements too, so they get time for each particle."""
        rules = self.compiled_rules.rules
        types = (t for each in (rules, *rules.versions) for t in each.types.values())
        size = sum(len(t.states) for t in types if isinstance(t, Structure))
        return self.first_allowance + 2000 * min(size, 1000)

    def chooser(self, new_lane: Callable[[], Lane], engine: str) -> LaneChooser:
        """The allowance grows with the input, since a small one cannot repay learning."""
        choose = super().chooser(new_lane, engine)

        def choose_and_allow(consumed: int, size: int) -> Lane | None:
            lane = choose(consumed, size)
            affordable = self.first_allowance + self.bytes_seen // BYTES_PER_UNIT
            self.allowance.grow_to(min(affordable, self.largest_allowance))
            return lane

        return choose_and_allow

    @cached_property
    def document(self) -> LaneElement:
        document = self.element_class()(self.states, self.caches)
        document.allowance = self.allowance
        document.validate_with(self.compiled_rules.document)
        return document

    def driver(self, options: Options, reader: XmlReader) -> Driver:
        raw = ValidatedRows(locate_element)
        validator, new_handler = self.validation(raw)
        new_lane = partial(StrictPatterns, validator, self.patterns)
        driver = self.driver_with(options, reader, raw, new_lane)
        new_handler(driver.machine, raw, validator)
        return driver

    def validation(
        self, raw: ValidatedRows
    ) -> tuple[Validator, type[ValidatingHandler]]:
        compiled = self.compiled_rules
        if compiled.rules.watchers:
            return WatchedValidator(compiled, raw.location), WatchingHandler
        return Validator(compiled), ValidatingHandler
