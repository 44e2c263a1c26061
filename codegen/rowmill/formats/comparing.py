"""Whether two descriptors, of any one format, send the same values to the same columns."""

from collections.abc import Iterator

from ..descriptor.model import Descriptor, path_from, row_paths
from .text.descriptor import TextDescriptor


def changed_meaning(stored: object, new: object) -> str | None:
    """Says where a value would go to another column, or a column get another value."""
    old_places = dict(_places(stored))
    old_sources = {place: source for source, place in old_places.items()}
    for source, place in dict(_places(new)).items():
        if old_places.get(source, place) != place:
            return f"what is stored in {old_places[source]} would go to {place}"
        if old_sources.get(place, source) != source:
            return f"{place} would hold other values than it does"
    return None


def _places(descriptor: object) -> Iterator[tuple[object, str]]:
    """Where each column finds its value, and its table and name."""
    if isinstance(descriptor, TextDescriptor):
        for own in descriptor.tables:
            for each in own.columns:
                source = own.name, each.source, each.pattern
                yield source, f"{own.name or 'records'}.{each.name}"
    elif isinstance(descriptor, Descriptor):
        for path, table in row_paths(descriptor.tables, descriptor.node):
            for c in table.row.columns:
                steps = tuple(step.name.local for step in path_from(path, c.node[0]))
                yield (steps, c.attribute, c.meta), f"{table.name}.{c.name}"
