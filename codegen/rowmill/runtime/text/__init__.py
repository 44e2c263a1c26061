"""Reads text, such as CSV, logs and tagged records, into raw rows a block at a time.

Text is cut into records, each record into fields, and the fields become raw columns.

- delimiters.py: delimiters, and the quotes and braces that hide them.
- cuts.py: cuts text into records. predicates.py loads a user's own test for that.
- fields.py: finds the fields in records.
- tags.py: cuts records and finds fields between tags.
- sections.py: `Section`, the plan of one table, and the way from input to its records.
- titles.py: tells the title lines above a header from the header.
- footers.py: tells the totals and remarks below the rows from the rows.
- columns.py: picks each column's values from the fields.
- outer.py: columns whose values stand outside the records.
- grids.py: the lane for CSV, which makes columns without making records.
- chunks.py: the raw rows of one passage, and the way back from a row to its line.
- reading.py: `TableReader`, which does all of this for one outermost table.
- program.py: `TextProgram`, which gives each block to each table's reader.
"""
