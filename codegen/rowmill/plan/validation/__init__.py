"""Turns a schema into the `Rules` that strict parsers and writers check.

- rules.py: follows what a document can reach, and makes the rules of complex types.
- datatypes.py: makes the rules of simple types.
"""
