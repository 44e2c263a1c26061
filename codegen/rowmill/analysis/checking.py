"""The work of `rowmill check`."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..compiler.compiler import Compiler
from ..compiler.options import CompileOptions
from ..descriptor.model import Descriptor
from ..diagnostics import CompileError, Diagnostic
from ..plan import Plan
from ..schema.model import Schema
from .findings import findings
from .notes import left_out, unit_survey
from .resolved import ResolvedDescriptor
from .settings import setting_warnings


@dataclass(frozen=True)
class CheckResult:
    diagnostics: tuple[Diagnostic, ...]
    plan: Plan | None = None  # None if it does not compile
    schema: Schema | None = None


def check_parser(
    options: CompileOptions, coverage: bool = False, writer: bool = False
) -> CheckResult:
    """Compile and analyse one parser. Errors are returned, not raised."""
    schema, of_settings = None, list[Diagnostic]()
    try:
        compiler = Compiler(options)
        if written := compiler.format.written:
            of_settings += setting_warnings(written, writer)
        schema = compiler.format.schema_for(compiler.sample)
        descriptor, plan = compiler.compile()
        usual = compiler.write_plan()[1] if writer else plan.diagnostics
    except CompileError as error:
        return CheckResult((*error.diagnostics, *of_settings), None, schema)
    further = analysed(options, descriptor, plan, schema, coverage)
    return CheckResult((*usual, *of_settings, *further), plan, schema)


def analysed(
    options: CompileOptions,
    descriptor: Descriptor,
    plan: Plan,
    schema: Schema | None,
    coverage: bool,
) -> Iterator[Diagnostic]:
    if schema is None:
        if coverage:
            need = "an XSD or XML samples to compare the columns with"
            yield Diagnostic("warning", "nothing-to-cover", f"--coverage needs {need}")
        return
    if options.descriptor is not None and not schema.inferred:
        found = findings(ResolvedDescriptor(descriptor, schema))
        yield from dict.fromkeys(each.diagnostic for each in found)
    if options.descriptor is None and options.record_unit is None:
        yield from unit_survey(plan, schema)
    if coverage:
        yield from left_out(plan, schema)
