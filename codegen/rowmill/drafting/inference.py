"""A schema from what samples hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ..runtime.names import local_name, namespace_of
from ..schema.model import Attribute, Element, Group, Particle, Schema, SimpleType, Type
from ..schema.names import XS, label_of
from .graphs import postorder
from .samples import Sample, SampledAttribute, SampledPath, is_prose
from .spellings import Context, Spellings


def infer(sample: Sample) -> Schema:
    """The schema of the samples. Each xsi:type becomes a derived type that adds nothing."""
    inference = _Inference(sample)
    roots = {name: inference.element(seen) for name, seen in sample.roots.items()}
    return Schema(roots, inferred=True)


class _Inference:
    def __init__(self, sample: Sample) -> None:
        roots, self._defaulted = sample.roots.values(), sample.tree.defaulted
        self._is_partial = not sample.complete
        self._same_type = _group_by_type(roots, set())
        # A structure must not turn into one mixed value because a namesake in it has text.
        unrolled = {
            path.name
            for path, same_type in self._same_type.items()
            if path is same_type[0]
            and not path.has_text
            and any(p.has_text and (p.texts or is_prose([p])) for p in same_type)
        }
        if unrolled:
            self._same_type = _group_by_type(roots, unrolled)
        self._elements: dict[tuple[str, SampledPath], Element] = {}
        self._types: dict[SampledPath, Type] = {}

    def element(self, seen: SampledPath) -> Element:
        same_type = self._same_type[seen]
        key = seen.name, same_type[0]
        if key not in self._elements:
            find_type = partial(self._type, same_type)
            nillable = any(path.nils for path in same_type)
            self._elements[key] = Element(seen.name, find_type, nillable)
        return self._elements[key]

    def _type(self, same_type: list[SampledPath]) -> Type:
        if same_type[0] not in self._types:
            model = Type(attributes=self._attributes(same_type))
            if any(path.children for path in same_type):
                model.content = self._content(same_type)
                model.mixed = any(path.has_text for path in same_type)
                model.has_stray_text = model.mixed and not is_prose(same_type)
            elif any(path.texts or path.nils for path in same_type):
                texts = (path.text for path in same_type)
                model.text = self._simple(same_type[0].name, texts)
            names = sorted({name for path in same_type for name in path.xsi_types})
            derived = tuple(replace(model, label=label_of(n), name=n) for n in names)
            model.find_derived = lambda: derived
            self._types[same_type[0]] = model
        return self._types[same_type[0]]

    def _content(self, same_type: list[SampledPath]) -> Particle:
        children: dict[str, list[SampledPath]] = {}
        for path in same_type:
            for name, child in path.children.items():
                children.setdefault(name, []).append(child)
        filled = sum(path.count - path.nils for path in same_type)
        particles = {
            name: Particle(
                self.element(paths[0]),
                least=int(sum(path.parents for path in paths) >= filled),
                most=None if any(path.repeats for path in paths) else 1,
            )
            for name, paths in children.items()
        }
        follows = {
            name: {before for path in paths for before in path.follows}
            for name, paths in children.items()
        }
        for key, values in _pairs(children, follows).items():
            follows[key] |= values
            particles |= {name: replace(particles[name], most=None) for name in values}
        runs = _runs(follows)
        if len(runs) < len(particles) and all(p.most == 1 for p in particles.values()):
            return Particle(Group("all", tuple(particles.values())))
        parts = []
        for run in runs:
            interleaved = any(p.interleaves for name in run for p in children[name])
            parts.append(_any_order([particles[name] for name in run], interleaved))
        return Particle(Group("sequence", tuple(parts)))

    def _attributes(self, same_type: list[SampledPath]) -> dict[str, Attribute]:
        uses: dict[str, list[SampledAttribute]] = {}
        for path in same_type:
            for name, attribute in path.attributes.items():
                uses.setdefault(name, []).append(attribute)
        count = sum(path.count for path in same_type)
        elements = {local_name(path.name) for path in same_type}
        attributes = {}
        for name, own in uses.items():
            has_default = any(
                (e, local_name(name)) in self._defaulted for e in elements
            )
            required = sum(each.count for each in own) == count and not has_default
            simple = self._simple(name, (each.values for each in own))
            attributes[name] = Attribute(name, simple, required=required)
        return attributes

    def _simple(self, name: str, parts: Iterable[Spellings]) -> SimpleType:
        spellings = Spellings()
        for part in parts:
            spellings.merge(part)
        return spellings.simple(Context(name, self._is_partial))


def _pairs(
    children: dict[str, list[SampledPath]], follows: dict[str, set[str]]
) -> dict[str, set[str]]:
    """Names that alternate with values of several names, as in a property list.

    Even a value that stands once needs its position then, to be paired with its key.
    """
    after: dict[str, set[str]] = {}
    for name, before in follows.items():
        if len(before) == 1:
            after.setdefault(min(before), set()).add(name)
    return {
        key: values
        for key, values in after.items()
        if len(values) > 1
        and follows[key] <= values
        and any(path.repeats for path in children[key])
        and not any(path.doubles for path in children[key])
    }


def _any_order(particles: list[Particle], interleaved: bool) -> Particle:
    """A particle for these in any order, in which a single element stays single."""
    repeated = [particle for particle in particles if particle.most is None]
    if interleaved and len(repeated) > 1:
        choice = Group("choice", tuple(Particle(part.term) for part in repeated))
        particles = [
            Particle(choice, 0, None) if part is repeated[0] else part
            for part in particles
            if part is repeated[0] or part.most == 1
        ]
    if len(particles) == 1:
        return particles[0]
    return Particle(Group("all", tuple(particles)))


def _runs(follows: dict[str, set[str]]) -> list[list[str]]:
    """Cuts names into runs that always come in this order; inside one, any order."""
    first_seen = {name: index for index, name in enumerate(follows)}
    in_order = partial(sorted, key=first_seen.__getitem__)
    names, _ = postorder(follows, lambda name: in_order(follows[name]))
    place = {name: index for index, name in enumerate(names)}
    runs: list[list[str]] = []
    end = -1
    for name, index in place.items():
        if index > end:
            runs.append([])
        runs[-1].append(name)
        end = max(end, index, *(place[before] for before in follows[name]))
    return list(map(in_order, runs))


def _group_by_type(
    roots: Iterable[SampledPath], unrolled: set[str]
) -> dict[SampledPath, list[SampledPath]]:
    """For each path, all the paths that share its type, in document order."""
    paths = list(_paths(roots))
    leaders = {path: path for path, _ in paths}
    children = {path: dict(path.children) for path in leaders}

    def leader(path: SampledPath) -> SampledPath:
        while leaders[path] is not path:
            leaders[path] = leaders[leaders[path]]
            path = leaders[path]
        return path

    alike = [
        (outer, path)
        for path, outer in paths
        if outer and path.name not in unrolled
        if path.children or (path.attributes and not path.has_text)
    ]
    first_of_type: dict[str, SampledPath] = {}
    for path in leaders:
        alike += [
            (first_of_type.setdefault(name, path), path)
            for name in sorted(path.xsi_types)
            if namespace_of(name) != XS
        ]
    for pair in alike:  # grows as it goes: the children of like paths are alike too
        kept, merged = map(leader, pair)
        if kept is not merged:
            leaders[merged] = kept
            for name, child in children.pop(merged).items():
                alike.append((children[kept].setdefault(name, child), child))

    groups: dict[SampledPath, list[SampledPath]] = {}
    for path in leaders:
        groups.setdefault(leader(path), []).append(path)
    return {path: group for group in groups.values() for path in group}


def _paths(
    roots: Iterable[SampledPath],
) -> Iterator[tuple[SampledPath, SampledPath | None]]:
    """Every path, with its outermost ancestor of the same name."""
    outermost: dict[str, SampledPath] = {}
    stack: list[tuple[SampledPath | None, Iterator[SampledPath]]]
    stack = [(None, iter(roots))]
    while stack:
        parent, siblings = stack[-1]
        if path := next(siblings, None):
            yield path, outermost.get(path.name)
            outermost.setdefault(path.name, path)
            stack.append((path, iter(path.children.values())))
        else:
            stack.pop()
            if parent and outermost[parent.name] is parent:
                del outermost[parent.name]
