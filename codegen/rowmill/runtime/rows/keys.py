"""A KEY of several columns, and the order of the rows that DELETES concerns."""

from collections.abc import Callable, Sequence

from .batch import RowFault
from .builders import Columns, TableRows
from .vectors import Values

# The raw table that has a row for each row of a table with DELETES, or of one that it
# names. The links to it therefore say in which order those rows stand in the input.
ORDER = "_order"
ORDER_LINK = f"in_{ORDER}"


def with_unique_key(
    build: Callable[[TableRows], Columns],
) -> Callable[[TableRows], Columns]:
    """The same columns, with a fault where the KEY lacks a part, or repeats."""

    def checked(rows: TableRows) -> Columns:
        table = rows.builder.table
        parts: dict[str, Values] = {}
        # The table's columns come first, so that no further one is asked for.
        for name, values in zip(table.columns, build(rows), strict=False):
            if name in table.unique:
                parts[name] = values
                refuse_null_keys(rows, name, values)
                if len(parts) == len(table.unique) and rows.batch.state.checks_keys:
                    what = f"the key ({', '.join(table.unique)})"
                    refuse_repeated_keys(
                        rows, what, [parts[part] for part in table.unique]
                    )
            yield values

    return checked


def refuse_null_keys(rows: TableRows, column: str, values: Values) -> None:
    vectors = rows.batch.vectors
    present = vectors.present(values)
    if len(vectors.where(present)) < len(values):
        reason = f"the key {column} of the table {rows.name} has no value"
        nulls = (n for n, is_there in enumerate(present) if is_there < 0)
        faults = [RowFault(rows.table, int(rows.index[n]), "", reason) for n in nulls]
        rows.batch.faults.append(faults)


def refuse_repeated_keys(
    rows: TableRows, what: str, parts: Sequence[Values], scope: Sequence[Values] = ()
) -> None:
    """A fault at each row that agrees with an earlier one in `parts` and in `scope`."""
    batch, vectors = rows.batch, rows.batch.vectors
    keys = vectors.combined([*scope, *parts])
    known = batch.state.keys.setdefault(rows.name, vectors.key_set())
    batch.updates.append(lambda _: known.add(keys))
    faults = []
    for place in known.repeats(keys):
        values = (vectors.to_list(part[place : place + 1])[0] for part in parts)
        shown = ", ".join(f"{str(value)!r:.80}" for value in values)
        reason = f"{what} of the table {rows.name} is {shown} a second time"
        faults.append(RowFault(rows.table, int(rows.index[place]), "", reason))
    if faults:
        batch.repeated_keys.append(faults)
