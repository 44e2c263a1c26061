"""ENVELOPE: the states that lead to a document inside another, and skip all else there."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..descriptor.model import Descriptor, Node
from ..runtime.names import local_name
from ..runtime.rows.chunks import Opening
from ..runtime.xml.elements import shown_name
from ..runtime.xml.envelopes import EnvelopePaths, paths_within
from ..schema.names import UniqueNames
from .mapping import EnvelopeCheck
from .model import StatePlan
from .sources import SourcePlanner
from .state_actions import START, StateActions
from .states import spelled


def envelope_paths(descriptor: Descriptor) -> EnvelopePaths:
    return spelled_paths(descriptor.envelope)


def spelled_paths(envelope: Node | None) -> EnvelopePaths:
    paths = (path for path in envelope or () if path)
    return tuple(tuple(spelled(step.name) for step in path) for path in paths)


@dataclass(frozen=True)
class Envelope:
    """An envelope opens a raw row, and so does each document, with a link to that row.

    So every engine reads an envelope as it does any other element, and `EnvelopeRules`
    finds the empty ones among the raw rows.
    """

    paths: EnvelopePaths
    raw_table: str
    link: str

    def around(self, states: Mapping[str, StatePlan]) -> dict[str, StatePlan]:
        """Return the states with those of the envelope after the first."""
        start, names = states[START], UniqueNames(" #", states)
        roots = {n: to for n, to in start.state.children.items() if n != "*"}
        added: dict[str, StatePlan] = {}

        def steps_into(paths: EnvelopePaths, above: str) -> dict[str, str]:
            children = {}
            for test in dict.fromkeys(path[0] for path in paths if path):
                path = f"{above}/{local_name(test)}"
                children[test] = name = names.first_free(path[1:])
                note = f"{path}: the envelope, of which only the document is read"
                opens = () if above else (Opening(self.raw_table, ()),)
                added[name] = StatePlan(StateActions(), note)  # to keep document order
                inner = paths_within(paths, test)
                onward = steps_into(inner, path) | (roots if () in inner else {})
                added[name] = StatePlan(
                    StateActions(opens, children=onward, is_envelope=True), note
                )
            return children

        children = {**start.state.children, **steps_into(self.paths, ""), **roots}
        first = StatePlan(start.state._replace(children=children), start.note)
        return {START: first, **added} | {n: s for n, s in states.items() if n != START}

    def check(self, states: Mapping[str, StatePlan]) -> EnvelopeCheck:
        """`states` are those without the envelope."""
        roots = (name for name in states[START].state.children if name != "*")
        paths = ("/".join(map(local_name, path)) for path in self.paths)
        wanted = f"{' or '.join(map(shown_name, roots))} in {' or '.join(paths)}"
        return EnvelopeCheck(self.link, wanted)


def plan_envelope(descriptor: Descriptor, sources: SourcePlanner) -> Envelope | None:
    """Call it once the path tree has all its roots."""
    if not (paths := envelope_paths(descriptor)):
        return None
    report, raw_tables = sources.report, sources.raw_tables
    roots = list(sources.resolver.document.edges.values())
    if any(step.predicates for path in descriptor.envelope or () for step in path):
        message = "ENVELOPE takes a path without predicates"
        report.error("bad-envelope", message, descriptor.place)
    if any(root.test.local == "*" and not root.elements for root in roots):
        message = "nothing says which element in the envelope is the document"
        hint = "name it with NODE on XMLLOADFORMAT, or give a schema"
        report.error("bad-envelope", message, descriptor.place, hint)
    outer = raw_tables.name("envelope", "envelope")
    link = raw_tables.link(raw_tables.name("enveloped", "enveloped"), roots, outer)
    sources.held.append(link)
    return Envelope(paths, outer, link)
