"""The columns that take one element's own values: its content and its attributes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..descriptor.model import ANY_STEP, ColumnSpec, Meta, Name
from ..diagnostics import Report
from ..runtime.names import XML, XSI, local_name, namespace_of
from ..schema.model import SimpleType, types_of
from ..schema.names import by_local_name
from .samples import is_prose
from .spellings import with_inferred_type
from .tree import DraftNode

MARKUP = ColumnSpec(type="xml")
TYPE_OF_KIND = {"base64": "binary", "hex": "binary"}
TYPE_OF_META = {"position": "integer", "present": "boolean"}


def name_among(name: str, others: Iterable[str]) -> Name:
    """A test for a name, with its namespace only if that settles a tie."""
    local, namespace = local_name(name), namespace_of(name)
    is_tied = any(other != name and local_name(other) == local for other in others)
    return Name(local, namespace if is_tied or namespace in (XML, XSI) else None)


def _path_of(node: DraftNode) -> str:
    return "".join(f"/{above.local}" for above in [*node.lineage()][::-1])


@dataclass(frozen=True)
class ColumnDrafter:
    """Makes the columns for one node's own values. Their paths start at that node."""

    report: Report
    is_pruned: bool = False  # only what the samples have gets a column
    is_inferred: bool = False  # there is no real schema for a sample to depart from
    spells_types: bool = False  # write TYPE and LIST, so that no schema is needed later

    def follows_samples(self, node: DraftNode) -> bool:
        return self.is_pruned or not node.elements

    def is_whole(self, node: DraftNode) -> bool:
        return node.is_whole or self._has_stray_markup(node)

    def _has_stray_markup(self, node: DraftNode) -> bool:
        """Whether the samples have elements inside what should be plain text."""
        if not self.follows_samples(node) or not any(s.children for s in node.seen):
            return False
        if not node.elements:
            return is_prose(node.seen)
        return all(type_.text for type_ in node.types)

    def content(self, node: DraftNode) -> list[ColumnSpec]:
        types, seen = node.types, node.seen
        if self.is_markup(node):
            return [self.typed(MARKUP)]
        if any(type_.untyped for type_ in types):
            has_text = any(t.text for t in types) or any(s.texts for s in seen)
            return [self.typed(ColumnSpec())] if has_text else []
        if self.is_whole(node):
            return self._mixed(node)
        if texts := [type_.text for type_ in types if type_.text]:
            return [self.typed(ColumnSpec(), texts)]
        if any(type_.has_stray_text for type_ in types):
            return [self.meta("text")]
        if not self.follows_samples(node):
            return []
        if not (node.elements or any(s.children for s in seen)):
            return [self.typed(ColumnSpec())] if any(s.texts for s in seen) else []
        if not any(s.has_text for s in seen):
            return []
        if node.elements:
            self.warn(node, "text")
        if any(s.children for s in seen) and not node.has_wildcard:
            return [self.meta("text")]
        return [self.typed(ColumnSpec(undeclared=True))]

    def is_markup(self, node: DraftNode) -> bool:
        """Whether one xml column takes it, attributes and all."""
        if node.is_cut:
            return True
        return any(type_.untyped for type_ in node.types) and (
            not node.seen
            or any(seen.children or seen.attributes for seen in node.seen)
            or any(type_.children or type_.attributes for type_ in node.types)
        )

    def markup_for_attributes(self, node: DraftNode) -> list[ColumnSpec]:
        """For COLUMNLIST TYPE="ATTR": an xml column, if attributes may lie within the content."""
        inner = (c.element.type for t in node.types for c in t.children.values())
        is_needed = node.is_cut or (node.is_mixed and any(t.attributes for t in inner))
        return [self.typed(MARKUP)] if is_needed else []

    def _mixed(self, node: DraftNode) -> list[ColumnSpec]:
        text = ColumnSpec()
        if node.elements and not node.is_whole:
            self.warn(node, "elements inside the text")
            text = ColumnSpec(type="string", undeclared=True)
        if self.follows_samples(node):
            has_markup = any(seen.children for seen in node.seen)
            self._warn_of_records_in_text(node)
        else:
            has_markup = any(t.children or t.wildcards for t in node.types)
        return list(map(self.typed, [text, MARKUP] if has_markup else [text]))

    def _warn_of_records_in_text(self, node: DraftNode) -> None:
        inner = (child for seen in node.seen for child in seen.children.values())
        records = [c.name for c in inner if c.repeats and c.children and not c.has_text]
        if records and self.is_pruned:
            self.report.warn(
                "mixed-records",
                f"{_path_of(node)} has text of its own, so it is drafted as one value,"
                f" with each {local_name(records[0])} inside it",
                hint="for a table of those, write a descriptor with a ROW for them",
            )

    def wildcard(self, node: DraftNode) -> list[ColumnSpec]:
        if not node.has_wildcard or self.is_whole(node):
            return []
        wildcards = [wildcard for type_ in node.types for wildcard in type_.wildcards]
        is_list = len(wildcards) > 1 or wildcards[0].most != 1
        if self.is_pruned:
            declared = {name for group in node.child_groups for name in group.members}
            found = [
                [child for name, child in seen.children.items() if name not in declared]
                for seen in node.seen
            ]
            if not any(found):
                return []
            is_list |= any(sum(child.count for child in own) > 1 for own in found)
        return [replace(MARKUP, node=((ANY_STEP,),), is_list=is_list, undeclared=True)]

    def attributes(self, node: DraftNode) -> Iterator[ColumnSpec]:
        if self.is_markup(node):
            return
        declared: dict[str, list[SimpleType]] = {}
        for type_ in types_of(node.elements):
            for name, attribute in type_.attributes.items():
                declared.setdefault(name, []).append(attribute.type)
        by_samples = self.follows_samples(node)
        seen = {name: None for s in node.seen for name in s.attributes if by_samples}
        namesakes = by_local_name([*declared, *seen])
        tests = {n: name_among(n, own) for own in namesakes.values() for n in own}
        for name, types in declared.items():
            if name in seen or not by_samples:
                yield self.typed(ColumnSpec(attribute=tests[name]), types)
        undeclared = [name for name in seen if name not in declared]
        if any(type_.any_attribute for type_ in node.types):
            if undeclared or not by_samples:
                yield self.typed(ColumnSpec(attribute=ANY_STEP.name, undeclared=True))
            return
        for name in undeclared:
            if node.elements:
                self.warn(node, f"the attribute {name}")
            yield self.typed(ColumnSpec(attribute=tests[name], undeclared=True))

    def variants(self, node: DraftNode) -> Iterator[ColumnSpec]:
        """Columns for the element's name and its xsi:type, where those can vary."""
        if self.is_markup(node):
            return
        if node.has_members:
            yield self.meta("element")
        varies = any(element.type.derived for element in node.elements)
        if self.follows_samples(node):
            named = {name for seen in node.seen for name in seen.xsi_types}
            declared = {element.type.name for element in node.elements}
            restates = len(declared) == 1 and named == declared
            varies = (varies or not node.elements) and bool(named) and not restates
        if varies:
            yield self.meta("type")

    def needs_present_column(self, node: DraftNode) -> bool:
        """Whether the element can be present without giving any other column a value."""
        if self.follows_samples(node) and any(seen.bare for seen in node.seen):
            return True
        return not node.has_members and any(
            not (type_.children or type_.wildcards or type_.abstract)
            and not any(attribute.required for attribute in type_.attributes.values())
            for type_ in node.types
        )

    def meta(self, meta: Meta) -> ColumnSpec:
        type_ = TYPE_OF_META.get(meta) if self.spells_types else None
        return self.typed(ColumnSpec(meta=meta, type=type_))

    def typed(self, column: ColumnSpec, types: Iterable[SimpleType] = ()) -> ColumnSpec:
        if not self.spells_types:
            return column
        readings = {(simple.kind, simple.spelling): simple for simple in types}
        simple = readings.popitem()[1] if len(readings) == 1 else SimpleType()
        type_ = column.type or TYPE_OF_KIND.get(simple.kind, simple.kind)
        return with_inferred_type(column.changed(type=type_, is_list=False), simple)

    def warn(self, node: DraftNode, what: str) -> None:
        if self.is_pruned and not self.is_inferred:
            self.report.warn(
                "undeclared",
                f"the samples have {what} in {_path_of(node)}, where the schema does not allow it",
                hint='it is drafted as text, with UNDECLARED="true"',
            )
