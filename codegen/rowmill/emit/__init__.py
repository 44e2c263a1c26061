"""A Plan as the source of a module. Nothing here decides anything about the data.

- `rows`, `states`, `builders`: the row types, the XML states, and the tables' functions.
- `literals`: values and names as source. `imports`: where the names that it uses live.
- `vendor`: the runtime, copied into a module that is to stand alone.

The templates lay these parts out. `compile` and `load` run the same source, unformatted.
"""

import builtins
from collections.abc import Iterable, Sequence
from functools import cache, partial

import jinja2

from ..module_form import INSTALLED, NOTICE, ONE_FILE, TOOLS_OFF, Form
from ..plan.model import JsonSplitting, Plan, XmlSplitting
from ..runtime.strict.rules import Rules
from ..runtime.writing.write_plan import WritePlan
from ..runtime_files import exact_version
from .builders import BuilderEmitter
from .imports import (
    homes,
    import_lines,
    names_used,
    runtime_import_lines,
    standard_import_lines,
)
from .literals import Code, Identifiers, call, comment, literal, prose
from .rows import RowType, record_types, row_types
from .rules import RuleEmitter, formatted_around_rules
from .states import StateEmitter
from .vendor import VendoredRuntime, runtime_names

# What the templates define themselves.
OWN_NAMES = """
    AnyRow BUILDERS ERROR_FINDER Keywords NAMESPACES PROGRAM RECORDS TABLES Tables WRITE_PLAN
    batches errors item passed read records require_version rows schema_rules write
"""
ASSERTION_IMPORT = (
    "from rowmill.plan.validation.assertions import Assertion, AssertionWatcher"
)
RUNTIME_HEADING = "# == Runtime ==\n"


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rowmill.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"literal": literal, "prose": prose, "comment": comment}
    environment.globals["RuleEmitter"] = RuleEmitter
    return environment


def program_call(
    plan: Plan, states: StateEmitter | None, tables: BuilderEmitter, is_lean: bool
) -> Code:
    """The expression that makes the module's program."""
    parts = Code("BUILDERS"), tables.flush_rules
    if isinstance(plan.splitting, JsonSplitting):
        return call("JsonProgram", Code("JSON_STATES"), *parts)
    if not (states and isinstance(plan.splitting, XmlSplitting)):
        return call("TextProgram", Code("SPLITTING"), *parts)
    if is_lean:
        return call("LeanProgram", states.machine(), *parts)
    counted = tuple(
        link for link in tables.counted_links if link not in plan.flush.held
    )
    facts = {"has_file_columns": tables.has_file_columns, "counted_links": counted}
    kind = "Counting" if plan.counts_unmapped else ""
    if plan.splitting.rules:
        return call(
            f"{kind}StrictProgram",
            states.machine(),
            *parts,
            Code("schema_rules"),
            **facts,
        )
    return call(f"{kind}XmlProgram", states.machine(), *parts, **facts)


def module_body(
    plan: Plan,
    write_plan: WritePlan | None,
    form: Form,
    records: Sequence[RowType] = (),
    has_comments: bool = False,
) -> str:
    """All that is particular to a parser, without its imports.

    With `has_comments`, TABLES repeats the row types' documentation, for a load to store.
    """
    rows = row_types(plan.tables)
    types = [*rows, *records]
    taken = [*homes(), *vars(builtins), *OWN_NAMES.split(), *(t.name for t in types)]
    names = Identifiers(taken if form.runtime else [*taken, *runtime_names()])
    states = StateEmitter(plan.states, names) if plan.states else None
    tables = BuilderEmitter(plan, names)
    return render(
        "module",
        plan=plan,
        rows=rows,
        records=records,
        has_comments=has_comments,
        hidden_types=sorted({name for each in types for name in each.hidden_types}),
        states=states,
        is_json=isinstance(plan.splitting, JsonSplitting),
        tables=tables,
        program=program_call(plan, states, tables, form.is_lean),
        write_plan=write_plan,
        form=form,
    )


def render(template: str, **values: object) -> str:
    return templates().get_template(f"{template}.py.jinja").render(values)


def bare_source(plan: Plan) -> str:
    """The source that `compile` and `load` run: it imports rowmill's own runtime."""
    body = module_body(plan, None, Form(INSTALLED), has_comments=True)
    return with_imports(body, plan.rules)


def rules_source(rules: Rules) -> str:
    """The source that `validate` runs, which only defines `schema_rules`."""
    return with_imports(render("rules", rules=rules), rules)


def with_imports(source: str, rules: Rules | None) -> str:
    names = names_used(source)
    runtime = runtime_import_lines(names, INSTALLED.absolute)
    if rules and rules.has_assertions:
        runtime.append(ASSERTION_IMPORT)
    return "\n".join([*standard_import_lines(names), *runtime, source])


def exported_names(
    plan: Plan, has_writer: bool, form: Form, records: Sequence[RowType]
) -> list[str]:
    names = ["AnyRow", "Limits", "ParseError", "TABLES", "Table", "Tables"]
    names += ["batches", "read", "rows", *(row.name for row in row_types(plan.tables))]
    if not (form.is_lean and plan.states):
        names += ["FilesPassedOver", "Reject"]
    if getattr(plan.splitting, "predicates", None):
        names += ["MissingPredicate"]
    if plan.rules:
        names += ["errors"]
    if records:
        names += ["records", *(record.name for record in records)]
    if has_writer:
        names += ["WriteError", "write"]
    return sorted(names, key=lambda name: (not name.isupper(), name))


def module_source(
    plan: Plan,
    write_plan: WritePlan | None = None,
    form: Form = ONE_FILE,
    made_from: Iterable[str] = (),
) -> str:
    """A formatted module. `made_from` describes its inputs for the header, a line each."""
    import black

    rows = [] if form.is_lean else row_types(plan.tables)
    records = record_types(rows, runtime_names())
    body = module_body(plan, write_plan, form, records)
    exported = exported_names(plan, write_plan is not None, form, records)
    names = names_used(body) | (homes().keys() & exported)
    script_names = {"run_script"}
    if getattr(plan.splitting, "predicates", None):
        script_names.add("predicates_from")
    values = {
        "form": form,
        "imports": runtime_import_lines,
        "script_names": script_names,
    }
    script = "" if form.is_lean else render("script", **values)
    if form.runtime:
        vendored = None
        typing = {"TYPE_CHECKING"} if form.runtime.relative else set()
        standard = standard_import_lines(names | typing)
    else:
        vendored = VendoredRuntime(f"{body}\n{script}", exported)
        standard = import_lines(vendored.imports())
    head = render(
        "head",
        **values,
        notice=NOTICE,
        made_from=made_from,
        has_writer=write_plan is not None,
        standard_imports=standard,
        names=names,
        version=exact_version(),
        exported=exported,
    )
    # The runtime is formatted already, and black would spend seconds on it.
    format = partial(black.format_str, mode=black.Mode())
    source = formatted_around_rules(f"{head}\n\n{body}\n\n{script}", format)
    if vendored:
        before, heading, after = source.partition(f"\n{RUNTIME_HEADING}")
        source = f"{before}{heading}\n{vendored.text()}\n\n{after.lstrip()}"
    # Only now, or black would have left the module alone too.
    return source.replace('\n"""', f'\n{TOOLS_OFF}"""', 1)
