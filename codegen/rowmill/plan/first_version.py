"""A writer writes the first version, by the first of each path's alternatives."""

from dataclasses import replace

from ..descriptor.model import (
    ANY_STEP,
    ColumnSpec,
    Descriptor,
    Node,
    Path,
    TableSpec,
    path_from,
)
from ..diagnostics import Report
from ..schema.model import Schema
from .paths import PathResolver, types_at


def for_first_version(
    descriptor: Descriptor, schema: Schema, keeps_others: bool = True
) -> Descriptor:
    """The descriptor, with the alternatives that the first version has put first.

    Unless it `keeps_others`, the rest are left out wherever some alternative remains.
    """
    resolver = PathResolver(schema.versions[0], Report())

    def exists(path: Path, column: ColumnSpec | None) -> bool:
        paths = resolver.walk([resolver.start], path, None, undeclared=False)
        if not paths or not column or column.meta or column.type == "xml":
            return bool(paths)
        if column.attribute:
            return resolver.attributes(paths, column.attribute, None, False) is not None
        return any(t.may_hold_text or not t.children for t in types_at(paths))

    def ordered(above: Path, node: Node, column: ColumnSpec | None = None) -> Node:
        def is_missing(path: Path) -> bool:
            return not exists(path_from(above, path), column)

        if keeps_others:
            return tuple(sorted(node, key=is_missing))
        return tuple(path for path in node if not is_missing(path)) or node

    def changed(table: TableSpec, path: Path) -> TableSpec:
        within = ordered(path, table.within)
        node = ordered(path := path + within[0], table.node)
        row_node = ordered(path := path + node[0], table.row.node)
        path = path + row_node[0] or (ANY_STEP,)  # a UNIT need not name its root
        row = replace(
            table.row,
            node=row_node,
            columns=tuple(
                replace(column, node=ordered(path, column.node, column))
                for column in table.row.columns
            ),
            tables=tuple(changed(inner, path) for inner in table.row.tables),
        )
        return replace(table, within=within, node=node, row=row)

    node = ordered((), descriptor.node)
    tables = tuple(changed(table, node[0]) for table in descriptor.tables)
    return replace(descriptor, node=node, tables=tables)
