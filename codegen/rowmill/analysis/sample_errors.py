"""With --strict, `rowmill check` also validates its samples."""

from dataclasses import replace

from ..compiler.options import CompileOptions
from ..diagnostics import Diagnostic, Place
from ..runtime.errors import ParseError
from ..runtime.inputs.rereading import rereadable
from .checking import CheckResult, check_parser


def diagnostic_of(error: ParseError) -> Diagnostic:
    message = ": ".join(filter(None, (error.path, error.reason_and_hint)))
    return Diagnostic("error", "invalid-xml", message, Place(error.source, error.line))


def check_with_samples(
    options: CompileOptions, coverage: bool, writer: bool
) -> CheckResult:
    """As `check_parser`, with an error for each violation in a strict parser's samples."""
    if not (options.strict and options.samples):
        return check_parser(options, coverage, writer)
    from ..runtime.strict.error_finder import ErrorFinder

    with rereadable(options.samples) as samples:
        checked = check_parser(
            replace(options, samples=samples.from_start()), coverage, writer
        )
        if not (checked.plan and (rules := checked.plan.rules)):
            return checked
        names = "dtd", "limits", "encoding", "repair"
        keywords = {name: getattr(options, name) for name in names}
        keywords["notices"] = lambda _: None  # sampling has given them already
        errors = ErrorFinder(lambda: rules).errors(samples.from_start(), keywords)
        found = tuple(map(diagnostic_of, errors))
    if not found:
        return checked
    return replace(checked, diagnostics=checked.diagnostics + found, plan=None)
