"""The work of `check` and `diff` on one job."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..compiler.compiler import Compiler
from ..compiler.options import CompileOptions
from ..descriptor.model import Descriptor
from ..diagnostics import CompileError, Diagnostic
from ..drafting.samples import Sample
from ..formats.options import File
from ..formats.xml import XmlFormat
from ..plan import Plan
from ..schema.model import Schema
from .changes import Change, Comparison, Version
from .findings import findings
from .notes import left_out, unit_survey


@dataclass(frozen=True)
class Checked:
    diagnostics: tuple[Diagnostic, ...]
    plan: Plan | None = None  # None if there are errors
    schema: Schema | None = None


def check_job(
    job: CompileOptions, coverage: bool = False, writer: bool = False
) -> Checked:
    schema = None
    try:
        compiler = Compiler(job)
        schema = schema_of(compiler)
        descriptor, plan = compiler.compile()
        usual = compiler.write_plan()[1] if writer else plan.diagnostics
    except CompileError as error:
        return Checked(error.diagnostics, None, schema)
    further = analysed(job, descriptor, plan, schema, coverage)
    return Checked((*usual, *further), plan, schema)


def schema_of(compiler: Compiler) -> Schema | None:
    format, sample = compiler.format, compiler.sample
    if not isinstance(format, XmlFormat):
        return None
    return format.schema_for(sample if isinstance(sample, Sample) else None)


def analysed(
    job: CompileOptions,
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
    if job.descriptor is not None and not schema.inferred:
        yield from findings(descriptor, schema)
    if job.descriptor is None and job.record_unit is None:
        yield from unit_survey(plan, schema)
    if coverage:
        yield from left_out(plan, schema)


def schema_changes(job: CompileOptions, old: File, new: File) -> list[Change]:
    """Raises CompileError if a schema is unreadable, or the descriptor does not fit the old."""
    versions: list[Version] = []
    for path in (old, new):
        checked = check_job(replace(job, schema=path))
        if checked.schema is None or not (checked.plan or versions):
            raise CompileError(checked.diagnostics)
        versions.append(Version(checked.schema, checked.plan, checked.diagnostics))
    return Comparison(*versions).changes()
