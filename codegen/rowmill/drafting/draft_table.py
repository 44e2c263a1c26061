"""The choice of column, list or child table, which XML and JSON drafts share."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, TypeVar

from ..descriptor.model import ColumnSpec, Path, Step

N = TypeVar("N")


class StoredAs(Enum):
    """Where a draft puts the values of a child element or a JSON member."""

    COLUMNS = auto()  # among its parent's columns
    LIST = auto()  # in a list column of its parent
    TABLE = auto()  # in a child table

    @classmethod
    def choose(cls, repeats: bool, is_one_value: bool) -> StoredAs:
        if not repeats:
            return cls.COLUMNS
        return cls.LIST if is_one_value else cls.TABLE


@dataclass(eq=False)
class DraftTable(Generic[N]):
    """The columns and child tables that take all below one node, before they have names.

    The paths of its columns and of its children start at `node`. In `orders`, the table
    of `order` has a column for its `customer/name`, and a child table at `line`.
    """

    node: N  # what the format knows of the row's element or value
    path: Path = ()  # from the enclosing row
    is_undeclared: bool = False
    is_reference: bool = False  # it becomes a REF to the table of `node`
    columns: list[ColumnSpec] = field(default_factory=list)
    children: list[DraftTable[N]] = field(default_factory=list)

    @property
    def has_values(self) -> bool:
        return bool(self.children) or any(c.meta != "position" for c in self.columns)

    def add(
        self,
        step: Step,
        inner: DraftTable[N],
        stored_as: StoredAs,
        undeclared: bool = False,
    ) -> None:
        """Take in what lies one step further down."""
        for column in () if stored_as is StoredAs.TABLE else inner.columns:
            if stored_as is StoredAs.LIST:
                column = column.changed(is_list=True)
            self.columns.append(moved(column, (step,), undeclared))
        for child in [inner] if stored_as is StoredAs.TABLE else inner.children:
            child.path = (step, *child.path)
            child.is_undeclared |= undeclared
            self.children.append(child)


def moved(column: ColumnSpec, path: Path, undeclared: bool = False) -> ColumnSpec:
    """The same column, for a row from which `path` leads to its old row."""
    node = ((*path, *column.node[0]),)
    return column.changed(node=node, undeclared=column.undeclared or undeclared)
