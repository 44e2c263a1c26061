"""Planning: from an expanded descriptor and a schema to one frozen Plan.

All decisions about a parser are made here. `compiler/pipeline.py` runs the passes.

- `model.py`: the Plan, which is the output. `mapping.py` has the parts that say how
  columns are filled, and `state_actions.py` those of the XML states.
- `tables.py`, `keys.py`: the rows, key and joins of each table.
- `deletes.py`: the columns by which a DELETES table names another's KEY.
- `columns.py`: one column. `conversions.py`: how its text becomes a typed value.
- `doubts.py`: the note about a column that stays text.
- `guarantees.py`: which columns are never null, and which have only certain texts.
- `paths.py`: resolves the descriptor's paths against the schema.
- `path_tree.py`: the tree of those paths, with what is to be stored at each node.
- `sources.py`: the raw fields, links and predicates that bring a value to its row.
- `states.py`: turns the path tree into the state machine. `shared_states.py` shortens it.
- `versions.py`, `first_version.py`: for several versions of a schema, the columns that
  some cannot fill, and the writer's paths.
- `envelopes.py`: the states around a document that stands in an envelope.
- `watching.py`: states that notice a `--row` at a path that the sample lacks.
- `unsampled.py`: states that notice empty or alternating elements that the sample lacks.
- `comments.py`: a column's comment, from the schema's documentation.
- `validation/`: the rules of a strict parser.
- `witness.py`: example documents for diagnostics.
"""

from .model import Plan

__all__ = ["Plan"]
