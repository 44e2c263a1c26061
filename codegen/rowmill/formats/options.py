"""The compile options that a format reads. `CompileOptions` adds the others."""

from dataclasses import dataclass
from os import PathLike

from ..runtime.inputs.plain import Source

File = str | PathLike[str]


@dataclass(frozen=True)
class FormatOptions:
    schema: File | None = None
    descriptor: File | None = None
    samples: Source | None = None
    root: str | None = None
    record_unit: str | None = None
    table_prefix: str = ""
    schema_dirs: tuple[File, ...] = ()
    encoding: str | None = None  # of text
