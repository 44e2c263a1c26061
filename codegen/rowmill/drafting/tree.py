"""The draft tree: what can stand below an element, by the schema and the samples.

Where an element recurs, its branch leads back to an earlier node, so the tree is finite.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..descriptor.model import Name, Path
from ..runtime.names import local_name
from ..schema.model import Element, Type, by_version, has_several_names, types_of
from ..schema.names import by_local_name
from .children import ChildGroup, ChildIndex, labels_of
from .graphs import postorder
from .samples import SampledPath

DEEPEST = 64  # steps without recursion; what is deeper is taken whole, as xml
COLUMN_BUDGET = 4000  # past this, structures that stand in several places share a table
SHARING_SIZES = (400, 200, 100, 50, 25, 12, 0)  # in columns: the largest go first


@dataclass(eq=False)
class DraftNode:
    """The elements at one path, and at every path that is sent there by REF.

    A node that has `referrers` always becomes a table. In `orders`, the node of `order`
    has a branch to `customer`, and one to `line`, which repeats.
    """

    name: str
    elements: tuple[Element, ...]  # none if the schema does not declare it
    types: tuple[Type, ...]
    is_mixed: bool
    parent: DraftNode | None = None
    claims: tuple[Path, ...] = ()  # from here to the rows of other tables
    single_levels: int = 0  # below it, where a numbered unit rules out repeats
    depth: int = 0
    is_cut: bool = False  # too deep, or a loop that no REF can close: it is xml
    identity: Hashable = None  # nodes with the same one can be one table
    child_groups: list[ChildGroup] = field(default_factory=list)
    seen: list[SampledPath] = field(default_factory=list)
    branches: dict[str, Branch] = field(default_factory=dict)
    referrers: list[Branch] = field(default_factory=list)
    # Of a root: the nodes of `TreeStart.hoisted`, by their name and types.
    hoisted: dict[Hashable, DraftNode] = field(default_factory=dict)

    @property
    def local(self) -> str:
        return local_name(self.name)

    @property
    def has_members(self) -> bool:
        return has_several_names(self.elements)

    @property
    def has_wildcard(self) -> bool:
        return any(type_.wildcards for type_ in self.types)

    @property
    def is_whole(self) -> bool:
        """Whether its content is one value rather than a structure."""
        is_untyped = any(type_.untyped for type_ in self.types)
        return self.is_cut or self.is_mixed or is_untyped

    @cached_property
    def namesakes(self) -> dict[str, list[str]]:
        """The names that a step from here must tell apart, by their local part.

        Those that only different versions declare need not be told apart.
        """
        versions = [
            {
                n
                for t in types_of(own)
                for c in t.children.values()
                for n in labels_of(c.element)
            }
            for own in by_version(self.elements).values()
        ]
        declared = set[str]().union(*versions)
        others = {name for seen in self.seen for name in seen.children} - declared
        every = by_local_name(declared | others)
        return {
            local: every[local]
            for names in versions or [set()]
            for local, same in by_local_name(names | others).items()
            if len(same) > 1
        }

    def lineage(self) -> Iterator[DraftNode]:
        """Itself, then its ancestors."""
        node: DraftNode | None = self
        while node:
            yield node
            node = node.parent


@dataclass(eq=False)
class Branch:
    """A step from the node `origin` down to `node`."""

    name: str
    origin: DraftNode
    node: DraftNode
    group: ChildGroup | None  # None if the schema does not declare it
    is_reference: bool
    seen: list[SampledPath] = field(default_factory=list)

    @property
    def is_first(self) -> bool:
        """Whether its node was made for it, and not reached again by recursion or sharing."""
        return self.node.parent is self.origin and self.node.name == self.name

    @property
    def interleaves(self) -> bool:
        if self.origin.single_levels:
            return False
        if self.group:
            return any(child.interleaves for child in self.group.children)
        return any(seen.interleaves for seen in self.seen)

    @property
    def repeats(self) -> bool:
        """Whether the schema lets it repeat."""
        if self.group is None or not self.group.repeats:
            return False
        levels = self.origin.single_levels
        return not levels or (levels == 1 and has_several_names(self.group.elements))

    @property
    def is_seen_twice(self) -> bool:
        members = self.group.members if self.group else frozenset()
        return not self.origin.single_levels and any(
            seen.repeats or seen.follows & members for seen in self.seen
        )


@dataclass(frozen=True)
class TreeStart:
    """The row element at which a draft tree starts, and what the tree may do below it."""

    name: str
    elements: tuple[Element, ...]
    seen: Sequence[SampledPath]
    claims: tuple[Path, ...] = ()  # to the rows of other tables, which are left out
    unit: int | None = None
    may_recur: bool = True  # its table can take rows by REF
    may_refer: bool = True  # the tables below it can use REF
    hoisted: Name | None = None  # every way to such an element is a REF


def draft_tree(start: TreeStart, child_index: ChildIndex, is_pruned: bool) -> DraftNode:
    """The root node. A pruned tree has only the samples' paths; any other, the schema's."""
    if is_pruned or not start.elements:
        builder = _TreeBuilder(start, child_index, set())
        _attach_samples(builder.root, start.seen, builder)
        return builder.root
    shared = _identities_to_share(_TreeBuilder(start, child_index, None).of_schema())
    root = _TreeBuilder(start, child_index, shared).of_schema()
    _attach_samples(root, start.seen, None)
    return root


class _TreeBuilder:
    def __init__(
        self, start: TreeStart, child_index: ChildIndex, shared: set[Hashable] | None
    ) -> None:
        """`shared` has the identities that get one node wherever they stand; None is all."""
        self.child_index = child_index
        self.shared = shared
        self.start = start
        self.shared_nodes: dict[Hashable, DraftNode] = {}
        self.root = root = self.node(start.name, start.elements)
        root.claims = start.claims
        root.single_levels = (start.unit or 1) - 1
        if start.may_recur and not start.unit:
            root.identity = _identity(root)
        self.register(root)

    def of_schema(self) -> DraftNode:
        """Breadth first, so that a shared table is defined as near the top as can be."""
        waiting = [self.root]
        for node in waiting:  # grows as it goes
            for group in () if node.is_whole else node.child_groups:
                branch = self.branch(node, group.name, group)
                if branch and branch.is_first:
                    waiting.append(branch.node)
        return self.root

    def node(self, name: str, elements: tuple[Element, ...]) -> DraftNode:
        index = self.child_index
        return DraftNode(
            name, elements, index.types(elements), index.is_mixed(elements)
        )

    def register(self, node: DraftNode) -> DraftNode:
        apart = [claim[0].name for claim in node.claims]
        apart += filter(None, [self.start.hoisted])
        node.child_groups = self.child_index.groups(node.elements, apart)
        if node.identity and (self.shared is None or node.identity in self.shared):
            self.shared_nodes[node.identity] = node
        return node

    def branch(
        self, origin: DraftNode, name: str, group: ChildGroup | None
    ) -> Branch | None:
        """Adds a branch, unless a listed table takes all of its elements.

        A table that picks by a predicate leaves the other elements to this one.
        """

        def takes(test: Name) -> bool:
            return all(group.taken_by(test)) if group else test.matches(name)

        claims = tuple(
            claim[1:]
            for claim in origin.claims
            if not claim[0].predicates and takes(claim[0].name)
        )
        if () in claims:
            return None
        node = self.node(name, group.elements if group else ())
        node.parent, node.claims = origin, claims
        node.single_levels = max(0, origin.single_levels - 1)
        node.depth = origin.depth + 1
        node.is_cut = node.depth >= DEEPEST
        existing = None
        if self.start.hoisted and self.start.hoisted.matches(name):
            types = frozenset(element.type for element in node.elements)
            existing = self.root.hoisted.setdefault((name, types), self.register(node))
        elif not (claims or node.single_levels) and (identity := _identity(node)):
            node.identity = identity
            alike = (above for above in origin.lineage() if above.identity == identity)
            existing = self.shared_nodes.get(identity) or next(alike, None)
        if existing and not (self.start.may_refer or self.shared is None):
            existing, node.identity, node.is_cut = None, None, True
        node = existing or self.register(node)
        origin.branches[name] = branch = Branch(
            name, origin, node, group, bool(existing)
        )
        if existing:
            existing.referrers.append(branch)
        return branch


def _identity(node: DraftNode) -> Hashable:
    if not node.elements:
        return node.name
    if node.is_whole or not any(type_.children for type_ in node.types):
        return None
    return frozenset(element.type for element in node.elements), node.has_members


def _attach_samples(
    root: DraftNode, seen_roots: Sequence[SampledPath], builder: _TreeBuilder | None
) -> None:
    """Gives each sampled path to its node. With a builder, missing nodes are made."""
    waiting = deque((root, seen) for seen in seen_roots)
    while waiting:
        node, seen = waiting.popleft()
        node.seen.append(seen)
        if node.is_whole or not seen.children:
            continue
        declared = {m: group for group in node.child_groups for m in group.members}
        for child in seen.children.values():
            group = declared.get(child.name)
            name = group.name if group else child.name
            branch = node.branches.get(name)
            if builder and not branch and (group or not node.has_wildcard):
                branch = builder.branch(node, name, group)
            if branch:
                branch.seen.append(child)
                waiting.append((branch.node, child))


def _identities_to_share(root: DraftNode) -> set[Hashable]:
    """Which nodes must share a table to keep a draft within COLUMN_BUDGET.

    `root` is of a tree in which all that can be shared is shared.
    """
    order, recursive = postorder([root], _nodes_below)
    for least in (None, *SHARING_SIZES):
        shared = set(recursive)
        sizes: dict[DraftNode, int] = {}
        for node in order:
            attributes = {name for type_ in node.types for name in type_.attributes}
            own = len(attributes) + (not node.branches)
            inner = (
                1 if each in shared else sizes[each] for each in _nodes_below(node)
            )
            sizes[node] = own + sum(inner)
            if least is not None and node.referrers and sizes[node] >= least:
                shared.add(node)
        if sum(sizes[node] for node in shared | {root}) <= COLUMN_BUDGET:
            break
    return {node.identity for node in shared}


def _nodes_below(node: DraftNode) -> list[DraftNode]:
    return [branch.node for branch in node.branches.values()]
