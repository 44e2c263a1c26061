"""A TEXTLOADFORMAT descriptor as data. Fields are named after its attributes."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ...descriptor.model import ColumnSpec
from ...diagnostics import Place
from ...runtime.text.columns import FieldKey

EOL, EMPTYLINE = "{EOL}", "{EMPTYLINE}"
CHARACTERS = {
    "{TAB}": "\t",
    "{VTAB}": "\v",
    "{CR}": "\r",
    "{LF}": "\n",
    "{FF}": "\f",
    "{SOH}": "\x01",
    "{US}": "\x1f",
}
NUMBERED_NAME = re.compile(r"(?s)((?:\\[\\|\[]|.)*?)(?:\[([0-9]{1,9})\])?")


@dataclass(frozen=True)
class TextColumn(ColumnSpec):
    """A COLUMN of text: where in a record its value is, beside the options of any format.

    Here `optional` says that a header need not have its field.
    """

    field: str | None = None
    index: int | None = None
    tag: str | None = None
    span: str | None = None
    outer: bool = False
    lines: bool = False  # each line of its field is an item of its list

    @property
    def source(self) -> tuple[str | int | None, ...]:
        """Its FIELD, INDEX, TAG, SPAN and META. At most one of them is set."""
        return self.field, self.index, self.tag, self.span, self.meta


@dataclass(frozen=True)
class FieldLayout:
    """The attributes of a COLUMNLIST."""

    separator: str | None = None
    assign: str | None = None
    namewidth: int | None = None
    quote: str | None = None
    braces: str | None = None
    continues: str | None = None
    header: bool = False
    titles: bool = False
    subheader: str | None = None
    footer: bool = False
    trailing: bool = False
    excepted: tuple[str, ...] = ()

    @property
    def are_named(self) -> bool:
        return bool(self.assign or self.namewidth)

    def without_header(self) -> FieldLayout:
        """The same fields, with every line that is not blank as a record."""
        return replace(self, header=False, titles=False, subheader=None, footer=False)


@dataclass(frozen=True)
class Boundary:
    """The attributes of a ROW that say what a record is."""

    delimiter: str | None = None
    tag: str | None = None
    starts: str | None = None
    predicate: str | None = None
    ends: str | None = None
    skip: int = 0
    where: str | None = None


@dataclass(frozen=True)
class TextTable:
    """A TABLE of text: what a record is, how it divides into fields, and its columns."""

    boundary: Boundary
    fields: FieldLayout = FieldLayout()
    columns: tuple[TextColumn, ...] = ()
    takes_all: bool = False  # every field of the samples is still to be added
    name: str | None = None
    key: str | None = None
    tables: tuple[TextTable, ...] = ()
    place: Place | None = None
    deletes: str | None = None

    def with_default_source(self, column: TextColumn) -> TextColumn:
        """A COLUMN that says no more than its name takes the field of that name."""
        if any(column.source) or column.pattern:
            return column
        if self.fields.are_named or self.fields.header:
            return replace(column, field=column.name)
        return replace(column, tag=self.boundary.tag)


@dataclass(frozen=True)
class TextDescriptor:
    tables: tuple[TextTable, ...]
    encoding: str = ""  # if empty, the one that an OFX file declares, or else UTF-8
    unmapped: str = "skip"
    names: str | None = None


def choices_in(spelled: str) -> tuple[FieldKey, ...]:
    """The alternatives in `DO[1]` or `TI|T1`. A backslash escapes a bar or a bracket."""
    choices = []
    for part in re.findall(r"(?:\\[\\|\[]|[^|])+", spelled):
        found = NUMBERED_NAME.fullmatch(part.strip())
        assert found
        name = re.sub(r"\\([\\|\[])", r"\1", found[1]).strip()
        choices.append(FieldKey(name, int(found[2] or 0)))
    return tuple(choices)


def spelled_name(name: str) -> str:
    return re.sub(r"[\\|]|\[(?=[0-9]+\]$)", r"\\\g<0>", name)
