"""Which versions of a schema can fill each column, and warnings about those that cannot."""

from collections.abc import Iterator
from dataclasses import replace

from ..descriptor.model import (
    UP,
    ColumnSpec,
    Descriptor,
    Name,
    Node,
    Step,
    TableSpec,
)
from ..diagnostics import Diagnostic, listed
from ..runtime.conversion.values import normalized
from ..runtime.names import namespace_of
from ..schema.model import Schema, SimpleType, types_of
from .columns import source_of
from .paths import ResolvedPath
from .sources import ResolvedValue
from .tables import PendingTable, TablePlanner

SETTLE = 'add its path there as an alternative (NODE="a|b"), or say OPTIONAL="true"'


class VersionGaps:
    """Compares the planned tables with each version. With only one, it finds nothing."""

    def __init__(self, tables: TablePlanner, schema: Schema) -> None:
        self.schema = schema
        self.tables = list(tables.pending_tables.values())
        self.sources = tables.sources
        self.columns_of = tables.values_of
        roots = tables.resolver.document.edges.values()
        self.read = {version for root in roots for version in root.versions}

    def warnings(self) -> Iterator[Diagnostic]:
        for number in sorted(set(range(len(self.schema.versions))) - self.read):
            yield Diagnostic(
                "warning",
                "version-unread",
                f"no document of {self.names({number})} can be read, because the"
                " descriptor takes none of its root elements",
                hint='add its root as an alternative (NODE="a|b"), or leave it out',
            )
        for table in self.tables:
            yield from self.warnings_about(table)

    def warnings_about(self, table: PendingTable) -> Iterator[Diagnostic]:
        """If a version has no rows at all, one warning stands for all the columns."""
        row = table.source.row
        with_rows = self.with_rows(table)
        expected = self.with_rows(table.parent) if table.parent else self.read
        is_settled = row.columns and all(column.optional for column in row.columns)
        is_implied = table.parent and table.parent.source.row.takes_all
        if (without := expected - with_rows) and not (is_settled or is_implied):
            versions = self.names(without)
            message = f"the table {table.name} can have no rows in {versions}"
            hint = f"{SETTLE} on each of its columns"
            yield Diagnostic("warning", "version-gap", message, row.place, hint)
        for column, values in self.columns_of(table) if not row.takes_all else ():
            if (without := with_rows - self.filling(values)) and not column.optional:
                paths = " or ".join(dict.fromkeys(map(source_of, values)))
                message = (
                    f"{table.name}.{column.name} is never filled in"
                    f" {self.names(without)}, which has no value at {paths}"
                )
                yield Diagnostic(
                    "warning", "version-gap", message, column.place, SETTLE
                )

    def marked(self, draft: Descriptor) -> Descriptor:
        """The draft, with OPTIONAL on each column that some version cannot fill."""
        gaps = set()
        for table in self.tables:
            with_rows = self.with_rows(table)
            filling = {c.name: self.filling(v) for c, v in self.columns_of(table)}
            for column in table.source.row.columns:
                if self.read - (filling.get(column.name, with_rows) & with_rows):
                    gaps.add((table.source.name, column.name))

        def mark(table: TableSpec, column: ColumnSpec) -> ColumnSpec:
            return replace(column, optional=(table.name, column.name) in gaps)

        return draft.with_columns(mark)

    def pinned(self, draft: Descriptor) -> Descriptor:
        """A draft from samples, in a form that gives the same values without them.

        Without a schema, an element's text includes that of its children. So where only
        some versions have a value, the last step names their namespaces.
        """
        nodes: dict[tuple[str | None, str | None], Node] = {}
        for table in self.tables:
            for column, (value, *_) in self.columns_of(table):
                (path, *_), end = column.node, value.paths[0][-1].node
                has_step = path[-1:] not in ((), (UP,))
                if value.what == "text" and end.versions_without_text and has_step:
                    spaces = dict.fromkeys(
                        namespace_of(element.name)
                        for element in end.elements
                        if element.version not in end.versions_without_text
                    )
                    steps = (Step(Name(end.test.local, space)) for space in spaces)
                    own = tuple((*path[:-1], step) for step in steps)
                    nodes[table.source.name, column.name] = own
        return draft.with_columns(
            lambda t, c: replace(c, node=nodes.get((t.name, c.name), c.node))
        )

    def names(self, versions: set[int]) -> str:
        return listed([str(self.schema.versions[n].files[0]) for n in sorted(versions)])

    def with_rows(self, table: PendingTable) -> set[int]:
        return {v for path in table.row_set.paths for v in self.having(path)}

    def filling(self, values: list[ResolvedValue]) -> set[int]:
        return {
            version
            for value in values
            for path in value.paths
            for version in self.having(path)
            if types_in(version, path, value.what)
        }

    def having(self, path: ResolvedPath) -> set[int]:
        """The versions in which a path can lead somewhere, and pass its predicates."""
        versions = set(path[-1].node.versions)
        for _, test, value, _ in self.sources.comparisons_on(path, 0):
            versions = {v for v in versions if may_equal(v, value, test.value)}
        return versions


def types_in(version: int, path: ResolvedPath, what: object) -> list[SimpleType]:
    """The types that a value can have in one version. Empty if it has no such value."""
    node, anything = path[-1].node, [SimpleType()]
    types = types_of(e for e in node.elements if e.version == version)
    if version in node.undeclared_in:
        return anything
    if isinstance(what, Name):
        is_open = any(type_.untyped or type_.any_attribute for type_ in types)
        declared = [attribute.type for attribute in what.attributes_of(types)]
        is_undeclared = types and not what.attributes_of(types_of(node.elements))
        return declared or (anything if is_open or is_undeclared else [])
    if what == "text":
        if version in node.versions_without_text:
            return []
        return [type_.text or SimpleType() for type_ in types]
    return anything if types else []


def may_equal(version: int, value: ResolvedValue, text: str | None) -> bool:
    return any(
        text is None
        or not simple.facets.enumeration
        or simple.kind != "string"
        or text in (normalized(e, simple.whitespace) for e in simple.facets.enumeration)
        for path in value.paths
        for simple in types_in(version, path, value.what)
    )
