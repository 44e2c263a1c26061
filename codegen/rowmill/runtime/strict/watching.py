"""Rules that span several elements: identity constraints and assertions.

A *watcher* checks each kind. It follows the document beside the validator, and the
blocks that the patterns lane takes. A schema with no such rule uses none of this.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from ..errors import ParseError
from ..patterns.blocks import Block
from ..patterns.matches import GroupColumns, MatchedElements
from ..patterns.stages import ChildPatterns, ElementGroups
from ..rows.raw import Location
from .extraction import ValidatingExtractor, places_with, validator_of
from .validation import Validator
from .validators import CompiledRules, ElementValidator


class Occurrences(NamedTuple):
    """The valid elements that one part of a pattern has matched in a block."""

    groups: ElementGroups
    validator: ElementValidator
    items: MatchedElements
    matches: GroupColumns

    @property
    def places(self) -> Sequence[int]:
        """Which of `items` have such an element."""
        return places_with(self.groups, self.items, self.matches)


class Watcher(Protocol):
    """It is made for each input, and reports to the validator that it is given."""

    def start(self, element: ElementValidator, attributes: Mapping[str, str]) -> None:
        """Violations wait until `end`, when the element's location is known."""

    def text(self, data: str) -> None: ...

    def end(self, element: ElementValidator, text: str, is_whole: bool) -> None:
        """`is_whole` says that nothing within it was missing, unknown or misplaced."""

    def looks_into(self, name: str) -> bool:
        """Whether a rule of an open element may concern a child of that name."""
        ...

    def check_block(
        self, extractor: "WatchedExtractor", run: ChildPatterns
    ) -> Callable[[], None]:
        """Raise Miss unless the block is valid. Returns what to do if it is kept."""
        ...


class WatchedValidator(Validator):
    """A validator with watchers. What they report is in `found` after an end tag."""

    # Whether a keyref is refused as soon as its key can get no more values, so that it
    # costs only its own record.
    refuses_early = True

    def __init__(self, compiled: CompiledRules, locate: Callable[[], Location]) -> None:
        """`locate` gives the location of the open element."""
        self.locate = locate
        self.found: list[ParseError] = []
        super().__init__(compiled)

    def reset(self) -> None:
        super().reset()
        watchers = self.compiled.rules.watchers
        self.watchers: list[Watcher] = [new_watcher(self) for new_watcher in watchers]
        self.damaged_depth = 0  # the open elements down to this one are not whole

    def report(self, reason: str) -> None:
        self.found.append(self.locate().error(reason))

    def report_reference(
        self, reason: str, location: Location, texts: Sequence[str]
    ) -> None:
        """Report a reference, written as `texts`, that leads nowhere."""
        self.found.append(location.error(reason))

    def take_found(self) -> list[ParseError]:
        found, self.found = self.found, []
        return found

    def note_damage(self) -> None:
        self.damaged_depth = len(self.ancestors)

    def refuse_attribute(self, reason: str, text: str, is_allowed: bool) -> str:
        if not is_allowed:
            self.note_damage()
        return reason

    def start(self, raw: str, attributes: Mapping[str, str]) -> str:
        fault = super().start(raw, attributes)
        if fault and not self.attribute:
            self.note_damage()
        for watcher in self.watchers:
            watcher.start(self.element, attributes)
        return fault

    def text(self, data: str) -> str:
        for watcher in self.watchers:
            watcher.text(data)
        return super().text(data)

    def end(self) -> str:
        element, text, depth = self.element, "".join(self.parts), len(self.ancestors)
        if not self.state.is_complete:
            self.note_damage()
        fault = super().end()
        if not (is_whole := self.damaged_depth < depth):
            self.note_damage()
        for watcher in self.watchers:
            watcher.end(element, text, is_whole)
        return fault

    def is_watching(self, name: str) -> bool:
        return any(watcher.looks_into(name) for watcher in self.watchers)

    def check_block(
        self, extractor: "WatchedExtractor", run: ChildPatterns
    ) -> list[Callable[[], None]]:
        return [watcher.check_block(extractor, run) for watcher in self.watchers]


class WatchedExtractor(ValidatingExtractor):
    """Shows the watchers a block, once it has proved the rest of it valid."""

    document: WatchedValidator

    def __init__(self, block: Block, document: WatchedValidator) -> None:
        super().__init__(block, document)
        self.occurrences: dict[int, Occurrences] = {}  # by the id of their groups
        self.commits: list[Callable[[], None]] = []

    def top(
        self, patterns: ChildPatterns, position: int, limit: int, is_last: bool
    ) -> tuple[int, str]:
        taken = super().top(patterns, position, limit, is_last)
        self.commits = self.document.check_block(self, patterns)
        return taken

    def check(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        super().check(element, items, matches)
        if self.present[id(element)] and (validator := validator_of(element.resolved)):
            found = Occurrences(element, validator, items, matches)
            self.occurrences[id(element)] = found

    def commit(self) -> None:
        super().commit()
        for commit in self.commits:
            commit()
