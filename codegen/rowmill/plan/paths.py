"""Resolves the descriptor's paths against the schema."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..content.counterexamples.finder import ExampleFinder
from ..descriptor.model import Equals, Name, Node, Path, Step
from ..descriptor.paths import PathWriter
from ..diagnostics import Diagnostic, Place, Report, suggest
from ..runtime.names import local_name, namespace_of, qualified
from ..schema.model import (
    Attribute,
    Child,
    Element,
    Schema,
    Type,
    by_version,
    has_several_names,
    types_of,
)
from .path_tree import PathNode


@dataclass(frozen=True)
class ResolvedStep:
    """One step of a path, bound to its node of the path tree.

    `repeats` says whether one parent can have several elements that the step takes. In
    `orders`, the step `tag` repeats; `tag[1]` has the same node, and does not.
    """

    node: PathNode
    predicates: tuple[int | Equals, ...] = ()
    repeats: bool = False
    # For a step above the records of unit 2 or 3: the raw table of those records,
    # and how many levels above them the step is.
    unit: str = ""
    height: int = 0
    place: Place | None = field(default=None, compare=False)  # where it is written


# It starts at the document, or at the row of a table that REF shares.
ResolvedPath = tuple[ResolvedStep, ...]
Paths = Sequence[ResolvedPath]


def shown(path: ResolvedPath) -> str:
    return "/".join(step.node.test.local for step in path) or "/"


class LocalNames(PathWriter):
    """Spells paths without their prefixes, for messages."""

    def name(self, name: Name) -> str:
        return name.local


def shown_with_predicates(path: ResolvedPath) -> str:
    steps = tuple(Step(step.node.test, step.predicates) for step in path)
    return LocalNames().node((steps,))


def elements_at(paths: Paths) -> list[Element]:
    return list(dict.fromkeys(e for path in paths for e in path[-1].node.elements))


def types_at(paths: Paths) -> list[Type]:
    return types_of(elements_at(paths))


def end_nodes(paths: Paths) -> list[PathNode]:
    return list(dict.fromkeys(path[-1].node for path in paths))


def namespaces_meant(test: Name, names: Iterable[str]) -> set[str]:
    """Return the namespaces that a bare name could mean. No namespace wins a tie."""
    spaces = {namespace_of(name) for name in names if local_name(name) == test.local}
    return {""} if "" in spaces else spaces


def children_taken(test: Name, parents: Sequence[Element]) -> list[Child]:
    """Return the children that a step takes, below elements of one version."""
    found = test.children_of(types_of(parents))
    names = [child.element.name for child in found]
    if namespaces_meant(test, names) == {""}:
        namesakes = {n for n in names if local_name(n) == test.local != n}
        return [child for child in found if child.element.name not in namesakes]
    return found


def is_open(types: Iterable[Type]) -> bool:
    """Whether any of them allows children that it does not declare."""
    return any(type_.untyped or type_.wildcards for type_ in types)


def paths_down_to(test: Name, elements: Sequence[Element]) -> list[str]:
    """The shortest paths from these elements to one of that name."""
    seen, frontier = set(elements), dict.fromkeys(elements, "")
    while frontier:
        steps = [
            (child.element, path + local_name(name))
            for element, path in frontier.items()
            for type_ in element.types
            for name, child in type_.children.items()
        ]
        if found := [path for element, path in steps if test.matches(element.name)]:
            return list(dict.fromkeys(found))
        frontier = {e: f"{path}/" for e, path in steps if e not in seen}
        seen.update(frontier)
    return []


class PathResolver:
    """Follows paths through the schema, and adds their steps to the path tree.

    A step that the schema does not allow is reported, and its path then leads nowhere.
    Without a schema, every step is allowed. In `orders`, `customer/company` resolves
    from `orders/order` to one path, and `customer/compny` gets an error with a
    suggestion. Of several versions of a schema, one must allow the step.
    """

    def __init__(self, schema: Schema | None, report: Report) -> None:
        self.schema = schema
        self.versions = schema.versions if schema else ()
        self.report = report
        self.finder = ExampleFinder(schema or Schema({}))
        self.document = PathNode(Name(""), [], None, is_lenient=schema is None)
        self.start: ResolvedPath = (ResolvedStep(self.document),)

    def follow(
        self, paths: Paths, choices: Node, place: Place | None, undeclared: bool
    ) -> list[ResolvedPath]:
        """Continue the paths by each choice. The result is empty if any is in error."""
        found = [self.walk(paths, steps, place, undeclared) for steps in choices]
        return list(dict.fromkeys(sum(found, []))) if all(found) else []

    def walk(
        self, paths: Paths, steps: Path, place: Place | None, undeclared: bool
    ) -> list[ResolvedPath]:
        """Continue the paths by these steps. `undeclared` allows any name."""
        for step in steps:
            if not paths:
                break
            declared = [t for t in paths if self.children(t[-1].node, step.name)]
            others = [t for t in paths if t not in declared]
            if not (undeclared or step.name.local == "*"):
                others = [t for t in others if self.admits_any(t[-1].node)]
                if not (declared or others):
                    may_take = self.report_missing_element(paths, step.name, place)
                    others = list(paths) if may_take else []
            taken = declared + others
            paths = [self.descend(path, step, place, undeclared) for path in taken]
        return list(paths)

    def children(self, parent: PathNode, test: Name) -> list[Child]:
        """Return the declared children of a node that match a name test."""
        if parent is self.document:
            roots = test.roots_of(self.schema) if self.schema else ()
            return [Child(root, False, False, False) for root in roots]
        versions = by_version(parent.elements).values()
        return [child for own in versions for child in children_taken(test, own)]

    def admits_any(self, node: PathNode) -> bool:
        """Whether the node's elements may have children that are not declared."""
        return node.is_lenient or is_open(types_of(node.elements))

    def report_missing_element(
        self, paths: Paths, test: Name, place: Place | None
    ) -> bool:
        """Report a step that the schema lacks. Returns whether it may still be taken."""
        if paths[0][-1].node is self.document and self.schema:
            hint = suggest(test.local, map(local_name, self.schema.roots))
            return self.report_missing("a root element", test, [], place, hint)
        types = types_at(paths)
        names = [name for type_ in types for name in type_.children]
        if test.attributes_of(types):
            hint = f'it is an attribute: use ATTR="{test.local}"'
        else:
            deeper = [p for p in paths_down_to(test, elements_at(paths)) if "/" in p]
            hint = suggest(test.local, map(local_name, names), deeper[:3])
        return self.report_missing("an element", test, paths, place, hint)

    def report_missing(
        self, sought: str, test: Name, paths: Paths, place: Place | None, hint: str
    ) -> bool:
        """Report an unknown name. With samples that is only a warning: returns True."""
        is_inferred = bool(self.schema and self.schema.inferred)
        where = f" of {shown(paths[0])}" if paths else ""
        name = qualified(test.namespace or "", test.local)
        known = "samples" if is_inferred else "schema"
        message = f"{name} is not {sought}{where} in the {known}"
        severity: Literal["warning", "error"] = "warning" if is_inferred else "error"
        home = next((element.place for element in elements_at(paths)), None)
        self.report.add(
            Diagnostic(severity, "unknown-path", message, place, hint, home)
        )
        return is_inferred

    def descend(
        self, path: ResolvedPath, step: Step, place: Place | None, undeclared: bool
    ) -> ResolvedPath:
        """Add one step to a path, and its node to the tree if the node is new."""
        above = path[-1]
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
        if key not in above.node.edges:
            above.node.edges[key] = self.new_node(above.node, *key, place)
        node = above.node.edges[key]
        if len(self.versions) > 1:
            self.note_undeclared(above.node, node, undeclared)
        is_several = step.name.local == "*" or has_several_names(node.elements)
        repeats = node.repeats and (
            not above.height or (above.height == 1 and is_several)
        )
        repeats = repeats and not any(isinstance(test, int) for test in step.predicates)
        height = max(0, above.height - 1)
        unit = above.unit if height else ""
        return *path, ResolvedStep(node, step.predicates, repeats, unit, height, place)

    def new_node(
        self, parent: PathNode, test: Name, undeclared_only: bool, place: Place | None
    ) -> PathNode:
        children = [] if undeclared_only else self.children(parent, test)
        elements = list(dict.fromkeys(child.element for child in children))
        if parent is self.document:
            self.refuse_shared_roots(test, elements, place)
        repeats = any(child.repeats for child in children)
        for version, parents in (by_version(parent.elements) or {0: []}).items():
            own = [child for child in children if child.element.version == version]
            self.namespaces(test, [child.element.name for child in own], place)
            wildcards = [w for type_ in types_of(parents) for w in type_.wildcards]
            if test.local == "*" or not own:
                repeats |= len(wildcards) > 1 or any(w.most != 1 for w in wildcards)
            if test.local == "*" and parent is not self.document:
                names = {child.head or child.element.name for child in own}
                repeats |= len(names) > 1 or not (own or wildcards)
            elif wildcards and not own:
                elements += test.roots_of(self.versions[version])
        for type_ in (element.type for element in elements):
            if type_.defect and test.local != "*":
                self.report.error("schema-defect", type_.defect, place, "", type_.place)
        is_lenient = not elements or (test.local == "*" and self.admits_any(parent))
        return PathNode(test, elements, place, repeats, is_lenient, undeclared_only)

    def refuse_shared_roots(
        self, test: Name, roots: Sequence[Element], place: Place | None
    ) -> None:
        """Only its root tells a document's version, so no two versions may have the same."""
        firsts: dict[str, Element] = {}
        for root in roots:
            first = firsts.setdefault(root.name, root)
            version = self.versions[root.version]
            # `*` also takes the elements of imported schemas, which versions may share.
            is_own = namespace_of(root.name) == namespace_of(next(iter(version.roots)))
            if first is not root and (is_own or test.local != "*"):
                files = self.versions[first.version].files[0], version.files[0]
                self.report.give_up(
                    "same-root",
                    f"{files[0]} and {files[1]} both declare the root {root.name},"
                    " so a document cannot say which of them it follows",
                    place,
                    "give only the main XSD of each version; versions with the same root"
                    " and namespace need a parser each",
                )

    def note_undeclared(
        self, parent: PathNode, node: PathNode, undeclared: bool
    ) -> None:
        """Note the versions in which a step may be taken although they do not declare it."""
        assert self.schema
        parents = by_version(parent.elements)
        for version in parent.versions - node.versions:
            may_occur = undeclared or node.test.local == "*"
            may_occur |= version in parent.undeclared_in
            may_occur |= is_open(types_of(parents.get(version, ())))
            may_occur |= parent.test.local == "*" and parent.is_lenient
            if may_occur or self.schema.inferred:
                node.undeclared_in.add(version)
            node.is_lenient |= may_occur

    def namespaces(self, test: Name, names: list[str], place: Place | None) -> set[str]:
        """Return those that a name could mean. More than one is an error."""
        if len(spaces := namespaces_meant(test, names)) > 1:
            listed, own = ", ".join(sorted(spaces)), test.local
            message = f"{own} is in several namespaces here: {listed}"
            hint = f'add xmlns:p="{min(spaces)}" to the descriptor and write p:{own}'
            self.report.error("ambiguous-name", message, place, hint)
        return spaces

    def check_defaults(self, path: ResolvedPath, place: Place | None) -> None:
        """A state goes by an element's name, so it knows only the first of its defaults."""
        parents = types_at([path[:-1]]) if path[:-1] else ()
        for type_ in (each for each in parents if each.redeclared):
            for element in path[-1].node.elements:
                ways = type_.redeclared.get(element.name, ())
                if len({default for _, default in ways}) > 1:
                    message = (
                        f"{shown(path)} is declared with several defaults, and an empty"
                        " one is always read by the first declaration"
                    )
                    hint = "give all its declarations the same default"
                    self.report.warn("ambiguous-default", message, place, hint)

    def attributes(
        self, paths: Paths, test: Name, place: Place | None, undeclared: bool
    ) -> list[Attribute] | None:
        """The declarations of an attribute, or None if it is in error."""
        types = types_at(paths)
        found: list[Attribute] = []
        for elements in by_version(elements_at(paths)).values():
            own = test.attributes_of(types_of(elements))
            spaces = self.namespaces(test, [attribute.name for attribute in own], place)
            found += (each for each in own if namespace_of(each.name) in spaces)
        takes_any = any(type_.untyped or type_.any_attribute for type_ in types)
        takes_any |= any(node.is_lenient for node in end_nodes(paths))
        if found or undeclared or takes_any:
            return found
        if any(test.matches(name) for type_ in types for name in type_.children):
            hint = f'it is an element: use NODE="{test.local}"'
        else:
            names = (name for type_ in types for name in type_.attributes)
            hint = suggest(test.local, map(local_name, names))
        is_warning = self.report_missing("an attribute", test, paths, place, hint)
        return [] if is_warning else None
