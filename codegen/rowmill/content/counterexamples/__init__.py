"""Shortest valid documents with a wanted property, found on a schema's automata."""
