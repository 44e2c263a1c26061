"""What a new schema does to the values of a column, even if its type stays the same."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..content.counterexamples.search import TooLarge
from ..plan.paths import shown
from ..plan.witness import is_declared
from .conditions import HasValue, along, failing
from .resolved import Demand, ResolvedColumn, ResolvedDescriptor, steps_of


class ColumnChange(NamedTuple):
    what: str  # it follows the column's name
    is_error: bool  # a valid document can now fail to load
    hint: str = ""
    proof: str = ""


class ColumnInVersion(NamedTuple):
    """A column, resolved against one version of the schema."""

    resolved: ResolvedDescriptor
    column: ResolvedColumn

    def is_undeclared(self) -> bool:
        """Whether it takes or tests an element that only a wildcard allows."""
        paths, comparisons_on = self.column.paths, self.resolved.sources.comparisons_on
        tested = [each.value for path in paths for each in comparisons_on(path, 0)]
        paths += [path for value in tested for path in value.paths]
        return not all(map(is_declared, paths))

    def repeating(self) -> set[str]:
        """The steps at which a document can have a second value for it."""
        steps = (step for value in self.column.values for step in value.steps)
        return {step.node.test.local for step in steps if step.repeats}

    def may_lack_map_key(self) -> bool:
        if not (key := self.column.spec.map_key):
            return False
        (lacking,) = failing(along(key.path, (HasValue(key.attribute),)))
        return any(
            self.resolved.is_possible(
                row, Demand(depth, along(steps_of(path[depth:]), lacking))
            )
            for row in self.column.rows
            for _, path, depth in self.column.ways(row)
        )


def column_changes(
    old: ColumnInVersion, new: ColumnInVersion
) -> Iterator[ColumnChange]:
    column, spec = new.column, new.column.spec
    if new.is_undeclared():
        if not old.is_undeclared():
            path = shown(column.paths[0])
            what = f"may stay empty: only a wildcard still allows {path}"
            yield ColumnChange(what, False, "see whether it has another name now")
        return
    is_single = column.mapping.shape == "one"
    if is_single and (steps := sorted(new.repeating() - old.repeating())):
        what = f"takes one value, but {steps[0]} may now repeat"
        yield ColumnChange(what, True, 'make it a LIST="true", or pick one with [1]')
    is_needed = spec.required or column.mapping is column.table.name_column
    is_expected = spec.default is not None or (spec.optional and not is_needed)
    is_flag = column.values[0].what == "present"
    with suppress(TooLarge):
        if new.may_lack_map_key() and not old.may_lack_map_key():
            what = "can now lack the key of an item, which is an error"
            yield ColumnChange(what, True)
        if is_expected or is_flag or column.is_key:  # `check` looks at keys
            return
        row = next(new.resolved.rows_without_value(column), None)
        if row and not any(old.resolved.rows_without_value(old.column)):
            proof = new.resolved.proof(row, *column.lacking(row))
            if is_needed and is_single:
                yield ColumnChange("can now lack its required value", True, "", proof)
            else:
                what = "can now be null" if is_single else "can now be empty"
                yield ColumnChange(what, False, 'OPTIONAL="true" allows that', proof)
