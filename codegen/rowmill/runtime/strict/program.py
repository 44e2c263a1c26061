"""A parser that refuses what the XSD refuses: the machine, with a validator beside it."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any
from xml.parsers import expat

from ..options import Options
from ..patterns.blocks import Block
from ..patterns.extraction import RowExtractor
from ..patterns.lane import MatchedSpan, PatternLane
from ..patterns.learning import PatternCache
from ..rows.builders import TableBuilder
from ..rows.chunks import ChunkedRows
from ..rows.raw import Problem
from ..rows.run import FlushRules
from ..xml.actions import LaneElement
from ..xml.driver import Driver
from ..xml.machine import PARENT, Machine, locate_element
from ..xml.reader import XmlReader
from ..xml.states import StateMachine
from ..xml_program import XmlProgram
from .extraction import ValidatedElement, ValidatingExtractor
from .rules import Rules
from .validation import Validator
from .validators import CompiledRules
from .versions import compiled_rules_of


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


class StrictPatterns(PatternLane):
    """The patterns lane, which takes only what it can show to be valid."""

    def __init__(self, validator: Validator, cache: PatternCache) -> None:
        super().__init__(cache)
        self.validator = validator

    def new_extractor(self, block: Block) -> RowExtractor:
        return ValidatingExtractor(block, self.validator)

    def keep(
        self, extractor: RowExtractor, span: MatchedSpan, raw: ChunkedRows
    ) -> None:
        assert isinstance(extractor, ValidatingExtractor)
        self.validator.pass_over(extractor.state, extractor.identities[0])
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

    @cached_property
    def compiled_rules(self) -> CompiledRules:
        return compiled_rules_of(self.schema_rules(), self.caches)

    @cached_property
    def document(self) -> LaneElement:
        document = ValidatedElement(self.states, self.caches)
        document.allowance = self.allowance
        document.validate_with(self.compiled_rules.document)
        return document

    def driver(self, options: Options, reader: XmlReader) -> Driver:
        validator, raw = Validator(self.compiled_rules), ValidatedRows(locate_element)
        new_lane = partial(StrictPatterns, validator, self.patterns)
        driver = self.driver_with(options, reader, raw, new_lane)
        ValidatingHandler(driver.machine, raw, validator)
        return driver
