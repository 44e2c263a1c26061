"""The rule behind every nested form: records, nested Arrow tables, and writing from records.

A row keeps its data columns, and loses its generated key and its join columns. For each
table that joins to it, it gains a list of those rows, named like that table. So an order has
`number`, `placed` and so on, and then `lines`; a line has no `ID` and no `PARENT_ID`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from keyword import iskeyword
from typing import NamedTuple

from ..tables import Table, is_field_name
from .builders import TableBuilder


class Nesting(NamedTuple):
    """The nested form of one table."""

    table: Table
    columns: tuple[str, ...]  # those that it keeps
    lists: dict[str, str]  # by child table, the name of its list

    @property
    def names(self) -> list[str]:
        return [*self.columns, *self.lists.values()]


def nestings_of(tables: Collection[Table]) -> dict[str, Nesting]:
    """A list whose name a column has already gets `_rows` after it."""
    children: dict[str, list[str]] = {table.name: [] for table in tables}
    for table in tables:
        for parent in table.joins.values():
            children[parent].append(table.name)
    nestings = {}
    for table in tables:
        generated = {*table.joins, *[table.key] * table.is_key_generated}
        columns = tuple(name for name in table.columns if name not in generated)
        taken, lists = set(map(str.casefold, table.columns)), {}
        for child in children[table.name]:
            name = child
            while name.casefold() in taken:
                name += "_rows"
            taken.add(name.casefold())
            lists[child] = name
        nestings[table.name] = Nesting(table, columns, lists)
    return nestings


def field_names(names: list[str], reserved: Collection[str] = ()) -> list[str]:
    """Distinct names that a NamedTuple takes. One that is fine already stays as it is."""
    import unicodedata

    taken = {*filter(is_field_name, names), *reserved}
    found: dict[str, None] = {}
    for name in names:
        if not is_field_name(name) or name in found or name in reserved:
            letters = unicodedata.normalize("NFKC", name)
            name = "".join(c if f"a{c}".isidentifier() else "_" for c in letters)
            name = name.lstrip("_")
            name = name if name.isidentifier() else f"n{name}"
            while name in taken or iskeyword(name):
                name += "_"
        taken.add(name)
        found[name] = None
    return list(found)


def children_first(
    children: Mapping[str, Iterable[str]], starts: Iterable[str], seen: set[str]
) -> Iterator[str]:
    """The tables at and below `starts`, each after those below it. It adds them to `seen`."""
    path: list[str] = []
    remaining = [iter(starts)]
    while remaining:
        name = next((each for each in remaining[-1] if each not in seen), None)
        if name is not None:
            seen.add(name)
            path.append(name)
            remaining.append(iter(children[name]))
            continue
        remaining.pop()
        if path:
            yield path.pop()


class NestedForm:
    """What the rule makes of a parser's tables. Nothing is worked out until it is needed."""

    def __init__(self, builders: Mapping[str, TableBuilder]) -> None:
        self.builders = builders

    @cached_property
    def nestings(self) -> dict[str, Nesting]:
        return nestings_of([builder.table for builder in self.builders.values()])

    @cached_property
    def fields(self) -> dict[str, tuple[str, ...]]:
        """By table, the fields of its records."""
        return {n: tuple(field_names(each.names)) for n, each in self.nestings.items()}

    @cached_property
    def outermost(self) -> list[str]:
        """The tables that the descriptor has at its top level, by a TABLE or a REF."""
        return [
            name
            for name, builder in self.builders.items()
            if builder.table.parent is None
            or not all(entry.parent for entry in getattr(builder, "entries", ()))
        ]

    @cached_property
    def joined(self) -> set[str]:
        """The outermost tables whose very rows a REF joins to the rows around them.

        The table of a record unit is one, if its ancestors have a table.
        """
        return {
            name
            for name in self.outermost
            if self.builders[name].table.joins
            and not any(e.path for e in getattr(self.builders[name], "entries", ()))
        }

    @cached_property
    def recursive(self) -> set[str]:
        """The tables whose rows can be inside one another, by Kosaraju's algorithm."""
        nestings = self.nestings
        children = {name: each.lists for name, each in nestings.items()}
        parents = {name: each.table.joins.values() for name, each in nestings.items()}
        found: set[str] = set()
        seen: set[str] = set()
        for name in reversed(list(children_first(children, nestings, set()))):
            cycle = list(children_first(parents, [name], seen))
            if len(cycle) > 1 or name in children[name]:
                found.update(cycle)
        return found
