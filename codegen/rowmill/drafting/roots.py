"""Which global elements a draft starts from."""

from typing import NoReturn

from ..diagnostics import Report, listed, suggest
from ..runtime.names import local_name, namespace_of
from ..schema.model import Element, Schema
from ..schema.names import XS
from .graphs import postorder
from .samples import Sample

SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
# The roots of XML that is seldom meant as data: what it is, and what to do.
NOT_DATA = {
    f"{{{XS}}}schema": ("an XSD", "give the main XSD with -s, and no other"),
    f"{{{SPREADSHEET}}}workbook": ("an Excel workbook", "save its sheet as CSV"),
    **dict.fromkeys(
        ["XMLLOADFORMAT", "JSONLOADFORMAT", "TEXTLOADFORMAT"],
        ("a descriptor", "give it with -d, and leave it out of the inputs"),
    ),
}


def choose_roots(
    schema: Schema, sample: Sample | None, wanted: str | None, report: Report
) -> list[Element]:
    """Raises CompileError if there is none."""
    sampled = list(sample.roots) if sample else []
    for kind, hint in (NOT_DATA[name] for name in sampled if name in NOT_DATA):
        report.warn("not-data", f"{kind} is read as an XML document", hint=hint)
    if wanted is not None:
        named = [name for name in schema.roots if wanted in (name, local_name(name))]
        if not named:
            hint = suggest(wanted, map(local_name, schema.roots))
            _refuse(report, f"--root {wanted} is not a global element", hint)
        matching = [name for name in named if name in sampled]
        if sampled and not matching:
            message = f"the root of the samples is {_shown(sampled[0])}"
            _refuse(report, f"{message}, but --root is {_shown(named[0])}")
        return [schema.roots[name] for name in matching or named[:1]]
    if known := [schema.roots[name] for name in sampled if name in schema.roots]:
        return known
    if schema.inferred:
        hint = "run without --rejects to see what is wrong with the first"
        _refuse(report, "none of the inputs holds XML to draft from", hint)
    if not schema.roots:
        _refuse(report, "the schema has no global element", "give the main XSD")
    if sampled:
        _refuse_sample(sampled[0], schema, report)
    return [_sole_root(version, report) for version in schema.versions if version.roots]


def _sole_root(schema: Schema, report: Report) -> Element:
    likely = _likely(schema)
    if len(likely) > 1:
        names = listed([local_name(element.name) for element in likely])
        message = "several of the schema's elements could be the root"
        _refuse(report, message, f"pick one with --root, or give a --sample: {names}")
    return likely[0]


def _refuse(report: Report, message: str, hint: str = "") -> NoReturn:
    report.give_up("root", message, hint=hint)


def _refuse_sample(name: str, schema: Schema, report: Report) -> NoReturn:
    namesakes = [root for root in schema.roots if local_name(root) == local_name(name)]
    expected = namesakes or [element.name for element in _likely(schema)]
    hint = "is it the schema's version that differs? " if namesakes else ""
    _refuse(
        report,
        f"the document's root is {_shown(name)},"
        f" but the schema has {listed(list(map(_shown, expected)))}",
        f"{hint}give the schema that the document was written for, or none",
    )


def _shown(name: str) -> str:
    return f"<{local_name(name)}> in {namespace_of(name) or 'no namespace'}"


def _likely(schema: Schema) -> list[Element]:
    """The main document's structured elements that no other refers to, or the nearest to that."""
    roots = list(schema.roots.values())
    main = str(schema.files[0]) if schema.files else None
    roots = [root for root in roots if root.place and root.place.file == main] or roots
    if len(roots) > 1:
        reached, _ = postorder(roots, _children_of)
        inner = {child for each in reached for child in _children_of(each)}
        roots = [root for root in roots if root not in inner] or roots
    return [root for root in roots if root.type.children] or roots


def _children_of(element: Element) -> set[Element]:
    """The elements that can stand directly in it, other than itself."""
    return {c.element for t in element.types for c in t.children.values()} - {element}
