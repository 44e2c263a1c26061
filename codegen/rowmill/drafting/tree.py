"""What stands below an element, by schema and samples, with recursion tied into loops."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..descriptor.model import Name, Path
from ..runtime.names import local_name
from ..schema.model import Element, Type, types_of
from ..schema.names import by_local_name
from .children import ChildGroup, ChildIndex, labels_of
from .samples import Seen

DEEPEST = 64  # steps without recursion; what is deeper is taken whole, as xml
COLUMN_BUDGET = 4000  # past this, structures that stand in several places share a table
SHARING_SIZES = (400, 200, 100, 50, 25, 12, 0)  # in columns: the largest go first


@dataclass(eq=False)
class DraftNode:
    """The elements at one path, and at every path that is sent there by REF."""

    name: str
    elements: tuple[Element, ...]  # none if the schema does not declare it
    types: tuple[Type, ...]
    parent: DraftNode | None = None
    claims: tuple[Path, ...] = ()  # from here to the rows of other tables
    single_levels: int = 0  # below it, where a numbered unit rules out repeats
    depth: int = 0
    is_mixed: bool = False
    is_cut: bool = False  # too deep, or a loop that no REF can close: it is xml
    identity: Hashable = None  # sites with the same one can be one table
    kin: list[ChildGroup] = field(default_factory=list)
    seen: list[Seen] = field(default_factory=list)
    branches: dict[str, Branch] = field(default_factory=dict)
    referrers: list[Branch] = field(default_factory=list)
    hoisted: list[DraftNode] = field(default_factory=list)  # of a root: see Start

    @property
    def local(self) -> str:
        return local_name(self.name)

    @property
    def has_members(self) -> bool:
        return len({element.name for element in self.elements}) > 1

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
        """Every name that a step from here could mean, by its local part."""
        names = [name for seen in self.seen for name in seen.children]
        for type_ in types_of(self.elements):
            for child in type_.children.values():
                names += labels_of(child.element)
        return by_local_name(dict.fromkeys(names))

    def lineage(self) -> Iterator[DraftNode]:
        """Itself, then its ancestors."""
        site: DraftNode | None = self
        while site:
            yield site
            site = site.parent


@dataclass(eq=False)
class Branch:
    name: str
    origin: DraftNode
    site: DraftNode
    kin: ChildGroup | None  # None if the schema does not declare it
    is_reference: bool
    seen: list[Seen] = field(default_factory=list)

    @property
    def is_first(self) -> bool:
        """Whether its site was made for it."""
        return self.site.parent is self.origin and self.site.name == self.name

    @property
    def interleaves(self) -> bool:
        if self.origin.single_levels:
            return False
        if self.kin:
            return any(child.interleaves for child in self.kin.children)
        return any(seen.interleaves for seen in self.seen)

    @property
    def repeats(self) -> bool:
        """By the schema."""
        if self.kin is None or not self.kin.repeats:
            return False
        levels = self.origin.single_levels
        return not levels or (levels == 1 and len(self.kin.members) > 1)

    @property
    def is_seen_twice(self) -> bool:
        members = self.kin.members if self.kin else frozenset()
        return not self.origin.single_levels and any(
            seen.repeats or seen.follows & members for seen in self.seen
        )


@dataclass(frozen=True)
class Start:
    """A row element."""

    name: str
    elements: tuple[Element, ...]
    seen: Sequence[Seen]
    claims: tuple[Path, ...] = ()
    unit: int | None = None
    may_recur: bool = True  # its table can take rows by REF
    may_refer: bool = True  # the tables below it can use REF
    hoisted: Name | None = None  # every way to such an element is a REF


def outline(start: Start, families: ChildIndex, is_pruned: bool) -> DraftNode:
    """Pruned, it has the paths of the samples; otherwise those of the schema."""
    if is_pruned or not start.elements:
        return _Outliner(start, families, set()).of_samples()
    shared = _worth_sharing(_Outliner(start, families, None).of_schema())
    root = _Outliner(start, families, shared).of_schema()
    _spread(root, start.seen, None)
    return root


class _Outliner:
    def __init__(
        self, start: Start, families: ChildIndex, shared: set[Hashable] | None
    ) -> None:
        """`shared` has the identities that get one site wherever they stand; None is all."""
        self.families = families
        self.shared = shared
        self.start = start
        self.homes: dict[Hashable, DraftNode] = {}
        self.hoisted: dict[Hashable, DraftNode] = {}

    def of_samples(self) -> DraftNode:
        root = self.root()
        _spread(root, self.start.seen, self)
        root.hoisted = list(self.hoisted.values())
        return root

    def of_schema(self) -> DraftNode:
        """Breadth first, so that a shared table is defined as near the top as can be."""
        root = self.root()
        waiting = deque([root])
        while waiting:
            site = waiting.popleft()
            for kin in () if site.is_whole else site.kin:
                branch = self.branch(site, kin.name, kin)
                if branch and branch.is_first:
                    waiting.append(branch.site)
        root.hoisted = list(self.hoisted.values())
        return root

    def site(self, name: str, elements: tuple[Element, ...]) -> DraftNode:
        types = self.families.types(elements)
        return DraftNode(
            name, elements, types, is_mixed=self.families.is_mixed(elements)
        )

    def root(self) -> DraftNode:
        start = self.start
        site = self.site(start.name, start.elements)
        site.claims = start.claims
        site.single_levels = (start.unit or 1) - 1
        if start.may_recur and not start.unit:
            site.identity = _identity(site)
        return self.settle(site)

    def settle(self, site: DraftNode) -> DraftNode:
        apart = [claim[0].name for claim in site.claims]
        apart += filter(None, [self.start.hoisted])
        site.kin = self.families.kin(site.elements, apart)
        if site.identity and (self.shared is None or site.identity in self.shared):
            self.homes[site.identity] = site
        return site

    def branch(
        self, origin: DraftNode, name: str, kin: ChildGroup | None
    ) -> Branch | None:
        """None if another table claims it. One that picks by predicate leaves the rest."""

        def takes(test: Name) -> bool:
            return all(kin.taken_by(test)) if kin else test.matches(name)

        claims = tuple(
            claim[1:]
            for claim in origin.claims
            if not claim[0].predicates and takes(claim[0].name)
        )
        if () in claims:
            return None
        site = self.site(name, kin.elements if kin else ())
        site.parent, site.claims = origin, claims
        site.single_levels = max(0, origin.single_levels - 1)
        site.depth = origin.depth + 1
        site.is_cut = site.depth >= DEEPEST
        home = None
        if self.start.hoisted and self.start.hoisted.matches(name):
            types = frozenset(element.type for element in site.elements)
            home = self.hoisted.setdefault((name, types), self.settle(site))
        elif not (claims or site.single_levels) and (identity := _identity(site)):
            site.identity = identity
            alike = (above for above in origin.lineage() if above.identity == identity)
            home = self.homes.get(identity) or next(alike, None)
        if home and not (self.start.may_refer or self.shared is None):
            home, site.identity, site.is_cut = None, None, True
        branch = Branch(name, origin, home or self.settle(site), kin, home is not None)
        origin.branches[name] = branch
        if home:
            home.referrers.append(branch)
        return branch


def _identity(site: DraftNode) -> Hashable:
    if not site.elements:
        return site.name
    if site.is_whole or not any(type_.children for type_ in site.types):
        return None
    return frozenset(element.type for element in site.elements), site.has_members


def _spread(
    root: DraftNode, seen_roots: Sequence[Seen], grower: _Outliner | None
) -> None:
    """Hand each sampled path to its site; with a grower, make the sites that are missing."""
    waiting = deque((root, seen) for seen in seen_roots)
    while waiting:
        site, seen = waiting.popleft()
        site.seen.append(seen)
        if site.is_whole or not seen.children:
            continue
        declared = {member: kin for kin in site.kin for member in kin.members}
        for child in seen.children.values():
            kin = declared.get(child.name)
            name = kin.name if kin else child.name
            branch = site.branches.get(name)
            if grower and not branch and (kin or not site.has_wildcard):
                branch = grower.branch(site, name, kin)
            if branch:
                branch.seen.append(child)
                waiting.append((branch.site, child))


def _worth_sharing(root: DraftNode) -> set[Hashable]:
    """From an outline that shares everything, the least that keeps a draft in hand."""
    order, recursive = _inner_first(root)
    for least in (None, *SHARING_SIZES):
        shared = set(recursive)
        sizes: dict[DraftNode, int] = {}
        for site in order:
            inner = (branch.site for branch in site.branches.values())
            attributes = {name for type_ in site.types for name in type_.attributes}
            own = len(attributes) + (not site.branches)
            sizes[site] = own + sum(1 if s in shared else sizes[s] for s in inner)
            if least is not None and site.referrers and sizes[site] >= least:
                shared.add(site)
        if sum(sizes[site] for site in shared | {root}) <= COLUMN_BUDGET:
            break
    return {site.identity for site in shared}


def _inner_first(root: DraftNode) -> tuple[list[DraftNode], set[DraftNode]]:
    """The sites in depth-first postorder, and those at which a loop closes."""
    done: dict[DraftNode, None] = {}
    recursive = set()
    open_ = {root: iter(root.branches.values())}
    while open_:
        site = next(reversed(open_))
        branch = next(open_[site], None)
        if branch is None:
            done[open_.popitem()[0]] = None
        elif branch.site in open_:
            recursive.add(branch.site)
        elif branch.site not in done:
            open_[branch.site] = iter(branch.site.branches.values())
    return list(done), recursive
