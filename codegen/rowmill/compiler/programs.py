"""Runs a parser's generated source in this process, with no file."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..runtime.program import Program
from .pickling import COMPILED_MODULE, make_rows_picklable

if TYPE_CHECKING:
    from ..plan import Plan

VOCABULARY = """
    program states rows.mapping xml.canonical
    conversion.value_types conversion.extracts conversion.formats conversion.json_text
    conversion.numbers conversion.ofx conversion.zones
    strict.program strict.rules json.program
    text.columns text.cuts text.delimiters text.fields text.program text.sections text.tags
"""


@cache
def runtime_names() -> dict[str, Any]:
    """Return the runtime's names that generated source may use."""
    names: dict[str, Any] = {}
    for module in VOCABULARY.split():
        names |= vars(import_module(f"rowmill.runtime.{module}"))
    return names


def program_of(plan: Plan) -> Program:
    from ..emit import bare_source

    return program_from(bare_source(plan))


def program_from(source: str) -> Program:
    namespace: dict[str, Any] = runtime_names() | {"__name__": COMPILED_MODULE}
    exec(compile(source, "<rowmill>", "exec", dont_inherit=True), namespace)
    make_rows_picklable(namespace, source)
    program: Program = namespace["make_program"]()
    return program
