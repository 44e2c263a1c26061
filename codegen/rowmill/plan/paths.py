"""Following the descriptor's paths through the schema."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..content.counterexamples.finder import ExampleFinder
from ..descriptor.model import Equals, Name, Node, Path, Step
from ..descriptor.paths import PathWriter
from ..diagnostics import Diagnostic, Place, Report, suggest
from ..runtime.names import local_name, namespace_of, qualified
from ..schema.model import Attribute, Child, Element, Schema, Type, types_of
from .path_tree import PathNode


@dataclass(frozen=True)
class ResolvedStep:
    mark: PathNode
    predicates: tuple[int | Equals, ...] = ()
    repeats: bool = False
    # Above the records of a numbered unit: its frame, and how many levels above.
    unit: str = ""
    height: int = 0
    place: Place | None = field(default=None, compare=False)  # of its predicates


ResolvedPath = tuple[
    ResolvedStep, ...
]  # from the document, or from the row of a shared table


def shown(trail: ResolvedPath) -> str:
    return "/".join(hop.mark.test.local for hop in trail) or "/"


class LocalNames(PathWriter):
    def name(self, name: Name) -> str:
        return name.local


def shown_with_predicates(trail: ResolvedPath) -> str:
    path = tuple(Step(hop.mark.test, hop.predicates) for hop in trail)
    return LocalNames().node((path,))


def elements_at(trails: Sequence[ResolvedPath]) -> list[Element]:
    return list(dict.fromkeys(e for trail in trails for e in trail[-1].mark.elements))


def types_at(trails: Sequence[ResolvedPath]) -> list[Type]:
    return types_of(elements_at(trails))


def ends(trails: Sequence[ResolvedPath]) -> list[PathNode]:
    return list(dict.fromkeys(trail[-1].mark for trail in trails))


def untied(test: Name, names: Iterable[str]) -> set[str]:
    """The namespaces that a bare name could mean; no namespace wins a tie."""
    spaces = {namespace_of(name) for name in names if local_name(name) == test.local}
    return {""} if "" in spaces else spaces


def paths_down_to(test: Name, elements: Sequence[Element]) -> list[str]:
    """The shortest paths from these elements to one of that name."""
    seen, level = set(elements), dict.fromkeys(elements, "")
    while level:
        steps = [
            (child.element, path + local_name(name))
            for element, path in level.items()
            for type_ in element.types
            for name, child in type_.children.items()
        ]
        if found := [path for element, path in steps if test.matches(element.name)]:
            return list(dict.fromkeys(found))
        level = {e: f"{path}/" for e, path in steps if e not in seen}
        seen.update(level)
    return []


class PathResolver:
    def __init__(self, schema: Schema | None, report: Report) -> None:
        self.schema = schema
        self.report = report
        self.prover = ExampleFinder(schema or Schema({}))
        self.document = PathNode(Name(""), [], None, is_lenient=schema is None)
        self.start: ResolvedPath = (ResolvedStep(self.document),)

    def follow(
        self,
        trails: Sequence[ResolvedPath],
        node: Node,
        place: Place | None,
        undeclared: bool,
    ) -> list[ResolvedPath]:
        """Where the alternatives lead; nowhere, if one of them is in error."""
        found = [self.walk(trails, path, place, undeclared) for path in node]
        return list(dict.fromkeys(sum(found, []))) if all(found) else []

    def walk(
        self,
        trails: Sequence[ResolvedPath],
        path: Path,
        place: Place | None,
        undeclared: bool,
    ) -> list[ResolvedPath]:
        for step in path:
            if not trails:
                break
            declared = [t for t in trails if self.children(t[-1].mark, step.name)]
            others = [t for t in trails if t not in declared]
            if not (undeclared or step.name.local == "*"):
                others = [t for t in others if self.admits_any(t[-1].mark)]
                if not (declared or others) and self.forgive(trails, step.name, place):
                    others = list(trails)
            trails = [self.hop(t, step, place, undeclared) for t in declared + others]
        return list(trails)

    def children(self, parent: PathNode, test: Name) -> list[Child]:
        if parent is self.document:
            roots = self.schema.roots.items() if self.schema else ()
            found = [
                Child(e, False, False, False) for name, e in roots if test.matches(name)
            ]
            return found if test.local == "*" else found[:1]
        found = test.children_of(types_of(parent.elements))
        names = [child.element.name for child in found]
        if untied(test, names) == {""}:
            return [
                child
                for child in found
                if not namespace_of(child.element.name)
                or local_name(child.element.name) != test.local
            ]
        return found

    def admits_any(self, mark: PathNode) -> bool:
        types = types_of(mark.elements)
        return mark.is_lenient or any(t.untyped or t.wildcards for t in types)

    def forgive(
        self, trails: Sequence[ResolvedPath], test: Name, place: Place | None
    ) -> bool:
        """Report a step that the schema lacks. True if it may be taken all the same."""
        if trails[0][-1].mark is self.document and self.schema:
            hint = suggest(test.local, map(local_name, self.schema.roots))
            return self.missing("a root element", test, [], place, hint)
        types = types_at(trails)
        names = [name for type_ in types for name in type_.children]
        if test.attributes_of(types):
            hint = f'it is an attribute: use ATTR="{test.local}"'
        else:
            deeper = [p for p in paths_down_to(test, elements_at(trails)) if "/" in p]
            hint = suggest(test.local, map(local_name, names), deeper[:3])
        return self.missing("an element", test, trails, place, hint)

    def missing(
        self,
        kind: str,
        test: Name,
        trails: Sequence[ResolvedPath],
        place: Place | None,
        hint: str,
    ) -> bool:
        is_inferred = bool(self.schema and self.schema.inferred)
        where = f" of {shown(trails[0])}" if trails else ""
        name = qualified(test.namespace or "", test.local)
        homes = (element.place for element in elements_at(trails))
        self.report.add(
            Diagnostic(
                "warning" if is_inferred else "error",
                "unknown-path",
                f"{name} is not {kind}{where} in the {'samples' if is_inferred else 'schema'}",
                place,
                hint,
                next(homes, None),
            )
        )
        return is_inferred

    def hop(
        self, trail: ResolvedPath, step: Step, place: Place | None, undeclared: bool
    ) -> ResolvedPath:
        above = trail[-1]
        if above.height > 1 and any(
            isinstance(test, int) or test.target.path for test in step.predicates
        ):
            self.report.error(
                "predicate-above-records",
                f"{step.name.local} holds all the records of unit 3, so a predicate"
                " on it can test only its attributes",
                place,
                "move the predicate to a later step",
            )
        key = step.name, undeclared and step.name.local == "*"
        if key not in above.mark.edges:
            above.mark.edges[key] = self.new_mark(above.mark, *key, place)
        mark = above.mark.edges[key]
        is_several = step.name.local == "*" or len({e.name for e in mark.elements}) > 1
        repeats = mark.repeats and (
            not above.height or (above.height == 1 and is_several)
        )
        repeats = repeats and not any(isinstance(test, int) for test in step.predicates)
        height = max(0, above.height - 1)
        unit = above.unit if height else ""
        return *trail, ResolvedStep(mark, step.predicates, repeats, unit, height, place)

    def new_mark(
        self, parent: PathNode, test: Name, undeclared_only: bool, place: Place | None
    ) -> PathNode:
        children = [] if undeclared_only else self.children(parent, test)
        elements = list(dict.fromkeys(child.element for child in children))
        if len(spaces := untied(test, [element.name for element in elements])) > 1:
            self.tie(test, spaces, place)
        wildcards = [w for type_ in types_of(parent.elements) for w in type_.wildcards]
        repeats = any(child.repeats for child in children)
        if test.local == "*" or not children:
            repeats |= len(wildcards) > 1 or any(w.most != 1 for w in wildcards)
        if test.local == "*" and parent is not self.document:
            names = {child.head or child.element.name for child in children}
            repeats |= len(names) > 1 or not (children or wildcards)
        elif wildcards and not children and self.schema:
            roots = self.schema.roots.items()
            elements = [element for name, element in roots if test.matches(name)][:1]
        for type_ in (element.type for element in elements):
            if type_.defect and test.local != "*":
                self.report.error("schema-defect", type_.defect, place, "", type_.place)
        is_lenient = not elements or (test.local == "*" and self.admits_any(parent))
        return PathNode(test, elements, place, repeats, is_lenient, undeclared_only)

    def tie(self, test: Name, spaces: set[str], place: Place | None) -> None:
        self.report.error(
            "ambiguous-name",
            f"{test.local} is in several namespaces here: {', '.join(sorted(spaces))}",
            place,
            f'add xmlns:p="{min(spaces)}" to the descriptor and write p:{test.local}',
        )

    def attributes(
        self,
        trails: Sequence[ResolvedPath],
        test: Name,
        place: Place | None,
        undeclared: bool,
    ) -> list[Attribute] | None:
        """The declarations of an attribute, or None if it is in error."""
        types = types_at(trails)
        found = test.attributes_of(types)
        spaces = untied(test, [attribute.name for attribute in found])
        if len(spaces) > 1:
            self.tie(test, spaces, place)
        found = [each for each in found if namespace_of(each.name) in spaces]
        is_open = any(type_.untyped or type_.any_attribute for type_ in types)
        if found or undeclared or is_open or any(m.is_lenient for m in ends(trails)):
            return found
        if any(test.matches(name) for type_ in types for name in type_.children):
            hint = f'it is an element: use NODE="{test.local}"'
        else:
            names = (name for type_ in types for name in type_.attributes)
            hint = suggest(test.local, map(local_name, names))
        return [] if self.missing("an attribute", test, trails, place, hint) else None
