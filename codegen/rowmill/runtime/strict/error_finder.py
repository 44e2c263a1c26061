"""Lists every violation in a source. It reads as a strict parser does, but makes no rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any

from ..errors import ParseError
from ..inputs.plain import Source, source_items
from ..inputs.sources import inputs
from ..inputs.streams import DamagedStream, Input
from ..mends import report_mends
from ..options import Options
from ..rows.run import FlushRules
from ..xml.driver import Driver
from ..xml.states import Skipped, State, StateMachine
from .program import StrictProgram, ValidatedRows, ValidatingHandler
from .recovery import RecoveringValidator
from .rules import Rules
from .validation import Validator

BUNDLE_SIZE = 1 << 17


class AnyDocument(State):
    """Leaves it to the rules which root elements there are."""

    def child(self, name: str) -> State:
        return Skipped()


class RecoveringHandler(ValidatingHandler):
    """Refuses nothing. The machine goes first, so that the validator can ask where it is."""

    validator: RecoveringValidator

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.machine.start(name, attributes)
        self.validator.start(name, attributes)

    def text(self, data: str) -> None:
        self.validator.text(data)  # the machine would stop at a stray text


class ErrorFinder(StrictProgram):
    """What `errors` and `rowmill validate` run. It needs no descriptor."""

    def __init__(self, schema_rules: Callable[[], Rules]) -> None:
        states = StateMachine(AnyDocument(), {})
        super().__init__(states, (), FlushRules(), schema_rules)

    def validation(
        self, raw: ValidatedRows
    ) -> tuple[Validator, type[ValidatingHandler]]:
        return RecoveringValidator(self.compiled_rules, raw.location), RecoveringHandler

    def errors(
        self, source: Source, keywords: Mapping[str, Any], new_driver: Any = None
    ) -> Iterator[ParseError]:
        """`new_driver` gives a context with a driver that has a faster lane."""
        options = self.options(keywords)
        if options.rejects or options.reject_files:
            raise ValueError("errors() reads no rows, so it takes no rejects")

        def search() -> Iterator[ParseError]:
            with (
                new_driver(self, options)
                if new_driver
                else nullcontext(self.splitter(options))
            ) as driver:
                yield from self.search(driver, source, options)

        return search()

    def search(
        self, driver: Driver, source: Source, options: Options
    ) -> Iterator[ParseError]:
        handler = driver.reader.handler
        assert isinstance(handler, RecoveringHandler)
        take_found = handler.validator.take_found
        for input in self.joined(self.documents(source, options), options, BUNDLE_SIZE):
            try:
                for _ in driver.read(input):
                    driver.hand_over()  # or a lane would keep the input for its rows
                    yield from take_found()
            except ParseError as error:  # it is not XML from here on
                yield from take_found()
                yield error
            driver.raw.files.clear()
        report_mends(driver, options.notices)

    def documents(self, source: Source, options: Options) -> Iterator[Input]:
        """One that cannot be opened fails when it is read, and the others go on."""
        for item in source_items(source):
            try:
                yield from inputs([item], self.extensions, notices=options.notices)
            except ParseError as error:
                yield Input(error.source, DamagedStream(error))
