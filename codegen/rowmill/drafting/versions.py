"""Samples whose roots differ only in their namespace are versions of one input."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ..runtime.names import local_name
from ..schema.model import Element, Schema
from ..schema.versions import united
from .graphs import postorder
from .inference import infer
from .samples import Sample, SampledPath
from .spellings import Spellings


def infer_versions(sample: Sample) -> Schema:
    """The second root with some local name belongs to the second version, and so on."""
    counts = Counter[str]()
    roots: dict[int, dict[str, SampledPath]] = {}
    for name, seen in sample.roots.items():
        roots.setdefault(counts[local_name(name)], {})[name] = seen
        counts[local_name(name)] += 1
    if len(roots) < 2:
        return infer(sample)
    _pool_values(sample.roots.values())
    versions = [infer(replace(sample, roots=own)) for own in roots.values()]
    for number, version in enumerate(versions):
        for element in postorder(version.roots.values(), _children_of)[0]:
            element.version = number
    return united(versions)


def _children_of(element: Element) -> list[Element]:
    return [child.element for child in element.type.children.values()]


def _pool_values(roots: Iterable[SampledPath]) -> None:
    """Give each path the values of all versions there, so that one type suits them all."""
    waiting = _namesakes(roots)
    for paths in waiting:  # grows as it goes
        texts = _merged(path.text for path in paths)
        for path in paths:
            path.text = texts
        for name in {name for path in paths for name in path.attributes}:
            attributes = [p.attributes[name] for p in paths if name in p.attributes]
            values = _merged(attribute.values for attribute in attributes)
            for attribute in attributes:
                attribute.values = values
        waiting += _namesakes(c for path in paths for c in path.children.values())


def _merged(parts: Iterable[Spellings]) -> Spellings:
    """What is pooled already counts once."""
    merged = Spellings()
    for part in {id(part): part for part in parts}.values():
        merged.merge(part)
    return merged


def _namesakes(paths: Iterable[SampledPath]) -> list[list[SampledPath]]:
    found: dict[str, list[SampledPath]] = {}
    for path in paths:
        found.setdefault(local_name(path.name), []).append(path)
    return [same for same in found.values() if len(same) > 1]
