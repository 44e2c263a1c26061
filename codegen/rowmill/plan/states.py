"""Turns the path tree into a state machine, by subset construction."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import TopologicalSorter
from typing import Literal, NoReturn

from ..content.order import unit_of
from ..descriptor.model import Name
from ..diagnostics import Report
from ..runtime.names import local_name, namespace_of, qualified
from ..runtime.rows.chunks import Opening, slot_of
from ..runtime.xml.units import Unit
from ..schema.model import Element, Schema, SimpleType, Type
from ..schema.names import UniqueNames, version_label
from .model import StatePlan
from .path_tree import Capture, PathNode
from .paths import namespaces_meant
from .shared_states import merged_states, sharing_children
from .state_actions import REFUSE, SKIP, START, Fields, StateActions, raw_table_of

Covered = Literal["", "text", "markup"]  # what a column of an ancestor already takes
UNKNOWN = Type(untyped=True)


@dataclass(frozen=True)
class StateKey:
    """What identifies a state: all the path nodes that one element matches.

    An element matches several if, say, one column names it and another has `*`.
    """

    nodes: tuple[PathNode, ...]
    element: Element | None  # None if the schema does not declare it
    covered: Covered = ""

    @cached_property
    def captures(self) -> list[Capture]:
        found = (c for node in self.nodes for c in node.captures if self.has(node, c))
        return list(dict.fromkeys(found))

    def has(self, node: PathNode, capture: Capture) -> bool:
        """An element has no value in a version that gives it children instead."""
        is_text = capture.what == "text" and capture.type is not None
        version = self.element and self.element.version
        return not (is_text and version in node.versions_without_text)

    @cached_property
    def types(self) -> tuple[Type, ...]:
        """The element's types with the declared one last, so that it wins a clash."""
        return self.element.types[::-1] if self.element else ()

    @cached_property
    def children(self) -> dict[str, Element]:
        return {n: child.element for t in self.types for n, child in t.children.items()}

    @cached_property
    def attribute_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for t in self.types for name in t.attributes))

    def fields(self, what: str) -> Fields:
        return tuple(dict.fromkeys(c.field for c in self.captures if c.what == what))


def spelled(test: Name) -> str:
    """Return a name test as a state spells it: `name`, `{*}name` or `*`."""
    if test.local == "*":
        return "*"
    return qualified("*" if test.namespace is None else test.namespace, test.local)


class ChildEdges:
    """The nodes one step below a state, indexed so that wide elements stay quick."""

    def __init__(self, key: StateKey, is_undeclared: bool) -> None:
        edges = (edge for node in key.nodes for edge in node.edges.values())
        self.ranks = {edge: rank for rank, edge in enumerate(edges)}
        self.elements: dict[str, Element] = {}
        self.declared: dict[str, list[PathNode]] = {}
        self.loose: dict[str, list[PathNode]] = {}  # these match by name test
        version = key.element and key.element.version
        for edge in self.ranks:
            for element in edge.elements:
                if version in (None, element.version):
                    self.elements.setdefault(element.name, element)
                    self.declared.setdefault(element.name, []).append(edge)
            is_loose = not edge.elements or version in edge.undeclared_in
            if is_undeclared or is_loose or edge.test.local == "*":
                self.loose.setdefault(spelled(edge.test), []).append(edge)

    def taking(self, name: str, is_declared: bool) -> tuple[PathNode, ...]:
        """Return the nodes that a child matches, those of shared tables first."""
        found = set(self.declared.get(name, ()))
        for wider in (name, qualified("*", local_name(name)), "*"):
            loose = self.loose.get(wider, ())
            found.update(e for e in loose if not (is_declared and e.undeclared_only))
        nodes = sorted(found, key=self.ranks.__getitem__)
        return *dict.fromkeys(body for node in nodes for body in node.bodies), *nodes


