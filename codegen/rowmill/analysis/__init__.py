"""What `check`, `diff` and `report` say about a Plan and its schema.

`check`:

- `checking.py`: the entry point, which compiles and then runs the analyses.
- `sample_errors.py`: validates the samples of a strict parser.
- `findings.py`: runs the searches for valid documents that bring out a fault.
- `column_checks.py`: keys, types that do not fit, and rows that wait.
- `predicates.py`: predicates that never hold, or miss a spelling of their value.
- `choices.py`: columns that take one branch of a choice.
- `emptiness.py`: tables, columns and alternatives that are never filled.
- `resolved.py`, `conditions.py`: a column's paths as conditions; documents that meet those.
- `settings.py`, `backtracking.py`: settings with no effect, and regexes that can hang.
- `notes.py`: the data that no column takes, and which record units suit the schema.

`diff`:

- `changes.py`: the entry point, which gives one finding for each column or table.
- `fitting.py`: compiles as much of the descriptor as fits each version.
- `differences.py`: what differs between the two schemas.
- `column_changes.py`: columns that can newly be null, or have a second value.

For all:

- `routing.py`: which columns each part of an element ends up in.
- `coverage.py`: walks the schema, and says which parts are taken.
- `report/`: the HTML page and the Mermaid diagram.
"""
