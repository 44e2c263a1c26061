"""Goes on after each violation, so that every fault is reported, and none of them twice."""

from collections.abc import Iterable, Mapping, Sequence

from ..conversion.values import XML_SPACE
from ..names import local_name
from ..rows.raw import Location
from ..xml.elements import Specials
from .content_states import ContentState
from .particles import Position
from .primitives import Identifier
from .validation import missing_id
from .validators import ElementValidator, ValueValidator
from .versions import OuterValidator
from .watching import WatchedValidator

DISORDER_REACH = 32  # how many children later a moved element is still recognized
MOST_POSITIONS = 256  # in a state that guesses what was meant
DOUBTFUL_KEPT = 1 << 16
LONGEST_DOUBTFUL = 200


def expected_names(state: ContentState) -> set[str]:
    return {name for leaf in state.open_states() for name in leaf.on}


def state_after_fault(state: ContentState, name: str) -> ContentState:
    """The state after a child that may not come here. It allows each explanation.

    The child may be one too many, it may stand in place of a required one, or those
    before it may be missing. The children that follow show which it was.
    """
    table, positions = state.table, set(state.positions)
    if len(positions) > MOST_POSITIONS:
        return state
    takers = table.takers(name)
    if not takers:
        leaves = [n for n, s in table.states.items() if s.least and not s.group]
        positions.update(position for _, position in state.next_among(leaves))
    for leaf in takers:
        path = table.particles[leaf].path
        if not any(particle.parent_group == "all" for particle in path):
            positions.add(Position(leaf, tuple(max(1, each.least) for each in path)))
    return table.state_of(positions)


class Disorder:
    """A child that was reported as out of place.

    If it was merely moved, the same fault shows again a little later: the child is
    missed where it belongs, or the one that was expected comes late.
    """

    def __init__(self, name: str, expected: set[str]) -> None:
        self.early, self.late = name, expected
        self.last_refused = name
        self.children_left = DISORDER_REACH

    def note_accepted(self, name: str) -> None:
        self.late.discard(name)
        self.early = "" if name == self.early else self.early
        self.last_refused = ""
        self.children_left -= 1

    def explains(self, name: str, state: ContentState) -> bool:
        """Whether it explains a child that is out of place, or "" for an early end."""
        if name and name == self.last_refused:  # one more of too many
            return True
        if name in self.late:
            self.late.remove(name)
        elif self.early in expected_names(state):
            self.early = ""
        else:
            return False
        self.last_refused = name
        return True


