"""Columns that take one branch of a choice, where nothing takes another."""

from collections.abc import Iterator, Mapping
from functools import cache

from ..descriptor.model import Name, Step
from ..diagnostics import Diagnostic, listed
from ..plan.paths import ResolvedPath, shown_with_predicates
from ..runtime.names import local_name, namespace_of
from ..schema.model import Element, Group, Type, terms_in
from ..schema.occurrence import children_of
from .conditions import along
from .resolved import Demand, Finding, ResolvedColumn, ResolvedDescriptor, steps_of


class ChoiceCheck:
    """Finds the valid documents in which a column is null because of an untaken branch."""

    def __init__(self, resolved: ResolvedDescriptor) -> None:
        self.resolved = resolved
        # By element: each path that leads through it, up to the step after it.
        self.onward: dict[Element, dict[ResolvedPath, None]] = {}
        for path in resolved.sources.used:
            for length, step in enumerate(path[:-1], 2):
                for element in step.node.elements:
                    self.onward.setdefault(element, {})[path[:length]] = None
        values = (value for column in resolved.columns for value in column.values)
        self.as_xml = [p for v in values if v.what == "markup" for p in v.paths]
        self.choices = cache(branches_in)
        self.untaken = cache(self.find_untaken)

    def of_column(self, column: ResolvedColumn) -> Iterator[Finding]:
        spec = column.spec
        if (
            spec.required
            or spec.optional
            or column.is_key  # for these, a null is an error or is meant
            or column.values[0].what == "present"
            or column.table.source.row.takes_all
            or self.resolved.descriptor.unmapped == "error"  # it refuses the others
        ):
            return
        found = list(self.gaps(column))
        if not found:
            return
        row, path, others, demands = found[0]
        parent, own = shown_with_predicates(path[:-1]), path[-1].node.test.local
        result = "is null" if spec.default is None else "gets its DEFAULT"
        result = result if column.mapping.shape == "one" else "gets nothing"
        diagnostic = Diagnostic(
            "warning",
            "half-a-choice",
            f"{column.name} {result} where {parent} has {listed(others, 6)} in place of"
            f" {own}, and no column takes that",
            spec.place,
            f'take {others[0]} too, as an alternative (NODE="a|b") or in a COLUMN of its'
            ' own; or say REQUIRED="true" to refuse it, or OPTIONAL="true" to allow it',
            path[-1].node.elements[0].place,
            self.resolved.proof(row, *demands),
        )
        faults = (
            f"{shown_with_predicates(path[:-1])}/{other}"
            for _, path, others, _ in found
            for other in others
        )
        yield column.finding(diagnostic, *faults)

    def gaps(
        self, column: ResolvedColumn
    ) -> Iterator[tuple[ResolvedPath, ResolvedPath, list[str], list[Demand]]]:
        """Yield a row, a path into a choice, its untaken branches, and how to show one."""
        for row in column.rows:
            for _, path, depth in column.ways(row):
                for length in range(len(path), depth, -1):
                    others = self.rivals(path[:length])
                    for other in others:
                        step = Step(Name(local_name(other), namespace_of(other)))
                        steps = [*steps_of(path[depth : length - 1]), step]
                        demands = [Demand(depth, along(steps, ()))]
                        demands += column.lacking(row)
                        if self.resolved.is_possible(row, *demands):
                            names = dict.fromkeys(map(local_name, [other, *others]))
                            yield row, path[:length], list(names), demands
                            break

    def rivals(self, path: ResolvedPath) -> list[str]:
        """The untaken elements that can stand in the place of the path's last step."""
        return [
            other
            for parent in path[-2].node.elements
            for element in path[-1].node.elements
            for other in self.untaken(path[:-1], parent).get(element.name, ())
        ]

    def find_untaken(
        self, path: ResolvedPath, element: Element
    ) -> Mapping[str, list[str]]:
        """For each child in a choice, the first element of each branch that is not taken."""
        choices = [choice for type_ in element.types for choice in self.choices(type_)]
        if not choices or any(reaches(p, path[: len(p)]) for p in self.as_xml):
            return {}
        taken = {
            child.name
            for other in self.onward[element]
            if reaches(other[:-1], path)
            for child in other[-1].node.elements
        }
        found: dict[str, list[str]] = {}
        for branches in choices:
            untaken = [names[0] for names in branches if taken.isdisjoint(names)]
            for name in (name for names in branches for name in names):
                found[name] = found[name] + untaken if name in found else untaken
        return found


def reaches(wider: ResolvedPath, path: ResolvedPath) -> bool:
    """Whether one path reaches the elements of another, with no further predicates."""
    return len(wider) == len(path) and all(
        (one.node is two.node or not {*one.node.elements}.isdisjoint(two.node.elements))
        and set(one.predicates) <= set(two.predicates)
        for one, two in zip(wider, path, strict=True)
    )


def branches_in(type_: Type) -> list[list[list[str]]]:
    """The names in each branch of each choice. One that repeats excludes nothing."""
    return [
        [names for branch in term.particles if (names := list(children_of(branch)))]
        for term in terms_in(type_.content, lambda particle: particle.most == 1)
        if isinstance(term, Group) and term.kind == "choice"
    ]
