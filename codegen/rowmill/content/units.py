"""Checks that a numbered record unit suits a root element, and proves each fault."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from ..diagnostics import Diagnostic, Place, listed
from ..runtime.names import local_name
from ..runtime.xml.units import WILDCARD
from ..schema.model import Child, Element, Type, Wildcard
from ..schema.occurrence import fewest_children
from .counterexamples.finder import ExampleFinder, usable_types
from .counterexamples.runs import RunSearch, Shape, ShapedElement
from .counterexamples.search import TooLarge
from .counterexamples.trees import Tree, written
from .order import ContentOrder, bits_in, body_of, kind_of

NEEDS_ONE_CHILD = "record unit 3 needs a root with one child element"
# Each shape costs a pass over the model, so any example of the first few will do.
FEW_SHAPES = 24


def check_unit(
    unit: int, root: Element, place: Place | None, finder: ExampleFinder
) -> list[Diagnostic]:
    """The diagnostics for record unit 2 or 3 over this root."""
    try:
        return list(UnitCheck(unit, root, place, finder).findings())
    except TooLarge:
        message = (
            f"the content model of {local_name(root.name)} is too large to check"
            f" unit {unit} against; a document that breaks it will fail when it is read"
        )
        hint = alternative_for(root)
        return [
            Diagnostic("warning", "unit-unchecked", message, place, hint, root.place)
        ]


def natural_records(root: Element) -> list[str]:
    """The paths of the outermost elements that repeat; structures, if there are any."""
    found: dict[str, Child] = {}
    waiting, reached = [("", root)], {root}
    for path, element in waiting:  # grows as it goes
        for type_ in element.types:
            for name, child in type_.children.items():
                own = path + local_name(child.head or name)
                if child.repeats:
                    found.setdefault(own, child)
                elif child.element not in reached:
                    reached.add(child.element)
                    waiting.append((f"{own}/", child.element))
    types = {path: child.element.type for path, child in found.items()}
    return [p for p, t in types.items() if t.children or not t.text] or list(found)


def alternative_for(root: Element) -> str:
    """A hint that says which row element or unit to use instead."""
    rows = [f'<ROW NODE="{path}">' for path in natural_records(root)]
    if not rows:
        return 'use UNIT="1": nothing in the document repeats'
    return f'name the record element instead ({listed(rows, 3)}), or use UNIT="1"'


def pairs_of(order: ContentOrder, earlier: dict[str, int]) -> list[Shape]:
    later: dict[str, set[str]] = {}
    for name, others in earlier.items():
        for rank in bits_in(others):
            later.setdefault(order.names[rank], set()).add(name)
    return [(frozenset([name]), frozenset(others)) for name, others in later.items()]


def breaks_of(order: ContentOrder) -> list[Shape]:
    """The shapes of the runs that a parser refuses, because they span two rounds."""
    if order.runs_are_rounds():  # the usual case, in which a search would find nothing
        return []
    return pairs_of(order, order.conflicts()) + [
        tuple(map(order.names_in, (members, outsiders, members)))
        for members, outsiders in order.rounds()
    ]


def unrelated_pairs_of(order: ContentOrder) -> list[Shape]:
    """The pairs that share a record, though one of them repeats without the other."""
    return pairs_of(order, order.unrelated())


class UnitCheck:
    """Checks one unit against one root. Its methods may raise `TooLarge`."""

    def __init__(
        self, unit: int, root: Element, place: Place | None, finder: ExampleFinder
    ) -> None:
        self.unit = unit
        self.root = root
        self.place = place
        self.finder = finder

    def findings(self) -> Iterator[Diagnostic]:
        if self.unit == 3 and (error := self.several_children()):
            yield error
            return
        if self.unit == 3 and (two := self.with_two_children()):
            first, second, *_ = (child.label for child in two.children)
            problem = f"{two.label} may have a second: {second} after {first}"
            message = f"{NEEDS_ONE_CHILD}, but {problem}"
            yield self.warning("unit-3-second-child", message, two, two)
        if found := self.shortest(breaks_of):
            document, parent, (*_, late) = found
            yield self.warning(
                "unit-next-round",
                f"a valid document breaks record unit {self.unit}: {late} can begin the"
                f" next round of a repeated sequence in {parent.label}"
                " while the record before is still open",
                parent,
                document,
            )
        elif found := self.shortest(unrelated_pairs_of):
            document, parent, (first, last) = found
            yield self.warning(
                "unit-glues",
                f"record unit {self.unit} puts {first} and {last} in one record, though"
                f" in {parent.label} one of them repeats without the other",
                parent,
                document,
            )

    def warning(self, code: str, message: str, at: Tree, document: Tree) -> Diagnostic:
        where, hint = at.type.place or at.element.place, alternative_for(self.root)
        proof = written(document)
        return Diagnostic("warning", code, message, self.place, hint, where, proof)

    def with_two_children(self) -> Tree | None:
        any_child = self.finder.smallest
        return self.finder.holding(self.root, any_child, any_child)

    def several_children(self) -> Diagnostic | None:
        """Unit 3 is ruled out by the model's shape, whether or not a proof is found."""
        root = self.root
        fewest = (fewest_children(type_.content) for type_ in usable_types(root))
        if kind_of(body_of(root.type.content)) in ("sequence", "all"):
            names = list(map(local_name, root.type.children))
            if root.type.wildcards:
                names.append("xs:any")
            problem = f"holds several: {listed(names)}"
        elif min(fewest, default=0) > 1:
            problem = "never has fewer than two"
        else:
            return None
        proof = ""
        with suppress(TooLarge):
            proof = written(self.with_two_children())
        message = f"{NEEDS_ONE_CHILD}, but {local_name(root.name)} {problem}"
        where, hint = root.type.place or root.place, alternative_for(root)
        return Diagnostic(
            "error", "unit-3-several-children", message, self.place, hint, where, proof
        )

    def with_stand_ins(self, shapes: Sequence[Shape], type_: Type) -> list[Shape]:
        """The shapes, with the names that examples use in the place of a wildcard."""
        others = {
            element.name
            for particle in type_.wildcards
            if isinstance(wildcard := particle.term, Wildcard)
            for element in self.finder.stand_ins(type_, wildcard)
        } - type_.children.keys()
        return [
            tuple(part | others if WILDCARD in part else part for part in shape)
            for shape in shapes
        ]

    def shortest(
        self, shapes_of: Callable[[ContentOrder], Sequence[Shape]]
    ) -> tuple[Tree, Tree, list[str]] | None:
        """The smallest document with such a run, the run's parent, and the run's names."""

        def search(element: Element, type_: Type) -> ShapedElement | None:
            shapes = self.with_stand_ins(shapes_of(ContentOrder(type_.content)), type_)
            found = RunSearch(self.finder, shapes[:FEW_SHAPES]).shortest(element, type_)
            if found or len(shapes) <= FEW_SHAPES:
                return found
            return RunSearch(self.finder, shapes).shortest(element, type_)

        @cache
        def shaped(element: Element) -> ShapedElement | None:
            found = (search(element, type_) for type_ in usable_types(element))
            return min(filter(None, found), key=lambda s: s.tree.size, default=None)

        def parent(element: Element) -> Tree | None:
            return found.tree if (found := shaped(element)) else None

        if self.unit == 2:
            document = parent(self.root)
        else:
            document = self.finder.holding(self.root, parent, others=lambda _: None)
        if document is None:
            return None
        found = shaped(self.root if self.unit == 2 else document.children[0].element)
        assert found
        return document, found.tree, list(map(local_name, found.names))
