"""Validates XML against the rules that the compiler made from an XSD.

`Rules` and a document come in; the reason for each violation goes out. Strict parsers
and writers both use this package.

- rules.py: the rules as data, which a generated module spells out.
- particles.py: the position automaton of a content model or a pattern.
- content_states.py: that automaton made deterministic, as documents need its states.
- primitives.py, facets.py: whether a text is a value of a simple type.
- validators.py: what the rules require of one element, attribute or text.
- validation.py: validates a document one event at a time, for the machine.
- extraction.py, orders.py: validates a column at a time, for the patterns lane.
- watching.py: adds the rules that span several elements, for a schema that has any.
- keys.py, key_columns.py: identity constraints, for the machine and for the lane.
- key_scopes.py, key_paths.py, key_values.py: what those two share.
- versions.py: chooses the rules by the root, which may stand in an envelope.
- versions.py: finds the document in an envelope, and the rules of its version.
- program.py: joins validation to a parser.
- recovery.py, error_finder.py: go on after a violation, to list every one.
"""
