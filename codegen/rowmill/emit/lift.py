"""The runtime definitions that a module uses, as one text with their comments."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from importlib.util import resolve_name
from itertools import groupby
from symtable import symtable

RUNTIME = "rowmill.runtime"


@dataclass(frozen=True)
class Definition:
    module: str
    text: str
    uses: frozenset[str]
    is_block: bool  # a function or a class


@dataclass(frozen=True)
class Runtime:
    definitions: dict[str, Definition]  # each after those that it needs
    imports: dict[str, str]  # a standard name -> its module; "" if it is a module
    summaries: dict[str, str]  # a module -> its docstring


def names_in(source: str) -> frozenset[str]:
    """The global names that code uses."""
    names, scopes = set(), [symtable(source, "<runtime>", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
        symbols = scope.get_symbols()
        names |= {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}
    return frozenset(names)


def quoted_annotations(source: str) -> Iterator[str]:
    """Of top-level functions, which stand before the names that they speak of."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            arguments = (a for a in ast.walk(node.args) if isinstance(a, ast.arg))
            for each in (node.returns, *(a.annotation for a in arguments)):
                if isinstance(each, ast.Constant) and isinstance(each.value, str):
                    yield each.value


def defined_by(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
            return ""
    raise NotImplementedError(f"cannot lift this: {ast.unparse(node)}")


def definitions_of(
    module: str, source: str, tree: ast.Module
) -> Iterator[tuple[str, Definition]]:
    lines, start = source.splitlines(), 0
    for node in tree.body:
        if name := defined_by(node):
            text = "\n".join(lines[start : node.end_lineno]).strip()
            is_block = isinstance(node, ast.FunctionDef | ast.ClassDef)
            yield name, Definition(module, text, names_in(text), is_block)
        start = node.end_lineno or start


def sources_in(package: str) -> Iterator[tuple[str, str]]:
    for entry in sorted(files(package).iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith("_"):
            continue
        if entry.is_dir():
            yield from sources_in(f"{package}.{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{package}.{entry.name[:-3]}", entry.read_text(encoding="utf-8")


@cache
def runtime() -> Runtime:
    sources = dict(sources_in(RUNTIME))
    trees = {module: ast.parse(source) for module, source in sources.items()}
    siblings: dict[str, list[str]] = {module: [] for module in trees}
    imports = dict.fromkeys(
        ["overload", "Unpack"], "typing"
    )  # which only the interface's template uses
    for module, tree in trees.items():
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.level:
                relative = "." * node.level + (node.module or "")
                package = module.rpartition(".")[0]
                siblings[module].append(resolve_name(relative, package))
            elif isinstance(node, ast.ImportFrom | ast.Import):
                home = getattr(node, "module", "")
                imports |= {alias.name: home for alias in node.names}
    definitions = {
        name: definition
        for module in TopologicalSorter(siblings).static_order()
        for name, definition in definitions_of(module, sources[module], trees[module])
    }
    docstrings = {
        module: ast.get_docstring(tree) or "" for module, tree in trees.items()
    }
    return Runtime(definitions, imports, docstrings)


def reached(source: str) -> set[str]:
    """The names that this source needs, directly or through the runtime."""
    definitions = runtime().definitions
    waiting = list(names_in("\n".join([source, *quoted_annotations(source)])))
    names: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in names:
            names.add(name)
            waiting += definitions[name].uses if name in definitions else ()
    return names


def imports_text(names: set[str]) -> str:
    """In the order of isort: constants, then classes, then functions."""
    imports, lines = runtime().imports, []
    found = sorted(
        names & imports.keys(),
        key=lambda n: (imports[n], not n.isupper(), n[0].islower(), n.lower(), n),
    )
    for home, own in groupby(found, key=imports.get):
        if home:
            lines.append(f"from {home} import {', '.join(own)}\n")
        else:
            lines += (f"import {name}\n" for name in own)
    return "".join(lines)


def runtime_text(names: set[str]) -> str:
    """Those definitions, each module's under its docstring, spaced as black would."""
    needed = (found for name, found in runtime().definitions.items() if name in names)
    parts = []
    for module, group in groupby(needed, key=lambda found: found.module):
        summary = runtime().summaries[module].splitlines()
        parts.append("\n".join(f"# {line}".rstrip() for line in summary))
        for is_block, run in groupby(group, key=lambda found: found.is_block):
            texts = [found.text for found in run]
            parts += texts if is_block else ["\n".join(texts)]
    return "\n\n\n".join(parts) + "\n"
