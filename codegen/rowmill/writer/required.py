"""What the schema requires of an element, beyond what the descriptor maps."""

from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from ..descriptor.model import Name, Step
from ..runtime.names import local_name, namespace_of
from ..runtime.writing.write_plan import ValueTemplate
from ..schema.model import Element, Group, Particle, Wildcard, terms_in, types_of
from .output_tree import OutputNode, OutputTree


class Requirements(NamedTuple):
    """What a content model requires besides the children that are mapped."""

    added: tuple[
        Element, ...
    ] = ()  # required elements that can be written without data
    lacking: tuple[str, ...] = ()  # what is required, and only a column could supply


class MappedChildren(NamedTuple):
    """Tells which particles of a content model the children of a node fill."""

    names: frozenset[str] = frozenset()
    fills_wildcards: bool = False

    def has(self, particle: Particle) -> bool:
        return self != MappedChildren() and any(
            (
                self.fills_wildcards
                if isinstance(term, Wildcard)
                else term.name in self.names
            )
            for term in terms_in(particle)
            if not isinstance(term, Group)
        )


def mapped_in(node: OutputNode) -> MappedChildren:
    children = node.children.values()
    declared = {name for type_ in types_of(node.elements) for name in type_.children}
    has_others = any(
        child.test.local == "*" or declared.isdisjoint(e.name for e in child.elements)
        for child in children
    )
    names = frozenset(e.name for child in children for e in child.elements)
    return MappedChildren(names, has_others)


def add_required(tree: OutputTree, node: OutputNode) -> None:
    """Add what the schema requires and can supply itself; report what it cannot."""
    types = [] if node.table and node.table.ref else tree.types(node)
    for type_ in types:
        added, lacking = needs(type_.content, mapped_in(node))
        if not node.children and any(each.nillable for each in node.elements):
            lacking = ()  # it is written nil
        for element in added:
            step = Step(Name(local_name(element.name), namespace_of(element.name)))
            child = tree.at(node, (step,), node.place)
            if element.default is not None:
                child.text = ValueTemplate(fixed=element.default)
        for name, attribute in type_.attributes.items():
            if not attribute.required or name in node.attributes:
                continue
            if attribute.default is None:
                lacking += (f"the attribute {local_name(name)}",)
            elif len(types) == 1:
                node.attributes[name] = ValueTemplate(fixed=attribute.default)
        element = node.elements[0]
        may_be_empty = (
            not type_.text or type_.text.kind == "string" or type_.text.or_empty
        )
        if not (may_be_empty or node.text or element.default or element.nillable):
            lacking += ("a value",)
        if lacking and len(types) == 1:
            message = f"{node} requires {', '.join(dict.fromkeys(lacking))}, which no COLUMN fills"
            hint = 'add a COLUMN for each; VALUE="..." makes it a constant'
            tree.report.error("unfilled", message, node.place, hint, element.place)
    for child in list(node.children.values()):
        add_required(tree, child)


@lru_cache(maxsize=1024)  # named groups are shared
def needs(
    particle: Particle | None, mapped: MappedChildren, within: tuple[Element, ...] = ()
) -> Requirements:
    """What a particle requires. `within` has the elements around it, against recursion."""
    if particle is None or not (particle.least or mapped.has(particle)):
        return Requirements()
    term = particle.term
    if isinstance(term, Group):
        if term.kind == "choice":
            found = needs_of_choice(term, mapped, within)
        else:
            found = [needs(part, mapped, within) for part in term.particles]
        added = dict.fromkeys(element for each in found for element in each.added)
        lacking = dict.fromkeys(what for each in found for what in each.lacking)
        return Requirements(tuple(added), tuple(lacking) if particle.least else ())
    if mapped.has(particle):
        return Requirements()
    if isinstance(term, Wildcard):
        return Requirements(lacking=("an element for its xs:any",))
    if needs_no_data(term, within):
        return Requirements(added=(term,))
    return Requirements(lacking=(f"the element {local_name(term.name)}",))


def needs_of_choice(
    choice: Group, mapped: MappedChildren, within: tuple[Element, ...]
) -> list[Requirements]:
    """The needs of the mapped branches that lack nothing, or else of one such branch."""
    every = [needs(part, mapped, within) for part in choice.particles]
    filled = list(compress(every, map(mapped.has, choice.particles)))
    sound = [each for each in filled if not each.lacking]
    sound = sound or [each for each in every if not each.lacking][:1]
    if sound or not every:
        return sound
    firsts = dict.fromkeys(each.lacking[0] for each in filled or every)
    return [Requirements(lacking=(" or ".join(firsts),))]


def needs_no_data(element: Element, within: tuple[Element, ...]) -> bool:
    type_ = element.type
    return (
        element not in within
        and not type_.abstract
        and (type_.text is None or element.default is not None)
        and all(
            a.default is not None or not a.required for a in type_.attributes.values()
        )
        and not needs(type_.content, MappedChildren(), (*within, element)).lacking
    )
