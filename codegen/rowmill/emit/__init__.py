"""A Plan as source text."""
