"""The Plan: every decision about a parser, in the runtime's own vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..diagnostics import Diagnostic
from ..runtime.rows.mapping import Column, Entry, Join, Needs, Origin, Serial
from ..runtime.states import State
from ..runtime.strict.rules import Rules


@dataclass(frozen=True)
class ColumnPlan:
    recipe: Column | Serial | Join | Origin
    type: str  # as TYPE spells it, or `list<...>` or `map<...>` of one
    source: str = ""  # where its values stand, for people
    is_nullable: bool = True

    @property
    def name(self) -> str:
        return self.recipe.name


@dataclass(frozen=True)
class TablePlan:
    name: str
    source: str
    frame: str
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
        return any(isinstance(column.recipe, Serial) for column in self.columns)

    @property
    def with_zeros(self) -> tuple[str, ...]:
        return tuple(
            column.name
            for column in self.columns
            if isinstance(column.recipe, Column)
            and column.recipe.form.spelling
            and column.type.startswith("decimal(")
        )

    @property
    def joins(self) -> dict[str, str]:
        recipes = (column.recipe for column in self.columns)
        return {join.name: join.table for join in recipes if isinstance(join, Join)}


@dataclass(frozen=True)
class StatePlan:
    state: State
    note: str  # its path and XSD type


@dataclass(frozen=True)
class Plan:
    tables: tuple[TablePlan, ...]
    states: Mapping[str, StatePlan]
    needs: Needs
    diagnostics: tuple[Diagnostic, ...]  # warnings
    template: str = "states"  # renders the splitting, and `make_program`
    splitting: object = None  # what a format that has no states gives that template
    rules: Rules | None = None  # of a strict parser
