"""The compile options that a format reads. `CompileOptions` adds the others."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike

from ..descriptor.files import DescriptorText, descriptor_file
from ..runtime.inputs.plain import Source

File = str | PathLike[str]
PickedColumn = tuple[str | None, str]  # its name, if it is given one, and its path
PickedColumns = Mapping[str, str] | Iterable[str | PickedColumn]


def as_files(files: File | Iterable[File] | None) -> tuple[File, ...]:
    return (files,) if isinstance(files, str | PathLike) else tuple(files or ())


def as_columns(columns: PickedColumns | None) -> tuple[PickedColumn, ...]:
    """From `{name: path}`, or from texts that are each `PATH` or `NAME=PATH`."""

    def split(text: str) -> PickedColumn:
        named = re.fullmatch(r"""([^={\['"]+)=(.*)""", text, re.DOTALL)
        return (named[1].strip(), named[2]) if named else (None, text)

    if isinstance(columns, Mapping):
        return tuple(columns.items())
    listed = [columns] if isinstance(columns, str) else columns or ()
    return tuple(split(each) if isinstance(each, str) else each for each in listed)


@dataclass(frozen=True)
class FormatOptions:
    schema: tuple[File, ...] = ()  # the versions of one input; one file will do
    descriptor: File | None = None  # or its text
    samples: Source | None = None
    root: str | None = None
    record_unit: str | None = None
    table_prefix: str = ""
    schema_dirs: tuple[File, ...] = ()
    encoding: str | None = None
    envelope: str | None = None  # of a draft
    row: str | None = None  # with `columns`, in place of a descriptor
    columns: tuple[PickedColumn, ...] = ()
    names: str | None = None  # as NAMES in a descriptor

    @property
    def picks(self) -> bool:
        """Whether `row` and `columns` stand for the descriptor."""
        return self.row is not None or bool(self.columns)

    def __post_init__(self) -> None:
        if self.names not in (None, "snake"):
            raise ValueError(f"names is 'snake' or None, not {self.names!r}")
        file = self.descriptor and descriptor_file(self.descriptor)
        if isinstance(file, DescriptorText):
            object.__setattr__(self, "descriptor", file)
        object.__setattr__(self, "columns", as_columns(self.columns))
        object.__setattr__(self, "schema", as_files(self.schema))
        object.__setattr__(self, "schema_dirs", as_files(self.schema_dirs))
        if self.record_unit is not None:  # a Python caller may give a number
            object.__setattr__(self, "record_unit", str(self.record_unit))
