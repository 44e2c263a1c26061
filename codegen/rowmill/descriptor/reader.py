"""Reads an XMLLOADFORMAT file, and reports all that is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, NoReturn

from lxml import etree

from ..diagnostics import CompileError, Place, Report, suggest
from ..runtime.names import XSI, local_name, namespace_of
from ..schema.names import XS
from .files import DescriptorFile
from .model import HERE, ColumnSpec, Descriptor, Row, TableSpec
from .paths import BadSetting
from .settings import XML_SETTINGS, DescriptorSettings, contradictions
from .writer import tag

CHILDREN = {
    "XMLLOADFORMAT": ("TABLELIST",),
    "JSONLOADFORMAT": ("TABLELIST",),
    "TEXTLOADFORMAT": ("TABLELIST",),
    "TABLELIST": ("TABLE",),
    "TABLE": ("ROW",),
    "ROW": ("COLUMNLIST", "TABLELIST"),
    "COLUMNLIST": ("COLUMN",),
    "COLUMN": (),
}


def read_descriptor(
    path: DescriptorFile, report: Report, settings: DescriptorSettings = XML_SETTINGS
) -> Descriptor:
    """Faulty tables and columns are left out, so that the rest can still be checked.

    Raises CompileError if nothing can be made of the file.
    """
    return DescriptorReader(path, report, settings).descriptor()


def root_of(path: DescriptorFile, report: Report, roots: tuple[str, ...]) -> str:
    """Which of these the descriptor starts with."""
    return local_name(DescriptorReader(path, report, {}).root(roots).tag)


@dataclass(frozen=True)
class DescriptorElement:
    """An element of the descriptor's file, with its attributes read and checked."""

    tag_name: str
    values: dict[str, Any]  # by the name of the model's field
    parts: list[DescriptorElement]
    place: Place
    is_valid: bool  # no error was reported for its attributes or its children's names

    def all(self, tag_name: str) -> list[DescriptorElement]:
        return [part for part in self.parts if part.tag_name == tag_name]

    def values_for(self, model: type) -> dict[str, Any]:
        """Those of its values that are fields of this dataclass."""
        names = {field.name for field in fields(model)}
        return {name: value for name, value in self.values.items() if name in names}


