"""A TEXTLOADFORMAT descriptor as text."""

from collections.abc import Iterable

from ...descriptor.paths import PathWriter
from ...descriptor.writer import DECLARATION, attributes_of, element, tag
from .descriptor import Boundary, FieldLayout, TextDescriptor, TextTable
from .settings import ROOT, TEXT_SETTINGS


def _attributes(name: str, *models: object) -> dict[str, str]:
    return attributes_of(TEXT_SETTINGS[name], PathWriter(), *models)


def spelled_rule(part: Boundary | FieldLayout) -> str:
    """Its attributes as a descriptor has them, such as `SEPARATOR="," HEADER="true"`."""
    name = "ROW" if isinstance(part, Boundary) else "COLUMNLIST"
    return tag("", _attributes(name, part), empty=False)[2:-1]


def text_descriptor_text(descriptor: TextDescriptor) -> str:
    lines = element(ROOT, _attributes(ROOT, descriptor), _tables(descriptor.tables))
    return "\n".join([DECLARATION, *lines, ""])


def _tables(tables: Iterable[TextTable]) -> list[str]:
    lines = [line for table in tables for line in _table(table)]
    return element("TABLELIST", {}, lines) if lines else []


def _table(table: TextTable) -> list[str]:
    tags = (tag("COLUMN", _attributes("COLUMN", c), empty=True) for c in table.columns)
    listing = element("COLUMNLIST", _attributes("COLUMNLIST", table.fields), tags)
    content = [*listing, *_tables(table.tables)]
    row = element("ROW", _attributes("ROW", table.boundary, table), content)
    return element("TABLE", _attributes("TABLE", table), row)