class StateBuilder:
    """Builds one state for each `StateKey` that a document can reach.

    The path tree must be complete. A state is named after the first path that reaches
    it. In `orders`, the state `orders/order` opens a row, stores the attribute
    `number`, and names the state for each child.
    """

    def __init__(self, unmapped: str, schema: Schema | None, report: Report) -> None:
        self.is_inferred = bool(schema and schema.inferred)
        self.version_labels = version_labels(schema) if schema and schema.parts else []
        self.unmapped = unmapped
        self.report = report
        self.children = cache(self.find_children)  # derived types mostly share them
        self.names: dict[StateKey, str] = {}
        self.distinct = UniqueNames(" #", [SKIP, REFUSE])
        self.waiting: list[tuple[StateKey, str]] = []
        self.states: dict[str, StatePlan] = {}
        self.overlapped: set[PathNode] = set()  # nodes that share elements with others

    def build(self, document: PathNode) -> dict[str, StatePlan]:
        self.name(StateKey((document,), None), "/")
        while self.waiting:
            key, path = self.waiting.pop()
            before = len(self.waiting)
            self.add(key, path)
            self.waiting[before:] = reversed(self.waiting[before:])  # document order
        states = self.states
        if self.version_labels:
            states = merged_states(states, self.families(document))
        return sharing_children(states)

    def families(self, document: PathNode) -> dict[str, Hashable]:
        """For each state, what it has in common with those of other versions.

        A root keeps its own state, so that its children must be of its version.
        """
        roots = set(document.edges.values())
        return {
            name: (key.nodes, key.covered, local_name(key.element.name))
            for key, name in self.names.items()
            if key.element and roots.isdisjoint(key.nodes)
        }

    def name(self, key: StateKey, path: str) -> str:
        """Return a state's name, and queue the state if it is new."""
        if key not in self.names:
            name = path[1:] or START
            if key.element and key.element.version:
                name += f" {self.version_labels[key.element.version]}"
            self.names[key] = self.distinct.first_free(name)
            self.waiting.append((key, path))
        return self.names[key]

    def add(self, key: StateKey, path: str) -> None:
        """Build a state, and a variant for each xsi:type that behaves differently."""
        name = self.names[key]
        if len(key.nodes) > 1 or key.covered:
            self.overlapped.update(key.nodes)
        self.check_nesting(key, path)
        base, *derived = key.element.types if key.element else (UNKNOWN,)
        state = self.state(key, base, path)
        self.states[name] = StatePlan(state, "")
        by_type = {}
        for type_ in derived:
            if (variant := self.state(key, type_, path)) != state:
                preferred = f"{name} as {local_name(type_.name)}"
                by_type[type_.name] = self.distinct.first_free(preferred)
                note = f"{path}: {type_.label}"
                self.states[by_type[type_.name]] = StatePlan(variant, note)
        label = base.label or (base.text.label if base.text else "")
        label = label or ("anonymous type" if key.element else "not in the schema")
        note = "The document" if name == START else f"{path}: {label}"
        self.states[name] = StatePlan(state._replace(by_type=by_type), note)

    def check_nesting(self, key: StateKey, path: str) -> None:
        opened = {raw_table for node in key.nodes for raw_table in node.opens}
        for node in key.nodes:
            if node.inside & opened:
                refuse_path_through_row(node, path, self.report)

    def unmapped_at(self, path: str, covered: Covered) -> str:
        return "skip" if covered == "markup" or path == "/" else self.unmapped

    def state(self, key: StateKey, type_: Type, path: str) -> StateActions:
        text, markup = key.fields("text"), key.fields("markup")
        covered: Covered = "markup" if markup else key.covered
        if text and not covered:
            covered = "text"
        refuses_unmapped = self.unmapped_at(path, covered) == "error"
        is_closed = covered != "markup" and any(node.is_closed for node in key.nodes)
        is_simple = bool(text and type_.text) and covered != "markup"
        own_type = key.element.type if key.element else UNKNOWN
        # Only a real declaration can show that an xsi:type says nothing new.
        is_declared = key.element is not None and not self.is_inferred
        has_variants = not is_declared or (bool(own_type.derived) and not type_.text)
        # Under UNMAPPED="warn" the states are those of "skip", and the runtime counts what
        # they leave out. Only they can tell it which xsi:type says something new.
        minds_type = self.unmapped_at(path, covered) != "skip"
        takes_no_elements = is_simple or (is_closed and not type_.wildcards)
        takes_no_text = is_closed and not (type_.text or type_.mixed)
        if own_text := key.fields("own_text"):
            takes_no_text = True  # the machine hands over what it would refuse
            if covered:
                self.report.error(
                    "contradiction",
                    f'META="text" cannot take {path} apart, since another COLUMN takes'
                    " it whole, or an element around it",
                    key.nodes[0].place,
                    "remove one of the two",
                )
        refuses = {
            "elements": refuses_unmapped or takes_no_elements,
            "attributes": refuses_unmapped or (is_closed and not type_.any_attribute),
            "text": not covered and (refuses_unmapped or takes_no_text),
            "type": minds_type and has_variants and not key.fields("type_name"),
        }
        for capture in key.captures:
            if capture.what == "text":
                self.check_type(capture, type_.text, key, path)
        lists_all = is_closed and not refuses_unmapped
        attributes = self.attributes(key, type_, path, lists_all)
        runs = opens_of(node.unit_opens for node in key.nodes)
        if runs[1:]:
            self.report.error(
                "misplaced-row",
                f"two ROWs with a UNIT take {path}, but differ in their other roots",
                next(node.place for node in key.nodes if node.unit_opens),
                "give both the same NODE, or each root tables of its own",
            )
        opens = opens_of(node.opens for node in key.nodes)
        defaults = {
            name: attribute.default
            for name, attribute in type_.attributes.items()
            if attribute.default is not None and attributes.get(name)
        }
        # The scanner lets a default give way, so another field must notice a second one.
        noticed = {opening.table for opening in opens} | set(map(raw_table_of, text))
        guards = [
            f"{field.replace('@', '')}/default()"
            for name in defaults
            for field in attributes[name]
            if raw_table_of(field) not in noticed
        ]
        unit = unit_of(runs[0], type_.content) if runs else None
        if any(node.has_one_child for node in key.nodes):
            unit = (unit or Unit())._replace(has_one_child=True)
        own = (child.element for child in type_.children.values())
        redeclared = tuple(each for each in own if each is not key.children[each.name])
        return StateActions(
            opens=opens,
            is_record=any(node.is_record for node in key.nodes),
            attributes=attributes,
            attribute_defaults=defaults,
            other_attributes=dict.fromkeys(key.fields("attributes"), ())
            | dict.fromkeys(key.fields("undeclared_attributes"), key.attribute_names),
            text=text,
            text_default=(key.element and text and key.element.default) or "",
            own_text=own_text,
            markup=markup,
            constants=dict.fromkeys([*key.fields("present"), *guards], "true"),
            name=key.fields("name"),
            namespace=key.fields("namespace"),
            type_name=key.fields("type_name"),
            position=key.fields("position"),
            children=self.children(key, redeclared, path, covered, is_closed),
            unit=unit,
            refuses=tuple(kind for kind, is_refused in refuses.items() if is_refused),
            plain_type=own_type.name if refuses["type"] else "",
        )

    def check_type(
        self, capture: Capture, actual: SimpleType | None, key: StateKey, path: str
    ) -> None:
        """Check that an element sent to a shared table has the type of its column."""
        wanted = capture.type
        if wanted and actual and wanted.kind not in ("string", actual.kind):
            message = f"{path} is {actual.label}, but the table that it is sent to has {wanted.label}"
            hint = "give the two elements a table each"
            place = key.element.place if key.element else None
            self.report.error("types-differ", message, key.nodes[0].place, hint, place)

    def attributes(
        self, key: StateKey, type_: Type, path: str, lists_all: bool
    ) -> dict[str, Fields]:
        found: dict[str, Fields] = {}
        for capture in key.captures:
            if not isinstance(test := capture.what, Name):
                continue
            names = dict.fromkeys(each.name for each in test.attributes_of(key.types))
            spaces = namespaces_meant(test, names)
            meant = [name for name in names if namespace_of(name) in spaces]
            for name in meant or [spelled(test)]:
                fields = (*found.get(name, ()), capture.field)
                found[name] = tuple(dict.fromkeys(fields))
                if name in type_.attributes:
                    self.check_type(capture, type_.attributes[name].type, key, path)
        # Unlisted, a namesake would pass for a mapped name in the wrong namespace.
        namesakes = () if self.unmapped == "error" else set(map(local_name, found))
        for name in key.attribute_names:
            if lists_all or local_name(name) in namesakes:
                found.setdefault(name, ())
        return found

    def find_children(
        self,
        key: StateKey,
        redeclared: tuple[Element, ...],
        path: str,
        covered: Covered,
        is_closed: bool,
    ) -> dict[str, str]:
        """`redeclared` has the children that one of the element's types declares anew."""
        own = key.children | {element.name: element for element in redeclared}
        edges = ChildEdges(key, is_undeclared=key.element is None and path != "/")
        children = {}
        for name in dict.fromkeys([*own, *edges.declared, *edges.loose]):
            if nodes := edges.taking(name, is_declared=name in own):
                element = own.get(name) or edges.elements.get(name)
                inner = f"{path.rstrip('/')}/{local_name(name)}"
                children[name] = self.name(StateKey(nodes, element, covered), inner)
        refuses_unmapped = self.unmapped_at(path, covered) == "error"
        namesakes = set(map(local_name, children))
        lists_all = (is_closed and not refuses_unmapped) or "*" in namesakes
        for name in own:
            if lists_all or local_name(name) in namesakes:
                children.setdefault(name, REFUSE if refuses_unmapped else SKIP)
        return children


def version_labels(schema: Schema) -> list[str]:
    """For the names of states: the number in each version's namespace, if it has one."""
    spaces = [namespace_of(next(iter(each.roots), "")) for each in schema.versions]
    return [version_label(s, spaces) or f"version {n}" for n, s in enumerate(spaces, 1)]


def refuse_path_through_row(node: PathNode, path: str, report: Report) -> NoReturn:
    """Give up: one element cannot both fill a row and open the next of that table."""
    report.give_up(
        "path-through-own-row",
        f"a path passes through {path}, which is itself a row of the same table",
        node.place,
        "read that value from the inner row, which the join leads to",
    )


def opens_of(openings: Iterable[dict[str, dict[str, str]]]) -> tuple[Opening, ...]:
    """Return the rows to open: one for each raw table, after those that it links to."""
    links: dict[str, dict[str, str]] = {}
    for opening in openings:
        for raw_table, own in opening.items():
            links.setdefault(raw_table, {}).update(own)
    first = {
        f: [t for t in own.values() if t in links and t != f]
        for f, own in links.items()
    }
    order = TopologicalSorter(first).static_order()
    return tuple(Opening(t, tuple(slot_of(k).field for k in links[t])) for t in order)
