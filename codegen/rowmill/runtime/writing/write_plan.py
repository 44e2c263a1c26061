"""The vocabulary of writing: which elements a row becomes, and what fills them."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from ..conversion.values import Conversion
from ..strict.rules import Rules

DEEPEST_MARGIN = 80  # so that deep recursion does not make a document quadratic


class InputColumn(NamedTuple):
    """A column of the input."""

    name: str
    conversion: Conversion = Conversion()
    shape: Literal["one", "list", "map"] = "one"
    role: Literal[
        "data", "json", "present", "position", "total", "ignored", "join", "origin"
    ] = "data"
    value: str | None = None  # VALUE

    @property
    def is_read(self) -> bool:
        """Whether the input's values for it count."""
        return self.role not in ("ignored", "total")


class ValueTemplate(NamedTuple):
    """What goes into a text or an attribute. Where there are several, they must agree."""

    columns: tuple[str, ...] = ()
    conversion: Conversion = Conversion()
    fixed: str | None = None  # by a predicate, or the schema's default
    is_required: bool = False

    @property
    def column(self) -> str:
        """The one to blame, if it has any."""
        return self.columns[0] if self.columns else ""


class Aggregate(NamedTuple):
    """A value that rows give to their parent, as its column `name`."""

    name: str
    how: Literal["count", "counts", "sum", "same"]  # counts: the sum of counts
    column: str = ""


class ChildTableSlot(NamedTuple):
    """Where the rows of a table go."""

    table: str
    names: tuple[str, ...]  # that their elements can have here
    join: str = ""  # the column with the parent's key
    path: str = ""  # their PARENT_PATH
    aggregates: tuple[Aggregate, ...] = ()


class ElementTemplate(NamedTuple):
    """An element."""

    names: tuple[str, ...]  # the first, unless a column chooses
    attributes: Mapping[str, ValueTemplate] = {}
    text: ValueTemplate | None = None
    children: "tuple[ElementTemplate | ChildTableSlot, ...]" = ()
    # The columns that hold: itself as XML, its name, its xsi:type, whether it is there,
    # and a map of further attributes.
    markup: str = ""
    name_column: str = ""
    type_column: str = ""
    present: str = ""
    other_attributes: str = ""
    type_names: tuple[str, ...] = ()  # the choice; or, with no column, the one to use
    lists: tuple[str, ...] = ()  # it repeats for each item of these columns
    maps: tuple[str, ...] = ()  # likewise; a key is in the column `<name> key`
    nth: int = 0
    is_required: bool = False
    is_always_required: bool = (
        False  # whatever else its holder has, and no sibling can be it
    )
    is_forced: bool = False  # a predicate of an ancestor asks for it
    is_mixed: bool = False


class TableTemplate(NamedTuple):
    """A table."""

    name: str
    template: ElementTemplate
    inputs: tuple[InputColumn, ...]
    key: str = ""
    links: tuple[
        InputColumn, ...
    ] = ()  # what `load` adds: a key if it lacks one, then joins
    position: str = ""
    is_group: bool = True


class WritePlan(NamedTuple):
    root: ElementTemplate | ChildTableSlot
    tables: Mapping[str, TableTemplate]
    prefixes: Mapping[str, str] = {}  # by namespace
    rules: Rules | None = None
    # Why it cannot take flat rows; or the tables that `load` made.
    not_flat: str = ""
    not_tables: str = ""


def inner_margin(template: ElementTemplate, margin: str) -> str:
    """What stands before each child: a line end and spaces, or nothing."""
    if template.is_mixed or not margin:
        return ""
    return f"{margin}  " if len(margin) < DEEPEST_MARGIN else margin


def table_slots_in(
    part: ElementTemplate | ChildTableSlot, margin: str = ""
) -> Iterator[tuple[ChildTableSlot, str]]:
    if isinstance(part, ChildTableSlot):
        yield part, margin
    else:
        for child in part.children:
            yield from table_slots_in(child, inner_margin(part, margin))
