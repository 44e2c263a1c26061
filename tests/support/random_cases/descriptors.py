"""A small model of a load descriptor, and its text."""

from dataclasses import dataclass, field

from .schemas import Attribute, Element, tag


@dataclass(frozen=True)
class Equals:
    """The predicate `[child/@attribute='text']`, where either part may be missing."""

    path: tuple["Step", ...]
    attribute: Attribute | None
    text: str

    def __str__(self):
        return f"{target(self.path, self.attribute)}='{self.text}'"


@dataclass(frozen=True)
class Step:
    name: str  # or `*` or `..`
    element: Element | None = None
    predicates: tuple[int | Equals, ...] = ()
    repeats: bool = False

    def __str__(self):
        return self.name + "".join(f"[{each}]" for each in self.predicates)


@dataclass
class Column:
    paths: list[tuple[Step, ...]]  # alternatives
    attribute: str | None = None
    meta: str | None = None
    type: str | None = None
    map_key: tuple[tuple[Step, ...], Attribute | None] | None = None
    says_list: bool | None = None
    default: tuple[str, object] | None = None  # its text and its value
    name: str = ""

    @property
    def is_list(self):
        if self.says_list is not None:
            return self.says_list
        return any(step.repeats for path in self.paths for step in path)

    def __str__(self):
        return tag(
            "COLUMN",
            NAME=self.name,
            NODE="|".join(map(target, self.paths)) or None,
            ATTR=self.attribute,
            META=self.meta,
            TYPE=self.type,
            MAP=self.map_key and target(*self.map_key),
            LIST={True: "true", False: "false"}.get(self.says_list),
            DEFAULT=self.default and self.default[0],
        )


@dataclass(eq=False)
class Table:
    name: str | None  # `@label` takes it from the data
    node: tuple[Step, ...]  # of the TABLE
    row: tuple[Step, ...]  # of the ROW, from there
    columns: list[Column] = field(default_factory=list)
    tables: list["Table"] = field(default_factory=list)
    key: str | None = None
    unit: int | None = None
    ref: "Table | None" = None

    def walk(self):
        yield self
        for table in self.tables:
            yield from table.walk()

    def __str__(self):
        row = tag(
            "ROW",
            self.columns and tag("COLUMNLIST", *map(str, self.columns)),
            self.tables and tag("TABLELIST", *map(str, self.tables)),
            NODE=target(self.row) or None,
            KEY=self.key,
            UNIT=self.unit,
        )
        node, ref = target(self.node) or None, self.ref and self.ref.name
        return tag("TABLE", row, NAME=self.name, NODE=node, REF=ref)


@dataclass
class Descriptor:
    root: Element
    tables: list[Table]
    unmapped: str | None = None

    def walk(self):
        for table in self.tables:
            yield from table.walk()

    def __str__(self):
        tables = tag("TABLELIST", *map(str, self.tables))
        return tag("XMLLOADFORMAT", tables, NODE=self.root.name, UNMAPPED=self.unmapped)


def target(path, attribute=None):
    return "/".join([*map(str, path), *([f"@{attribute.name}"] if attribute else [])])
