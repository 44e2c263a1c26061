"""The vocabulary of the mapping: how raw fields become the columns of tables."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..conversion.values import Conversion
from ..tables import Table


class Nth(NamedTuple):
    """The predicate `[n]`."""

    n: int
    parent: str  # a link to the element among whose children it counts


class Equal(NamedTuple):
    """The predicate `[path='text']`."""

    pick: "Pick"
    text: str
    form: Conversion = Conversion()


class Gate(NamedTuple):
    """The predicates of one step."""

    tests: tuple[Nth | Equal, ...]
    link: str = ""  # to the row of that step, if it is not this one


class Route(NamedTuple):
    """One way in which a row belongs to an enclosing row."""

    link: str
    gates: tuple[Gate, ...] = ()


class Pick(NamedTuple):
    """A field of the row, or of the rows that belong to it along these routes."""

    field: str
    routes: tuple[Route, ...] = ()
    up: str = ""  # a link to the ancestor that stands in for the row
    may_be_absent: bool = False  # a null is no value at all, as for an attribute


class Column(NamedTuple):
    name: str
    picks: tuple[Pick, ...]  # the first that is present
    form: Conversion = Conversion()
    shape: Literal["one", "list", "map"] = "one"
    keys: "Column | None" = None  # of a map


class Serial(NamedTuple):
    """A generated key."""

    name: str


class Join(NamedTuple):
    """The key of an enclosing row."""

    name: str
    table: str


class Origin(NamedTuple):
    """The path of the entry by which a row came into a shared table."""

    name: str


class Entry(NamedTuple):
    """One way for a row to be in a table."""

    route: Route | None = None  # none: every row of the frame is
    parent: str = ""
    is_record: bool = False
    path: str = ""  # from the parent


class Recipe(NamedTuple):
    table: Table
    frame: str
    columns: tuple[Column | Serial | Join | Origin, ...]
    entries: tuple[Entry, ...] = (Entry(),)
    # Where names come from the data: the column with the name, or else the parent's
    # name, goes between these two.
    name_column: Column | None = None
    name_around: tuple[str, str] | None = None


class Awaited(NamedTuple):
    """What other rows need of a row that is still open."""

    fields: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # of the rows that it may yet gain


class Needs(NamedTuple):
    """When rows may leave, and what has to stay behind."""

    late: Mapping[str, Awaited] = {}  # by frame: what may stand after those rows
    early: Mapping[str, Awaited] = {}  # and what the schema puts before them
    held: tuple[str, ...] = ()  # links whose rows stay while their target is open
    # Under UNMAPPED="error", by frame: each row must pass the predicates of a route.
    claims: Mapping[str, tuple[Route, ...]] = {}
