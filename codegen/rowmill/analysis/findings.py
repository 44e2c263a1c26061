"""Runs the checks for faults that only some valid documents would bring out."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ..content.counterexamples.search import TooLarge
from ..plan.tables import PendingTable
from .choices import ChoiceCheck
from .column_checks import ColumnCheck
from .emptiness import idle_alternatives, without_rows, without_values
from .predicates import PredicateCheck
from .resolved import Finding, ResolvedColumn, ResolvedDescriptor


def findings(resolved: ResolvedDescriptor) -> list[Finding]:
    """Return the findings about each table, and then those about each column."""
    predicates, choices = PredicateCheck(resolved), ChoiceCheck(resolved)
    found: list[Finding] = []
    empty: set[PendingTable] = set()  # one finding stands for all that is in them
    for table in resolved.tables:
        own = list(predicates.of_rows(table))
        is_implied = table.parent in empty
        emptiness = [] if is_implied else decided(without_rows(resolved, table))
        found += with_emptiness(own, emptiness)
        if is_implied or emptiness:
            empty.add(table)
    checks: list[Callable[[ResolvedColumn], Iterator[Finding]]] = [
        choices.of_column,
        partial(idle_alternatives, resolved),
        lambda column: map(column.finding, ColumnCheck(resolved, column).findings()),
    ]
    for column in resolved.columns:
        own = list(predicates.of_column(column))
        if column.table in empty or not column.is_declared:
            found += own
        elif emptiness := decided(without_values(resolved, column)):
            found += with_emptiness(own, emptiness)
        else:
            found += own + [each for check in checks for each in decided(check(column))]
    return list(dict.fromkeys(found))


def with_emptiness(
    of_predicates: list[Finding], emptiness: list[Finding]
) -> list[Finding]:
    """If a predicate's error explains why something is empty, it stands for that too."""
    errors = [each for each in of_predicates if each.diagnostic.severity == "error"]
    if errors and emptiness:
        return [each._replace(faults=frozenset(["always empty"])) for each in errors]
    return of_predicates + emptiness


def decided(search: Iterator[Finding]) -> list[Finding]:
    """The findings of a search, up to where it is too large. They are only advice."""
    found: list[Finding] = []
    with suppress(TooLarge):
        found.extend(search)
    return found
