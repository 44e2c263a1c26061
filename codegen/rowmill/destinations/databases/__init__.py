"""Destinations that are databases."""
