"""Compile an XSD and a load descriptor into a parser that turns XML into table rows.

    parser = rowmill.compile("orders.xsd", "orders.load.xml")
    tables = parser.read("orders.xml")

docs/api.md is the reference, and CONTRIBUTING.md has the map of the packages.
"""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from .diagnostics import CompileError, Diagnostic
from .runtime.errors import ParseError, WriteError
from .runtime.options import Limits, Reject

if TYPE_CHECKING:
    from .api import Parser
    from .runtime.inputs.plain import Source

__all__ = [
    "CompileError",
    "Diagnostic",
    "Limits",
    "ParseError",
    "Reject",
    "WriteError",
    "compile",
]


def compile(
    schema: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    descriptor: str | PathLike[str] | None = None,
    *,
    samples: Source | None = None,
    root: str | None = None,
    record_unit: int | str | None = None,
    strict: bool = False,
    table_prefix: str = "",
    encoding: str | None = None,
    schema_dirs: Iterable[str | PathLike[str]] = (),
    dtd: str | PathLike[str] | None = None,
    limits: Limits = Limits(),  # noqa: B008
) -> Parser:
    """Compile a parser in memory, or raise CompileError with every problem.

    Without `descriptor` one is drafted; without `schema` it is inferred from `samples`.
    Several schemas are versions of one input.
    With `strict` it refuses what the XSD refuses.
    `dtd` and `limits` are used for the samples, and are the parser's defaults.
    """
    from .api import Parser
    from .compiler.compiler import Compiler
    from .compiler.options import CompileOptions
    from .formats.options import as_files

    options = CompileOptions(
        as_files(schema),
        descriptor,
        samples,
        root,
        None if record_unit is None else str(record_unit),
        table_prefix,
        tuple(schema_dirs),
        encoding,
        dtd=dtd,
        limits=limits,
        strict=strict,
    )
    return Parser(Compiler(options))
