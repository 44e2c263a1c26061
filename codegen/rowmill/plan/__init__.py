"""Descriptor and schema, checked and decided into one frozen Plan."""
