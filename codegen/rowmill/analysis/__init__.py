"""What `check`, `diff` and `report` say about a Plan and its schema. It reads no data.

- `checking.py`: the entry points, which compile and then run the analyses.
- `findings.py`: warnings about faults that only some valid documents bring out.
- `notes.py`: the data that no column takes, and which record units suit the schema.
- `changes.py`: what a new version of the schema does to a descriptor.
- `routing.py`: which columns each part of an element ends up in.
- `coverage.py`: walks the schema, and says which parts are taken.
- `report/`: the HTML page and the Mermaid diagram.
"""
