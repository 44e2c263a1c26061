"""What can be promised of a column's values: that none is null, or which texts they are.

A promise becomes a type in the generated module, so in any doubt none is made.
"""

from collections.abc import Sequence
from itertools import pairwise

from ..descriptor.model import Name
from ..runtime.conversion.extracts import Extract
from ..runtime.conversion.markers import NullMarkers
from ..runtime.conversion.values import STRING, Conversion, normalized
from ..schema.model import Element, Schema, SimpleType, by_version, types_of
from ..schema.occurrence import always_has
from .path_tree import PathNode
from .paths import ResolvedPath, elements_at, end_nodes, types_at
from .sources import ResolvedValue

NEVER_BLANK = ("integer", "decimal", "double", "boolean", "date", "datetime")
# The built-in types whose values are equal only if their texts are.
EQUAL_BY_TEXT = [
    "string",
    "normalizedString",
    "token",
    "language",
    "Name",
    "NCName",
    "NMTOKEN",
    "anyURI",
]


class Guarantees:
    """`schema` is None unless the parser is strict: only then are its rules sure to hold."""

    def __init__(self, schema: Schema | None) -> None:
        self.schema = schema

    def is_never_null(self, value: ResolvedValue, conversion: Conversion) -> bool:
        """Whether it gives a value wherever its element or attribute occurs."""
        types = self.checked_types(value)
        may_be_nil = not types or any(e.nillable for e in elements_at(value.paths))
        may_have_no_text = any(n.versions_without_text for n in end_nodes(value.paths))
        if value.what == "text" and (may_be_nil or may_have_no_text):
            return False
        if value.what == "own_text" or any(
            isinstance(step, NullMarkers) for step in conversion.steps
        ):
            return False
        if conversion.kind is STRING or conversion.is_list:
            return True
        if any(isinstance(step, Extract) for step in conversion.steps):
            return False  # PATTERN may find an empty text, which is null
        return value.what in ("position", "present") or (
            bool(types)
            and all(
                t.kind in NEVER_BLANK and not (t.is_list or t.members) for t in types
            )
        )

    def is_in_every_row(self, values: Sequence[ResolvedValue]) -> bool:
        """Whether one of these alternatives always occurs."""
        for owner in {value.owner for value in values}:
            own = [v for v in values if v.owner == owner and self.is_checked(v)]
            paths = [path for value in own for path in value.paths]
            if all(always_leads_on(row, paths, values[0].what) for row in owner.paths):
                return True
        return False

    def literals(
        self, values: Sequence[ResolvedValue], conversion: Conversion
    ) -> tuple[str, ...]:
        """All the texts that the column can have, if the schema lists them."""
        if not conversion.is_text or conversion.steps:
            return ()
        space, texts = conversion.whitespace, list[str]()
        for value in values:
            for simple in self.checked_types(value) or [SimpleType()]:
                is_listed = (
                    simple.facets.enumeration and simple.built_in in EQUAL_BY_TEXT
                )
                if not is_listed or simple.whitespace != space:
                    return ()
                texts += (normalized(text, space) for text in simple.facets.enumeration)
            versions = by_version(elements_at(value.paths)).values()
            if value.what == "text" and any(map(self.may_change_spaces, versions)):
                return ()
        default = [] if conversion.default is None else [conversion.default]
        return tuple(dict.fromkeys(texts + default))

    def may_change_spaces(self, elements: Sequence[Element]) -> bool:
        """Whether xsi:type can name a type with another rule for whitespace."""
        named = self.schema and self.schema.versions[elements[0].version].named
        assert named
        family = types_of(elements)
        for type_ in family:  # grows as it goes
            names = named.subtypes(type_.name) if type_.name else ()
            family += (t for t in map(named.type, names) if t and t not in family)
        return len({type_.text and type_.text.whitespace for type_ in family}) > 1

    def is_checked(self, value: ResolvedValue) -> bool:
        """Whether each element on its way is validated by the declaration that we know."""
        if self.schema is None or value.owner.is_shared:  # REF sends rows of any type
            return False
        steps = (pair for path in value.paths for pair in pairwise(path))
        return all(has_known_rules(above.node, step.node) for above, step in steps)

    def checked_types(self, value: ResolvedValue) -> list[SimpleType]:
        """The types that a text or attribute is validated by. Empty if that is unsure."""
        types = types_at(value.paths) if self.is_checked(value) else []
        if value.what == "text":
            return [type_.text or SimpleType() for type_ in types]
        if not (types and isinstance(name := value.what, Name)):
            return []
        others = (type_ for type_ in types if not name.attributes_of([type_]))
        is_open = any(type_.untyped or type_.any_attribute for type_ in others)
        return [] if is_open else list(value.types)


def has_known_rules(parent: PathNode, node: PathNode) -> bool:
    parents = by_version(parent.elements)
    return not node.is_lenient and all(
        type_.has_one_rule_for(element.name)
        for element in node.elements
        for type_ in types_of(parents.get(element.version, ()))
    )


def always_leads_on(
    start: ResolvedPath, paths: list[ResolvedPath], what: object
) -> bool:
    """Whether every valid element at `start` has the value at the end of one of the paths."""
    paths = [path for path in paths if path[: len(start)] == start]
    types = [type_ for type_ in types_at([start]) if not type_.abstract]
    if start[-1].unit or not paths:  # a run of children need not have them all
        return False
    if start in paths and isinstance(what, Name):
        found = [what.attributes_of([type_]) for type_ in types]
        has_one_name = len({each.name for own in found for each in own}) == 1
        return has_one_name and all(
            own and (own[0].required or own[0].default is not None) for own in found
        )
    if start in paths:
        return what != "type_name"
    names = {
        element.name
        for step in {path[len(start)] for path in paths}
        if step.predicates in ((), (1,))
        and always_leads_on((*start, step), paths, what)
        for element in step.node.elements
    }
    may_be_nil = any(element.nillable for element in start[-1].node.elements)
    return not may_be_nil and all(always_has(type_, names) for type_ in types)
