"""A parser that refuses what the XSD refuses: the machine, with a validator beside it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from xml.parsers import expat

from .contexts import Problem
from .lanes import Driver
from .layout import Slot
from .mapping import Needs, Recipe
from .options import Options
from .program import XmlProgram
from .rules import Rules
from .sources import Input
from .states import State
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


class StrictProgram(XmlProgram):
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
        return Rulebook(self.rules())

    def splitter(self, options: Options) -> Driver:
        driver = StrictDriver(self.document, options, lambda _: None)
        driver.validator = Validator(self.book)
        return driver
