"""The predicates of a path's steps: `[2]`, `[@code]` and `[@code='a']`.

A module has a function for each step with predicates. It is given all the held rows of the
step's raw table, and returns a mask of those that pass.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import count
from typing import Any, TypeAlias

from ..conversion.values import AnyConversion
from .batch import AS_TEXT, Batch, Items, Route, Rows
from .raw import target_of
from .vectors import Index

Predicates: TypeAlias = Callable[[Rows], Index]


def passing(batch: Batch, table: str, predicates: Predicates) -> Index:
    if predicates not in batch.notes:
        rows = Rows(batch, table, range(batch.raw.size(table)))
        column, batch.column = batch.column, ("", predicates.__name__)
        batch.notes[predicates], batch.column = predicates(rows), column
    mask: Index = batch.notes[predicates]
    return mask


def where(route: Route, predicates: Predicates, at: str = "") -> Route:
    """The route, for the rows that pass. `at` links to the ancestor that is tested instead."""

    def follow(batch: Batch, table: str) -> Index:
        mask = passing(batch, target_of(at) if at else table, predicates)
        if at:
            mask = batch.vectors.pick(mask, batch.follow(table, at))
        return batch.vectors.keep(batch.follow(table, route), mask)

    return follow


def has_text(
    items: Items,
    field: str,
    text: str,
    conversion: AnyConversion = AS_TEXT,
    among: Index | None = None,
) -> Index:
    """`[path='text']`: the owners of an item with that text. `among` passed earlier tests."""
    vectors = items.batch.vectors
    texts, _ = vectors.convert(items.field(field).texts, conversion, ())
    return _owners_of(items, vectors.equal(texts, text), among)


def has_attribute(items: Items, field: str, among: Index | None = None) -> Index:
    """`[@a]`: the owners of an item that has the attribute."""
    is_there = items.batch.vectors.present(items.field(field).texts)
    return _owners_of(items, is_there, among)


def _owners_of(items: Items, passes: Index, among: Index | None) -> Index:
    vectors = items.batch.vectors
    owners = vectors.keep(items.owners, passes)
    mask = vectors.inverse(owners, len(items.owner.index))
    return mask if among is None else vectors.keep(mask, among)


def is_nth(rows: Rows, n: int, parent: str, among: Index | None = None) -> Index:
    """`[n]`: the nth of the rows that have the same `parent` link, and passed earlier tests."""
    batch, vectors, target = rows.batch, rows.batch.vectors, target_of(parent)
    parents = batch.raw.numbers(rows.table, parent)
    if among is not None:
        parents = vectors.keep(parents, among)
    groups = [ordinal if ordinal > 0 else None for ordinal in vectors.to_list(parents)]
    # The function's name, and how often it has counted, tell this count from all others.
    name = batch.column, next(batch.notes.setdefault(batch.column, count()))
    ranks = ranks_in_groups(batch, name, rows.table, groups)

    def forget_parents(counts: Mapping[str, int]) -> None:
        tally = batch.state.notes[name].items()
        held = {p: seen for p, seen in tally if p and p > counts[target]}
        batch.state.notes[name] = Counter(held)

    batch.updates.append(forget_parents)
    return vectors.index([0 if rank == n - 1 else -1 for rank in ranks])


def ranks_in_groups(
    batch: Batch, name: Hashable, table: str, groups: Sequence[Any]
) -> list[int]:
    """Each held row's place in its group over the whole run, from 0; -1 in the group None."""
    earlier = batch.state.notes.setdefault(name, Counter())
    counts, ranks = earlier.copy(), []
    for group in groups:
        ranks.append(-1 if group is None else counts[group])
        counts[group] += 1
    gone = batch.raw.released[table]
    batch.updates.append(lambda left: earlier.update(groups[: left[table] - gone]))
    return ranks
