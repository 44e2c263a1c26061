"""From raw rows to typed tables, for every input format.

A splitter (XML, JSON or text) fills *raw tables* with texts. Now and then the run hands the
rows so far, as a batch, to a generated module's table builders, which make typed columns.

Every parser needs these files:

- `raw`: raw tables, and where each value was found.
- `vectors`: the whole-column operations, for lists. `rowmill.arrow` has them for Arrow.
- `batch`: what table builders call: rows, fields, lists, ancestors, keys and joins.
- `builders`: one table's builder, and its key checks.
- `run`: the loop over the inputs, and when rows may leave.

A module imports the others only if its mapping or its form needs them:

- `columns`: alternatives, maps, and single values among several rows.
- `keys`: a KEY of several columns, and the order of rows under DELETES.
- `predicates`: `[n]` and `[path='text']`.
- `routed_tables`: tables with predicates, tables that REF shares, and those that data names.
- `waiting`: rows that need a value which stands after them.
- `chunks`: raw rows that a lane gives a column at a time.
- `nesting`, `linking`, `records`: the rule of the nested forms, each row's parent, and `records()`.
- `rejects`, `spool`: setting bad records and files aside.
"""
