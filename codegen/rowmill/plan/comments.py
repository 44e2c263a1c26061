"""A column's comment: what the schema's xs:documentation says of its value."""

from collections.abc import Iterator

from ..descriptor.model import Name
from ..schema.model import has_several_names
from .paths import ResolvedPath, elements_at, types_at
from .sources import ResolvedValue


def comment_of(value: ResolvedValue) -> str:
    """The documentation that is nearest to the value, or "". Most META columns have none."""
    texts = (text for path in value.paths for text in _documentation(path, value.what))
    return next(filter(None, texts), "")


def _documentation(path: ResolvedPath, what: object) -> Iterator[str]:
    """That of this use of an element or attribute, of its declaration, and of its type."""
    if isinstance(what, Name):
        for type_ in types_at([path]):
            for attribute in what.attributes_of([type_]):
                yield type_.part_documentation.get(f"@{attribute.name}", "")
        return
    elements = elements_at([path])
    is_content = what in ("text", "own_text", "markup", "present")
    if is_content and not has_several_names(elements):
        for parent in types_at([path[:-1]]) if path[:-1] else ():
            yield from (parent.part_documentation.get(e.name, "") for e in elements)
        yield from (element.find_documentation() for element in elements)
        yield from (element.type.find_documentation() for element in elements)
