"""A descriptor as text."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from .model import HERE, Column, Descriptor, Node, Row, Table
from .paths import PathWriter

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
    writer = _Writer(paths())
    node = writer.node(descriptor.node)
    tables = list(writer.tables(descriptor.tables))
    prefixes = writer.paths.prefixes
    settings = {
        "NODE": node,
        "NAMESPACE": descriptor.namespace,
        "UNMAPPED": "error" if descriptor.unmapped == "error" else None,
        **{f"xmlns:{prefix}": namespace for namespace, prefix in prefixes.items()},
    }
    lines = element(root, settings, tables)
    return "\n".join([DECLARATION, *lines, ""])


def tag(name: str, attributes: Mapping[str, str | None], empty: bool) -> str:
    settings = "".join(
        f' {key}="{value.translate(_ESCAPES)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{settings}{'/' if empty else ''}>"


def element(
    name: str, attributes: Mapping[str, str | None], content: Iterable[str] = ()
) -> list[str]:
    lines = [f"  {line}" for line in content]
    start = tag(name, attributes, empty=not lines)
    return [start, *lines, f"</{name}>"] if lines else [start]


def column_settings(column: Column) -> dict[str, str | None]:
    """Those that mean the same in every format."""
    digits = "({},{})".format(*column.digits) if column.digits else ""
    return {
        "TYPE": column.type and column.type + digits,
        "EXACT": "true" if column.exact else None,
        "LIST": None if column.is_list is None else str(column.is_list).lower(),
        "PATTERN": column.pattern,
        "FORMAT": "|".join(column.formats) or None,
        "ZONE": column.zone,
        "DECIMAL": column.decimal,
        "THOUSANDS": column.thousands,
        "DEFAULT": column.default,
    }


class _Writer:
    def __init__(self, paths: PathWriter) -> None:
        self.paths = paths

    def node(self, node: Node) -> str | None:
        return None if node == HERE else self.paths.node(node)

    def tables(self, tables: Iterable[Table]) -> Iterator[str]:
        for within, listed in groupby(tables, key=lambda table: table.within):
            lines = (line for table in listed for line in self._table(table))
            yield from element("TABLELIST", {"NODE": self.node(within)}, lines)

    def _table(self, table: Table) -> list[str]:
        name = None if table.name_suffix else table.name
        if table.name_attribute:
            name = f"@{self.paths.name(table.name_attribute)}"
        settings = {"NAME": name, "REF": table.ref, "NODE": self.node(table.node)}
        return element("TABLE", settings, self._row(table.row))

    def _row(self, row: Row) -> list[str]:
        settings = {
            "NODE": self.node(row.node),
            "UNIT": str(row.unit) if row.unit else None,
            "KEY": row.key,
            "UNDECLARED": "true" if row.undeclared else None,
            "GROUP": None if row.group else "false",
        }
        lines = []
        if row.columns or row.takes_all:
            columns = map(self._column, row.columns)
            lines = element("COLUMNLIST", {"TYPE": row.takes_all}, columns)
        return element("ROW", settings, [*lines, *self.tables(row.tables)])

    def _column(self, column: Column) -> str:
        settings = {
            "NAME": column.name,
            "NODE": self.node(column.node),
            "ATTR": self.paths.name(column.attribute) if column.attribute else None,
            "META": column.meta,
            "MAP": self.paths.target(column.map_key) if column.map_key else None,
            **column_settings(column),
            "VALUE": column.value,
            "COUNT": column.count,
            "SUM": column.sum,
            "UNDECLARED": "true" if column.undeclared else None,
        }
        return tag("COLUMN", settings, empty=True)