class RecoveringValidator(WatchedValidator):
    """Puts every violation in `found`. `locate` must know an element by its `start`."""

    refuses_early = False  # the key may yet come, out of place

    def reset(self) -> None:
        super().reset()
        self.disorders: dict[int, Disorder] = {}  # by the depth of the parent
        # By depth, the fault of an element that may have no child but has one.
        self.unwanted_children: dict[int, str] = {}
        self.has_stray_text = False  # since the last tag
        self.was_child_refused = False
        self.refused_depth = 0  # of the open element whose content cannot be checked
        # Texts that may be the keys or IDs which a fault has kept from being recorded.
        self.doubtful: set[str] = set()
        self.referrers: dict[str, list[Location]] = {}  # to each of `references`
        self.is_empty_envelope = False  # so far

    def start(self, raw: str, attributes: Mapping[str, str]) -> str:
        depth = len(self.ancestors)
        self.has_stray_text = self.was_child_refused = False
        if fault := super().start(raw, attributes):
            self.report(fault)
        if self.disorders and not self.was_child_refused and depth in self.disorders:
            self.disorders[depth].note_accepted(self.element.name)
            if not self.disorders[depth].children_left:
                del self.disorders[depth]
        if (fault or self.was_child_refused) and self.element.is_skipped:
            self.refused_depth = depth + 1
        if self.refused_depth:
            self.doubt(attributes.values())
        if not depth or (self.is_empty_envelope and self.element.declared):
            self.is_empty_envelope = isinstance(self.element, OuterValidator)
        return ""

    def refuse_child(
        self, reason: str, raw: str, specials: Specials
    ) -> tuple[str, ContentState, ElementValidator]:
        parent, state, depth = self.element, self.state, len(self.ancestors)
        _, _, child = super().refuse_child(reason, raw, specials)
        self.was_child_refused = True
        self.note_damage()
        if not parent.structure.states:
            self.unwanted_children.setdefault(depth, reason)
            return "", state, child
        tag = parent.tag(raw, specials)
        disorder, term = self.disorders.get(depth), parent.usual_term(tag.name)
        if not (term and disorder and disorder.explains(tag.name, state)):
            self.report(reason)
            if term:
                self.disorders[depth] = Disorder(tag.name, expected_names(state))
        if term:
            child = parent.child(tag, term)
        return "", state_after_fault(state, tag.name), child

    def refuse_attribute(self, reason: str, text: str, is_allowed: bool) -> str:
        super().refuse_attribute(reason, text, is_allowed)
        location = self.attribute_location()
        self.found.append(location.error(reason))
        self.doubt([text])
        return ""

    def attribute_location(self) -> Location:
        location, name = self.locate(), self.attribute.rpartition(":")[2]
        return location._replace(path=f"{location.path}/@{name}") if name else location

    def missing(self, attributes: Mapping[str, str]) -> list[str]:
        """Without those that seem misspelled, as the misspelling has been reported."""
        from difflib import get_close_matches

        element, unknown = self.element, []
        for raw in attributes:
            try:
                element.attribute_validator(raw)
            except ValueError:
                unknown.append(raw.rpartition(":")[2].lower())
        return [
            name
            for name in super().missing(attributes)
            if not get_close_matches(local_name(name).lower(), unknown, 1)
        ]

    def check(self, value_validator: ValueValidator, text: str) -> str:
        if fault := super().check(value_validator, text):
            self.doubt([text])
        return fault

    def text(self, data: str) -> str:
        if self.refused_depth:
            self.doubt([data])
        if (fault := super().text(data)) and not self.has_stray_text:
            self.has_stray_text = True
            self.report(fault)
        return ""

    def end(self) -> str:
        element, state, depth = self.element, self.state, len(self.ancestors)
        earlier, self.attribute = len(self.found), ""
        disorder = self.disorders.pop(depth, None)
        fault = super().end()
        if depth in self.unwanted_children:
            fault = self.unwanted_children.pop(depth)
        elif fault and not element.text:
            has_only_text = self.has_stray_text and state is element.start
            if has_only_text or (disorder and disorder.explains("", state)):
                fault = ""
        if depth == 1 and self.is_empty_envelope:
            fault = "the envelope holds no document of the schema"
            self.is_empty_envelope = False
        if fault:  # before what the watchers have found
            self.found.insert(earlier, self.locate().error(fault))
        self.has_stray_text = False
        if depth == self.refused_depth:
            self.refused_depth = 0
        if depth == 1:
            self.doubtful.clear()
        return ""

    def doubt(self, texts: Iterable[str]) -> None:
        for text in texts:
            if len(text) <= LONGEST_DOUBTFUL and len(self.doubtful) < DOUBTFUL_KEPT:
                self.doubtful.add(text.strip(XML_SPACE))

    def report_reference(
        self, reason: str, location: Location, texts: Sequence[str]
    ) -> None:
        if self.doubtful.isdisjoint(text.strip(XML_SPACE) for text in texts):
            super().report_reference(reason, location, texts)

    def record_ids(self, names: Iterable[str]) -> str:
        faults = []
        for name in names:
            faults.append(super().record_ids([name]))
            if isinstance(name, Identifier):
                self.referrers.pop(name, None)
            elif name in self.references:
                self.referrers.setdefault(name, []).append(self.attribute_location())
        return max(faults, default="")

    def could_record_ids(self, names: list[str]) -> bool:
        """The lane knows no lines, so references to later IDs are left to the machine."""
        ids = {name for name in names if isinstance(name, Identifier)}
        is_resolved = self.ids.issuperset(set(names) - ids)
        return is_resolved and super().could_record_ids(names)

    def pass_over(self, state: ContentState, names: list[str]) -> None:
        self.has_stray_text = False
        super().pass_over(state, [n for n in names if isinstance(n, Identifier)])

    def end_document(self, fault: str) -> str:
        for name, locations in self.referrers.items():
            for location in locations:
                self.report_reference(missing_id(name), location, [name])
        self.references, self.referrers = {}, {}
        return super().end_document(fault)

    def needs_each_event(self) -> bool:
        """It has to see the children after a disorder, and a document's start."""
        may_be_envelope = bool(self.compiled.rules.envelope and not self.ancestors)
        is_disordered = len(self.ancestors) in self.disorders
        return may_be_envelope or self.is_empty_envelope or is_disordered
