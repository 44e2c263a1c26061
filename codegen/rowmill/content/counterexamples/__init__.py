"""Finds the smallest valid document with some property, to prove a diagnostic.

- search.py: the shortest-path search on a content model's automaton.
- finder.py: the smallest element of a declaration, alone or with certain children.
- runs.py: the smallest content in which a record unit would see certain names together.
- trees.py: an example as a tree, and as XML.
- values.py, patterns.py: candidates for the texts and attributes in an example.
"""
