"""Runs a parser's generated source in this process, with no file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..runtime.full_program import Program
from .pickling import COMPILED_MODULE, make_rows_picklable

if TYPE_CHECKING:
    from ..plan import Plan


def program_of(plan: Plan) -> Program:
    from ..emit import bare_source

    return program_from(bare_source(plan))


def program_from(source: str) -> Program:
    namespace: dict[str, Any] = {"__name__": COMPILED_MODULE}
    exec(compile(source, "<rowmill>", "exec", dont_inherit=True), namespace)
    program: Program = namespace["PROGRAM"]
    make_rows_picklable(program, source)
    return program
