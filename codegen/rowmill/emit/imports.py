"""The names that generated code may use, and the modules that they come from."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import NamedTuple

STANDARD_NAMES = {
    "collections.abc": "Callable Iterator",
    "datetime": "date datetime time",
    "decimal": "Decimal",
    "typing": "TYPE_CHECKING Any Literal NamedTuple TypeAlias Unpack overload",
}
RUNTIME_NAMES = {
    "conversion.value_types": "ATTRIBUTES BASE64 BOOLEAN DATE DATETIME DECIMAL DOUBLE HEX"
    " INTEGER TIME",
    "errors": "MissingPredicate ParseError WriteError",
    "inputs.plain": "Source",
    "inputs.sources": "FilesPassedOver",
    "json.program": "JsonProgram",
    "options": "Limits ReadOptions Reject",
    "outputs.script": "run_script",
    "rows.batch": "AS_POSITION Field Rows",
    "rows.builders": "Columns TableBuilder TableRows",
    "rows.chunks": "Opening",
    "rows.columns": "FirstOf map_of only required required_list",
    "rows.keys": "with_unique_key",
    "rows.predicates": "has_attribute has_text is_nth where",
    "rows.raw": "RawRows",
    "rows.records": "RecordReader",
    "rows.routed_tables": "Entry NamedTables RoutedTable entry_paths",
    "rows.run": "FlushRules",
    "rows.vectors": "Index",
    "rows.waiting": "Awaited WaitingRules count_unclaimed",
    "strict.error_finder": "ErrorFinder",
    "strict.keys": "KeyWatcher",
    "strict.program": "StrictProgram",
    "strict.rules": "child_particle particles",
    "strict.unmapped": "CountingStrictProgram",
    "tables": "Table",
    "text.predicates": "predicates_from",
    "text.program": "TextProgram",
    "writing.given_records": "Writable recognized",
    "writing.writer": "DocumentWriter Output WriteOptions",
    "xml.captures": "Markup OtherAttributes element_name element_namespace"
    " element_position element_type",
    "xml.envelopes": "EnvelopeRules",
    "xml.lean": "LeanOptions LeanProgram",
    "xml.states": "Attributes Refused Skipped State StateMachine Text",
    "xml.units": "Round Unit",
    "xml_program": "XmlProgram",
    "xml_unmapped": "CountingXmlProgram",
}
# A plan may hold any NamedTuple of these modules.
PLAN_MODULES = """
    conversion.extracts conversion.formats conversion.json_text conversion.markers
    conversion.numbers conversion.ofx conversion.values conversion.zones json.states strict.rules
    text.columns text.cuts text.delimiters text.fields text.program text.sections text.tags
    writing.write_plan xml.canonical xml.own_text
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


class StandardImport(NamedTuple):
    home: str  # empty if a whole module is imported
    name: str


def standard_imports() -> dict[str, StandardImport]:
    return {n: StandardImport(h, n) for n, h in homes().items() if h[0] != "."}


def names_used(source: str) -> set[str]:
    """The names that this source has to import."""
    return set(USED_NAME.findall(TEXTS.sub("", source))) & homes().keys()


def import_lines(imports: Iterable[tuple[str, str]]) -> list[str]:
    """The statements for pairs of a module and a name, in the order of isort."""

    def order(pair: tuple[str, str]) -> tuple[str, bool, bool, str, str]:
        home, name = pair
        return home, not name.isupper(), name[0].islower(), name.lower(), name

    lines = []
    for home, pairs in groupby(sorted(imports, key=order), key=lambda pair: pair[0]):
        names = [name for _, name in pairs]
        if home:
            lines.append(f"from {home} import {', '.join(names)}")
        else:
            lines += (f"import {name}" for name in names)
    return lines


def standard_import_lines(names: Iterable[str]) -> list[str]:
    return import_lines((homes()[n], n) for n in names if homes()[n][0] != ".")


def runtime_import_lines(names: Iterable[str], package: str) -> list[str]:
    return import_lines(
        (package + homes()[n], n) for n in names if homes()[n][0] == "."
    )
