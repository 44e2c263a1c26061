"""A parser that refuses what the XSD refuses: the machine, with a validator beside it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from xml.parsers import expat

from ..inputs.streams import Input
from ..options import Options
from ..patterns.blocks import Block
from ..patterns.extraction import RowExtractor
from ..patterns.lane import MatchedSpan, PatternLane
from ..patterns.learning import PatternCache
from ..program import XmlProgram
from ..rows.layout import Slot
from ..rows.mapping import Needs, Recipe
from ..rows.raw import Raw
from ..states import State
from ..xml.contexts import Problem, ResolvedElement, StateLayout
from ..xml.lanes import Driver
from .extraction import ValidatedElement, ValidatingExtractor
from .rules import Rules
from .validation import Validator
from .validators import CompiledRules


class StrictDriver(Driver):
    validator: Validator
    violation = ""  # in the start tag that is being read

    def read(self, input: Input) -> Iterator[None]:
        self.validator.reset()
        self.violation = ""
        return super().read(input)

    def attach(self, parser: expat.XMLParserType) -> None:
        super().attach(parser)
        parser.CharacterDataHandler = self.text

    def fault(self, problem: Problem, slot: Slot | None = None) -> None:
        """What the schema has against a tag says more than what the mapping has."""
        if self.violation and not problem.is_fatal:
            self.report_violation()
        else:
            super().fault(problem, slot)

    def report_violation(self) -> None:
        reason, self.violation = self.violation, ""
        slots = self.element[0].attributes.get(self.validator.attribute) or (None,)
        super().fault(Problem(reason), slots[0])

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self.parts and not self.collecting:
            self.drop_text()
        self.violation = self.validator.start(name, attributes)
        super().start(name, attributes)
        if self.violation:
            self.report_violation()

    def text(self, data: str) -> None:
        self.parts.append(data)
        if reason := self.validator.text(data):
            self.fault(Problem(reason))

    def feed(self, cut: int, is_last: bool = False) -> None:
        super().feed(cut, is_last)
        if sum(map(len, self.validator.parts)) > self.limits.value:
            raise self.too_long()

    def end(self, name: str) -> None:
        if reason := self.validator.end():
            self.fault(Problem(reason))
        super().end(name)


class StrictPatterns(PatternLane):
    def __init__(self, validator: Validator, lessons: PatternCache) -> None:
        super().__init__(lessons)
        self.validator = validator

    def harvest(self, block: Block) -> RowExtractor:
        return ValidatingExtractor(block, self.validator)

    def keep(self, harvest: RowExtractor, take: MatchedSpan, raw: Raw) -> None:
        assert isinstance(harvest, ValidatingExtractor)
        self.validator.pass_over(harvest.progress, harvest.identities[0])
        super().keep(harvest, take, raw)


class StrictProgram(XmlProgram):
    is_strict = True

    def __init__(
        self,
        states: Mapping[str, State],
        recipes: Sequence[Recipe],
        needs: Needs,
        rules: Callable[[], Rules],
    ) -> None:
        super().__init__(states, recipes, needs)
        self.rules = rules

    @cached_property
    def book(self) -> CompiledRules:
        return CompiledRules(self.rules(), self.layout.caches)

    @cached_property
    def layout(self) -> StateLayout:
        return StateLayout(self.states)

    @cached_property
    def document(self) -> ResolvedElement:
        return ValidatedElement(self.layout, subject=self.book.document)

    def driver(self, options: Options) -> Driver:
        validator = Validator(self.book)
        lanes = self.lane_choice(options.engine, partial(StrictPatterns, validator))
        driver = StrictDriver(self.document, options, lanes)
        driver.validator = validator
        return driver
