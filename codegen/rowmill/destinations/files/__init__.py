"""Destinations that are files."""
