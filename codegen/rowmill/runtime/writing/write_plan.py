"""The write plan: which elements a row becomes, and which columns fill them."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from ..conversion.value_types import DECIMAL, INTEGER
from ..conversion.values import Conversion
from ..strict.rules import Rules

DEEPEST_MARGIN = 80  # so that deep recursion does not make a document quadratic


class InputColumn(NamedTuple):
    """A column of the rows to write, such as `quantity`, with its type and its role.

    "data" and "json" are values; "present" is a flag; "position" orders siblings;
    "total" is a COUNT or SUM; "join" is a parent's key; "origin" is PARENT_PATH.
    """

    name: str
    conversion: Conversion = Conversion()
    shape: Literal["one", "list", "map"] = "one"
    role: Literal[
        "data", "json", "present", "position", "total", "ignored", "join", "origin"
    ] = "data"
    value: str | None = None  # the constant that VALUE gives
    is_required: bool = False  # a null is an error, among its items too

    @property
    def is_read(self) -> bool:
        """Whether the input's values for it count."""
        return self.role not in ("ignored", "total")

    @property
    def is_exact_number(self) -> bool:
        """Whether each value is a single integer or decimal."""
        is_single = self.shape == "one" and not self.conversion.is_list
        return is_single and self.conversion.kind in (INTEGER, DECIMAL)


class ValueTemplate(NamedTuple):
    """Where a text or an attribute gets its value. Several sources must agree."""

    columns: tuple[str, ...] = ()
    conversion: Conversion = Conversion()
    fixed: str | None = None  # a text that a predicate or the schema's default gives
    is_required: bool = False

    @property
    def column(self) -> str:
        """The column that an error names, or "" if there is none."""
        return self.columns[0] if self.columns else ""


class Aggregate(NamedTuple):
    """A value that child rows give to their parent row, as its column `name`.

    It is the "count" of the rows, the "sum" of `column`, the sum of the "counts" in
    `column`, or the value of `column` that is the "same" in all (for a `..` path).
    """

    name: str
    how: Literal["count", "counts", "sum", "same"]
    column: str = ""


class ChildTableSlot(NamedTuple):
    """The place in a template where the rows of another table go."""

    table: str
    names: tuple[str, ...]  # the names that their elements can have here
    join: str = ""  # the column with the parent's key
    path: str = ""  # the PARENT_PATH of the rows that belong here
    aggregates: tuple[Aggregate, ...] = ()


class ElementTemplate(NamedTuple):
    """How to write one element from the columns of a row.

    Its children are in the schema's order. The template of `price` in an order line has
    its text from the column `price`, and its attribute `currency` from another.
    """

    names: tuple[str, ...]  # it has the first, unless `name_column` chooses another
    attributes: Mapping[str, ValueTemplate] = {}
    text: ValueTemplate | None = None
    children: "tuple[TemplatePart, ...]" = ()
    # Each of these five names a column, or is "".
    markup: str = ""  # the whole element, as XML
    name_column: str = ""  # the element's local name
    type_column: str = ""  # its xsi:type
    present: str = ""  # whether it is there
    other_attributes: str = ""  # a map of further attributes
    type_names: tuple[str, ...] = ()  # what `type_column` may choose; else the one type
    lists: tuple[str, ...] = ()  # it repeats for each item of these columns
    maps: tuple[str, ...] = ()  # likewise; an item's key is in the column `<name> key`
    required: tuple[InputColumn, ...] = ()  # a header's, if this is its row's element
    nth: int = 0  # from a predicate such as [2]
    is_required: bool = False  # by a declaration of its parent
    is_always_required: bool = False  # and no sibling's template can take its place
    is_forced: bool = False  # a predicate or a ROW's path needs it, even without data
    is_mixed: bool = False  # it has text between its children, so is not indented

    @property
    def choice_column(self) -> str:
        """The column that chooses its declaration, if any does."""
        return self.type_column or self.name_column

    @property
    def is_leaf(self) -> bool:
        """Whether it has one name, and nothing in it but the text of one column."""
        text = self.text
        if not text or len(text.columns) != 1 or text.fixed is not None:
            return False
        unmarked = self._replace(is_required=False, is_always_required=False)
        return unmarked == ElementTemplate(self.names[:1], text=text) and any(
            self.names
        )


TemplatePart: TypeAlias = ElementTemplate | ChildTableSlot


class TableTemplate(NamedTuple):
    """How to write the rows of one table: each row becomes one `template` element.

    The template of `orders` is an `order` element, with a slot for `lines` in it.
    """

    name: str
    template: ElementTemplate
    inputs: tuple[InputColumn, ...]  # the descriptor's columns
    key: str = ""  # the KEY, if it is one column
    links: tuple[InputColumn, ...] = ()  # what `load` adds: a generated key, then joins
    position: str = ""  # the column with each row's position among its siblings
    is_group: bool = True  # whether flat rows that agree in its values share an element
    unique: tuple[str, ...] = ()  # the KEY, if it is several

    @property
    def stored_columns(self) -> dict[str, InputColumn]:
        """All the columns of the table that `load` makes, by name."""
        return {column.name: column for column in (*self.inputs, *self.links)}


class WritePlan(NamedTuple):
    """All that is needed to write the documents of one descriptor.

    `root` is the root element's template, or a slot if that element is a table's row.
    Every slot that can be reached from it names one of `tables`.
    """

    root: TemplatePart
    tables: Mapping[str, TableTemplate]
    prefixes: Mapping[str, str] = {}  # by namespace
    rules: Rules | None = None  # the schema's, to validate by
    not_flat: str = ""  # why it cannot take flat rows, if it cannot
    not_tables: str = ""  # why it cannot take tables or records
    # If flat rows carry a header table here: the plan for tables, which shares `rules`.
    for_tables: "WritePlan | None" = None


def inner_margin(template: ElementTemplate, margin: str) -> str:
    """What stands before each child: a line end and spaces, or nothing."""
    if template.is_mixed or not margin:
        return ""
    return f"{margin}  " if len(margin) < DEEPEST_MARGIN else margin


def table_slots_in(
    part: TemplatePart, margin: str = ""
) -> Iterator[tuple[ChildTableSlot, str]]:
    """Each slot within a template, in order, with the margin of its rows."""
    if isinstance(part, ChildTableSlot):
        yield part, margin
    else:
        for child in part.children:
            yield from table_slots_in(child, inner_margin(part, margin))
