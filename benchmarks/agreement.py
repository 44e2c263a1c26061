"""Checks that a peer's rows are rowmill's: values, types, order and links to parents."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from .inputs.mapping import Tables, lineages
from .timing import Failure

NamedRows = Iterable[tuple[str, tuple[Any, ...]]]


def check_rows(ours: NamedRows, theirs: NamedRows) -> None:
    our_tables, their_tables = _by_table(ours), _by_table(theirs)
    if not our_tables:
        raise Failure("rowmill gave no rows")
    for name in sorted(our_tables.keys() | their_tables.keys()):
        pairs = zip_longest(our_tables[name], their_tables[name], fillvalue=())
        for number, (our, their) in enumerate(pairs, 1):
            if our != their or list(map(type, our)) != list(map(type, their)):
                raise _disagreement(f"{name}, row {number}", tuple(our), their)


def check_arrow(
    tables: Tables, ours: Mapping[str, pa.Table], theirs: Mapping[str, pa.Table]
) -> None:
    for *ancestors, table in lineages(tables):
        our, their = ours[table.name], theirs[table.name]
        if not len(our) or len(our) != len(their):
            raise _disagreement(f"the length of {table.name}", len(our), len(their))
        expected = {column.name: their[column.name] for column in table.columns}
        expected["ID"] = pa.chunked_array([np.arange(1, len(their) + 1)])
        if ancestors:
            expected["PARENT_ID"] = _parent_keys(their, theirs[ancestors[-1].name])
        if our.column_names != list(expected):
            raise _disagreement(table.name, our.column_names, list(expected))
        for name, values in expected.items():
            _check_column(f"{table.name}.{name}", our[name], values)


def _by_table(rows: NamedRows) -> defaultdict[str, list[tuple[Any, ...]]]:
    tables = defaultdict(list)
    for name, row in rows:
        tables[name].append(row)
    return tables


def _check_column(name: str, ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> None:
    for is_family in (pa.types.is_decimal, pa.types.is_integer):
        if is_family(ours.type) and is_family(theirs.type):
            ours = ours.cast(theirs.type)  # a real schema may set a narrower width
    if ours.type != theirs.type:
        raise _disagreement(f"the type of {name}", ours.type, theirs.type)
    if not ours.equals(theirs):
        for number, (our, their) in enumerate(zip(ours, theirs, strict=True), 1):
            if our != their:
                raise _disagreement(f"{name}, row {number}", our.as_py(), their.as_py())


def _parent_keys(children: pa.Table, parents: pa.Table) -> pa.ChunkedArray:
    """xml2arrow links rows by their index at each level, where rowmill has one key."""
    levels = [name for name in parents.column_names if name.startswith("<")]
    keys = parents.select(levels).append_column("key", [np.arange(1, len(parents) + 1)])
    numbered = children.select(levels).append_column("at", [np.arange(len(children))])
    return numbered.join(keys, levels).sort_by("at")["key"]


def _disagreement(where: str, ours: object, theirs: object) -> Failure:
    return Failure(f"{where}: rowmill has {ours!r:.300}, the peer {theirs!r:.300}")
