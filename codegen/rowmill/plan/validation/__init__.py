"""Turns a schema into the `Rules` that strict parsers and writers check.

- rules.py: follows what a document can reach, and makes the rules of complex types.
- versions.py: the rules of each of several versions, and the envelope around them.
- identities.py: makes the rules of xs:key, xs:unique and xs:keyref.
- assertions.py: checks XSD 1.1's assertions, which the runtime cannot.

The rules of simple types come from `content/datatypes.py`.
"""
