"""A parser that refuses what the XSD refuses: the machine, with a validator beside it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from xml.parsers import expat

from ..inputs.streams import Input
from ..options import Options
from ..patterns.blocks import Block
from ..patterns.harvest import Harvest
from ..patterns.lane import Patterns, Take
from ..patterns.lessons import Lessons
from ..program import XmlProgram
from ..rows.layout import Slot
from ..rows.mapping import Needs, Recipe
from ..rows.raw import Raw
from ..states import State
from ..xml.contexts import Context, Problem, StateLayout
from ..xml.lanes import Driver
from .audit import Audit, StrictContext
from .rules import Rules
from .subjects import Rulebook
from .validation import Validator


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


class StrictPatterns(Patterns):
    def __init__(self, validator: Validator, lessons: Lessons) -> None:
        super().__init__(lessons)
        self.validator = validator

    def harvest(self, block: Block) -> Harvest:
        return Audit(block, self.validator)

    def keep(self, harvest: Harvest, take: Take, raw: Raw) -> None:
        assert isinstance(harvest, Audit)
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
    def book(self) -> Rulebook:
        return Rulebook(self.rules(), self.layout.caches)

    @cached_property
    def layout(self) -> StateLayout:
        return StateLayout(self.states)

    @cached_property
    def document(self) -> Context:
        return StrictContext(self.layout, subject=self.book.document)

    def driver(self, options: Options) -> Driver:
        validator = Validator(self.book)
        lanes = self.lane_choice(options.engine, partial(StrictPatterns, validator))
        driver = StrictDriver(self.document, options, lanes)
        driver.validator = validator
        return driver
