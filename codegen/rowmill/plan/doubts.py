"""The note about a column that nearly has a type, and so stays text."""

import re
from collections.abc import Iterator, Sequence

from ..descriptor.model import ColumnSpec
from ..descriptor.settings import MOMENTS
from ..diagnostics import Diagnostic, Report
from ..drafting.readings import InferredType
from ..drafting.spellings import spoiled_by
from ..schema.model import NUMBERS, SimpleType


def note_doubt(column: ColumnSpec, simple: SimpleType, report: Report) -> None:
    """Say why a column stays text that nearly has a type, and how to give it that."""
    simple = union_with_markers(simple) or simple
    if isinstance(simple, InferredType) and simple.doubt:
        message = f"the column {column.name} stays text: it has {simple.doubt}"
        hint = f"to type it, {simple.advice}"
        report.add(Diagnostic("note", "stays-text", message, column.place, hint))


def union_with_markers(union: SimpleType) -> InferredType | None:
    """The doubt about a union of one kind of value and a few words, such as N/A."""

    def members_of(simple: SimpleType) -> Iterator[SimpleType]:
        for member in simple.members:
            yield from members_of(member) if member.members else [member]

    def words_of(member: SimpleType) -> Sequence[str]:
        patterns = "|".join(p for step in member.facets.patterns for p in step)
        are_literal = re.fullmatch(r"[\w/| -]+", patterns)
        return member.facets.enumeration or (patterns.split("|") if are_literal else ())

    members = list(members_of(union)) if union.kind == "string" else []
    kinds = {member.kind for member in members} - {"string"}
    if "decimal" in kinds:
        kinds.discard("integer")
    words = [words_of(member) for member in members if member.kind == "string"]
    if len(kinds) != 1 or not (words and all(words) and kinds <= {*NUMBERS, *MOMENTS}):
        return None
    return spoiled_by({word for own in words for word in own}, f'TYPE="{kinds.pop()}"')
