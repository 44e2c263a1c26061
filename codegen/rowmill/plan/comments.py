"""A column's comment: what the schema's xs:documentation says of its value."""

from collections.abc import Iterable, Sequence
from itertools import chain

from ..descriptor.model import Name
from ..schema.model import Element, Type, has_several_names
from .paths import ResolvedPath, elements_at, types_at
from .sources import ResolvedValue


def comment_of(value: ResolvedValue) -> str:
    """The documentation that is nearest to the value, or "". Most META columns have none."""
    texts = (_comment_at(path, value.what) for path in value.paths)
    return next(filter(None, texts), "")


def _comment_at(path: ResolvedPath, what: object) -> str:
    if isinstance(what, Name):
        types = types_at([path])
        names = [f"@{each.name}" for each in what.attributes_of(types)]
        return nearest_documentation(types, names, ())
    elements = elements_at([path])
    is_content = what in ("text", "own_text", "markup", "present")
    if not is_content or has_several_names(elements):
        return ""
    parents = types_at([path[:-1]]) if path[:-1] else ()
    return nearest_documentation(parents, [e.name for e in elements], elements)


def nearest_documentation(
    parents: Iterable[Type], names: Sequence[str], elements: Sequence[Element]
) -> str:
    """That of this use of an element or `@attribute`, its declaration, or its type."""
    texts = chain(
        (type_.part_documentation.get(name) for type_ in parents for name in names),
        (element.find_documentation() for element in elements),
        (element.type.find_documentation() for element in elements),
    )
    return next(filter(None, texts), "")
