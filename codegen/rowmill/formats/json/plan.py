"""What JSON does its own way in planning. Its tables are planned like XML's with no schema."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from ...descriptor.model import UP, ColumnSpec, Descriptor, Path, Step
from ...diagnostics import Report
from ...plan.columns import ColumnPlanner
from ...plan.conversions import for_json
from ...plan.mapping import ColumnMapping
from ...plan.model import TablePlan
from ...plan.path_tree import PathNode
from ...plan.sources import ResolvedValue, RowSet
from ...plan.state_actions import Fields
from ...plan.states import opens_of, refuse_path_through_row
from ...runtime.conversion.values import Conversion
from ...runtime.json.states import JsonState
from ...schema.model import SimpleType
from ...schema.names import UniqueNames
from .descriptor import OWN_KEY, Key, KeyWriter, key_of

RECORD = Step(Key("$", "", "$"))  # each top-level record


class JsonColumnPlanner(ColumnPlanner):
    """TYPE="json" takes a value whole, as TYPE="xml" does an element."""

    def value(
        self, column: ColumnSpec, row: RowSet, written: Path
    ) -> ResolvedValue | None:
        if column.type == "json":
            column = replace(column, type="xml")
        return super().value(column, row, written)

    def conversion(
        self,
        column: ColumnSpec,
        value: ResolvedValue,
        simple: SimpleType,
        as_items: bool,
    ) -> Conversion:
        is_as_written = not (column.pattern or column.default or column.nulls)
        if value.what == "markup" and is_as_written:
            return Conversion()  # it is known to be JSON
        conversion = super().conversion(column, value, simple, as_items)
        return conversion if column.places else for_json(conversion)

    def has_no_nulls(self, values: list[ResolvedValue], mapping: ColumnMapping) -> bool:
        """A value that is taken whole may be null, and an array's items have no name."""
        is_xml_like = values[0].what not in ("markup", "name")
        return is_xml_like and super().has_no_nulls(values, mapping)


def from_record(descriptor: Descriptor, report: Report) -> Descriptor:
    """The descriptor as it is planned: with a step for the record before each path."""
    return replace(
        descriptor.with_columns(lambda _, column: checked_column(column, report)),
        node=tuple((RECORD, *path) for path in descriptor.node),
    )


def with_root_records(
    tables: tuple[TablePlan, ...], root: PathNode
) -> tuple[TablePlan, ...]:
    """For input with many top-level values: if those are rows, they are the records."""

    def flagged(table: TablePlan) -> TablePlan:
        at_root = table.raw_table in root.opens
        entries = (
            e._replace(is_record=at_root and not e.parent) for e in table.entries
        )
        return replace(table, entries=tuple(entries))

    return tuple(map(flagged, tables)) if root.is_record else tables


def checked_column(column: ColumnSpec, report: Report) -> ColumnSpec:
    """Refuse what only XML has. A single json column takes an array whole."""
    if column.meta in ("namespace", "type", "text"):
        message = f'META="{column.meta}" is for XML alone'
        report.error("bad-value", message, column.place, "use element or position")

    def whole(path: Path) -> Path:
        if not path or path[-1] == UP or path[-1].predicates:
            return path
        return (*path[:-1], Step(replace(key_of(path[-1]), is_whole=True)))

    is_by_key = column.map_key is None or column.map_key.attribute == OWN_KEY
    if column.type != "json" or column.meta or column.is_list or not is_by_key:
        return column
    return replace(column, node=tuple(map(whole, column.node)))


def key_at(node: PathNode) -> Key:
    return key_of(Step(node.test))


class JsonStates:
    """A state for each node of the path tree, named after its path."""

    def __init__(self, root: PathNode, unmapped: str, report: Report) -> None:
        self.unmapped = unmapped
        self.report = report
        self.names: dict[PathNode, str] = {}
        self.distinct = UniqueNames(" #")
        self.overlapped: set[PathNode] = set()  # whose values other paths reach as well
        self.name_all(root, "$")
        bodies = {body for node in self.names for body in node.bodies}
        self.states = {
            name: self.state(node, node in bodies) for node, name in self.names.items()
        }

    def name_all(self, node: PathNode, path: str) -> None:
        self.names[node] = self.distinct.first_free(path)
        for edge in node.edges.values():
            self.name_all(edge, f"{path}/{KeyWriter().name(edge.test)}")
        for body in node.bodies:
            if body not in self.names:
                self.name_all(body, path)

    def state(self, node: PathNode, is_body: bool) -> JsonState:
        def fields(*whats: object) -> Fields:
            return tuple(c.field for c in node.captures if c.what in whats)

        self.check_overlaps(node)
        nodes = [] if is_body else [*node.bodies, node]
        return JsonState(
            key_at(node).key,
            key_at(node).is_whole,
            opens_of(each.opens for each in nodes),
            node.is_record,
            text=fields("text"),
            markup=fields("markup"),
            present=fields("present"),
            name=fields("name", OWN_KEY),
            position=fields("position"),
            children=tuple(self.names[edge] for edge in node.edges.values()),
            shares=tuple(self.names[body] for body in node.bodies),
            refuses_unmapped=self.unmapped != "skip" or node.is_closed,
            only_counts=self.unmapped == "warn" and not node.is_closed,
        )

    def check_overlaps(self, node: PathNode) -> None:
        edges = [edge for each in (node, *node.bodies) for edge in each.edges.values()]
        by_key: dict[object, list[PathNode]] = {None: []}
        for edge in edges:
            by_key.setdefault(key_at(edge).key, []).append(edge)
        pairs = [(edge, edge) for edge in edges]
        for group in by_key.values():
            pairs += permutations(dict.fromkeys(group + by_key[None]), 2)
        if node.bodies or any(capture.what == "markup" for capture in node.captures):
            self.overlapped.update(below(node))
        for one, other in pairs:
            if one is not other:
                self.overlapped.update(below(one))
            if one.inside & other.opens.keys():
                refuse_path_through_row(one, self.names[other], self.report)


def below(node: PathNode) -> Iterator[PathNode]:
    yield node
    for edge in node.edges.values():
        yield from below(edge)
