"""A TEXTLOADFORMAT descriptor as text."""

from collections.abc import Iterable
from dataclasses import asdict

from ...descriptor.writer import DECLARATION, column_settings, element, tag
from .descriptor import Boundary, Fields, TextColumn, TextDescriptor, TextTable


def _attributes_of(part: Boundary | Fields) -> dict[str, str | None]:
    return {
        name.upper(): "true" if value is True else str(value)
        for name, value in asdict(part).items()
        if value
    }


def spelled_rule(part: Boundary | Fields) -> str:
    """Its attributes, as a descriptor has them."""
    return tag("", _attributes_of(part), empty=False)[2:-1]


def text_descriptor_text(descriptor: TextDescriptor) -> str:
    settings = {
        "ENCODING": descriptor.encoding,
        "UNMAPPED": "error" if descriptor.unmapped == "error" else None,
    }
    lines = element("TEXTLOADFORMAT", settings, _tables(descriptor.tables))
    return "\n".join([DECLARATION, *lines, ""])


def _tables(tables: Iterable[TextTable]) -> list[str]:
    lines = [line for table in tables for line in _table(table)]
    return element("TABLELIST", {}, lines) if lines else []


def _table(table: TextTable) -> list[str]:
    columns = map(_column, table.columns)
    listing = element("COLUMNLIST", _attributes_of(table.fields), columns)
    settings = _attributes_of(table.boundary) | {"KEY": table.key}
    row = element("ROW", settings, [*listing, *_tables(table.tables)])
    return element("TABLE", {"NAME": table.name}, row)


def _column(column: TextColumn) -> str:
    settings = {
        "NAME": column.shared.name,
        "FIELD": column.field,
        "INDEX": str(column.index) if column.index else None,
        "TAG": column.tag,
        "SPAN": column.span,
        "META": column.shared.meta,
        "OUTER": "true" if column.outer else None,
        "OPTIONAL": "true" if column.optional else None,
    }
    return tag("COLUMN", settings | column_settings(column.shared), empty=True)
