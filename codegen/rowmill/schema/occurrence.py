"""Counts how often each name can occur in a content model, reading each group once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from .model import Child, Element, Group, Particle, Type, Wildcard


@dataclass(frozen=True)
class _Count:
    term: Element | Wildcard
    least: int = 1
    most: int | None = 1
    interleaves: bool = False
    head: str = ""


_Counts = dict[str | Wildcard, _Count]


def children_of(content: Particle | None) -> Mapping[str, Child]:
    """Each element that the content model can have, by name, in the schema's order."""
    return {
        count.term.name: Child(
            count.term,
            optional=count.least == 0,
            repeats=count.most != 1,
            interleaves=count.interleaves,
            head=count.head,
        )
        for count in _count(content, {}).values()
        if isinstance(count.term, Element)
    }


def wildcards_of(content: Particle | None) -> tuple[Particle, ...]:
    """Wildcards that take the same namespaces count as one."""
    return tuple(
        Particle(count.term, count.least, count.most)
        for count in _count(content, {}).values()
        if isinstance(count.term, Wildcard)
    )


def fewest_children(content: Particle | None) -> int:
    """The smallest number of children that the content model allows."""

    @cache
    def fewest(particle: Particle) -> int:
        if not isinstance(group := particle.term, Group):
            return particle.least
        counts = list(map(fewest, group.particles))
        is_choice = group.kind == "choice"
        return particle.least * (min(counts, default=0) if is_choice else sum(counts))

    return fewest(content) if content else 0


def always_has(type_: Type, names: set[str]) -> bool:
    """Whether all valid content has a child with one of these names."""
    children = [type_.children[name] for name in names if name in type_.children]
    if not all(child.optional for child in children):
        return True

    @cache
    def has_one(particle: Particle) -> bool:
        term = particle.term
        if not (particle.least and isinstance(term, Group)):
            return particle.least > 0 and getattr(term, "name", None) in names
        return (all if term.kind == "choice" else any)(map(has_one, term.particles))

    # One optional name can only be made up for by another, as in a choice of the two.
    is_worth_a_search = len(children) > 1
    return bool(is_worth_a_search and type_.content and has_one(type_.content))


def _count(particle: Particle | None, groups: dict[Group, _Counts]) -> _Counts:
    """`groups` keeps those already counted, since named groups are shared."""
    if particle is None or particle.most == 0:
        return {}
    term = particle.term
    if not isinstance(term, Group):
        key = term.name if isinstance(term, Element) else term
        return {key: _Count(term, particle.least, particle.most)}
    if term not in groups:
        parts = [_count(part, groups) for part in term.particles if part.most != 0]
        groups[term] = _combine(term, parts)
    return _repeat(groups[term], particle.least, particle.most)


def _combine(group: Group, parts: list[_Counts]) -> _Counts:
    by_key: dict[str | Wildcard, list[_Count]] = {}
    for part in parts:
        for key, count in part.items():
            by_key.setdefault(key, []).append(count)

    combined: _Counts = {}
    for key, counts in by_key.items():
        leasts = [count.least for count in counts]
        mosts = [count.most for count in counts if count.most is not None]
        if group.kind == "choice":
            least = min(leasts) if len(counts) == len(parts) else 0
            most = max(mosts, default=0)
        else:
            least, most = sum(leasts), sum(mosts)
        combined[key] = _Count(
            counts[0].term,
            least,
            most if len(mosts) == len(counts) else None,
            any(count.interleaves for count in counts),
            group.head or next((count.head for count in counts if count.head), ""),
        )
    return combined


def _repeat(counts: _Counts, least: int, most: int | None) -> _Counts:
    if least == most == 1:
        return counts
    members = {
        count.head or key for key, count in counts.items() if isinstance(key, str)
    }
    interleaves = most != 1 and len(members) > 1
    return {
        key: replace(
            count,
            least=count.least * least,
            most=None if most is None or count.most is None else count.most * most,
            interleaves=count.interleaves or interleaves,
        )
        for key, count in counts.items()
    }
