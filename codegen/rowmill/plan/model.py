"""The Plan: every decision about a parser, which `emit` only has to write down."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..diagnostics import Diagnostic
from ..runtime.json.states import JsonState
from ..runtime.strict.rules import Rules
from ..runtime.text.program import Splitting as TextSplitting
from .mapping import ColumnMapping, FlushPlan, Join, Origin, Serial, TableEntry
from .state_actions import StateActions


@dataclass(frozen=True)
class ColumnPlan:
    """One column of an output table: how it is filled, and its type.

    In `orders`, the column `tags` has the type `list<string>` and the source
    `orders/order/tag`.
    """

    mapping: ColumnMapping | Serial | Join | Origin
    type: str  # as TYPE spells it, or `list<...>` or `map<...>` of one
    source: str = ""  # where its values come from, for comments and reports
    is_nullable: bool = True
    has_null_items: bool = True  # if its mapping makes a list or a map
    literals: tuple[str, ...] = ()  # every text that it can have, if those are known
    comment: str = ""  # from the schema's documentation

    @property
    def name(self) -> str:
        return self.mapping.name


@dataclass(frozen=True)
class TablePlan:
    """One output table, made from the rows of one raw table.

    `key` names one of its columns, and there is a join column for each parent. In
    `orders`, the table `lines` has a row for each `orders/order/line`, the generated
    key `ID`, and `PARENT_ID`, which holds the key of its parent `orders`.
    """

    name: str
    source: str
    raw_table: str
    columns: tuple[ColumnPlan, ...]
    key: str
    parent: str | None
    entries: tuple[TableEntry, ...]
    # If the data names the table: where that is, and the texts before and after it.
    name_column: ColumnMapping | None = None
    name_around: tuple[str, str] | None = None
    type_label: str = ""  # of its element, in the schema
    unique: tuple[str, ...] = ()  # a KEY of several columns; `key` is then generated
    # From DELETES: that table, and the columns here that hold its KEY.
    deletes: str | None = None
    deleted_key: tuple[str, ...] = ()

    @property
    def data_key(self) -> tuple[str, ...]:
        """The columns of the descriptor's KEY."""
        return self.unique if self.is_key_generated else (self.key,)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(column.type for column in self.columns)

    @property
    def is_shared(self) -> bool:
        """Whether a REF sends rows to this table."""
        return any(entry.path for entry in self.entries)

    @property
    def is_outermost(self) -> bool:
        """Whether the descriptor has it at the top level, by a TABLE or a REF."""
        return not all(entry.parent for entry in self.entries)

    @property
    def is_key_generated(self) -> bool:
        return any(isinstance(column.mapping, Serial) for column in self.columns)

    @property
    def with_zeros(self) -> tuple[str, ...]:
        """The decimal columns whose trailing zeros are data, as in 1.10."""
        return tuple(
            column.name
            for column in self.columns
            if isinstance(column.mapping, ColumnMapping)
            and column.mapping.conversion.spelling
            and column.type.startswith("decimal(")
        )

    @property
    def required(self) -> tuple[str, ...]:
        mappings = (c.mapping for c in self.columns)
        return tuple(
            m.name
            for m in mappings
            if getattr(m, "is_required", False) or m.name in self.unique
        )

    @property
    def comments(self) -> dict[str, str]:
        return {c.name: c.comment for c in self.columns if c.comment}

    @property
    def joins(self) -> dict[str, str]:
        """Each join column, with the table whose key it holds."""
        mappings = (column.mapping for column in self.columns)
        return {join.name: join.table for join in mappings if isinstance(join, Join)}


@dataclass(frozen=True)
class StatePlan:
    """One state of the XML machine, with the comment that generated code gives it."""

    state: StateActions
    note: str  # its path and XSD type


@dataclass(frozen=True)
class XmlSplitting:
    """The state machine that splits XML. Its first state is that of the document."""

    states: Mapping[str, StatePlan]
    rules: Rules | None = None  # the schema's rules, if the parser is strict


@dataclass(frozen=True)
class JsonSplitting:
    """The states that split JSON, each named after its path."""

    states: Mapping[str, JsonState]


@dataclass(frozen=True)
class Plan:
    """A whole parser, as frozen data.

    `splitting` cuts the input into the rows of raw tables, whose fields are untyped
    text. `tables` turns those into typed output rows. `flush` says which rows must wait
    for a value that comes later. A Plan exists only if there were no errors, and it no
    longer refers to the schema or the descriptor.

    For `orders`, there are the tables `orders` and `lines`, and a state for each
    element on the way to a column, such as `orders/order/customer`.
    """

    tables: tuple[TablePlan, ...]
    splitting: XmlSplitting | JsonSplitting | TextSplitting
    flush: FlushPlan
    diagnostics: tuple[Diagnostic, ...]  # warnings only
    counts_unmapped: bool = False  # UNMAPPED="warn"

    @property
    def rules(self) -> Rules | None:
        """The schema's, if the parser is strict."""
        splitting = self.splitting
        return splitting.rules if isinstance(splitting, XmlSplitting) else None

    @property
    def states(self) -> Mapping[str, StatePlan]:
        """The states of an XML parser. Other formats have none of this type."""
        return self.splitting.states if isinstance(self.splitting, XmlSplitting) else {}
