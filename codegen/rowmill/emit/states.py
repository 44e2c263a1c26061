"""The states of an XML parser as code: a class for each, but for plain texts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..plan.model import StatePlan
from ..plan.state_actions import REFUSE, SKIP, START, StateActions
from ..runtime.names import local_name, namespace_of
from ..runtime.rows.chunks import Slot, slot_of
from ..runtime.rows.raw import target_of
from ..schema.names import short_name, version_label
from .literals import Code, Identifiers, call, camel_case, literal

UNMAPPED = ("elements", "attributes", "text", "type")


@dataclass(frozen=True)
class Case:
    """One case of a `match` statement, which returns a state."""

    names: list[str]  # several, where versions differ only in their namespace
    state: Code
    remark: str = ""


@dataclass
class StateClass:
    """The parts of one state's class, each as source."""

    name: str
    summary: str
    base: str = "State"
    settings: dict[str, object] = field(default_factory=dict)
    start: list[str] = field(default_factory=list)
    end: list[str] = field(default_factory=list)
    children: list[Case] = field(default_factory=list)
    types: list[Case] = field(default_factory=list)


def is_plain_text(state: StateActions) -> bool:
    """Whether the runtime's Text state does all that this one does."""
    plain = StateActions(text=state.text, refuses=state.refuses)
    return len(state.text) == 1 and state == plain


class StateEmitter:
    """Writes the classes of a plan's states, in document order."""

    def __init__(self, states: Mapping[str, StatePlan], names: Identifiers) -> None:
        self.states = states
        self.names = names
        self.prefixes = prefixes_for(states)
        self.refuses = common_refusals(states)
        self.class_names = {
            name: self.class_name("At", name)
            for name, each in states.items()
            if not is_plain_text(each.state)
        }
        # Children that several states have go in a base class of them all.
        shared = dict.fromkeys(each.state.children_like for each in states.values())
        self.bases = {name: self.class_name("In", name) for name in shared if name}

    def class_name(self, prefix: str, state: str) -> Code:
        """After as few of the last steps of its path as tell it from the others."""
        steps = ["Document"] if state == START else state.replace("*", "any").split("/")
        ends = (" ".join(steps[-count:]) for count in (1, 2, 3))
        return self.names.new(*(prefix + camel_case(end) for end in ends))

    def machine(self) -> Code:
        start = call(self.class_names[START])
        return call("StateMachine", start, Code("NAMESPACES"), refuses=self.refuses)

    def namespaces(self) -> dict[str, str]:
        return {prefix: namespace for namespace, prefix in self.prefixes.items()}

    def classes(self) -> Iterator[StateClass]:
        written = set()
        for name, class_name in self.class_names.items():
            state = self.states[name].state
            emitted = StateClass(class_name, self.states[name].note)
            if (like := state.children_like or name) in self.bases:
                emitted.base = self.bases[like]
                if like not in written:
                    written.add(like)
                    path = self.states[like].note.rpartition(": ")[0]
                    summary = f"The children of {path}, and of other elements like it."
                    children = self.child_cases(self.states[like].state)
                    yield StateClass(emitted.base, summary, children=children)
            else:
                emitted.children = self.child_cases(state)
            emitted.settings = self.settings(state)
            emitted.start, emitted.end = list(start_of(state)), list(end_of(state))
            emitted.types = [
                Case([t], self.reference(to)) for t, to in state.by_type.items()
            ]
            yield emitted

    def settings(self, state: StateActions) -> dict[str, object]:
        others = state.other_attributes
        settings = {
            "is_record": state.is_record,
            "is_envelope": state.is_envelope,
            "keeps_text": bool(state.text or state.markup),
            "attributes": tuple(name for name, to in state.attributes.items() if to),
            "skipped_attributes": tuple(
                n for n, to in state.attributes.items() if not to
            ),
            "refuses": self.own_refusals(state),
            "child_groups": state.child_groups,
            "declared_type": state.plain_type,
            "unit": state.unit,
            "markup": state.markup and call("Markup", state.markup),
            "own_text": state.own_text and call("OwnText", state.own_text),
            "other_attributes": others and call("OtherAttributes", others),
        }
        return {name: value for name, value in settings.items() if value}

    def own_refusals(self, state: StateActions) -> tuple[str, ...]:
        return tuple(kind for kind in state.refuses if kind not in self.refuses)

    def child_cases(self, state: StateActions) -> list[Case]:
        cases: dict[tuple[str, str], Case] = {}
        for name, target in state.children.items():
            key = local_name(name), target
            if name != "*":
                name = f"{self.prefixes[namespace_of(name)]}:{local_name(name)}".lstrip(
                    ":"
                )
            is_inline = target in self.states and target not in self.class_names
            remark = self.states[target].note.rpartition(": ")[2] if is_inline else ""
            case = cases.setdefault(key, Case([], self.reference(target), remark))
            case.names.append(name)
        return list(cases.values())

    def reference(self, name: str) -> Code:
        """The expression that makes a state."""
        if name in (SKIP, REFUSE):
            return call("Skipped" if name == SKIP else "Refused")
        if name in self.class_names:
            return call(self.class_names[name])
        state = self.states[name].state
        slot, refuses = slot_of(state.text[0]), self.own_refusals(state)
        if "elements" in state.refuses and refuses in ((), ("elements",)):
            return call("Text", *slot)
        return call("Text", *slot, Code(f"refuses={literal(refuses)}"))


