"""The writer's compile-time half, and the inputs of `rowmill write`.

A descriptor, its Plan and its schema come in. Out goes the `WritePlan` that
`runtime.writing` fills with rows, or the reason why there is none.

- `planning.py`: `make_write_plan`, which runs the steps below.
- `output_tree.py`: the descriptor's paths, merged into one tree of elements.
- `placement.py`: puts each table and column on that tree.
- `required.py`: adds what the schema requires.
- `templates.py`: turns the tree into templates.
- `needed_rules.py`: keeps only the rules of what can be written.

The rows to write:

- `row_files.py`, `queries.py`: from CSV, JSON Lines and Parquet; from databases.
- `batches.py`: the batches of columns that both give.
"""
