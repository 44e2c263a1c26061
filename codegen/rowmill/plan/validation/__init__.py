"""Turns a schema into the `Rules` that strict parsers and writers check.

- rules.py: follows what a document can reach, and makes the rules of complex types.
- versions.py: the rules of each of several versions, and the envelope around them.
- datatypes.py: makes the rules of simple types.
- identities.py: makes the rules of xs:key, xs:unique and xs:keyref.
- assertions.py: checks XSD 1.1's assertions, which the runtime cannot.
- versions.py: gives each version of a schema its own rules.
"""
