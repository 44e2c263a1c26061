"""From raw rows to tables, for every format."""
