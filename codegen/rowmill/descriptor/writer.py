"""A descriptor as text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import groupby
from typing import Any

from .model import Descriptor, Row, TableSpec
from .paths import PathWriter
from .settings import XML_SETTINGS, Setting

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", '"': "&quot;"}
    | {space: f"&#{ord(space)};" for space in "\t\n\r"}
)


def descriptor_text(
    descriptor: Descriptor,
    root: str = "XMLLOADFORMAT",
    paths: type[PathWriter] = PathWriter,
) -> str:
    writer = _TreeWriter(paths())
    declared = dict(descriptor.prefixes)
    writer.paths.prefixes = {uri: p for p, uri in reversed(declared.items()) if p}
    attributes = writer.attributes("XMLLOADFORMAT", descriptor)
    tables = list(writer.tables(descriptor.tables))
    declared |= {prefix: uri for uri, prefix in writer.paths.prefixes.items()}
    for prefix, namespace in declared.items():
        attributes[f"xmlns:{prefix}" if prefix else "xmlns"] = namespace
    return "\n".join([DECLARATION, *element(root, attributes, tables), ""])


def attributes_of(
    settings: Mapping[str, Setting], paths: PathWriter, *models: Any
) -> dict[str, str]:
    """An attribute for each setting whose field in these dataclasses is not the default."""
    values = {
        field.name: getattr(model, field.name)
        for model in models
        for field in fields(model)
        if getattr(model, field.name) != field.default
    }
    attributes = {}
    for name, setting in settings.items():
        own = tuple(map(values.get, setting.fields_for(name)))
        if any(value is not None for value in own):
            attributes[name] = setting.write(paths, own if own[1:] else own[0])
    return attributes


def tag(name: str, attributes: Mapping[str, str], empty: bool) -> str:
    settings = "".join(
        f' {key}="{value.translate(_ESCAPES)}"' for key, value in attributes.items()
    )
    return f"<{name}{settings}{'/' if empty else ''}>"


def element(
    name: str, attributes: Mapping[str, str], content: Iterable[str] = ()
) -> list[str]:
    lines = [f"  {line}" for line in content]
    start = tag(name, attributes, empty=not lines)
    return [start, *lines, f"</{name}>"] if lines else [start]


class _TreeWriter:
    """Writes the tables of an XML or JSON descriptor as lines."""

    def __init__(self, paths: PathWriter) -> None:
        self.paths = paths

    def attributes(self, name: str, model: Any) -> dict[str, str]:
        return attributes_of(XML_SETTINGS[name], self.paths, model)

    def tables(self, tables: Iterable[TableSpec]) -> Iterator[str]:
        for _, group in groupby(tables, key=lambda table: table.within):
            listed = list(group)
            lines = (line for table in listed for line in self._table(table))
            attributes = self.attributes("TABLELIST", listed[0])
            yield from element("TABLELIST", attributes, lines)

    def _table(self, table: TableSpec) -> list[str]:
        if table.name_suffix:  # its name follows from its parent's
            table = replace(table, name=None)
        return element("TABLE", self.attributes("TABLE", table), self._row(table.row))

    def _row(self, row: Row) -> list[str]:
        attributes, lines = self.attributes("ROW", row), []
        if row.columns or row.takes_all:
            columns = (self.attributes("COLUMN", column) for column in row.columns)
            tags = (tag("COLUMN", column, empty=True) for column in columns)
            lines = element("COLUMNLIST", self.attributes("COLUMNLIST", row), tags)
        return element("ROW", attributes, [*lines, *self.tables(row.tables)])
