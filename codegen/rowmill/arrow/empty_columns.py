"""Columns that no row fills. Without a schema, that is the only sign of a mistyped path."""

import pyarrow as pa

MOST_NAMED = 8


def has_values(column: pa.Array) -> bool:
    if pa.types.is_nested(column.type):
        return bool(column.offsets[0] != column.offsets[-1])
    return bool(column.null_count < len(column))


class EmptyColumns:
    def __init__(self) -> None:
        self.by_table: dict[str, list[str]] = {}

    def update(self, table: str, rows: pa.RecordBatch) -> None:
        if len(rows):
            names = self.by_table.get(table, rows.schema.names)
            self.by_table[table] = [n for n in names if not has_values(rows[n])]

    def notices(self) -> list[str]:
        names = [f"{t}.{name}" for t, own in self.by_table.items() for name in own]
        listed = ", ".join(names[:MOST_NAMED])
        if len(names) > MOST_NAMED:
            listed += f" and {len(names) - MOST_NAMED} more"
        advice = "if one should, look for a typo in the descriptor"
        return [f"no row has a value in {listed}; {advice}"] if names else []
