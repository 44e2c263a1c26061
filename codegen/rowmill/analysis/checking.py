"""The work of `rowmill check` and `rowmill diff`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..compiler.compiler import Compiler
from ..compiler.options import CompileOptions
from ..descriptor.model import Descriptor
from ..diagnostics import CompileError, Diagnostic
from ..formats.options import File
from ..plan import Plan
from ..schema.model import Schema
from .changes import Change, SchemaComparison, SchemaVersion
from .findings import findings
from .notes import left_out, unit_survey


@dataclass(frozen=True)
class CheckResult:
    diagnostics: tuple[Diagnostic, ...]
    plan: Plan | None = None  # None if there are errors
    schema: Schema | None = None


def check_parser(
    options: CompileOptions, coverage: bool = False, writer: bool = False
) -> CheckResult:
    """Compile and analyse one parser. Errors are returned, not raised."""
    schema = None
    try:
        compiler = Compiler(options)
        schema = compiler.format.schema_for(compiler.sample)
        descriptor, plan = compiler.compile()
        usual = compiler.write_plan()[1] if writer else plan.diagnostics
    except CompileError as error:
        return CheckResult(error.diagnostics, None, schema)
    further = analysed(options, descriptor, plan, schema, coverage)
    return CheckResult((*usual, *further), plan, schema)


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
        yield from findings(descriptor, schema)
    if options.descriptor is None and options.record_unit is None:
        yield from unit_survey(plan, schema)
    if coverage:
        yield from left_out(plan, schema)


def schema_changes(options: CompileOptions, old: File, new: File) -> list[Change]:
    """Return what the change from one schema to another does to the descriptor.

    Raises CompileError if a schema is unreadable, or the descriptor does not fit the
    old one.
    """
    versions: list[SchemaVersion] = []
    for path in (old, new):
        checked = check_parser(replace(options, schema=(path,)))
        if checked.schema is None or not (checked.plan or versions):
            raise CompileError(checked.diagnostics)
        versions.append(
            SchemaVersion(checked.schema, checked.plan, checked.diagnostics)
        )
    return SchemaComparison(*versions).changes()
