"""How raw fields become the columns of tables. `emit.builders` turns this into code.

A field or a link is written `table.field`, with the name of its raw table first.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..runtime.conversion.values import Conversion

FILE = "(file)"  # stands for a field that has the input's name


class Nth(NamedTuple):
    """The predicate `[n]`."""

    n: int
    parent: str  # a link to the element among whose children it counts


class Equal(NamedTuple):
    """The predicate `[path='text']`, or with no text, `[@a]`."""

    source: "ValueSource"
    text: str | None
    conversion: Conversion = Conversion()


class StepFilter(NamedTuple):
    """The predicates of one step of a path."""

    tests: tuple[Nth | Equal, ...]
    link: str  # to the row of that step; empty if that is the row itself
    path: str  # up to that step, for a docstring


class ParentLink(NamedTuple):
    """One way in which a row belongs to an enclosing row, if it passes the filters."""

    link: str
    filters: tuple[StepFilter, ...] = ()


class ValueSource(NamedTuple):
    """A field of the row, or of the rows that belong to it by these routes.

    In `orders`, the source of `tags` is the field `tag..` by the route `tag.in_order`, and
    that of `shop` is `orders.@shop`, up the link `order.in_orders`.
    """

    field: str
    routes: tuple[ParentLink, ...] = ()
    up: str = ""  # a link to the ancestor that stands in for the row
    may_be_absent: bool = False  # a null is no value at all, as for an attribute


class ColumnMapping(NamedTuple):
    """A column of data. It has the value of the first of its sources that is present."""

    name: str
    sources: tuple[ValueSource, ...]
    conversion: Conversion = Conversion()
    shape: Literal["one", "list", "map"] = "one"
    keys: "ColumnMapping | None" = None  # of a map
    is_position: bool = False  # its sources hold numbers already
    is_required: bool = False  # a null is an error, among its items too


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


class TableEntry(NamedTuple):
    """One path by which raw rows enter a table. A table that REFs share has several."""

    route: ParentLink | None = None  # none: every row of the raw table is in it
    parent: str = ""
    is_record: bool = False
    path: str = ""  # from the parent


class AwaitedValues(NamedTuple):
    """What other rows need of a row that is still open."""

    fields: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # of the rows that it may yet gain


class EnvelopeCheck(NamedTuple):
    """How to find an envelope without a document. See the runtime's EnvelopeRules."""

    document_link: str
    expected: str


class FlushPlan(NamedTuple):
    """When rows may leave, and what has to stay behind. See the runtime's WaitingRules."""

    links: tuple[str, ...] = ()  # all that there are
    held: tuple[str, ...] = ()  # the links whose rows stay while their target is open
    # By raw table: the values that can come after the rows that need them, or cannot.
    late: Mapping[str, AwaitedValues] = {}
    early: Mapping[str, AwaitedValues] = {}
    # Under UNMAPPED="error", by raw table: each row must pass one of these routes.
    claims: Mapping[str, tuple[ParentLink, ...]] = {}
    envelope: EnvelopeCheck | None = None
