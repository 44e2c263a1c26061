"""Copies the part of the runtime that a module can reach into the module's own file.

A top-level definition is copied if copied code uses its name. A method is copied if its
class is, and copied code uses its name as an attribute of anything.
"""

import ast
import io
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from graphlib import TopologicalSorter
from importlib import import_module
from itertools import groupby
from symtable import symtable
from typing import NamedTuple

from ..runtime_files import imported_by, runtime_sources, with_their_imports
from .imports import StandardImport, homes, standard_imports

# The standard library calls these on any object that it is given as a file.
FILE_METHODS = frozenset(dir(io.RawIOBase))
# Finds too many names, which does no harm: see `runtime_names`.
TOP_LEVEL_NAMES = re.compile(
    r"^(?:def|class) (\w+)|^(\w[\w, ]*)[:=]|^(?:from \w\S* )?import (\([^)]*|.*)",
    re.MULTILINE,
)


class Uses(NamedTuple):
    names: set[str]  # global ones
    attributes: set[str]


def uses_of(source: str) -> Uses:
    uses, scopes = Uses(set(), set()), [symtable(source, "<runtime>", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_referenced() and symbol.is_global():
                uses.names.add(symbol.get_name())
            if symbol.is_referenced() and scope.get_type() == "class":
                uses.attributes.add(symbol.get_name())  # as in `__call__ = method`
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr=name):
                uses.attributes.add(name)
            case ast.MatchClass(kwd_attrs=names):
                uses.attributes.update(names)
            case ast.Call(
                ast.Name("getattr" | "hasattr" | "attrgetter" | "methodcaller"), given
            ):
                uses.attributes.update(strings_in(*given))
            case (
                ast.arg(annotation=ast.expr() as hint)
                | ast.AnnAssign(annotation=hint)
                | ast.FunctionDef(returns=ast.expr() as hint)
            ):
                for quoted in strings_in(hint):
                    uses.names.update(re.findall(r"(?<![\w.])\w+", quoted))
    return uses


def strings_in(*nodes: ast.AST) -> Iterator[str]:
    """The strings in expressions, but for the values of a Literal type."""
    for node in nodes:
        match node:
            case ast.Constant(str(text)):
                yield text
            case ast.Subscript(ast.Name("Literal")):
                pass
            case _:
                yield from strings_in(*ast.iter_child_nodes(node))


class Definition:
    """One top-level statement of the runtime, with the comments above it."""

    def __init__(self, module: str, node: ast.stmt, lines: dict[int, str]) -> None:
        self.module, self.node, self.whole_lines = module, node, lines
        self.is_block = isinstance(node, ast.FunctionDef | ast.ClassDef)
        self.names = list(names_defined_by(node))

    @cached_property
    def lines(self) -> dict[int, str]:
        """By number, without imports from the runtime and with short docstrings."""
        lines = dict(self.whole_lines)
        for node in ast.walk(self.node):
            if isinstance(node, ast.ImportFrom) and node.level:
                for number in line_numbers(node):
                    del lines[number]
                if lines.get(number + 1) == "":
                    del lines[number + 1]
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                keep_first_paragraph(node, lines)
        return lines

    @cached_property
    def methods(self) -> dict[str, list[int]]:
        """The line numbers of each method that only a use of its name can reach."""
        found: dict[str, list[int]] = {}
        if isinstance(self.node, ast.ClassDef):
            module = import_module(f"rowmill.runtime.{self.module}")
            bases = getattr(module, self.node.name).__mro__
            foreign = [b for b in bases if not b.__module__.startswith("rowmill.")]
            implicit = FILE_METHODS.union(*map(vars, foreign))
            # The first statement stays, so that no class is left empty.
            for before, node in zip(self.node.body, self.node.body[1:], strict=False):
                if isinstance(node, ast.FunctionDef) and not (
                    node.name in implicit or node.name.startswith("__")
                ):
                    numbers = range(line_numbers(before).stop, line_numbers(node).stop)
                    found.setdefault(node.name, []).extend(numbers)
        return found

    def text(self, methods: Collection[str]) -> str:
        """Its source, with only these of its methods."""
        unused = {n for m, own in self.methods.items() if m not in methods for n in own}
        kept = (line for number, line in self.lines.items() if number not in unused)
        return "\n".join(kept).strip()

    def method_text(self, name: str) -> str:
        lines = (self.lines.get(number, "") for number in self.methods[name])
        return "\n".join(["class _:", *lines])


def line_numbers(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def keep_first_paragraph(
    node: ast.FunctionDef | ast.ClassDef, lines: dict[int, str]
) -> None:
    numbers = line_numbers(node.body[0]) if ast.get_docstring(node) else range(0)
    if blank := next((number for number in numbers if not lines[number]), None):
        for number in range(blank, numbers.stop):
            del lines[number]
        lines[blank - 1] += ' """' if lines[blank - 1].endswith('"') else '"""'


def names_defined_by(node: ast.stmt) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Assign([target]) | ast.AnnAssign(target):
            yield from (n.id for n in ast.walk(target) if isinstance(n, ast.Name))
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            pass
        case ast.If(ast.Name("TYPE_CHECKING")):
            pass
        case _:
            raise NotImplementedError(f"cannot copy this: {ast.unparse(node)}")


class RuntimeFile(NamedTuple):
    heading: str
    definitions: list[Definition]
    imports: dict[str, StandardImport]  # by the name that each binds


@cache
def runtime_file(module: str) -> RuntimeFile:
    source = runtime_sources()[module]
    tree, lines, start = ast.parse(source), ["", *source.split("\n")], 1
    file = RuntimeFile((ast.get_docstring(tree) or module).split("\n")[0], [], {})
    for node in tree.body:
        numbers = range(start, start := line_numbers(node).stop)
        definition = Definition(module, node, {n: lines[n] for n in numbers})
        if definition.names:
            file.definitions.append(definition)
        for each in node.body if isinstance(node, ast.If) else [node]:
            if isinstance(each, ast.Import | ast.ImportFrom):
                file.imports.update(imports_in(each))
    return file


def imports_in(node: ast.Import | ast.ImportFrom) -> dict[str, StandardImport]:
    if getattr(node, "level", 0):
        return {}
    home = getattr(node, "module", "")
    return {
        a.asname or a.name: StandardImport(home, ast.unparse(a)) for a in node.names
    }


@cache
def runtime_names() -> frozenset[str]:
    """The top-level names of the runtime, which a module's own code must not take."""
    found = TOP_LEVEL_NAMES.findall("\n".join(runtime_sources().values()))
    return frozenset(re.findall(r"\w+", " ".join(map(" ".join, found))))


class VendoredRuntime:
    """What one module's source needs of the runtime, and of the standard library.

    `public` names what users get from the module. Such a class keeps all its methods.
    """

    def __init__(self, source: str, public: Iterable[str]) -> None:
        self.uses = uses_of(source)
        self.public = {*public} & homes().keys()
        self.uses.names.update(self.public)
        used_homes = {homes().get(name, "") for name in self.uses.names}
        modules = with_their_imports(h[1:] for h in used_homes if h.startswith("."))
        graph = {module: imported_by(module, at_top_only=True) for module in modules}
        self.files = list(map(runtime_file, TopologicalSorter(graph).static_order()))
        self.kept: dict[Definition, set[str]] = {}  # with the methods that each keeps
        while self.keep_more():
            pass

    def keep_more(self) -> bool:
        """Keep what the code kept so far uses. Returns whether anything was new."""
        texts = []
        for found in (each for file in self.files for each in file.definitions):
            if self.uses.names.isdisjoint(found.names):
                continue
            if found not in self.kept:
                self.kept[found] = set()
                texts.append(found.text(methods=()))
            for name in found.methods.keys() - self.kept[found]:
                if name in self.uses.attributes or found.names[0] in self.public:
                    self.kept[found].add(name)
                    texts.append(found.method_text(name))
        for uses in map(uses_of, texts):
            self.uses.names.update(uses.names)
            self.uses.attributes.update(uses.attributes)
        return bool(texts)

    def imports(self) -> list[StandardImport]:
        known = standard_imports()
        for file in self.files:
            known |= file.imports
        return [known[name] for name in self.uses.names & known.keys()]

    def text(self) -> str:
        """Each file's definitions under its heading, spaced as black would."""
        parts = []
        for file in self.files:
            kept = [found for found in file.definitions if found in self.kept]
            heading = f"# -- {file.heading}\n"
            for is_block, run in groupby(kept, key=lambda found: found.is_block):
                texts = [found.text(self.kept[found]) for found in run]
                texts[0], heading = heading + texts[0], ""
                parts += texts if is_block else ["\n".join(texts)]
        return "\n\n\n".join(parts) + "\n"