@dataclass(frozen=True)
class DescriptorReader:
    """Reads one file by the settings of its format."""

    path: DescriptorFile
    report: Report
    settings: DescriptorSettings

    def root(self, roots: tuple[str, ...]) -> etree._Element:
        element = self._parse()
        if (tag_name := local_name(element.tag)) not in roots:
            wanted = "> or <".join(roots)
            message = f"a descriptor starts with <{wanted}>, not <{tag_name}>"
            is_xsd = namespace_of(element.tag) == XS
            hint = "an XSD goes after -s" if is_xsd else "rowmill init drafts one"
            self._give_up(message, self._place(element), hint)
        return element

    def descriptor(self) -> Descriptor:
        element = self.root((next(iter(self.settings)),))
        root = self._part(element)
        tables = tuple(self._tables(root, outermost=True))
        if not root.is_valid:
            raise CompileError(self.report.diagnostics)
        if not tables:
            self.report.stop_on_errors()
            self._give_up("the descriptor has no TABLE", root.place)
        prefixes: dict[str, str] = {}
        for each in element.iter():
            prefixes = {p or "": uri for p, uri in each.nsmap.items()} | prefixes
        declared = tuple(sorted(prefixes.items()))
        return Descriptor(tables, **root.values, place=root.place, prefixes=declared)

    def _give_up(self, message: str, place: Place, hint: str = "") -> NoReturn:
        self.report.give_up("descriptor", message, place, hint)

    def _parse(self) -> etree._Element:
        parser = etree.XMLParser(
            resolve_entities=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        file = str(self.path)
        try:
            root = etree.fromstring(self.path.read_bytes(), parser)
        except OSError as error:
            self._give_up(f"cannot read the descriptor: {error.strerror}", Place(file))
        except etree.XMLSyntaxError as error:
            is_in_value = "Unescaped '<'" in error.msg
            hint = (
                "write &lt; for <, and {EOL} for <End Of Line>" if is_in_value else ""
            )
            self._give_up(f"not XML: {error.msg}", Place(file, error.lineno or 0), hint)
        if root.getroottree().docinfo.internalDTD is not None:
            self._give_up(
                "a descriptor cannot have a DOCTYPE", Place(file), "remove it"
            )
        return root

    def _place(self, element: etree._Element) -> Place:
        # The tag says more than its line, which may hold a part of it or many others.
        attributes = {str(name): str(value) for name, value in element.items()}
        text = tag(local_name(element.tag), attributes, empty=not len(element))
        line: Any = element.sourceline
        return Place(str(self.path), line, text)

    def _part(self, element: etree._Element) -> DescriptorElement:
        tag_name, place = local_name(element.tag), self._place(element)
        values, is_valid = self._values(element, tag_name, place)
        for text in (element.text, *(child.tail for child in element)):
            if text and (words := text.strip()):
                message = f"{tag_name} holds no text, but here it has {words[:40]!r}"
                self.report.error("descriptor", message, place)
        parts = []
        for child in element:
            name = local_name(child.tag)
            if name in CHILDREN[tag_name]:
                parts.append(self._part(child))
                continue
            parents = [parent for parent in self.settings if name in CHILDREN[parent]]
            hint = f"it belongs in {' or '.join(parents)}" if parents else ""
            self.report.error(
                "unknown-element",
                f"{tag_name} cannot hold <{name}>",
                self._place(child),
                hint or suggest(name, CHILDREN[tag_name]),
            )
            is_valid = False
        return DescriptorElement(tag_name, values, parts, place, is_valid)

    def _values(
        self, element: etree._Element, tag_name: str, place: Place
    ) -> tuple[dict[str, Any], bool]:
        known = self.settings[tag_name]
        prefixes = {prefix: uri for prefix, uri in element.nsmap.items() if prefix}
        pairs = ((str(name), str(text)) for name, text in element.items())
        given = {name: text for name, text in pairs if namespace_of(name) != XSI}
        values: dict[str, Any] = {}
        errors = 0
        for name, text in given.items():
            if name not in known:
                message = f"{tag_name} has no attribute {name}"
                self.report.error(
                    "unknown-attribute", message, place, suggest(name, known)
                )
                errors += 1
                continue
            try:
                value = known[name].read(text, prefixes)
            except BadSetting as error:
                message = f'{name}="{text}": {error}'
                self.report.error("bad-value", message, place, error.hint)
                errors += 1
            else:
                own = known[name].fields_for(name)
                values.update(zip(own, value if own[1:] else [value], strict=True))
        return values, not errors

    def _allow(self, part: DescriptorElement, *faults: str | bool) -> bool:
        """Reports each fault, which is a message or False, and says if the part is usable."""
        for fault in filter(None, faults):
            self.report.error("contradiction", str(fault), part.place)
        return part.is_valid and not any(faults)

    def _tables(
        self, holder: DescriptorElement, outermost: bool = False
    ) -> Iterator[TableSpec]:
        for listing in holder.all("TABLELIST"):
            for part in listing.all("TABLE"):
                table = self._table(part, outermost)
                if table and listing.is_valid:
                    yield replace(table, **listing.values)

    def _table(self, part: DescriptorElement, outermost: bool) -> TableSpec | None:
        has_name, ref = "name" in part.values, part.values.get("ref")
        rows = [self._row(row, outermost, bool(ref)) for row in part.all("ROW")]
        allowed = self._allow(
            part,
            len(rows) > 1 and "a TABLE has one ROW; a|b in its NODE takes two paths",
            not rows and not ref and part.is_valid and "a TABLE needs a ROW",
            bool(ref and has_name) and "a TABLE with REF has no NAME of its own",
            bool(ref and "deletes" in part.values)
            and "a TABLE has REF or DELETES, not both",
        )
        row = rows[0] if rows else Row(place=part.place)
        if not (allowed and row):
            return None
        return TableSpec(row, **part.values, place=part.place)

    def _row(
        self, part: DescriptorElement, outermost: bool, refers: bool
    ) -> Row | None:
        row = Row(**part.values, place=part.place)
        listings = part.all("COLUMNLIST")
        listed = [column for listing in listings for column in listing.all("COLUMN")]
        columns = tuple(filter(None, map(self._column, listed)))
        tables = tuple(self._tables(part))
        unit = row.unit is not None
        allowed = self._allow(
            part,
            len(listings) > 1 and "a ROW has one COLUMNLIST",
            unit and row.node != HERE and "a ROW has a NODE or a UNIT, not both",
            unit and not outermost and "UNIT is only for the ROW of a top-level TABLE",
            refers
            and bool(part.parts or unit or row.key)
            and "under REF, the columns, tables, KEY and UNIT are the other table's",
        )
        if not allowed or not all(listing.is_valid for listing in listings):
            return None
        if listings and not listed:
            row = replace(row, takes_all=listings[0].values.get("takes_all", "BOTH"))
        if len(columns) < len(listed):
            row = replace(row, key=None)  # it may name a column that was reported
        return replace(row, columns=columns, tables=tables)

    def _column(self, part: DescriptorElement) -> ColumnSpec | None:
        column = ColumnSpec(**part.values_for(ColumnSpec), place=part.place)
        return column if self._allow(part, *contradictions(column)) else None
