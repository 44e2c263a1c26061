"""Answers questions about content: what an XSD's sequences, choices and facets allow.

Types from `schema` come in. Out go tables for the automaton, the order rules of record
units, and diagnostics with a valid document as proof.

- expressions.py: turns a content model or a pattern into the table that the one
  automaton, `runtime.strict.particles.PositionAutomaton`, runs on.
- regexes.py: parses XSD patterns.
- datatypes.py: the rule of a simple type, and whether a text meets it.
- order.py: which children can come before which, and in which round of a sequence.
- inclusion.py: whether one type allows something that another does not.
- units.py: checks a numbered record unit against a root element.
- counterexamples/: searches the automaton for the smallest documents that prove a point.
"""
