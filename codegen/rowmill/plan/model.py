"""The Plan: every decision about a parser, in the runtime's own vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..diagnostics import Diagnostic
from ..runtime.json.states import JsonState
from ..runtime.rows.mapping import Column, Entry, Join, Needs, Origin, Serial
from ..runtime.states import State
from ..runtime.strict.rules import Rules
from ..runtime.text.program import Splitting as TextSplitting


@dataclass(frozen=True)
class ColumnPlan:
    mapping: Column | Serial | Join | Origin
    type: str  # as TYPE spells it, or `list<...>` or `map<...>` of one
    source: str = ""  # where its values come from, for comments and reports
    is_nullable: bool = True

    @property
    def name(self) -> str:
        return self.mapping.name


@dataclass(frozen=True)
class TablePlan:
    name: str
    source: str
    raw_table: str
    columns: tuple[ColumnPlan, ...]
    key: str
    parent: str | None
    entries: tuple[Entry, ...]
    name_column: Column | None = None
    name_around: tuple[str, str] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(column.type for column in self.columns)

    @property
    def is_shared(self) -> bool:
        """Whether REF sends it rows."""
        return any(entry.path for entry in self.entries)

    @property
    def is_key_generated(self) -> bool:
        return any(isinstance(column.mapping, Serial) for column in self.columns)

    @property
    def with_zeros(self) -> tuple[str, ...]:
        return tuple(
            column.name
            for column in self.columns
            if isinstance(column.mapping, Column)
            and column.mapping.form.spelling
            and column.type.startswith("decimal(")
        )

    @property
    def joins(self) -> dict[str, str]:
        recipes = (column.mapping for column in self.columns)
        return {join.name: join.table for join in recipes if isinstance(join, Join)}


@dataclass(frozen=True)
class StatePlan:
    state: State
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
    tables: tuple[TablePlan, ...]
    splitting: XmlSplitting | JsonSplitting | TextSplitting
    needs: Needs
    diagnostics: tuple[Diagnostic, ...]  # warnings only

    @property
    def states(self) -> Mapping[str, StatePlan]:
        """The states of an XML parser. Other formats have none of this type."""
        return self.splitting.states if isinstance(self.splitting, XmlSplitting) else {}
