"""Imports run one way, names are unique, and the runtime can be joined into one file."""

import ast
import sys
import tomllib
from collections import defaultdict
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from rowmill.emit.vendor import runtime_names
from rowmill.runtime import VERSION

PACKAGE = Path(__file__).parents[1] / "codegen" / "rowmill"
# Each may import only those before it, even inside a function.
LAYERS = """
    runtime runtime_files module_form diagnostics extras object_storage destinations
    schema content descriptor drafting plan writer emit formats compiler analysis
    scanner arrow loading spark running api project cli __init__ __main__
""".split()  # noqa: SIM905
# Hatch loads this plugin by its entry point, and nothing in rowmill imports it.
HATCH_HOOK = PACKAGE / "project" / "hatch.py"


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@cache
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


def test_every_package_and_loose_module_has_a_layer():
    assert {layer_of(path) for path, _ in modules()} == set(LAYERS)


def test_imports_run_one_way_so_that_there_is_no_circle():
    ranks = {layer: rank for rank, layer in enumerate(["templates", *LAYERS])}
    assert not [
        f"{path.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for path, name in imports()
        if name[0] == "rowmill"
        and path != HATCH_HOOK
        and ranks.get([*name, ""][1], ranks["__init__"]) > ranks[layer_of(path)]
    ]


def test_no_class_name_is_defined_twice():
    homes = defaultdict(list)
    for path, tree in modules():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path.relative_to(PACKAGE)))
    assert not {name: paths for name, paths in homes.items() if len(paths) > 1}


def test_pyproject_lists_every_package():
    project = tomllib.loads((PACKAGE.parents[1] / "pyproject.toml").read_text())
    folders = {path.parent.relative_to(PACKAGE.parent) for path, _ in modules()}
    packages = {".".join(folder.parts) for folder in folders} | {"rowmill.templates"}
    assert set(project["tool"]["setuptools"]["packages"]) == packages


def test_only_the_schema_layer_imports_xmlschema():
    importers = {path for path, name in imports() if name[0] == "xmlschema"}
    assert {path.relative_to(PACKAGE).parts[0] for path in importers} == {"schema"}


def test_the_runtime_needs_only_the_standard_library():
    packages = {name[0] for _, name in imports("runtime")}
    assert packages - sys.stdlib_module_names == {"rowmill"}
    assert "__future__" not in packages  # it would change all of a one-file module


def test_runtime_siblings_are_imported_by_name():
    """One file has no such imports, not even those within functions."""
    for path, tree in modules("runtime"):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                where = f"{path.name}:{node.lineno}"
                assert node.level <= 2 and node.module, where
                assert not any(alias.asname for alias in node.names), where


def test_no_row_type_can_take_a_name_of_the_runtime():
    """A table's row type is named after it, and only RawRow is kept free."""
    assert {name for name in runtime_names() if name.endswith("Row")} <= {"RawRow"}


def test_all_the_runtimes_names_are_kept_from_generated_code():
    statements = (each for _, tree in modules("runtime") for each in tree.body)
    assert {name for s in statements for name, _ in bindings(s)} <= runtime_names()


def test_the_runtime_has_the_version_of_the_package():
    project = tomllib.loads((PACKAGE.parents[1] / "pyproject.toml").read_text())
    assert project["project"]["version"] == VERSION


def test_a_top_level_name_means_one_thing_across_the_runtime():
    meanings = defaultdict(set)
    for path, tree in modules("runtime"):
        for statement in tree.body:
            for name, imported in bindings(statement):
                meanings[name].add(imported or path)
    assert not {name: found for name, found in meanings.items() if len(found) > 1}
