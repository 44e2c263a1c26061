"""The options of a load, for the command and for `rowmill.load` alike.

To add one, give `LoadOptions` a field, and `cli/load.py` an option of the same name.
An option that shapes the parser is a field of `CompileOptions` instead.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import get_args

from ..destinations import kind_of
from ..destinations.urls import refuse_connection_string
from ..runtime.errors import DestinationError
from ..runtime.inputs.names import is_store_url
from ..runtime.outputs.folders import IfExists
from ..runtime.outputs.formulas import Formulas

ENGINES = ("auto", "machine", "patterns", "scanner")
NESTING_FORMATS = ("parquet", "jsonl", "duckdb")
COMPRESSIONS = ("snappy", "zstd", "gzip", "brotli", "lz4", "none")
CHOICES = {
    "if_exists": get_args(IfExists),
    "formulas": get_args(Formulas),
    "engine": ENGINES,
}
# Each of these options makes sense only with the other one.
NEEDS = {
    "reject_files": "rejects",
    "max_rejects": "rejects",
    "split_bytes": "spark",
    "cell_name": "cells",
    "query": "cells",
}


class OptionError(ValueError):
    """An option has a value that it cannot take, or does not go with another."""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class LoadOptions:
    """Where and how a load stores its rows. Paths may be given as path objects."""

    output: str
    format: str | None = None
    if_exists: IfExists = "fail"
    nested: bool = False
    reload: bool = False
    allow_empty: bool = False
    formulas: Formulas = "mark"
    rejects: str | None = None
    reject_files: bool = False
    max_rejects: int | str | None = None  # a count, or a share such as "5%"
    summary: str | None = None
    compression: str | None = None  # of Parquet
    cells: str | None = None  # the column that holds the documents
    cell_name: str | None = None
    query: str | None = None
    threads: int | None = None
    engine: str = "auto"
    spark: str | None = None
    split_bytes: int | None = None

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, os.PathLike):
                object.__setattr__(self, name, os.fsdecode(value))
        self._check_values()
        self._check_files()
        if self.nested:
            self._check_nested()

    @property
    def keeps_stored_rows(self) -> bool:
        return self.if_exists in ("append", "merge")

    @property
    def skips_stored_inputs(self) -> bool:
        return self.keeps_stored_rows and not self.reload

    def has_too_many(self, rejected: int, loaded: int | None = None) -> bool:
        """Whether the rejects exceed `max_rejects`. A share needs the records `loaded`."""
        limit = str(self.max_rejects)
        if not limit.endswith("%"):
            return self.max_rejects is not None and rejected > int(limit)
        share = Fraction(limit[:-1]) / 100
        return loaded is not None and rejected > share * (loaded + rejected)

    def _check_values(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                known = ", ".join(choices)
                raise OptionError(f"{flag(name)} is one of {known}; not {value!r}")
        if self.compression not in (None, *COMPRESSIONS):
            known = ", ".join(COMPRESSIONS)
            raise OptionError(
                f"--compression is one of {known}; not {self.compression!r}"
            )
        if self.compression and kind_of(self.output, self.format)[0] != "parquet":
            raise OptionError("--compression is only for Parquet")
        if self.cells is not None and self.spark:
            raise OptionError("--cells does not go with --spark")
        for name, needed in NEEDS.items():
            value = getattr(self, name)
            if value is not None and value is not False and not getattr(self, needed):
                raise OptionError(f"{flag(name)} needs {flag(needed)}")
        for name, least in ("threads", 1), ("split_bytes", 0):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise OptionError(f"{flag(name)} is a whole number from {least} up")
        count_or_share = r"[0-9]{1,18}|(100|[0-9]{1,2}(\.[0-9]{1,18})?)%"
        limit = self.max_rejects
        if limit is not None and not re.fullmatch(count_or_share, str(limit)):
            raise OptionError(
                f"--max-rejects is a count, or a share such as 5%; not {limit!r}"
            )

    def _check_nested(self) -> None:
        format, _ = kind_of(self.output, self.format)
        if format not in NESTING_FORMATS:
            known = ", ".join(NESTING_FORMATS)
            raise OptionError(
                f"--nested needs one of {known}; {format} holds flat tables"
            )
        if self.keeps_stored_rows:
            raise OptionError(
                f"--nested does not go with --if-exists {self.if_exists}: replace the"
                " nested tables, or add to flat ones"
            )

    def _check_files(self) -> None:
        uses = {os.path.realpath(self.output): "rows"}
        for use, path in ("rejects", self.rejects), ("the summary", self.summary):
            if path is None:
                continue
            if not isinstance(path, str) or is_store_url(path):
                raise OptionError(f"a load writes {use} to a file: give its path")
            refuse_connection_string(path)
            if (other := uses.setdefault(os.path.realpath(path), use)) != use:
                raise DestinationError(f"{path} cannot hold both {other} and {use}")
