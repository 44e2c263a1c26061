"""Predicates that no valid element passes, or that miss another spelling of their value."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ..content.counterexamples.search import TooLarge
from ..content.datatypes import is_valid
from ..diagnostics import Diagnostic, Place, suggest
from ..plan.columns import source_of
from ..plan.paths import ResolvedPath, elements_at, end_nodes, shown_with_predicates
from ..plan.sources import Comparison
from ..plan.tables import PendingTable
from ..plan.witness import is_declared
from ..runtime.conversion.values import normalized
from ..schema.model import SimpleType
from .conditions import HasValue
from .resolved import Finding, ResolvedColumn, ResolvedDescriptor, conditions_for

OTHER_BOOLEAN = {"true": "1", "1": "true", "false": "0", "0": "false"}


class PredicateCheck:
    """Checks the predicates on the paths of rows and columns."""

    def __init__(self, resolved: ResolvedDescriptor) -> None:
        self.resolved = resolved
        self.tests = {
            (path[-1].node, test)
            for path in resolved.sources.tested
            for test in path[-1].predicates
        }

    def of_rows(self, table: PendingTable) -> Iterator[Finding]:
        sources, paths = self.resolved.sources, table.row_set.paths
        above = table.parent.row_set if table.parent else sources.document
        if table.row_set.is_shared:  # its predicates are on the paths that lead into it
            ways = [(path, 0) for path in sources.paths_into(paths[0][0].node)]
        else:
            ways = [(path, above.depth_of(path)) for path in paths]
        for path, start in ways:
            for found in self.on_path(path, start, None):
                yield Finding(table.name, "", found)

    def of_column(self, column: ResolvedColumn) -> Iterator[Finding]:
        for value in column.values:
            for path in value.paths:
                start, place = value.owner.depth_of(path), column.spec.place
                yield from map(column.finding, self.on_path(path, start, place))

    def on_path(
        self, path: ResolvedPath, start: int, place: Place | None
    ) -> Iterator[Diagnostic]:
        for predicate in self.resolved.sources.comparisons_on(path, start):
            paths = predicate.value.paths
            is_open = any(node.is_lenient for node in end_nodes(paths))
            if is_open or not all(map(is_declared, paths)):
                continue
            with suppress(TooLarge):
                if found := self.never_holds(predicate) or self.misses(predicate):
                    yield replace(
                        found,
                        place=place or predicate.path[-1].place,
                        schema_place=elements_at(paths)[0].place,
                    )

    def never_holds(self, predicate: Comparison) -> Diagnostic | None:
        path, test, value, _ = predicate
        elements, example = elements_at(value.paths), self.resolved.solver.example
        wanted = (HasValue(test.target.attribute, test.value),)
        if any(example(each, wanted) for each in elements):
            return None
        if not any(example(each, ()) for each in elements):
            return None  # the fault is not in the value
        if any(example(each, conditions_for(value)) for each in elements):
            why = f"{test.value!r} is no valid value of {source_of(value)}"
            hint = valid_values(predicate)
        else:
            why = f"{source_of(value)} holds only elements"
            hint = "test one of those, as in [a/b='c']"
        shown = shown_with_predicates(path[-1:])
        message = f"the predicate in {shown} can never hold: {why}"
        return Diagnostic("error", "never-holds", message, hint=hint)

    def misses(self, predicate: Comparison) -> Diagnostic | None:
        """A predicate compares texts, but a boolean or a decimal has several for a value."""
        path, test, value, _ = predicate
        others = [
            replace(test, value=text)
            for simple in value.types
            for text in other_spellings(test.value or "", simple)
            if is_valid(text, simple)
        ]
        *above, step = path
        if not others or any((step.node, other) in self.tests for other in others):
            return None
        tests = tuple(others[0] if each == test else each for each in step.predicates)
        missed = replace(step, predicates=tests)
        if not self.resolved.is_possible((*above, missed)):
            return None
        return Diagnostic(
            "warning",
            "other-spelling",
            f"{shown_with_predicates((step,))} compares texts, so it misses an element"
            f" that spells the same value {others[0].value!r}",
            hint=f"add a path with {shown_with_predicates((missed,))} as an alternative",
            proof=self.resolved.proof((*above, missed)),
        )


def valid_values(predicate: Comparison) -> str:
    """A hint that says which values the predicate could test for."""
    _, test, value, _ = predicate
    elements = elements_at(value.paths)
    name = test.target.attribute
    declared = name.attributes_of(e.type for e in elements) if name else elements
    texts = [each.default or "" for each in declared if each.is_fixed] or [
        normalized(text, simple.whitespace)
        for simple in value.types
        for text in simple.facets.enumeration
    ]
    labels = " or ".join(dict.fromkeys(simple.label for simple in value.types))
    return suggest(test.value or "", texts) or f"its type is {labels or 'empty'}"


def other_spellings(text: str, simple: SimpleType) -> Sequence[str]:
    """The other texts that are commonly written for the same value."""
    if simple.is_list or simple.members:
        return ()
    if simple.kind == "boolean" and text in OTHER_BOOLEAN:
        return [OTHER_BOOLEAN[text]]
    is_decimal = simple.kind in ("decimal", "double") and simple.fraction_digits != 0
    if is_decimal and text.lstrip("+-").replace(".", "").isdigit():
        shortest = text.rstrip("0").rstrip(".") if "." in text else text
        longer = f"{text}0" if "." in text else f"{text}.0"
        return [each for each in (shortest, longer) if each not in ("", text)]
    return ()
