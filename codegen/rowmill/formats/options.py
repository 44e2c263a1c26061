"""The compile options that a format reads. `CompileOptions` adds the others."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

from ..runtime.inputs.plain import Source

File = str | PathLike[str]


def as_files(files: File | Iterable[File] | None) -> tuple[File, ...]:
    return (files,) if isinstance(files, str | PathLike) else tuple(files or ())


@dataclass(frozen=True)
class FormatOptions:
    schema: tuple[File, ...] = ()  # the versions of one input; one file will do
    descriptor: File | None = None
    samples: Source | None = None
    root: str | None = None
    record_unit: str | None = None
    table_prefix: str = ""
    schema_dirs: tuple[File, ...] = ()
    encoding: str | None = None  # of text
    envelope: str | None = None  # of a draft

    def __post_init__(self) -> None:
        object.__setattr__(self, "schema", as_files(self.schema))
        object.__setattr__(self, "schema_dirs", as_files(self.schema_dirs))
        if self.record_unit is not None:  # a Python caller may give a number
            object.__setattr__(self, "record_unit", str(self.record_unit))