def prefixes_for(states: Mapping[str, StatePlan]) -> dict[str, str]:
    """By namespace. The commonest one gets none, unless it is one of several versions."""
    names = (name for each in states.values() for name in each.state.children)
    uses = Counter(namespace_of(name) for name in names if name != "*")
    prefixes, taken = dict[str, str](), Identifiers()
    for namespace, _ in uses.most_common():
        capitals = "".join(filter(str.isupper, namespace.rpartition(":")[2])).lower()
        wish = {"*": "any", "": "none"}.get(namespace) or short_name(namespace)
        wish = capitals if 2 <= len(capitals) <= 4 else wish
        label = version_label(namespace, uses)
        prefixes[namespace] = str(taken.new(label or wish)) if prefixes or label else ""
    return prefixes


def common_refusals(states: Mapping[str, StatePlan]) -> tuple[str, ...]:
    """What all states refuse, but where the runtime knows that a column takes it."""
    refusals: list[tuple[str, ...]] = []
    waiting, seen = [(START, False)], set[object]()
    while waiting:
        name, is_collecting = visit = waiting.pop()
        if name == SKIP:
            return ()
        if visit in seen or name == REFUSE or (state := states[name].state).markup:
            continue
        seen.add(visit)
        waiting += [(variant, is_collecting) for variant in state.by_type.values()]
        is_collecting |= bool(state.text)
        if name != START:
            refusals.append(state.refuses + ("text",) * is_collecting)
        children = states[state.children_like or name].state.children
        waiting += [(child, is_collecting) for child in children.values()]
    common = tuple(k for k in UNMAPPED if all(k in each for each in refusals))
    # Otherwise there are elements that no state lists, which refuse nothing.
    return common if "elements" in common else ()


def start_of(state: StateActions) -> Iterator[str]:
    """Open the rows, and store what the start tag says."""
    values: list[tuple[Slot, Code, str]] = []  # with the test of whether it is there
    for name, fields in state.attributes.items():
        key, default = name.removeprefix("{*}"), state.attribute_defaults.get(name)
        value = call("attributes.get", key, *([] if default is None else [default]))
        test = f"{literal(key)} in attributes" if default is None else ""
        values += [(slot_of(field), value, test) for field in fields]
    values += [
        (slot_of(f), Code(literal(text)), "") for f, text in state.constants.items()
    ]
    values += [(slot_of(f), Code("element_name(raw)"), "") for f in state.name]
    values += [
        (slot_of(f), Code("element_namespace(raw)"), "") for f in state.namespace
    ]
    type_name = Code("element_type(raw)")
    values += [
        (slot_of(f), type_name, f"{type_name} is not None") for f in state.type_name
    ]
    values += [(slot_of(f), Code("element_position(raw)"), "") for f in state.position]
    for table, links in state.opens:
        row: dict[str, Code] = {
            link: call("raw.current", target_of(link)) for link in links
        }
        row |= {slot.field: value for slot, value, _ in values if slot.table == table}
        yield call("raw.open", table, row)
    opened = {opening.table for opening in state.opens}
    for slot, value, test in values:
        if slot.table not in opened:
            store = call("raw.store", *slot, value)
            yield from (f"if {test}:", f"    {store}") if test else (store,)


def end_of(state: StateActions) -> Iterator[str]:
    """Store the text, and close the rows."""
    text = (
        f'{literal(state.text_default)} if text == "" else text'
        if state.text_default
        else "text"
    )
    for name in state.text:
        yield call("raw.store", *slot_of(name), Code(text))
    if state.own_text:
        yield "self.own_text.store(raw)"
    if state.unit and state.unit.table:
        yield "self.unit.end_record(raw)"
    for opening in state.opens:
        yield call("raw.close", opening.table)
