"""Imports run one way, and the runtime can be lifted into one file."""

import ast
import sys
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "codegen" / "rowmill"
MAY_IMPORT = {
    "runtime": set(),
    "arrow": {"runtime", "cache", "diagnostics"},
    "destinations": {"runtime", "extras"},
    "schema": {"runtime", "diagnostics"},
    "descriptor": {"runtime", "diagnostics", "schema"},
    "proofs": {"runtime", "schema"},
    "plan": {"runtime", "diagnostics", "schema", "proofs", "descriptor"},
    "analysis": {"runtime", "diagnostics", "schema", "proofs", "descriptor", "plan"},
    "spark": {"runtime", "arrow", "destinations", "emit", "formats", "extras"}
    | {"compiler", "loading", "parser", "rereading"},
    "emit": {"runtime", "diagnostics", "plan", "templates"},
}


def modules(layer=""):
    paths = sorted((PACKAGE / layer).rglob("*.py"))
    assert paths
    return [(path, ast.parse(path.read_bytes())) for path in paths]


def imports(layer=""):
    """Each file with each name that it imports, in full and split at the dots."""
    for path, tree in modules(layer):
        package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    yield path, [*base.split("."), alias.name]


def bindings(statement):
    """The names that a top-level statement binds, and for an import, to what."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name, None
        case ast.Assign() | ast.AnnAssign():
            for target in getattr(statement, "targets", None) or [statement.target]:
                for node in ast.walk(target):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        yield node.id, None
        case ast.Import(names=aliases):
            for alias in aliases:
                yield alias.asname or alias.name, alias.name
        case ast.ImportFrom(level=0, module=module, names=aliases):
            for alias in aliases:
                yield alias.asname or alias.name, f"{module}.{alias.name}"


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    allowed = {layer, *MAY_IMPORT[layer]}
    assert not [
        (path.name, ".".join(name))
        for path, name in imports(layer)
        if name[0] == "rowmill" and allowed.isdisjoint(name[1:2])
    ]


def test_only_the_schema_layer_imports_xmlschema():
    importers = {path for path, name in imports() if name[0] == "xmlschema"}
    assert {path.relative_to(PACKAGE).parts[0] for path in importers} == {"schema"}


def test_the_runtime_needs_only_the_standard_library():
    packages = {name[0] for _, name in imports("runtime")}
    assert packages - sys.stdlib_module_names == {"rowmill"}


def test_runtime_siblings_are_imported_by_name_at_the_top():
    for path, tree in modules("runtime"):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                where = f"{path.name}:{node.lineno}"
                assert node.level <= 2 and node.module and node in tree.body, where
                assert not any(alias.asname for alias in node.names), where


def test_a_top_level_name_means_one_thing_across_the_runtime():
    meanings = defaultdict(set)
    for path, tree in modules("runtime"):
        for statement in tree.body:
            for name, imported in bindings(statement):
                meanings[name].add(imported or path)
    assert not {name: found for name, found in meanings.items() if len(found) > 1}
