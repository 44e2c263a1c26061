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
- program.py: joins validation to a parser.
"""
