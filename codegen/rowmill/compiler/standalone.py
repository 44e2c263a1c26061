"""Takes out of a plan what a generated module cannot do with the standard library."""

from dataclasses import replace

from ..diagnostics import Diagnostic
from ..plan.model import Plan, XmlSplitting
from ..plan.validation.rules import without_assertions
from ..runtime.writing.write_plan import WritePlan

UNCHECKED_ASSERTIONS = Diagnostic(
    "warning",
    "not-validated",
    "a generated module cannot check the schema's assertions",
    hint="`rowmill validate` does, as do the other commands and `rowmill.compile`",
)


def for_standard_library(
    plan: Plan, write_plan: WritePlan | None
) -> tuple[Plan, WritePlan | None, tuple[Diagnostic, ...]]:
    """The plans without assertions, and a warning if they had any."""
    warnings: tuple[Diagnostic, ...] = ()
    if plan.rules and plan.rules.has_assertions:
        splitting = XmlSplitting(plan.states, without_assertions(plan.rules))
        plan, warnings = replace(plan, splitting=splitting), (UNCHECKED_ASSERTIONS,)
    if write_plan and write_plan.rules and write_plan.rules.has_assertions:
        write_plan = write_plan._replace(rules=without_assertions(write_plan.rules))
        warnings = (UNCHECKED_ASSERTIONS,)
    return plan, write_plan, warnings
