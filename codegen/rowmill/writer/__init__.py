"""The writer's compile-time half, and the inputs of `rowmill write`.

`make_write_plan` (planning.py) takes a descriptor, its Plan and its schema, and gives
the `WritePlan` that `runtime.writing` fills with rows, or reports why there is none.
output_tree.py merges the descriptor's paths into one tree of elements, placement.py
puts each table and column on that tree, and required.py adds what the schema requires.

row_files.py (CSV, JSON Lines, Parquet) and queries.py (databases) read the rows to
write, as batches of columns.
"""
