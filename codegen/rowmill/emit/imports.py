"""The names that generated code may use, and the modules that they come from."""

import re
from functools import cache
from importlib import import_module

STANDARD_NAMES = {
    "collections.abc": "Callable Iterator",
    "datetime": "date datetime time",
    "decimal": "Decimal",
    "typing": "Any Literal NamedTuple TypeAlias Unpack overload",
}
RUNTIME_NAMES = {
    "conversion.value_types": "ATTRIBUTES BASE64 BOOLEAN DATE DATETIME DECIMAL DOUBLE HEX"
    " INTEGER TIME",
    "errors": "ParseError WriteError",
    "inputs.plain": "Source",
    "json.program": "JsonProgram",
    "options": "Limits ReadOptions Reject",
    "outputs.script": "run_script",
    "rows.batch": "AS_POSITION Field Rows",
    "rows.builders": "Columns TableBuilder TableRows",
    "rows.chunks": "Opening",
    "rows.columns": "FirstOf map_of only",
    "rows.predicates": "has_text is_nth where",
    "rows.raw": "RawRows",
    "rows.routed_tables": "Entry NamedTables RoutedTable entry_paths",
    "rows.run": "FlushRules",
    "rows.vectors": "Index",
    "rows.waiting": "Awaited WaitingRules",
    "strict.program": "StrictProgram",
    "tables": "Table",
    "text.predicates": "predicates_from",
    "text.program": "TextProgram",
    "writing.writer": "DocumentWriter Outlet Writable WriteOptions",
    "xml.captures": "Markup OtherAttributes element_name element_position element_type",
    "xml.lean": "LeanOptions LeanProgram",
    "xml.states": "Attributes Refused Skipped State StateMachine Text",
    "xml.units": "Round Unit",
    "xml_program": "XmlProgram",
}
# A plan may hold any NamedTuple of these modules.
PLAN_MODULES = """
    conversion.extracts conversion.formats conversion.json_text conversion.numbers
    conversion.ofx conversion.values conversion.zones json.states strict.rules
    text.columns text.cuts text.delimiters text.fields text.program text.sections text.tags
    writing.write_plan xml.canonical
"""
TEXTS = re.compile(r'''"""[^"]*"""|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*''')
# Not an attribute, a keyword argument, or the name of a row's field.
USED_NAME = re.compile(
    r"(?<![\w.])(?<!^    )\w+\b(?!=)|(?<=^    )\w+\b(?![:=])", re.MULTILINE
)


@cache
def homes() -> dict[str, str]:
    """By name, its module. Those of the runtime begin with a dot."""
    found = {n: home for home, names in STANDARD_NAMES.items() for n in names.split()}
    found |= {
        n: f".{home}" for home, names in RUNTIME_NAMES.items() for n in names.split()
    }
    for home in PLAN_MODULES.split():
        module = import_module(f"rowmill.runtime.{home}")
        for name, value in vars(module).items():
            if (
                isinstance(value, type)
                and hasattr(value, "_fields")
                and value.__module__ == module.__name__
            ):
                found[name] = f".{home}"
    return found


def imports_of(source: str) -> dict[str, list[str]]:
    """By module, the names that this source has to import, in the order of isort."""
    used = set(USED_NAME.findall(TEXTS.sub("", source))) & homes().keys()
    found: dict[str, list[str]] = {}
    for name in sorted(
        used, key=lambda n: (not n.isupper(), n[0].islower(), n.lower())
    ):
        found.setdefault(homes()[name], []).append(name)
    return dict(sorted(found.items()))
